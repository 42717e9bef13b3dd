// What a model's file or the user declares about an op, beyond TensorFlow's own attributes.

#ifndef AOTC_TF_DECLARATIONS_H
#define AOTC_TF_DECLARATIONS_H

#include "llvm/ADT/StringRef.h"

namespace aotc::tf {

/// The tensor type of each result. An opaque element type, and a dynamic shape, are unknown.
inline constexpr llvm::StringLiteral resultTypesAttribute = "_result_types";
/// On an ExternCall: the C function. No model can name one, since importers drop such attributes.
inline constexpr llvm::StringLiteral externFunctionAttribute = "_function";

inline bool isHostTransfer(llvm::StringRef kind) {
  return kind == "XlaHostCompute" || kind == "XlaSendToHost" || kind == "XlaRecvFromHost";
}

} // namespace aotc::tf

#endif // AOTC_TF_DECLARATIONS_H
