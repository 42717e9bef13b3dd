// A contraction that trades multiplications for additions; see schedule/tiles/Trading.h.

#include "kernels/Lanes.h"
#include "kernels/layers/Contraction.h"
#include "schedule/tiles/Trading.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

namespace {

/// The balanced inputs of a tile's pixels, for one piece of the depth.
struct Balanced {
  /// A vector with each pixel's sum of `x0 x1`, and one with what undoes each pixel's scale.
  Cursor corrections, scales;
  /// Each pixel's, a `stride` apart.
  Cursor inputs;
  int64_t stride;

  Balanced(Kernel &kernel, Value room)
      : corrections{room, kernel.getF32Type()}, scales(kernel.advance(corrections, kernel.lanes)),
        inputs(kernel.advance(scales, kernel.lanes)),
        stride(kernel.layer.getTileAttr().getStretch()) {}
};

} // namespace

/// Calls `body` for each vector of the inputs from `begin` to `end`, with its first and its lanes.
static Values forEachVector(Kernel &kernel, int64_t begin, int64_t end, ValueRange carried,
                            function_ref<Values(Value, int64_t, ValueRange)> body) {
  int64_t whole = (end - begin) / kernel.lanes, rest = (end - begin) % kernel.lanes;
  Values values = kernel.loop(whole, carried, [&](Value number, ValueRange before) {
    return body(kernel.affine(number, kernel.lanes, begin), kernel.lanes, before);
  });
  return rest > 0 ? body(kernel.index(end - rest), rest, values) : values;
}

Value kernels::balanceInputs(Kernel &kernel, const Values &position, int64_t pixels,
                             const Piece &piece) {
  Type f32 = kernel.getF32Type(), i32 = kernel.getI32Type();
  int64_t lanes = kernel.lanes;
  Cursor input = kernel.inputs[0], factors = kernel.inputs[1];
  SmallVector<Window> windows = kernel.layer.getAllWindows();
  for (auto [dim, at] : llvm::enumerate(position)) {
    input = kernel.advance(input, at, windows[dim].stride * input.strides[dim]);
    factors = kernel.advance(factors, at, factors.strides[dim]);
  }
  int64_t pixelStride = windows.back().stride * input.strides[kernel.pixelDimension()];
  factors =
      kernel.advance(factors, factors.shape.back() - llvm::alignTo(kernel.layer.getDepth(), lanes));
  if (piece.start) {
    input = kernel.advance(input, piece.start, 1);
    factors = kernel.advance(factors, piece.start, 1);
  }
  auto loadInputs = [&](Value first, int64_t count) {
    Value factor = kernel.load(kernel.advance(factors, first, 1), 1, lanes);
    return llvm::map_to_vector(llvm::seq(pixels), [&](int64_t pixel) -> Value {
      Cursor place = kernel.advance(kernel.advance(input, first, 1), pixel * pixelStride);
      Value x = kernel.load(place, 1, count);
      return arith::MulFOp::create(kernel, x, factor);
    });
  };

  // Only the exponents matter, and those compare as integers.
  auto exponent = [&](int64_t biased) { return kernel.splat(i32, {.integer = biased << 23}); };
  auto larger = [&](Value a, Value b) -> Value { return arith::MaxSIOp::create(kernel, a, b); };
  Values largest =
      forEachVector(kernel, 0, piece.depth, Values(pixels, exponent(0)),
                    [&](Value first, int64_t count, ValueRange before) {
                      Values after = loadInputs(first, count);
                      for (auto [x, most] : llvm::zip(after, before))
                        x = larger(most, arith::AndIOp::create(kernel, kernel.reinterpret(x, i32),
                                                               exponent(255)));
                      return after;
                    });
  Value exponents = joinLanes(kernel, largest, larger);

  schedule::TileAttr shape = kernel.layer.getTileAttr();
  Balanced balanced(
      kernel,
      kernel.allocateOnStack(sizeof(float) * (2 * lanes + shape.getPixels() * shape.getStretch())));
  // The largest comes to between 2 and 4. A pixel of zeros is multiplied back by 0.
  Value scales = kernel.reinterpret(
      arith::SubIOp::create(kernel, exponent(255), larger(exponents, exponent(1))), f32);
  writeVector(
      kernel,
      arith::MulFOp::create(kernel, kernel.reinterpret(exponents, f32), kernel.splat(f32, {0.5})),
      balanced.scales);
  auto scaleOf = llvm::map_to_vector(llvm::seq(pixels), [&](int64_t pixel) {
    return shuffle(kernel, scales, scales, lanes, [&](int64_t) { return pixel; });
  });

  Value zeros = kernel.splat(f32, {});
  Values sums(pixels, zeros);
  auto copy = [&](int64_t begin, int64_t end, int64_t pairedLanes) {
    sums = forEachVector(kernel, begin, end, sums, [&](Value first, int64_t count, ValueRange in) {
      Values out = in, inputs = loadInputs(first, count);
      for (int64_t pixel : llvm::seq(pixels)) {
        Value x = arith::MulFOp::create(kernel, inputs[pixel], scaleOf[pixel]);
        writeVector(
            kernel, x,
            kernel.advance(kernel.advance(balanced.inputs, first, 1), pixel * balanced.stride));
        if (pairedLanes == 0)
          continue;
        Value partners = shuffle(kernel, x, zeros, lanes, [&](int64_t lane) {
          return lane < pairedLanes && lane % 2 == 0 ? lane + 1 : lanes + lane;
        });
        out[pixel] = kernel.multiplyAdd(x, partners, out[pixel]);
      }
      return out;
    });
  };
  int64_t paired = 2 * schedule::tradedPairsIn(piece.depth);
  int64_t before = llvm::alignDown(paired, lanes),
          after = std::min<int64_t>(llvm::alignTo(paired, lanes), piece.depth);
  copy(0, before, lanes);
  copy(before, after, paired - before);
  copy(after, piece.depth, 0);
  writeVector(
      kernel,
      joinLanes(kernel, sums,
                [&](Value a, Value b) -> Value { return arith::AddFOp::create(kernel, a, b); }),
      balanced.corrections);
  return balanced.corrections.pointer;
}

Values kernels::contractByTrading(Kernel &kernel, const Tile &tile) {
  Taps taps(kernel, tile);
  schedule::TileAttr shape = kernel.layer.getTileAttr();
  Balanced balanced(kernel, tile.piece.balanced);
  int64_t pairs = schedule::tradedPairsIn(tile.piece.depth),
          pieceSize = (shape.getStretch() + schedule::TradedWeights) * taps.stepStride,
          panelSize = taps.layout->panelSize(shape.getVectors());
  Cursor panel = kernel.advance(kernel.atPosition(kernel.inputs[1], tile), tile.panel, panelSize),
         filter = panel;
  if (tile.piece.start)
    filter = kernel.advance(
        filter,
        kernel.createOrFold<arith::DivUIOp>(tile.piece.start, kernel.index(shape.getStretch())),
        pieceSize);
  Cursor next = tile.piece.isLast ? kernel.advance(panel, shape.getBlock() * panelSize)
                                  : kernel.advance(filter, pieceSize);

  auto spread = [&](const Cursor &first, int64_t index) {
    return kernel.load(kernel.advance(first, index), 0, 1);
  };
  auto weightsOf = [&](const Cursor &first, int64_t step) {
    return taps.loadWeights(first, step, 0, tile.vectors);
  };
  auto sumsOf = [&](Values &sums, int64_t pixel) {
    return MutableArrayRef(sums).slice(pixel * tile.vectors, tile.vectors);
  };
  auto addSingle = [&](const Cursor &inputs, const Values &weights, Values &sums) {
    for (int64_t pixel : llvm::seq(tile.pixels)) {
      Value x = spread(inputs, pixel * balanced.stride);
      for (auto [sum, weight] : llvm::zip(sumsOf(sums, pixel), weights))
        sum = kernel.multiplyAdd(weight, x, sum);
    }
    kernel.fence(sums);
  };

  Values starts, corrections = weightsOf(filter, schedule::TradedCorrections);
  for (int64_t pixel : llvm::seq(tile.pixels))
    for (Value ofWeights : corrections)
      starts.push_back(
          arith::SubFOp::create(kernel, ofWeights, spread(balanced.corrections, pixel)));
  Cursor weights = kernel.advance(filter, schedule::TradedWeights * taps.stepStride);
  Values sums = kernel.loop(pairs, starts, [&](Value pair, ValueRange carried) {
    Values sums = carried;
    Cursor here = kernel.advance(weights, pair, 3 * taps.stepStride),
           inputs = kernel.advance(balanced.inputs, pair, 2);
    if (shape.getPrefetch())
      taps.prefetch(kernel.advance(next, pair, 3 * taps.stepStride), 3);
    Values first = weightsOf(here, 0), second = weightsOf(here, 1);
    for (int64_t pixel : llvm::seq(tile.pixels)) {
      Value x0 = spread(inputs, pixel * balanced.stride),
            x1 = spread(inputs, pixel * balanced.stride + 1);
      for (auto [sum, w0, w1] : llvm::zip(sumsOf(sums, pixel), first, second)) {
        Value left = arith::AddFOp::create(kernel, x0, w1),
              right = arith::AddFOp::create(kernel, x1, w0);
        sum = kernel.multiplyAdd(left, right, sum);
        // Otherwise LLVM puts the sum in a factor's register, and must then move it back.
        kernel.fence({left, right, sum});
      }
    }
    addSingle(kernel.advance(balanced.inputs, kernel.affine(pair, 1, 2 * pairs), 1),
              weightsOf(here, 2), sums);
    return sums;
  });
  for (int64_t step : llvm::seq(3 * pairs, tile.piece.depth))
    addSingle(kernel.advance(balanced.inputs, step), weightsOf(weights, step), sums);

  Values values = kernel.initialSums(tile), scales = weightsOf(filter, schedule::TradedScales);
  for (int64_t pixel : llvm::seq(tile.pixels)) {
    Value ofPixel = spread(balanced.scales, pixel);
    for (auto [value, sum, scale] : llvm::zip(sumsOf(values, pixel), sumsOf(sums, pixel), scales))
      value = kernel.multiplyAdd(sum, arith::MulFOp::create(kernel, ofPixel, scale), value);
  }
  return values;
}
