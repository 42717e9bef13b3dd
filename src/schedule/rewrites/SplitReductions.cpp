// A mean over a whole image must wait for its last row, and by then the first ones have left the
// cache. Reducing each row by itself first can go in steps with the layer that makes the rows.

#include "graph/Builder.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

static void split(ReduceOp op, const targets::Target &target) {
  // The results of shorter rows would be too much to store.
  constexpr int64_t leastRow = 16;
  Shape dims(op.getDimensions());
  llvm::sort(dims);
  ShapeRef shape = shapeOf(op.getInput());
  if (!elementTypeOf(op).isF32() || dims.size() < 2 || dims.back() == rankOf(op) - 1 ||
      shape[dims.back()] < leastRow || shape[dims.end()[-2]] == 1 ||
      !op.getInput().getDefiningOp() ||
      schedule::byteSizeOf(op.getInput()) <= target.tuning().l2Bytes / 2)
    return;
  graph::Builder b(op.getLoc(), op);
  Value rows = b.reduce(op.getCombiner(), op.getInput(), dims.pop_back_val());
  op.replaceAllUsesWith(b.reduce(op.getCombiner(), rows, dims));
  op.erase();
}

std::unique_ptr<Pass> schedule::createSplitReductionsPass(const targets::Target &target) {
  return makePass("split-reductions", [&target](ModuleOp module) {
    if (hasMemoryToSpare(target))
      module.walk([&](ReduceOp op) { split(op, target); });
  });
}
