// A depthwise layer or a pool with few channels leaves most lanes idle. Without a stride,
// neighbouring pixels can count as more channels of one: each tap then reads the same row, one real
// pixel further on.

#include "graph/Builder.h"
#include "graph/Interpreter.h"
#include "graph/Patterns.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

/// How many of a row's `width` outputs count as one pixel.
static int64_t pixelsToJoin(Value input, int64_t width, const targets::Target &target) {
  int64_t channels = channelsOf(input), lanes = target.floatLanes();
  if (2 * channels > lanes)
    return 1;
  int64_t fitting =
      target.floatRegisterFile().bits / 8 / byteWidth(elementTypeOf(input)) / channels;
  int64_t pixels = std::gcd(int64_t(llvm::bit_floor<uint64_t>(fitting)), width);
  if (pixels * channels % lanes == 0)
    return pixels;
  // Still fewer channels repay a row that is rounded up, and cut off afterwards.
  pixels = lanes / std::gcd(lanes, channels);
  return 4 * channels <= lanes && width >= 2 * pixels ? pixels : 1;
}

/// `fill` is what the op pads with. `build` makes the op again, with so many pixels as one.
template <typename Op>
static void join(Op op, Scalar fill, const targets::Target &target,
                 function_ref<Value(graph::Builder &, Value, ArrayRef<Window>, int64_t)> build) {
  SmallVector<Window> windows = op.getWindows();
  Value x = op.getInput();
  Shape rounded(shapeOf(op));
  int64_t channels = channelsOf(op), dim = windows.size();
  if (elementCount(rounded) == 0 || windows.back().stride != 1)
    return;
  int64_t pixels = pixelsToJoin(x, rounded[dim], target);
  if (pixels == 1)
    return;
  rounded[dim] = llvm::alignTo(rounded[dim], pixels);

  graph::Builder b(op.getLoc(), op);
  Window &row = windows.back();
  Shape origin(rankOf(x), 0), low = origin, high = origin;
  low[dim] = std::exchange(row.low, 0);
  high[dim] = std::exchange(row.high, 0) + rounded[dim] - shapeOf(op)[dim];
  row.stride = pixels;
  x = b.pad(x, b.scalar(elementTypeOf(x), fill), low, high);
  Shape flat(shapeOf(x).drop_back());
  flat.back() *= channels;
  x = b.frames(b.reshape(x, flat), dim, pixels * channels, channels);
  op.replaceAllUsesWith(
      b.slice(b.reshape(build(b, x, windows, pixels), rounded), origin, shapeOf(op)));
}

static void join(ConvOp op, const targets::Target &target) {
  Value filter = op.getFilter();
  // Of a single channel, integers already take dot products along the row.
  if (op.getGroups() != channelsOf(op) || op.getGroups() != channelsOf(op.getInput()) ||
      (op.getGroups() == 1 && !elementTypeOf(filter).isF32()) ||
      !filter.getDefiningOp<ConstantOp>())
    return;
  Accumulation sums = op.getAccumulation();
  join(op, {double(sums.zeroPoint), sums.zeroPoint}, target,
       [&](graph::Builder &b, Value x, ArrayRef<Window> windows, int64_t pixels) {
         return b.conv(x, b.concat(SmallVector<Value>(pixels, filter), rankOf(filter) - 1), windows,
                       sums);
       });
}

static void join(PoolOp op, const targets::Target &target) {
  join(op, identityOf(op.getCombiner(), elementTypeOf(op)), target,
       [&](graph::Builder &b, Value x, ArrayRef<Window> windows, int64_t) {
         return b.pool(op.getCombiner(), x, windows);
       });
}

std::unique_ptr<Pass> schedule::createJoinPixelsPass(const targets::Target &target) {
  return makePass("join-pixels", [&target](ModuleOp module) {
    if (!hasMemoryToSpare(target))
      return;
    module.walk([&](ConvOp op) { join(op, target); });
    module.walk([&](PoolOp op) { join(op, target); });
  });
}
