// Rewrites each product of integers and constant weights into the form that the target multiplies
// fastest: its input stored in the type of a dot product's factor, and its depth whole groups.

#include "graph/Batch.h"
#include "graph/Builder.h"
#include "schedule/Goal.h"
#include "schedule/Passes.h"
#include "schedule/rewrites/Winograd.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Multiplier.h"
#include "schedule/tiles/Tiling.h"
#include "schedule/tiles/Weave.h"
#include "support/Pass.h"
#include "targets/IsaDialect.h"

#include "llvm/ADT/MapVector.h"

#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;
using targets::groupOf;
using targets::Instruction;

namespace {

/// How the depth of a product is made a whole number of groups.
enum class Regrouping {
  None,
  /// Each pixel gains channels.
  PadChannels,
  /// A row of the window counts as one tap, and runs on into the pixels after it.
  JoinRow,
  /// Each window is copied out, and the convolution becomes a matmul.
  CopyWindows
};

struct Plan {
  Type input, weights;
  int64_t group = 1;
  Regrouping regrouping = Regrouping::None;
  /// For one channel of one pixel.
  double cycles = INFINITY;
  /// With `JoinRow`: how many neighbouring outputs share a row, as more channels of one.
  int64_t pixels = 1;
};

/// What a matmul and a convolution have in common.
struct Product {
  explicit Product(Operation *op);

  Operation *op;
  Accumulation sums;
  SmallVector<Window> windows;
  int64_t groups = 1;
  /// The largest sizes of an input less the zero point, of a weight, and of a sum.
  int64_t largestInput, largestWeight = 0, largestSum = 0;
  bool weightsAreBytes = true;

  Value input() const { return op->getOperand(0); }
  Value filter() const { return op->getOperand(1); }
  int64_t inputBits() const { return elementTypeOf(input()).getIntOrFloatBitWidth(); }
  int64_t channels() const { return shapeOf(filter()).back(); }
  int64_t depthOfTap() const { return shapeOf(filter()).drop_back().back(); }
  int64_t taps() const { return elementCount(collect(windows, &Window::size)); }
  bool isOneRow() const {
    return elementCount(shapeOf(op->getResult(0))) == channels() && !runTimeBatchOf(op);
  }
  bool suitsWinograd() const {
    return isa<ConvOp>(op) && weightsAreBytes && inputBits() == 8 && largestInput <= UINT8_MAX;
  }
  bool isDepthwise() const { return groups > 1 && depthOfTap() == 1; }
};

} // namespace

static bool isNarrowInteger(Value value) {
  Type type = elementTypeOf(value);
  return type.isInteger(8) || type.isSignlessInteger(16);
}

Product::Product(Operation *op) : op(op) {
  if (auto conv = dyn_cast<ConvOp>(op)) {
    sums = conv.getAccumulation();
    windows = conv.getWindows();
    groups = conv.getGroups();
  } else {
    sums = cast<MatMulOp>(op).getAccumulation();
  }
  Tensor weights = *Tensor::ofConstant(filter());
  int64_t least =
      (isUnsigned(elementTypeOf(input())) ? 0 : llvm::minIntN(inputBits())) - sums.zeroPoint;
  int64_t above = std::max<int64_t>(least + (1 << inputBits()) - 1, 0),
          below = std::max<int64_t>(-least, 0);
  largestInput = std::max(above, below);
  auto measure = [&](auto elements) {
    Shape positive(channels()), negative = positive;
    for (size_t row = 0; row < elements.size(); row += positive.size())
      for (size_t channel = 0; channel < positive.size(); ++channel) {
        positive[channel] += std::max<int64_t>(elements[row + channel], 0);
        negative[channel] -= std::min<int64_t>(elements[row + channel], 0);
      }
    for (auto [up, down] : llvm::zip(positive, negative))
      largestSum = std::max({largestSum, up * above + down * below, up * below + down * above});
    auto [least, most] = std::ranges::minmax(elements);
    largestWeight = std::max<int64_t>(-least, most);
    weightsAreBytes = llvm::isInt<8>(least) && llvm::isInt<8>(most);
  };
  if (weights.elementType().isInteger(16))
    measure(weights.elements<int16_t>());
  else if (isUnsigned(weights.elementType()))
    measure(weights.elements<uint8_t>());
  else
    measure(weights.elements<int8_t>());
}

//===----------------------------------------------------------------------===//
// Choosing
//===----------------------------------------------------------------------===//

static Plan planContraction(const Product &product, const Instruction &dot,
                            const targets::Target &target) {
  // What it costs, in steps, to begin a row of the window.
  constexpr double rowSteps = 0.5;
  // Of copying some inputs, for each output.
  auto copying = [&](int64_t inputs) {
    return 3.0 * llvm::divideCeil(inputs, target.floatLanes() > 1 ? 8 : 1) / product.channels();
  };
  int64_t group = groupOf(dot), depth = product.depthOfTap(), taps = product.taps();
  int64_t rowTaps = product.windows.empty() ? 1 : product.windows.back().size,
          rows = taps / rowTaps;
  double step = 1 / (dot.perCycle * dot.type.lanes);
  Plan best{.group = group};
  auto consider = [&](Regrouping regrouping, double cycles) {
    if (cycles < best.cycles) {
      best.regrouping = regrouping;
      best.cycles = cycles;
    }
  };
  double padded = step * (taps * llvm::divideCeil(depth, group) + rows * rowSteps);
  if (depth % group == 0)
    consider(Regrouping::None, padded);
  if (product.groups > 1)
    return best;
  consider(Regrouping::PadChannels, padded + copying(depth));
  if (taps > 1 && product.windows.back().dilation == 1)
    consider(Regrouping::JoinRow,
             step * rows * (llvm::divideCeil(rowTaps * depth, group) + rowSteps) +
                 copying(rowTaps * depth) / rowTaps);
  if (taps > 1 && depth % group != 0 &&
      llvm::all_of(product.windows, [](const Window &w) { return w.dilation == 1; }))
    consider(Regrouping::CopyWindows, step * (llvm::divideCeil(taps * depth, group) + rowSteps) +
                                          rows * copying(rowTaps * depth) +
                                          (taps * depth % group ? copying(taps * depth) : 0));
  // Few channels leave lanes idle.
  if (taps > 1 && product.windows.back().dilation == 1 && schedule::hasMemoryToSpare(target) &&
      2 * product.channels() <= dot.type.lanes &&
      elementCount(shapeOf(product.op->getResult(0))) > 0) {
    int64_t pixels =
        std::gcd(int64_t(llvm::bit_floor<uint64_t>(dot.type.lanes / product.channels())),
                 shapeOf(product.op->getResult(0)).drop_back().back());
    int64_t joined = (rowTaps + (pixels - 1) * product.windows.back().stride) * depth;
    double cycles = step * rows * (llvm::divideCeil(joined, group) + rowSteps) / pixels +
                    copying(rowTaps * depth) / rowTaps;
    if (cycles < best.cycles)
      best = {
          .group = group, .regrouping = Regrouping::JoinRow, .cycles = cycles, .pixels = pixels};
  }
  return best;
}

static Plan planDepthwise(const Product &product, const Instruction &dot,
                          const targets::Target &target) {
  Window window = product.windows.back();
  int64_t group = groupOf(dot);
  if (!schedule::canGroupTaps(window, dot))
    return {};
  // Vectors of columns must first be interleaved, which costs the more the longer they are.
  double interleaving = group > 1 && dot.type.lanes > 1 ? 1.25 * dot.type.lanes / 4 : 0;
  // For channels that are woven, the narrower input repays that. Bytes take two rounds.
  if (group == 2 && schedule::spansBlocks(dot.type.lanes, target))
    interleaving *= double(product.channels() % (group * dot.type.lanes)) / product.channels();
  if (group == 4 && schedule::spansBlocks(dot.type.lanes, target))
    interleaving = 0.75;
  double steps = llvm::divideCeil(window.size, group) + interleaving;
  return {.group = group, .cycles = steps / (dot.perCycle * dot.type.lanes)};
}

static Plan choosePlan(const Product &product, const targets::Target &target) {
  MLIRContext *context = product.op->getContext();
  // A depthwise layer gains too little from a wider input to be worth a microcontroller's RAM.
  bool mayWiden =
      schedule::hasMemoryToSpare(target) || schedule::goalOf(product.op) == schedule::Goal::Speed;
  Plan best;
  SmallVector<const Instruction *> dots = schedule::dotProductsFor(schedule::Method::Plain, target);
  if (!product.isDepthwise())
    dots.append(schedule::dotProductsFor(schedule::Method::Horizontal, target));
  // With a window, Winograd's algorithm on i16 gains more than a short stretch does.
  int64_t stretch = schedule::stretchFor(UINT8_MAX, product.largestWeight);
  // A single row would spend a third of its time on making i16 of the weights.
  bool complementsWeights = stretch == 0 && product.isOneRow();
  if (!product.isDepthwise() && (complementsWeights || stretch >= (product.taps() > 1 ? 4 : 1)))
    dots.append(schedule::dotProductsFor(schedule::Method::ShortSums, target));
  for (const Instruction *dot : dots) {
    Type weights = schedule::weightTypeOf(*dot, context);
    if (weights.isInteger(8) && (product.inputBits() > 8 || !product.weightsAreBytes))
      continue;
    if (product.isDepthwise() && weights.getIntOrFloatBitWidth() > product.inputBits() && !mayWiden)
      continue;
    Plan plan = product.isDepthwise() ? planDepthwise(product, *dot, target)
                                      : planContraction(product, *dot, target);
    bool isShort = dot->meaning == targets::Meaning::ShortDotProduct;
    if (isShort)
      plan.cycles *= schedule::slowdownOf(std::max<int64_t>(stretch, 1));
    // Winograd's transforms need the room of an i16. Outer products of bytes are faster still.
    if (weights.isInteger(16) && product.suitsWinograd() && stretch < 4 &&
        target.matrixAccumulators() == 0)
      plan.cycles /= schedule::gainOfWinograd(cast<ConvOp>(product.op), product.largestSum, target);
    plan.input = isShort && complementsWeights ? weights : schedule::inputTypeOf(*dot, context);
    plan.weights = IntegerType::get(context, product.weightsAreBytes ? 8 : 16);
    if (plan.cycles < best.cycles)
      best = plan;
  }

  // Floats add whole numbers exactly, while those are small.
  Type f32 = Float32Type::get(context);
  int lanes = target.floatLanes();
  const Instruction *fused =
      lanes > 1 ? target.find(targets::Meaning::MultiplyAdd, VectorType::get(lanes, f32)) : nullptr;
  if (fused && mayWiden && product.isDepthwise() && product.largestSum < 1 << 23)
    if (double cycles = product.windows.back().size /
                        (std::min(fused->perCycle, target.tuning().multiplyAddsPerCycle) * lanes);
        cycles < best.cycles)
      best = {f32, f32, 1, Regrouping::None, cycles};
  return best;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// What to add to the product's input to store it as `type`.
static int64_t offsetFor(const Product &product, Type type) {
  Type given = elementTypeOf(product.input());
  if (type.isInteger(8))
    return given == type ? 0 : (isUnsigned(type) ? 1 : -1) * -INT8_MIN;
  // With room for it, the zero point becomes 0, and padding needs no correction.
  return type.isF32() || (given.isInteger(8) && llvm::isInt<15>(product.sums.zeroPoint))
             ? -product.sums.zeroPoint
             : 0;
}

static Value convertAndAdd(graph::Builder &b, Value x, Type type, int64_t offset) {
  x = b.convert(x, type.isF32() ? b.getI32Type() : type);
  if (offset != 0)
    x = b.add(x, b.scalarLike(x, offset));
  return b.convert(x, type);
}

static Value padDimension(graph::Builder &b, Value x, int64_t dim, int64_t low, int64_t high,
                          int64_t fill) {
  Shape lows(rankOf(x), 0), highs = lows;
  lows[dim] = low;
  highs[dim] = high;
  return b.pad(x, b.scalarLike(x, fill), lows, highs);
}

static Value mergeDimensions(graph::Builder &b, Value x, int64_t first, int64_t count) {
  Shape shape(shapeOf(x));
  shape[first] = elementCount(shapeOf(x).slice(first, count));
  shape.erase(shape.begin() + first + 1, shape.begin() + first + count);
  return b.reshape(x, shape);
}

static Value padToGroups(graph::Builder &b, Value x, int64_t fromEnd, int64_t group) {
  int64_t dim = rankOf(x) - fromEnd;
  return padDimension(b, x, dim, 0, llvm::offsetToAlignment(shapeOf(x)[dim], llvm::Align(group)),
                      0);
}

static Value multiply(graph::Builder &b, const Product &product, const Plan &plan, Value x,
                      Accumulation sums) {
  Value filter = b.convert(product.filter(), plan.weights);
  SmallVector<Window> windows = product.windows;
  int64_t spatial = windows.size(), channels = product.depthOfTap();
  if (plan.regrouping == Regrouping::JoinRow) {
    Window row = std::exchange(windows.back(), Window());
    auto shifted = [&](int64_t pixel) {
      return padDimension(b, filter, spatial - 1, pixel * row.stride,
                          (plan.pixels - 1 - pixel) * row.stride, 0);
    };
    filter = b.concat(llvm::map_to_vector(llvm::seq(plan.pixels), shifted), spatial + 1);
    row.size = shapeOf(filter)[spatial - 1];
    row.stride *= plan.pixels;
    int64_t depth = llvm::alignTo(row.size * channels, plan.group),
            pixels = shapeOf(product.op->getResult(0))[spatial] / plan.pixels;
    x = padDimension(b, x, spatial, row.low,
                     row.high + llvm::divideCeil(depth, channels) - row.size, sums.zeroPoint);
    x = b.frames(mergeDimensions(b, x, spatial, 2), spatial, depth, row.stride * channels);
    Shape shape(shapeOf(x)), filterShape(shapeOf(filter));
    shape[spatial] = pixels;
    x = b.slice(x, Shape(shape.size(), 0), shape);
    filterShape[spatial] *= std::exchange(filterShape[spatial - 1], 1);
    filter = b.reshape(filter, filterShape);
  } else if (plan.regrouping == Regrouping::CopyWindows) {
    for (auto [dim, window] : llvm::enumerate(windows))
      x = padDimension(b, x, dim + 1, window.low, window.high, sums.zeroPoint);
    Shape order = {0}, taps;
    for (auto [dim, window] : llvm::enumerate(windows)) {
      x = b.frames(x, 2 * dim + 1, window.size, window.stride);
      order.push_back(2 * dim + 1);
      taps.push_back(2 * dim + 2);
    }
    order.append(taps);
    order.push_back(2 * spatial + 1);
    x = mergeDimensions(b, b.transpose(x, order), spatial + 1, spatial + 1);
    filter = mergeDimensions(b, filter, 0, spatial + 1);
    windows.clear();
  }
  if (plan.regrouping != Regrouping::None) {
    x = padToGroups(b, x, 1, plan.group);
    filter = padToGroups(b, filter, 2, plan.group);
  }
  return windows.empty() ? b.matMul(x, filter, sums) : b.conv(x, filter, windows, sums);
}

namespace {

class Fitter {
public:
  explicit Fitter(const targets::Target &target) : target(target) {}
  void fit(Operation *op);
  void storeOnce();

private:
  struct Stored {
    Value value;
    int64_t offset;
  };

  Value storedAs(graph::Builder &b, Value x, Type type, int64_t offset);

  const targets::Target &target;
  /// The other forms that products need a tensor in.
  llvm::MapVector<Value, SmallVector<Stored, 1>> forms;
};

} // namespace

Value Fitter::storedAs(graph::Builder &b, Value x, Type type, int64_t offset) {
  auto findForm = [&](Value tensor) -> Value {
    for (const Stored &each : forms.lookup(tensor))
      if (each.offset == offset && elementTypeOf(each.value) == type)
        return each.value;
    return nullptr;
  };
  if (Value form = findForm(x))
    return form;
  // The whole then lives longer, in a form that may be wider.
  if (auto slice = x.getDefiningOp<SliceOp>(); slice && schedule::hasMemoryToSpare(target))
    if (Value whole = findForm(slice.getInput()))
      return b.slice(whole, slice.getStarts(), shapeOf(slice), slice.getSteps());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfterValue(x);
  return forms[x].emplace_back(Stored{convertAndAdd(b, x, type, offset), offset}).value;
}

void Fitter::fit(Operation *op) {
  Product product(op);
  if (!product.sums.type.isInteger(32) &&
      !(product.sums.type.isInteger(64) && product.largestSum <= INT32_MAX))
    return;
  Plan plan = choosePlan(product, target);
  if (std::isinf(plan.cycles))
    return;

  graph::Builder b(op->getLoc(), op);
  Value x = product.input();
  int64_t offset = offsetFor(product, plan.input);
  if (plan.input != elementTypeOf(x))
    x = storedAs(b, x, plan.input, offset);
  Value sums =
      multiply(b, product, plan, x,
               {plan.input.isF32() ? plan.input : b.getI32Type(), product.sums.zeroPoint + offset});
  if (auto conv = sums.getDefiningOp<ConvOp>();
      conv && plan.input.isInteger(16) && product.suitsWinograd())
    conv->setAttr(schedule::largestSumAttribute, b.getI64IntegerAttr(product.largestSum));
  op->getResult(0).replaceAllUsesWith(
      b.reshape(b.convert(sums, product.sums.type), shapeOf(op->getResult(0))));
  op->erase();
}

/// Where only maps still read a tensor that a map makes, they can as well convert its new form
/// back. The map that makes it then stores that form alone.
void Fitter::storeOnce() {
  for (auto &[original, known] : forms) {
    Stored stored = known.front();
    Operation *conversion = stored.value.getDefiningOp();
    if (!original.getDefiningOp<MapOp>() || known.size() > 1 ||
        elementTypeOf(stored.value).isF32() ||
        !llvm::all_of(original.getUsers(),
                      [](Operation *user) { return isa<MapOp>(user) || isOpTriviallyDead(user); }))
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(original.getUses())) {
      Operation *user = use.getOwner();
      if (user->getBlock() == conversion->getBlock() && !conversion->isBeforeInBlock(user))
        continue;
      graph::Builder b(user->getLoc(), user);
      use.set(b.convert(convertAndAdd(b, stored.value, b.getI32Type(), -stored.offset),
                        elementTypeOf(original)));
    }
  }
}

std::unique_ptr<Pass> schedule::createFitDotProductsPass(const targets::Target &target) {
  return makePass("fit-dot-products", [&target](ModuleOp module) {
    SmallVector<Operation *> products;
    module.walk([&](Operation *op) {
      if (isa<MatMulOp, ConvOp>(op) && llvm::all_of(op->getOperands(), isNarrowInteger) &&
          op->getOperand(1).getDefiningOp<graph::ConstantOp>() &&
          elementCount(shapeOf(op->getOperand(1))) > 0)
        products.push_back(op);
    });

    Fitter fitter(target);
    for (Operation *op : products)
      fitter.fit(op);
    fitter.storeOnce();
  });
}
