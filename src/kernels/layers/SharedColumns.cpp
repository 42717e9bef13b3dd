// A convolution with one vector of channels, which loads each input once for all the taps of a row
// that use it; see `schedule::sharesColumns`.

#include "kernels/layers/Contraction.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

/// Adds one step of each tap along the pixels.
static Values addColumns(Kernel &kernel, Taps &taps, const Cursor &input, const Cursor &filter,
                         Values sums) {
  int64_t group = taps.layout->group, stepsPerTap = input.shape.back() / group;
  Values weights = llvm::map_to_vector(llvm::seq(taps.window.size), [&](int64_t tap) {
    return taps.loadWeights(filter, tap * stepsPerTap, 0);
  });
  for (const auto &[column, users] : taps.usersOfColumns()) {
    Value x = kernel.broadcastFactors(kernel.advance(input, column * taps.tapStride));
    for (auto [pixel, tap] : users)
      sums[pixel] = kernel.addProducts(weights[tap], x, sums[pixel]);
  }
  return sums;
}

Values kernels::contractSharingColumns(Kernel &kernel, const Tile &tile) {
  Taps taps(kernel, tile);
  int64_t group = taps.layout->group, steps = kernel.inputs[0].shape.back() / group;
  return taps.forEachRow(
      kernel.initialSums(tile), [&](const Cursor &input, const Cursor &filter, Values sums) {
        auto add = [&](Value step, ValueRange before) {
          taps.prefetchNext(kernel.advance(filter, step, taps.window.size * taps.stepStride),
                            taps.window.size);
          return addColumns(kernel, taps, kernel.advance(input, step, input.strides.back() * group),
                            kernel.advance(filter, step, taps.stepStride), before);
        };
        auto hasBacklog = [&] { return tile.backlog && tile.backlog->isWaiting(); };
        // With few steps, a loop would not repay its own instructions.
        constexpr int64_t mostUnrolled = 4;
        int64_t done = 0;
        for (; done < steps && (steps <= mostUnrolled || hasBacklog()); ++done) {
          sums = add(kernel.index(done), sums);
          if (hasBacklog())
            tile.backlog->follow(taps.window.size);
          kernel.fence(sums);
        }
        return kernel.loop(kernel.index(done), kernel.index(steps), sums, add);
      });
}
