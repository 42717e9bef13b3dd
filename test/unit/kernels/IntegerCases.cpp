// Quantized layers, and float layers with narrow weights.

#include "graph/FixedMath.h"
#include "graph/Quantized.h"
#include "test/unit/kernels/Suite.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::FixedPoint;
using graph::shapeOf;
using graph::Tensor;
using Outputs = SmallVector<Value>;

/// Integers in [least, most], of which a good many are at either end.
static Tensor randomIntegers(Suite &s, ShapeRef shape, Type type, int64_t least, int64_t most) {
  Tensor tensor(shape, type);
  int64_t beyond = (most - least) / 8;
  for (int64_t index = 0; index < tensor.size(); ++index)
    tensor.set(index,
               {.integer = std::clamp(s.between(least - beyond, most + beyond), least, most)});
  return tensor;
}

static Value bytes(Suite &s, ShapeRef shape) {
  return s.inputOf(randomIntegers(s, shape, s.b.getI8Type(), -128, 127));
}

static Value weights(Suite &s, ShapeRef shape, int64_t most = 127) {
  int64_t least = s.between(0, 3) ? -most : -most - 1;
  return s.b.constant(randomIntegers(s, shape, s.b.getI8Type(), least, most));
}

static int64_t randomZeroPoint(Suite &s) { return s.between(0, 1) ? -128 : s.between(-128, 127); }

/// Factors that spread sums of `depth` random products over a byte's range.
static Value finish(Suite &s, Value sums, int64_t depth) {
  int64_t channels = shapeOf(sums).back();
  SmallVector<FixedPoint> factors;
  for (int64_t left = s.between(0, 3) ? channels : 1; left > 0; --left)
    factors.push_back(FixedPoint::of(s.between(1000, 20000) * 1e-6 / std::sqrt(depth)));
  if (s.between(0, 4))
    sums = s.b.add(sums, s.b.constant(randomIntegers(s, channels, s.b.getI32Type(), -9000, 9000)));
  int64_t zero = randomZeroPoint(s);
  return requantize(s.b, sums, factors,
                    {s.b.getI8Type(), zero, s.between(0, 2) ? -128 : zero,
                     s.between(0, 2) ? 127 : s.between(zero, 127)});
}

static Value convolve(Suite &s, Value x, ShapeRef filter, ArrayRef<Window> windows) {
  Value w = weights(s, filter, s.between(0, 4) ? 127 : 7);
  return finish(s, s.b.conv(x, w, windows, {s.b.getI32Type(), randomZeroPoint(s)}),
                elementCount(filter.drop_back()));
}

/// As a quantized addition does it.
static Value addBytes(Suite &s, Value x, Value y) {
  graph::Builder &b = s.b;
  auto term = [&](Value byte, double factor) {
    Value wide = b.convert(byte, b.getI32Type());
    wide = b.subtract(wide, b.scalarLike(wide, randomZeroPoint(s)));
    return rescale(b, b.multiply(wide, b.scalarLike(wide, 1 << 20)), FixedPoint::of(factor));
  };
  Value first = term(x, 0.5), second = term(y, s.between(1000, 4999) * 1e-4);
  FixedPoint factor = FixedPoint::of(s.between(1000, 2000) * 1e-9);
  return requantize(b, b.add(first, second), factor,
                    {b.getI8Type(), s.between(-20, 20), -128, 127});
}

static void addConv(Suite &s, int64_t groups, int64_t groupInputs, int64_t groupOutputs) {
  s.add("conv", [&]() -> Outputs {
    Shape input, filter;
    SmallVector<Window> windows = s.randomWindows(input, filter);
    input.push_back(groups * groupInputs);
    filter.append({groupInputs, groups * groupOutputs});
    return {convolve(s, bytes(s, input), filter, windows)};
  });
}

static void addOtherTypes(Suite &s) {
  graph::Builder &b = s.b;
  Type u8 = b.getIntegerType(8, /*isSigned=*/false);
  s.add("unsigned", [&]() -> Outputs {
    Value x = s.inputOf(randomIntegers(s, {1, 9, 12}, u8, 0, 255));
    Value w = b.constant(randomIntegers(s, {3, 12, 10}, b.getI16Type(), -200, 55));
    Value sums = b.conv(x, w, Window{3, 1, 1, 1, 1}, {b.getI32Type(), 131});
    return {requantize(b, sums, FixedPoint::of(3e-4), {u8, 140, 0, 255})};
  });
  s.add("wide_sums", [&]() -> Outputs {
    Value x = s.inputOf(randomIntegers(s, {3, 700}, b.getI16Type(), 0, 32767));
    Value large = b.constant(randomIntegers(s, {700, 5}, b.getI8Type(), 120, 127));
    return {b.matMul(x, large, {b.getI64Type()}),
            b.matMul(x, weights(s, {700, 9}), {b.getI64Type()})};
  });
  // The largest weights whose products fit 16 bits for 8, 4, 2 and 1 steps, and those just beyond.
  for (int64_t largest : {8, 9, 16, 17, 32, 33, 64, 65})
    s.add("short_sums", [&]() -> Outputs {
      int64_t rows = largest % 3 == 2 ? 1 : 7, depth = s.between(65, 80);
      Value top = s.inputOf(randomIntegers(s, {rows, depth}, b.getI8Type(), 127, 127));
      Value low = b.constant(randomIntegers(s, {depth, 9}, b.getI8Type(), -largest, -largest));
      Value mixed = weights(s, {depth, 43}, largest - 1);
      return {b.matMul(top, low, {b.getI32Type(), -128}),
              b.matMul(bytes(s, {rows, depth}), mixed, {b.getI32Type(), randomZeroPoint(s)})};
    });
  s.add("two_inputs", [&]() -> Outputs {
    Value x = bytes(s, {2, 5, 13}), y = bytes(s, {2, 13, 10});
    return {b.matMul(x, y, {b.getI32Type(), 7})};
  });
  // Enough rows for floats. The sums of the deeper one are too large for one piece.
  for (int64_t depth : {40, 601})
    s.add("attention", [&]() -> Outputs {
      Value x = s.inputOf(randomIntegers(s, {2, 9, depth}, b.getI8Type(), 125, 127));
      Value y = s.inputOf(randomIntegers(s, {2, depth, 19}, b.getI8Type(), -128, -126));
      y = b.convert(y, b.getI16Type());
      return {b.matMul(x, b.subtract(y, b.scalarLike(y, 127)), {b.getI32Type(), -128})};
    });
  // Last panels that are padded to be woven: of two vectors, of three, and of nearly four.
  for (int64_t channels : {20, 108, 120})
    s.add("ragged_panels", [&]() -> Outputs {
      Window same{3, 1, 1, 1, 1};
      Value x = convolve(s, bytes(s, {1, 3, 7, 8}), {1, 1, 8, channels}, {Window(), Window()});
      return {convolve(s, x, {3, 3, 1, channels}, {same, same}),
              b.conv(x, weights(s, {3, 3, 1, channels}), {same, same}, {b.getI32Type(), 5})};
    });
  s.add("depthwise_of_two_inputs", [&]() -> Outputs {
    Value x = bytes(s, {1, 6, 35}), w = bytes(s, {3, 1, 35});
    return {b.conv(x, w, Window{3, 1, 1, 1, 1}, {b.getI32Type(), -128})};
  });
  for (int64_t rows : {1, 7})
    s.add("narrow_weights", [&]() -> Outputs {
       Value x = s.input({rows, 37});
       Value halves = b.constant(s.random({37, 19}, b.getF16Type()));
       return {b.matMul(x, weights(s, {37, 21}), {b.getF32Type()}),
               b.matMul(x, weights(s, {37, 40}, 7), {b.getF32Type()}),
               b.matMul(x, halves, {b.getF32Type()})};
     }).absolute = 3e-4;
  for (double size : {0.0, 1e-20, 1.0, 1e20})
    s.add("one_row_of_nibbles", [&]() -> Outputs {
       Value x = b.multiply(s.input({1, 130}), b.scalar(b.getF32Type(), size));
       return {b.matMul(x, weights(s, {130, 137}, 7), {b.getF32Type()})};
     }).absolute = 1e-4 * size;
}

/// One row of bytes, whose signs complement the weights, up to the ends of both their ranges.
static void addSingleRows(Suite &s) {
  graph::Builder &b = s.b;
  for (int64_t depth : {4, 31, 36, 200})
    s.add("single_row", [&]() -> Outputs {
      Outputs sums;
      for (auto [x, w] : {std::pair(-128, -128), {-128, 127}, {127, -128}})
        sums.push_back(b.matMul(s.inputOf(randomIntegers(s, {1, depth}, b.getI8Type(), x, x)),
                                b.constant(randomIntegers(s, {depth, 9}, b.getI8Type(), w, w)),
                                {b.getI32Type(), randomZeroPoint(s)}));
      Value mixed = b.matMul(bytes(s, {1, depth}), weights(s, {depth, 107}),
                             {b.getI32Type(), randomZeroPoint(s)});
      Window padded{.size = 3, .stride = 2, .low = 1};
      sums.append({mixed, finish(s, mixed, depth),
                   convolve(s, bytes(s, {1, 2, 2, depth}), {3, 3, depth, 32}, {padded, padded})});
      return sums;
    });
  // After a ReLU, with no zeros, some, and nothing else.
  for (auto [depth, channels] : {std::pair<int64_t, int64_t>{128, 128}, {76, 320}})
    for (auto [least, most] : {std::pair(-127, 127), {-500, 127}, {-128, -128}})
      s.add("rectified_row", [&]() -> Outputs {
        Tensor x = randomIntegers(s, {1, depth}, b.getI16Type(), least, most),
               clamped({1, depth}, b.getI8Type());
        for (int64_t index : llvm::seq(depth))
          clamped.set(index, {.integer = std::max<int64_t>(x.get(index).integer, -128)});
        Value sums =
            b.matMul(s.inputOf(clamped), weights(s, {depth, channels}), {b.getI32Type(), -128});
        return {channels == depth ? finish(s, sums, depth) : sums};
      });
}

/// Layers that are deep enough, and use their weights often enough, for their inputs to be steered.
static void addSteered(Suite &s) {
  graph::Builder &b = s.b;
  // Four weights of 64 just fit an i16, and inputs at either end get there with either sign.
  for (int64_t weight : {64, 65, -64, -65, 127, -128})
    s.add("steered_to_the_limit", [&]() -> Outputs {
      Tensor rows = randomIntegers(s, {17, 96}, b.getI8Type(), -128, 127);
      for (int64_t index = 0; index < 2 * 96; ++index)
        rows.set(index, {.integer = index < 96 ? -128 : 127});
      Value w = b.constant(randomIntegers(s, {96, 11}, b.getI8Type(), weight, weight));
      return {b.matMul(s.inputOf(rows), w, {b.getI32Type(), randomZeroPoint(s)})};
    });
  // Weights for which few steps overflow, many do, and nearly all do.
  for (int64_t most : {70, 100, 127})
    s.add("steered_block", [&]() -> Outputs {
      auto layer = [&](Value x, ShapeRef filter, Window window) {
        Value sums = b.conv(x, weights(s, filter, most), {window, window}, {b.getI32Type(), -128});
        return finish(s, sums, elementCount(filter.drop_back()));
      };
      Value x = layer(bytes(s, {1, 13, 9, 16}), {3, 3, 16, 72}, {3, 2, 1, 1, 1});
      Value y = layer(layer(x, {1, 1, 72, 88}, {}), {1, 1, 88, 72}, {});
      return {layer(addBytes(s, x, y), {1, 1, 72, 21}, {})};
    });
}

static void addScalarOps(Suite &s) {
  graph::Builder &b = s.b;
  s.add("rescale", [&]() -> Outputs {
    SmallVector<FixedPoint> factors = {{1 << 30, -1}, {INT32_MAX, -31}, {0, 0}, {-(1 << 30), -2}};
    while (factors.size() < 19)
      factors.push_back({int32_t(s.between(1 << 30, INT32_MAX)), int32_t(s.between(-12, 3))});
    Value small = s.input({6, 19}, b.getI32Type());
    Value large = s.inputOf(randomIntegers(s, {6, 19}, b.getI32Type(), -INT32_MAX, INT32_MAX));
    return {rescale(b, small, factors), rescale(b, large, factors)};
  });
  // Steep factors, so that these sums reach both sides of every step.
  for (int64_t least : {-128, -3, 40})
    s.add("every_step", [&]() -> Outputs {
      Tensor sums({1201, 1}, b.getI16Type());
      for (int64_t index = 0; index < sums.size(); ++index)
        sums.set(index, {.integer = index - 600});
      SmallVector<FixedPoint> factors;
      while (factors.size() < 8)
        factors.push_back(FixedPoint::of(s.between(2000, least < -3 ? 30000 : 4900) * 1e-4));
      Value wide = b.convert(b.broadcast(s.inputOf(sums), {1201, 8}), b.getI32Type());
      return {requantize(b, wide, factors, {b.getI8Type(), -3, least, 127})};
    });
  // Shallow factors, at the corners of every step. The second has only the mirrored formula.
  for (FixedPoint factor : {FixedPoint{1100000001, -11}, FixedPoint{1230123458, -11}})
    s.add("every_corner", [&]() -> Outputs {
      constexpr int64_t steps = 260, near = 6, bound = 1 << 23;
      double width = std::ldexp(1.0 / factor.multiplier, 31 - factor.shift);
      Tensor sums(steps * near, b.getI32Type());
      for (int64_t index = 0; index < sums.size(); ++index) {
        int64_t step = index / near - steps / 2;
        sums.set(index, {.integer = std::llround((step + 0.5) * width) + index % near - near / 2});
      }
      Value x = s.inputOf(sums);
      x = b.minimum(b.maximum(x, b.scalarLike(x, -bound)), b.scalarLike(x, bound));
      return {requantize(b, x, factor, {b.getI8Type(), 0, -128, 127})};
    });
  for (Type type : {Type(b.getI8Type()), Type(b.getI32Type())})
    s.add("lookup", [&]() -> Outputs {
      Value x = bytes(s, {3, 93});
      unsigned bits = type.getIntOrFloatBitWidth();
      return {lookUp(b, x, randomIntegers(s, 256, type, llvm::minIntN(bits), llvm::maxIntN(bits)))};
    });
  s.add("long_function_by_channel", [&]() -> Outputs {
    Value x = bytes(s, {301, 3}), factors = b.constant(randomIntegers(s, 3, b.getI8Type(), 1, 127));
    return {graph::mapIntegers(b, {x, factors}, b.getI8Type(), [](graph::Integers x) {
      return graph::multiplyFixed(x[0], graph::reciprocal(x[1], 31).multiplier).resize(8);
    })};
  });
  // Tables that rise like an activation's: gently, steeply enough to wrap, and too steeply for
  // ramps.
  for (int64_t mostRise : {1, 3, 6, 14, 40})
    s.add("smooth_lookup", [&]() -> Outputs {
      Tensor table(256, b.getI8Type()), all(256, b.getI8Type());
      for (int64_t index = 0, entry = -100; index < table.size(); ++index) {
        entry += std::min(index / 16, mostRise / 2) + s.between(-1, 1) +
                 mostRise / 40 * s.between(0, 40);
        table.set(index, {.integer = int8_t(entry)});
        all.set(index, {.integer = int8_t(index)});
      }
      return {lookUp(b, s.inputOf(all), table)};
    });
}

/// Layers whose inputs are other layers' outputs, and so may be stored in other types.
static void addChains(Suite &s) {
  graph::Builder &b = s.b;
  Window same{3, 1, 1, 1, 1};
  for (int64_t stride : {1, 2})
    s.add("block", [&]() -> Outputs {
      Value x = convolve(s, bytes(s, {1, 9, 11, 3}), {3, 3, 3, 8}, {same, same});
      Value y = convolve(s, x, {1, 1, 8, 20}, {{}, {}});
      y = convolve(s, y, {5, 3, 1, 20}, {{5, stride, 1, 2, 2}, {3, stride, 1, 1, 1}});
      y = convolve(s, y, {1, 1, 20, 8}, {{}, {}});
      return {addBytes(s, stride == 1 ? x : convolve(s, x, {1, 1, 8, 8}, {{1, 2}, {1, 2}}), y)};
    });
  s.add("activation", [&]() -> Outputs {
    Value x = convolve(s, bytes(s, {1, 19, 6}), {1, 6, 21}, Window());
    x = lookUp(b, x, randomIntegers(s, 256, b.getI8Type(), -128, 127));
    return {convolve(s, x, {3, 1, 21}, same)};
  });
  for (int round = 0; round < 3; ++round)
    s.add("sum_of_bytes", [&]() -> Outputs {
      Value x = bytes(s, 500);
      return {addBytes(s, x, bytes(s, 500))};
    });
  for (Window window : {Window(), same})
    s.add("dead_channels", [&]() -> Outputs {
      // Most filters are all zeros, and the last layer ignores some of the others.
      auto sparse = [&](ShapeRef shape, int64_t inputStep, int64_t outputStep) {
        Tensor filter = randomIntegers(s, shape, b.getI8Type(), -127, 127);
        for (int64_t index = 0; index < filter.size(); ++index)
          if (index % shape[2] % outputStep != 0 || index / shape[2] % shape[1] % inputStep != 0)
            filter.set(index, {});
        return b.constant(filter);
      };
      graph::Accumulation sums{b.getI32Type(), -128};
      Value x = finish(s, b.conv(bytes(s, {1, 7, 6}), sparse({1, 6, 24}, 1, 3), Window(), sums), 6);
      x = convolve(s, x, {window.size, 1, 24}, window);
      return {finish(s, b.conv(x, sparse({window.size, 24, 5}, 2, 1), window, sums), 12)};
    });
}

void test::addIntegerLayers(Suite &s) {
  for (auto [m, k, n] : {std::array<int64_t, 3>{1, 1, 1},
                         {1, 67, 5},
                         {1, 128, 40},
                         {2, 9, 16},
                         {7, 4, 24},
                         {13, 32, 35},
                         {31, 3, 2}})
    s.add("matmul", [&]() -> Outputs {
      Value x = bytes(s, {m, k}), w = weights(s, {k, n});
      return {finish(s, s.b.matMul(x, w, {s.b.getI32Type(), randomZeroPoint(s)}), k)};
    });
  for (int64_t inputs : {1, 3, 4, 8, 10, 16})
    addConv(s, 1, inputs, s.between(1, 36));
  addConv(s, 3, 4, 6);
  for (int64_t channels : {2, 8, 13, 16, 37, 64})
    addConv(s, channels, 1, 1);
  addConv(s, 5, 1, 2);
  // Woven layers, whose last panel is whole, short of a pair of vectors, or ragged.
  for (auto [channels, taps, stride] : {std::array<int64_t, 3>{96, 3, 1}, {88, 5, 1}, {131, 3, 2}})
    s.add("woven", [&]() -> Outputs {
      Window window{taps, stride, 1, taps / 2, taps / 2};
      Value x = convolve(s, bytes(s, {1, 4, 11, 8}), {1, 1, 8, channels}, {Window(), Window()});
      x = convolve(s, x, {taps, taps, 1, channels}, {window, window});
      // A constant for each channel, after the sums have been narrowed.
      return {s.b.add(x, weights(s, channels))};
    });
  // So few channels that neighbouring pixels share a vector, or a load.
  for (auto [channels, stride] : {std::pair<int64_t, int64_t>{2, 1}, {8, 1}, {16, 2}, {32, 1}})
    s.add("few_channels", [&]() -> Outputs {
      Window halving{3, 2, 1, 0, 1}, window{3, stride, 1, 1, 1};
      Value x = convolve(s, bytes(s, {1, 10, 48, 3}), {3, 3, 3, channels}, {halving, halving});
      x = convolve(s, x, {3, 3, 1, channels}, {window, window});
      return {convolve(s, x, {3, 3, channels, 16}, {window, window})};
    });
  // Large enough for Winograd, with whole tiles and without, in 2-D and 1-D.
  for (const Shape &input : {Shape{1, 12, 8, 32}, Shape{1, 7, 11, 40}, Shape{1, 45, 64}})
    s.add("winograd", [&]() -> Outputs {
      Shape filter(input.size() - 2, 3);
      filter.append({input.back(), input.back()});
      return {convolve(s, bytes(s, input), filter,
                       SmallVector<Window>(input.size() - 2, {3, 1, 1, 1, 1}))};
    });
  s.add("winograd_dilated", [&]() -> Outputs {
    return {convolve(s, bytes(s, {1, 23, 3, 64}), {3, 1, 64, 64}, {{3, 1, 2, 2, 2}, Window()})};
  });
  addChains(s);
  addOtherTypes(s);
  addSingleRows(s);
  addSteered(s);
  addScalarOps(s);
}
