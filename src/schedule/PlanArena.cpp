// Gives each buffer an offset in the arena, such that no two overlap while both are in use.

#include "graph/Tensor.h"
#include "schedule/Ops.h"
#include "schedule/Passes.h"
#include "schedule/View.h"
#include "support/Pass.h"
#include "targets/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

namespace {

/// Memory for one buffer, and for those that overwrite it in place.
struct Slot {
  int64_t size;
  /// The numbers of the first and last ops that use it.
  int64_t first, last;
  int64_t offset = 0;
  SmallVector<BufferOp, 1> buffers;
};

} // namespace

/// Whether `layer` reads each element of the buffer under `extra` just before it writes the same
/// element of its output, and in no other way.
static bool canOverwrite(LayerOp layer, Value extra) {
  View read = View::of(extra), written = View::of(layer.getOutput());
  if (byteSizeOf(read.base) != byteSizeOf(written.base) ||
      graph::byteWidth(graph::elementTypeOf(extra)) !=
          graph::byteWidth(graph::elementTypeOf(written.base)))
    return false;
  written.base = read.base;
  return read == written && llvm::count_if(layer->getOperands(), [&](Value operand) {
                              return View::of(operand).base == read.base;
                            }) == 1;
}

static std::vector<Slot> findSlots(func::FuncOp function) {
  auto forEachUse = [&](function_ref<void(int64_t, Operation *, BufferOp)> visit) {
    for (auto [number, op] : llvm::enumerate(function.front()))
      if (!isa<ViewOp, func::ReturnOp>(op))
        for (Value operand : op.getOperands())
          if (auto buffer = View::of(operand).base.getDefiningOp<BufferOp>())
            visit(number, &op, buffer);
  };
  DenseMap<Value, int64_t> lastUse;
  forEachUse([&](int64_t number, Operation *, BufferOp buffer) { lastUse[buffer] = number; });

  std::vector<Slot> slots;
  DenseMap<Value, size_t> slotOf;
  forEachUse([&](int64_t number, Operation *op, BufferOp buffer) {
    if (slotOf.contains(buffer))
      return;
    size_t index = slots.size();
    if (auto layer = dyn_cast<LayerOp>(op))
      for (Value extra : layer.getExtras())
        if (Value base = View::of(extra).base;
            slotOf.contains(base) && lastUse[base] == number && canOverwrite(layer, extra))
          index = slotOf[base];
    if (index == slots.size())
      slots.push_back({byteSizeOf(buffer), number, number});
    slots[index].last = lastUse[buffer];
    slots[index].buffers.push_back(buffer);
    slotOf[buffer] = index;
  });
  return slots;
}

/// Places each slot, in the given order, in the lowest gap that holds it. Returns the end.
static int64_t placeInOrder(MutableArrayRef<Slot> slots, int64_t alignment) {
  int64_t end = 0;
  for (auto [index, slot] : llvm::enumerate(slots)) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (const Slot &other : slots.take_front(index))
      if (other.first <= slot.last && slot.first <= other.last)
        taken.emplace_back(other.offset, other.offset + other.size);
    llvm::sort(taken);
    slot.offset = 0;
    for (auto [begin, stop] : taken)
      if (slot.offset + slot.size > begin)
        slot.offset = std::max<int64_t>(slot.offset, llvm::alignTo(stop, alignment));
    end = std::max(end, slot.offset + slot.size);
  }
  return llvm::alignTo(end, alignment);
}

/// Returns the bytes that `function` needs after the first `start`.
static int64_t plan(func::FuncOp function, int64_t start, int64_t alignment) {
  // Neither order is always the better one.
  std::vector<Slot> byTime = findSlots(function), bySize = byTime;
  llvm::stable_sort(bySize, [](const Slot &a, const Slot &b) { return a.size > b.size; });
  int64_t timeEnd = placeInOrder(byTime, alignment), sizeEnd = placeInOrder(bySize, alignment);
  for (Slot &slot : timeEnd < sizeEnd ? byTime : bySize)
    for (BufferOp buffer : slot.buffers)
      buffer.setOffset(start + slot.offset);
  return std::min(timeEnd, sizeEnd);
}

std::unique_ptr<Pass> schedule::createPlanArenaPass(const targets::Target &target,
                                                    const Threading &threading) {
  return makePass("plan-arena", [&target, threading](ModuleOp module) -> LogicalResult {
    int64_t alignment = bufferAlignment(target);
    // The pool's callback and its argument come first, and last from call to call.
    int64_t persistent =
        threading.threads > 1 ? llvm::alignTo(2 * target.pointerBits() / 8, alignment) : 0;
    // Entry points run one at a time, so they share the rest.
    int64_t scratch = 0;
    for (auto function : module.getOps<func::FuncOp>())
      scratch = std::max(scratch, plan(function, persistent, alignment));

    // C has no empty arrays.
    int64_t size = std::max(persistent + scratch, alignment);
    if (size > llvm::maxIntN(target.pointerBits()))
      return emitError(module.getLoc())
             << "the arena would take " << size << " bytes, more than the target can address";
    mlir::Builder builder(module);
    module->setAttr(arenaSizeAttribute, builder.getI64IntegerAttr(size));
    module->setAttr(arenaAlignmentAttribute, builder.getI64IntegerAttr(alignment));
    return success();
  });
}

int64_t schedule::bufferAlignment(const targets::Target &target) {
  return std::max<int64_t>({sizeof(int64_t), target.floatLanes() * int64_t(sizeof(float)),
                            target.tuning().cacheLineBytes});
}
