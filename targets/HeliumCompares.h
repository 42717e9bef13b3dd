// A way round a miscompilation in LLVM 22.
//
// For Helium, it turns `0 > x` into `x < 0`, and likewise with any splat. But Helium's "less than"
// is true for NaN, so a ReLU would turn NaN into 0. LLVM leaves the compare intrinsics alone.

#ifndef AOTC_TARGETS_HELIUMCOMPARES_H
#define AOTC_TARGETS_HELIUMCOMPARES_H

namespace llvm {
class Function;
} // namespace llvm

namespace aotc::targets {

/// Replaces each `fcmp` of f32 vectors with Helium's own compare intrinsics.
void pinHeliumCompares(llvm::Function &function);

} // namespace aotc::targets

#endif // AOTC_TARGETS_HELIUMCOMPARES_H
