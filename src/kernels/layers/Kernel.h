// What the generators of all kinds of layers share.
//
// Every kernel is the same nest of loops over tiles of its output (Nest.cpp). A kind of layer adds
// one function, which computes the values of a tile in registers; the nest then applies the
// epilogue and stores them.

#ifndef AOTC_KERNELS_LAYERS_KERNEL_H
#define AOTC_KERNELS_LAYERS_KERNEL_H

#include "kernels/Emitter.h"
#include "kernels/layers/Backlog.h"
#include "schedule/tiles/Multiplier.h"
#include "schedule/tiles/Tiling.h"
#include "schedule/tiles/Weave.h"

namespace aotc::kernels {

/// The part of the depth that a tile adds up. Between pieces its sums wait in the output.
struct Piece {
  /// Null for the first.
  mlir::Value start;
  int64_t depth;
  bool isLast;
  /// For `Method::Traded`: the tile's pixels' inputs, as `balanceInputs` leaves them.
  mlir::Value balanced;
};

/// One tile of the output. Its values are listed pixel by pixel, each pixel's vectors in order.
struct Tile {
  /// The index of each position, with the tile's first pixel last.
  Values position;
  /// The first channel.
  mlir::Value channel;
  int64_t pixels, channels, vectors;
  /// The first pixel of some tile that meets the padding just as this one does.
  int64_t likePixel;
  /// Which it is of the tiles that share its weights.
  mlir::Value number;
  /// Which panel it is in.
  mlir::Value panel;
  /// Whether it is known that no row of its windows is padding, so that those can be unrolled.
  bool hasAllRows;
  Piece piece;
  /// What is left to do of the tile before, if the two overlap.
  Backlog *backlog = nullptr;

  int64_t size() const { return pixels * vectors; }
};

struct Interval {
  mlir::Value begin, end;
};

class Kernel : public Emitter {
public:
  /// `pointers` stand for the layer's operands.
  Kernel(const Emitter &emitter, schedule::LayerOp layer, mlir::ValueRange pointers);

  /// Emits the code for a range along each `schedule::Axis`.
  void generate(llvm::ArrayRef<Interval> ranges);

  schedule::LayerOp layer;
  schedule::Multiplier multiplier;
  llvm::SmallVector<Cursor> inputs, extras;
  Cursor output;

  int64_t pixelDimension() { return layer.getPositionCount() - 1; }
  int64_t channelDimension() { return layer.getPositionCount(); }

  /// How many lanes of the tile's `vector`th vector are to be read.
  int64_t lanesIn(const Tile &tile, int64_t vector) {
    return strandsOf(tile) > 1 ? lanes : std::min(lanes, tile.channels - vector * lanes);
  }
  int64_t strandsOf(const Tile &tile) {
    return schedule::strandsOf(layer.getTileAttr(), tile.vectors);
  }
  Cursor atPosition(Cursor cursor, const Tile &tile);
  /// For an operand that begins with the output's dimensions: its place for the tile's first value,
  Cursor atTile(const Cursor &cursor, const Tile &tile);
  /// from there its place for the `value`th,
  Cursor atValue(const Cursor &cursor, const Tile &tile, int64_t value);
  /// and the vector at that place.
  mlir::Value loadValue(const Cursor &cursor, const Tile &tile, int64_t value);

  /// A polynomial leaves memory idle, while a reduction that takes turns with it, as in a softmax,
  /// would have to wait for its next row.
  bool fetchesNextPixel(mlir::Value operand);

  /// Applies a scalar function to several lists of arguments. Their ops are interleaved, so that
  /// the processor finds independent work nearby. Narrow results come joined, several to a vector.
  /// They are in the channels' own order, even if the arguments are woven from several `strands`.
  Values apply(mlir::Block &function, llvm::ArrayRef<Values> argumentLists, int64_t strands = 1);

  /// What a tile's sums start from: those of the piece before, the third input, the extra that the
  /// epilogue would add first, or zeros.
  Values initialSums(const Tile &tile);

  /// A vector of the first input, in the value's type and less the zero point.
  mlir::Value asFactor(mlir::Value input);

  /// Holds a contraction's inputs for one step.
  mlir::Type groupType();
  /// Those in every lane, as the multiplier takes them.
  mlir::Value broadcastFactors(const Cursor &input);

  /// One step of a layer with a filter, on factors as the multiplier takes them.
  mlir::Value addProducts(mlir::Value weights, mlir::Value inputs, mlir::Value sum);

private:
  Values loadValues(const Cursor &cursor, const Tile &tile);
  Values loadStarts(const Tile &tile);
  void storeResults(mlir::ValueRange results, const Cursor &destination, const Tile &tile,
                    int64_t first, int64_t count);
  void prefetchNextPixel(llvm::ArrayRef<Cursor> sources, const Tile &tile);
  void finishTile(const Tile &tile, const Values &values, const Cursor &destination);
  using TileAt = llvm::function_ref<Tile(const schedule::Run &pixels, mlir::Value number)>;
  void overlapTiles(llvm::ArrayRef<schedule::Run> runs, Interval range, TileAt tileAt);
  Values loadTransposed(const Cursor &cursor, const Tile &tile);
  Values computeValues(const Tile &tile);

  /// The addition in the epilogue that `initialSums` has made, or null.
  mlir::Operation *earlyAddition = nullptr;
};

Values computeContraction(Kernel &kernel, const Tile &tile);
/// For `Method::Traded`: prepares the inputs of so many `pixels` for all their tiles.
mlir::Value balanceInputs(Kernel &kernel, const Values &position, int64_t pixels,
                          const Piece &piece);
/// Gives `finish` the values of `tile`, and then those of each tile below it.
void forEachTransformedRow(Kernel &kernel, const Tile &tile,
                           llvm::function_ref<void(const Tile &, const Values &)> finish);
/// Depthwise convolution and pooling.
Values computeSlidingWindow(Kernel &kernel, const Tile &tile);
Values computeReduction(Kernel &kernel, const Tile &tile);
Values computeGather(Kernel &kernel, const Tile &tile);

/// Emits `body`, to run only if a scatter's index for `tile` is in range, with the place it picks.
void atScatteredPlace(Kernel &kernel, const Tile &tile,
                      llvm::function_ref<void(const Cursor &)> body);

} // namespace aotc::kernels

#endif // AOTC_KERNELS_LAYERS_KERNEL_H
