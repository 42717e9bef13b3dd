// Gives each variable, buffer, input and output its offset in the arena.

#include "graph/Blobs.h"
#include "schedule/Goal.h"
#include "schedule/Parameters.h"
#include "schedule/memory/Layout.h"
#include "support/Pass.h"
#include "targets/Target.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

static void setOffsets(ModuleOp module, const PersistentLayout &layout) {
  mlir::Builder builder(module);
  for (auto variable : module.getOps<graph::VariableOp>())
    variable->setAttr(variableOffsetAttribute,
                      builder.getI64IntegerAttr(layout.offsets.at(variable.getSymName())));
  module.walk([&](StateOp state) { state.setOffset(layout.offsets.at(state.getVariable())); });
}

static void setOffsets(func::FuncOp function, const Layout &layout, int64_t start) {
  Shape parameterOffsets(function.getNumArguments());
  for (const Slot &slot : layout.slots)
    for (Value base : slot.bases) {
      if (auto parameter = dyn_cast<BlockArgument>(base))
        parameterOffsets[parameter.getArgNumber()] = start + slot.offset;
      else
        base.getDefiningOp<BufferOp>().setOffset(start + slot.offset);
    }
  if (function->hasAttr(inputCountAttribute))
    function->setAttr(parameterOffsetsAttribute,
                      DenseI64ArrayAttr::get(function.getContext(), parameterOffsets));
}

/// The most bytes that its output and input can share.
static int64_t overlapOf(TrailOp trail) {
  return std::min(byteSizeOf(baseOf(trail.getInput())),
                  byteSizeOf(baseOf(trail.getOutput())) - std::max<int64_t>(trail.getGap(), 0));
}

/// Names the layers during which the most memory is in use.
static void blameLayers(const Layout &layout) {
  ArrayRef<Operation *> ops = layout.lifetimes.ops();
  std::vector<int64_t> bytes(ops.size() + 1);
  for (const Slot &slot : layout.slots) {
    bytes[slot.life.first] += slot.size;
    bytes[slot.life.last + 1] -= slot.size;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());

  SmallVector<std::pair<int64_t, Operation *>> needs;
  for (auto [time, op] : llvm::enumerate(ops))
    if (Span span = layout.lifetimes.spanOf(op); isa<LayerOp, StepsOp>(op) &&
                                                 !isa<StepsOp>(op->getParentOp()) &&
                                                 span.first == int64_t(time))
      needs.emplace_back(*std::max_element(&bytes[span.first], &bytes[span.last + 1]), op);
  for (auto &[need, op] : needs)
    if (auto steps = dyn_cast<StepsOp>(op)) {
      int64_t shared = 0;
      for (TrailOp trail : steps.getOps<TrailOp>())
        shared = std::max(shared, overlapOf(trail));
      need -= shared;
    }
  llvm::stable_sort(needs, [](auto a, auto b) { return a.first > b.first; });

  constexpr size_t mostNamed = 3;
  for (auto [need, op] : ArrayRef(needs).take_front(mostNamed)) {
    InFlightDiagnostic error = emitError(op->getLoc()) << need << " bytes are in use while it runs";
    if (auto steps = dyn_cast<StepsOp>(op); steps && steps.getAxes().size() > 1)
      error << " in steps with the " << steps.getAxes().size() - 1 << " after it";
  }
}

static int64_t bytesOfConstants(ModuleOp module) {
  DenseSet<Attribute> counted;
  int64_t bytes = 0;
  module.walk([&](ConstantOp constant) {
    if (counted.insert(constant.getValue()).second)
      bytes += byteSizeOf(constant);
  });
  return bytes;
}

/// Code finds its constants, and a program its data beyond them, by distances of 32 bits.
static LogicalResult checkReach(ModuleOp module) {
  constexpr int64_t mostBytes = 2'000'000'000;
  if (bytesOfConstants(module) > mostBytes)
    graph::shareEqualBlobs(module);
  if (int64_t bytes = bytesOfConstants(module); bytes > mostBytes)
    return emitError(module.getLoc(), "the constants would take ")
           << bytes << " bytes, and a program with more than " << mostBytes
           << " does not link; quantize the model, or split it";
  return success();
}

/// A view that repeats its elements may be longer than all memory, and so than a loop's counter.
static LogicalResult checkCounts(ModuleOp module, const targets::Target &target) {
  int64_t most = llvm::maxIntN(target.pointerBits());
  WalkResult result = module.walk([&](LayerOp layer) -> WalkResult {
    for (Value view : layer->getOperands())
      for (int64_t size : graph::shapeOf(view))
        if (size > most)
          return emitError(layer.getLoc(), "it goes through ")
                 << size << " elements in one loop, more than the target can count";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult plan(ModuleOp module, const targets::Target &target,
                          const Threading &threading) {
  if (failed(checkReach(module)))
    return failure();
  PersistentLayout persistent(module, target, threading);
  setOffsets(module, persistent);
  std::optional<int64_t> limit = ramLimitOf(module);
  bool isTight = limit || goalOf(module) == Goal::Ram;
  // Entry points run one at a time, so they share the rest.
  Extent most;
  func::FuncOp largest;
  for (auto function : module.getOps<func::FuncOp>()) {
    Layout layout(function, target, isTight);
    setOffsets(function, layout, persistent.size);
    if (layout.extent.full > most.full)
      largest = function;
    most = {std::max(most.full, layout.extent.full), std::max(most.scratch, layout.extent.scratch)};
  }

  // C has no empty arrays.
  int64_t alignment = bufferAlignment(target);
  int64_t size = std::max(persistent.size + most.scratch, alignment);
  int64_t fullSize = std::max(persistent.size + most.full, alignment);
  if (fullSize > llvm::maxIntN(target.pointerBits()))
    return emitError(module.getLoc())
           << "the arena would take " << fullSize << " bytes, more than the target can address";
  if (failed(checkCounts(module, target)))
    return failure();
  if (limit && fullSize > *limit) {
    InFlightDiagnostic error = emitError(module.getLoc());
    error << "the arena needs " << fullSize << " bytes with the inputs and outputs";
    if (!persistent.offsets.empty())
      error << ", of which variables take " << persistent.size;
    (error << ", but --ram-limit is " << *limit).report();
    if (largest)
      blameLayers(Layout(largest, target, isTight));
    return failure();
  }
  mlir::Builder builder(module);
  module->setAttr(arenaSizeAttribute, builder.getI64IntegerAttr(size));
  module->setAttr(fullArenaSizeAttribute, builder.getI64IntegerAttr(fullSize));
  module->setAttr(arenaAlignmentAttribute, builder.getI64IntegerAttr(alignment));
  return success();
}

std::unique_ptr<Pass> schedule::createPlanArenaPass(const targets::Target &target,
                                                    const Threading &threading) {
  return makePass("plan-arena", [&target, threading](ModuleOp module) {
    return plan(module, target, threading);
  });
}
