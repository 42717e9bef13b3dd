#include "schedule/tiles/Blocking.h"

#include "graph/Tensor.h"
#include "schedule/View.h"
#include "schedule/tiles/CostModel.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// The panels of a sliding window whose weights, and the rows that it reads again, stay in the
/// nearest cache.
static int64_t slidingBlockFor(LayerOp layer, int64_t panelChannels,
                               const targets::Target &target) {
  Value input = layer.getInputs()[0];
  SmallVector<Window> windows = layer.getAllWindows();
  int64_t bytes = graph::byteWidth(graph::elementTypeOf(input));
  int64_t rows = elementCount(collect(ArrayRef(windows).drop_back(), &Window::size)),
          pixels = graph::shapeOf(input)[layer.getPositionCount() - 1];
  // Integer weights are stored for two phases, which makes them about as large as floats.
  int64_t each = rows * pixels * bytes + layer.getDepth() * int64_t(sizeof(float));
  int64_t channels = target.tuning().l1Bytes / 2 / std::max<int64_t>(each, 1);
  // Shorter pieces of each pixel would defeat the processor's prefetching.
  int64_t piece = 2 * target.tuning().cacheLineBytes / bytes;
  if (rows == 1 || channels < piece || 2 * channels >= layer.getChannels())
    return INT64_MAX;
  return llvm::divideCeil(llvm::alignDown(channels, piece), panelChannels);
}

int64_t schedule::blockFor(LayerOp layer, int64_t tilePixels, int64_t panelChannels, Method method,
                           int64_t stretch, const targets::Target &target) {
  int64_t panels = llvm::divideCeil(layer.getChannels(), panelChannels);
  int64_t cache = std::max(target.tuning().l1Bytes, target.tuning().l2Bytes);
  if (layer.getKind() == Kind::Depthwise && hasMemoryToSpare(target))
    return std::min(panels, slidingBlockFor(layer, panelChannels, target));
  if (layer.getKind() != Kind::Contract || cache == 0 ||
      (layer.getRows() * layer.getPixels() == 1 && !hasMemoryToSpare(target)))
    return panels;
  int64_t panelBytes = (method == Method::Traded ? stretch : layer.getDepth()) * panelChannels *
                       graph::byteWidth(graph::elementTypeOf(layer.getInputs()[1]));
  int64_t room = cache / 4;
  // Each block balances the inputs again, so none should be small.
  if (method == Method::Traded)
    return llvm::divideCeil(panels, llvm::divideCeil(panels * panelBytes, room + panelBytes));
  // A weight that serves one pixel must come as fast as a multiply-add goes.
  if (method == Method::SkipZeros)
    room = target.tuning().l1Bytes / 2;
  // The next block must stay near too, from when it is fetched.
  else if (isWorthPrefetching(layer, tilePixels, target))
    room = cache / 16;
  return std::clamp<int64_t>(room / std::max<int64_t>(panelBytes, 1), 1, panels);
}

bool schedule::isWorthPrefetching(LayerOp layer, int64_t tilePixels,
                                  const targets::Target &target) {
  if (layer.getKind() != Kind::Contract || target.tuning().l2Bytes == 0)
    return false;
  auto weights = View::of(layer.getInputs()[1]).base.getDefiningOp<ConstantOp>();
  int64_t uses = llvm::divideCeil(layer.getPixels(), tilePixels) *
                 (layer.sharesFilter() ? layer.getRows() : 1);
  // A recurrent layer's short products would each wait for their first weights.
  if (weights && uses == 1)
    return hasLineWideVectors(target) && layer.getRows() * layer.getPixels() <= 2 &&
           layer->getParentOfType<LoopOp>() && byteSizeOf(weights) >= target.tuning().l1Bytes / 4;
  // The faster a core multiplies, the more uses it takes to hide the first.
  int64_t mostUses = std::max(16, 2 * target.floatLanes());
  // Beside a model's other weights, so many do not last in any core's own cache.
  int64_t near = std::min<int64_t>(target.tuning().l2Bytes, 512 << 10);
  return weights && byteSizeOf(weights) > near && uses <= mostUses;
}

bool schedule::canGoInPieces(LayerOp layer) {
  // Fewer would not repay fetching a piece's weights.
  constexpr int64_t leastPixels = 8;
  Value output = layer.getOutput();
  return layer.getRows() * layer.getPixels() >= leastPixels && layer.sharesFilter() &&
         graph::elementTypeOf(output).isF32() && stridesOf(output).back() == 1 &&
         llvm::count(llvm::map_range(layer->getOperands(), baseOf), baseOf(output)) == 1;
}
