// A layer's constant filter: its values, and their order once packed.

#ifndef AOTC_SCHEDULE_TILES_FILTER_H
#define AOTC_SCHEDULE_TILES_FILTER_H

#include "graph/Tensor.h"
#include "schedule/Ops.h"
#include "schedule/View.h"

namespace aotc::schedule {

/// Reads a filter of whole numbers that is not yet packed.
class IntegerFilter {
public:
  /// Nothing if the filter is not constant, or has other values.
  static std::optional<IntegerFilter> of(LayerOp layer);

  /// The weight of each channel at one `depth`, in the filter for `position`.
  void readRow(ShapeRef position, int64_t depth, llvm::MutableArrayRef<int64_t> weights) const;
  /// The positions that have filters of their own; the other dimensions have size 1.
  Shape distinctPositions() const;
  /// Whether all weights are signed integers of `bits`.
  bool fitsIn(unsigned bits) const;
  bool holds(int weight) const;
  /// The size of the largest weight.
  int64_t magnitude() const;

private:
  IntegerFilter(graph::Tensor values, View view)
      : values(std::move(values)), view(std::move(view)) {}

  graph::Tensor values;
  View view;
};

/// Calls `visit` with each distinct [depth, channels] matrix of a filter that is not yet packed.
void forEachMatrix(const View &filter, llvm::function_ref<void(const View &)> visit);

/// A packed filter is panel after panel. A panel has the weights for one step after those for
/// another, and a step has a group of weights for each channel.
///
/// A contraction's groups run along its depth. A depthwise layer's run along the pixels of its
/// window, from an even column of the tile's input, so that two pixels share their inputs: a
/// pixel whose window starts at an odd column is in phase 1, and its groups begin with a zero.
struct FilterLayout {
  FilterLayout(LayerOp layer, TileAttr tile);

  /// The elements that one step of a panel takes.
  int64_t stepSize(int64_t vectors) const;
  int64_t panelSize(int64_t vectors) const { return steps * stepSize(vectors); }
  /// With `Packing::Columns`: the elements of one column, which has a register for each input.
  int64_t columnSize() const { return steps * group * group * tile.getLanes(); }
  /// Of a depthwise layer: how many steps a row of the window takes in `phase`.
  int64_t stepsInPhase(int64_t phase) const { return llvm::divideCeil(taps + phase, group); }
  /// Where along the filter's depth a member of a step's group is. Nothing for a zero.
  std::optional<int64_t> depthOf(int64_t step, int64_t member) const;

  TileAttr tile;
  int64_t group, taps;
  /// 0 where the groups run along the depth.
  int64_t phases = 0;
  /// For one row of the window, and for all.
  int64_t stepsPerRow, steps;
};

/// With `Packing::Columns`, a line of bytes holds four vectors of channels. This is the byte for
/// one of their lanes: where interleaving two lines within each 16 bytes takes it from.
inline int64_t byteInColumn(int64_t vector, int64_t lane) {
  return lane / 4 * 16 + vector / 2 * 8 + lane % 4 * 2 + vector % 2;
}

/// Whether each element of a packed filter holds the weights of two vectors.
inline bool holdsPairs(Packing packing) {
  return packing == Packing::Paired || packing == Packing::Folded || packing == Packing::Nibbles;
}

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_FILTER_H
