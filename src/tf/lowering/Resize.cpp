// Image resizing, one dimension at a time. Positions are computed in float32, as TensorFlow does,
// since their rounding decides which pixels are picked.

#include "tf/lowering/Lowering.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

namespace {

/// How one dimension of the result maps to the input.
struct Sampling {
  int64_t dimension, inputSize, outputSize;
  bool alignsCorners, hasHalfPixelCenters;

  float scale() const {
    return alignsCorners && outputSize > 1 ? float(inputSize - 1) / float(outputSize - 1)
                                           : float(inputSize) / float(outputSize);
  }
  float halfPixel() const { return hasHalfPixelCenters ? 0.5F : 0.0F; }
  float position(int64_t output) const { return (float(output) + halfPixel()) * scale(); }
  int64_t clamp(float pixel) const { return std::clamp<int64_t>(pixel, 0, inputSize - 1); }
};

} // namespace

/// The pixels at `sources`. Where that repeats each pixel equally often, it is a broadcast.
static Value pick(Node &node, Value image, const Sampling &sampling, ShapeRef sources) {
  int64_t dim = sampling.dimension, factor = sampling.outputSize / sampling.inputSize;
  bool repeats = sampling.outputSize % sampling.inputSize == 0 &&
                 llvm::all_of(llvm::seq(sampling.outputSize),
                              [&](int64_t output) { return sources[output] == output / factor; });
  if (!repeats)
    return node.gather(image, node.integers(node.getI32Type(), sampling.outputSize, sources), dim);
  Value single = node.insertDimension(image, dim + 1);
  return node.reshape(node.broadcast(single, withSize(shapeOf(single), dim + 1, factor)),
                      withSize(shapeOf(image), dim, sampling.outputSize));
}

static Value sampleNearest(Node &node, Value image, const Sampling &sampling) {
  Shape sources;
  for (int64_t output : llvm::seq(sampling.outputSize)) {
    float position = sampling.position(output);
    sources.push_back(
        sampling.clamp(sampling.alignsCorners ? std::round(position) : std::floor(position)));
  }
  return pick(node, image, sampling, sources);
}

static Value sampleLinear(Node &node, Value image, const Sampling &sampling) {
  image = node.convert(image, node.getF32Type());
  if (sampling.inputSize == sampling.outputSize)
    return image;
  Shape below, above;
  Tensor weights(withSize(Shape(4, 1), sampling.dimension, sampling.outputSize), node.getF32Type());
  for (auto [output, weight] : llvm::enumerate(weights.elements<float>())) {
    float position = sampling.position(output);
    position -= sampling.halfPixel();
    below.push_back(sampling.clamp(std::floor(position)));
    above.push_back(sampling.clamp(std::ceil(position)));
    weight = position - std::floor(position);
  }
  Value first = pick(node, image, sampling, below);
  Value rise = node.subtract(pick(node, image, sampling, above), first);
  return node.add(first, node.multiply(rise, node.constant(weights)));
}

template <Value (*Sample)(Node &, Value, const Sampling &)>
static Value lowerResize(Node &node) {
  Value image = node.input(0);
  Shape sizes = node.knownIntegers(1);
  bool alignsCorners = node.boolAttr("align_corners");
  bool hasHalfPixelCenters = node.boolAttr("half_pixel_centers");
  if (!node.requireRank(image, 4, 4))
    return nullptr;
  if (alignsCorners && hasHalfPixelCenters)
    return node.refuse("align_corners and half_pixel_centers exclude each other");
  ShapeRef shape = shapeOf(image);
  if (sizes.size() != 2 || std::min({sizes[0], sizes[1], shape[1], shape[2]}) < 1)
    return node.refuse("the shape {0} cannot be resized to {1}", formatShape(shape),
                       formatShape(sizes));
  for (int64_t dim : {2, 1}) {
    if (!image || !node.requireStorable(sizes[dim - 1]))
      return nullptr;
    image =
        Sample(node, image, {dim, shape[dim], sizes[dim - 1], alignsCorners, hasHalfPixelCenters});
  }
  return image;
}

static const Lowering lowerings[] = {
    {"ResizeBilinear", 2, lowerResize<sampleLinear>},
    {"ResizeNearestNeighbor", 2, lowerResize<sampleNearest>},
};

const Family tf::resizeOps = {"Resizing", lowerings};
