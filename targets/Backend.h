// What LLVM's back end for a triple knows about CPUs and features.

#ifndef AOTC_TARGETS_BACKEND_H
#define AOTC_TARGETS_BACKEND_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace llvm {
class Target;
class Triple;
} // namespace llvm

namespace aotc::targets {

bool isArm32(const llvm::Triple &triple);

/// Null if this LLVM was built without one.
const llvm::Target *findBackend(const llvm::Triple &triple);

// These need a triple that has a back end. Their results are sorted.
std::vector<std::string> knownCpus(const llvm::Triple &triple);
std::vector<std::string> knownFeatures(const llvm::Triple &triple);
/// All that `cpu` has after the changes in `features` ("+a,-b"), implied ones included.
std::vector<std::string> enabledFeatures(const llvm::Triple &triple, llvm::StringRef cpu,
                                         llvm::StringRef features);

} // namespace aotc::targets

#endif // AOTC_TARGETS_BACKEND_H
