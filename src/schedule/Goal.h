// What the user wants most from a schedule. It is an attribute of the module, so that any pass and
// any kernel can follow it.

#ifndef AOTC_SCHEDULE_GOAL_H
#define AOTC_SCHEDULE_GOAL_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <optional>

namespace mlir {
class Operation;
} // namespace mlir

namespace aotc::schedule {

/// By default, a little speed is traded for RAM, and very little with a second-level cache.
enum class Goal { Default, Speed, Ram, Flash };
inline constexpr std::array<llvm::StringLiteral, 4> goalNames = {"default", "speed", "ram",
                                                                 "flash"};

/// On the module: one of `goalNames`.
inline constexpr llvm::StringLiteral goalAttribute = "schedule.goal";
/// On the module: the most bytes that the arena may take, with the inputs and outputs in it.
inline constexpr llvm::StringLiteral ramLimitAttribute = "schedule.ram_limit";
/// On the module: the most bytes that the graph's tensors, its inputs and outputs too, take at
/// once.
inline constexpr llvm::StringLiteral liveBytesAttribute = "schedule.live_bytes";

/// The goal of the module that is, or holds, `op`.
Goal goalOf(mlir::Operation *op);
std::optional<int64_t> ramLimitOf(mlir::Operation *module);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_GOAL_H
