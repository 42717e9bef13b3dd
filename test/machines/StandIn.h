// No emulator has AVX-512 or VNNI, so this machine stands in for the CPUs that do. It gets their
// registers, instructions and tuning, and with them their schedules and kernels. Each instruction
// that it lacks then becomes its portable meaning, and LLVM splits the vectors that are too long.

#ifndef AOTC_TEST_MACHINES_STANDIN_H
#define AOTC_TEST_MACHINES_STANDIN_H

#include "targets/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace aotc::test {

/// The host's default CPU, described as if it were `cpu`.
targets::Target standInFor(llvm::StringRef cpu);

/// Replaces the instructions that `target` only claims to have. A real target has none.
void spellOutBorrowedInstructions(mlir::ModuleOp kernels, const targets::Target &target);

} // namespace aotc::test

#endif // AOTC_TEST_MACHINES_STANDIN_H
