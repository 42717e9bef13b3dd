// Runs each TF op's lowering, in program order, so that it sees the static types and the folded
// values of its inputs.

#include "support/Pass.h"
#include "tf/Passes.h"
#include "tf/lowering/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static std::string whyUnsupported(Operation *op) {
  StringRef kind = kindOf(op);
  if (isVariable(kind) && op->hasAttr(savedValueAttribute))
    return "the model may write this variable, and only variables that stay constant are supported";
  if (isVariable(kind))
    return "this variable has no saved value; freeze the graph, or export a SavedModel";
  if (writesVariable(kind))
    return llvm::formatv("the op '{0}' writes a variable, which is not supported", kind);
  if (kind == "Placeholder")
    return "this placeholder is needed, but is not among the signature's inputs";
  return llvm::formatv("the op '{0}' is not supported", kind);
}

/// Reports all ops without a lowering, with one message for each reason.
static LogicalResult refuseUnsupportedOps(ModuleOp module) {
  llvm::MapVector<StringAttr, llvm::SetVector<Location>> places;
  module.walk([&](Operation *op) {
    if (op->getName().getDialectNamespace() == "tf" && !findLowering(kindOf(op)))
      places[StringAttr::get(op->getContext(), whyUnsupported(op))].insert(op->getLoc());
  });
  for (auto &[reason, locations] : places)
    emitError(locations.front()) << reason.getValue()
                                 << describeOtherNodes(locations.getArrayRef().drop_front());
  return success(places.empty());
}

static Values runLowering(Node &node, Operation *op) {
  const Lowering &lowering = *findLowering(kindOf(op));
  int64_t given = op->getNumOperands();
  if (given < lowering.inputs.least || given > lowering.inputs.most)
    return {node.refuse("the op '{0}' cannot take {1} inputs", kindOf(op), given)};
  Values results = std::visit([&](auto lower) { return Values{lower(node)}; }, lowering.function);
  for (OpResult result : op->getResults())
    if (result.getResultNumber() >= results.size() && !result.use_empty())
      node.refuse("output {0} of the op '{1}' is not supported", result.getResultNumber(),
                  kindOf(op));
  node.refuseUnreadAttributes(results);
  return results;
}

/// Adds the op's results to `lowered`, unless it fails.
static LogicalResult lowerOp(Operation *op, IRMapping &lowered) {
  // A lowering carries on after an error, and what it says then is only a consequence.
  bool hasFailed = false;
  ScopedDiagnosticHandler firstErrorOnly(
      op->getContext(), [&](Diagnostic &) { return success(std::exchange(hasFailed, true)); });
  Node node(op, lowered);
  Values results = runLowering(node, op);
  if (llvm::is_contained(results, Value()))
    node.refuse("the op '{0}' is not supported with these inputs", kindOf(op));
  if (!hasFailed)
    lowered.map(op->getResults(), results);
  return failure(hasFailed);
}

static LogicalResult lowerFunction(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "a function must have one block");
  Block &body = function.front();
  IRMapping lowered;
  for (BlockArgument argument : body.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type || !type.hasStaticShape() || !type.getElementType().isIntOrFloat())
      return emitError(argument.getLoc(), "an input must hold numbers and have a fixed shape");
    lowered.map(argument, argument);
  }

  // Ops that do not depend on a failed one are still lowered, to report all errors at once.
  bool hasFailed = false;
  for (Operation &op : body.without_terminator())
    if (kindOf(&op).empty())
      lowered.map(op.getResults(), op.getResults());
    else if (llvm::all_of(op.getOperands(), [&](Value input) { return lowered.contains(input); }))
      hasFailed |= failed(lowerOp(&op, lowered));
  if (hasFailed)
    return failure();

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (!kindOf(&op).empty() || isOpTriviallyDead(&op))
      op.erase();
    else
      for (OpOperand &operand : op.getOpOperands())
        operand.set(lowered.lookupOrDefault(operand.get()));
  }
  function.setType(FunctionType::get(function.getContext(), body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
  return success();
}

std::unique_ptr<Pass> tf::createLowerToGraphPass() {
  return makePass<graph::GraphDialect>("tf-lower-to-graph", [](ModuleOp module) {
    if (failed(refuseUnsupportedOps(module)))
      return failure();
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(lowerFunction(function)))
        return failure();
    graph::releaseUnusedBlobs(module);
    return success();
  });
}
