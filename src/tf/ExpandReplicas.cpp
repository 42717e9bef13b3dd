// One CPU plays all the replicas of a TPU cluster. Each op is followed by its copies for the other
// replicas, so a collective op finds every replica's input ready.

#include "support/Pass.h"
#include "tf/Dialect.h"
#include "tf/Placement.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static bool isCollective(Operation *op) {
  return llvm::is_contained(
      {"AllToAll", "CollectivePermute", "CrossReplicaSum", "XlaAllReduce", "XlaReduceScatter"},
      kindOf(op));
}

namespace {

class Expander {
public:
  LogicalResult run(Block &block);

private:
  LogicalResult readCluster(Operation *metadata);
  LogicalResult expand(Operation *op);
  size_t countReplicas(Operation *op) const;
  Value inReplica(Value value, size_t replica) const;
  LogicalResult copy(Operation *op, size_t count);
  void joinReplicas(Operation *collective, size_t count);

  DenseMap<Attribute, size_t> clusterSizes;
  /// What stands for a value in each replica. All replicas share the values that are not here.
  DenseMap<Value, SmallVector<Value>> copies;
  SmallVector<Operation *> replaced;
};

} // namespace

LogicalResult Expander::readCluster(Operation *metadata) {
  constexpr int64_t mostReplicas = 1024;
  auto count = metadata->getAttrOfType<IntegerAttr>("num_replicas");
  if (!count || !count.getValue().sgt(0) || count.getValue().sgt(mostReplicas))
    return emitError(metadata->getLoc(), "num_replicas must be from 1 to ") << mostReplicas;
  if (auto padding = metadata->getAttrOfType<ArrayAttr>("padding_map"); padding && !padding.empty())
    return emitError(metadata->getLoc(), "a cluster with padded inputs is not supported");
  if (Attribute name = metadata->getAttr(clusterAttribute))
    clusterSizes[name] = count.getValue().getZExtValue();
  return success();
}

/// Zero if the op's cluster and its inputs disagree.
size_t Expander::countReplicas(Operation *op) const {
  size_t count = clusterSizes.lookup_or(op->getAttr(clusterAttribute), 1);
  op->walk([&](Operation *inner) {
    for (Value input : inner->getOperands())
      if (auto found = copies.find(input); found != copies.end())
        count = count == 1 || count == found->second.size() ? found->second.size() : 0;
  });
  return count;
}

Value Expander::inReplica(Value value, size_t replica) const {
  auto found = copies.find(value);
  return found == copies.end() ? value : found->second[replica];
}

LogicalResult Expander::copy(Operation *op, size_t count) {
  WalkResult walk = op->walk([](Operation *inner) -> WalkResult {
    if (isCollective(inner))
      return emitError(inner->getLoc(), "replicas cannot exchange data inside a loop or a branch");
    // Each device has its own copy of a variable, and the graph does not say which ones are kept.
    if (writesVariable(kindOf(inner)))
      return emitError(inner->getLoc(), "a cluster of several replicas cannot write a variable");
    return success();
  });
  if (walk.wasInterrupted())
    return failure();

  OpBuilder builder(op);
  for (size_t replica : llvm::seq(count)) {
    Operation *clone = builder.clone(*op);
    clone->walk([&](Operation *inner) {
      for (OpOperand &input : inner->getOpOperands())
        input.set(inReplica(input.get(), replica));
      if (kindOf(inner) == "XlaReplicaId")
        inner->setAttr(replicaAttribute, builder.getI64IntegerAttr(int64_t(replica)));
    });
    for (auto [original, result] : llvm::zip(op->getResults(), clone->getResults()))
      copies[original].push_back(result);
  }
  return success();
}

/// Only the first input is data. The others are constants, which all replicas must agree on.
void Expander::joinReplicas(Operation *collective, size_t count) {
  SmallVector<Value> inputs;
  for (size_t replica : llvm::seq(count))
    inputs.push_back(inReplica(collective->getOperand(0), replica));
  for (Value setting : collective->getOperands().drop_front())
    inputs.push_back(inReplica(setting, 0));
  OpBuilder builder(collective);
  Operation *joint = createOp(builder, collective->getLoc(), kindOf(collective), inputs,
                              collective->getAttrs(), count);
  joint->setAttr(replicaCountAttribute, builder.getI64IntegerAttr(int64_t(count)));
  for (Value result : collective->getResults())
    copies[result] = SmallVector<Value>(joint->getResults());
}

LogicalResult Expander::expand(Operation *op) {
  StringRef kind = kindOf(op);
  size_t count = countReplicas(op);
  if (count == 0)
    return emitError(op->getLoc(),
                     "its inputs and its cluster differ in their numbers of replicas");
  bool hasInputs = op->getNumOperands() > 0;
  if (kind == "TPUReplicatedInput" && hasInputs && count == 1) {
    for (Value result : op->getResults())
      if (op->getNumOperands() == 1)
        result.replaceAllUsesWith(op->getOperand(0));
      else
        copies[result] = SmallVector<Value>(op->getOperands());
  } else if (kind == "TPUReplicatedOutput" && hasInputs) {
    if (count > 1 && op->getNumResults() > count)
      return emitError(op->getLoc(), "it has more outputs than there are replicas");
    for (OpResult result : op->getResults())
      result.replaceAllUsesWith(inReplica(op->getOperand(0), result.getResultNumber()));
  } else if (count == 1 || kind == "Const") {
    return success();
  } else if (kind.empty()) {
    return emitError(op->getLoc(), "an output has a value in each replica; pick one that follows "
                                   "the cluster's TPUReplicatedOutput");
  } else if (isCollective(op) && hasInputs) {
    joinReplicas(op, count);
  } else if (failed(copy(op, count))) {
    return failure();
  }
  replaced.push_back(op);
  return success();
}

LogicalResult Expander::run(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  auto isMetadata = [](Operation *op) { return kindOf(op) == "TPUReplicateMetadata"; };
  for (Operation *op : llvm::make_filter_range(ops, isMetadata))
    if (failed(readCluster(op)))
      return failure();
  for (Operation *op : ops)
    if (isMetadata(op) && op->use_empty())
      replaced.push_back(op);
    else if (failed(expand(op)))
      return failure();
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  return success();
}

std::unique_ptr<Pass> tf::createExpandReplicasPass() {
  return makePass("tf-expand-replicas", [](ModuleOp module) {
    llvm::SetVector<Block *> blocks;
    module.walk([&](Operation *op) {
      if (kindOf(op).starts_with("TPUReplicate"))
        blocks.insert(op->getBlock());
    });
    // A block that is inside another is done first, since the outer one may be copied.
    auto depthOf = [](Block *block) {
      int depth = 0;
      for (; block; block = block->getParentOp()->getBlock())
        ++depth;
      return depth;
    };
    auto order = blocks.takeVector();
    llvm::stable_sort(order, [&](Block *a, Block *b) { return depthOf(a) > depthOf(b); });
    return success(
        llvm::all_of(order, [](Block *block) { return succeeded(Expander().run(*block)); }));
  });
}
