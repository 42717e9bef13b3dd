// Ordinary, depthwise and transposed convolutions.

#include "tf/lowering/Lowering.h"
#include "tf/lowering/Sliding.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static bool requireRanks(Node &node, Value image, Value filter, int64_t rank) {
  return node.requireRank(image, rank, rank) && node.requireRank(filter, rank, rank);
}

static Value convolve(Node &node, Value image, Value filter) {
  if (!image || !filter)
    return nullptr;
  node.ignoreAttrs({"use_cudnn_on_gpu"});
  SmallVector<Window> windows = readWindows(node, spaceOf(shapeOf(image)), shapeOf(filter));
  return fromChannelsLast(node, node.conv(image, filter, windows));
}

template <int64_t Rank>
static Value lowerConv(Node &node) {
  if (!requireRanks(node, node.input(0), node.input(1), Rank))
    return nullptr;
  return convolve(node, toChannelsLast(node, node.input(0)), node.input(1));
}

static Value lowerDepthwiseConv(Node &node) {
  if (!requireRanks(node, node.input(0), node.input(1), 4))
    return nullptr;
  Value image = toChannelsLast(node, node.input(0));
  ShapeRef filter = shapeOf(node.input(1));
  if (filter[2] != shapeOf(image).back())
    return node.refuse("the filter {0} does not fit the input {1}", formatShape(filter),
                       formatShape(shapeOf(node.input(0))));
  return convolve(node, image,
                  node.reshape(node.input(1), {filter[0], filter[1], 1, filter[2] * filter[3]}));
}

/// Writes out the zeros between the taps of a dilated filter.
static Value dilate(Node &node, Value filter, int64_t dim, const Window &window) {
  if (!filter || window.dilation == 1)
    return filter;
  Value spaced = node.padAlong(node.insertDimension(filter, dim + 1), node.scalarLike(filter, 0),
                               dim + 1, 0, window.dilation - 1);
  spaced = node.reshape(spaced, withSize(shapeOf(filter), dim, window.size * window.dilation));
  return node.sliceAlong(spaced, dim, 0, window.extent());
}

/// Of a transposed convolution's filter, only every `stride`th tap reaches any one output. This
/// turns [space..., N, C] into [taps..., C, strides... x N]: a small filter for each phase.
static Value splitIntoPhases(Node &node, Value filter, ArrayRef<Window> windows) {
  int64_t count = windows.size();
  int64_t outputs = shapeOf(filter)[count], inputs = shapeOf(filter).back();
  Shape split, taps, tapDims, phaseDims;
  for (auto [dim, window] : llvm::enumerate(windows)) {
    taps.push_back(llvm::divideCeilSigned(window.extent(), window.stride));
    filter = dilate(node, filter, dim, window);
    filter = node.padAlong(filter, node.scalarLike(filter, 0), dim, 0,
                           taps.back() * window.stride - window.extent());
    split.append({taps.back(), window.stride});
    tapDims.push_back(2 * dim);
    phaseDims.push_back(2 * dim + 1);
  }
  split.append({outputs, inputs});
  filter = node.reshape(filter, split);
  for (int64_t dim : tapDims)
    filter = node.sliceAlong(filter, dim, split[dim] - 1, split[dim], -1);

  Shape order = tapDims;
  order.push_back(2 * count + 1);
  order.append(phaseDims);
  order.push_back(2 * count);
  taps.append({inputs, elementCount(collect(windows, &Window::stride)) * outputs});
  return node.reshape(node.transpose(filter, order), taps);
}

/// One ordinary convolution computes all phases as channels, which then move into space.
template <int64_t Rank>
static Value lowerTransposedConv(Node &node) {
  node.ignoreAttrs({"use_cudnn_on_gpu"});
  Value filter = node.input(1);
  if (!requireRanks(node, node.input(2), filter, Rank))
    return nullptr;
  Value image = toChannelsLast(node, node.input(2));
  Shape shape = node.knownIntegers(0);
  if (shape.size() != Rank)
    return node.refuse("the result's shape must have {0} sizes", Rank);
  if (hasChannelsFirst(node))
    std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());

  SmallVector<Window> windows = readWindows(node, spaceOf(shape), shapeOf(filter)), phaseWindows;
  bool fits = shape.front() == shapeOf(image).front() && elementCount(shapeOf(filter)) > 0 &&
              shapeOf(filter).take_back(2).equals({shape.back(), shapeOf(image).back()});
  Shape starts = {0};
  for (auto [window, length, given] : llvm::zip(windows, spaceOf(shape), spaceOf(shapeOf(image)))) {
    fits &= window.outputSize(length) == given;
    int64_t overlap = (window.extent() - 1) / window.stride;
    int64_t skipped = std::min(window.low / window.stride, overlap);
    int64_t last = (window.low + length - 1) / window.stride;
    phaseWindows.push_back(
        {.low = overlap - skipped, .high = std::max<int64_t>(last + 1 - given, 0)});
    starts.push_back(window.low - skipped * window.stride);
  }
  starts.push_back(0);
  if (!fits)
    return node.refuse("the filter {0} cannot make the shape {1} from the input {2}",
                       formatShape(shapeOf(filter)), formatShape(node.knownIntegers(0)),
                       formatShape(shapeOf(node.input(2))));

  Value phases = node.conv(image, splitIntoPhases(node, filter, windows), phaseWindows);
  Value spread = depthToSpace(node, phases, collect(windows, &Window::stride));
  return fromChannelsLast(node, node.slice(spread, starts, shape));
}

static const Lowering lowerings[] = {
    {"Conv2D", 2, lowerConv<4>},
    {"Conv2DBackpropInput", 3, lowerTransposedConv<4>},
    {"Conv3D", 2, lowerConv<5>},
    {"Conv3DBackpropInputV2", 3, lowerTransposedConv<5>},
    {"DepthwiseConv2dNative", 2, lowerDepthwiseConv},
};

const Family tf::convolutionOps = {"Convolution", lowerings};
