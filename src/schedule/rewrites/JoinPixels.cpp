// A depthwise layer with few channels leaves most lanes idle. Without a stride, neighbouring pixels
// can count as more channels of one: each tap then reads the same row, one real pixel further on.

#include "graph/Builder.h"
#include "graph/Patterns.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

static void join(ConvOp op, const targets::Target &target) {
  SmallVector<Window> windows = op.getWindows();
  Value x = op.getInput();
  int64_t channels = channelsOf(op), dim = windows.size();
  if (elementCount(shapeOf(op)) == 0 || op.getGroups() == 1 || op.getGroups() != channels ||
      channelsOf(x) != channels || 2 * channels > target.floatLanes() ||
      windows.back().stride != 1 || !op.getFilter().getDefiningOp<ConstantOp>())
    return;
  int64_t fitting = target.floatRegisterFile().bits / 8 / byteWidth(elementTypeOf(x)) / channels;
  int64_t pixels = std::gcd(int64_t(llvm::bit_floor<uint64_t>(fitting)), shapeOf(op)[dim]);
  if (pixels * channels % target.floatLanes() != 0)
    return;

  graph::Builder b(op.getLoc(), op);
  Window &row = windows.back();
  Shape low(rankOf(x), 0), high = low;
  std::swap(low[dim], row.low);
  std::swap(high[dim], row.high);
  row.stride = pixels;
  x = b.pad(x, b.scalarLike(x, op.getAccumulation().zeroPoint), low, high);
  Shape flat(shapeOf(x).drop_back());
  flat.back() *= channels;
  x = b.frames(b.reshape(x, flat), dim, pixels * channels, channels);
  Value filter = b.concat(SmallVector<Value>(pixels, op.getFilter()), rankOf(op.getFilter()) - 1);
  op.replaceAllUsesWith(b.reshape(b.conv(x, filter, windows, op.getAccumulation()), shapeOf(op)));
}

std::unique_ptr<Pass> schedule::createJoinPixelsPass(const targets::Target &target) {
  return makePass("join-pixels", [&target](ModuleOp module) {
    if (hasMemoryToSpare(target))
      module.walk([&](ConvOp op) { join(op, target); });
  });
}
