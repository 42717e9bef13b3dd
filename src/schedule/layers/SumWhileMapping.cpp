// A softmax stores its exponentials, and then sums them. Where a row overflows the nearest cache,
// the sum takes the map as its prologue and stores the terms as it goes, which saves reading them.

#include "graph/Tensor.h"
#include "schedule/Passes.h"
#include "schedule/View.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

static bool sumsLongRows(LayerOp layer, const targets::Target &target) {
  if (layer.getKind() != Kind::Reduce || layer.getCombiner() != graph::Combiner::Add ||
      layer.getInputs().size() != 1 || !layer.getPrologue().front().without_terminator().empty() ||
      layer.getChannels() != 1 || !layer.getValueType().isF32())
    return false;
  View input = View::of(layer.getInputs()[0]);
  return input.rank() == layer.getPositionCount() + 2 && input.strides.back() == 1 &&
         input.shape.back() * int64_t(sizeof(float)) > target.tuning().l1Bytes;
}

static void join(LayerOp map, LayerOp sum) {
  View terms = View::of(sum.getInputs()[0]);
  SmallVector<View> views;
  for (Value operand : map->getOperands()) {
    View view = View::of(operand);
    std::optional<View> rows = elementCount(view.shape) == elementCount(terms.shape)
                                   ? view.reshape(terms.shape)
                                   : std::nullopt;
    if (!rows)
      return;
    views.push_back(*rows);
  }
  // Each row's sum is then finished before the next row's terms are begun.
  auto holds = [](ValueRange operands, Value base) {
    return llvm::is_contained(llvm::map_range(operands, baseOf), base);
  };
  if (views.back() != terms || holds(sum.getExtras(), terms.base) ||
      holds(map.getExtras(), baseOf(sum.getOutput())))
    return;

  ImplicitLocOpBuilder builder(sum.getLoc(), sum);
  SetVector<Value> replaced(llvm::from_range, map->getOperands());
  replaced.insert(sum.getInputs()[0]);
  sum.getInputsMutable().assign(
      llvm::map_to_vector(views, [&](const View &view) { return view.materialize(builder); }));
  sum.setStoresTerms(true);
  sum.getPrologue().takeBody(map.getEpilogue());
  map.erase();
  llvm::for_each(replaced, eraseIfUnused);
}

std::unique_ptr<Pass> schedule::createSumWhileMappingPass(const targets::Target &target) {
  return makePass("sum-while-mapping", [&target](ModuleOp module) {
    // With narrower vectors, the arithmetic hides the reading.
    if (!hasLineWideVectors(target))
      return;
    LayerOp last;
    module.walk([&](LayerOp layer) {
      if (last && last.getKind() == Kind::Map && areNeighbours(last, layer) &&
          sumsLongRows(layer, target))
        join(last, layer);
      last = layer;
    });
  });
}
