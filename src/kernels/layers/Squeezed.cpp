// A single row's contraction with squeezed weights; see schedule/tiles/Squeezing.h.

#include "kernels/layers/Contraction.h"
#include "schedule/tiles/Squeezing.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::carriers;
using schedule::spareBits;

Values kernels::contractSqueezed(Kernel &kernel, const Tile &tile) {
  Taps taps(kernel, tile);
  Type i32 = kernel.getI32Type();
  auto constant = [&](int32_t value) { return kernel.splat(i32, {.integer = value}); };
  const Cursor &packed = kernel.inputs[1];
  Value least =
      kernel.load(kernel.advance(packed, packed.shape.back() - kernel.lanes).as(i32), 0, 1);

  auto addStep = [&](const Cursor &input, ValueRange words, ValueRange sums) {
    Value x = kernel.load(input, 0, 1);
    return llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t vector) {
      Value bits = arith::ShRSIOp::create(kernel, words[vector], constant(spareBits));
      bits = arith::AndIOp::create(kernel, bits, constant(INT32_MIN | schedule::squeezedMask));
      bits = arith::AddIOp::create(kernel, bits, least);
      return kernel.multiplyAdd(kernel.reinterpret(bits, input.element), x, sums[vector]);
    });
  };
  // Returns the sums, followed by the words that the steps carry.
  auto addCarriers = [&](const Cursor &input, const Cursor &filter, int64_t steps, Values starts) {
    starts.append(tile.vectors, constant(0));
    return kernel.loop(steps, starts, [&](Value step, ValueRange before) {
      Cursor here = kernel.advance(filter, step, taps.stepStride);
      // With so many instructions for each line, a processor would have too few on their way.
      constexpr int64_t linesAhead = 24;
      taps.prefetchAhead(here, 1, linesAhead);
      Values words = taps.loadWeights(here, 0, 0, tile.vectors);
      for (Value &word : words)
        word = kernel.reinterpret(word, i32);
      Values after = addStep(kernel.advance(input, step, 1), words, before);
      for (auto [word, carried] : llvm::zip(words, before.take_back(tile.vectors)))
        after.push_back(arith::OrIOp::create(
            kernel, arith::ShRUIOp::create(kernel, carried, constant(spareBits)),
            arith::ShLIOp::create(kernel, word, constant(32 - spareBits))));
      return after;
    });
  };
  int64_t depth = kernel.layer.getDepth(), rounds = depth / (carriers + 1);
  return taps.forEachRow(kernel.initialSums(tile), [&](const Cursor &input, const Cursor &filter,
                                                       ValueRange starts) {
    auto addRound = [&](Value round, int64_t steps, ValueRange sums) {
      Cursor inputs = kernel.advance(input, round, carriers + 1);
      Values all = addCarriers(inputs, kernel.advance(filter, round, carriers * taps.stepStride),
                               std::min<int64_t>(steps, carriers), sums);
      if (steps > carriers)
        all =
            addStep(kernel.advance(inputs, carriers), ValueRange(all).take_back(tile.vectors), all);
      all.truncate(tile.vectors);
      return all;
    };
    Values sums = kernel.loop(rounds, starts, [&](Value round, ValueRange before) {
      return addRound(round, carriers + 1, before);
    });
    return addRound(kernel.index(rounds), depth % (carriers + 1), sums);
  });
}
