// Turns each variable that no entry point can write into a constant with its saved value. The ops
// that read it stay, and lower as if their handle were the value.

#include "support/Pass.h"
#include "tf/Dialect.h"
#include "tf/Passes.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace aotc;

static bool mayWrite(OpOperand &use, Operation *variable) {
  StringRef kind = tf::kindOf(use.getOwner());
  // Any op can take a reference variable for its value, but a handle can lead anywhere.
  if (tf::kindOf(variable) != "VarHandleOp")
    return tf::writesVariable(kind) && (use.getOperandNumber() == 0 || !kind.starts_with("Assign"));
  return !llvm::is_contained({"Identity", "IdentityN", "ReadVariableOp", "ResourceGather",
                              "ResourceGatherNd", "VarIsInitializedOp", "VariableShape"},
                             kind);
}

void tf::freezeVariables(ModuleOp module) {
  SmallVector<Operation *> variables;
  llvm::StringSet<> written;
  module.walk([&](Operation *op) {
    if (tf::isVariable(tf::kindOf(op)))
      variables.push_back(op);
    for (OpOperand &use : op->getOpOperands()) {
      Operation *source = tf::skipIdentities(use.get()).getDefiningOp();
      if (tf::isVariable(tf::kindOf(source)) && mayWrite(use, source))
        written.insert(tf::storageNameOf(source));
    }
  });

  for (Operation *variable : variables) {
    Attribute value = variable->getAttr(tf::savedValueAttribute);
    if (!value || written.contains(tf::storageNameOf(variable)))
      continue;
    OpBuilder builder(variable);
    variable->replaceAllUsesWith(tf::createOp(builder, variable->getLoc(), "Const", {},
                                              {{"value", value}}, variable->getNumResults()));
    variable->erase();
  }
}

std::unique_ptr<Pass> tf::createFreezeVariablesPass() {
  return makePass("tf-freeze-variables", [](ModuleOp module) { freezeVariables(module); });
}
