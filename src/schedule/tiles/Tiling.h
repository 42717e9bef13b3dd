// How a tile covers a layer's output. The cost model and the kernels both go by this.

#ifndef AOTC_SCHEDULE_TILES_TILING_H
#define AOTC_SCHEDULE_TILES_TILING_H

#include "schedule/Ops.h"

namespace aotc::schedule {

/// Neighbouring tiles along one axis that can share their code.
struct Run {
  /// The number of the first tile, and how many there are.
  int64_t first, count;
  /// The first element of the first tile, and the elements in each.
  int64_t start, size;
};

/// Tiles of nearly equal size, at most `tilePixels`. Within a run, the same taps of the same pixels
/// fall on padding.
llvm::SmallVector<Run> pixelRuns(LayerOp layer, int64_t tilePixels);

/// Whole panels, then the rest.
llvm::SmallVector<Run> panelRuns(int64_t channels, int64_t panelChannels);

/// The taps [first, second) of the window of `output` that fall inside the input.
std::pair<int64_t, int64_t> validTaps(const Window &window, int64_t inputSize, int64_t output);

/// Sorts the outputs along one position by how their windows meet the padding. Those from `first`
/// to `last` meet none and count as one; each of the others counts by itself.
struct Edges {
  int64_t first, last, outputs;

  int64_t count() const { return numberOf(outputs - 1) + 1; }
  int64_t numberOf(int64_t output) const {
    return std::min(output, first) + std::max<int64_t>(output - last, 0);
  }
  int64_t outputAt(int64_t number) const {
    return number <= first ? number : number - first + last;
  }
};

Edges edgesOf(LayerOp layer, int64_t dim);

/// Whether each window is one position of the input, and never padding.
bool isPointwise(LayerOp layer);

/// The axes along which a kernel takes a range, in the order of a layer's `parts`.
enum Axis { Rows, Tiles, Panels, AxisCount };

/// How many rows, tiles in a row and panels a tiled layer has.
std::array<int64_t, AxisCount> gridOf(LayerOp layer);

/// A depthwise or pooling window of up to this many taps along the pixels is unrolled, so that
/// neighbouring pixels share their loads.
inline constexpr int64_t mostUnrolledTaps = 7;

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_TILING_H
