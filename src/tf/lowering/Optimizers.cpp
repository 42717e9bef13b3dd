// The ops that make one step of an optimizer. Each takes its variables first.

#include "tf/lowering/Formula.h"
#include "tf/lowering/Lowering.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

template <size_t Count>
static std::array<Term, Count> operands(Node &node) {
  std::array<Term, Count> terms;
  for (auto [index, term] : llvm::enumerate(terms))
    term = {&node, node.input(index)};
  return terms;
}

/// The new values of an op's variables.
using Step = SmallVector<Term, 4>;

static Term decayed(Term average, Term latest, Term decay) {
  return average + (latest - average) * (1 - decay);
}

static Step gradientDescent(Node &node) {
  auto [weights, rate, gradient] = operands<3>(node);
  return {weights - gradient * rate};
}

static Step classicMomentum(Node &node) {
  auto [weights, sum, rate, gradient, momentum] = operands<5>(node);
  sum = sum * momentum + gradient;
  return {weights - (node.boolAttr("use_nesterov") ? sum * momentum + gradient : sum) * rate, sum};
}

static Step kerasMomentum(Node &node) {
  auto [weights, velocity, rate, gradient, momentum] = operands<5>(node);
  velocity = velocity * momentum - gradient * rate;
  Term change = node.boolAttr("use_nesterov") ? velocity * momentum - gradient * rate : velocity;
  return {weights + change, velocity};
}

static Term accumulateSquares(Node &node, Term squares, Term gradient) {
  return node.boolAttr("update_slots", true) ? squares + gradient * gradient : squares;
}

static Step adagrad(Node &node) {
  auto [weights, squares, rate, gradient] = operands<4>(node);
  squares = accumulateSquares(node, squares, gradient);
  return {weights - gradient * rate / squareRoot(squares), squares};
}

static Step adagradV2(Node &node) {
  auto [weights, squares, rate, epsilon, gradient] = operands<5>(node);
  squares = accumulateSquares(node, squares, gradient);
  return {weights - gradient * rate / (squareRoot(squares) + epsilon), squares};
}

static Step adadelta(Node &node) {
  auto [weights, squares, changes, rate, decay, epsilon, gradient] = operands<7>(node);
  squares = decayed(squares, gradient * gradient, decay);
  Term change = squareRoot(changes + epsilon) / squareRoot(squares + epsilon) * gradient;
  return {weights - change * rate, squares, decayed(changes, change * change, decay)};
}

static Step rmsProp(Node &node) {
  auto [weights, squares, velocity, rate, decay, momentum, epsilon, gradient] = operands<8>(node);
  squares = decayed(squares, gradient * gradient, decay);
  velocity = velocity * momentum + gradient * rate / squareRoot(squares + epsilon);
  return {weights - velocity, squares, velocity};
}

static Step centeredRmsProp(Node &node) {
  auto [weights, mean, squares, velocity, rate, decay, momentum, epsilon, gradient] =
      operands<9>(node);
  mean = decayed(mean, gradient, decay);
  squares = decayed(squares, gradient * gradient, decay);
  velocity = velocity * momentum + gradient * rate / squareRoot(squares - mean * mean + epsilon);
  return {weights - velocity, mean, squares, velocity};
}

/// Makes up for averages that started at zero. The powers are those of their decays.
static Term unbiasedRate(Term rate, Term power1, Term power2) {
  return rate * squareRoot(1 - power2) / (1 - power1);
}

static Step adam(Node &node) {
  auto [weights, mean, squares, power1, power2, rate, decay1, decay2, epsilon, gradient] =
      operands<10>(node);
  mean = decayed(mean, gradient, decay1);
  squares = decayed(squares, gradient * gradient, decay2);
  Term direction = node.boolAttr("use_nesterov") ? decayed(mean, gradient, decay1) : mean;
  Term change = direction * unbiasedRate(rate, power1, power2) / (squareRoot(squares) + epsilon);
  return {weights - change, mean, squares};
}

static Step amsgrad(Node &node) {
  auto [weights, mean, squares, peak, power1, power2, rate, decay1, decay2, epsilon, gradient] =
      operands<11>(node);
  mean = decayed(mean, gradient, decay1);
  squares = decayed(squares, gradient * gradient, decay2);
  peak = larger(peak, squares);
  Term change = mean * unbiasedRate(rate, power1, power2) / (squareRoot(peak) + epsilon);
  return {weights - change, mean, squares, peak};
}

static Step adaMax(Node &node) {
  auto [weights, mean, peak, power1, rate, decay1, decay2, epsilon, gradient] = operands<9>(node);
  mean = decayed(mean, gradient, decay1);
  peak = larger(peak * decay2, magnitude(gradient));
  return {weights - rate / (1 - power1) * (mean / (peak + epsilon)), mean, peak};
}

template <Step (*Rule)(Node &)>
static Value lowerStep(Node &node) {
  node.ignoreAttrs({"use_locking"});
  for (auto [index, updated] : llvm::enumerate(Rule(node)))
    node.writeVariable(index, updated.value);
  return node.anyInput(0);
}

static const Lowering lowerings[] = {
    {"ApplyAdaMax", 9, lowerStep<adaMax>},
    {"ApplyAdadelta", 7, lowerStep<adadelta>},
    {"ApplyAdagrad", 4, lowerStep<adagrad>},
    {"ApplyAdagradV2", 5, lowerStep<adagradV2>},
    {"ApplyAdam", 10, lowerStep<adam>},
    {"ApplyCenteredRMSProp", 9, lowerStep<centeredRmsProp>},
    {"ApplyGradientDescent", 3, lowerStep<gradientDescent>},
    {"ApplyMomentum", 5, lowerStep<classicMomentum>},
    {"ApplyRMSProp", 8, lowerStep<rmsProp>},
    {"ResourceApplyAdaMax", 9, lowerStep<adaMax>},
    {"ResourceApplyAdadelta", 7, lowerStep<adadelta>},
    {"ResourceApplyAdagrad", 4, lowerStep<adagrad>},
    {"ResourceApplyAdagradV2", 5, lowerStep<adagradV2>},
    {"ResourceApplyAdam", 10, lowerStep<adam>},
    {"ResourceApplyAdamWithAmsgrad", 11, lowerStep<amsgrad>},
    {"ResourceApplyCenteredRMSProp", 9, lowerStep<centeredRmsProp>},
    {"ResourceApplyGradientDescent", 3, lowerStep<gradientDescent>},
    {"ResourceApplyKerasMomentum", 5, lowerStep<kerasMomentum>},
    {"ResourceApplyMomentum", 5, lowerStep<classicMomentum>},
    {"ResourceApplyRMSProp", 8, lowerStep<rmsProp>},
};

const Family tf::optimizerOps = {"Optimizers", lowerings};
