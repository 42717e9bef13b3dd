// The parts of a tile that follow from the caches rather than from the registers.

#ifndef AOTC_SCHEDULE_TILES_BLOCKING_H
#define AOTC_SCHEDULE_TILES_BLOCKING_H

#include "schedule/Ops.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// How many panels go over the input together, so that what they read again stays in the cache.
int64_t blockFor(LayerOp layer, int64_t tilePixels, int64_t panelChannels, Method method,
                 int64_t stretch, const targets::Target &target);

/// Whether weights come from afar and are used by so few tiles that waiting for them shows. With a
/// single tile they are one stream, which the processor follows by itself once it is under way.
bool isWorthPrefetching(LayerOp layer, int64_t tilePixels, const targets::Target &target);

/// Whether a contraction can keep its unfinished sums in its output, and go through all pixels for
/// one piece of its depth at a time.
bool canGoInPieces(LayerOp layer);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_BLOCKING_H
