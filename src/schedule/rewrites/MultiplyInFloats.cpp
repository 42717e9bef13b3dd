// Dot products need packed weights. Two tensors of bytes that both vary, as in attention, are
// multiplied in floats instead, in pieces of the depth whose sums are exact.

#include "graph/Builder.h"
#include "graph/Utilities.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

/// The largest size of an element less `zeroPoint`, if it is a byte or a byte plus a constant.
static std::optional<int64_t> largestOfBytes(Value tensor, int64_t zeroPoint) {
  if (!elementTypeOf(tensor).isInteger(8) && !elementTypeOf(tensor).isSignlessInteger(16))
    return std::nullopt;
  bool isSigned = !isUnsigned(elementTypeOf(tensor));
  if (!elementTypeOf(tensor).isInteger(8)) {
    auto map = lookThroughViews(tensor).getDefiningOp<MapOp>();
    Operation *op =
        map ? map.getBody().front().getTerminator()->getOperand(0).getDefiningOp() : nullptr;
    if (APInt offset; isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
                      matchPattern(op->getOperand(1), m_ConstantInt(&offset))) {
      zeroPoint -= isa<arith::AddIOp>(op) ? offset.getSExtValue() : -offset.getSExtValue();
      op = op->getOperand(0).getDefiningOp();
    }
    if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op) ||
        !op->getOperand(0).getType().isInteger(8))
      return std::nullopt;
    isSigned = isa<arith::ExtSIOp>(op);
  }
  int64_t least = (isSigned ? INT8_MIN : 0) - zeroPoint;
  return std::max(-least, least + UINT8_MAX);
}

static void multiplyInFloats(MatMulOp op) {
  constexpr int64_t leastRows = 8, mostPieces = 8;
  int64_t zeroPoint = op.getAccumulation().zeroPoint, rank = rankOf(op);
  std::optional<int64_t> left = largestOfBytes(op.getLhs(), zeroPoint),
                         right = largestOfBytes(op.getRhs(), 0);
  if (op.getRhs().getDefiningOp<ConstantOp>() || !left || !right ||
      std::max(*left, *right) > UINT8_MAX || !elementTypeOf(op).isInteger(32) ||
      shapeOf(op)[rank - 2] < leastRows)
    return;
  int64_t depth = shapeOf(op.getLhs()).back();
  int64_t pieces = llvm::divideCeil(depth, (1 << 24) / (*left * *right));
  if (pieces == 0 || pieces > mostPieces)
    return;
  graph::Builder b(op.getLoc(), op);
  Value lhs = b.convert(op.getLhs(), b.getI32Type());
  lhs = b.convert(b.subtract(lhs, b.scalarLike(lhs, zeroPoint)), b.getF32Type());
  Value rhs = b.convert(b.convert(op.getRhs(), b.getI32Type()), b.getF32Type()), total;
  for (int64_t piece : llvm::seq(pieces)) {
    auto cut = [&](Value x, int64_t dim) {
      Shape starts(rankOf(x), 0), sizes(shapeOf(x));
      starts[dim] = depth * piece / pieces;
      sizes[dim] = depth * (piece + 1) / pieces - starts[dim];
      return b.slice(x, starts, sizes);
    };
    Value rows = cut(lhs, rankOf(lhs) - 1);
    Value sums = b.convert(b.matMul(rows, cut(rhs, rankOf(rhs) - 2)), b.getI32Type());
    total = total ? b.add(total, sums) : sums;
  }
  op.replaceAllUsesWith(total);
  op.erase();
}

std::unique_ptr<Pass> schedule::createMultiplyInFloatsPass(const targets::Target &target) {
  return makePass("multiply-in-floats", [&target](ModuleOp module) {
    if (target.floatLanes() > 1 && hasMemoryToSpare(target))
      module.walk(multiplyInFloats);
  });
}
