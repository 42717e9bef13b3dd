// Imports a .tflite as TF ops, so that each op shares the lowering of its TensorFlow twin.

#ifndef AOTC_IMPORT_TFLITE_TFLITE_H
#define AOTC_IMPORT_TFLITE_TFLITE_H

#include "import/Import.h"

namespace aotc::import {

llvm::Error importTflite(mlir::ModuleOp module, llvm::StringRef bytes, const Options &options);

} // namespace aotc::import

#endif // AOTC_IMPORT_TFLITE_TFLITE_H
