// Matmul, convolution and pooling, in sizes on both sides of every tile's.

#include "test/unit/kernels/Suite.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Combiner;
using graph::shapeOf;
using Outputs = SmallVector<Value>;

/// Nothing; or a bias; or also a ReLU; or also a residual.
static Value randomEpilogue(Suite &s, Value x) {
  int64_t length = s.between(0, 3);
  if (length >= 1)
    x = s.b.add(x, s.weights(shapeOf(x).back()));
  if (length >= 2)
    x = s.b.maximum(x, s.b.scalarLike(x, 0));
  return length >= 3 ? s.b.add(s.input(shapeOf(x)), x) : x;
}

static void addConv(Suite &s, int64_t groups, int64_t groupInputs, int64_t groupOutputs) {
  s.add("conv", [&]() -> Outputs {
    Shape input, filter;
    SmallVector<Window> windows = s.randomWindows(input, filter);
    input.push_back(groups * groupInputs);
    filter.append({groupInputs, groups * groupOutputs});
    Value x = s.input(input), w = s.between(0, 4) == 0 ? s.input(filter) : s.weights(filter);
    return {randomEpilogue(s, s.b.conv(x, w, windows))};
  });
}

static void addMatMuls(Suite &s) {
  graph::Builder &b = s.b;
  for (auto [m, k, n] : {std::array<int64_t, 3>{1, 1, 1},
                         {1, 67, 5},
                         {1, 33, 130},
                         {2, 9, 16},
                         {7, 4, 24},
                         {13, 18, 35},
                         {49, 6, 49},
                         {31, 3, 2}})
    s.add("matmul", [&]() -> Outputs {
      Value x = s.input({m, k});
      return {randomEpilogue(s, b.matMul(x, s.weights({k, n})))};
    });
  s.add("weights_beyond_the_cache", [&]() -> Outputs {
     Value x = s.input({3, 700});
     return {b.matMul(x, s.weights({700, 107}))};
   }).absolute = 1e-4;
  s.add("batches", [&]() -> Outputs {
    Value x = s.input({2, 1, 5, 7}), y = s.input({1, 3, 7, 11}), w = s.weights({2, 3, 11, 9});
    return {b.matMul(b.matMul(x, y), w)};
  });
  s.add("attention", [&]() -> Outputs {
    Value q = s.input({9, 2, 12}), k = s.input({10, 2, 12}), v = s.input({10, 2, 6});
    Value scores = b.matMul(b.transpose(q, {1, 0, 2}), b.transpose(k, {1, 2, 0}));
    Value heads = b.transpose(b.matMul(scores, b.transpose(v, {1, 0, 2})), {1, 0, 2});
    return {b.matMul(b.reshape(heads, {9, 12}), s.weights({12, 5}))};
  });
  for (int64_t rows : {1, 7})
    s.add("few_queries", [&]() -> Outputs {
      Value q = s.input({2, rows, 19}), k = s.input({45, 2, 19});
      return {randomEpilogue(s, b.matMul(q, b.transpose(k, {1, 2, 0})))};
    });
  s.add("one_column", [&]() -> Outputs {
    Value x = s.input({11, 37});
    return {randomEpilogue(s, b.matMul(x, s.weights({37, 1})))};
  });
  s.add("transposed_input", [&]() -> Outputs {
    Value x = b.transpose(s.input({6, 11}), {1, 0});
    return {b.matMul(x, s.weights({6, 10}))};
  });
  s.add("no_depth", [&]() -> Outputs {
    Value x = s.input({3, 0});
    return {b.matMul(x, s.input({0, 4}))};
  });
  for (Type type : {Type(b.getF64Type()), Type(b.getI32Type())})
    s.add("other_type", [&]() -> Outputs {
      Value x = s.input({5, 6}, type);
      return {b.matMul(x, b.constant(s.random({6, 9}, type)))};
    });
}

/// Shapes for which some cores trade multiplications for additions.
static void addTraded(Suite &s) {
  graph::Builder &b = s.b;
  // Depths with each remainder of a triple and of a vector, in one piece and in several.
  for (auto [m, k, n] :
       {std::array<int64_t, 3>{23, 96, 128}, {9, 97, 157}, {16, 290, 96}, {15, 611, 130}})
    s.add("traded", [&]() -> Outputs {
       Value x = s.input({m, k});
       return {randomEpilogue(s, b.matMul(x, s.weights({k, n})))};
     }).absolute = 2e-4;
  s.add("traded_with_a_stride", [&]() -> Outputs {
     Value x = s.input({2, 3, 15, 128});
     return {b.conv(x, s.weights({1, 1, 128, 160}), {{1, 2}, {1, 2}})};
   }).absolute = 1e-4;
  // Each row, input and channel has a size of its own, or is zero. That must cost no digits.
  s.add("traded_unbalanced", [&]() -> Outputs {
     auto powers = [&](ShapeRef shape, int64_t most) {
       std::pair<graph::Tensor, graph::Tensor> both{{shape, b.getF32Type()},
                                                    {shape, b.getF32Type()}};
       for (int64_t index : llvm::seq(both.first.size())) {
         double power = std::ldexp(1, int(s.between(-most, most)));
         both.first.set(index, {index % 13 == 5 ? 0 : power});
         both.second.set(index, {1 / power});
       }
       return std::pair(b.constant(both.first), b.constant(both.second));
     };
     auto [ofRows, undoRows] = powers({14, 1}, 60);
     auto [ofInputs, undoInputs] = powers({160, 1}, 8);
     auto [ofChannels, undoChannels] = powers(128, 20);
     Value x = b.multiply(b.multiply(s.input({14, 160}), ofRows), b.reshape(undoInputs, 160));
     Value w = b.multiply(b.multiply(s.weights({160, 128}), ofInputs), ofChannels);
     return {b.multiply(b.multiply(b.matMul(x, w), undoRows), undoChannels)};
   }).absolute = 1e-4;
}

/// Single rows with more weights than a core's caches hold. Each picks one row of them, which must
/// come back bit for bit.
static void addSqueezed(Suite &s) {
  constexpr int64_t depth = 29, channels = 1003, leastExponent = -25;
  // The widest range that can be squeezed, and one more.
  for (int64_t exponents : {32, 33}) {
    Case &picked = s.add("squeezed", [&]() -> Outputs {
      graph::Tensor weights({depth, channels}, s.b.getF32Type());
      for (int64_t index : llvm::seq(weights.size()))
        weights.set(index,
                    {std::ldexp((s.between(0, 1) ? 1 : -1) * s.between(1 << 23, (1 << 24) - 1),
                                int(leastExponent - 23 + s.between(0, exponents - 1)))});
      Value all = s.b.constant(weights);
      return llvm::map_to_vector(llvm::seq(depth), [&](int64_t row) {
        graph::Tensor picker({1, depth}, s.b.getF32Type());
        picker.set(row, {1});
        return s.b.matMul(s.inputOf(picker), all);
      });
    });
    picked.relative = picked.absolute = 0;
  }
}

/// Small constants on the left, in turn along two dimensions and along three.
static void addTransforms(Suite &s) {
  graph::Builder &b = s.b;
  for (Type type : {Type(b.getF32Type()), Type(b.getI16Type())})
    s.add("transforms", [&]() -> Outputs {
      auto times = [&](ShapeRef shape, ShapeRef entries, Value x) {
        graph::Tensor matrix(shape, type);
        for (auto [index, entry] : llvm::enumerate(entries))
          matrix.set(index, isa<FloatType>(type) ? graph::Scalar{double(entry)}
                                                 : graph::Scalar{.integer = entry});
        return b.matMul(b.constant(matrix), x);
      };
      // Two rows differ only in their signs, and then two columns. One row is zeros.
      auto both = [&](Value x) {
        x = times({3, 4}, {1, -2, 3, 1, 1, 2, -3, 1, 0, 0, 0, 0}, x);
        return times({3, 3}, {1, 1, 0, 2, -2, 1, -3, -3, -1}, b.transpose(x, {2, 0, 1, 3}));
      };
      Value two = both(s.input({2, 3, 4, 19}, type));
      Value three = b.transpose(both(s.input({2, 3, 4, 7}, type)), {0, 2, 1, 3});
      return {b.add(two, s.input(shapeOf(two), type)), times({1, 2}, {-1, 5}, three)};
    });
}

/// Too few channels to fill a wide vector.
static void addNarrowLayers(Suite &s) {
  Window same{3, 1, 1, 1, 1}, halving{3, 2, 1, 0, 1};
  for (auto [inputs, outputs] : {std::pair<int64_t, int64_t>{3, 8}, {3, 4}, {40, 24}, {5, 16}})
    for (Window window : {same, halving})
      s.add("few_outputs", [&]() -> Outputs {
        Value x = s.input({1, 7, 42, inputs});
        return {
            randomEpilogue(s, s.b.conv(x, s.weights({3, 3, inputs, outputs}), {halving, window}))};
      });
  for (int64_t channels : {2, 4, 8})
    s.add("joined_pixels", [&]() -> Outputs {
      Value x = s.input({2, 4, 24, channels});
      Window dilated{3, 1, channels / 2, channels / 2, channels / 2};
      return {randomEpilogue(s, s.b.conv(x, s.weights({3, 3, 1, channels}), {halving, dilated}))};
    });
}

static void addOtherWinogradWindows(Suite &s) {
  using Windows = SmallVector<Window>;
  for (const auto &[input, windows] :
       SmallVector<std::pair<Shape, Windows>>{{{2, 3, 9, 64}, {{1}, {7, 1, 1, 3, 3}}},
                                              {{1, 10, 5, 64}, {{5, 1, 1, 2, 1}, {1, 1, 1, 1, 0}}},
                                              {{1, 9, 8, 32}, {{5, 1, 1, 2, 2}, {4, 1, 1, 1, 2}}},
                                              {{1, 15, 11, 32}, {{3, 1, 2, 2, 2}, {3, 1, 3, 3, 3}}},
                                              {{1, 59, 128}, {{2, 1, 4, 4, 0}}}})
    s.add("winograd_windows", [&]() -> Outputs {
       Shape filter = collect(windows, &Window::size);
       filter.append({input.back(), input.back()});
       Value x = s.input(input);
       return {randomEpilogue(s, s.b.conv(x, s.weights(filter), windows))};
     }).absolute = 2e-4;
  s.add("winograd_of_parts", [&]() -> Outputs {
     Value coarse = s.b.transpose(s.input({1, 6, 5, 2, 2, 32}), {0, 1, 3, 2, 4, 5});
     Value x = s.b.concat({s.input({1, 12, 10, 16}), s.b.reshape(coarse, {1, 12, 10, 32})}, 3);
     return {s.b.conv(x, s.weights({3, 3, 48, 32}), {{3, 1, 1, 1, 1}, {3, 1, 1, 1, 1}})};
   }).absolute = 2e-4;
}

static void addPoolsBesidePointwise(Suite &s) {
  s.add("squeeze_and_excite", [&]() -> Outputs {
    Value x = s.b.mapFloat<math::AbsFOp>(s.input({1, 67, 66, 31}));
    Value sums = s.b.reduce(graph::Combiner::Add, x, {1, 2});
    Value gate = s.b.multiply(sums, s.b.scalarLike(sums, 1e-4));
    return {s.b.conv(s.b.multiply(x, gate), s.weights({1, 1, 31, 3}), {Window(), Window()})};
  });
  s.add("pool_after_pointwise", [&]() -> Outputs {
    Value x = s.input({1, 7, 6, 5});
    x = s.b.conv(x, s.weights({1, 1, 5, 9}), {Window(), Window()});
    return {s.b.pool(Combiner::Add, x, {{2, 2, 1, 0, 1}, {3, 2, 1, 1, 1}})};
  });
  s.add("pool_before_pointwise", [&]() -> Outputs {
    Value x = s.b.pool(Combiner::Add, s.input({1, 6, 17}), Window{3, 1, 1, 1, 1});
    x = s.b.multiply(x, s.weights({1, 6, 1}));
    return {s.b.conv(x, s.weights({1, 17, 1}), Window())};
  });
}

void test::addContractions(Suite &s) {
  addMatMuls(s);
  addTraded(s);
  addSqueezed(s);
  addTransforms(s);
  addNarrowLayers(s);
  for (int round = 0; round < 10; ++round) {
    int64_t groups = round % 4 == 3 ? 3 : 1, inputs = s.between(1, 9);
    addConv(s, groups, inputs, s.between(1, 36 / groups));
  }
  // These are large enough for Winograd, with whole tiles and without, in 2-D and 1-D.
  for (const Shape &input :
       {Shape{1, 12, 8, 32}, Shape{2, 7, 11, 33}, Shape{1, 6, 6, 64}, Shape{1, 45, 64}})
    s.add("winograd", [&]() -> Outputs {
       Shape filter(input.size() - 2, 3);
       filter.append({input.back(), input.back()});
       SmallVector<Window> windows(input.size() - 2, Window{3, 1, 1, 1, 1});
       Value x = s.input(input);
       return {randomEpilogue(s, s.b.conv(x, s.weights(filter), windows))};
     }).absolute = 1e-4;
  addOtherWinogradWindows(s);
  addPoolsBesidePointwise(s);
  s.add("skipped_positions", [&]() -> Outputs {
    Value x = s.input({1, 7, 10, 4});
    Value y = s.b.add(x, s.b.conv(x, s.weights({3, 3, 4, 4}), {{3, 1, 1, 1, 1}, {3, 1, 1, 1, 1}}));
    Value first = s.b.conv(y, s.weights({1, 1, 4, 5}), {{1, 2}, {1, 3}});
    return {first, s.b.conv(y, s.weights({1, 1, 4, 9}), {{1, 2}, {1, 3}})};
  });
  for (const Shape &shape : {Shape{2, 5, 32, 1}, Shape{1, 4, 37, 3}})
    s.add("joined_pixels", [&]() -> Outputs {
      Value x = s.input(shape);
      SmallVector<Window> windows = {{3, 2, 1, 1, 0}, {4, 1, 2, 2, 4}};
      return {s.b.conv(x, s.weights({3, 4, 1, shape.back()}), windows),
              s.b.pool(Combiner::Maximum, x, windows), s.b.pool(Combiner::Add, x, windows)};
    });
  s.add("long_window", [&]() -> Outputs {
    Value x = s.input({1, 30, 2});
    return {s.b.conv(x, s.weights({21, 2, 3}), Window{21, 1, 1, 10, 10})};
  });
  s.add("batch_norm", [&]() -> Outputs {
    Value padded = s.b.pad(s.input({1, 6, 9, 1}), s.b.scalar(s.b.getF32Type(), 0.0), {0, 0, 3, 0},
                           {0, 1, 1, 0});
    Value x = s.b.conv(padded, s.weights({3, 3, 1, 12}), {{3, 2}, {3, 1}});
    x = s.b.subtract(x, s.weights(12));
    x = s.b.multiply(x, s.weights(12));
    return {s.b.add(x, s.weights(12))};
  });
}

void test::addSlidingWindows(Suite &s) {
  for (int64_t channels : {2, 8, 13, 16, 37, 64})
    addConv(s, channels, 1, 1);
  addConv(s, 5, 1, 2);
  addConv(s, 2, 1, 9);
  // With so many channels, pixels are stored apart, and taken a block of channels at a time.
  s.add("crowded_depthwise", [&]() -> Outputs {
    Value x = s.b.conv(s.input({1, 4, 9, 3}), s.weights({1, 1, 3, 512}), {Window(), Window()});
    Value y = s.b.conv(x, s.weights({3, 3, 1, 512}), {{3, 1, 1, 1, 1}, {3, 1, 1, 1, 1}});
    return {s.b.add(x, y)};
  });
  for (int64_t taps : {7, 11})
    s.add("wide_depthwise", [&]() -> Outputs {
      Value x = s.input({1, 26, 10});
      return {s.b.conv(x, s.weights({taps, 1, 10}), Window{taps, 1, 1, taps / 2, taps / 2})};
    });
  for (Combiner combiner : {Combiner::Add, Combiner::Maximum, Combiner::Minimum})
    for (Type type : {Type(s.b.getF32Type()), Type(s.b.getIntegerType(8, /*isSigned=*/false))})
      s.add("pool", [&]() -> Outputs {
        Shape input, sizes;
        SmallVector<Window> windows = s.randomWindows(input, sizes);
        input.push_back(s.between(1, 20));
        return {s.b.pool(combiner, s.input(input, type), windows)};
      });
  s.add("long_pool", [&]() -> Outputs {
    return {s.b.pool(Combiner::Maximum, s.input({1, 40, 3}), Window{19, 3, 1, 9, 9})};
  });
}
