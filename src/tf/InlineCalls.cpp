// Inlines function calls. MLIR's inliner cannot: it wants call ops with a class and matching types.

#include "support/Pass.h"
#include "tf/Dialect.h"
#include "tf/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace aotc;

namespace {

class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  /// Replaces `call` by copies of the ops that it runs, at any depth.
  LogicalResult expand(Operation *call);

private:
  func::FuncOp findCallee(Operation *call);

  static constexpr size_t deepestNesting = 256, mostCopiedOps = 2'000'000;
  SymbolTable symbols;
  SmallVector<func::FuncOp> callStack;
  size_t copiedOps = 0;
};

} // namespace

/// Null after an error.
func::FuncOp Inliner::findCallee(Operation *call) {
  auto name = call->getAttrOfType<FlatSymbolRefAttr>("f");
  auto callee = name ? symbols.lookup<func::FuncOp>(name.getAttr()) : nullptr;
  auto refuse = [&] { return emitError(call->getLoc()); };
  if (!callee || callee.isExternal())
    refuse() << "it calls a function that the model does not define";
  else if (callee.getNumArguments() != call->getNumOperands() ||
           callee.getNumResults() < call->getNumResults())
    refuse() << "its inputs and outputs do not match those of the function '" << callee.getName()
             << "'";
  else if (llvm::is_contained(callStack, callee) || callee->isAncestor(call))
    refuse() << "the function '" << callee.getName() << "' calls itself, which is not supported";
  else if (callStack.size() == deepestNesting || copiedOps > mostCopiedOps)
    refuse() << "calls nest deeper than " << deepestNesting << " or expand to more than "
             << mostCopiedOps << " nodes";
  else
    return callee;
  return nullptr;
}

LogicalResult Inliner::expand(Operation *call) {
  func::FuncOp callee = findCallee(call);
  if (!callee)
    return failure();

  OpBuilder builder(call);
  IRMapping copies;
  copies.map(callee.getArguments(), call->getOperands());
  SmallVector<Operation *> innerCalls;
  for (Operation &op : callee.front().without_terminator()) {
    Operation *copy = builder.clone(op, copies);
    ++copiedOps;
    if (tf::isCall(tf::kindOf(copy)))
      innerCalls.push_back(copy);
  }
  for (auto [result, returned] :
       llvm::zip(call->getResults(), callee.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(copies.lookup(returned));
  call->erase();

  callStack.push_back(callee);
  bool expanded = llvm::all_of(innerCalls, [&](Operation *op) { return succeeded(expand(op)); });
  callStack.pop_back();
  return success(expanded);
}

LogicalResult tf::inlineCalls(ModuleOp module) {
  Inliner inliner(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      for (Operation &op : llvm::make_early_inc_range(function.getOps()))
        if (isCall(kindOf(&op)) && failed(inliner.expand(&op)))
          return failure();
  for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (!function.isPublic())
      function.erase();
  return success();
}

std::unique_ptr<Pass> tf::createInlineCallsPass() {
  return makePass("tf-inline-calls", [](ModuleOp module) { return inlineCalls(module); });
}
