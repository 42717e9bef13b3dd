// Ops that put elements at positions which may depend on the data.

#include "graph/Interpreter.h"
#include "tf/lowering/Indices.h"
#include "tf/lowering/Lowering.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

namespace {

/// What an update does to the element that it meets.
enum class Update { Replace, Add, Subtract, Multiply, Maximum, Minimum };

} // namespace

/// `updates` has a row for each of `positions`, which may have any shape, or is a scalar.
static Value updateRows(Node &node, Update kind, Value rows, Value positions, Value updates) {
  if (!node.requireRank(rows, 1) || !positions || !updates)
    return nullptr;
  ShapeRef row = shapeOf(rows).drop_front();
  Shape expected = joined(shapeOf(positions), row);
  if (rankOf(updates) != 0 && !shapeOf(updates).equals(expected))
    return node.refuse("its updates have the shape {0}, but its indices need {1}",
                       formatShape(shapeOf(updates)), formatShape(expected));
  int64_t count = elementCount(shapeOf(positions));
  if (count == 0)
    return rows;
  updates = node.broadcast(kind == Update::Subtract ? node.negate(updates) : updates, expected);
  static constexpr std::optional<Combiner> combiners[] = {
      {}, Combiner::Add, Combiner::Add, Combiner::Multiply, Combiner::Maximum, Combiner::Minimum};
  return node.scatter(rows, node.reshape(positions, count),
                      node.reshape(updates, joined(count, row)), combiners[int(kind)]);
}

static Value updateAtTuples(Node &node, Update kind, Value table, Value tuples, Value updates) {
  if (!node.requireRank(tuples, 2))
    return nullptr;
  std::optional<IndexedRows> indexed = resolveTuples(node, table, tuples);
  if (!indexed)
    return nullptr;
  return node.reshape(updateRows(node, kind, indexed->rows, indexed->positions, updates),
                      shapeOf(table));
}

static Value lowerScatterNd(Node &node) {
  Value zeros = node.broadcast(node.scalarLike(node.input(1), 0), node.knownIntegers(2));
  // Booleans add as a logical or.
  Update kind = elementTypeOf(node.input(1)).isInteger(1) ? Update::Maximum : Update::Add;
  return zeros ? updateAtTuples(node, kind, zeros, node.input(0), node.input(1)) : nullptr;
}

template <Update Kind>
static Value lowerTensorScatter(Node &node) {
  return updateAtTuples(node, Kind, node.input(0), node.input(1), node.input(2));
}

template <Update Kind>
static Value lowerVariableScatter(Node &node) {
  node.ignoreAttrs({"use_locking"});
  Value rows = node.input(0);
  if (!node.requireRank(rows, 1))
    return nullptr;
  Value positions = checkIndices(node, node.input(1), shapeOf(rows).front());
  return node.writeVariable(0, updateRows(node, Kind, rows, positions, node.input(2)));
}

template <Update Kind>
static Value lowerVariableScatterNd(Node &node) {
  node.ignoreAttrs({"use_locking"});
  return node.writeVariable(0, lowerTensorScatter<Kind>(node));
}

/// Later inputs win, and a row that no index names is zero.
static Value lowerDynamicStitch(Node &node) {
  size_t count = node.intAttr("N", node.source()->getNumOperands() / 2);
  if (2 * count != node.inputs().size() ||
      !node.requireRank(node.input(count), rankOf(node.input(0))))
    return node.refuse("it needs a tensor of data for each tensor of indices");
  int64_t rows = 0;
  for (size_t part : llvm::seq(count))
    for (int64_t index : node.knownIntegers(part))
      rows = std::max(rows, index + 1);
  ShapeRef row = shapeOf(node.input(count)).drop_front(rankOf(node.input(0)));
  Value merged = node.broadcast(node.scalarLike(node.input(count), 0), joined(rows, row));
  for (size_t part : llvm::seq(count))
    merged = updateRows(node, Update::Replace, merged, checkIndices(node, node.input(part), rows),
                        node.input(count + part));
  return merged;
}

//===----------------------------------------------------------------------===//
// Segments and counts
//===----------------------------------------------------------------------===//

/// Combines the rows of `data` into `count` rows that start as `initial`.
static Value combineSegments(Node &node, Update kind, Value data, Value ids, int64_t count,
                             Value initial) {
  if (!ids || !node.requireRank(data, rankOf(ids)))
    return nullptr;
  Value rows = node.broadcast(initial, joined(count, shapeOf(data).drop_front(rankOf(ids))));
  return updateRows(node, kind, rows, ids, data);
}

/// What leaves any element of `type` as it is.
static graph::Scalar neutralFor(Update kind, Type type) {
  if (kind == Update::Maximum || kind == Update::Minimum)
    return graph::identityOf(kind == Update::Maximum ? Combiner::Maximum : Combiner::Minimum, type);
  return graph::identityOf(kind == Update::Multiply ? Combiner::Multiply : Combiner::Add, type);
}

/// Rows with a negative id are dropped. An empty segment's extreme is the farthest finite number.
template <Update Kind>
static Value lowerUnsortedSegment(Node &node) {
  int64_t count = node.knownInteger(2);
  Value ids = widenIndices(node, node.input(1), count);
  (void)node.check(node.compareTo(Comparison::Less, ids, count), graph::Status::IndexOutOfRange);
  Type type = elementTypeOf(node.input(0));
  graph::Scalar initial = neutralFor(Kind, type);
  if (auto real = dyn_cast<FloatType>(type); real && std::isinf(initial.real))
    initial.real =
        APFloat::getLargest(real.getFloatSemantics(), initial.real < 0).convertToDouble();
  return combineSegments(node, Kind, node.input(0), ids, count, node.scalar(type, initial));
}

/// The last id decides the result's shape. An empty segment gives 1 for a product, and else 0.
template <Update Kind, bool IsMean = false>
static Value lowerSegment(Node &node) {
  Value data = node.input(0);
  Shape ids = node.knownIntegers(1);
  if (!llvm::is_sorted(ids) || (!ids.empty() && ids.front() < 0))
    return node.refuse("its segment ids must be sorted, and not negative");
  int64_t count = ids.empty() ? 0 : ids.back() + 1;
  if (!node.requireRank(node.input(1), 1, 1) || !node.requireStorable(count))
    return nullptr;
  Type type = elementTypeOf(data);
  Value combined = combineSegments(node, Kind, data, node.input(1), count,
                                   node.scalar(type, neutralFor(Kind, type)));
  if (!combined || Kind == Update::Multiply)
    return combined;
  Shape sizes(count, 0), shape = withSize(Shape(rankOf(data), 1), 0, count);
  for (int64_t id : ids)
    ++sizes[id];
  if (IsMean)
    combined = node.divide(combined, node.integers(type, shape, sizes));
  return node.select(node.integers(node.getI64Type(), shape, sizes), combined,
                     node.scalarLike(data, 0));
}

/// Counts the values in each of `rows` parts of the input. Those beyond the bins are dropped.
static Value countValues(Node &node, int64_t rows, bool isBinary) {
  int64_t bins = node.knownInteger(1), count = elementCount(shapeOf(node.input(0)));
  if (!graph::isWithinLimits({rows, bins}))
    return node.refuse("it cannot have {0} bins", bins);
  Value values = widenIndices(node, node.input(0), rows * bins), weights = node.input(2);
  if (!values)
    return nullptr;
  (void)node.check(node.compareTo(Comparison::GreaterEqual, values, 0),
                   graph::Status::IndexOutOfRange);
  values = node.reshape(values, {rows, rows == 0 ? 0 : count / rows});
  Value starts = node.scale(node.iota(elementTypeOf(values), {rows, 1}, 0), bins);
  Value positions = node.select(node.compareTo(Comparison::Less, values, bins),
                                node.add(values, starts), node.scalarLike(values, -1));
  bool isWeighted = !isBinary && elementCount(shapeOf(weights)) > 0;
  Value amounts = isWeighted ? node.reshape(weights, shapeOf(values)) : node.scalarLike(weights, 1);
  return updateRows(node, isBinary ? Update::Replace : Update::Add,
                    node.broadcast(node.scalarLike(weights, 0), rows * bins), positions, amounts);
}

static Value lowerBincount(Node &node) { return countValues(node, 1, false); }

static Value lowerDenseBincount(Node &node) {
  if (!node.requireRank(node.input(0), 0, 2))
    return nullptr;
  ShapeRef batch = shapeOf(node.input(0)).take_front(rankOf(node.input(0)) == 2 ? 1 : 0);
  return node.reshape(countValues(node, elementCount(batch), node.boolAttr("binary_output")),
                      joined(batch, node.knownInteger(1)));
}

static const Lowering lowerings[] = {
    {"Bincount", 3, lowerBincount},
    {"DenseBincount", 3, lowerDenseBincount},
    {"DynamicStitch", atLeast(2), lowerDynamicStitch},
    {"ResourceScatterAdd", 3, lowerVariableScatter<Update::Add>},
    {"ResourceScatterMax", 3, lowerVariableScatter<Update::Maximum>},
    {"ResourceScatterMin", 3, lowerVariableScatter<Update::Minimum>},
    {"ResourceScatterMul", 3, lowerVariableScatter<Update::Multiply>},
    {"ResourceScatterNdAdd", 3, lowerVariableScatterNd<Update::Add>},
    {"ResourceScatterNdMax", 3, lowerVariableScatterNd<Update::Maximum>},
    {"ResourceScatterNdMin", 3, lowerVariableScatterNd<Update::Minimum>},
    {"ResourceScatterNdSub", 3, lowerVariableScatterNd<Update::Subtract>},
    {"ResourceScatterNdUpdate", 3, lowerVariableScatterNd<Update::Replace>},
    {"ResourceScatterSub", 3, lowerVariableScatter<Update::Subtract>},
    {"ResourceScatterUpdate", 3, lowerVariableScatter<Update::Replace>},
    {"ScatterAdd", 3, lowerVariableScatter<Update::Add>},
    {"ScatterMax", 3, lowerVariableScatter<Update::Maximum>},
    {"ScatterMin", 3, lowerVariableScatter<Update::Minimum>},
    {"ScatterMul", 3, lowerVariableScatter<Update::Multiply>},
    {"ScatterNd", 3, lowerScatterNd},
    {"ScatterNdAdd", 3, lowerVariableScatterNd<Update::Add>},
    {"ScatterNdMax", 3, lowerVariableScatterNd<Update::Maximum>},
    {"ScatterNdMin", 3, lowerVariableScatterNd<Update::Minimum>},
    {"ScatterNdSub", 3, lowerVariableScatterNd<Update::Subtract>},
    {"ScatterNdUpdate", 3, lowerVariableScatterNd<Update::Replace>},
    {"ScatterSub", 3, lowerVariableScatter<Update::Subtract>},
    {"ScatterUpdate", 3, lowerVariableScatter<Update::Replace>},
    {"SegmentMax", 2, lowerSegment<Update::Maximum>},
    {"SegmentMean", 2, lowerSegment<Update::Add, true>},
    {"SegmentMin", 2, lowerSegment<Update::Minimum>},
    {"SegmentProd", 2, lowerSegment<Update::Multiply>},
    {"SegmentSum", 2, lowerSegment<Update::Add>},
    {"TensorScatterAdd", 3, lowerTensorScatter<Update::Add>},
    {"TensorScatterMax", 3, lowerTensorScatter<Update::Maximum>},
    {"TensorScatterMin", 3, lowerTensorScatter<Update::Minimum>},
    {"TensorScatterSub", 3, lowerTensorScatter<Update::Subtract>},
    {"TensorScatterUpdate", 3, lowerTensorScatter<Update::Replace>},
    {"UnsortedSegmentMax", 3, lowerUnsortedSegment<Update::Maximum>},
    {"UnsortedSegmentMin", 3, lowerUnsortedSegment<Update::Minimum>},
    {"UnsortedSegmentProd", 3, lowerUnsortedSegment<Update::Multiply>},
    {"UnsortedSegmentSum", 3, lowerUnsortedSegment<Update::Add>},
};

const Family tf::scatterOps = {"Scattering and segments", lowerings};
