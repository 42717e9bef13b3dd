// Loops, branches and variables, above all the ways in which an update in place could go wrong.

#include "test/unit/kernels/Suite.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Combiner;
using graph::Comparison;
using Outputs = SmallVector<Value>;

namespace {

/// Builds seeded programs on square matrices, which stay bounded however they are combined.
class RandomProgram {
public:
  explicit RandomProgram(Suite &suite) : s(suite), b(suite.b) {}

  /// Extends `values` by a few statements, and picks `count` results.
  Outputs block(Outputs values, int depth, size_t count) {
    for (int64_t left = s.between(2, 6); left > 0; --left)
      values.append(statement(values, depth));
    return pick(values, count);
  }

  static constexpr int64_t side = 9;

private:
  Outputs pick(const Outputs &values, size_t count) {
    Outputs picked;
    // Mostly recent ones, so that the program hangs together.
    while (picked.size() < count)
      picked.push_back(
          values[std::max(s.between(0, values.size() - 1), s.between(0, values.size() - 1))]);
    return picked;
  }
  Value half(Value x) { return b.multiply(x, b.scalarLike(x, 0.5)); }
  Value row(int64_t index) { return b.integers(b.getI32Type(), 1, index); }

  Outputs statement(const Outputs &values, int depth) {
    Outputs x = pick(values, 2);
    StringRef variable = s.between(0, 1) ? "first" : "second";
    switch (s.between(0, depth > 0 ? 8 : 6)) {
    case 0:
      return {half(b.subtract(x[0], x[1]))};
    case 1:
      return {b.multiply(b.matMul(x[0], x[1]), b.scalarLike(x[0], 1.0 / side))};
    case 2:
      return {b.transpose(x[0], {1, 0})};
    case 3:
      return {
          b.concat({b.slice(x[0], {1, 0}, {side - 1, side}), half(b.gather(x[1], row(2), 0))}, 0)};
    case 4:
      return {b.scatter(x[0], row(s.between(0, side - 1)), b.slice(x[1], {4, 0}, {1, side}))};
    case 5:
      return {s.read(variable, {side, side})};
    case 6: {
      Value old = s.read(variable, {side, side});
      graph::WriteOp::create(b, variable, s.between(0, 1) ? x[0] : half(b.add(old, x[0])));
      return {old};
    }
    case 7:
      return *b.forLoop(s.between(0, 3), x, [&](Value, ValueRange carried) {
        Outputs inside = values;
        llvm::append_range(inside, carried);
        return block(inside, depth - 1, carried.size());
      });
    default:
      // The inputs' signs are exact, as those of computed values would not be.
      Value corner = b.slice(values[0], {s.between(0, side - 1), 0}, {1, 1});
      return *b.branch(b.compare(Comparison::Less, corner, b.scalarLike(corner, 0)), 2,
                       [&](int64_t) { return block(values, depth - 1, 2); });
    }
  }

  Suite &s;
  graph::Builder &b;
};

} // namespace

static void addFailingWrites(Suite &s) {
  graph::Builder &b = s.b;
  // A write before a failed check stays, and one after it never happens, wherever its value is
  // made.
  s.add("fails_midway", [&]() -> Outputs {
    Value x = s.input(20);
    Value early = b.add(s.read("early", 20), x), late = b.add(s.read("late", 20), x);
    graph::WriteOp::create(b, "early", early);
    (void)b.check(b.compare(Comparison::Greater, late, b.scalarLike(x, 9)),
                  graph::Status::AssertionFailed);
    graph::WriteOp::create(b, "late", late);
    return {};
  });
  s.add("after_failing", [&]() -> Outputs { return {s.read("early", 20), s.read("late", 20)}; });
}

/// Cells whose weights overflow the nearest cache, so that their steps go in pairs.
static void addLargeCells(Suite &s) {
  graph::Builder &b = s.b;
  constexpr int64_t units = 107, inputs = 10;
  auto squash = [&](Value x) {
    return b.mapFloat<math::TanhOp>(b.multiply(x, b.scalarLike(x, 0.1)));
  };
  auto gate = [&](Value sums, int64_t number) {
    return squash(b.slice(sums, {0, number * units}, {1, units}));
  };
  for (int64_t steps : {4, 7}) {
    s.add("cell_of_one_product", [&]() -> Outputs {
      Value sequence = s.input({steps, 1, inputs}), w = s.weights({inputs + units, 4 * units});
      Value bias = s.weights(4 * units);
      return *b.forLoop(
          steps, {s.input({1, units}), s.input({1, units}), s.input({steps, units})},
          [&](Value step, ValueRange x) {
            Value sums = b.add(b.matMul(b.concat({b.gather(sequence, step, 0), x[0]}, 1), w), bias);
            Value cell =
                b.add(b.multiply(gate(sums, 2), x[1]), b.multiply(gate(sums, 0), gate(sums, 3)));
            Value kept = b.scatter(x[2], b.reshape(step, 1), cell);
            return Outputs{b.multiply(gate(sums, 1), cell), cell, kept};
          });
    });
    s.add("masked_cell_of_three_products", [&]() -> Outputs {
      Value sequence = s.input({steps, 1, inputs}), mask = s.input({steps, 1, 1});
      Value u = s.weights({inputs, units});
      Outputs w = {s.weights({units, units}), s.weights({units, units}), s.weights({units, units})};
      return *b.forLoop(
          steps, {s.input({1, units}), s.input({1, units})}, [&](Value step, ValueRange x) {
            auto recurrent = [&](int number) { return squash(b.matMul(x[0], w[number])); };
            Value given = b.matMul(b.gather(sequence, step, 0), u);
            Value next = b.add(b.multiply(recurrent(0), squash(given)),
                               b.subtract(recurrent(1), recurrent(2)));
            Value isKept =
                b.compare(Comparison::Less, b.gather(mask, step, 0), b.scalarLike(mask, -0.5));
            return Outputs{b.select(isKept, x[0], next), x[0]};
          });
    });
  }
}

void test::addControlFlow(Suite &s) {
  graph::Builder &b = s.b;
  s.add("until_small", [&]() -> Outputs {
    return *b.whileLoop(
        {s.input(30), b.scalar(b.getI32Type(), 0.0)},
        [&](ValueRange x) {
          return b.compare(Comparison::Greater, b.reduce(Combiner::Maximum, x[0], 0),
                           b.scalarLike(x[0], 0.01));
        },
        [&](ValueRange x) {
          return Outputs{b.multiply(x[0], b.scalarLike(x[0], 0.5)),
                         b.add(x[1], b.scalarLike(x[1], 1))};
        });
  });
  s.add("swapped", [&]() -> Outputs {
    return *b.forLoop(3, {s.input(11), s.input(11)},
                      [&](Value, ValueRange x) { return Outputs{x[1], x[0]}; });
  });
  s.add("recurrent", [&]() -> Outputs {
    Value sequence = s.input({12, 1, 10}), u = s.weights({10, 24}), w = s.weights({24, 24});
    return *b.forLoop(12, {s.input({1, 24}), s.input({12, 24})}, [&](Value step, ValueRange x) {
      Value sum = b.add(b.matMul(b.gather(sequence, step, 0), u), b.matMul(x[0], w));
      Value state = b.mapFloat<math::TanhOp>(b.multiply(sum, b.scalarLike(sum, 0.2)));
      return Outputs{state, b.scatter(x[1], b.reshape(step, 1), state)};
    });
  });
  for (int64_t index : {-1, 0, 1, 2, 3})
    s.add("case", [&]() -> Outputs {
      Value x = s.input(5),
            choice = s.inputOf(*graph::Tensor::ofConstant(b.integers(b.getI32Type(), {}, index)));
      return *b.branch(choice, 3,
                       [&](int64_t number) { return Outputs{b.add(x, b.scalarLike(x, number))}; });
    });
  addLargeCells(s);
  addFailingWrites(s);
  for (int round = 0; round < 30; ++round)
    s.add("random", [&] {
      Shape shape(2, RandomProgram::side);
      return RandomProgram(s).block({s.input(shape), s.input(shape)}, 2, 3);
    });
}
