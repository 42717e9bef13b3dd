// Matmul and convolution: each step adds the products of one input for each pixel and one row of
// the filter to the tile's sums. With a dot product, a group of integers takes the place of each
// factor.

#ifndef AOTC_KERNELS_LAYERS_CONTRACTION_H
#define AOTC_KERNELS_LAYERS_CONTRACTION_H

#include "kernels/layers/Taps.h"

namespace aotc::kernels {

/// Walks the taps of a tile, and leaves the steps along their depth to a subclass.
class Contraction {
public:
  virtual ~Contraction() = default;

protected:
  /// Where a piece of the depth starts, and which pixels take part.
  struct Place {
    Cursor input, filter;
    const llvm::SmallBitVector &pixels;
  };

  /// With `takesTapsAsSteps`, taps of one step each are a single piece of the depth. An input
  /// pointer is at the `middle`th pixel.
  Contraction(Kernel &kernel, const Tile &tile, bool takesTapsAsSteps, int64_t middle = 0);

  Values addTaps(mlir::ValueRange sums);
  virtual Values addDepth(const Place &place, int64_t steps, mlir::ValueRange sums) = 0;

  Place after(const Place &place, mlir::Value count, int64_t steps);
  Cursor inputOf(const Place &place, int64_t pixel, int64_t step);
  /// The pixel and the sum of the `index`th product of a step, if each pixel has `width` sums. The
  /// factors of the inner loop stay in registers, so that is the shorter one.
  std::pair<int64_t, int64_t> productAt(int64_t index, int64_t width) const;

  Kernel &kernel;
  const Tile &tile;
  Taps taps;
  schedule::TileAttr shape;
  mlir::Type element;
  int64_t group, stepsPerTap;

private:
  Values addSegment(const Cursor &input, const Cursor &filter, const Segment &segment,
                    mlir::ValueRange sums);

  int64_t middle;
  /// The distance in the input from step to step.
  int64_t stepStride;
};

/// With the sums in float registers or matrices, or with no dot product.
Values contractInVectors(Kernel &kernel, const Tile &tile);
/// By dot products whose sums are in general registers.
Values contractInScalars(Kernel &kernel, const Tile &tile);
Values contractSharingColumns(Kernel &kernel, const Tile &tile);
Values contractSkippingZeros(Kernel &kernel, const Tile &tile);
Values contractSqueezed(Kernel &kernel, const Tile &tile);
Values contractByTrading(Kernel &kernel, const Tile &tile);

} // namespace aotc::kernels

#endif // AOTC_KERNELS_LAYERS_CONTRACTION_H
