// A softmax or a normalization over a few classes at many pixels would leave most lanes idle. It
// runs on the transposed tensor instead, whose vectors go along the pixels.

#include "graph/Batch.h"
#include "graph/Builder.h"
#include "schedule/Passes.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

static bool reducesRows(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && reduce.getDimensions().equals(rankOf(reduce) - 1);
}

/// Whether `value` has the rows of `shape`, or one element for each.
static bool hasRowsOf(Value value, ShapeRef shape) {
  return shapeOf(value).drop_back() == shape.drop_back() &&
         llvm::is_contained({int64_t(1), shape.back()}, shapeOf(value).back());
}

/// `first`, and the maps and reductions of the same rows that follow from it, in their order.
static SetVector<Operation *> collectGroup(ReduceOp first) {
  ShapeRef shape = shapeOf(first.getInput());
  auto fits = [&](Value value) {
    return hasRowsOf(value, shape) || elementCount(shapeOf(value).drop_back()) == 1;
  };
  SetVector<Operation *> group;
  group.insert(first);
  for (size_t next = 0; next < group.size(); ++next)
    for (Operation *user : group[next]->getUsers())
      if (user->getBlock() == first->getBlock() && (isa<MapOp>(user) || reducesRows(user)) &&
          llvm::all_of(user->getOperands(), fits) && hasRowsOf(user->getResult(0), shape))
        group.insert(user);
  SmallVector<Operation *> ops = group.takeVector();
  llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return {llvm::from_range, ops};
}

/// A transpose alone would only be a view.
static Value transposedCopy(graph::Builder &b, Value matrices) {
  return b.map(b.transpose(matrices, {0, 2, 1}), elementTypeOf(matrices),
               [](ImplicitLocOpBuilder &, ValueRange arguments) { return arguments[0]; });
}

/// How many rows are transposed together. Blocks let the layers take turns within a cache.
static int64_t rowsInABlock(int64_t rows) {
  constexpr int64_t least = 256, most = 4096, wholeVectors = 64;
  for (int64_t count = most; count >= least; count -= wholeVectors)
    if (rows % count == 0)
      return count;
  return rows;
}

static void turn(const SetVector<Operation *> &group) {
  DenseMap<Value, Value> turned;
  for (Operation *op : group) {
    graph::Builder b(op->getLoc(), op);
    auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value input) {
      Value &known = turned[input];
      int64_t rows = elementCount(shapeOf(input).drop_back()), length = shapeOf(input).back(),
              block = rowsInABlock(rows);
      if (!known)
        known = rows == 1 || length == 1
                    ? b.reshape(input, {rows / block, length, block})
                    : transposedCopy(b, b.reshape(input, {rows / block, block, length}));
      return known;
    });
    auto reduce = dyn_cast<ReduceOp>(op);
    Value given = op->getResult(0);
    Value result = turned[given] =
        reduce ? b.reduce(reduce.getCombiner(), inputs[0], 1) : b.mapLike(cast<MapOp>(op), inputs);
    auto isOutside = [&](OpOperand &use) { return !group.contains(use.getOwner()); };
    if (llvm::any_of(given.getUses(), isOutside))
      given.replaceUsesWithIf(
          b.reshape(shapeOf(given).back() == 1 ? result : transposedCopy(b, result),
                    shapeOf(given)),
          isOutside);
  }
  for (Operation *op : llvm::reverse(group))
    op->erase();
}

static bool hasManyShortRows(ReduceOp op, const targets::Target &target) {
  int64_t lanes = target.floatLanes();
  constexpr int64_t leastVectors = 8;
  ShapeRef shape = shapeOf(op.getInput());
  return reducesRows(op) && shape.back() > 1 && shape.back() <= lanes * 3 / 4 &&
         elementCount(shape.drop_back()) >= leastVectors * lanes * batchRowsOf(op);
}

std::unique_ptr<Pass> schedule::createTurnRowsPass(const targets::Target &target) {
  return makePass("turn-rows", [&target](ModuleOp module) {
    SmallVector<SetVector<Operation *>> groups;
    DenseSet<Operation *> taken;
    module.walk([&](ReduceOp op) {
      if (!hasMemoryToSpare(target) || taken.contains(op) || !hasManyShortRows(op, target))
        return;
      // A single reduction does not repay the copies.
      SetVector<Operation *> group = collectGroup(op);
      if (llvm::count_if(group, reducesRows) < 2 ||
          llvm::any_of(group, [&](Operation *each) { return taken.contains(each); }))
        return;
      taken.insert_range(group);
      groups.push_back(std::move(group));
    });
    llvm::for_each(groups, turn);
  });
}
