#include "tf/lowering/Offset.h"

#include "graph/Ops.h"
#include "graph/Tensor.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;
using tf::Offset;

static int64_t sizeOf(Value value) { return elementCount(shapeOf(value)); }

/// Moves `offset` back through a map that adds or subtracts a small constant.
static bool stepThroughSum(MapOp map, Offset &offset) {
  Block &body = map.getBody().front();
  Operation &op = body.front();
  if (!llvm::hasNItems(body, 2) || !isa<arith::AddIOp, arith::SubIOp>(op) ||
      !llvm::equal(op.getOperands(), body.getArguments()) ||
      body.back().getOperand(0) != op.getResult(0))
    return false;
  Value other = map.getInputs()[0], constant = map.getInputs()[1];
  if (isa<arith::AddIOp>(op) && Tensor::ofConstant(other))
    std::swap(other, constant);
  std::optional<Tensor> known = Tensor::ofConstant(constant);
  if (!known || sizeOf(other) != sizeOf(map) ||
      (known->size() != 1 && known->size() != sizeOf(map)))
    return false;
  int64_t addend = known->get(offset.element % known->size()).integer;
  if (!llvm::isInt<32>(addend))
    return false;
  offset.addend += isa<arith::AddIOp>(op) ? addend : -addend;
  offset.base = other;
  return true;
}

static bool stepBack(Offset &offset) {
  Operation *op = offset.base.getDefiningOp();
  if (auto reshape = dyn_cast_if_present<ReshapeOp>(op)) {
    offset.base = reshape.getInput();
    return true;
  }
  if (auto concat = dyn_cast_if_present<ConcatOp>(op); concat && concat.getDimension() == 0) {
    auto part = concat.getInputs().begin();
    for (; offset.element >= sizeOf(*part); ++part)
      offset.element -= sizeOf(*part);
    offset.base = *part;
    return true;
  }
  auto map = dyn_cast_if_present<MapOp>(op);
  return map && stepThroughSum(map, offset);
}

Offset Offset::of(Value integers, int64_t element) {
  Offset offset{integers, element};
  while (stepBack(offset))
    ;
  if (std::optional<Tensor> known = Tensor::ofConstant(offset.base))
    return {.addend = int64_t(uint64_t(known->get(offset.element).integer) + offset.addend)};
  return offset;
}
