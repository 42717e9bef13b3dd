// Bilinear resizing of quantized images. It rounds only once, so it mixes all four neighbours in
// one map, and stores nothing wider than the image's elements.

#include "graph/Integer.h"
#include "tf/lowering/lite/Quantized.h"
#include "tf/lowering/signals/Sampling.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;
using graph::Integer;
using graph::Integers;

static constexpr int fractionBits = 10, one = 1 << fractionBits;

namespace {

/// Along one dimension, the pixels on either side of each output, and the second one's share.
struct Neighbours {
  Shape below, above;
  Value shares;
};

} // namespace

/// The reference finds the positions in floats for uint8, and otherwise in fixed point. Each share
/// is stored for so many `channels`.
static Neighbours findNeighbours(Node &node, const Sampling &sampling, bool usesFloats,
                                 int64_t channels = 1) {
  int64_t corner = sampling.alignsCorners && sampling.outputSize > 1;
  int64_t step =
      llvm::divideNearest(one * (sampling.inputSize - corner), sampling.outputSize - corner);
  int64_t start = sampling.hasHalfPixelCenters ? step / 2 - one / 2 : 0;
  Neighbours found;
  Tensor shares(withSize(Shape{1, 1, 1, channels}, sampling.dimension, sampling.outputSize),
                usesFloats ? Type(node.getF32Type()) : node.getI32Type());
  for (int64_t output : llvm::seq(sampling.outputSize)) {
    float real = sampling.position(output);
    real -= sampling.halfPixel();
    double position = usesFloats ? real : double(start + output * step) / one;
    found.below.push_back(sampling.clamp(std::floor(position)));
    found.above.push_back(sampling.clamp(std::ceil(position)));
    double share = position - found.below.back();
    for (int64_t channel : llvm::seq(channels))
      shares.set(output * channels + channel, {share, int64_t(share * one)});
  }
  found.shares = node.constant(shares);
  return found;
}

/// `corners` are top left, bottom left, top right and bottom right.
static Value mixInFloats(Node &node, ValueRange corners, Value down, Value right) {
  auto weights = [&](Value share) {
    return std::array{node.subtract(node.scalarLike(share, 1), share), share};
  };
  Value sum;
  for (auto [index, corner] : llvm::enumerate(corners)) {
    Value term = node.multiply(node.convert(corner, node.getF32Type()), weights(down)[index % 2]);
    term = node.multiply(term, weights(right)[index / 2]);
    // This changes no term, but keeps its product from fusing with the addition.
    term = node.maximum(term, node.scalarLike(term, INT16_MIN));
    sum = index == 0 ? term : node.add(sum, term);
  }
  return node.convert(node.offset(sum, 0.5), elementTypeOf(corners.front()));
}

static Value lowerResizeBilinear(Node &node) {
  Value image = quantizedInput(node, 0).value;
  Type type = resultQuantization(node).type;
  SmallVector<Sampling> samplings = readSamplings(node, node.knownIntegers(1));
  if (samplings.empty() || image != node.input(0))
    return nullptr;
  bool usesFloats = graph::isUnsigned(type);
  // With a share for each of a few channels, vectors can run along a whole row.
  constexpr int64_t fewChannels = 8;
  int64_t channels = shapeOf(image).back();
  Neighbours columns = findNeighbours(node, samplings[0], usesFloats,
                                      channels <= fewChannels ? std::max<int64_t>(channels, 1) : 1);
  Neighbours rows = findNeighbours(node, samplings[1], usesFloats);
  Values inputs;
  for (ShapeRef column : {ShapeRef(columns.below), ShapeRef(columns.above)}) {
    Value side = pick(node, image, samplings[0], column);
    for (ShapeRef row : {ShapeRef(rows.below), ShapeRef(rows.above)})
      inputs.push_back(side ? pick(node, side, samplings[1], row) : nullptr);
  }
  if (llvm::is_contained(inputs, Value()))
    return nullptr;
  if (usesFloats)
    return mixInFloats(node, inputs, rows.shares, columns.shares);

  inputs.append({rows.shares, columns.shares});
  return graph::mapIntegers(node, inputs, type, [&](Integers x) {
    auto mix = [](Integer first, Integer second, Integer share) {
      return first * one + (second - first) * share;
    };
    unsigned bits = type.isInteger(8) ? 32 : 64;
    Integer left = mix(x[0], x[1], x[4]).resize(bits), right = mix(x[2], x[3], x[4]).resize(bits);
    return shiftRounding(mix(left, right, x[5].resize(bits)), 2 * fractionBits);
  });
}

static const Lowering lowerings[] = {{"LiteResizeBilinear", 2, lowerResizeBilinear}};

const Family tf::liteResizeOps = {"", lowerings};
