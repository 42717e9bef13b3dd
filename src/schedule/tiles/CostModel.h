// Estimates, from a target's description, what a tile needs and how long a layer takes with it.

#ifndef AOTC_SCHEDULE_TILES_COSTMODEL_H
#define AOTC_SCHEDULE_TILES_COSTMODEL_H

#include "schedule/Ops.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// On a microcontroller, which has no second-level cache, memory is scarcer than time.
inline bool hasMemoryToSpare(const targets::Target &target) { return target.tuning().l2Bytes > 0; }

/// Whether one load or store takes a whole cache line.
inline bool hasLineWideVectors(const targets::Target &target) {
  return target.floatRegisterFile().bits / 8 == target.tuning().cacheLineBytes;
}

/// Whether other work fits beside the multiply-adds, with registers to hold it.
inline bool hasSparePipes(const targets::Target &target) {
  return target.tuning().separateAddsPerCycle > 0 && target.floatRegisters() > 16;
}

/// Whether the multiply-add on so many `lanes` can take a factor straight from memory.
bool loadsItsFactor(int64_t lanes, const targets::Target &target);

/// For one row of a run-time batch, so that all its sizes pack their weights alike.
int64_t usesOfEachWeight(LayerOp layer);

/// How many vectors of weights a depthwise layer with groups has room to keep from one column to
/// the next. It loads the others at each use.
int64_t keptWeights(LayerOp layer, TileAttr tile, const targets::Target &target);

/// Whether the innermost loop of `layer` runs with `tile` without spilling.
bool fitsInRegisters(LayerOp layer, TileAttr tile, const targets::Target &target);

/// The cycles for the whole layer, if its data were in the nearest cache.
double estimateCycles(LayerOp layer, TileAttr tile, const targets::Target &target);

/// Whether a contraction with so few `vectors` loads each input once for all the taps of a row that
/// use it. It would otherwise need a load for each multiply-add.
bool sharesColumns(LayerOp layer, TileAttr tile, int64_t vectors, const targets::Target &target);

/// Whether a contraction can gain from finishing each tile while it computes the next.
bool canOverlap(LayerOp layer, const targets::Target &target);

/// Whether a row of the window is so little work that looping over the rows would show. The rows of
/// the output that meet no padding then have code of their own.
bool unrollsRows(LayerOp layer, const targets::Target &target);

/// How many vectors of a layer's `input` come in one load. A multiplier that widens its factors
/// takes half a register of each, or less as they are stored.
int64_t vectorsPerLoad(LayerOp layer, TileAttr tile, int input, const targets::Target &target);

/// How much of the depth goes through all pixels before the rest does.
inline int64_t pieceDepthOf(LayerOp layer, TileAttr tile) {
  return tile.getGroup() == 0 && tile.getStretch() > 0
             ? std::min(tile.getStretch(), layer.getDepth())
             : layer.getDepth();
}

/// How many steps' inputs a contraction with scalar factors loads at once.
inline int64_t stepsAtOnce(TileAttr tile) {
  return tile.getAligned() && tile.getLanes() == 1 && tile.getVectors() <= tile.getPixels() ? 2 : 1;
}

/// How many of a vector's channels a horizontal contraction sums at once.
inline int64_t channelsAtOnce(TileAttr tile) {
  return tile.getLanes() / (tile.getPixels() > 1 ? 2 : 1);
}

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_COSTMODEL_H
