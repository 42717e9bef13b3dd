#include "kernels/math/RareLanes.h"

#include "kernels/math/Approximations.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

bool kernels::hasRareLanes(const Emitter &e, Operation *op) {
  if (e.lanes == 1 || !op->getResult(0).getType().isF32())
    return false;
  // The vectors of smaller processors have no division, and no f64.
  bool hasFullVectors = e.target.pointerBits() == 64 && fusesMultiplyAdds(e.target, e.getContext());
  return isa<math::SinOp, math::CosOp>(op) ||
         (isa<math::PowFOp, arith::RemFOp>(op) && hasFullVectors);
}

static Attempt attempt(Emitter &e, Operation *op, ValueRange operands) {
  if (isa<math::PowFOp>(op))
    return attemptPower(e, operands[0], operands[1]);
  if (isa<arith::RemFOp>(op))
    return attemptRemainder(e, operands[0], operands[1]);
  return attemptSine(e, operands[0], isa<math::CosOp>(op));
}

Value kernels::computeWithRareLanes(Emitter &e, Operation *op, ValueRange operands) {
  auto [values, strains, limit] = attempt(e, op, operands);
  auto isRare = [&](Value x) {
    Value most =
        e.withLanes(targets::lanesOf(x.getType())).splat(e.getI32Type(), {.integer = limit});
    return arith::CmpIOp::create(e, arith::CmpIPredicate::sgt, x, most);
  };
  Value largest;
  for (Value part : e.regroup({strains}, std::max<int64_t>(e.lanes / e.target.floatLanes(), 1)))
    largest = largest ? arith::MaxSIOp::create(e, largest, part) : part;
  Value isAnyRare = vector::ReductionOp::create(e, vector::CombiningKind::OR, isRare(largest));

  auto choice = scf::IfOp::create(e, values.getType(), isAnyRare, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(e, values);
  e.setInsertionPointToStart(choice.thenBlock());
  Value sure = e.loop(e.lanes, operands[0], [&](Value lane, ValueRange vector) -> Values {
                  lane = arith::IndexCastOp::create(e, e.getIndexType(), lane);
                  Values scalars = llvm::map_to_vector(operands, [&](Value operand) -> Value {
                    return vector::ExtractOp::create(e, operand, lane);
                  });
                  Operation *call = e.clone(*op);
                  call->setOperands(scalars);
                  return {vector::InsertOp::create(e, call->getResult(0), vector[0], lane)};
                }).front();
  scf::YieldOp::create(e, arith::SelectOp::create(e, isRare(strains), sure, values).getResult());
  return choice.getResult(0);
}
