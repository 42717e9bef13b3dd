// A byte has 256 values, so whatever maps make of one is known at compile time. A chain such as
// x * logistic(x) then costs one lookup.

#include "graph/Integer.h"
#include "graph/QuantizedLayers.h"
#include "passes/Passes.h"
#include "support/Pass.h"

#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

namespace {

/// A tensor whose each element follows from the same one of `source`.
struct Function {
  Value source;
  /// For each byte, read as unsigned.
  Tensor table;
  /// The scalar ops that compute it.
  int64_t cost = 0;
};

using Functions = DenseMap<Value, Function>;

} // namespace

/// As many ops as a lookup is worth.
constexpr int64_t lookupCost = 10;

static int64_t costOf(Block &body) {
  int64_t cost = 0;
  for (Operation &op : body.without_terminator())
    cost += isa<RescaleOp, LookupOp>(op) ? lookupCost : !isa<arith::ConstantOp>(op);
  return cost;
}

static bool holdsBytes(Value value) { return elementTypeOf(value).isInteger(8); }

/// Bytes that are stored anyway start a new chain.
static std::optional<Function> functionOf(Value value, const Functions &known) {
  auto found = known.find(value);
  if (found != known.end() && (!holdsBytes(value) || value.hasOneUse()))
    return found->second;
  if (!holdsBytes(value))
    return std::nullopt;
  Tensor bytes(byteValues, elementTypeOf(value));
  std::iota(bytes.elements<uint8_t>().begin(), bytes.elements<uint8_t>().end(), 0);
  return Function{value, bytes};
}

static std::optional<Function> tabulate(MapOp map, const Functions &known) {
  Function result{nullptr, Tensor(byteValues, elementTypeOf(map)), costOf(map.getBody().front())};
  SmallVector<Tensor> operands;
  for (Value input : map.getInputs()) {
    if (std::optional<Tensor> constant = Tensor::ofConstant(input)) {
      if (!constant->isSplat())
        return std::nullopt;
      operands.emplace_back(ShapeRef(), constant->elementType(), constant->bytes());
      continue;
    }
    std::optional<Function> operand = functionOf(input, known);
    if (!operand || shapeOf(input) != shapeOf(map) ||
        (result.source && result.source != operand->source))
      return std::nullopt;
    result.source = operand->source;
    result.cost = std::min(result.cost + operand->cost, lookupCost);
    operands.push_back(operand->table);
  }
  if (!result.source)
    return std::nullopt;
  ScalarFunction body(map.getBody().front());
  for (int byte : llvm::seq(byteValues))
    result.table.set(byte, body(llvm::map_to_vector(operands, [&](const Tensor &operand) {
                       return operand.get(byte % operand.size());
                     })));
  return result;
}

/// Null unless the function only adds a constant and clamps, as a ReLU or a change of sign bit
/// does.
static Value buildClamp(graph::Builder &b, const Function &function) {
  Storage from = Quantization{elementTypeOf(function.source)}.storage();
  Shape values = function.table.integers();
  auto at = [&](int64_t x) { return values[uint8_t(x)]; };
  Storage to = {function.table.elementType(), 0, at(from.least), at(from.most)};
  auto inputs = llvm::seq_inclusive(from.least, from.most);
  for (int64_t x : inputs)
    if (at(x) == to.least)
      to.zeroPoint = to.least - x;
  if (to.least > to.most || llvm::any_of(inputs, [&](int64_t x) {
        return at(x) != std::clamp(x + to.zeroPoint, to.least, to.most);
      }))
    return nullptr;
  if (to.type == from.type && to.least == from.least && to.most == from.most)
    return function.source;
  return mapIntegers(b, function.source, to.type, [&](Integers x) { return store(x[0], to); });
}

/// A very long function of a byte and of its channel, as when a photo is normalized by a division,
/// becomes a gather from a table for each channel. Null for any other map.
static Value gatherByChannel(MapOp map) {
  constexpr int64_t leastCost = 6 * lookupCost, mostChannels = 16;
  int64_t channels = rankOf(map) > 0 ? shapeOf(map).back() : 1;
  auto variables = llvm::filter_to_vector(map.getInputs(), std::not_fn(Tensor::ofConstant));
  auto isByChannel = [&](Value input) {
    return input == variables[0] || rankOf(input) == 0 ||
           elementCount(shapeOf(input).drop_back()) == 1;
  };
  if (variables.size() != 1 || !holdsBytes(variables[0]) || shapeOf(variables[0]) != shapeOf(map) ||
      channels > mostChannels || elementCount(shapeOf(map)) <= channels * byteValues ||
      costOf(map.getBody().front()) < leastCost || !llvm::all_of(map.getInputs(), isByChannel))
    return nullptr;

  graph::Builder b(map.getLoc(), map);
  Tensor table(channels * byteValues, elementTypeOf(map)), starts(channels, b.getI32Type());
  Tensor bytes = functionOf(variables[0], Functions())->table;
  auto operands = llvm::map_to_vector(map.getInputs(), Tensor::ofConstant);
  ScalarFunction body(map.getBody().front());
  for (int64_t channel : llvm::seq(channels)) {
    starts.set(channel, {.integer = channel * byteValues});
    for (int byte : llvm::seq(byteValues))
      table.set(channel * byteValues + byte,
                body(llvm::map_to_vector(
                    operands, [&](const std::optional<Tensor> &constant) -> graph::Scalar {
                      return constant ? constant->get(channel % constant->size()) : bytes.get(byte);
                    })));
  }
  Value index =
      b.convert(b.convert(variables[0], b.getIntegerType(8, /*isSigned=*/false)), b.getI32Type());
  return b.gather(b.constant(table), b.add(index, b.constant(starts)), 0);
}

std::unique_ptr<Pass> passes::createTabulatePass() {
  return makePass("tabulate", [](ModuleOp module) {
    Functions known;
    SmallVector<MapOp> costly;
    module.walk([&](MapOp map) {
      std::optional<Function> function = tabulate(map, known);
      if (!function)
        return;
      known.try_emplace(map, *function);
      if (function->cost >= lookupCost && holdsBytes(map))
        costly.push_back(map);
    });
    // Users first, so that no source has been replaced yet. Fusion drops the maps left without
    // users.
    for (MapOp map : llvm::reverse(costly)) {
      const Function &function = known.at(map);
      graph::Builder b(map.getLoc(), map);
      Value clamped = buildClamp(b, function);
      map.replaceAllUsesWith(clamped ? clamped : lookUp(b, function.source, function.table));
    }
    module.walk([](MapOp map) {
      if (Value gathered = map->use_empty() ? nullptr : gatherByChannel(map))
        map.replaceAllUsesWith(gathered);
    });
  });
}
