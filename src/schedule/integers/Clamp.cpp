#include "schedule/integers/Clamp.h"

#include "graph/Utilities.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

static unsigned widthOf(Value value) { return value.getType().getIntOrFloatBitWidth(); }

bool Clamp::append(Operation *op) {
  unsigned width = widthOf(last);
  bool isSigned = bounds.isWithin(Range::ofSigned(width));
  if (isa<arith::TruncIOp>(op))
    return widthOf(op->getResult(0)) >= 8 &&
           bounds.most - bounds.least <= int64_t(llvm::maxUIntN(widthOf(op->getResult(0))));
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return widthOf(op->getResult(0)) <= 32 &&
           (isa<arith::ExtSIOp>(op) ? isSigned : bounds.isWithin(Range::ofUnsigned(width)));

  APInt known;
  if (op->getNumOperands() != 2 || !matchPattern(op->getOperand(1), m_ConstantInt(&known)))
    return false;
  int64_t constant = known.getSExtValue();
  if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    int64_t more = isa<arith::AddIOp>(op) ? constant : -constant;
    // Narrow integers wrap, so that any number with the same bits will do.
    if (width < 32)
      more = llvm::SignExtend64(bounds.least + more, width) - bounds.least;
    constexpr int64_t mostOffset = 1 << 17;
    if (std::abs(offset + more) > mostOffset ||
        !(range + (offset + more)).isWithin(Range::ofSigned(32)))
      return false;
    offset += more;
    bounds = bounds + more;
    return true;
  }
  if (isa<arith::MaxSIOp>(op) && isSigned && constant <= bounds.most) {
    bounds.least = std::max(bounds.least, constant);
    return true;
  }
  if (isa<arith::MinSIOp>(op) && isSigned && constant >= bounds.least) {
    bounds.most = std::min(bounds.most, constant);
    return true;
  }
  return false;
}

Clamp Clamp::after(Value first, Range range) {
  Clamp clamp{first, 0, range, range};
  while (clamp.last.hasOneUse() && clamp.append(*clamp.last.user_begin()))
    clamp.last = clamp.last.user_begin()->getResult(0);
  return clamp;
}

int64_t Clamp::lateOffset(Saturation saturation, bool offsetIsFree) const {
  // Where vectors saturate to signed bytes, other bytes are cheapest as those plus a constant.
  if (saturation == Saturation::ToBytes && widthOf(last) == 8)
    return bounds.isWithin(Range::ofSigned(8)) ? 0 : bounds.least - INT8_MIN;
  bool hasVectors = saturation != Saturation::Scalars;
  Range byte = Range::ofUnsigned(8);
  if (!offsetIsFree && hasVectors && widthOf(last) == 8 && (bounds + -offset).least == 0 &&
      (bounds + -offset).most == byte.most)
    return offset;
  if (!hasVectors && bounds.most - bounds.least == byte.most && bounds.least != 0)
    return bounds.least - INT8_MIN;
  return 0;
}

void Clamp::replace(ImplicitLocOpBuilder &b, Value moved, int64_t late,
                    Saturation saturation) const {
  Range wanted = bounds + -late;
  auto constant = [&](int64_t value) {
    return graph::scalarConstant(b, moved.getType(), {.integer = value});
  };
  // Saturating to each narrower width in turn leaves less to clamp, in fewer registers.
  for (unsigned width = widthOf(moved) / 2;
       saturation >= Saturation::ToHalves && width >= widthOf(last) &&
       wanted.isWithin(Range::ofSigned(width));
       width /= 2)
    moved = NarrowOp::create(b, b.getIntegerType(width), moved);
  Range held = Range::ofSigned(widthOf(moved));
  if (wanted.least > held.least && bounds.least > range.least + offset)
    moved = arith::MaxSIOp::create(b, moved, constant(wanted.least));
  if (wanted.most < held.most && bounds.most < range.most + offset)
    moved = arith::MinSIOp::create(b, moved, constant(wanted.most));
  if (moved.getType() != last.getType())
    moved = arith::TruncIOp::create(b, last.getType(), moved);
  if (late != 0)
    moved = arith::AddIOp::create(b, moved, constant(late));
  Value(last).replaceAllUsesWith(moved);
}
