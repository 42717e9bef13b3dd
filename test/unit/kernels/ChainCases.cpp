// Seeded networks over images and sequences, with tensors tall enough to be made in steps.

#include "graph/Quantized.h"
#include "test/unit/kernels/Suite.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Combiner;
using graph::rankOf;
using graph::shapeOf;

namespace {

/// Its values keep their size from layer to layer, so that a wrong row shows in the outputs.
class RandomChain {
public:
  explicit RandomChain(Suite &suite)
      : s(suite), b(suite.b), element(s.between(0, 1) ? Type(b.getI8Type()) : b.getF32Type()) {}

  SmallVector<Value> build() {
    Shape shape = {s.between(0, 3) ? 1 : 2, s.between(9, 26), s.between(3, 9), s.between(1, 12)};
    if (s.between(0, 4) == 0)
      shape = {1, s.between(60, 150), s.between(2, 12)};
    SmallVector<Value> values = {s.input(shape, element)};
    if (s.between(0, 5) == 0)
      return *b.forLoop(2, values, [&](Value, ValueRange carried) {
        return SmallVector<Value>{join(carried[0], bottleneck(carried[0]))};
      });
    for (int64_t left = s.between(2, 5); left > 0; --left)
      values.push_back(extend(values.back()));
    if (s.between(0, 3) == 0)
      return {values.back(), values[s.between(1, values.size() - 1)]};
    return {s.between(0, 2) ? values.back() : poolGlobally(values.back())};
  }

private:
  bool isFloat() const { return element.isF32(); }
  SmallVector<Window> windowsFor(Value x, int64_t size, int64_t stride = 1, int64_t dilation = 1);
  Value finish(Value sums, double factor);
  Value convolve(Value x, int64_t outputs, ArrayRef<Window> windows, bool isDepthwise = false);
  Value depthwise(Value x, ArrayRef<Window> windows) {
    return convolve(x, shapeOf(x).back(), windows, /*isDepthwise=*/true);
  }
  Value bottleneck(Value x);
  Value join(Value x, Value y);
  Value sumOfSkips(Value x);
  Value poolGlobally(Value x);
  Value extend(Value x);

  Suite &s;
  graph::Builder &b;
  Type element;
};

} // namespace

/// Padded so that a stride of 1 keeps the shape.
SmallVector<Window> RandomChain::windowsFor(Value x, int64_t size, int64_t stride,
                                            int64_t dilation) {
  Window window{size, stride, dilation};
  window.low = s.between(0, window.extent() - 1);
  window.high = window.extent() - 1 - window.low;
  return SmallVector<Window>(rankOf(x) - 2, window);
}

Value RandomChain::finish(Value sums, double factor) {
  if (isFloat())
    return b.mapFloat<math::TanhOp>(b.multiply(sums, b.scalarLike(sums, factor)));
  return requantize(b, sums, graph::FixedPoint::of(factor), {element, 3, -128, 127});
}

Value RandomChain::convolve(Value x, int64_t outputs, ArrayRef<Window> windows, bool isDepthwise) {
  Shape filter = collect(windows, &Window::size);
  filter.push_back(isDepthwise ? 1 : shapeOf(x).back());
  double factor = (isFloat() ? 1.5 : 0.035) / std::sqrt(elementCount(filter));
  filter.push_back(outputs);
  Value weights = b.constant(s.random(filter, element));
  return finish(isFloat() ? b.conv(x, weights, windows)
                          : b.conv(x, weights, windows, {b.getI32Type(), 3}),
                factor);
}

Value RandomChain::bottleneck(Value x) {
  Value wide = convolve(x, s.between(12, 28), windowsFor(x, 1));
  return convolve(depthwise(wide, windowsFor(x, 3)), shapeOf(x).back(), windowsFor(x, 1));
}

Value RandomChain::join(Value x, Value y) {
  if (isFloat())
    return b.subtract(x, y);
  return finish(b.subtract(b.convert(x, b.getI32Type()), b.convert(y, b.getI32Type())), 0.7);
}

Value RandomChain::sumOfSkips(Value x) {
  SmallVector<Value> skipped;
  for (int64_t left = s.between(4, 6); left > 0; --left)
    skipped.push_back(x = convolve(x, shapeOf(x).back(), windowsFor(x, s.between(1, 2))));
  for (Value earlier : ArrayRef(skipped).drop_front())
    skipped[0] = b.add(skipped[0], earlier);
  return skipped[0];
}

Value RandomChain::poolGlobally(Value x) {
  Shape dims = llvm::to_vector(llvm::seq<int64_t>(1, rankOf(x) - 1));
  if (s.between(0, 1))
    return finish(b.reduce(Combiner::Add, isFloat() ? x : b.convert(x, b.getI32Type()), dims),
                  0.02);
  auto whole = llvm::map_to_vector(dims, [&](int64_t dim) { return Window{shapeOf(x)[dim]}; });
  return b.pool(Combiner::Maximum, x, whole);
}

Value RandomChain::extend(Value x) {
  int64_t rank = rankOf(x), stride = s.between(0, 3) ? 1 : 2;
  switch (s.between(0, 10)) {
  case 0:
    return join(x, bottleneck(x));
  case 1: {
    int64_t outputs = s.between(4, 16);
    Value path = convolve(x, outputs, windowsFor(x, 3, stride));
    return join(depthwise(path, windowsFor(x, 3)), convolve(x, outputs, windowsFor(x, 1, stride)));
  }
  case 2:
    return depthwise(x, windowsFor(x, s.between(2, 5), stride, s.between(1, 2)));
  case 3:
    return b.pool(Combiner::Maximum, x, windowsFor(x, s.between(2, 3), stride));
  case 4: {
    Shape low(rank, 1), high(rank, s.between(1, 2));
    low.front() = low.back() = high.front() = high.back() = 0;
    return depthwise(b.pad(x, b.scalarLike(x, 1), low, high),
                     SmallVector<Window>(rank - 2, {3, stride}));
  }
  case 5:
    return b.concat({convolve(x, s.between(1, 6), windowsFor(x, 3)), x}, rank - 1);
  case 6: {
    // Upside down, which no steps can follow.
    Shape starts(rank, 0), steps(rank, 1);
    starts[1] = shapeOf(x)[1] - 1;
    steps[1] = -1;
    return join(x, b.slice(x, starts, shapeOf(x), steps));
  }
  case 7:
    return convolve(x, s.between(8, 24), windowsFor(x, 1));
  case 8:
    return sumOfSkips(x);
  default:
    return convolve(x, s.between(2, 16), windowsFor(x, s.between(2, 4), stride));
  }
}

void test::addTallChains(Suite &s) {
  constexpr int chains = 20;
  for (int round = 0; round < chains; ++round)
    s.add("chain", [&] { return RandomChain(s).build(); });
}
