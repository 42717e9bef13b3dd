// Refusals that concern no single node. Those that do are MLIR diagnostics on the node's location.

#ifndef AOTC_SUPPORT_ERROR_H
#define AOTC_SUPPORT_ERROR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace aotc {

/// An error whose message is `llvm::formatv(format, arguments...)`.
template <typename... Arguments>
llvm::Error refuse(const char *format, Arguments &&...arguments) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Arguments>(arguments)...).str());
}

/// "did you mean 'a' or 'b'?", with the few `known` names that are nearest to `misspelt`.
std::string suggestNames(llvm::StringRef misspelt, llvm::ArrayRef<std::string> known);

} // namespace aotc

#endif // AOTC_SUPPORT_ERROR_H
