// Loops, branches, variables and other effects. Whatever crosses them is tame, so what is known of
// a term holds in every pass and call.

#include "test/random/Generator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Comparison;

constexpr int64_t mostDepth = 2;

static SmallVector<Value> valuesOf(ArrayRef<Term> terms) {
  return llvm::map_to_vector(terms, std::mem_fn(&Term::value));
}

static SmallVector<Term> termsLike(ArrayRef<Term> like, ValueRange values) {
  SmallVector<Term> terms;
  for (auto [term, value] : llvm::zip(like, values))
    terms.push_back(term.with(value));
  return terms;
}

SmallVector<Value> Generator::block(const Terms &arguments, const Terms &like) {
  llvm::SaveAndRestore outerScope(scope);
  llvm::SaveAndRestore outerIds(ids);
  llvm::SaveAndRestore outerDepth(depth, depth + 1);
  for (const Term &argument : arguments)
    offer(argument);
  addSteps(0, 4);
  SmallVector<Value> results;
  for (const Term &wanted : like) {
    auto isLike = [&](const Term &x) { return x.value.getType() == wanted.value.getType(); };
    bool takesLatest = results.empty() && !c.oneIn(4);
    Term result = takesLatest ? scope.back() : pick(isLike);
    if (!takesLatest && llvm::is_contained(results, result.value) && !c.oneIn(4))
      result =
          pick([&](const Term &x) { return isLike(x) && !llvm::is_contained(results, x.value); });
    results.push_back(
        tame(fit(result.value ? result : pick(), wanted.shape(), wanted.type())).value);
  }
  return results;
}

Generator::Terms Generator::tameTerms(const Term &first) {
  Terms terms = {tame(first)};
  c.repeat(0, 2, [&] {
    terms.push_back(tame(c.oneIn(2) ? pick() : operand(first.shape(), first.type())));
  });
  return terms;
}

Term Generator::offerAll(const Terms &like, ValueRange values) {
  Terms results = termsLike(like, values);
  for (const Term &result : llvm::reverse(results))
    offer(result);
  return results.front();
}

/// A scalar that depends on the data, and mostly holds.
Value Generator::condition(const Term &x) {
  Value bits = fit(tame(x), {}, b.getI32Type()).value;
  return b.compare(Comparison::NotEqual,
                   b.mapByType({bits, b.scalarLike(bits, 3)}, {}, "arith.andi", {}),
                   b.scalarLike(bits, 3));
}

Term Generator::loop(Term x) {
  if (depth == mostDepth)
    return {};
  Terms carried = tameTerms(x);
  int64_t count = c.among({2, 3, 1, 0});
  bool mayLeave = c.oneIn(3);
  llvm::SaveAndRestore outerPasses(passes, passes * std::max<int64_t>(count, 1));
  SmallVector<Value> inits = valuesOf(carried);
  inits.push_back(b.scalar(b.getI32Type(), 0.0));
  auto results = b.whileLoop(
      inits,
      [&](ValueRange values) {
        Value goesOn =
            b.compare(Comparison::Less, values.back(), b.scalarLike(values.back(), count));
        return mayLeave ? b.minimum(goesOn, condition(carried.front().with(values.front())))
                        : goesOn;
      },
      [&](ValueRange values) {
        Terms arguments = termsLike(carried, values);
        arguments.push_back({values.back()});
        std::ranges::reverse(arguments);
        SmallVector<Value> next = block(arguments, carried);
        next.push_back(b.add(values.back(), b.scalarLike(values.back(), 1)));
        return next;
      });
  return offerAll(carried, *results);
}

/// A recurrent layer, which takes one row of `x` in each pass and keeps all of its states.
Term Generator::recurrence(Term x) {
  if (x.size() == 0 || x.type().isInteger(1))
    return {};
  x = raised(x, 3);
  int64_t rows = x.shape().end()[-2], depth = x.shape().back(), steps = x.size() / rows / depth;
  int64_t units = c.between(1, 20);
  // The weights of many units overflow the nearest cache, and only a short sequence is affordable.
  if (c.oneIn(2)) {
    units = c.between(128, 133);
    steps = c.between(4, 6);
    rows = c.between(1, 2);
    depth = c.between(1, 9);
    x = fresh({steps, rows, depth}, b.getF32Type(), tameData(b.getF32Type()));
  }
  if (!affords(steps * rows * (depth + units) * units))
    return {};
  x = tame(x.with(b.reshape(x.value, {steps, rows, depth})));
  Data data = tameData(x.type());
  Term u = weights({depth, units}, x.type(), data), w = weights({units, units}, x.type(), data);
  Terms carried = {fresh({rows, units}, x.type(), data),
                   fresh({steps, rows, units}, x.type(), data)};
  auto results =
      b.forLoop(steps - c.oneIn(4), valuesOf(carried), [&](Value step, ValueRange values) {
        Term given = totalOf(b.matMul(b.gather(x.value, step, 0), u.value), depth, x, u);
        Term kept = totalOf(b.matMul(values[0], w.value), units, carried[0], w);
        Value next = tame(sumOf(b.add(given.value, kept.value), given, kept)).value;
        return SmallVector<Value>{
            next, b.scatter(values[1], b.reshape(step, 1), b.reshape(next, {1, rows, units}))};
      });
  return offerAll(carried, *results);
}

Term Generator::branch(Term x) {
  if (depth == mostDepth)
    return {};
  Terms like = tameTerms(x);
  int64_t count = c.among({2, 2, 3, 1});
  Value index = c.oneIn(2) ? condition(pick()) : input({}, b.getI32Type(), {-1, count}).value;
  return offerAll(like, *b.branch(index, count, [&](int64_t) { return block({}, like); }));
}

Generator::Variable Generator::variableFor(const Term &x) {
  if (!variables.empty() && !c.oneIn(3))
    return variables[c.between(0, variables.size() - 1)];
  Data data = tameData(x.type());
  graph::Tensor initial = fill(x.shape(), x.type(), c.oneIn(3) ? Data{0, 0} : data);
  std::string name = "v" + std::to_string(variables.size());
  OpBuilder atTop(trial.module->getBodyRegion());
  graph::VariableOp::create(atTop, b.getLoc(), name, initial.toAttribute());
  return variables.emplace_back(name, initial.type());
}

Term Generator::read(const Variable &variable) {
  return termOf(graph::ReadOp::create(b, variable.type, variable.name),
                tameData(variable.type.getElementType()));
}

/// Reads a variable, writes it, or both.
Term Generator::state(Term x) {
  Variable variable = variableFor(x);
  Term old = read(variable), next;
  switch (c.between(0, 5)) {
  case 0:
    return old;
  case 1:
    next = x;
    break;
  case 2:
    next = roll(old);
    break;
  case 3:
    next = scatter(old);
    break;
  default:
    x = fit(x, old.shape(), old.type());
    next = old.isFloat() ? sumOf(b.add(old.value, x.value), old, x) : integerArithmetic(old, x);
  }
  next = tame(fit(next.value ? next : x, old.shape(), old.type()));
  graph::WriteOp::create(b, variable.name, next.value);
  switch (c.between(0, 3)) {
  case 0:
    return next;
  case 1:
    return old;
  case 2:
    return read(variable);
  default:
    return pick();
  }
}

Term Generator::guard(Term x) {
  Value holds = condition(x);
  (void)b.check(b.maximum(holds, input({}, b.getI1Type(), {0, 1}).value),
                c.among({graph::Status::AssertionFailed, graph::Status::IndexOutOfRange}));
  return x;
}

Term Generator::echo(Term x) {
  x = convert(x, b.getF32Type());
  SmallVector<Value> inputs = {b.scalar(b.getI64Type(), x.size()), x.value};
  auto call = graph::CallOp::create(b, x.value.getType(), echoFunction, inputs,
                                    b.getStrArrayAttr({"count", "input"}));
  return x.with(call.getResult(0));
}
