// The fused recurrent operators. Their states are variable tensors, which last from call to call.

#include "import/tflite/Stateful.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::import;

using Values = SmallVector<Value>;

namespace {

/// How an operator goes over its input.
struct Direction {
  enum { OneStep, TimeMajor, BatchMajor } layout;
  bool isReversed = false;

  static Direction of(bool isTimeMajor, bool isReversed = false) {
    return {isTimeMajor ? TimeMajor : BatchMajor, isReversed};
  }
};

/// Where an LSTM's tensors are among the inputs. Each gate has one of each of the first kinds.
struct LstmInputs {
  enum Gate { Input, Forget, Cell, Output };
  size_t weights, state;
  std::optional<size_t> norms = std::nullopt;

  size_t recurrentWeights() const { return weights + 4; }
  /// The cell gate has none.
  size_t peephole(Gate gate) const { return weights + 8 + std::min<size_t>(gate, Cell); }
  size_t biases() const { return weights + 11; }
  size_t projection() const { return weights + 15; }
};

} // namespace

static bool requireInputs(Operator &op, ArrayRef<size_t> indices) {
  bool arePresent = llvm::all_of(indices, [&](size_t index) { return op.optionalInput(index); });
  if (!arePresent)
    op.problem = "it lacks weights or a state";
  return arePresent;
}

static Value activateCell(Operator &op, Value x, fb::Activation activation) {
  return activation == fb::Activation::TANH ? op.emit("Tanh", x) : op.activate(x, activation);
}

static Value times(Operator &op, Value rows, Value weights) {
  return op.emit("BatchMatMulV2", {rows, weights}, op.truth("adj_y", true));
}

static Value plus(Operator &op, Value x, Value addend) {
  return addend ? op.emit("AddV2", {x, addend}) : x;
}

static Value swapTimeAndBatch(Operator &op, Value x) {
  return op.emit("Transpose", {x, op.integers({1, 0, 2})});
}

/// Runs `cell` over time, and returns the first state at each. `cell` gets the step's input times
/// `weights`, plus `bias`; that product is one matmul for all steps.
static Value recur(Operator &op, Direction direction, Value weights, Value bias,
                   ArrayRef<size_t> stateInputs, function_ref<Values(Value, ValueRange)> cell) {
  Value x = op.inputs[0];
  if (direction.layout == Direction::OneStep)
    x = op.emit("ExpandDims", {x, op.integers({0})});
  else if (direction.layout == Direction::BatchMajor)
    x = swapTimeAndBatch(op, x);
  Values inputs = {plus(op, times(op, x, weights), bias)};
  // Old converters flatten a state.
  Value batch = op.emit("Slice", {op.emit("Shape", x), op.integers({1}), op.integers({1})});
  Value matrix = op.emit("ConcatV2", {batch, op.integers({-1}), op.integers({0})});
  for (size_t index : stateInputs)
    inputs.push_back(op.emit("Reshape", {op.inputs[index], matrix}));

  Type any = tf::unknownTensorType(op.getContext());
  OperationState state(op.getLoc(), "tf.Sequence", inputs, SmallVector<Type>(inputs.size(), any),
                       op.truth("reverse", direction.isReversed));
  {
    OpBuilder::InsertionGuard guard(op);
    Block *block = op.createBlock(state.addRegion(), {}, state.types,
                                  SmallVector<Location>(inputs.size(), op.getLoc()));
    Values next = cell(block->getArgument(0), block->getArguments().drop_front());
    tf::createOp(op, op.getLoc(), "Yield", next, {}, 0);
  }
  Operation *loop = op.OpBuilder::create(state);
  for (auto [index, last] : llvm::zip(stateInputs, loop->getResults().drop_front()))
    op.updateState(index, last);
  Value outputs = loop->getResult(0);
  if (direction.layout == Direction::OneStep)
    return op.emit("Squeeze", outputs, {{"squeeze_dims", op.getI32ArrayAttr(0)}});
  return direction.layout == Direction::BatchMajor ? swapTimeAndBatch(op, outputs) : outputs;
}

/// The outputs of an operator with two directions, whose auxiliary inputs start at `auxiliary`.
static Value joinDirections(Operator &op, Value forward, Value backward, bool merges,
                            size_t auxiliary) {
  if (op.optionalInput(auxiliary))
    op.problem = "an auxiliary input is not supported";
  if (!forward || !backward)
    return nullptr;
  if (merges)
    return op.emit("ConcatV2", {forward, backward, op.integers({-1})});
  return tf::createOp(op, op.getLoc(), "IdentityN", {forward, backward}, {}, 2)->getResult(0);
}

//===----------------------------------------------------------------------===//
// LSTM
//===----------------------------------------------------------------------===//

/// A limit of 0 means none.
static Value clip(Operator &op, Value x, float limit) {
  return limit > 0 ? op.emit("ClipByValue", {x, op.scalar(-limit), op.scalar(limit)}) : x;
}

static Value normalize(Operator &op, Value x) {
  constexpr double leastVariance = 1e-8;
  auto mean = [&](Value terms) {
    return op.emit("Mean", {terms, op.integers({-1})}, op.truth("keep_dims", true));
  };
  Value centred = op.emit("Sub", {x, mean(x)});
  Value variance = plus(op, mean(op.emit("Square", centred)), op.scalar(leastVariance));
  return op.emit("Mul", {centred, op.emit("Rsqrt", variance)});
}

template <typename Options>
static Value runLstm(Operator &op, const Options &options, Direction direction, LstmInputs at) {
  using enum LstmInputs::Gate;
  // Without an input gate, the cell takes in as much as it forgets.
  size_t firstGate = op.optionalInput(at.weights + Input) ? Input : Forget;
  auto gates = llvm::to_vector(llvm::seq<size_t>(firstGate, Output + 1));
  bool normalizes = at.norms && op.optionalInput(*at.norms + Forget);
  SmallVector<size_t> required = {at.state, at.state + 1};
  for (size_t gate : gates)
    required.append({at.weights + gate, at.recurrentWeights() + gate, at.biases() + gate,
                     normalizes ? *at.norms + gate : 0});
  if (!requireInputs(op, required))
    return nullptr;
  auto stacked = [&](size_t first) {
    Values parts = llvm::map_to_vector(gates, [&](size_t gate) { return op.inputs[first + gate]; });
    parts.push_back(op.integers({0}));
    return op.emit("ConcatV2", parts);
  };
  Value recurrentWeights = stacked(at.recurrentWeights());

  auto cell = [&](Value fromInput, ValueRange states) -> Values {
    Value all = plus(op, times(op, states[0], recurrentWeights), fromInput), memory = states[1];
    Operation *sums = tf::createOp(op, op.getLoc(), "Split", {op.integers({1}), all},
                                   op.integer("num_split", std::ssize(gates)), gates.size());
    auto open = [&](LstmInputs::Gate gate) {
      Value sum = sums->getResult(gate - firstGate);
      if (Value peephole = gate == Cell ? nullptr : op.optionalInput(at.peephole(gate)))
        sum = plus(op, sum, op.emit("Mul", {memory, peephole}));
      if (normalizes)
        sum = plus(op, op.emit("Mul", {normalize(op, sum), op.inputs[*at.norms + gate]}),
                   op.inputs[at.biases() + gate]);
      return gate == Cell ? activateCell(op, sum, options.activation) : op.emit("Sigmoid", sum);
    };
    Value kept = open(Forget);
    Value taken = firstGate == Input ? open(Input) : op.emit("Sub", {op.scalar(1), kept});
    Value added = op.emit("Mul", {taken, open(Cell)});
    memory = clip(op, plus(op, op.emit("Mul", {kept, memory}), added), options.cell_limit);
    Value shown = open(Output);
    Value output = op.emit("Mul", {shown, activateCell(op, memory, options.activation)});
    if (Value projection = op.optionalInput(at.projection()))
      output =
          clip(op, plus(op, times(op, output, projection), op.optionalInput(at.projection() + 1)),
               options.projection_limit);
    return {output, memory};
  };
  Value weights = stacked(at.weights);
  return recur(op, direction, weights, normalizes ? nullptr : stacked(at.biases()),
               {at.state, at.state + 1}, cell);
}

static constexpr LstmInputs oneLstm = {.weights = 1, .state = 18, .norms = 20};

Value import::translateLstm(Operator &op) {
  auto options = op.options<fb::LstmOptions>();
  if (options.is_basic) {
    op.problem = "the BASIC kernel is not supported";
    return nullptr;
  }
  bool isSequence = shapeOf(*op.inputTensors[0]).size() == 3;
  return runLstm(op, options, {isSequence ? Direction::TimeMajor : Direction::OneStep}, oneLstm);
}

Value import::translateSequenceLstm(Operator &op) {
  auto options = op.options<fb::SequenceLstmOptions>();
  if (options.has_diagonal_weights)
    op.problem = "diagonal recurrent weights are not supported";
  return runLstm(op, options, Direction::of(options.is_time_major), oneLstm);
}

Value import::translateBidirectionalLstm(Operator &op) {
  constexpr LstmInputs forwardInputs = {.weights = 1, .state = 35};
  constexpr LstmInputs backwardInputs = {.weights = 18, .state = 37};
  constexpr size_t auxiliary = 39;
  auto options = op.options<fb::BidirectionalLstmOptions>();
  Value forward = runLstm(op, options, Direction::of(options.is_time_major), forwardInputs);
  Value backward = runLstm(op, options, Direction::of(options.is_time_major, true), backwardInputs);
  return joinDirections(op, forward, backward, options.merges_outputs, auxiliary);
}

//===----------------------------------------------------------------------===//
// Plain RNN and SVDF
//===----------------------------------------------------------------------===//

/// From `first` on, the inputs are the weights, the recurrent weights, the bias and the state.
static Value runRnn(Operator &op, fb::Activation activation, Direction direction, size_t first) {
  return recur(op, direction, op.inputs[first], op.inputs[first + 2], first + 3,
               [&](Value fromInput, ValueRange states) -> Values {
                 Value sum = plus(op, times(op, states[0], op.inputs[first + 1]), fromInput);
                 return {activateCell(op, sum, activation)};
               });
}

Value import::translateRnn(Operator &op) {
  return runRnn(op, op.options<fb::RnnOptions>().activation, {Direction::OneStep}, 1);
}

Value import::translateSequenceRnn(Operator &op) {
  auto options = op.options<fb::SequenceRnnOptions>();
  return runRnn(op, options.activation, Direction::of(options.is_time_major), 1);
}

Value import::translateBidirectionalRnn(Operator &op) {
  constexpr size_t backwardInputs = 5, auxiliary = 9;
  auto options = op.options<fb::BidirectionalRnnOptions>();
  Value forward = runRnn(op, options.activation, Direction::of(options.is_time_major), 1);
  Value backward =
      runRnn(op, options.activation, Direction::of(options.is_time_major, true), backwardInputs);
  return joinDirections(op, forward, backward, options.merges_outputs, auxiliary);
}

/// Each filter remembers its last few responses, and weights them by their age. A unit is the sum
/// of `rank` filters.
Value import::translateSvdf(Operator &op) {
  enum : size_t { FeatureWeights = 1, TimeWeights, Bias, State };
  auto options = op.options<fb::SvdfOptions>();
  if (!requireInputs(op, State))
    return nullptr;
  Shape shape = shapeOf(*op.inputTensors[TimeWeights]);
  if (shape.size() != 2 || options.rank < 1 || shape[0] % options.rank != 0) {
    op.problem = "its rank does not fit its weights";
    return nullptr;
  }
  Value history = op.emit("Reshape", {op.inputs[State], op.integers({-1, shape[0], shape[1]})});
  Value older = op.emit("Slice", {history, op.integers({0, 0, 1}), op.integers({-1, -1, -1})});
  Value newest =
      op.emit("ExpandDims", {times(op, op.inputs[0], op.inputs[FeatureWeights]), op.integers({2})});
  history = op.emit("ConcatV2", {older, newest, op.integers({2})});
  op.updateState(State, history);
  Value terms =
      op.emit("Reshape", {op.emit("Mul", {history, op.inputs[TimeWeights]}),
                          op.integers({-1, shape[0] / options.rank, options.rank * shape[1]})});
  Value sum = op.emit("Sum", {terms, op.integers({2})});
  return activateCell(op, plus(op, sum, op.optionalInput(Bias)), options.activation);
}
