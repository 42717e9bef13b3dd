// Turns a file's bytes into a tensor's value.

#ifndef AOTC_IMPORT_WEIGHTS_H
#define AOTC_IMPORT_WEIGHTS_H

#include "graph/Tensor.h"

#include "llvm/Support/Error.h"

namespace aotc::import {

inline bool isNumeric(mlir::Type type) {
  return type.isIntOrFloat() || llvm::isa<mlir::ComplexType>(type);
}

/// Refuses a shape that is negative, or too large for a constant.
llvm::Error checkConstantShape(ShapeRef shape, mlir::Type elementType);

/// `bytes` are dense, row-major and little-endian. Complex elements become a last dimension of 2.
llvm::Expected<mlir::ElementsAttr> decodeWeights(ShapeRef shape, mlir::Type elementType,
                                                 llvm::StringRef bytes);

} // namespace aotc::import

#endif // AOTC_IMPORT_WEIGHTS_H
