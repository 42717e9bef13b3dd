// How a divided layer reaches the caller's thread pool. The arena begins with the pool's callback
// and its first argument.

#ifndef AOTC_KERNELS_DISPATCH_H
#define AOTC_KERNELS_DISPATCH_H

#include "kernels/Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace aotc::kernels {

/// Adds a function to `module`, and moves `emitter` into its body. `result` may be null.
mlir::LLVM::LLVMFuncOp beginFunction(Emitter &emitter, mlir::ModuleOp module,
                                     const llvm::Twine &name, mlir::TypeRange parameters,
                                     mlir::Type result, mlir::LLVM::Linkage linkage);

/// The `index`th pointer of an array of them.
mlir::Value pointerSlot(Emitter &emitter, mlir::Value array, int64_t index);

/// `void name(void *arena, aotc_parallel_for, void *pool)`.
mlir::LLVM::LLVMFuncOp generateAttach(Emitter &emitter, mlir::ModuleOp module,
                                      llvm::StringRef name);

/// `void (void *arena, aotc_task, void *context, size_t count)`, which runs the task's parts on the
/// attached pool, or one by one without a pool.
mlir::LLVM::LLVMFuncOp generateDispatch(Emitter &emitter, mlir::ModuleOp module);

} // namespace aotc::kernels

#endif // AOTC_KERNELS_DISPATCH_H
