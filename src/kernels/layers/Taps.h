// Walks the windows of a tile, around the padding. Along the rows that takes loop bounds; along the
// pixels it is settled at compile time. No inner loop tests a bound, and no padding is stored.

#ifndef AOTC_KERNELS_LAYERS_TAPS_H
#define AOTC_KERNELS_LAYERS_TAPS_H

#include "kernels/layers/Kernel.h"
#include "schedule/tiles/Filter.h"

#include "llvm/ADT/SmallBitVector.h"

#include <map>

namespace aotc::kernels {

/// Neighbouring taps along the pixels that are inside the input for the same pixels of a tile.
struct Segment {
  int64_t firstTap, taps;
  llvm::SmallBitVector pixels;
};

class Taps {
public:
  Taps(Kernel &kernel, const Tile &tile);

  using RowBody =
      llvm::function_ref<Values(const Cursor &input, const Cursor &filter, mlir::ValueRange sums)>;
  /// Loops over the rows of the window that are inside the input. `body` gets the input and the
  /// filter for the first tap of the tile's first pixel, at the first channel that it needs.
  Values forEachRow(mlir::ValueRange sums, RowBody body);

  llvm::SmallVector<Segment> segments() const;
  bool isInside(int64_t pixel, int64_t tap) const;
  /// For each column of the input that the tile reads, counting from its first pixel's first tap:
  /// the pixels and the taps that do.
  using Users = std::map<int64_t, llvm::SmallVector<std::pair<int64_t, int64_t>>>;
  Users usersOfColumns() const;
  /// Whether a sliding window's vector loads are kept in order. A microcontroller's short window of
  /// integers does better with its loop instruction, which LLVM does not use around inline
  /// assembly.
  bool fixesOrder() const;

  /// The filter's `vector`th vector of factors, `step` steps after `filter`. For a method that
  /// takes several registers for a vector, that is all of them.
  mlir::Value loadWeights(const Cursor &filter, int64_t step, int64_t vector) {
    return unpack(loadStored(filter, step, vector), vector);
  }
  mlir::Value loadStored(const Cursor &filter, int64_t step, int64_t vector);
  /// Of the first vector, only the group of one channel.
  mlir::Value loadChannel(const Cursor &filter, int64_t step, int64_t channel);
  mlir::Value unpack(mlir::Value stored, int64_t vector);

  /// `count` of those vectors from the `first` on, in as few loads as can be.
  Values loadWeights(const Cursor &filter, int64_t step, int64_t first, int64_t count);

  /// Fetches the tile's share of the weights of `steps` steps, which it and other tiles will use
  /// later. The first of those would otherwise wait for memory, while the others leave it idle.
  void prefetch(const Cursor &filter, int64_t steps);
  /// Fetches as many weights into the nearest cache, from so many `lines` further on.
  void prefetchAhead(const Cursor &filter, int64_t steps, int64_t lines);
  /// If the tile asks for it: the former for the next block of panels, or the latter if the tile
  /// has its weights to itself.
  void prefetchNext(const Cursor &filter, int64_t steps);

  /// The window along the pixels.
  Window window;
  /// The distance in the input from one pixel's window to the next's, and from tap to tap.
  int64_t pixelStride, tapStride;
  /// Nothing for pooling.
  std::optional<schedule::FilterLayout> layout;
  /// The distances in the filter from step to step, and from one stored vector of a step to the
  /// next.
  int64_t stepStride = 0, vectorStride = 0;

private:
  mlir::Value startAlong(int64_t dim);
  Values walk(int64_t dim, const Cursor &input, const Cursor &filter, mlir::ValueRange sums,
              RowBody body);

  Kernel &kernel;
  const Tile &tile;
  llvm::SmallVector<Window> windows;
};

} // namespace aotc::kernels

#endif // AOTC_KERNELS_LAYERS_TAPS_H
