// Ops that keep some elements of their input, so that their result's length depends on the data.

#include "tf/lowering/Bounded.h"
#include "tf/lowering/Delegate.h"
#include "tf/lowering/Lowering.h"
#include "tf/lowering/Sorting.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

/// For each element of a vector of booleans, how many before it are true.
static Value countBefore(Node &node, Value truths) {
  Type type = node.getI32Type();
  return lowerAs(node, "Cumsum", {node.convert(truths, type), node.scalar(type, 0.0)},
                 {{"exclusive", node.getBoolAttr(true)}})
      .front();
}

/// Moves each element of `values` that is `kept` to its place in `places`.
static Bounded compact(Node &node, Value values, Value kept, Value places) {
  if (!values)
    return {};
  Value zeros = node.broadcast(node.scalarLike(values, 0), shapeOf(values));
  Value count = node.reduce(Combiner::Add, node.convert(kept, node.getI32Type()), 0);
  places = node.select(kept, places, node.scalarLike(places, -1));
  return {node.scatter(zeros, places, values), node.reshape(count, {})};
}

static Value lowerWhere(Node &node) {
  Bounded x = boundedInput(node, 0);
  ShapeRef shape = shapeOf(x.rows);
  int64_t size = elementCount(shape), rank = shape.size();
  Value truths = fillPadding(node, x, node.scalarLike(x.rows, 0));
  truths = node.reshape(node.convert(truths, node.getI1Type()), size);
  Type type = node.getI32Type();
  auto [positions, count] =
      compact(node, node.iota(type, size, 0), truths, countBefore(node, truths));
  Value coordinates = node.insertDimension(positions, 1);
  if (rank != 1) {
    Value strides = node.integers(type, rank, rowMajorStrides(shape));
    coordinates = node.mapByType({coordinates, strides}, {}, "arith.divui", {});
    coordinates =
        node.mapByType({coordinates, node.integers(type, rank, shape)}, {}, "arith.remui", {});
  }
  return asValue(node, {node.convert(coordinates, node.getI64Type()), count});
}

/// For each element of a vector, the first position that holds its value. NaN equals only itself.
static Value findFirstOccurrences(Node &node, Value x) {
  int64_t size = shapeOf(x)[0];
  Value positions = node.iota(node.getI32Type(), size, 0);
  if (size < 2)
    return positions;
  Value isNumber = node.compare(Comparison::Equal, x, x);
  Value keys = node.select(isNumber, x, node.scalarLike(x, 0));
  Ranked sorted = findLargest(node, node.insertDimension(keys, 0), size);
  Value values = node.reshape(sorted.values, size);
  Value next =
      node.concat({node.sliceAlong(values, 0, 1, size - 1), node.sliceAlong(values, 0, 0, 1)}, 0);
  Value groups = countBefore(node, node.compare(Comparison::NotEqual, values, next));
  groups = node.scatter(positions, node.reshape(sorted.positions, size), groups);

  Value beyond = node.broadcast(node.scalarLike(positions, size), size);
  Value firsts =
      node.scatter(beyond, groups, node.select(isNumber, positions, beyond), Combiner::Minimum);
  return node.select(isNumber, node.gather(firsts, groups, 0), positions);
}

/// The values in the order of their first occurrence, each input's index among them, and their
/// counts.
static Values lowerUnique(Node &node) {
  Value x = node.input(0);
  if (!node.requireRank(x, 1, 1))
    return {};
  Type type = node.typeAttr("out_idx", node.getI32Type());
  Value firsts = findFirstOccurrences(node, x);
  Value isFirst =
      node.compare(Comparison::Equal, firsts, node.iota(node.getI32Type(), shapeOf(x), 0));
  Value places = countBefore(node, isFirst), indices = node.gather(places, firsts, 0);
  Bounded unique = compact(node, x, isFirst, places);
  auto filled = [&](double value) { return node.broadcast(node.scalar(type, value), shapeOf(x)); };
  Value counts = node.scatter(filled(0), indices, filled(1), Combiner::Add);
  return {asValue(node, unique), node.convert(indices, type),
          asValue(node, {counts, unique.length})};
}

static constexpr StringLiteral uniqueOutputs[] = {"y", "idx", "count"};

static const Lowering lowerings[] = {
    {"Unique", 1, lowerUnique, ArrayRef(uniqueOutputs, 2)},
    {"UniqueWithCounts", 1, lowerUnique, uniqueOutputs},
    {"Where", 1, lowerWhere},
};

const Family tf::filteringOps = {"Filtering", lowerings};
