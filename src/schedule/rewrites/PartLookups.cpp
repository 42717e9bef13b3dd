// A table lookup in vectors is a long chain that needs many registers. Within a product's epilogue
// it would spill the sums, and be repeated for each shape of tile, so it gets a layer of its own.

#include "graph/Builder.h"
#include "passes/Cone.h"
#include "schedule/Passes.h"
#include "support/Pass.h"
#include "targets/Target.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

static bool isProduct(Value value) {
  return isa_and_present<MatMulOp, ConvOp>(value.getDefiningOp());
}

static void part(MapOp map) {
  Block &body = map.getBody().front();
  auto lookups = body.getOps<LookupOp>();
  if (lookups.empty() || llvm::none_of(map.getInputs(), isProduct))
    return;
  Value index = (*lookups.begin()).getIndex();
  // Unless the product's value reaches the result only through the index, both parts would need it.
  DenseSet<Value> fromProduct;
  llvm::MapVector<Value, Value> known;
  for (auto [argument, input] : llvm::zip(body.getArguments(), map.getInputs())) {
    known[argument] = input;
    if (isProduct(input))
      fromProduct.insert(argument);
  }
  auto readsProduct = [&](Operation &op) {
    return llvm::any_of(op.getOperands(),
                        [&](Value v) { return v != index && fromProduct.contains(v); });
  };
  for (Operation &op : body.without_terminator())
    if (readsProduct(op))
      fromProduct.insert(op.getResult(0));
  if (!fromProduct.contains(index) || isa<BlockArgument>(index) ||
      readsProduct(*body.getTerminator()))
    return;

  graph::Builder b(map.getLoc(), map);
  Value indices = passes::mapOf(b, index, index.getType(), known);
  known[index] = indices;
  map.replaceAllUsesWith(
      passes::mapOf(b, body.getTerminator()->getOperand(0), elementTypeOf(map), known));
  map.erase();
}

std::unique_ptr<Pass> schedule::createPartLookupsPass(const targets::Target &target) {
  return makePass("part-lookups", [&target](ModuleOp module) {
    // A table of two parts takes only a few instructions.
    constexpr int halfATable = 128;
    auto rows = target.findAll(targets::Meaning::LookUp);
    if (!rows.empty() && rows.front()->source.lanes < halfATable)
      module.walk(part);
  });
}
