#include "schedule/tiles/Filter.h"

#include "schedule/tiles/Squeezing.h"
#include "schedule/tiles/Trading.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// Calls `visit` with the elements, if they are of a type that whole weights come in.
static bool visitElements(const graph::Tensor &tensor, auto visit) {
  Type type = tensor.elementType();
  if (type.isSignlessInteger(8))
    return visit(tensor.elements<int8_t>());
  if (type.isSignlessInteger(16))
    return visit(tensor.elements<int16_t>());
  return type.isF32() && visit(tensor.elements<float>());
}

std::optional<IntegerFilter> IntegerFilter::of(LayerOp layer) {
  if (!layer.hasFilter() || layer.isPacked())
    return std::nullopt;
  View view = View::of(layer.getInputs()[1]);
  auto constant = view.base.getDefiningOp<ConstantOp>();
  if (!constant)
    return std::nullopt;
  IntegerFilter filter(graph::Tensor(constant.getValue()), view);
  return filter.fitsIn(16) ? std::optional(filter) : std::nullopt;
}

bool IntegerFilter::fitsIn(unsigned bits) const {
  return visitElements(values, [&]<typename Element>(MutableArrayRef<Element> elements) {
    if (std::is_integral_v<Element> && 8 * sizeof(Element) <= bits)
      return true;
    return llvm::all_of(elements, [&](double x) {
      return x >= llvm::minIntN(bits) && x <= llvm::maxIntN(bits) && x == std::trunc(x);
    });
  });
}

bool IntegerFilter::holds(int weight) const {
  return visitElements(values, [&](auto elements) { return llvm::is_contained(elements, weight); });
}

int64_t IntegerFilter::magnitude() const {
  int64_t largest = 0;
  visitElements(values, [&](auto elements) {
    for (auto weight : elements)
      largest = std::max(largest, std::abs(int64_t(weight)));
    return true;
  });
  return largest;
}

Shape IntegerFilter::distinctPositions() const {
  return Shape(ShapeRef(view.distinctShape()).drop_back(2));
}

void IntegerFilter::readRow(ShapeRef position, int64_t depth,
                            MutableArrayRef<int64_t> weights) const {
  int64_t start = view.offset + depth * view.strides[view.rank() - 2], step = view.strides.back();
  for (auto [index, stride] : llvm::zip(position, view.strides))
    start += index * stride;
  visitElements(values, [&](auto elements) {
    for (size_t channel = 0; channel < weights.size(); ++channel)
      weights[channel] = elements[start + channel * step]; // NOLINT(bugprone-signed-char-misuse)
    return true;
  });
}

void schedule::forEachMatrix(const View &filter, function_ref<void(const View &)> visit) {
  forEachIndex(ShapeRef(filter.distinctShape()).drop_back(2), [&](ShapeRef index) {
    View matrix = filter;
    for (int64_t i : index)
      matrix = matrix.slice(0, i, 1).erase(0);
    visit(matrix);
  });
}

FilterLayout::FilterLayout(LayerOp layer, TileAttr tile)
    : tile(tile), group(std::max<int64_t>(tile.getGroup(), 1)),
      taps(layer.getAllWindows().back().size), stepsPerRow(taps) {
  SmallVector<Window> windows = layer.getAllWindows();
  if (layer.getKind() == Kind::Contract) {
    stepsPerRow = taps * graph::shapeOf(layer.getInputs()[0]).back() / group;
  } else if (group > 1) {
    phases = 1 + windows.back().stride % 2;
    stepsPerRow = stepsInPhase(0) + (phases == 2 ? stepsInPhase(1) : 0);
  }
  steps = stepsPerRow * elementCount(collect(ArrayRef(windows).drop_back(), &Window::size));
  // Otherwise all columns could fall on the same sets of a cache.
  if (tile.getPacking() == Packing::Columns)
    ++steps;
  if (tile.getPacking() == Packing::Squeezed)
    steps -= steps / (carriers + 1);
  if (tile.getPacking() == Packing::Balanced)
    steps += TradedWeights * llvm::divideCeilSigned(steps, tile.getStretch());
}

int64_t FilterLayout::stepSize(int64_t vectors) const {
  if (tile.getPacking() == Packing::Steered)
    vectors *= 2;
  return llvm::divideCeil(vectors, holdsPairs(tile.getPacking()) ? 2 : 1) * tile.getLanes() * group;
}

std::optional<int64_t> FilterLayout::depthOf(int64_t step, int64_t member) const {
  if (phases == 0)
    return step * group + member;
  int64_t inRow = step % stepsPerRow, phase = inRow >= stepsInPhase(0);
  int64_t tap = (inRow - phase * stepsInPhase(0)) * group + member - phase;
  if (tap < 0 || tap >= taps)
    return std::nullopt;
  return step / stepsPerRow * taps + tap;
}
