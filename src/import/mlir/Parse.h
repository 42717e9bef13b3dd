// Reads the MLIR text that TensorFlow prints, without TensorFlow's op definitions.

#ifndef AOTC_IMPORT_MLIR_PARSE_H
#define AOTC_IMPORT_MLIR_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

namespace aotc::import {

/// The module holds only valid functions of the dialects that aotc reads. Their bodies are not
/// verified.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> parseMlir(mlir::MLIRContext *context,
                                                            llvm::StringRef text);

/// Whether `value` is an island's token, which orders ops and holds no data.
bool isControlToken(mlir::Value value);

} // namespace aotc::import

#endif // AOTC_IMPORT_MLIR_PARSE_H
