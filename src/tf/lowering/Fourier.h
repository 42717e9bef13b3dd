// The discrete Fourier transform, as a few products with small constant matrices.

#ifndef AOTC_TF_LOWERING_FOURIER_H
#define AOTC_TF_LOWERING_FOURIER_H

#include "tf/lowering/Node.h"

namespace aotc::tf {

struct Transform {
  /// A shorter input counts as padded with zeros, and a longer one is cut.
  int64_t length;
  /// How many of the first results are wanted.
  int64_t wanted = length;
  /// The inverse divides by the length.
  bool isInverse = false;
  bool wantsImaginary = true;
};

/// Transforms along the last dimension. The input and the result are a real part and, unless it is
/// zero or not wanted, an imaginary part.
Values fourierTransform(Node &node, mlir::ValueRange parts, const Transform &transform);

/// A constant whose elements `element` computes from their indices.
mlir::Value tabulate(Node &node, mlir::Type type, ShapeRef shape,
                     llvm::function_ref<double(ShapeRef)> element);

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_FOURIER_H
