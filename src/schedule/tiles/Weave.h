// Some instruction sets narrow and interleave within each block of a register, and crossing from
// block to block is slow. A woven tile holds each two vectors of channels in the order that those
// instructions take and give: with blocks of four, channels 0-3 and 8-11, and then 4-7 and 12-15.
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

/// Whether a panel of so many `channels` is woven. The last one may lack whole pairs of vectors.
inline bool isWoven(TileAttr tile, int64_t channels) {
  return tile.getWeave() > 0 && channels % (2 * tile.getLanes()) == 0;
}

/// The lane that holds `channel`, counting on from one woven vector to the next.
int64_t wovenPlaceOf(int64_t channel, TileAttr tile);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_WEAVE_H
