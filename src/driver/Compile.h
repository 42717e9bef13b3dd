// The whole pipeline, as a library.

#ifndef AOTC_DRIVER_COMPILE_H
#define AOTC_DRIVER_COMPILE_H

#include "emit/Header.h"
#include "schedule/Passes.h"

#include "mlir/IR/OwningOpRef.h"

namespace aotc::driver {

struct CompileOptions {
  /// The prefix of every symbol: a C identifier.
  std::string name;
  schedule::Threading threading;
  /// If not empty, the folder that gets the IR after each pass.
  std::string dumpFolder;
};

struct CompiledModel {
  llvm::SmallVector<char, 0> object;
  std::string header;
  emit::Arena arena;
};

/// Compiles what an importer made, or a module that is already in the graph dialect. An error has
/// one line for each problem.
llvm::Expected<CompiledModel> compile(mlir::OwningOpRef<mlir::ModuleOp> module,
                                      const targets::Target &target, const CompileOptions &options);

} // namespace aotc::driver

#endif // AOTC_DRIVER_COMPILE_H
