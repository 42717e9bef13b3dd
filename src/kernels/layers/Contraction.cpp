#include "kernels/layers/Contraction.h"

#include "schedule/tiles/CostModel.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

Contraction::Contraction(Kernel &kernel, const Tile &tile, bool takesTapsAsSteps, int64_t middle)
    : kernel(kernel), tile(tile), taps(kernel, tile), shape(kernel.layer.getTileAttr()),
      element(kernel.layer.getValueType()), group(taps.layout->group),
      stepsPerTap(kernel.inputs[0].shape.back() / group), middle(middle),
      stepStride(stepsPerTap == 1 && takesTapsAsSteps ? taps.tapStride
                                                      : kernel.inputs[0].strides.back() * group) {}

Contraction::Place Contraction::after(const Place &place, Value count, int64_t steps) {
  return {kernel.advance(place.input, count, steps * stepStride),
          kernel.advance(place.filter, count, steps * taps.stepStride), place.pixels};
}

Cursor Contraction::inputOf(const Place &place, int64_t pixel, int64_t step) {
  return kernel.advance(place.input, (pixel - middle) * taps.pixelStride + step * stepStride);
}

std::pair<int64_t, int64_t> Contraction::productAt(int64_t index, int64_t width) const {
  if (width <= tile.pixels)
    return {index / width, index % width};
  return {index % tile.pixels, index / tile.pixels};
}

Values Contraction::addSegment(const Cursor &input, const Cursor &filter, const Segment &segment,
                               ValueRange sums) {
  auto placeOf = [&](Value tap) {
    return Place{kernel.advance(input, tap, taps.tapStride),
                 kernel.advance(filter, tap, stepsPerTap * taps.stepStride), segment.pixels};
  };
  // Where one tap's channels follow another's in memory, a single loop covers them all.
  Value first = kernel.index(segment.firstTap);
  if (taps.tapStride == stepsPerTap * stepStride)
    return addDepth(placeOf(first), segment.taps * stepsPerTap, sums);
  return kernel.loop(
      first, kernel.index(segment.firstTap + segment.taps), sums,
      [&](Value tap, ValueRange carried) { return addDepth(placeOf(tap), stepsPerTap, carried); });
}

Values Contraction::addTaps(ValueRange starts) {
  return taps.forEachRow(starts, [&](const Cursor &input, const Cursor &filter, ValueRange in) {
    Values sums = in;
    for (const Segment &segment : taps.segments())
      sums = addSegment(kernel.advance(input, middle * taps.pixelStride), filter, segment, sums);
    return sums;
  });
}

Values kernels::computeContraction(Kernel &kernel, const Tile &tile) {
  schedule::TileAttr shape = kernel.layer.getTileAttr();
  if (shape.getMethod() == schedule::Method::SkipZeros)
    return contractSkippingZeros(kernel, tile);
  if (shape.getMethod() == schedule::Method::Traded)
    return contractByTrading(kernel, tile);
  if (shape.getPacking() == schedule::Packing::Squeezed)
    return contractSqueezed(kernel, tile);
  if (kernel.multiplier.dotProduct && kernel.multiplier.isScalarInteger)
    return contractInScalars(kernel, tile);
  if (schedule::sharesColumns(kernel.layer, shape, tile.vectors, kernel.target))
    return contractSharingColumns(kernel, tile);
  return contractInVectors(kernel, tile);
}
