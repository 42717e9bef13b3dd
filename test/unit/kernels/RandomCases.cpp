// Seeded graphs of mixed ops, for the ways in which passes, views and placement meet.

#include "test/unit/kernels/Suite.h"

#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Combiner;
using graph::rankOf;
using graph::shapeOf;

namespace {

class RandomGraph {
public:
  explicit RandomGraph(Suite &suite) : s(suite), b(suite.b) {}

  SmallVector<Value> build() {
    values = {s.input({s.between(1, 3), s.between(1, 6), s.between(1, 12)})};
    for (int64_t left = s.between(3, 12); left > 0; --left) {
      constexpr int64_t mostElements = 1500;
      if (Value next = apply(pick()); elementCount(shapeOf(next)) <= mostElements)
        values.push_back(next);
    }
    return {values.back(), pick()};
  }

private:
  /// Mostly the latest value, so that chains form.
  Value pick() { return s.between(0, 2) ? values.back() : values[s.between(0, values.size() - 1)]; }
  Shape each(Value x, function_ref<int64_t(int64_t size)> make) {
    return llvm::map_to_vector(shapeOf(x), make);
  }
  Value operand(ShapeRef shape) { return s.between(0, 1) ? s.weights(shape) : s.input(shape); }
  /// An earlier value of as many elements if there is one, and otherwise a new operand.
  Value partner(Value x) {
    for (Value other : values)
      if (elementCount(shapeOf(other)) == elementCount(shapeOf(x)) && s.between(0, 1))
        return b.reshape(other, shapeOf(x));
    return operand(shapeOf(x));
  }
  Value scaled(Value x, double divisor) { return b.multiply(x, b.scalarLike(x, 1 / divisor)); }

  Value reshape(Value x);
  Value slice(Value x);
  Value convolve(Value x);
  Value apply(Value x);

  Suite &s;
  graph::Builder &b;
  SmallVector<Value> values;
};

} // namespace

Value RandomGraph::reshape(Value x) {
  Shape shape = {elementCount(shapeOf(x))};
  for (int64_t left = s.between(1, 3); left > 0; --left) {
    int64_t factor = std::gcd(shape.back(), s.between(1, 12));
    shape.back() /= factor;
    shape.insert(shape.end() - 1, factor);
  }
  return b.reshape(x, shape);
}

Value RandomGraph::slice(Value x) {
  Shape starts, sizes, steps;
  for (int64_t size : shapeOf(x)) {
    int64_t step = s.between(1, 2), skipped = s.between(0, 2) ? 0 : s.between(0, size - 1);
    bool reverses = s.between(0, 5) == 0;
    starts.push_back(reverses ? size - 1 - skipped : skipped);
    sizes.push_back(llvm::divideCeil(size - skipped, step));
    steps.push_back(reverses ? -step : step);
  }
  return b.slice(x, starts, sizes, steps);
}

Value RandomGraph::convolve(Value x) {
  SmallVector<Window> windows;
  for (int64_t dim = 2; dim < rankOf(x); ++dim) {
    int64_t size = s.between(1, 3);
    windows.push_back({size, s.between(1, 2), 1, size / 2, (size - 1) / 2});
  }
  Shape filter = collect(windows, &Window::size);
  int64_t channels = shapeOf(x).back(), kind = s.between(0, 2);
  if (kind == 0)
    return b.pool(Combiner::Maximum, x, windows);
  filter.append({kind == 1 ? 1 : channels, kind == 1 ? channels : s.between(1, 12)});
  return scaled(b.conv(x, operand(filter), windows), elementCount(ShapeRef(filter).drop_back()));
}

Value RandomGraph::apply(Value x) {
  int64_t dim = s.between(0, rankOf(x) - 1), last = shapeOf(x).back();
  switch (s.between(0, 11)) {
  case 0:
    return b.subtract(x,
                      operand(each(x, [&](int64_t size) { return s.between(0, 1) ? size : 1; })));
  case 1:
    return b.multiply(partner(x), x);
  case 2:
    return b.mapFloat<math::TanhOp>(x);
  case 3:
    return reshape(x);
  case 4: {
    Shape permutation = llvm::to_vector(llvm::seq(rankOf(x)));
    std::swap(permutation[dim], permutation[s.between(0, rankOf(x) - 1)]);
    return b.transpose(x, permutation);
  }
  case 5:
    return slice(x);
  case 6: {
    auto padding = [&](int64_t) { return int64_t(s.between(0, 2) == 0); };
    Shape low = each(x, padding), high = each(x, padding);
    return b.pad(x, b.scalarLike(x, s.between(0, 1)), low, high);
  }
  case 7:
    return b.concat({partner(x), x}, dim);
  case 8:
    return scaled(b.reduce(s.between(0, 1) ? Combiner::Add : Combiner::Minimum, x, dim), 4);
  case 9:
    return b.broadcast(x, each(x, [](int64_t size) { return size == 1 ? 3 : size; }));
  case 10:
    return scaled(b.matMul(x, operand({last, s.between(1, 20)})), last);
  default:
    return convolve(x);
  }
}

void test::addRandomGraphs(Suite &s) {
  constexpr int graphs = 40;
  for (int round = 0; round < graphs; ++round)
    s.add("random", [&] { return RandomGraph(s).build(); });
}
