// Ops that aotc does not know, which the user supplies; see docs/custom-ops.md.

#ifndef AOTC_IMPORT_CUSTOMOPS_H
#define AOTC_IMPORT_CUSTOMOPS_H

#include "import/Import.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace aotc::import {

class CustomOps {
public:
  /// Reads the libraries that `options` name, and tells `options` of their ops.
  static llvm::Expected<CustomOps> load(mlir::MLIRContext *context, Options &options);

  /// Replaces the supplied ops in an imported model by calls.
  llvm::Error apply(mlir::ModuleOp module, const Options &options);

private:
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> libraries;
  llvm::StringMap<mlir::func::FuncOp> definitions;
};

} // namespace aotc::import

#endif // AOTC_IMPORT_CUSTOMOPS_H
