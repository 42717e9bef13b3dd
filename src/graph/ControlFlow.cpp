// The builder's loops and branches.

#include "graph/Builder.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

using Results = graph::Builder::Results;

static Results failOnNull(Results results) {
  return failed(results) || llvm::is_contained(*results, Value()) ? Results(failure())
                                                                  : std::move(results);
}

/// The results of `op`, if it is `complete` and valid. Otherwise it is erased.
template <typename Op>
static Results resultsOf(Op op, bool complete) {
  if (complete && succeeded(op.verifyRegions()))
    return SmallVector<Value>(op.getResults());
  op.erase();
  return failure();
}

LogicalResult graph::Builder::fill(Region &region, TypeRange arguments,
                                   function_ref<Results(ValueRange)> body) {
  InsertionGuard guard(*this);
  Location location = getLoc();
  Block *block =
      createBlock(&region, {}, arguments, SmallVector<Location>(arguments.size(), location));
  Results results = failOnNull(body(block->getArguments()));
  setLoc(location);
  if (failed(results))
    return failure();
  setInsertionPointToEnd(block);
  YieldOp::create(*this, *results);
  return success();
}

Results graph::Builder::whileLoop(ValueRange inits, function_ref<Value(ValueRange)> condition,
                                  function_ref<Results(ValueRange)> body) {
  if (llvm::is_contained(inits, Value()))
    return failure();
  auto op = WhileOp::create(*this, inits.getTypes(), inits);
  auto scalarCondition = [&](ValueRange carried) {
    return SmallVector<Value>{reshape(convert(condition(carried), getI1Type()), {})};
  };
  return resultsOf(op, succeeded(fill(op.getCondition(), inits.getTypes(), scalarCondition)) &&
                           succeeded(fill(op.getBody(), inits.getTypes(), body)));
}

Results graph::Builder::forLoop(int64_t count, ValueRange inits,
                                function_ref<Results(Value, ValueRange)> body) {
  SmallVector<Value> withCounter = inits;
  withCounter.push_back(scalar(getI32Type(), 0.0));
  Results results = whileLoop(
      withCounter,
      [&](ValueRange carried) {
        return compare(Comparison::Less, carried.back(), scalarLike(carried.back(), count));
      },
      [&](ValueRange carried) {
        Results next = body(carried.back(), carried.drop_back());
        if (succeeded(next))
          next->push_back(add(carried.back(), scalarLike(carried.back(), 1)));
        return next;
      });
  if (succeeded(results))
    results->pop_back();
  return results;
}

Results graph::Builder::branch(Value index, int64_t count, function_ref<Results(int64_t)> body) {
  index = reshape(convert(index, getI32Type()), {});
  if (!index)
    return failure();
  if (std::optional<Tensor> known = Tensor::ofConstant(index))
    return failOnNull(body(std::min<uint64_t>(known->get(0).integer, count - 1)));

  // The branches decide the result types, so they are built in an op that has none yet.
  auto draft = CaseOp::create(*this, TypeRange(), index, count);
  for (int64_t number = 0; number < count; ++number)
    if (failed(fill(draft.getBranches()[number], {}, [&](ValueRange) { return body(number); })))
      return resultsOf(draft, /*complete=*/false);
  auto op =
      CaseOp::create(*this, draft.getRegion(0).front().back().getOperandTypes(), index, count);
  for (auto [branch, built] : llvm::zip(op.getBranches(), draft.getBranches()))
    branch.takeBody(built);
  draft.erase();
  return resultsOf(op, /*complete=*/true);
}
