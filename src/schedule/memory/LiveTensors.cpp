// Measures the most bytes that a model's own tensors take at once, before the schedule stores any
// in wider types or makes new ones. An interpreter would need that much, so users expect no more.

#include "graph/Ops.h"
#include "schedule/Goal.h"
#include "schedule/Ops.h"
#include "schedule/Passes.h"
#include "support/Pass.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

/// Whether `value` takes no memory of its own, but keeps its operands in use: it is a view, or on
/// its way within one layer.
static bool isPassing(Value value) {
  Operation *op = value.getDefiningOp(), *user = value.hasOneUse() ? *value.user_begin() : nullptr;
  while (isa_and_present<ReshapeOp>(user) && user->hasOneUse())
    user = *user->user_begin();
  if (isa_and_present<MapOp>(op))
    return isa_and_present<PoolOp, ReduceOp>(user);
  return isa_and_present<ReshapeOp, BroadcastOp, FramesOp>(op) ||
         (isa_and_present<MatMulOp, ConvOp, PoolOp, ReduceOp>(op) && isa_and_present<MapOp>(user));
}

/// Goes backwards, so a tensor comes to life at its last use.
static int64_t mostLiveBytes(Block &block) {
  DenseSet<Value> live;
  int64_t bytes = 0, most = 0;
  for (Operation &op : llvm::reverse(block)) {
    int64_t within = 0;
    for (Region &region : op.getRegions())
      within = std::max(within, isa<MapOp>(op) ? 0 : mostLiveBytes(region.front()));
    SmallVector<Value> used = op.getOperands();
    while (!used.empty()) {
      Value value = used.pop_back_val();
      if (isa_and_present<ConstantOp, ReadOp>(value.getDefiningOp()) || !live.insert(value).second)
        continue;
      if (isPassing(value))
        llvm::append_range(used, value.getDefiningOp()->getOperands());
      else
        bytes += schedule::byteSizeOf(value);
    }
    most = std::max(most, bytes + within);
    for (Value result : op.getResults())
      if (live.erase(result) && !isPassing(result))
        bytes -= schedule::byteSizeOf(result);
  }
  return most;
}

std::unique_ptr<Pass> schedule::createMeasureLiveTensorsPass() {
  return makePass("measure-live-tensors", [](ModuleOp module) {
    int64_t most = 0;
    for (auto function : module.getOps<func::FuncOp>())
      most = std::max(most, mostLiveBytes(function.front()));
    module->setAttr(liveBytesAttribute, mlir::Builder(module).getI64IntegerAttr(most));
  });
}
