// A contraction of one or two pixels that passes over the inputs which are zero, as about half are
// after a ReLU. It neither multiplies nor loads their weights.

#include "kernels/Lanes.h"
#include "kernels/layers/Contraction.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

/// A word with a bit for each of `count` inputs that is not zero, the first's lowest.
static Value findNonzero(Kernel &kernel, const Cursor &input, int64_t count) {
  Emitter e = kernel.withLanes(kernel.lanes * sizeof(float) / graph::byteWidth(input.element));
  Value word = e.index(0);
  Type integer = e.getIntegerType(8 * graph::byteWidth(input.element));
  for (int64_t first = 0; first < count; first += e.lanes) {
    int64_t lanes = std::min(e.lanes, count - first);
    Value zeros = e.splat(integer, {});
    Value inputs = e.load(e.advance(input, first).as(integer), 1, lanes);
    Value areZero =
        arith::CmpIOp::create(e, arith::CmpIPredicate::eq, e.blend(inputs, zeros, lanes), zeros);
    Value bits = LLVM::BitcastOp::create(e, e.getIntegerType(e.lanes), areZero);
    if (e.target.isBigEndian())
      bits = LLVM::BitReverseOp::create(e, bits);
    bits = e.widen(bits, e.getIntegerType(e.lanes, /*isSigned=*/false), e.indexType());
    word = arith::OrIOp::create(e, word, arith::ShLIOp::create(e, bits, e.index(first)));
  }
  return arith::XOrIOp::create(e, word, e.index(llvm::maxUIntN(llvm::alignTo(count, e.lanes))));
}

namespace {

class SkippingContraction {
public:
  SkippingContraction(Kernel &kernel, const Tile &tile)
      : kernel(kernel), tile(tile), taps(kernel, tile) {}
  Values compute();

private:
  /// The inputs of the first pixel and the weights, from the step that a word's first bit is for.
  struct Place {
    Cursor inputs, weights;
  };

  Values addWord(const Place &place, int64_t steps, ValueRange sums);
  Values addFloats(const Place &place, ValueRange steps, ValueRange carried);
  Values addBytes(const Place &place, Value word, ValueRange starts);

  Kernel &kernel;
  const Tile &tile;
  Taps taps;
};

} // namespace

/// Adds one step to each pixel: its own, or else the same to all.
Values SkippingContraction::addFloats(const Place &place, ValueRange steps, ValueRange carried) {
  Values sums = carried, weights;
  for (int64_t pixel : llvm::seq(tile.pixels)) {
    Value step = steps[pixel % steps.size()];
    if (pixel < std::ssize(steps))
      weights = taps.loadWeights(kernel.advance(place.weights, step, taps.stepStride), 0, 0,
                                 tile.vectors);
    Value x = kernel.load(
        kernel.advance(kernel.advance(place.inputs, step, 1), pixel * taps.pixelStride), 0, 1);
    for (auto [sum, weight] :
         llvm::zip(MutableArrayRef(sums).drop_front(pixel * tile.vectors), weights))
      sum = kernel.addProducts(weight, x, sum);
  }
  return sums;
}

/// Two lines of weights are interleaved, and a dot product takes each half of a group by itself.
Values SkippingContraction::addBytes(const Place &place, Value word, ValueRange starts) {
  Type i32 = kernel.getI32Type();
  // An odd one out is paired with the first zero.
  Value isOdd = arith::AndIOp::create(kernel, LLVM::CtPopOp::create(kernel, word), kernel.index(1));
  word = arith::OrIOp::create(kernel, word, arith::AddIOp::create(kernel, word, isOdd));
  return forEachBits(kernel, word, 2, starts, [&](ValueRange rows, ValueRange carried) {
    Emitter e = kernel.withLanes(kernel.lanes * sizeof(int32_t));
    auto shifted = [&](Value x, int bits) -> Value {
      return arith::ShLIOp::create(e, x, arith::ConstantIntOp::create(e, i32, bits));
    };
    auto inputAt = [&](Value step) {
      return e.widen(e.loadScalar(e.advance(place.inputs, step, 1)), place.inputs.element, i32);
    };
    Value low = inputAt(rows[0]);
    low = arith::OrIOp::create(e, low, shifted(inputAt(rows[1]), 8));
    auto halves = llvm::map_to_vector(Values{low, shifted(low, 16)}, [&](Value half) {
      return e.reinterpret(kernel.splat(half), e.getI8Type());
    });
    Values sums = carried;
    for (size_t first = 0; first < sums.size(); first += 4) {
      Cursor column = e.advance(place.weights, first / 4 * taps.vectorStride);
      auto lines = llvm::map_to_vector(rows, [&](Value step) {
        return e.load(e.advance(column, step, taps.stepStride), 1, e.lanes);
      });
      for (int64_t vector : {0, 2}) {
        Value pairs = shuffle(e, lines[0], lines[1], e.lanes, [&](int64_t byte) {
          return byte % 2 * e.lanes + schedule::byteInColumn(vector + byte / 2 % 2, byte / 4);
        });
        for (auto [sum, half] : llvm::zip(MutableArrayRef(sums).drop_front(first + vector), halves))
          sum = kernel.addProducts(pairs, half, sum);
      }
    }
    return sums;
  });
}

Values SkippingContraction::addWord(const Place &place, int64_t steps, ValueRange starts) {
  Values words = llvm::map_to_vector(llvm::seq(tile.pixels), [&](int64_t pixel) {
    return findNonzero(kernel, kernel.advance(place.inputs, pixel * taps.pixelStride), steps);
  });
  if (kernel.multiplier.dotProduct)
    return addBytes(place, words[0], starts);
  auto add = [&](ValueRange steps, ValueRange sums) { return addFloats(place, steps, sums); };
  if (tile.pixels == 1)
    return forEachBits(kernel, words, 1, starts, add);

  // Two pixels first take the steps that only one needs, side by side. They share the weights of
  // the others, and of those that one has left over.
  Value shared = arith::AndIOp::create(kernel, words[0], words[1]);
  for (Value &word : words)
    word = arith::XOrIOp::create(kernel, word, shared);
  Values sums = forEachBits(kernel, words, 1, starts, add);
  for (Value rest : words)
    shared = arith::OrIOp::create(kernel, shared, rest);
  return forEachBits(kernel, shared, 1, sums, add);
}

Values SkippingContraction::compute() {
  int64_t depth = tile.piece.depth, perWord = kernel.target.pointerBits();
  auto after = [&](const Place &place, Value count, int64_t steps) {
    return Place{kernel.advance(place.inputs, count, steps),
                 kernel.advance(place.weights, count, steps * taps.stepStride)};
  };
  return taps.forEachRow(
      kernel.initialSums(tile), [&](const Cursor &input, const Cursor &filter, ValueRange starts) {
        Place place{input, filter};
        if (tile.piece.start)
          place = after(place, tile.piece.start, 1);
        if (kernel.layer.getTileAttr().getPrefetch())
          taps.prefetch(kernel.advance(place.weights, depth * taps.stepStride), perWord);
        Values sums = kernel.loop(depth / perWord, starts, [&](Value number, ValueRange carried) {
          return addWord(after(place, number, perWord), perWord, carried);
        });
        if (int64_t rest = depth % perWord)
          return addWord(after(place, kernel.index(depth / perWord), perWord), rest, sums);
        return sums;
      });
}

Values kernels::contractSkippingZeros(Kernel &kernel, const Tile &tile) {
  return SkippingContraction(kernel, tile).compute();
}
