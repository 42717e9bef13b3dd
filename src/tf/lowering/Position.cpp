#include "tf/lowering/Position.h"

#include "graph/Tensor.h"
#include "graph/Utilities.h"

using namespace mlir;
using namespace aotc;
using graph::Tensor;
using tf::Position;

Position Position::of(Value value) {
  if (std::optional<Tensor> known = Tensor::ofConstant(value))
    return {value, nullptr, 0,
            std::clamp(known->integers().front(), -graph::mostElements, graph::mostElements)};
  Value source = graph::lookThroughViews(value);
  Position opaque{value, source, 1, 0};
  auto map = source.getDefiningOp<graph::MapOp>();
  if (!map || map.getInputs().size() != 2 || !llvm::hasNItems(map.getBody().front(), 2))
    return opaque;
  Operation *op = &map.getBody().front().front();
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      !llvm::equal(op->getOperands(), map.getBody().getArguments()))
    return opaque;
  Position a = of(map.getInputs()[0]), b = of(map.getInputs()[1]);
  if (!a.unknown && !isa<arith::SubIOp>(op))
    std::swap(a, b);
  // Small steps keep this arithmetic from overflowing.
  if (b.unknown ||
      std::max({std::abs(a.scale), std::abs(a.offset), std::abs(b.offset)}) > INT32_MAX)
    return opaque;
  if (isa<arith::MulIOp>(op))
    return {value, a.unknown, a.scale * b.offset, a.offset * b.offset};
  return {value, a.unknown, a.scale, a.offset + (isa<arith::AddIOp>(op) ? b.offset : -b.offset)};
}
