// A map that sums the results of many layers, as a network's skip connections end, would keep them
// all until the last is made. Each part of it goes as early as it can, where that frees a tensor.

#include "graph/Builder.h"
#include "passes/Cone.h"
#include "schedule/Goal.h"
#include "schedule/Ops.h"
#include "schedule/Passes.h"
#include "support/Pass.h"
#include "targets/Target.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

/// The op after which `map` alone keeps its `input`. Null for a constant or a smaller tensor, and
/// for one that outlives the map.
static Operation *keptSince(Value input, MapOp map) {
  Block *block = map->getBlock();
  Operation *last = input.getDefiningOp();
  if (!isa_and_present<MapOp, MatMulOp, ConvOp, ReshapeOp>(last) || last->getBlock() != block ||
      shapeOf(input) != shapeOf(map))
    return nullptr;
  for (Operation *user : input.getUsers())
    if (user = block->findAncestorOpInBlock(*user); user != map && last->isBeforeInBlock(user))
      last = user;
  return last->isBeforeInBlock(map) ? last : nullptr;
}

static bool hasProductBetween(Operation *first, Operation *last) {
  return std::any_of(std::next(first->getIterator()), last->getIterator(),
                     [](Operation &op) { return isa<MatMulOp, ConvOp>(op); });
}

static void advance(MapOp map, int64_t cacheBytes) {
  Block &body = map.getBody().front();
  llvm::MapVector<Value, Value> known;
  DenseMap<Value, Operation *> since;
  int64_t keptBytes = 0;
  for (auto [argument, input] : llvm::zip(body.getArguments(), map.getInputs())) {
    known[argument] = input;
    if (Operation *last = keptSince(input, map); last && argument.hasOneUse()) {
      since[argument] = last;
      keptBytes += schedule::byteSizeOf(input);
    }
  }
  // Each part takes one more pass over memory.
  constexpr size_t leastKept = 4;
  if (since.size() < leastKept || keptBytes <= cacheBytes)
    return;

  graph::Builder b(map.getLoc(), map);
  for (Operation &op : body.without_terminator()) {
    if (!isa<arith::AddFOp, arith::AddIOp>(op) || !op.hasOneUse())
      continue;
    Operation *one = since.lookup(op.getOperand(0)), *other = since.lookup(op.getOperand(1));
    if (!one || !other)
      continue;
    Operation *last = one->isBeforeInBlock(other) ? other : one;
    if (!hasProductBetween(last, map))
      continue;
    Value sum = op.getResult(0);
    b.setInsertionPointAfter(last);
    Value tensor = passes::mapOf(b, sum, elementTypeOf(known[op.getOperand(0)]), known);
    known[sum] = tensor;
    since[sum] = tensor.getDefiningOp();
  }
  if (known.size() == body.getNumArguments())
    return;
  b.setInsertionPoint(map);
  map.replaceAllUsesWith(
      passes::mapOf(b, body.getTerminator()->getOperand(0), elementTypeOf(map), known));
  map.erase();
}

std::unique_ptr<Pass> schedule::createAdvanceSumsPass(const targets::Target &target) {
  return makePass("advance-sums", [&target](ModuleOp module) {
    int64_t cacheBytes = goalOf(module) == Goal::Ram ? 0 : target.tuning().l2Bytes;
    module.walk([&](MapOp map) { advance(map, cacheBytes); });
  });
}
