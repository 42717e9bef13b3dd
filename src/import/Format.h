// Finds a model's file, and tells from its content what kind it is.

#ifndef AOTC_IMPORT_FORMAT_H
#define AOTC_IMPORT_FORMAT_H

#include "llvm/Support/Error.h"

namespace aotc::import {

enum class Format { TensorFlow, Tflite, Mlir };

/// `path` if it is a file; else the saved_model.pb in it, or in its highest numbered folder.
llvm::Expected<std::string> findModelFile(llvm::StringRef path);

/// Refuses the formats that aotc recognises but does not read. TensorFlow's files have no mark of
/// their own, so whatever remains is taken for one.
llvm::Expected<Format> detectFormat(llvm::StringRef bytes);

} // namespace aotc::import

#endif // AOTC_IMPORT_FORMAT_H
