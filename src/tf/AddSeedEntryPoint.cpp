// Gives a model with stateful random ops one more entry point, which restarts them from a seed.

#include "graph/Builder.h"
#include "graph/EntryPoint.h"
#include "support/Pass.h"
#include "tf/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace aotc;

static void addSeedEntryPoint(ModuleOp module) {
  auto states = llvm::filter_to_vector(module.getOps<graph::VariableOp>(), [](Operation *variable) {
    return variable->hasAttr(tf::randomStateAttribute);
  });
  if (states.empty())
    return;
  graph::Builder b(states.front().getLoc(), module.getContext());
  Type type = states.front().getInitial().getElementType();
  auto function =
      func::FuncOp::create(b, "seed", b.getFunctionType(RankedTensorType::get({}, type), {}));
  SymbolTable(module).insert(function);
  function->setAttr(graph::signatureAttribute, b.getStringAttr("seed"));
  function.setArgAttr(0, graph::nameAttribute, b.getStringAttr("seed"));

  b.setInsertionPointToStart(function.addEntryBlock());
  Value fresh = b.pad(b.reshape(function.getArgument(0), 1), b.scalar(type, 0.0), {0}, {1});
  for (graph::VariableOp state : states)
    graph::WriteOp::create(b, state.getSymName(), fresh);
  func::ReturnOp::create(b);
}

std::unique_ptr<Pass> tf::createAddSeedEntryPointPass() {
  return makePass<func::FuncDialect, graph::GraphDialect>("tf-add-seed-entry-point",
                                                          addSeedEntryPoint);
}
