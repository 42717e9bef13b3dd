// sin(x) = (-1)^n sin(r), where x = n pi + r. For the cosine, x = (n - 1/2) pi + r.

#include "kernels/math/Approximations.h"
#include "kernels/math/RareLanes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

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

Attempt kernels::attemptSine(Emitter &e, Value angles, bool isCosine) {
  bool isFused = fusesMultiplyAdds(e.target, e.getContext());
  // Sizes compare as their bits do, and so take no turn at the multiplier.
  return {approximate(e, angles, isCosine, isFused),
          e.reinterpret(math::AbsFOp::create(e, angles), e.getI32Type()),
          std::bit_cast<int32_t>(isFused ? 131072.F : 4096.F)};
}
