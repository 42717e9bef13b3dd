#include "tf/NodeOrder.h"

using namespace mlir;
using namespace aotc::tf;

NodeOrder::NodeOrder(Block &block) {
  for (Operation &op : block.without_terminator())
    byName.try_emplace(nodeNameOf(op.getLoc()), &op);
}

Operation *NodeOrder::find(Attribute name) const {
  auto text = dyn_cast_if_present<StringAttr>(name);
  return text ? byName.lookup(text) : nullptr;
}

SmallVector<Operation *> NodeOrder::controlInputsOf(Operation *op) const {
  SmallVector<Operation *> inputs;
  if (auto names = op->getAttrOfType<ArrayAttr>(afterAttribute))
    for (Attribute name : names)
      // A node that the user feeds has no op.
      if (Operation *input = find(name))
        inputs.push_back(input);
  return inputs;
}

llvm::SetVector<Operation *> NodeOrder::predecessorsOf(Operation *op) const {
  llvm::SetVector<Operation *> found;
  op->walk([&](Operation *inner) {
    SmallVector<Operation *> inputs = controlInputsOf(inner);
    for (Value operand : inner->getOperands())
      inputs.push_back(operand.getDefiningOp());
    for (Operation *input : inputs)
      if (Operation *sibling = input ? op->getBlock()->findAncestorOpInBlock(*input) : nullptr)
        found.insert(sibling);
  });
  found.remove(op);
  return found;
}

LogicalResult NodeOrder::sort(Block &block) const {
  // A depth-first search with its own stack, since a chain of nodes can be very long.
  SmallVector<std::pair<Operation *, SmallVector<Operation *>>> stack;
  DenseSet<Operation *> seen, placed;
  auto visit = [&](Operation *op) {
    if (seen.insert(op).second)
      stack.emplace_back(op, llvm::to_vector(llvm::reverse(predecessorsOf(op))));
  };
  for (Operation *root : llvm::to_vector(llvm::make_pointer_range(block))) {
    visit(root);
    while (!stack.empty()) {
      auto &[op, waiting] = stack.back();
      if (waiting.empty()) {
        op->moveBefore(&block, block.end());
        placed.insert(op);
        stack.pop_back();
        continue;
      }
      Operation *next = waiting.pop_back_val();
      if (seen.contains(next) && !placed.contains(next))
        return emitError(next->getLoc(), "it is both before and after a loop or a branch");
      visit(next);
    }
  }
  return success();
}
