// Rewrites the float products that a contraction would run badly as they are.
//
// Its lanes run along the columns of the second factor. That takes a copy if the factor is
// transposed, as the keys of attention are, and leaves lanes idle if there is only one column. Such
// a product may be better as the transpose of the product of the transposes, or as a reduction
// whose lanes run along the depth. A very deep one is better in pieces, and one row times 4-bit
// weights in integers. A scale before it may be less work on its weights.

#include "graph/Batch.h"
#include "graph/Builder.h"
#include "graph/Patterns.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Multiplier.h"
#include "support/Pass.h"
#include "targets/IsaDialect.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

/// Whether the neighbours in memory are along a dimension other than the last.
static bool isTransposed(Value matrix) {
  while (auto reshape = matrix.getDefiningOp<ReshapeOp>()) {
    if (!shapeOf(reshape).take_back().equals(shapeOf(reshape.getInput()).take_back()))
      return false;
    matrix = reshape.getInput();
  }
  auto transpose = matrix.getDefiningOp<TransposeOp>();
  return transpose && transpose.getPermutation().back() != rankOf(matrix) - 1;
}

static Value flip(graph::Builder &b, Value matrix) {
  Shape order = llvm::to_vector(llvm::seq(rankOf(matrix)));
  std::swap(order.back(), order.end()[-2]);
  return b.transpose(matrix, order);
}

static Value withUnitAt(graph::Builder &b, Value x, int64_t dim) {
  Shape shape(shapeOf(x));
  shape.insert(shape.begin() + dim, 1);
  return b.reshape(x, shape);
}

/// The dot products along the last dimension, in the given shape.
static Value dot(graph::Builder &b, Value x, Value y, ShapeRef shape) {
  return b.reshape(b.reduce(Combiner::Add, b.multiply(x, y), rankOf(x) - 1), shape);
}

static Value orient(graph::Builder &b, MatMulOp op, const targets::Target &target) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  int64_t rank = rankOf(op), lanes = target.floatLanes();
  int64_t rows = shapeOf(op)[rank - 2], depth = shapeOf(lhs).back(), columns = shapeOf(op).back();
  bool needsCopy = columns > 1 && isTransposed(rhs);
  if ((!needsCopy && columns > 1) || isTransposed(lhs) || depth < lanes)
    return nullptr;

  // In operations on a vector. A reduction loads both factors, and joins its lanes at the end.
  constexpr double copyCost = 8, dotCost = 2;
  auto vectors = [&](int64_t count) { return double(llvm::divideCeil(count, lanes)); };
  double asItIs = (double(rows) + (needsCopy ? copyCost : 0)) * depth * vectors(columns);
  double flipped = vectors(rows) * (double(columns) * depth + copyCost * (depth + columns));
  double reduced = dotCost * rows * columns * (vectors(depth) + 1);
  if (reduced < asItIs && (reduced < flipped || !needsCopy))
    return dot(b, withUnitAt(b, lhs, rank - 1), withUnitAt(b, flip(b, rhs), rank - 2), shapeOf(op));
  return needsCopy && flipped < asItIs ? flip(b, b.matMul(flip(b, rhs), flip(b, lhs))) : nullptr;
}

/// Each tile of rows reads all of the second factor. If that overflows the cache, as in the
/// gradient of a filter, the product becomes a sum over pieces of the depth.
static Value splitDepth(graph::Builder &b, MatMulOp op, const targets::Target &target) {
  constexpr int64_t leastRows = 16, leastPiece = 128, mostPiece = 512;
  Shape lhs(shapeOf(op.getLhs())), rhs(shapeOf(op.getRhs()));
  int64_t dim = rankOf(op) - 2, rows = lhs[dim], depth = rhs[dim], piece = mostPiece;
  while (depth % piece != 0)
    --piece;
  // With more rows than that, the sums of the pieces would be larger than the factor.
  if (!schedule::hasMemoryToSpare(target) || op.getRhs().getDefiningOp<ConstantOp>() ||
      depth * rhs.back() * int64_t(sizeof(float)) <= target.tuning().l2Bytes ||
      depth < rhs.back() * leastRows || piece < leastPiece || rows < leastRows || rows > piece)
    return nullptr;
  lhs.back() = rhs[dim] = piece;
  lhs.insert(lhs.end() - 1, depth / piece);
  rhs.insert(rhs.begin() + dim, depth / piece);
  Shape order = llvm::to_vector(llvm::seq<int64_t>(lhs.size()));
  std::swap(order[dim], order[dim + 1]);
  Value pieces =
      b.matMul(b.transpose(b.reshape(op.getLhs(), lhs), order), b.reshape(op.getRhs(), rhs));
  return b.reshape(b.reduce(Combiner::Add, pieces, dim), shapeOf(op));
}

static bool isConstantOfNibbles(Value weights) {
  std::optional<Tensor> known = Tensor::ofConstant(weights);
  return known && known->elementType().isSignlessInteger(8) &&
         llvm::all_of(known->elements<int8_t>(), [](int8_t w) { return llvm::isInt<4>(w); });
}

/// Of a float within the range of an i16. A conversion would saturate, which takes much longer.
static Value roundToDigit(graph::Builder &b, Value x) {
  Value shifted = b.add(x, b.scalarLike(x, 0x1.8p23));
  return b.map(shifted, b.getI16Type(), [](ImplicitLocOpBuilder &body, ValueRange arguments) {
    Value bits = arith::BitcastOp::create(body, body.getI32Type(), arguments[0]);
    return arith::TruncIOp::create(body, body.getI16Type(), bits);
  });
}

/// With one row, most of the time goes on making floats of 4-bit weights, and twice as many become
/// i16 at once. So the row becomes two digits of i16, which together hold more bits than a float.
static Value multiplyAsDigits(graph::Builder &b, MatMulOp op, const targets::Target &target) {
  constexpr int64_t leastSize = 128, largestWeight = 8, leastDigit = 1 << 12;
  Value x = op.getLhs();
  int64_t dim = rankOf(op) - 2, depth = shapeOf(x).back();
  auto isWider = [&](const targets::Instruction *dot) {
    return schedule::inputTypeOf(*dot, b.getContext()) == b.getI16Type() &&
           dot->source.lanes > target.floatLanes() && depth % targets::groupOf(*dot) == 0;
  };
  if (!schedule::hasMemoryToSpare(target) || elementCount(shapeOf(x)) != depth ||
      std::min(depth, shapeOf(op).back()) < leastSize ||
      llvm::none_of(schedule::dotProductsFor(schedule::Method::Plain, target), isWider))
    return nullptr;
  double digit = std::min<int64_t>(INT16_MAX, INT32_MAX / (largestWeight * depth));
  if (digit < leastDigit || !isConstantOfNibbles(op.getRhs()))
    return nullptr;

  auto times = [&](Value value, double factor) {
    return b.multiply(value, b.scalarLike(value, factor));
  };
  // Whatever is not finite reaches all results through the step.
  Value largest = b.reduce(Combiner::Maximum, b.mapFloat<math::AbsFOp>(x), dim + 1);
  Value step =
      b.maximum(times(largest, 1 / digit), b.scalarLike(x, std::numeric_limits<float>::min()));
  Value steps = b.divide(x, step);
  Value rest = b.subtract(steps, b.mapFloat<math::RoundEvenOp>(steps));
  Value digits = b.concat({roundToDigit(b, steps), roundToDigit(b, times(rest, 2 * digit))}, dim);
  Value sums = b.matMul(digits, op.getRhs(), {b.getI32Type()});
  auto row = [&](int64_t number) {
    Shape starts(rankOf(op), 0);
    starts[dim] = number;
    return b.convert(b.slice(sums, starts, shapeOf(op)), b.getF32Type());
  };
  Value upper = row(0);
  return b.multiply(b.add(upper, times(row(1), 0.5 / digit)), step);
}

/// A factor for each channel, such as a squeeze-and-excite gate, can as well scale the weights,
/// where those are fewer than the inputs.
static Value scaleWeights(graph::Builder &b, ConvOp op, const targets::Target &target) {
  auto scaling = op.getInput().getDefiningOp<MapOp>();
  if (!schedule::hasMemoryToSpare(target) || !isMapOf<arith::MulFOp>(scaling) ||
      !scaling->hasOneUse() || op.getGroups() != 1 || runTimeBatchOf(op) ||
      !llvm::all_of(op.getWindows(), [](const Window &window) { return window == Window(); }) ||
      elementCount(shapeOf(scaling)) < 2 * elementCount(shapeOf(op.getFilter())))
    return nullptr;
  int64_t depth = channelsOf(scaling);
  for (int side : {0, 1}) {
    Value x = scaling.getInputs()[side], factors = scaling.getInputs()[1 - side];
    if (shapeOf(x) == shapeOf(scaling) && channelsOf(factors) == depth &&
        elementCount(shapeOf(factors)) == depth)
      return b.conv(x, b.multiply(op.getFilter(), b.reshape(factors, {depth, 1})), op.getWindows());
  }
  return nullptr;
}

static Value orient(graph::Builder &b, ConvOp op, const targets::Target &target) {
  int64_t depth = shapeOf(op.getInput()).back(), lanes = target.floatLanes();
  if (shapeOf(op).back() != 1 || lanes == 1 || depth < lanes ||
      !llvm::all_of(op.getWindows(), [](const Window &window) { return window == Window(); }))
    return nullptr;
  return dot(b, op.getInput(), b.reshape(op.getFilter(), depth), shapeOf(op));
}

static Value rewrite(Operation *op, const targets::Target &target) {
  auto isFloat = [](Value value) { return elementTypeOf(value).isF32(); };
  auto matMul = dyn_cast<MatMulOp>(op);
  auto conv = dyn_cast<ConvOp>(op);
  if ((!matMul && !conv) || (matMul ? matMul.getZeroPoint() : conv.getZeroPoint()) != 0 ||
      !isFloat(op->getOperand(0)) || !isFloat(op->getResult(0)))
    return nullptr;
  graph::Builder b(op->getLoc(), op);
  if (!isFloat(op->getOperand(1)))
    return matMul ? multiplyAsDigits(b, matMul, target) : nullptr;
  if (Value oriented = conv ? orient(b, conv, target) : orient(b, matMul, target))
    return oriented;
  return conv ? scaleWeights(b, conv, target) : splitDepth(b, matMul, target);
}

std::unique_ptr<Pass> schedule::createOrientProductsPass(const targets::Target &target) {
  return makePass("orient-products", [&target](ModuleOp module) {
    module.walk([&](Operation *op) {
      if (Value better = rewrite(op, target))
        op->getResult(0).replaceAllUsesWith(better);
    });
  });
}
