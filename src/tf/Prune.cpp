// Erases what nothing needs, so that an op which only feeds an output that the user left out is no
// reason to refuse the model.

#include "support/Pass.h"
#include "tf/Dialect.h"
#include "tf/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace aotc;

static bool isNeeded(Operation *op) {
  StringRef kind = tf::kindOf(op);
  if (kind.empty() || !op->use_empty())
    return true;
  // TensorFlow adds control edges to these only to order them, which the block does here.
  if (kind == "NoOp" || kind == "ReadVariableOp")
    return false;
  return tf::hasEffects(kind) || tf::isCall(kind) || op->hasAttr(tf::mustRunAttribute);
}

std::unique_ptr<Pass> tf::createPrunePass() {
  return makePass("tf-prune", [](ModuleOp module) {
    for (auto function : module.getOps<func::FuncOp>())
      for (Block &block : function)
        for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
          if (!isNeeded(&op))
            op.erase();
  });
}
