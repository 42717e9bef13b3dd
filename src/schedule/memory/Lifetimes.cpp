#include "schedule/memory/Lifetimes.h"

#include "schedule/Parameters.h"
#include "schedule/tiles/CostModel.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

void Timeline::add(Operation *op) {
  int64_t first = order.size();
  order.push_back(op);
  if (op->getNumRegions() > 0 && !isa<LayerOp>(op)) {
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        add(&inner);
    order.push_back(op);
  }
  spans[op] = {first, int64_t(order.size()) - 1};
}

Lifetimes::Lifetimes(func::FuncOp function) : Timeline(function) {
  auto keep = [&](Value base, Span use) {
    Span &life = lifetimes.insert({base, use}).first->second;
    life = {std::min(life.first, use.first), std::max(life.last, use.last)};
  };
  auto inputCount = function->getAttrOfType<IntegerAttr>(inputCountAttribute);
  ValueRange parameters = inputCount ? function.getArguments() : ValueRange();
  size_t inputs = inputCount ? inputCount.getInt() : 0;
  for (Value input : parameters.take_front(inputs))
    keep(input, {0, 0});

  DenseSet<Value> brief;
  for (Operation *op : ops())
    if (auto slide = dyn_cast<SlideOp>(op); slide && slide.getBrief())
      brief.insert(baseOf(slide.getView()));

  for (Operation *op : ops())
    for (Value operand : usesMemory(op) && !isa<SlideOp>(op) ? op->getOperands() : ValueRange()) {
      Value base = baseOf(operand);
      if (isa<BlockArgument>(base) ? !inputCount : !base.getDefiningOp<BufferOp>())
        continue;
      // What comes from outside a loop must last through all of its passes.
      Span use = {spanOf(op).first, spanOf(op).first};
      for (Operation *around = op->getParentOp(); around != base.getParentBlock()->getParentOp();
           around = around->getParentOp())
        if (isa<LoopOp>(around) || (isa<StepsOp>(around) && !brief.contains(base)))
          use = spanOf(around);
      keep(base, use);
    }

  int64_t end = spanOf(function).last;
  for (Value output : parameters.drop_front(inputs))
    keep(output, {end, end});
}

bool Lifetimes::beginsIn(Value base, Span span) const {
  const auto *found = lifetimes.find(base);
  return found != lifetimes.end() && span.contains({found->second.first, found->second.first});
}

bool Lifetimes::endsIn(Value base, Span span) const {
  const auto *found = lifetimes.find(base);
  return found != lifetimes.end() && span.contains({found->second.last, found->second.last});
}

Value Lifetimes::replacedBy(LayerOp layer) const {
  Value output = baseOf(layer.getOutput());
  // Between pieces, the output holds sums.
  bool hasPieces = layer.getTile() && pieceDepthOf(layer, layer.getTileAttr()) < layer.getDepth();
  if (!beginsIn(output, spanOf(layer)) || hasPieces || isa<StepsOp>(layer->getParentOp()))
    return nullptr;
  for (Value base : llvm::map_range(layer.getExtras(), baseOf))
    if (base != output && endsIn(base, spanOf(layer)) && byteSizeOf(base) == byteSizeOf(output) &&
        elementCount(graph::shapeOf(base)) == elementCount(graph::shapeOf(output)) &&
        layer.canOverwrite(base))
      return base;
  return nullptr;
}
