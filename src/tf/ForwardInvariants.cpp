// TensorFlow passes everything that a loop uses through it: weights, sizes, variables' handles.
// This makes their users take them from outside, where they are still constants. Pruning does the
// rest.

#include "support/Pass.h"
#include "tf/Passes.h"
#include "tf/Regions.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

/// A condition may also yield the values for the body, which are normally its own arguments.
static void dropForwardedArguments(Region &condition) {
  if (!condition.hasOneBlock() || condition.front().empty())
    return;
  Operation *yield = yieldOf(condition);
  if (yield->getNumOperands() > 1 &&
      llvm::equal(llvm::map_range(yield->getOperands().drop_front(), skipIdentities),
                  condition.getArguments()))
    yield->eraseOperands(1, condition.getNumArguments());
}

static void forwardThroughLoop(Operation *loop) {
  Region &body = loop->getRegion(1);
  for (auto [index, init] : llvm::enumerate(loop->getOperands())) {
    if (skipIdentities(yieldOf(body)->getOperand(index)) != body.getArgument(index))
      continue;
    for (Region &region : loop->getRegions())
      region.getArgument(index).replaceAllUsesWith(init);
    loop->getResult(index).replaceAllUsesWith(init);
  }
}

static void forwardThroughBranch(Operation *branch) {
  for (OpResult result : branch->getResults()) {
    auto yielded = llvm::map_to_vector(branch->getRegions(), [&](Region &region) {
      return skipIdentities(yieldOf(region)->getOperand(result.getResultNumber()));
    });
    // What two regions share comes from outside both.
    if (yielded.size() > 1 && llvm::all_equal(yielded))
      result.replaceAllUsesWith(yielded.front());
  }
}

std::unique_ptr<Pass> tf::createForwardInvariantsPass() {
  return makePass("tf-forward-invariants", [](ModuleOp module) {
    module.walk([](Operation *op) {
      if (kindOf(op) == "WhileRegion" && op->getNumRegions() > 0)
        dropForwardedArguments(op->getRegion(0));
      if (isLoop(op))
        forwardThroughLoop(op);
      else if (isBranch(op))
        forwardThroughBranch(op);
    });
  });
}
