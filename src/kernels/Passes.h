// Passes from the schedule dialect to loops over vectors.

#ifndef AOTC_KERNELS_PASSES_H
#define AOTC_KERNELS_PASSES_H

#include "llvm/ADT/StringRef.h"

#include <memory>
#include <string>

namespace mlir {
class Pass;
} // namespace mlir

namespace aotc::targets {
class Target;
} // namespace aotc::targets

namespace aotc::kernels {

std::unique_ptr<mlir::Pass> createExpandMathPass(const targets::Target &target);

/// Each entry point becomes `i32 (arena, inputs..., outputs...)`. `attachName` is the function that
/// gives an arena its thread pool, and is empty for a schedule of one thread.
std::unique_ptr<mlir::Pass> createGenerateKernelsPass(const targets::Target &target,
                                                      const std::string &attachName);

/// The internal `void (arena)` that puts a new arena in order.
inline constexpr llvm::StringLiteral resetFunction = "aotc.reset";

} // namespace aotc::kernels

#endif // AOTC_KERNELS_PASSES_H
