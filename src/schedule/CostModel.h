// Estimates, from a target's description, what a tile needs and how long a layer takes with it.

#ifndef AOTC_SCHEDULE_COSTMODEL_H
#define AOTC_SCHEDULE_COSTMODEL_H

#include "schedule/Ops.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// On a microcontroller, which has no second-level cache, memory is scarcer than time.
inline bool hasMemoryToSpare(const targets::Target &target) { return target.tuning().l2Bytes > 0; }

/// Whether the innermost loop of `layer` runs with `tile` without spilling.
bool fitsInRegisters(LayerOp layer, TileAttr tile, const targets::Target &target);

/// The cycles for the whole layer, if its data were in the nearest cache.
double estimateCycles(LayerOp layer, TileAttr tile, const targets::Target &target);

/// The steps to unroll in the innermost loop of a contraction with `sums` sums. The fewer, the
/// smaller the code, and the less LLVM is tempted to load ahead and then spill.
int64_t stepsToUnroll(int64_t sums, const targets::Target &target);

/// How many independent sums it takes to keep the multipliers busy.
int64_t sumsInFlight(const targets::Target &target);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_COSTMODEL_H
