// Computes before a loop whatever is the same in every pass. No graph op that makes a tensor from
// tensors can fail, so that is safe even if the loop never runs.

#include "graph/Utilities.h"
#include "passes/Passes.h"
#include "support/Pass.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace aotc;

std::unique_ptr<Pass> passes::createHoistInvariantsPass() {
  return makePass("hoist-invariants", [](ModuleOp module) {
    module.walk([](graph::WhileOp loop) {
      moveLoopInvariantCode(
          {&loop.getCondition(), &loop.getBody()},
          [&](Value value, Region *) { return graph::isDefinedOutside(loop, value); },
          [](Operation *op, Region *) { return isa<graph::ShapedOp, graph::ConstantOp>(op); },
          [&](Operation *op, Region *) { op->moveBefore(loop); });
    });
  });
}
