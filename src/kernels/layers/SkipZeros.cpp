// A contraction of one pixel that passes over the inputs which are zero, as about half are after a
// ReLU. It neither multiplies nor loads their weights.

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

/// Adds the products of the bytes for which `word` has bits. Two lines of weights are interleaved,
/// and a dot product takes each half of a group by itself.
static Values addBytes(Kernel &kernel, const Cursor &inputs, const Cursor &weights, int64_t steps,
                       Value word, ValueRange starts) {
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
      return e.widen(e.loadScalar(e.advance(inputs, step, 1)), inputs.element, i32);
    };
    Value low = inputAt(rows[0]);
    low = arith::OrIOp::create(e, low, shifted(inputAt(rows[1]), 8));
    auto halves = llvm::map_to_vector(Values{low, shifted(low, 16)}, [&](Value half) {
      return e.reinterpret(kernel.splat(half), e.getI8Type());
    });
    Values sums = carried;
    for (size_t first = 0; first < sums.size(); first += 4) {
      Cursor column = e.advance(weights, first * steps * e.lanes);
      auto lines = llvm::map_to_vector(
          rows, [&](Value step) { return e.load(e.advance(column, step, e.lanes), 1, e.lanes); });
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

Values kernels::contractSkippingZeros(Kernel &kernel, const Tile &tile) {
  Taps taps(kernel, tile);
  if (!taps.isInside(/*pixel=*/0, /*tap=*/0))
    return kernel.initialSums(tile);
  int64_t depth = tile.piece.depth, perWord = kernel.target.pointerBits();
  bool isInColumns = kernel.layer.getTileAttr().getPacking() == schedule::Packing::Columns;
  int64_t stride = isInColumns ? kernel.lanes * taps.layout->group : taps.stepStride;
  auto addFloats = [&](const Cursor &inputs, const Cursor &weights, Value word, ValueRange starts) {
    return forEachBits(kernel, word, 1, starts, [&](ValueRange steps, ValueRange carried) {
      Value x = kernel.load(kernel.advance(inputs, steps[0], 1), 0, 1);
      Cursor row = kernel.advance(weights, steps[0], stride);
      Values sums = carried;
      for (auto [vector, sum] : llvm::enumerate(sums))
        sum = kernel.addProducts(
            isInColumns
                ? taps.loadWeights(kernel.advance(row, vector * taps.layout->steps * stride), 0, 0)
                : taps.loadWeights(row, 0, vector),
            x, sum);
      return sums;
    });
  };
  return taps.forEachRow(kernel.initialSums(tile), [&](Cursor input, Cursor filter,
                                                       ValueRange starts) {
    if (Value start = tile.piece.start) {
      input = kernel.advance(input, start, 1);
      filter = kernel.advance(filter, start, stride);
    }
    if (kernel.layer.getTileAttr().getPrefetch())
      taps.prefetch(kernel.advance(filter, depth * stride), perWord);
    auto addWord = [&](Value number, int64_t count, ValueRange sums) {
      Cursor inputs = kernel.advance(input, number, perWord),
             weights = kernel.advance(filter, number, perWord * stride);
      Value word = findNonzero(kernel, inputs, count);
      return kernel.multiplier.dotProduct
                 ? addBytes(kernel, inputs, weights, taps.layout->steps, word, sums)
                 : addFloats(inputs, weights, word, sums);
    };
    Values sums = kernel.loop(depth / perWord, starts, [&](Value number, ValueRange carried) {
      return addWord(number, perWord, carried);
    });
    return depth % perWord ? addWord(kernel.index(depth / perWord), depth % perWord, sums) : sums;
  });
}
