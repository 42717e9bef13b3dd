// Functions of vectors of f32 whose short formula fails for rare arguments. A vector that has one
// of those calls libm.

#ifndef AOTC_KERNELS_MATH_RARELANES_H
#define AOTC_KERNELS_MATH_RARELANES_H

#include "kernels/Emitter.h"

namespace aotc::kernels {

/// Whether `op` is such a function, with the lanes and the target of `e`.
bool hasRareLanes(const Emitter &e, mlir::Operation *op);

mlir::Value computeWithRareLanes(Emitter &e, mlir::Operation *op, mlir::ValueRange operands);

/// What a short formula gives.
struct Attempt {
  mlir::Value values;
  /// Of i32. The values are wrong in the lanes where this is above `limit`.
  mlir::Value strains;
  int32_t limit = 0;
};

Attempt attemptSine(Emitter &e, mlir::Value angles, bool isCosine);
Attempt attemptPower(Emitter &e, mlir::Value bases, mlir::Value exponents);
Attempt attemptRemainder(Emitter &e, mlir::Value dividends, mlir::Value divisors);

} // namespace aotc::kernels

#endif // AOTC_KERNELS_MATH_RARELANES_H
