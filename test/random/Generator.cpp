#include "test/random/Generator.h"

#include "graph/EntryPoint.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::test;

Trial test::generate(Choices &choices, const Machine &machine) {
  Trial trial(machine);
  trial.goal = schedule::Goal(choices.between(0, schedule::goalNames.size() - 1));
  trial.threads = choices.among({1, 1, 1, 1, 2, 3, 4, 7});
  trial.dividesAll = !choices.oneIn(5);
  Generator(choices, trial).buildModule();
  return trial;
}

Generator::Generator(Choices &choices, Trial &trial)
    : c(choices), trial(trial), b(trial.module->getLoc(), trial.context.get()) {}

void Generator::buildModule() {
  style = Style(c.weighted({9, 7, 3, 4}));
  isWide = c.oneIn(6) && style == Style::Network;
  operationsLeft = isWide ? 1'500'000 : 400'000;

  auto addFunction = [&] {
    buildFunction("f" + std::to_string(c.stepId()), [&] { return buildBody(); });
  };
  addFunction();
  c.repeat(0, style == Style::Program, addFunction);
  // The entry points take turns.
  for (size_t index = trial.calls.size(); index > 1; --index)
    std::swap(trial.calls[index - 1], trial.calls[index - 1 - c.between(0, index - 1)]);
  if (!variables.empty())
    buildFunction("state", [&] {
      return llvm::to_vector(llvm::map_range(variables, [&](auto &each) { return read(each); }));
    });
}

void Generator::buildFunction(StringRef name, function_ref<Terms()> body) {
  b.setInsertionPointToEnd(trial.module->getBody());
  auto function = func::FuncOp::create(b, name, b.getFunctionType({}, {}));
  function->setAttr(graph::signatureAttribute, b.getStringAttr(name));
  b.setInsertionPointToStart(function.addEntryBlock());
  passes = c.between(1, style == Style::Network ? 1 : 3);
  trial.calls.resize(trial.calls.size() + passes, {function});
  calls = MutableArrayRef(trial.calls).take_back(passes);

  Terms outputs = body();
  auto exit = func::ReturnOp::create(b, llvm::map_to_vector(outputs, std::mem_fn(&Term::value)));
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), exit.getOperandTypes()));
  for (auto [index, output] : llvm::enumerate(outputs))
    if (output.isFloat() && output.error > 0)
      function.setResultAttr(index, errorAttribute, b.getF64FloatAttr(output.error));
}

Term Generator::firstInput() {
  if (style != Style::Network) {
    Type type = anyType();
    return input(anyShape(), type, anyData(type));
  }
  Type type = c.oneIn(8) ? anyType() : c.among<Type>({b.getF32Type(), b.getI8Type()});
  bool isSequence = c.oneIn(4);
  Shape shape = {c.among({1, 1, 1, 2}),
                 isSequence ? c.between(12, 90) : c.between(6, isWide ? 11 : 24)};
  if (!isSequence)
    shape.push_back(c.between(3, 10));
  shape.push_back(isWide ? c.between(16, 40) : c.between(1, 12));
  Term x = input(shape, type, tameData(type));
  x.zeroPoint = isQuantized(x) ? anyZeroPoint(type) : 0;
  return x;
}

Generator::Terms Generator::buildBody() {
  scope.clear();
  ids.clear();
  offer(firstInput());
  addSteps(2, std::array{10, 6, 6, 16}[int(style)]);

  // So that no step is dead, whatever nothing uses is an output. Others may be too, even twice.
  Terms outputs = llvm::filter_to_vector(scope, [](const Term &x) { return x.value.use_empty(); });
  c.repeat(0, 2, [&] {
    if (c.oneIn(3))
      outputs.push_back(scope[c.between(0, scope.size() - 1)]);
    else if (Type type = anyType(); c.oneIn(12))
      outputs.push_back(fresh(anyShape(), type, anyData(type)));
  });
  return outputs;
}

void Generator::addSteps(int64_t least, int64_t most) {
  c.repeat(least, most, [&] { addStep(); });
}

void Generator::addStep() {
  struct Step {
    Term (Generator::*build)(Term);
    /// For each style.
    std::array<int64_t, 4> weights;
  };
  using G = Generator;
  static constexpr Step steps[] = {
      {&G::arithmetic, {14, 8, 14, 24}},
      {&G::function, {7, 1, 3, 10}},
      {&G::activation, {3, 5, 1, 4}},
      {&G::comparison, {2, 0, 0, 6}},
      {&G::selection, {3, 1, 2, 6}},
      {&G::conversion, {6, 1, 1, 24}},
      {&G::bitcast, {1, 0, 0, 2}},
      {&G::reshape, {7, 1, 2, 0}},
      {&G::transpose, {7, 1, 4, 2}},
      {&G::broadcast, {3, 0, 0, 1}},
      {&G::slice, {7, 3, 2, 4}},
      {&G::frames, {2, 1, 0, 0}},
      {&G::pad, {4, 3, 1, 0}},
      {&G::concat, {5, 4, 1, 1}},
      {&G::roll, {1, 1, 5, 0}},
      {&G::gather, {4, 1, 3, 2}},
      {&G::scatter, {3, 0, 8, 1}},
      {&G::reduce, {7, 2, 2, 5}},
      {&G::pool, {4, 6, 1, 2}},
      {&G::longSum, {1, 0, 1, 0}},
      {&G::skipSum, {1, 2, 0, 0}},
      {&G::softmax, {2, 1, 0, 0}},
      {&G::scan, {3, 1, 2, 2}},
      {&G::top, {2, 0, 1, 1}},
      {&G::fourier, {2, 0, 1, 0}},
      {&G::matMul, {8, 4, 4, 2}},
      {&G::denseLayer, {3, 1, 1, 0}},
      {&G::transform, {2, 1, 1, 0}},
      {&G::convolution, {8, 36, 2, 0}},
      {&G::bottleneck, {0, 7, 0, 0}},
      {&G::quantizedArithmetic, {2, 3, 1, 1}},
      {&G::quantizedFunction, {2, 2, 0, 1}},
      {&G::quantizedReduction, {1, 2, 0, 0}},
      {&G::state, {2, 2, 18, 0}},
      {&G::guard, {1, 1, 3, 0}},
      {&G::echo, {1, 0, 1, 0}},
      {&G::branch, {1, 1, 8, 0}},
      {&G::loop, {1, 2, 10, 0}},
      {&G::recurrence, {0, 0, 6, 0}},
  };
  const Step &step = steps[c.weighted(
      llvm::map_to_vector(steps, [&](const Step &each) { return each.weights[int(style)]; }))];
  Block *block = b.getBlock();
  Operation *before = block->empty() ? nullptr : &block->back();
  size_t offered = scope.size();
  Term result = (this->*step.build)(pick());

  constexpr int64_t mostElements = 20'000, mostRank = 6;
  if (result.value && result.size() <= mostElements && result.rank() <= mostRank &&
      result.isTelling() && affords(result.size()))
    return offer(result);
  while (scope.size() == offered && !block->empty() && &block->back() != before)
    block->back().erase();
}

void Generator::offer(const Term &term) {
  if (llvm::any_of(scope, [&](const Term &other) { return other.value == term.value; }))
    return;
  // A step may offer a few terms.
  constexpr int64_t idsForAStep = 16;
  ids.push_back(std::max(c.stepId() * idsForAStep, ids.empty() ? 0 : ids.back() + 1));
  scope.push_back(term);
}

Term Generator::pick(function_ref<bool(const Term &)> suits) {
  Terms suitable;
  Shape theirIds;
  for (auto [term, id] : llvm::zip(scope, ids))
    if (!suits || suits(term)) {
      suitable.push_back(term);
      theirIds.push_back(id);
    }
  return suitable.empty() ? Term() : suitable[c.recent(theirIds)];
}

bool Generator::affords(int64_t operations) {
  if (operations * passes > operationsLeft)
    return false;
  operationsLeft -= operations * passes;
  return true;
}
