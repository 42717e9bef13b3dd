// A dot product takes its inputs as they are stored. What the zero point would have taken off a sum
// is known from the weights, and so goes into the value that the sum starts from. At the edges,
// where taps are left out, that value differs.

#include "schedule/Passes.h"
#include "schedule/integers/Epilogue.h"
#include "schedule/tiles/Filter.h"
#include "schedule/tiles/Tiling.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// Takes from the epilogue the constants that it adds before anything else sees the layer's value.
static ByChannel takeBias(LayerOp layer) {
  Value value = layer.getEpilogue().getArgument(0);
  if (!value.hasOneUse() || !isa<arith::AddIOp>(*value.user_begin()))
    return ByChannel(layer.getChannels());
  Value sum = value.user_begin()->getResult(0);
  auto [base, bias] = splitBias(layer, sum);
  if (base != sum)
    sum.replaceAllUsesWith(base);
  trimEpilogue(layer);
  return bias;
}

static void fold(LayerOp layer, const IntegerFilter &filter) {
  SmallVector<Window> windows = layer.getAllWindows();
  ShapeRef inputShape = graph::shapeOf(layer.getInputs()[0]);
  int64_t channels = layer.getChannels();
  Shape taps = collect(windows, &Window::size), shape = filter.distinctPositions();
  SmallVector<Edges> edges;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    edges.push_back(size > 1 ? Edges{size, size, size} : edgesOf(layer, dim));
    size = edges.back().count();
  }

  // A complement is one less than the negative that it stands for.
  bool takesComplements = layer.getTileAttr().getMethod() == Method::Steered;
  int64_t zeroPoint = int32_t(layer.getZeroPoint());
  auto lacks = [&](int64_t weight) {
    return (takesComplements ? std::max<int64_t>(-weight, 0) : 0) - zeroPoint * weight;
  };

  // For each filter and each tap, what each channel's products lack.
  Shape weights(channels);
  std::map<Shape, std::vector<Shape>> tapSums;
  int64_t depth = layer.getDepth(), depthOfTap = depth / elementCount(taps);
  forEachIndex(filter.distinctPositions(), [&](ShapeRef position) {
    std::vector<Shape> &sums = tapSums[Shape(position)];
    sums.assign(elementCount(taps), Shape(channels));
    for (int64_t row = 0; row < depth; ++row) {
      filter.readRow(position, row, weights);
      for (auto [sum, weight] : llvm::zip(sums[row / depthOfTap], weights))
        sum += lacks(weight);
    }
  });

  ByChannel bias = takeBias(layer);
  Shape tableShape = shape;
  tableShape.push_back(channels);
  graph::Tensor starts(tableShape, layer.getValueType());
  uint32_t *start = starts.elements<uint32_t>().data();
  forEachIndex(shape, [&](ShapeRef entry) {
    Shape position(entry);
    for (auto [index, size] : llvm::zip(position, filter.distinctPositions()))
      index %= size;
    const Shape *sums = tapSums.at(position).data();
    for (int64_t channel = 0; channel < channels; ++channel)
      start[channel] = int64_t(bias[channel]);
    forEachIndex(taps, [&](ShapeRef tap) {
      bool isInside = llvm::all_of(llvm::seq(windows.size()), [&](size_t dim) {
        int64_t at = windows[dim].position(edges[dim].outputAt(entry[dim]), tap[dim]);
        return at >= 0 && at < inputShape[dim];
      });
      for (int64_t channel = 0; isInside && channel < channels; ++channel)
        start[channel] += (*sums)[channel];
      ++sums;
    });
    start += channels;
  });

  ImplicitLocOpBuilder builder(layer.getLoc(), layer);
  layer.getInputsMutable().append(View::constant(builder, starts).materialize(builder));
  layer.setZeroPoint(0);
}

std::unique_ptr<Pass> schedule::createFoldZeroPointsPass() {
  return makePass("fold-zero-points", [](ModuleOp module) {
    module.walk([](LayerOp layer) {
      bool isWorthIt = layer.getTileAttr().getGroup() != 0 ||
                       (layer.getKind() == Kind::Depthwise && layer.getValueType().isInteger(32));
      if (layer.getTileAttr().getMethod() != Method::Steered &&
          (layer.getZeroPoint() == 0 || !isWorthIt))
        return;
      if (std::optional<IntegerFilter> filter = IntegerFilter::of(layer))
        fold(layer, *filter);
    });
  });
}
