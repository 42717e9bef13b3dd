#include "schedule/rewrites/Recurrence.h"

#include "graph/Patterns.h"
#include "graph/Utilities.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;
using namespace aotc::schedule;

/// If `value` is a map that only applies an `Op` to its input and a constant, that op.
template <typename Op>
static Op opWithConstant(Value value, APInt &constant) {
  auto map = lookThroughViews(value).getDefiningOp<MapOp>();
  if (!map || map.getInputs().size() != 1)
    return nullptr;
  Block &body = map.getBody().front();
  auto op = body.getTerminator()->getOperand(0).getDefiningOp<Op>();
  return op && op.getLhs() == body.getArgument(0) &&
                 matchPattern(op.getRhs(), m_ConstantInt(&constant))
             ? op
             : nullptr;
}

static Value inputOfMapAround(Operation *scalar) { return scalar->getParentOp()->getOperand(0); }

std::optional<Counter> Counter::of(WhileOp loop) {
  Block &condition = loop.getCondition().front(), &body = loop.getBody().front();
  APInt end, step;
  auto test = opWithConstant<arith::CmpIOp>(condition.getTerminator()->getOperand(0), end);
  if (!test || test.getPredicate() != arith::CmpIPredicate::slt ||
      !llvm::all_of(condition.without_terminator(), llvm::IsaPred<ShapedOp, ConstantOp>))
    return std::nullopt;
  auto tested = dyn_cast<BlockArgument>(inputOfMapAround(test));
  if (!tested || tested.getOwner() != &condition)
    return std::nullopt;
  unsigned number = tested.getArgNumber();
  auto sum = opWithConstant<arith::AddIOp>(body.getTerminator()->getOperand(number), step);
  std::optional<Scalar> first = splatOf(loop.getInits()[number]);
  if (!sum || !step.isOne() || inputOfMapAround(sum) != body.getArgument(number) || !first ||
      first->integer < 0 || !elementTypeOf(tested).isSignlessInteger())
    return std::nullopt;
  return Counter{number, first->integer, end.getSExtValue()};
}

SmallVector<Columns> Recurrence::sourcesOf(Columns columns) {
  Operation *op = columns.row.getDefiningOp();
  if (auto slice = dyn_cast<SliceOp>(op))
    columns.start += slice.getStarts().back();
  return llvm::map_to_vector(op->getOperands(),
                             [&](Value operand) { return Columns{operand, columns.start}; });
}

static bool isRow(Value value) { return elementCount(shapeOf(value)) == channelsOf(value); }

static bool isProductOf(Value state, Operation *op) {
  auto product = dyn_cast<MatMulOp>(op);
  return product && product.getLhs() == state && product.getZeroPoint() == 0 &&
         elementTypeOf(product).isF32() && product.getRhs().getDefiningOp<ConstantOp>();
}

/// Whether each column of its result comes from one column of each operand.
static bool keepsColumnsApart(Operation *op) {
  auto slice = dyn_cast<SliceOp>(op);
  return (isa<MapOp, ReshapeOp>(op) || (slice && slice.getSteps().back() == 1)) &&
         isRow(op->getResult(0)) && llvm::all_of(op->getOperands(), isRow);
}

/// The ops of `body` that depend on a product of `state`, if none has a region or an effect.
static std::optional<SetVector<Operation *>> findDependents(Block &body, Value state) {
  SetVector<Operation *> dependents;
  for (Operation &op : body.without_terminator()) {
    bool depends = isProductOf(state, &op);
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        depends |= dependents.contains(operand.getDefiningOp());
    });
    if (depends && !isa<ShapedOp>(op))
      return std::nullopt;
    if (depends)
      dependents.insert(&op);
  }
  return dependents;
}

std::optional<Recurrence> Recurrence::of(WhileOp loop, BlockArgument state) {
  Block &body = loop.getBody().front();
  Recurrence found{state, body.getTerminator()->getOperand(state.getArgNumber()),
                   channelsOf(state)};
  if (rankOf(state) != 2 || !isRow(state))
    return std::nullopt;
  std::optional<SetVector<Operation *>> dependents = findDependents(body, state);
  if (!dependents)
    return std::nullopt;

  DenseSet<std::pair<Value, int64_t>> seen;
  for (SmallVector<Columns> left = {{found.next, 0}}; !left.empty();) {
    Columns columns = left.pop_back_val();
    Operation *op = columns.row.getDefiningOp();
    if (!dependents->contains(op) || !seen.insert(columns.key()).second)
      continue;
    if (columns.start + found.units > channelsOf(columns.row))
      return std::nullopt;
    found.cell.insert(op);
    if (isProductOf(state, op))
      found.gates.push_back(columns);
    else if (keepsColumnsApart(op))
      left.append(sourcesOf(columns));
    else
      return std::nullopt;
  }

  for (Operation *op : *dependents) {
    if (!found.cell.contains(op)) {
      found.followers.insert(op);
      continue;
    }
    if (llvm::all_of(op->getUsers(), [&](Operation *user) { return found.cell.contains(user); }))
      continue;
    if (channelsOf(op->getResult(0)) != found.units)
      return std::nullopt;
    found.results.insert(op->getResult(0));
  }
  return found.gates.empty() ? std::nullopt : std::optional(found);
}
