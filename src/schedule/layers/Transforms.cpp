#include "schedule/layers/Transforms.h"

#include "graph/Tensor.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;
using namespace aotc::schedule;

static bool isTransform(Operation *op) {
  constexpr int64_t mostSize = 8;
  auto product = dyn_cast_if_present<MatMulOp>(op);
  if (!product || !product.getLhs().getDefiningOp<ConstantOp>())
    return false;
  ShapeRef matrix = shapeOf(product.getLhs());
  Type type = elementTypeOf(product);
  return elementCount(matrix.drop_back(2)) == 1 && matrix.back() > 0 &&
         *llvm::max_element(matrix) <= mostSize && product.getAccumulation().zeroPoint == 0 &&
         !type.isInteger(64) && elementTypeOf(product.getLhs()) == type &&
         elementTypeOf(product.getRhs()) == type;
}

/// The transform whose result reaches `op` alone, with its rows turned into a batch dimension.
static Transform findEarlier(MatMulOp op) {
  auto turn = op.getRhs().getDefiningOp<TransposeOp>();
  if (!turn || !turn->hasOneUse() || !turn.getInput().hasOneUse())
    return {};
  auto earlier = turn.getInput().getDefiningOp<MatMulOp>();
  ShapeRef order = turn.getPermutation();
  int64_t last = rankOf(op) - 1, dim = llvm::find(order, last - 1) - order.begin();
  if (!isTransform(earlier) || earlier->getBlock() != op->getBlock() ||
      rankOf(earlier.getRhs()) != rankOf(op) || rankOf(turn) != rankOf(op) ||
      order.back() != last || dim == last - 1)
    return {};
  return {earlier, turn, dim};
}

std::optional<Transform> Transform::of(Operation *op) {
  if (!isTransform(op))
    return std::nullopt;
  Transform found = findEarlier(cast<MatMulOp>(op));
  // Of three in a row, the first two go together.
  return found.earlier && of(found.earlier)->earlier ? Transform() : found;
}

bool schedule::isWithinTransform(Operation *op) {
  if (!op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  if (isa<MatMulOp>(op))
    return isa<TransposeOp>(user) && isWithinTransform(user);
  std::optional<Transform> transform = Transform::of(user);
  return transform && transform->turn == op;
}

Attribute schedule::matrixOf(MatMulOp op) {
  Tensor matrix = *Tensor::ofConstant(op.getLhs());
  return DenseF64ArrayAttr::get(op.getContext(),
                                llvm::map_to_vector(llvm::seq(matrix.size()), [&](int64_t index) {
                                  Scalar entry = matrix.get(index);
                                  return entry.real + double(entry.integer);
                                }));
}
