// Turns MLIR's diagnostics into messages for a model's author.

#ifndef AOTC_DRIVER_DIAGNOSTICS_H
#define AOTC_DRIVER_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace aotc::driver {

/// Collects the errors reported while it lives, each as "node 'NAME': message" and without IR.
class Diagnostics {
public:
  explicit Diagnostics(mlir::MLIRContext &context);

  /// One line for each distinct error.
  llvm::Error takeError();

private:
  std::vector<std::string> lines;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace aotc::driver

#endif // AOTC_DRIVER_DIAGNOSTICS_H
