// C programs around a compiled model. Each is one file: tables that describe the model, and then
// code from programs/. It includes the model's header as NAME.h.

#ifndef AOTC_EXECUTE_PROGRAMTEXT_H
#define AOTC_EXECUTE_PROGRAMTEXT_H

#include "execute/Calls.h"
#include "execute/Compare.h"

namespace aotc::execute {

/// Makes the calls that a file lists; see programs/run.c.
std::string writeRunProgram(const emit::Interface &interface);

/// Makes the calls, and exits with 0 if each has the expected outcome.
std::string writeCheckProgram(const emit::Interface &interface, llvm::ArrayRef<Call> calls,
                              llvm::ArrayRef<graph::Outcome> expected, const Tolerance &tolerance);

/// The function that a profiled model calls, with a pointer to an int32_t: the number of the layer
/// that comes next, or the count of layers when it is about to return.
inline constexpr llvm::StringLiteral probeFunction = "aotc_probe";

struct BenchOptions {
  /// With 0, the program decides.
  int64_t runs = 0;
  /// For a profiled model: the bytes of weights that each layer reads, and its other bytes.
  std::optional<std::vector<std::pair<int64_t, int64_t>>> layerBytes;
};

/// Measures each call; see programs/bench.c.
std::string writeBenchProgram(const emit::Interface &interface, llvm::ArrayRef<Call> calls,
                              const BenchOptions &options);

} // namespace aotc::execute

#endif // AOTC_EXECUTE_PROGRAMTEXT_H
