// sin(x) = (-1)^n sin(r), where x = n pi + r. For the cosine, x = (n - 1/2) pi + r.

#include "kernels/math/Trigonometry.h"

#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <bit>
#include <numbers>

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

/// Positive terms whose sum is pi to over 55 bits. All but the last have at most `bits` bits.
static SmallVector<double> partsOfPi(int count, int bits) {
  constexpr double beyondDouble = 1.2246467991473532e-16;
  SmallVector<double> parts;
  double rest = std::numbers::pi;
  while (std::ssize(parts) + 1 < count) {
    double unit = std::ldexp(1, std::ilogb(rest) + 1 - bits);
    parts.push_back(std::floor(rest / unit) * unit);
    rest -= parts.back();
  }
  parts.push_back(rest + beyondDouble);
  return parts;
}

static Value approximate(Emitter &e, Value x, bool isCosine, bool isFused) {
  auto real = [&](double value) { return e.splat(e.getF32Type(), {value}); };
  // Adding 1.5 * 2^23 rounds to a whole number, whose lowest bit is then the float's.
  Value shifter = real(1.5 * (1 << 23)), inverse = real(std::numbers::inv_pi);
  Value shifted = isCosine ? arith::AddFOp::create(e, e.multiplyAdd(x, inverse, real(0.5)), shifter)
                           : e.multiplyAdd(x, inverse, shifter);
  Value n = arith::SubFOp::create(e, shifted, shifter), r = x;
  if (isCosine)
    n = arith::SubFOp::create(e, n, real(0.5));
  // A product that is rounded by itself must be exact, which leaves n and each part 12 bits.
  for (double part : isFused ? partsOfPi(3, 24) : partsOfPi(4, 12))
    r = isFused ? LLVM::FMAOp::create(e, n, real(-part), r) : e.multiplyAdd(n, real(-part), r);

  // The least relative error, 7.3e-9, for |r| <= 1.6.
  Value square = arith::MulFOp::create(e, r, r), ratio;
  for (double coefficient : {2.60016443e-06, -0.000198071559, 0.00833303441, -0.166666584, 1.0})
    ratio = ratio ? e.multiplyAdd(ratio, square, real(coefficient)) : real(coefficient);
  Type i32 = e.getI32Type();
  Value sign = arith::ShLIOp::create(e, e.reinterpret(shifted, i32), e.splat(i32, {.integer = 31}));
  Value bits = arith::XOrIOp::create(e, e.reinterpret(r, i32), sign);
  return arith::MulFOp::create(e, e.reinterpret(bits, e.getF32Type()), ratio);
}

Value kernels::computeSine(Emitter &e, Value angles, bool isCosine) {
  bool isFused = e.target.find(targets::Meaning::MultiplyAdd,
                               e.withLanes(e.target.floatLanes()).vectorOf(e.getF32Type()));
  Value near = approximate(e, angles, isCosine, isFused);
  // Sizes compare as their bits do, and so take no turn at the multiplier.
  Type i32 = e.getI32Type();
  auto exceeds = [&](Value sizes) {
    int32_t limit = std::bit_cast<int32_t>(isFused ? 131072.F : 4096.F);
    return arith::CmpIOp::create(
        e, arith::CmpIPredicate::sgt, sizes,
        e.withLanes(targets::lanesOf(sizes.getType())).splat(i32, {.integer = limit}));
  };
  Value sizes = e.reinterpret(math::AbsFOp::create(e, angles), i32), largest;
  for (Value part : e.regroup({sizes}, std::max<int64_t>(e.lanes / e.target.floatLanes(), 1)))
    largest = largest ? arith::MaxSIOp::create(e, largest, part) : part;
  Value anyIsFar = vector::ReductionOp::create(e, vector::CombiningKind::OR, exceeds(largest));

  auto choice = scf::IfOp::create(e, near.getType(), anyIsFar, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(e, near);
  e.setInsertionPointToStart(choice.thenBlock());
  Value far = e.loop(e.lanes, angles, [&](Value lane, ValueRange vector) -> Values {
                 lane = arith::IndexCastOp::create(e, e.getIndexType(), lane);
                 Value x = vector::ExtractOp::create(e, vector[0], lane);
                 x = isCosine ? Value(math::CosOp::create(e, x)) : math::SinOp::create(e, x);
                 return {vector::InsertOp::create(e, x, vector[0], lane)};
               }).front();
  scf::YieldOp::create(e, arith::SelectOp::create(e, exceeds(sizes), far, near).getResult());
  return choice.getResult(0);
}
