// A recurrent layer reads all its weights in each step, and waits for them unless they fit the
// nearest cache. Here two steps share one reading.
//
// The units are cut into blocks. The first step finishes them in order, so what a finished block
// gives to the later ones is known for two states at once, the old and the new. The second step
// goes through the blocks backwards, and does the same for the other triangle of the weights.

#include "graph/Batch.h"
#include "graph/Builder.h"
#include "graph/Patterns.h"
#include "graph/Utilities.h"
#include "schedule/Goal.h"
#include "schedule/Passes.h"
#include "schedule/rewrites/Recurrence.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;
using namespace aotc::schedule;

using Values = SmallVector<Value>;

namespace {

class Pairing {
public:
  Pairing(WhileOp loop, const Counter &counter, const Recurrence &recurrence, int64_t blockSize);
  /// Builds the new loop before the old, and returns what stands for its results.
  Values buildLoop();

private:
  /// One pass of the original loop.
  struct Step {
    IRMapping values;
    /// For each block: the rows to add up for its gates, side by side.
    SmallVector<Values> terms;
    /// For each block: its part of the cell's values.
    SmallVector<DenseMap<std::pair<Value, int64_t>, Value>> parts;
  };

  /// Builds one step or two. Takes the loop's carried values, followed by the sums of a `sweep`
  /// backwards, and after two steps returns the same.
  Values buildSteps(ValueRange carried, int64_t count);
  /// Builds what depends on the counter alone. Steps share the products among that.
  void readInputs(MutableArrayRef<Step> steps, Value counterValue);
  /// Goes through the blocks in `order`. `finish` makes a block of the new state, given what the
  /// earlier blocks add to its gates: a row for the old state and a row for the new, or null for
  /// the first block. Returns those sums.
  Values sweep(ArrayRef<int64_t> order, function_ref<Value(int64_t)> before,
               function_ref<Value(int64_t block, Value sums)> finish);
  /// Sets `carried` to what the step yields, adds to the terms of the `following` one, and returns
  /// the sums of its `sweep`.
  Values buildStep(Step &step, Values &carried, bool isForwards, Step *following);
  Value partOf(Step &step, int64_t block, Columns columns);

  int64_t sizeOf(int64_t block) const {
    return std::min(blockSize, recurrence.units - block * blockSize);
  }
  Value columnsOf(Value row, int64_t start, int64_t count) {
    return b.slice(b.reshape(row, {1, channelsOf(row)}), {0, start}, {1, count});
  }
  Value blockOf(Value row, int64_t block, int64_t start = 0) {
    return columnsOf(row, start + block * blockSize, sizeOf(block));
  }
  Value rowOf(Value pair, int64_t row) { return b.slice(pair, {row, 0}, {1, channelsOf(pair)}); }
  /// What `rows` of one block give to the gates of some blocks.
  Value multiply(Value rows, int64_t from, ArrayRef<int64_t> to);

  WhileOp loop;
  Block &body;
  Counter counter;
  const Recurrence &recurrence;
  int64_t blockSize;
  Shape forwards, backwards;
  graph::Builder b;
};

} // namespace

Pairing::Pairing(WhileOp loop, const Counter &counter, const Recurrence &recurrence,
                 int64_t blockSize)
    : loop(loop), body(loop.getBody().front()), counter(counter), recurrence(recurrence),
      blockSize(blockSize),
      forwards(llvm::to_vector(llvm::seq(llvm::divideCeilSigned(recurrence.units, blockSize)))),
      backwards(llvm::reverse(forwards)), b(recurrence.gates.front().row.getLoc(), loop) {}

Value Pairing::multiply(Value rows, int64_t from, ArrayRef<int64_t> to) {
  Values weights;
  for (int64_t block : to)
    for (Columns gate : recurrence.gates)
      weights.push_back(b.slice(gate.row.getDefiningOp<MatMulOp>().getRhs(),
                                {from * blockSize, gate.start + block * blockSize},
                                {sizeOf(from), sizeOf(block)}));
  return b.matMul(rows, b.concat(weights, 1), {b.getF32Type()});
}

Value Pairing::partOf(Step &step, int64_t block, Columns columns) {
  if (Value known = step.parts[block].lookup(columns.key()))
    return known;
  if (!recurrence.isInCell(columns.row)) {
    Value whole = step.values.lookupOrDefault(columns.row);
    return channelsOf(whole) == 1 ? b.reshape(whole, {1, 1}) : blockOf(whole, block, columns.start);
  }
  Value part;
  const auto *gate =
      llvm::find_if(recurrence.gates, [&](Columns each) { return each.key() == columns.key(); });
  if (gate != recurrence.gates.end()) {
    for (Value term : step.terms[block]) {
      term = columnsOf(term, (gate - recurrence.gates.begin()) * sizeOf(block), sizeOf(block));
      part = part ? b.add(part, term) : term;
    }
  } else {
    Values sources = llvm::map_to_vector(Recurrence::sourcesOf(columns), [&](Columns source) {
      return partOf(step, block, source);
    });
    auto map = columns.row.getDefiningOp<MapOp>();
    graph::Builder atMap(columns.row.getLoc(), b);
    part = map ? atMap.mapLike(map, sources) : sources.front();
  }
  return step.parts[block][columns.key()] = part;
}

Values Pairing::sweep(ArrayRef<int64_t> order, function_ref<Value(int64_t)> before,
                      function_ref<Value(int64_t, Value)> finish) {
  Values sums(order.size());
  Value rest;
  for (auto [place, block] : llvm::enumerate(order)) {
    int64_t width = sizeOf(block) * std::ssize(recurrence.gates);
    if (rest)
      sums[block] = b.slice(rest, {0, 0}, {2, width});
    Value after = finish(block, sums[block]);
    if (block == order.back())
      break;
    Value product =
        multiply(b.concat({before(block), after}, 0), block, order.drop_front(place + 1));
    rest = rest ? b.add(product, b.slice(rest, {0, width}, shapeOf(product))) : product;
  }
  return sums;
}

Values Pairing::buildStep(Step &step, Values &carried, bool isForwards, Step *following) {
  step.values.map(body.getArguments(), carried);
  for (Operation &op : body.without_terminator())
    if (!recurrence.cell.contains(&op) && !recurrence.followers.contains(&op) &&
        !step.values.contains(&op))
      b.clone(op, step.values);

  auto before = [&](int64_t block) { return partOf(step, block, {recurrence.state, 0}); };
  Values sums = sweep(isForwards ? forwards : backwards, before, [&](int64_t block, Value pair) {
    if (pair)
      step.terms[block].push_back(rowOf(pair, 0));
    if (isForwards)
      step.terms[block].push_back(multiply(before(block), block, block));
    Value after = partOf(step, block, {recurrence.next, 0});
    // The block's weights for itself are still near.
    if (following)
      following->terms[block].push_back(multiply(after, block, block));
    if (following && pair)
      following->terms[block].push_back(rowOf(pair, 1));
    return after;
  });

  for (Value result : recurrence.results) {
    Values parts = llvm::map_to_vector(
        forwards, [&](int64_t block) { return partOf(step, block, {result, 0}); });
    step.values.map(result, b.reshape(b.concat(parts, 1), shapeOf(result)));
  }
  for (Operation *op : recurrence.followers)
    b.clone(*op, step.values);
  carried = llvm::map_to_vector(body.getTerminator()->getOperands(),
                                [&](Value value) { return step.values.lookupOrDefault(value); });
  return sums;
}

void Pairing::readInputs(MutableArrayRef<Step> steps, Value counterValue) {
  for (auto [number, step] : llvm::enumerate(steps))
    step.values.map(body.getArgument(counter.number),
                    number == 0 ? counterValue
                                : b.add(counterValue, b.scalarLike(counterValue, 1)));
  auto isReady = [&](Value value) {
    return isDefinedOutside(loop, value) || steps.front().values.contains(value);
  };
  for (Operation &op : body) {
    if (!isa<ShapedOp>(op) || !llvm::all_of(op.getOperands(), isReady))
      continue;
    auto product = dyn_cast<MatMulOp>(op);
    if (!product || rankOf(product) != 2 || isDefinedOutside(loop, product.getLhs()) ||
        !isDefinedOutside(loop, product.getRhs())) {
      for (Step &step : steps)
        b.clone(op, step.values);
      continue;
    }
    // A last step by itself takes its rows twice, so that it needs the weights in the same order.
    graph::Builder atProduct(op.getLoc(), b);
    Value both = atProduct.matMul(b.concat({steps.front().values.lookup(product.getLhs()),
                                            steps.back().values.lookup(product.getLhs())},
                                           0),
                                  product.getRhs(), product.getAccumulation());
    for (auto [number, step] : llvm::enumerate(steps)) {
      step.values.map(&op, both.getDefiningOp());
      step.values.map(product.getResult(),
                      b.slice(both, {int64_t(number) * shapeOf(product)[0], 0}, shapeOf(product)));
    }
  }
}

Values Pairing::buildSteps(ValueRange all, int64_t count) {
  SmallVector<Step, 2> steps(count);
  for (Step &step : steps) {
    step.terms.resize(forwards.size());
    step.parts.resize(forwards.size());
  }
  Values carried = all.take_front(body.getNumArguments());
  for (auto [terms, pair] : llvm::zip(steps.front().terms, all.drop_front(carried.size())))
    terms.push_back(rowOf(pair, 1));
  readInputs(steps, carried[counter.number]);
  buildStep(steps.front(), carried, /*isForwards=*/true, count > 1 ? &steps.back() : nullptr);
  if (count > 1) {
    Values sums = buildStep(steps.back(), carried, /*isForwards=*/false, nullptr);
    carried.append(sums.begin(), std::prev(sums.end()));
  }
  return carried;
}

Values Pairing::buildLoop() {
  Values carried = loop.getInits();
  auto first = [&, state = carried[recurrence.state.getArgNumber()]](int64_t block) {
    return blockOf(state, block);
  };
  Values sums = sweep(backwards, first, [&](int64_t block, Value) { return first(block); });
  carried.append(sums.begin(), std::prev(sums.end()));

  int64_t odd = (counter.end - counter.first) % 2;
  carried = *b.whileLoop(
      carried,
      [&](ValueRange values) {
        Value count = values[counter.number];
        return b.compare(Comparison::Less, count,
                         b.scalar(elementTypeOf(count), Scalar{.integer = counter.end - odd}));
      },
      [&](ValueRange values) { return buildSteps(values, 2); });
  if (odd)
    carried = buildSteps(carried, 1);
  carried.truncate(loop.getNumResults());
  return carried;
}

/// TensorFlow 1's cells multiply their input and their state as one row. This makes it two
/// products.
static void separateStates(WhileOp loop) {
  for (MatMulOp op : llvm::make_early_inc_range(loop.getBody().getOps<MatMulOp>())) {
    auto joined = op.getLhs().getDefiningOp<ConcatOp>();
    if (!joined || joined.getDimension() != 1 || rankOf(op) != 2 || !elementTypeOf(op).isF32() ||
        !op.getRhs().getDefiningOp<graph::ConstantOp>())
      continue;
    graph::Builder b(op.getLoc(), op);
    Value sum;
    for (int64_t first = 0; Value part : joined.getInputs()) {
      Value product =
          b.matMul(part, b.slice(op.getRhs(), {first, 0}, {channelsOf(part), channelsOf(op)}),
                   op.getAccumulation());
      sum = sum ? b.add(sum, product) : product;
      first += channelsOf(part);
    }
    op.replaceAllUsesWith(sum);
    op.erase();
    if (joined->use_empty())
      joined.erase();
  }
}

static bool pays(const Recurrence &recurrence, const targets::Target &target) {
  constexpr int64_t leastCaches = 2;
  int64_t each = recurrence.units * recurrence.units, bytes = 0;
  for (Columns gate : recurrence.gates)
    bytes += each * byteWidth(elementTypeOf(gate.row.getDefiningOp<MatMulOp>().getRhs()));
  return bytes >= leastCaches * target.tuning().l1Bytes;
}

/// Returns the values that stand for the results of `loop`, if it pays to replace it.
static std::optional<Values> pair(WhileOp loop, const Counter &counter,
                                  const targets::Target &target) {
  // With more blocks, each step would wait for more cells in turn.
  constexpr int64_t blocks = 4;
  for (BlockArgument state : loop.getBody().getArguments())
    if (std::optional<Recurrence> recurrence = Recurrence::of(loop, state);
        recurrence && pays(*recurrence, target))
      return Pairing(
                 loop, counter, *recurrence,
                 llvm::alignTo(llvm::divideCeil(recurrence->units, blocks), target.floatLanes()))
          .buildLoop();
  return std::nullopt;
}

static void consider(WhileOp loop, const targets::Target &target) {
  constexpr int64_t leastSteps = 4;
  std::optional<Counter> counter = Counter::of(loop);
  if (!counter || counter->end < counter->first + leastSteps ||
      loop.getBody().getOps<MatMulOp>().empty())
    return;
  auto trial = cast<WhileOp>(OpBuilder(loop).clone(*loop));
  separateStates(trial);
  for (auto constant : llvm::make_early_inc_range(trial.getBody().getOps<graph::ConstantOp>()))
    constant->moveBefore(trial);
  if (std::optional<Values> results = pair(trial, *counter, target)) {
    loop.replaceAllUsesWith(*results);
    loop.erase();
  }
  trial.erase();
}

std::unique_ptr<Pass> schedule::createPairStepsPass(const targets::Target &target) {
  return makePass("pair-steps", [&target](ModuleOp module) {
    Goal goal = goalOf(module);
    if (!hasMemoryToSpare(target) || (goal != Goal::Default && goal != Goal::Speed))
      return;
    // The sizes of a batch would each need the weights in an order of their own.
    module.walk([&](WhileOp loop) {
      if (!runTimeBatchOf(loop))
        consider(loop, target);
    });
  });
}
