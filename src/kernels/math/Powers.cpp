// Powers and remainders, which are exact wherever a float can hold the result.

#include "kernels/math/RareLanes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <bit>
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

static Attempt wrongWhere(Emitter &e, Value isRare, Value values) {
  return {values, arith::ExtUIOp::create(e, e.vectorOf(e.getI32Type()), isRare)};
}

/// True for a NaN.
static Value isNotBelow(Emitter &e, Value x, double limit) {
  return arith::CmpFOp::create(e, arith::CmpFPredicate::UGE, x, e.splat(e.getF32Type(), {limit}));
}

/// The sum of `coefficient(n) x^n` over the first `terms` n, in f64.
static Value series(Emitter &e, Value x, int terms, function_ref<double(int)> coefficient) {
  Value sum;
  for (int n = terms - 1; n >= 0; --n) {
    Value next = e.splat(e.getF64Type(), {coefficient(n)});
    sum = sum ? LLVM::FMAOp::create(e, sum, x, next) : next;
  }
  return sum;
}

/// In f64, to 12 digits, from the `bits` of positive normal floats.
static Value binaryLogarithm(Emitter &e, Value bits) {
  Type f32 = e.getF32Type(), f64 = e.getF64Type(), i32 = e.getI32Type();
  auto integer = [&](int64_t value) { return e.splat(i32, {.integer = value}); };
  // x = m 2^k, where m is within a factor of sqrt 2 from 1.
  Value least = integer(std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2));
  Value k = arith::ShRSIOp::create(e, arith::SubIOp::create(e, bits, least), integer(23));
  Value m = arith::SubIOp::create(e, bits, arith::ShLIOp::create(e, k, integer(23)));
  m = e.widen(e.reinterpret(m, f32), f32, f64);
  // ln m = 2 artanh z.
  Value one = e.splat(f64, {1});
  Value z =
      arith::DivFOp::create(e, arith::SubFOp::create(e, m, one), arith::AddFOp::create(e, m, one));
  Value ratio = series(e, arith::MulFOp::create(e, z, z), 7,
                       [](int n) { return 2 * std::numbers::log2e / (2 * n + 1); });
  return LLVM::FMAOp::create(e, z, ratio, e.widen(k, i32, f64));
}

/// In f64, to 11 digits.
static Value powerOfTwo(Emitter &e, Value x) {
  Type f64 = e.getF64Type(), i64 = e.getI64Type();
  // Adding 1.5 * 2^52 rounds to a whole number, and leaves it in the low bits.
  Value shifter = e.splat(f64, {0x1.8p52}), shifted = arith::AddFOp::create(e, x, shifter);
  Value rest = arith::SubFOp::create(e, x, arith::SubFOp::create(e, shifted, shifter));
  Value power = series(e, rest, 10,
                       [](int n) { return std::pow(std::numbers::ln2, n) / std::tgamma(n + 1); });
  Value exponent =
      arith::ShLIOp::create(e, e.reinterpret(shifted, i64), e.splat(i64, {.integer = 52}));
  return e.reinterpret(arith::AddIOp::create(e, e.reinterpret(power, i64), exponent), f64);
}

Attempt kernels::attemptPower(Emitter &e, Value bases, Value exponents) {
  Type f32 = e.getF32Type(), i32 = e.getI32Type();
  auto integer = [&](int64_t value) { return e.splat(i32, {.integer = value}); };
  auto narrow = [&](Value x) { return arith::TruncFOp::create(e, bases.getType(), x); };
  Value bits = e.reinterpret(bases, i32);
  Value logarithm =
      arith::MulFOp::create(e, binaryLogarithm(e, bits), e.widen(exponents, f32, e.getF64Type()));

  constexpr int32_t leastNormal = 1 << 23, infinity = 0xFF << 23;
  Value isAbnormal = arith::CmpIOp::create(e, arith::CmpIPredicate::uge,
                                           arith::SubIOp::create(e, bits, integer(leastNormal)),
                                           integer(infinity - leastNormal));
  Value isRare = arith::OrIOp::create(
      e, isAbnormal, isNotBelow(e, math::AbsFOp::create(e, narrow(logarithm)), 1000));
  // Zeros are not rare: a ReLU leaves them, and unused lanes hold them.
  Value zero = e.splat(f32, {});
  Value isNotZero =
      arith::OrIOp::create(e, arith::CmpIOp::create(e, arith::CmpIPredicate::ne, bits, integer(0)),
                           arith::CmpFOp::create(e, arith::CmpFPredicate::ULE, exponents, zero));
  return wrongWhere(e, arith::AndIOp::create(e, isRare, isNotZero),
                    arith::SelectOp::create(e, isNotZero, narrow(powerOfTwo(e, logarithm)), zero));
}

Attempt kernels::attemptRemainder(Emitter &e, Value dividends, Value divisors) {
  Type f32 = e.getF32Type();
  Value x = math::AbsFOp::create(e, dividends), y = math::AbsFOp::create(e, divisors);
  // The nearest whole quotient is at most one too large, and what it leaves is exact.
  Value quotient = arith::DivFOp::create(e, x, y), shifter = e.splat(f32, {0x1p23});
  Value negated = arith::SubFOp::create(e, shifter, arith::AddFOp::create(e, quotient, shifter));
  Value rest = LLVM::FMAOp::create(e, negated, y, x);
  Value isBelow = arith::CmpFOp::create(e, arith::CmpFPredicate::OLT, rest, e.splat(f32, {}));
  rest = arith::SelectOp::create(e, isBelow, arith::AddFOp::create(e, rest, y), rest);
  Value isRare =
      arith::OrIOp::create(e, isNotBelow(e, quotient, 0x1p21), isNotBelow(e, y, INFINITY));
  return wrongWhere(e, isRare, math::CopySignOp::create(e, rest, dividends));
}
