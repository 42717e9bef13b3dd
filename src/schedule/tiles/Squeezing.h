// A single row spends its time fetching weights, unless they stay in the core's own caches. Their
// exponents are so alike that five bits hold them, and then eleven weights fit in ten words with
// nothing lost.
//
// A word has a weight's sign, its exponent less the filter's least, and its mantissa. The low bits
// of ten steps' words make up the word of an eleventh. The bits of that least exponent follow the
// last panel.

#ifndef AOTC_SCHEDULE_TILES_SQUEEZING_H
#define AOTC_SCHEDULE_TILES_SQUEEZING_H

#include "schedule/tiles/Filter.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// The bits that a word has to spare, and how many words carry one more.
inline constexpr int spareBits = 3, carriers = 10;
/// Those of a float that a word keeps beside its sign.
inline constexpr uint32_t squeezedMask = ~0U >> (spareBits + 1);

/// Whether a contraction of floats can use `Packing::Squeezed`, and has time to undo it.
bool canSqueeze(LayerOp layer, const targets::Target &target);

/// Packs a [depth, channels] `matrix` of `source`.
void packSqueezed(const graph::Tensor &source, const View &matrix, const FilterLayout &layout,
                  char *bytes);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_SQUEEZING_H
