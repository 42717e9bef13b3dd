// Winograd's minimal filtering for convolutions without strides, where it is estimated to pay.
//
// Along one dimension with r taps, m outputs are At ((G w) * (Bt x)) for m + r - 1 inputs x, and
// take that many products in place of m r. G w is known at compile time, and the other three steps
// are matmuls on views, so this is a rewrite of the graph and needs no kernel of its own. A
// dilated convolution is one without dilation for each of its interleaved phases.
//
// In integers it is exact: G is scaled up to whole numbers, the sums may wrap, and the scale is
// divided out at the end.

#include "schedule/rewrites/Winograd.h"

#include "graph/Batch.h"
#include "graph/Builder.h"
#include "schedule/Goal.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Multiplier.h"
#include "schedule/tiles/Trading.h"
#include "support/Pass.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;
using schedule::Goal;

namespace {

/// The matrices for one dimension, from Toom-Cook's evaluation and interpolation.
struct Transforms {
  Transforms(int64_t points, int64_t taps, Type inputType, Type sumType);

  int64_t points, taps, outputs;
  Tensor input, output;
  /// How many times too large the outputs are.
  int64_t scale = 1;
  /// [points, taps], in full precision.
  std::vector<double> filter;
};

} // namespace

static int64_t integerScale(int64_t points) { return points == 6 ? 24 : 2; }

static Scalar scalarOf(double value) { return {value, int64_t(value)}; }

Transforms::Transforms(int64_t points, int64_t taps, Type inputType, Type sumType)
    : points(points), taps(taps), outputs(points - taps + 1), input({points, points}, inputType),
      output({outputs, points}, sumType), filter(points * taps) {
  // The last point is infinity. Five others are exact in binary, and lose fewer digits than the
  // usual ones.
  SmallVector<double> finite = {0, 1, -1, 2, -2, 0.5, -0.5};
  if (isa<IntegerType>(sumType))
    scale = integerScale(points);
  else if (points == 6)
    finite = {0, 0.625, -0.625, 1.5, -1.5};
  finite.truncate(points - 1);

  for (int64_t point = 0; point < points; ++point) {
    bool isInfinite = point == points - 1;
    auto power = [&](int64_t exponent, int64_t count) {
      return isInfinite ? double(exponent == count - 1) : std::pow(finite[point], exponent);
    };
    // The polynomial whose roots are the other finite points, and its value at this one.
    SmallVector<double> polynomial(points, 0);
    polynomial[0] = 1;
    double value = 1;
    for (auto [other, root] : llvm::enumerate(finite)) {
      if (int64_t(other) == point)
        continue;
      for (int64_t degree = points - 1; degree >= 0; --degree)
        polynomial[degree] = (degree > 0 ? polynomial[degree - 1] : 0) - root * polynomial[degree];
      value *= isInfinite ? 1 : finite[point] - root;
    }
    for (int64_t column = 0; column < points; ++column)
      input.set(point * points + column, scalarOf(polynomial[column]));
    // With all of its scale in the filter, infinity would overflow an i16.
    double late = isInfinite && scale > 2 ? 2 : 1;
    for (int64_t tap = 0; tap < taps; ++tap)
      filter[point * taps + tap] = power(tap, taps) * double(scale) / late / value;
    for (int64_t row = 0; row < outputs; ++row)
      output.set(row * points + point, scalarOf(power(row, outputs) * late));
  }
}

/// [taps..., C, N] to [all points, C, N].
template <typename Given, typename Stored>
static Tensor transformFilter(const Tensor &filter, ArrayRef<Transforms> transforms) {
  ShapeRef matrixShape = filter.shape().take_back(2);
  Shape points, window;
  for (const Transforms &t : transforms) {
    points.push_back(t.points);
    window.push_back(t.taps);
  }
  int64_t size = elementCount(matrixShape);
  Tensor result({elementCount(points), matrixShape[0], matrixShape[1]},
                transforms.front().input.elementType());
  Stored *out = result.elements<Stored>().data();
  std::vector<double> sums;
  forEachIndex(points, [&](ShapeRef point) {
    sums.assign(size, 0);
    const Given *in = filter.elements<Given>().data();
    forEachIndex(window, [&](ShapeRef tap) {
      double factor = 1;
      for (auto [t, row, column] : llvm::zip(transforms, point, tap))
        factor *= t.filter[row * t.taps + column];
      for (int64_t index = 0; factor != 0 && index < size; ++index)
        sums[index] += factor * in[index];
      in += size;
    });
    out = llvm::copy(sums, out);
  });
  return result;
}

/// Multiplies dimension `dim` of `x` by `matrix`.
static Value transformAlong(graph::Builder &b, Value x, int64_t dim, const Tensor &matrix) {
  Shape order = llvm::to_vector(llvm::seq(rankOf(x)));
  std::swap(order[dim], order[order.size() - 2]);
  return b.transpose(b.matMul(b.constant(matrix), b.transpose(x, order)), order);
}

/// Of a multiple of `divisor` that may have wrapped. An odd number has an inverse modulo 2^32.
static Value divideExactly(graph::Builder &b, Value x, uint32_t divisor) {
  int twos = std::countr_zero(divisor);
  if (APInt odd(32, divisor >> twos); !odd.isOne())
    x = b.multiply(x, b.scalarLike(x, double(odd.multiplicativeInverse().getSExtValue())));
  return b.mapByType({x, b.scalarLike(x, twos)}, {}, arith::ShRSIOp::getOperationName(), {});
}

/// Pads the input for whole tiles, and gives it the shape [batch, (length, phase)..., C], with a
/// pair for each window of several taps. A dimension with one tap joins the batch or the phase
/// before it.
static Value arrangeInput(graph::Builder &b, Value x, ArrayRef<Window> windows, ShapeRef rounded) {
  ShapeRef input = shapeOf(x);
  Shape low(input.size(), 0), high = low, arranged = {input.front()};
  for (auto [index, window] : llvm::enumerate(windows)) {
    size_t dim = index + 1;
    int64_t padded = rounded[dim] + window.extent() - 1;
    low[dim] = window.low;
    high[dim] = padded - window.low - input[dim];
    if (window.size > 1)
      arranged.append({padded / window.dilation, window.dilation});
    else
      arranged.back() *= padded;
  }
  arranged.push_back(input.back());
  return b.reshape(b.pad(x, b.scalarLike(x, 0), low, high), arranged);
}

static Value swapWithNext(graph::Builder &b, Value x, int64_t dim) {
  Shape order = llvm::to_vector(llvm::seq(rankOf(x)));
  std::swap(order[dim], order[dim + 1]);
  return b.transpose(x, order);
}

/// The input, or the tensors whose channels it joins. Their transforms are joined instead, so that
/// an early one does not keep room for a late one, and a late one need never be whole.
static SmallVector<Value> partsOf(Value input, int64_t lanes) {
  auto concat = input.getDefiningOp<ConcatOp>();
  if (concat && input.hasOneUse() && int64_t(concat.getDimension()) == rankOf(input) - 1 &&
      llvm::all_of(concat.getInputs(),
                   [&](Value part) { return shapeOf(part).back() % lanes == 0; }))
    return concat.getInputs();
  return {input};
}

/// The convolution's result, rounded up to whole tiles.
static Value convolve(graph::Builder &b, ConvOp op, ValueRange inputs, const Tensor &filter,
                      int64_t points) {
  Shape rounded(shapeOf(op));
  SmallVector<Transforms> transforms;
  for (auto [size, window] : llvm::zip(llvm::drop_begin(rounded), op.getWindows()))
    if (window.size > 1) {
      transforms.emplace_back(points, window.size, elementTypeOf(op.getInput()), elementTypeOf(op));
      size = llvm::alignTo(size, transforms.back().outputs * window.dilation);
    }

  // To [batch, (tile, phase, point)..., C], and then to [batch, (tile, phase)..., points..., C].
  // With the tiles outermost, threads can keep to their own from start to end.
  Shape tilesFirst = {0}, pointDims;
  int64_t scale = 1;
  for (auto [index, t] : llvm::enumerate(transforms)) {
    int64_t dim = 3 * index + 1;
    tilesFirst.append({dim, dim + 1});
    pointDims.push_back(dim + 2);
    scale *= t.scale;
  }
  int64_t firstPoint = tilesFirst.size(), channelDim = pointDims.back() + 1;
  tilesFirst.append(pointDims);
  tilesFirst.push_back(channelDim);
  auto transformInput = [&](Value x) {
    x = arrangeInput(b, x, op.getWindows(), rounded);
    for (auto [dim, t] : llvm::zip(pointDims, transforms))
      x = swapWithNext(b, b.frames(x, dim - 2, t.points, t.outputs), dim - 1);
    x = b.transpose(x, tilesFirst);
    for (auto [index, t] : llvm::enumerate(transforms))
      x = transformAlong(b, x, firstPoint + index, t.input);
    return x;
  };
  Value x = b.concat(llvm::map_to_vector(inputs, transformInput), channelDim);
  Shape shape(shapeOf(x)), swap = {1, 0, 2};

  Tensor weights = scale == 1 ? transformFilter<float, float>(filter, transforms)
                              : transformFilter<int8_t, int16_t>(filter, transforms);
  x = b.reshape(
      x, {elementCount(ShapeRef(shape).take_front(firstPoint)), weights.shape()[0], shape.back()});
  shape.back() = rounded.back();
  x = b.reshape(
      b.transpose(b.matMul(b.transpose(x, swap), b.constant(weights), op.getAccumulation()), swap),
      shape);

  // The last transform runs in the result's own order, so that it can take the epilogue.
  for (auto [index, t] : llvm::enumerate(ArrayRef(transforms).drop_back()))
    x = transformAlong(b, x, firstPoint + index, t.output);
  x = b.transpose(x, invertPermutationVector(tilesFirst));
  x = transformAlong(b, x, pointDims.back(), transforms.back().output);
  if (scale != 1)
    x = divideExactly(b, x, scale);
  for (int64_t dim : pointDims)
    x = swapWithNext(b, x, dim - 1);
  return b.reshape(x, rounded);
}

static void rewrite(ConvOp op, const Tensor &filter, int64_t points, int64_t lanes) {
  graph::Builder b(op.getLoc(), op);
  Value result = convolve(b, op, partsOf(op.getInput(), lanes), filter, points);

  // A map that is the same at every position can just as well see the positions to be cut off.
  Operation *last = op;
  auto map = op->hasOneUse() ? dyn_cast<MapOp>(*op->user_begin()) : nullptr;
  if (map && llvm::all_of(map.getInputs(), [&](Value input) {
        return input == op || elementCount(shapeOf(input).drop_back()) == 1;
      })) {
    SmallVector<Value> inputs = map.getInputs();
    llvm::replace(inputs, Value(op), result);
    b.setInsertionPoint(map);
    result = b.mapLike(map, inputs);
    last = map;
  }
  Shape shape(shapeOf(op));
  shape.back() = shapeOf(result).back();
  last->getResult(0).replaceAllUsesWith(b.slice(result, Shape(shape.size(), 0), shape));
}

/// How many taps of all outputs fall on the input and not on its padding.
static int64_t countTapsInside(const Window &window, int64_t size) {
  int64_t count = 0, outputs = window.outputSize(size);
  for (int64_t tap : llvm::seq(window.size)) {
    int64_t first = window.position(0, tap);
    count += std::clamp<int64_t>(first + outputs, 0, size) - std::clamp<int64_t>(first, 0, size);
  }
  return count;
}

/// The cycles with so many `points` in each transform; with 0, those of the convolution as it is.
static double estimateCycles(ConvOp op, int64_t points, bool areWeightsNear,
                             const targets::Target &target) {
  Type input =
      elementTypeOf(op).isF32() ? elementTypeOf(op) : IntegerType::get(op.getContext(), 16);
  double weightBytesPerCycle = areWeightsNear ? 32 : 8;
  // The transforms' results go at least to the second level.
  constexpr double storedElementsPerCycle = 4;
  double floatRate = target.floatLanes() * target.tuning().multiplyAddsPerCycle, rate = floatRate;
  double weightBytes = byteWidth(points == 0 ? elementTypeOf(op.getFilter()) : input);
  for (const targets::Instruction *dot : schedule::dotProductsFor(schedule::Method::Plain, target))
    if (schedule::inputTypeOf(*dot, op.getContext()) == input) {
      rate = dot->source.lanes * dot->perCycle;
      break;
    }
  double inputs = shapeOf(op.getInput()).back();
  double channels = llvm::alignTo(shapeOf(op).back(), target.floatLanes());
  double bothSides =
      double(llvm::alignTo(inputs, target.floatLanes()) * byteWidth(input)) / sizeof(float) +
      channels;

  double matrices = 1, rows = double(shapeOf(op).front()) / batchRowsOf(op), transformed = 0;
  for (auto [size, window] : llvm::zip(shapeOf(op.getInput()).drop_front(), op.getWindows())) {
    if (points == 0 || window.size == 1) {
      matrices *= window.size;
      rows *= points == 0 ? double(countTapsInside(window, size)) / window.size
                          : window.outputSize(size);
      continue;
    }
    int64_t outputs = points - window.size + 1;
    rows *= window.dilation * llvm::divideCeil(window.outputSize(size), outputs * window.dilation);
    transformed = transformed * outputs + (matrices *= points);
  }
  if (points > 0 && elementTypeOf(op).isF32())
    rate *= schedule::gainOfTrading(rows, channels, target);
  double products = matrices * rows * inputs * channels / rate;
  double streaming = matrices * inputs * channels * weightBytes / weightBytesPerCycle;
  double transforms = transformed * rows * bothSides *
                      std::hypot(points / 2.0 / floatRate, 1 / storedElementsPerCycle);
  return std::hypot(products, streaming) + transforms;
}

// It takes more weights, and more of the arena, so a small gain is not enough.
constexpr double leastGain = 1.15;

/// The best number of points, or 0. Floats have no `largestSum`.
static int64_t choosePoints(ConvOp op, std::optional<int64_t> largestSum, bool areWeightsNear,
                            const targets::Target &target) {
  Goal goal = schedule::goalOf(op);
  // The estimate for integers is made for vectors and caches.
  bool isWanted = schedule::hasMemoryToSpare(target) ? goal == Goal::Default || goal == Goal::Speed
                                                     : goal == Goal::Speed && !largestSum;
  SmallVector<Window> windows = op.getWindows();
  Shape taps = collect(windows, &Window::size);
  llvm::erase(taps, 1);
  if (!isWanted || op.getGroups() != 1 || taps.empty() || taps.size() > 2 ||
      elementCount(collect(windows, &Window::stride)) != 1)
    return 0;

  auto isAccurate = [&](int64_t points) {
    // Eight points along one dimension lose as many digits as six along each of two.
    if (!largestSum)
      return points <= 6 || taps.size() == 1;
    // Only the powers of two in the scale take room in a sum.
    return points <= 6 && llvm::count(taps, 3) == std::ssize(taps) &&
           *largestSum <= INT32_MAX >>
               (taps.size() * std::countr_zero<uint64_t>(integerScale(points)));
  };
  constexpr double mostWeights = 4;
  int64_t best = 0;
  double least = estimateCycles(op, best, areWeightsNear, target);
  for (int64_t points : {4, 6, 8})
    if (points > *llvm::max_element(taps) && isAccurate(points) &&
        std::pow(points, taps.size()) <= mostWeights * elementCount(taps))
      if (double cycles = estimateCycles(op, points, areWeightsNear, target);
          cycles * leastGain < least) {
        least = cycles;
        best = points;
      }
  return best;
}

double schedule::gainOfWinograd(ConvOp op, int64_t largestSum, const targets::Target &target) {
  int64_t points = choosePoints(op, largestSum, /*areWeightsNear=*/false, target);
  auto cyclesWith = [&](int64_t count) {
    return ::estimateCycles(op, count, /*areWeightsNear=*/false, target);
  };
  return points == 0 ? 1 : cyclesWith(0) / cyclesWith(points) / leastGain;
}

static void consider(ConvOp op, bool areWeightsNear, const targets::Target &target) {
  std::optional<Tensor> filter = Tensor::ofConstant(op.getFilter());
  bool isFloat = elementTypeOf(op.getFilter()).isF32() && elementTypeOf(op.getInput()).isF32();
  std::optional<int64_t> largestSum;
  if (auto bound = op->getAttrOfType<IntegerAttr>(schedule::largestSumAttribute))
    largestSum = bound.getInt();
  if (!filter || (!isFloat && !largestSum))
    return;
  if (int64_t points = choosePoints(op, largestSum, areWeightsNear, target))
    rewrite(op, *filter, points, target.floatLanes());
}

std::unique_ptr<Pass> schedule::createWinogradPass(const targets::Target &target) {
  return makePass("winograd", [&target](ModuleOp module) {
    int64_t weightBytes = 0;
    module.walk([&](graph::ConstantOp op) {
      weightBytes += elementCount(shapeOf(op)) * byteWidth(elementTypeOf(op));
    });
    module.walk(
        [&](ConvOp op) { consider(op, weightBytes <= target.tuning().l2Bytes / 2, target); });
  });
}
