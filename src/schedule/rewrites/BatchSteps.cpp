// A recurrent layer multiplies one step of its input by the same weights in each pass of its loop.
// One matmul of all steps before the loop reads the weights once, and fills whole tiles.

#include "graph/Batch.h"
#include "graph/Builder.h"
#include "graph/Utilities.h"
#include "schedule/Goal.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

/// Whether `index` is carried by `loop`, and moves on by itself rather than by the data.
static bool isCounter(Value index, WhileOp loop) {
  Block &body = loop.getBody().front();
  auto carried = dyn_cast<BlockArgument>(lookThroughViews(index));
  if (!carried || carried.getOwner() != &body || elementCount(shapeOf(index)) != 1)
    return false;
  auto next = body.getTerminator()->getOperand(carried.getArgNumber()).getDefiningOp<MapOp>();
  return next && llvm::equal(next.getInputs(), ValueRange(carried));
}

/// Whether the loop's weights come from afar for each row, or for each few.
static bool waitsForWeights(WhileOp loop, const targets::Target &target) {
  constexpr int64_t rowsOfATile = 6;
  int64_t bytes = 0;
  for (MatMulOp op : loop.getBody().getOps<MatMulOp>())
    if (elementCount(shapeOf(op).drop_back()) < rowsOfATile * batchRowsOf(op))
      bytes += schedule::byteSizeOf(op.getRhs());
  return bytes > target.tuning().l1Bytes;
}

static void batch(MatMulOp op, WhileOp loop) {
  Value step = op.getLhs();
  if (auto reshape = step.getDefiningOp<ReshapeOp>())
    step = reshape.getInput();
  auto gather = step.getDefiningOp<GatherOp>();
  if (!gather || gather.getDimension() != 0 || !isCounter(gather.getIndices(), loop) ||
      rankOf(op.getRhs()) != 2 || !isDefinedOutside(loop, op.getRhs()) ||
      !isDefinedOutside(loop, gather.getInput()))
    return;
  // A constant is more likely a table than a sequence, and the loop may need little of it.
  constexpr int64_t mostElementsToKeep = 1 << 21;
  int64_t steps = shapeOf(gather.getInput()).front();
  ShapeRef lhs = shapeOf(op.getLhs()), result = shapeOf(op);
  if (gather.getInput().getDefiningOp<ConstantOp>() ||
      steps * elementCount(result) > mostElementsToKeep)
    return;

  graph::Builder b(op.getLoc(), loop);
  Value all = b.matMul(b.reshape(gather.getInput(), {steps, lhs[0], lhs[1]}), op.getRhs(),
                       op.getAccumulation());
  b.setInsertionPoint(op);
  op.replaceAllUsesWith(b.reshape(b.gather(all, gather.getIndices(), 0), result));
}

std::unique_ptr<Pass> schedule::createBatchStepsPass(const targets::Target &target) {
  return makePass("batch-steps", [&target](ModuleOp module) {
    Goal goal = goalOf(module);
    if (goal == Goal::Speed || (goal != Goal::Ram && hasMemoryToSpare(target)))
      module.walk([&](WhileOp loop) {
        if (!hasMemoryToSpare(target) || waitsForWeights(loop, target))
          for (MatMulOp op : loop.getBody().getOps<MatMulOp>())
            batch(op, loop);
      });
  });
}
