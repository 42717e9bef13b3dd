// Tables of 256 entries, looked up in vectors.

#ifndef AOTC_KERNELS_MATH_LOOKUP_H
#define AOTC_KERNELS_MATH_LOOKUP_H

#include "kernels/Emitter.h"

namespace aotc::kernels {

/// The entry for each of the `indices`, which are unsigned bytes.
mlir::Value lookUp(Emitter &e, mlir::ElementsAttr entries, mlir::Value indices);

} // namespace aotc::kernels

#endif // AOTC_KERNELS_MATH_LOOKUP_H
