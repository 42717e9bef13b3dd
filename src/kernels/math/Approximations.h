// Common f32 functions in ops that vector units have, each within a few units in the last place.

#ifndef AOTC_KERNELS_MATH_APPROXIMATIONS_H
#define AOTC_KERNELS_MATH_APPROXIMATIONS_H

#include "targets/Target.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace aotc::kernels {

/// Whether a multiply-add of the target's widest f32 rounds only once.
bool fusesMultiplyAdds(const targets::Target &target, mlir::MLIRContext *context);

class Approximations {
public:
  using Value = mlir::Value;

  Approximations(mlir::ImplicitLocOpBuilder &builder, bool hasFusedMultiplyAdd)
      : b(builder), isFused(hasFusedMultiplyAdd) {}

  Value exp(Value x);
  /// 1 / (1 + exp(x)), as in a sigmoid and a swish.
  Value logistic(Value x);
  /// log(1 + x) for x from 0 to 1, as in a softplus.
  Value logOfOnePlusFraction(Value x);
  Value tanh(Value x);
  Value erf(Value x);
  Value erfc(Value x);
  Value atan2(Value y, Value x);

private:
  /// exp(x) = scale * exp(sign * rest), where |rest| <= ln 2 / 2.
  struct Reduced {
    Value scale, rest;
    double sign;
  };

  /// The scale comes times 2^`shift`.
  Reduced reduce(Value x, int shift);
  /// x p(x^2) / q(x^2), which is exactly 1 at `bound`, and stays so beyond.
  Value oddRatio(Value x, double bound, llvm::ArrayRef<double> p, llvm::ArrayRef<double> q);
  /// `coefficients` start with that of the highest power.
  Value polynomial(Value x, llvm::ArrayRef<double> coefficients);
  Value clamp(Value x, double low, double high);
  Value real(double value);
  Value fma(Value x, Value y, Value z);

  mlir::ImplicitLocOpBuilder &b;
  bool isFused;
};

} // namespace aotc::kernels

#endif // AOTC_KERNELS_MATH_APPROXIMATIONS_H
