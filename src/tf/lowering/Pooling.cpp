// Maximum and average pooling.

#include "tf/lowering/Lowering.h"
#include "tf/lowering/Sliding.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

/// Null after an error.
static Value pool(Node &node, Combiner combiner, int64_t rank, SmallVector<Window> &windows) {
  if (!node.requireRank(node.input(0), rank, rank))
    return nullptr;
  Value image = toChannelsLast(node, node.input(0));
  windows = readWindows(node, spaceOf(shapeOf(image)), spatialAttr(node, "ksize", rank));
  return node.pool(combiner, image, windows);
}

template <int64_t Rank>
static Value lowerMaxPool(Node &node) {
  SmallVector<Window> windows;
  return fromChannelsLast(node, pool(node, Combiner::Maximum, Rank, windows));
}

/// How many elements of each window along `dim` are not padding; a scalar if all agree.
static Value countTaps(Node &node, Value sums, int64_t dim, const Window &window, int64_t length) {
  int64_t outputs = shapeOf(sums)[dim];
  if (!node.requireStorable(outputs))
    return nullptr;
  Shape counts;
  for (int64_t output : llvm::seq(outputs)) {
    int64_t first = window.position(output, 0);
    counts.push_back(std::min(first + window.size, length) - std::max<int64_t>(first, 0));
  }
  if (outputs > 0 && llvm::all_equal(counts))
    return node.scalarLike(sums, counts.front());
  return node.integers(elementTypeOf(sums), withSize(Shape(rankOf(sums), 1), dim, outputs), counts);
}

template <int64_t Rank>
static Value lowerAvgPool(Node &node) {
  SmallVector<Window> windows;
  Value sums = pool(node, Combiner::Add, Rank, windows);
  if (!sums)
    return nullptr;
  ShapeRef space = shapeOf(node.input(0)).drop_front(hasChannelsFirst(node) ? 2 : 1);
  Value counts = node.scalarLike(sums, 1);
  for (auto [dim, window] : llvm::enumerate(windows)) {
    if (window.dilation != 1)
      return node.refuse("an average pool cannot be dilated");
    counts = node.multiply(counts, countTaps(node, sums, dim + 1, window, space[dim]));
  }
  return fromChannelsLast(node, node.multiply(sums, node.reciprocal(counts)));
}

static const Lowering lowerings[] = {
    {"AvgPool", 1, lowerAvgPool<4>},
    {"AvgPool3D", 1, lowerAvgPool<5>},
    {"MaxPool", 1, lowerMaxPool<4>},
    {"MaxPool3D", 1, lowerMaxPool<5>},
};

const Family tf::poolingOps = {"Pooling", lowerings};
