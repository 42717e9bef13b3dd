// The coefficients give the least relative error, which stands beside each set. Upstream's
// approximations take up to twice the instructions.

#include "kernels/math/Approximations.h"

#include "graph/Utilities.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

bool kernels::fusesMultiplyAdds(const targets::Target &target, MLIRContext *context) {
  Type f32 = Float32Type::get(context);
  Type vector = target.floatLanes() == 1 ? f32 : VectorType::get(target.floatLanes(), f32);
  return target.find(targets::Meaning::MultiplyAdd, vector);
}

Value Approximations::real(double value) {
  return graph::scalarConstant(b, b.getF32Type(), {value});
}

Value Approximations::fma(Value x, Value y, Value z) { return math::FmaOp::create(b, x, y, z); }

Value Approximations::clamp(Value x, double low, double high) {
  x = arith::MaximumFOp::create(b, x, real(low));
  return arith::MinimumFOp::create(b, x, real(high));
}

Value Approximations::polynomial(Value x, ArrayRef<double> coefficients) {
  Value sum;
  for (double coefficient : coefficients)
    sum = sum ? fma(sum, x, real(coefficient)) : real(coefficient);
  return sum;
}

Approximations::Reduced Approximations::reduce(Value x, int shift) {
  // A negated argument costs nothing: it only flips the signs of constants.
  double sign = 1;
  if (auto negation = x.getDefiningOp<arith::NegFOp>()) {
    x = negation.getOperand();
    sign = -1;
  }
  // At these bounds the result is 0, or as good as that, and infinity.
  auto [low, high] = std::minmax({sign * -87.5, sign * 89});
  x = clamp(x, low, high);

  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits. Those become the
  // scale's exponent.
  constexpr int mantissaBits = 23, exponentBias = 127;
  Value shifter = real(1.5 * (1 << mantissaBits) + exponentBias + shift);
  Value shifted = fma(x, real(sign * std::numbers::log2e), shifter);
  Value bits = arith::BitcastOp::create(b, b.getI32Type(), shifted);
  Value exponent =
      arith::ShLIOp::create(b, bits, arith::ConstantIntOp::create(b, mantissaBits, 32));
  Value n = arith::SubFOp::create(b, shifted, shifter);

  // A product that is rounded by itself must be exact, so then ln 2 comes in two parts.
  double leading = isFused ? std::numbers::ln2 : 355.0 / 512;
  Value rest = fma(n, real(-sign * leading), x);
  if (!isFused)
    rest = fma(n, real(-sign * (std::numbers::ln2 - leading)), rest);
  return {arith::BitcastOp::create(b, b.getF32Type(), exponent), rest, sign};
}

Value Approximations::exp(Value x) {
  // Half the scale is finite whenever the result is.
  auto [halfScale, rest, sign] = reduce(x, -1);
  // 9.2e-8.
  SmallVector<double> coefficients = {0.00829028365, 0.0418980981, 0.166676376,
                                      0.499991483,   0.999999707,  1};
  for (auto [index, coefficient] : llvm::enumerate(coefficients))
    coefficient *= 2 * (index % 2 == 0 ? sign : 1);
  return arith::MulFOp::create(b, polynomial(rest, coefficients), halfScale);
}

/// exp(r) is about p(r) / p(-r) for a mere quadratic, and that division joins the function's own.
Value Approximations::logistic(Value x) {
  auto [scale, rest, sign] = reduce(x, 0);
  // 4.4e-7.
  constexpr double constant = 12.0301747, linear = 6.01504959;
  Value even = fma(rest, rest, real(constant));
  Value above = fma(rest, real(sign * linear), even), below = fma(rest, real(-sign * linear), even);
  return arith::DivFOp::create(b, below, fma(above, scale, below));
}

Value Approximations::logOfOnePlusFraction(Value x) {
  // 5.7e-8.
  return arith::MulFOp::create(
      b, x,
      polynomial(x, {0.00536481896, -0.0300657731, 0.0792045072, -0.137538001, 0.191536546,
                     -0.248571634, 0.33321324, -0.499996483, 1}));
}

/// A `q` that begins with 1 saves a multiplication.
Value Approximations::oddRatio(Value x, double bound, ArrayRef<double> p, ArrayRef<double> q) {
  x = clamp(x, -bound, bound);
  Value square = arith::MulFOp::create(b, x, x);
  Value numerator = arith::MulFOp::create(b, x, polynomial(square, p));
  return arith::DivFOp::create(b, numerator, polynomial(square, q));
}

Value Approximations::tanh(Value x) {
  // 2.3e-8.
  return oddRatio(x, isFused ? 8.01730251 : 7.93907309,
                  {0.0186392777, 24.7958508, 3854.19946, 141888.359, 0x1p20},
                  {1, 375.703888, 27848.5117, 491413.812, 0x1p20});
}

Value Approximations::erf(Value x) {
  // 5.4e-8.
  return oddRatio(x, isFused ? 3.6263895 : 3.59262705,
                  {0.0453810617, 8.83727741, 150.651413, 1805.20032, 7014.10986, 36974.7266},
                  {1, 42.7381821, 544.651489, 4036.20776, 17138.7031, 0x1p15});
}

/// For x >= 0, erfc(x) = exp(-x^2) t p(t), where t = 1 / (1 + 0.4 x).
Value Approximations::erfc(Value x) {
  Value denominator = polynomial(math::AbsFOp::create(b, x), {0.4, 1});
  Value t = arith::DivFOp::create(b, real(1), denominator);
  // 3.7e-7, up to where the result is subnormal.
  Value p = polynomial(t, {0.0532330443, -0.300650142, 0.509665108, -0.198463822, 0.306217718,
                           0.17448233, 0.230083545, 0.225431846});
  Value decay = exp(arith::NegFOp::create(b, arith::MulFOp::create(b, x, x)));
  Value tail = arith::MulFOp::create(b, arith::MulFOp::create(b, p, t), decay);
  Value isNegative = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, x, real(0));
  return arith::SelectOp::create(b, isNegative, arith::SubFOp::create(b, real(2), tail), tail);
}

/// The angle in the first octant, and then its mirror images.
Value Approximations::atan2(Value y, Value x) {
  auto where = [&](arith::CmpFPredicate predicate, Value lhs, Value rhs, Value then, Value other) {
    return arith::SelectOp::create(b, arith::CmpFOp::create(b, predicate, lhs, rhs), then, other);
  };
  using enum arith::CmpFPredicate;
  Value width = math::AbsFOp::create(b, x), height = math::AbsFOp::create(b, y);
  Value slope = arith::DivFOp::create(b, where(OLT, width, height, width, height),
                                      where(OLT, width, height, height, width));
  // Two zeros or two infinities have no quotient.
  slope = where(OEQ, width, height, where(OEQ, width, real(0), width, real(1)), slope);
  // 1.8e-8.
  Value ratio = polynomial(arith::MulFOp::create(b, slope, slope),
                           {0.0029206886, -0.0163679142, 0.0432118401, -0.0755221248, 0.106660038,
                            -0.142110556, 0.199937731, -0.333331525, 1});
  Value angle = arith::MulFOp::create(b, slope, ratio);
  auto mirrored = [&](double sum) { return arith::SubFOp::create(b, real(sum), angle); };
  angle = where(OLT, width, height, mirrored(std::numbers::pi / 2), angle);
  angle = where(OLT, math::CopySignOp::create(b, real(1), x), real(0), mirrored(std::numbers::pi),
                angle);
  return math::CopySignOp::create(b, angle, y);
}
