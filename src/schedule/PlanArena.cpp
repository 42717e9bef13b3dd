// Gives each buffer an offset in the arena, such that no two overlap while both are in use.

#include "graph/Tensor.h"
#include "schedule/Ops.h"
#include "schedule/Passes.h"
#include "support/Pass.h"
#include "targets/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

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

  bool coexistsWith(const Slot &other) const { return first <= other.last && other.first <= last; }
};

} // namespace

/// Whether the layer's output can take the memory of `base`.
static bool canReplace(LayerOp layer, Value base) {
  Value output = baseOf(layer.getOutput());
  return byteSizeOf(base) == byteSizeOf(output) &&
         elementCount(graph::shapeOf(base)) == elementCount(graph::shapeOf(output)) &&
         layer.canOverwrite(base);
}

/// A slot for each buffer, in the order of their first uses.
static llvm::MapVector<Value, Slot> findLifetimes(ArrayRef<Operation *> ops) {
  // The numbers of each op and of the last one within it.
  DenseMap<Operation *, std::pair<int64_t, int64_t>> spans;
  for (auto [number, op] : llvm::enumerate(ops)) {
    spans[op].first = number;
    for (Operation *around = op; spans.contains(around); around = around->getParentOp())
      spans[around].second = number;
  }
  llvm::MapVector<Value, Slot> slots;
  for (auto [number, op] : llvm::enumerate(ops))
    for (Value operand : usesMemory(op) ? op->getOperands() : ValueRange()) {
      auto buffer = baseOf(operand).getDefiningOp<BufferOp>();
      if (!buffer)
        continue;
      // What comes from outside a loop must last through all of its passes.
      std::pair<int64_t, int64_t> use = {number, number};
      for (Operation *around = op->getParentOp(); around != buffer->getParentOp();
           around = around->getParentOp())
        if (isa<LoopOp>(around))
          use = spans[around];
      Slot &slot = slots.insert({buffer, {byteSizeOf(buffer), use.first, use.second, 0, {buffer}}})
                       .first->second;
      slot.first = std::min(slot.first, use.first);
      slot.last = std::max(slot.last, use.second);
    }
  return slots;
}

static std::vector<Slot> findSlots(func::FuncOp function) {
  SmallVector<Operation *> ops;
  // With the ops of its epilogue counted, a layer is never the very end of a loop.
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });

  std::vector<Slot> slots;
  DenseMap<Value, size_t> slotOf;
  for (auto &[buffer, slot] : findLifetimes(ops)) {
    size_t index = slots.size();
    if (auto layer = dyn_cast<LayerOp>(ops[slot.first]);
        layer && baseOf(layer.getOutput()) == buffer)
      for (Value base : llvm::map_range(layer.getExtras(), baseOf))
        if (slotOf.contains(base) && slots[slotOf[base]].last == slot.first &&
            canReplace(layer, base))
          index = slotOf[base];
    slotOf[buffer] = index;
    if (index == slots.size()) {
      slots.push_back(slot);
    } else {
      slots[index].last = slot.last;
      slots[index].buffers.append(slot.buffers);
    }
  }
  return slots;
}

/// Places the variables from `start` on, and returns their end.
static int64_t placeVariables(ModuleOp module, int64_t start, int64_t alignment) {
  llvm::StringMap<int64_t> offsets;
  mlir::Builder builder(module);
  for (auto variable : module.getOps<graph::VariableOp>()) {
    ShapedType type = variable.getInitial().getShapedType();
    int64_t size = type.getNumElements() * graph::byteWidth(type.getElementType());
    start = llvm::alignTo(start, std::clamp<int64_t>(llvm::PowerOf2Ceil(size), 1, alignment));
    offsets[variable.getSymName()] = start;
    variable->setAttr(variableOffsetAttribute, builder.getI64IntegerAttr(start));
    start += size;
  }
  module.walk([&](StateOp state) { state.setOffset(offsets[state.getVariable()]); });
  return llvm::alignTo(start, alignment);
}

/// Places each slot, in the given order, in the lowest gap that holds it. Returns the end.
static int64_t placeInOrder(MutableArrayRef<Slot> slots, int64_t alignment) {
  int64_t end = 0;
  for (auto [index, slot] : llvm::enumerate(slots)) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (const Slot &other : slots.take_front(index))
      if (other.coexistsWith(slot))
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

/// Writing memory that another core used last is slow. Threads divide most buffers front from back,
/// so slots that share memory here also share their middle. `slots` start with the largest.
static int64_t placeCentered(MutableArrayRef<Slot> slots, int64_t alignment) {
  SmallVector<SmallVector<const Slot *>> groups;
  int64_t end = 0;
  for (Slot &slot : slots) {
    auto *group = llvm::find_if(groups, [&](ArrayRef<const Slot *> members) {
      return llvm::none_of(members, [&](const Slot *other) { return other->coexistsWith(slot); });
    });
    if (group == groups.end()) {
      groups.push_back({&slot});
      slot.offset = std::exchange(end, end + llvm::alignTo(slot.size, alignment));
    } else {
      const Slot &largest = *group->front();
      slot.offset = largest.offset + llvm::alignDown((largest.size - slot.size) / 2, alignment);
      group->push_back(&slot);
    }
  }
  return end;
}

/// Returns the bytes that `function` needs after the first `start`.
static int64_t plan(func::FuncOp function, int64_t start, int64_t alignment) {
  std::vector<Slot> byTime = findSlots(function), slots = byTime;
  llvm::stable_sort(slots, [](const Slot &a, const Slot &b) { return a.size > b.size; });
  bool isDivided = function
                       .walk([](LayerOp layer) {
                         return layer.getParts() ? WalkResult::interrupt() : WalkResult::skip();
                       })
                       .wasInterrupted();
  int64_t end = isDivided ? placeCentered(slots, alignment) : placeInOrder(slots, alignment);
  // Neither order is always the better one.
  if (int64_t endByTime = placeInOrder(byTime, alignment); !isDivided && endByTime < end) {
    slots = byTime;
    end = endByTime;
  }
  for (Slot &slot : slots)
    for (BufferOp buffer : slot.buffers)
      buffer.setOffset(start + slot.offset);
  return end;
}

std::unique_ptr<Pass> schedule::createPlanArenaPass(const targets::Target &target,
                                                    const Threading &threading) {
  return makePass("plan-arena", [&target, threading](ModuleOp module) -> LogicalResult {
    int64_t alignment = bufferAlignment(target);
    // The pool's callback and its argument come first. They and the variables last from call to
    // call.
    int64_t pool = threading.threads > 1 ? 2 * target.pointerBits() / 8 : 0;
    int64_t persistent = placeVariables(module, pool, alignment);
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
