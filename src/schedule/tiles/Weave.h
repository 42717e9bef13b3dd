// Some instruction sets narrow and interleave within each block of a register, and crossing from
// block to block is slow. A woven tile holds each two vectors of channels in the order that those
// instructions take and give: with blocks of four, channels 0-3 and 8-11, and then 4-7 and 12-15.
// Bytes take two rounds of them, so two such pairs may be woven again, to make four strands.
// Its weights and other constants are stored in that order, so it costs nothing at run time.

#ifndef AOTC_SCHEDULE_TILES_WEAVE_H
#define AOTC_SCHEDULE_TILES_WEAVE_H

#include "schedule/Ops.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// Whether a vector of so many 32-bit lanes has more blocks than one.
inline bool spansBlocks(int64_t lanes, const targets::Target &target) {
  return lanes * 32 > target.floatRegisterFile().blockBits;
}

/// The `weave` for a tile of `layer` that uses `dotProduct`. 0 where it cannot be woven, or would
/// gain nothing.
int64_t weaveFor(LayerOp layer, const targets::Instruction &dotProduct,
                 const targets::Target &target);

/// The most vectors that are worth weaving together.
int64_t mostStrandsFor(LayerOp layer, int64_t group, const targets::Target &target);

/// The vectors of a panel of so many `channels`. A last one may have a vector of padding, so that
/// it can be woven.
int64_t vectorsOfPanel(LayerOp layer, TileAttr tile, int64_t channels);

/// How many of a panel's `vectors` are woven together; 1 if none are. The constants of such a panel
/// are padded to fill them.
int64_t strandsOf(TileAttr tile, int64_t vectors);

/// The lane that holds `channel`, counting on from one of the `strands` to the next, which have so
/// many `lanes` and take turns by `block`.
int64_t wovenPlaceOf(int64_t channel, int64_t lanes, int64_t block, int64_t strands = 2);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_WEAVE_H
