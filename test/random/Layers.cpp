// The steps that combine many elements into one: products, pools and reductions.

#include "test/random/Generator.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Accumulation;
using graph::Combiner;

/// At times with input or output channels that are all zeros, for pruning to find.
Term Generator::weights(ShapeRef shape, Type type, const Data &data) {
  graph::Tensor tensor = fill(shape, type, data);
  for (int64_t fromEnd : {1, 2}) {
    if (!c.oneIn(5))
      continue;
    int64_t channels = shape.take_back(fromEnd).front(),
            stride = elementCount(shape.take_back(fromEnd - 1));
    SmallVector<bool> isDead(channels);
    for (bool &dead : isDead)
      dead = c.datum(0, 4) > 1;
    for (int64_t index = 0; index < tensor.size(); ++index)
      if (isDead[index / stride % channels])
        tensor.set(index, {});
  }
  return termOf(b.constant(tensor), data);
}

Term Generator::layer(Term x, ShapeRef other, int64_t depth, Product multiply) {
  if (x.isFloat())
    return floatLayer(x, other, depth, multiply);
  if (x.type().isInteger(1))
    x = convert(x, b.getI8Type());
  if (isQuantized(x) && !c.oneIn(style == Style::Network ? 30 : 4))
    return quantizedLayer(x, other, depth, multiply);
  Term y = c.oneIn(2) ? operand(other, x.type()) : weights(other, x.type(), anyData(x.type()));
  Accumulation sums;
  if (unsigned bits = x.type().getIntOrFloatBitWidth(); bits < 64 && c.oneIn(2))
    sums.type = b.getIntegerType(c.between(0, 2) == 0 ? 2 * bits : std::max(2 * bits, 32U));
  return {multiply(x.value, y.value, sums)};
}

static bool mayBecomeWinograd(Value product) {
  auto conv = product.getDefiningOp<graph::ConvOp>();
  if (!conv || conv.getGroups() != 1)
    return false;
  auto sliding =
      llvm::filter_to_vector(conv.getWindows(), [](const Window &w) { return w.size > 1; });
  return !sliding.empty() && elementCount(collect(sliding, &Window::stride)) == 1;
}

Term Generator::floatLayer(Term x, ShapeRef other, int64_t depth, Product multiply) {
  // Rounding errors would soon hide a wrong term, so few layers have any.
  auto prepare = [&](const Term &factor) {
    bool isSmall = factor.error == 0 && factor.bound * depth <= 0x1p13 * factor.grain;
    return isSmall || c.oneIn(8) ? finite(factor) : tame(factor);
  };
  x = prepare(x);
  Term y;
  Accumulation sums;
  if (c.oneIn(style == Style::Network ? 12 : 3)) {
    y = prepare(operand(other, x.type()));
  } else if (x.type().isF32() && c.oneIn(6)) {
    sums.type = x.type();
    y = c.oneIn(3) ? weights(other, b.getF16Type(), tameData(x.type()))
                   : weights(other, b.getI8Type(), c.among<Data>({{-128, 127}, {-8, 7}}));
  } else if (x.type().isF32() && c.oneIn(depth >= 32 ? 2 : 8)) {
    // Only weights with many digits are traded.
    y = weights(other, x.type(), {-(1 << 23), 1 << 23, 0x1p-23});
  } else {
    y = weights(other, x.type(), {-4, 4, 0.25});
  }
  if (x.isNarrowFloat() && c.oneIn(3))
    sums.type = b.getF32Type();
  Term result = totalOf(multiply(x.value, y.value, sums), depth, x, y);
  if (mayBecomeWinograd(result.value))
    result = approximated(result);

  // A bias, or what a batch normalization leaves.
  for (int64_t left = c.among({0, 1, 1, 3}); left > 0; --left) {
    Term each = constant(other.back(), result.type(), {-4, 4, 0.5});
    result = left == 2 ? totalOf(b.multiply(result.value, each.value), 1, result, each)
                       : sumOf(b.add(result.value, each.value), result, each);
  }
  return c.oneIn(3)
             ? eitherOf(b.maximum(result.value, b.scalarLike(result.value, 0)), result, result)
             : result;
}

static Window padded(int64_t size, int64_t stride = 1) {
  return {size, stride, 1, (size - 1) / 2, size / 2};
}

SmallVector<Window> Generator::anyWindows(const Term &x) {
  int64_t count = x.rank() - 2;
  if (c.oneIn(style == Style::Network ? 2 : 6))
    return SmallVector<Window>(
        count,
        isWide ? padded(3) : padded(count > 2 ? 1 : c.among({1, 3, 3, 5}), c.among({1, 1, 2})));
  SmallVector<Window> windows;
  for (int64_t inputs : x.shape().drop_front().drop_back()) {
    // Each way to overlap the padding has code of its own, so many dimensions get small windows.
    Window window{c.between(1, count > 2 ? 2 : 4), c.among({1, 1, 2, 3}), c.among({1, 1, 1, 2, 3})};
    if (count == 1 && c.oneIn(6))
      window.size = c.between(5, 20);
    if (isWide && !c.oneIn(4))
      window = {c.among({3, 3, 1, 2, 5, 7}), 1, c.among({1, 1, 2})};
    if (!c.oneIn(3)) {
      int64_t most = window.extent() - 1 + (c.oneIn(8) ? 2 : 0);
      window.low = c.between(0, most);
      window.high = c.between(0, most);
    }
    // One element less leaves no output.
    window.high = std::max(window.high, window.extent() - window.low - inputs - c.oneIn(20));
    windows.push_back(window);
  }
  return windows;
}

static int64_t positionsOf(const Term &x, ArrayRef<Window> windows) {
  int64_t positions = x.shape().front();
  for (auto [window, inputs] : llvm::zip(windows, x.shape().drop_front()))
    positions *= window.outputSize(inputs);
  return positions;
}

Term Generator::convolve(const Term &x, ArrayRef<Window> windows, int64_t groups, int64_t outputs) {
  if (!x.value || x.shape().back() == 0)
    return {};
  Shape filter = collect(windows, &Window::size);
  filter.push_back(x.shape().back() / groups);
  int64_t depth = elementCount(filter);
  filter.push_back(outputs);
  if (!affords(positionsOf(x, windows) * depth * outputs))
    return {};
  return layer(x, filter, depth, [&](Value input, Value weights, Accumulation sums) {
    return b.conv(input, weights, windows, sums);
  });
}

Term Generator::convolution(Term x) {
  x = raised(x, c.among({3, 3, 4}));
  int64_t channels = x.shape().back();
  SmallVector<Window> windows = anyWindows(x);
  switch (c.weighted({isWide ? 20 : 6, 3, 1})) {
  case 0:
    return convolve(x, windows, 1, isWide ? c.between(16, 40) : anySize(c.among({12, 26})));
  case 1:
    return convolve(x, windows, channels, channels * c.among({1, 1, 1, 1, 2, 3, 8}));
  default:
    int64_t groups = std::gcd(channels, c.among({6, 4, 15, 7}));
    return convolve(x, windows, groups, groups * c.between(1, 10));
  }
}

Term Generator::bottleneck(Term x) {
  if (x.rank() < 3 || x.rank() > 4)
    return {};
  SmallVector<Window> points(x.rank() - 2), windows(x.rank() - 2, padded(3, c.among({1, 1, 2})));
  int64_t channels = c.between(6, 28);
  Term wide = convolve(x, points, 1, channels);
  return convolve(convolve(wide, windows, channels, channels), points, 1, x.shape().back());
}

/// The sum of a few layers' results, each of which the next one takes.
Term Generator::skipSum(Term x) {
  x = tame(convert(raised(x, 3), b.getF32Type()));
  Terms results;
  for (int64_t left = c.between(2, 6); left > 0; --left) {
    x = convolve(x, SmallVector<Window>(x.rank() - 2), 1, x.shape().back());
    if (!x.value)
      return {};
    results.push_back(x);
  }
  for (const Term &result : ArrayRef(results).drop_front())
    results[0] = sumOf(b.add(results[0].value, result.value), results[0], result);
  return results[0];
}

Term Generator::matMul(Term x) {
  x = raised(x, 2);
  int64_t depth = x.shape().back(), columns = c.oneIn(4) ? depth : anySize(c.among({12, 40, 70}));
  int64_t operations = x.size() * columns;
  Shape other;
  if (c.oneIn(3))
    for (int64_t size : x.shape().drop_back(2)) {
      other.push_back(c.oneIn(3) ? (size == 1 ? 2 : 1) : size);
      operations *= other.back() > size ? 2 : 1;
    }
  other.append({depth, columns});
  if (!affords(operations + elementCount(other)))
    return {};
  bool isTransposed = c.oneIn(4);
  return layer(x, other, depth, [&](Value lhs, Value rhs, Accumulation sums) {
    if (isTransposed) {
      Shape shape = other, permutation = llvm::to_vector(llvm::seq<int64_t>(other.size()));
      std::swap(shape.back(), shape.end()[-2]);
      std::swap(permutation.back(), permutation.end()[-2]);
      rhs = b.transpose(b.reshape(rhs, shape), permutation);
    }
    return b.matMul(lhs, rhs, sums);
  });
}

/// Large enough to pass over zeros, or to trade multiplications for additions.
Term Generator::denseLayer(Term x) {
  x = tame(fit(x, {c.among({1, 2, 9, 14, 23}), c.between(32, 100)}, b.getF32Type()));
  if (c.oneIn(2))
    x = x.with(b.maximum(x.value, b.scalarLike(x.value, 0)));
  int64_t depth = x.shape().back(), columns = c.between(32, 130);
  if (!affords(x.size() * columns))
    return {};
  return layer(x, {depth, columns}, depth,
               [&](Value lhs, Value rhs, Accumulation sums) { return b.matMul(lhs, rhs, sums); });
}

/// A constant on the left, for which there is a kernel of its own if it is small.
Term Generator::transform(Term x) {
  x = tame(raised(x, 2));
  int64_t depth = x.shape().end()[-2], rows = anySize(9);
  if (x.type().isInteger(1) || !affords(x.size() * rows))
    return {};
  Term matrix = constant({rows, depth}, x.type(), {-2, 2});
  return totalOf(b.matMul(matrix.value, x.value), depth, matrix, x);
}

/// For an op that combines up to `count` elements, or perhaps none.
Term Generator::combine(Term x, int64_t count, function_ref<Value(Combiner, Value)> apply) {
  Combiner combiner = c.among({Combiner::Maximum, Combiner::Maximum, Combiner::Minimum,
                               Combiner::Add, Combiner::Add, Combiner::Add, Combiner::Multiply});
  if (combiner == Combiner::Maximum || combiner == Combiner::Minimum || x.type().isInteger(1))
    return x.with(apply(combiner == Combiner::Maximum ? combiner : Combiner::Minimum, x.value));
  if (combiner == Combiner::Add) {
    if (!x.isFloat() && graph::byteWidth(x.type()) < 4 && c.oneIn(2))
      x = convert(x, b.getI32Type());
    return totalOf(apply(combiner, x.value), count, x);
  }
  // Long products must neither overflow nor vanish.
  Value isLarge = b.compare(graph::Comparison::Greater, exact(x).value, b.scalarLike(x.value, 0));
  double large = !x.isFloat() ? 3 : count <= 12 ? 2 : 1;
  Value factors = b.select(isLarge, b.scalarLike(x.value, large), b.scalarLike(x.value, -1));
  return {apply(combiner, factors), std::pow(large, count)};
}

Term Generator::pool(Term x) {
  x = raised(x, c.among({3, 3, 4}));
  if (c.oneIn(8))
    x = fit(x, {1, c.between(1, 3), c.between(30, 70), c.between(1, 5)}, x.type());
  SmallVector<Window> windows = anyWindows(x);
  bool mayMiss = x.size() == 0;
  for (const Window &window : windows)
    mayMiss |= window.dilation > 1 || std::max(window.low, window.high) >= window.size;
  if (c.oneIn(8) && x.size() > 0)
    windows = llvm::map_to_vector(x.shape().drop_front().drop_back(),
                                  [](int64_t size) { return Window{size}; });
  int64_t taps = elementCount(collect(windows, &Window::size));
  if (!affords(positionsOf(x, windows) * taps * x.shape().back()))
    return {};
  Term result = combine(
      x, taps, [&](Combiner combiner, Value input) { return b.pool(combiner, input, windows); });
  // The maximum of nothing but padding is infinite.
  result.isFinite &= !mayMiss;
  return result;
}

Term Generator::reduce(Term x) {
  x = raised(x, 1);
  Shape dimensions;
  int64_t count = 1, surely = x.rank() - c.between(1, x.rank());
  for (auto [dim, size] : llvm::enumerate(x.shape()))
    if (int64_t(dim) == surely || c.oneIn(3)) {
      dimensions.push_back(dim);
      count *= size;
    }
  Term result = combine(x, count, [&](Combiner combiner, Value input) {
    return b.reduce(combiner, input, dimensions);
  });
  result.isFinite &= count > 0;
  // As a normalization does.
  if (result.type() == x.type() && !x.type().isInteger(1) && c.oneIn(3))
    return sumOf(b.subtract(x.value, result.value), x, result);
  return result;
}

/// Of rows that overflow the nearest cache. Later steps may use the terms too.
Term Generator::longSum(Term x) {
  x = tame(fit(x, {c.between(1, 2), c.between(12'300, 13'000)}, b.getF32Type()));
  Term other = tame(partner(x));
  Term terms = sumOf(b.add(x.value, other.value), x, other);
  if (!affords(3 * terms.size()))
    return {};
  Term sums = totalOf(b.reduce(Combiner::Add, terms.value, 1), x.shape().back(), terms);
  offer(terms);
  return sums;
}

Term Generator::softmax(Term x) {
  if (x.size() == 0)
    return {};
  if (c.oneIn(2))
    x = fit(x, {c.between(128, 600), c.between(2, 9)}, x.type());
  x = tame(convert(raised(x, 1), x.type().isF64() ? x.type() : b.getF32Type()));
  int64_t dim = x.rank() - c.between(1, x.rank());
  Value powers =
      b.mapFloat<math::ExpOp>(b.subtract(x.value, b.reduce(Combiner::Maximum, x.value, dim)));
  return rounded({b.divide(powers, b.reduce(Combiner::Add, powers, dim)), 1, 0}, x.shape()[dim]);
}
