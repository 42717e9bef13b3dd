// From loops over vectors to an object file.

#ifndef AOTC_EMIT_OBJECT_H
#define AOTC_EMIT_OBJECT_H

#include "emit/Interface.h"
#include "targets/Target.h"

#include "mlir/IR/OwningOpRef.h"

namespace mlir {
class Pass;
} // namespace mlir

namespace aotc::emit {

/// Leaves only the LLVM dialect.
std::unique_ptr<mlir::Pass> createLowerToLlvmPass(const targets::Target &target);

/// Consumes `module`, to free its weights early. The optimized functions are printed to `listing`,
/// if there is one.
llvm::Expected<llvm::SmallVector<char, 0>> writeObject(mlir::OwningOpRef<mlir::ModuleOp> module,
                                                       const Interface &interface,
                                                       const targets::Target &target,
                                                       llvm::raw_ostream *listing);

/// Fails if `object` needs a symbol that `cc main.c model.o -lm` would not find, besides those
/// that the program `defines`.
llvm::Error checkUndefinedSymbols(llvm::ArrayRef<char> object,
                                  llvm::ArrayRef<ExternFunction> defines);

} // namespace aotc::emit

#endif // AOTC_EMIT_OBJECT_H
