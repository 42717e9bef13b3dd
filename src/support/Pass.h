// The boilerplate of a pass.

#ifndef AOTC_SUPPORT_PASS_H
#define AOTC_SUPPORT_PASS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace aotc {

/// A module pass that calls `run`. `name` is how aotc-opt and `--dump-ir` know it, and must outlive
/// the pass. `Dialects` are those whose ops it may be the first to create.
template <typename... Dialects, typename Run>
std::unique_ptr<mlir::Pass> makePass(llvm::StringRef name, Run run) {
  struct FunctionPass : mlir::PassWrapper<FunctionPass, mlir::OperationPass<mlir::ModuleOp>> {
    MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FunctionPass)

    FunctionPass(llvm::StringRef name, Run run) : name(name), run(std::move(run)) {}
    llvm::StringRef getName() const override { return name; }
    llvm::StringRef getArgument() const override { return name; }
    void getDependentDialects(mlir::DialectRegistry &registry) const override {
      if constexpr (sizeof...(Dialects) > 0)
        registry.insert<Dialects...>();
    }
    void runOnOperation() override {
      if constexpr (std::is_void_v<std::invoke_result_t<Run, mlir::ModuleOp>>)
        run(this->getOperation());
      else if (mlir::failed(run(this->getOperation())))
        this->signalPassFailure();
    }

    llvm::StringRef name;
    Run run;
  };
  return std::make_unique<FunctionPass>(name, std::move(run));
}

} // namespace aotc

#endif // AOTC_SUPPORT_PASS_H
