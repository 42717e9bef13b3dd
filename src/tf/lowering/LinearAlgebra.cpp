// Factoring matrices and solving linear systems. Each is a loop that finishes one row of all the
// matrices in a round. They work on [batch, rows, columns].

#include "tf/lowering/Gather.h"
#include "tf/lowering/Lowering.h"
#include "tf/lowering/Sorting.h"

#include "mlir/Dialect/Traits.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static Value asBatch(Node &node, Value matrices) {
  if (!matrices)
    return nullptr;
  ShapeRef shape = shapeOf(matrices);
  return node.reshape(matrices, joined(elementCount(shape.drop_back(2)), shape.take_back(2)));
}

static bool requireSquare(Node &node, Value matrices) {
  if (!node.requireRank(matrices, 2))
    return false;
  ShapeRef shape = shapeOf(matrices);
  if (holdsFloats(matrices) && shape.back() == shape.drop_back().back())
    return node.requireStorable(shape.back());
  node.refuse("its input must hold square matrices of floats, but is {0} {1}",
              formatType(elementTypeOf(matrices)), formatShape(shape));
  return false;
}

/// The entry at the scalar `index` along `dimension`, which stays with size 1.
static Value pick(Node &node, Value matrices, Value index, int64_t dimension) {
  return node.gather(matrices, node.reshape(index, {1}), dimension);
}

/// Compares each position along `dimension` with `index`.
static Value positionsThatAre(Node &node, Comparison comparison, Value index, Value matrices,
                              int64_t dimension) {
  return node.compare(comparison, node.iota(node.getI32Type(), shapeOf(matrices), dimension),
                      index);
}

static Value keepWhere(Node &node, Value condition, Value x) {
  return node.select(condition, x, node.scalarLike(x, 0));
}

/// Fills matrices like `like`, from the top or the bottom. `makeRow` sees zeros in the rows to
/// come.
static Value fillByRows(Node &node, Value like, bool fromTop,
                        function_ref<Value(Value index, Value filled)> makeRow) {
  // The rows go first, where a scatter replaces one in place.
  auto swapped = [&](Value x) { return node.transpose(x, {1, 0, 2}); };
  int64_t rows = shapeOf(like)[1];
  Value zeros = swapped(node.broadcast(node.scalarLike(like, 0), shapeOf(like)));
  auto results = node.forLoop(rows, zeros, [&](Value round, ValueRange carried) {
    Value index = fromTop ? round : node.subtract(node.scalarLike(round, rows - 1), round);
    Value row = makeRow(index, swapped(carried[0]));
    return Values{node.scatter(carried[0], node.reshape(index, {1}), swapped(row))};
  });
  return succeeded(results) ? swapped(results->front()) : nullptr;
}

/// Reads only one triangle of `matrices`.
static Value substitute(Node &node, Value matrices, Value sides, bool isLower) {
  return fillByRows(node, sides, isLower, [&](Value index, Value solution) {
    Value row = pick(node, matrices, index, 1);
    Value isSolved = positionsThatAre(node, isLower ? Comparison::Less : Comparison::Greater, index,
                                      matrices, 2);
    Value known = node.matMul(keepWhere(node, isSolved, row), solution);
    return node.divide(node.subtract(pick(node, sides, index, 1), known),
                       pick(node, row, index, 2));
  });
}

static Value lowerCholesky(Node &node) {
  if (!requireSquare(node, node.input(0)))
    return nullptr;
  if (elementCount(shapeOf(node.input(0))) == 0)
    return node.input(0);
  auto transposed = [&](Value x) { return node.transpose(x, {0, 2, 1}); };
  Value matrices = transposed(asBatch(node, node.input(0)));
  Value upper = fillByRows(node, matrices, /*fromTop=*/true, [&](Value index, Value filled) {
    Value row = node.subtract(pick(node, matrices, index, 1),
                              node.matMul(transposed(pick(node, filled, index, 2)), filled));
    return keepWhere(node, positionsThatAre(node, Comparison::GreaterEqual, index, matrices, 2),
                     node.divide(row, node.mapFloat<math::SqrtOp>(pick(node, row, index, 2))));
  });
  if (!upper)
    return nullptr;
  // A pivot that is not positive makes all later ones NaN. TensorFlow then gives NaN throughout.
  int64_t last = shapeOf(upper)[1] - 1;
  Value corner = node.sliceAlong(node.sliceAlong(upper, 1, last, 1), 2, last, 1);
  Value rows = node.iota(node.getI32Type(), shapeOf(upper), 1);
  Value failure = keepWhere(node, positionsThatAre(node, Comparison::LessEqual, rows, upper, 2),
                            node.scalarLike(upper, NAN));
  Value lower =
      node.select(node.compare(Comparison::Equal, corner, corner), transposed(upper), failure);
  return node.reshape(lower, shapeOf(node.input(0)));
}

namespace {

struct Eliminated {
  /// What lies below the diagonal has no meaning.
  Value upper;
  /// [batch, 1, rows], each negated if its round swapped two rows.
  Value signedPivots;
};

} // namespace

/// Gaussian elimination with partial pivoting. Columns beyond the square follow along.
static Eliminated eliminate(Node &node, Value matrices) {
  int64_t batch = shapeOf(matrices)[0], rows = shapeOf(matrices)[1];
  Value zeros = node.broadcast(node.scalarLike(matrices, 0), {batch, 1, rows});
  if (elementCount(shapeOf(matrices)) == 0)
    return {matrices, zeros};
  auto results = node.forLoop(rows, {matrices, zeros}, [&](Value index, ValueRange carried) {
    Value x = carried[0];
    auto rowsThatAre = [&](Comparison comparison, Value row) {
      return positionsThatAre(node, comparison, row, x, 1);
    };
    Value sizes = node.mapFloat<math::AbsFOp>(pick(node, x, index, 2));
    sizes = keepWhere(node, node.compare(Comparison::Equal, sizes, sizes), sizes);
    sizes = node.select(rowsThatAre(Comparison::Less, index), node.scalarLike(x, -1), sizes);
    Value best = findLargest(node, node.reshape(sizes, {batch, rows})).positions;
    Value pivotRow = gatherBatched(node, x, best, 1, 1), pivot = pick(node, pivotRow, index, 2);
    best = node.insertDimension(best, 2);

    Value moved = node.select(rowsThatAre(Comparison::Equal, best), pick(node, x, index, 1), x);
    Value factors = keepWhere(node, node.compareTo(Comparison::NotEqual, pivot, 0),
                              node.divide(pick(node, moved, index, 2), pivot));
    Value next = node.select(rowsThatAre(Comparison::Greater, index),
                             node.subtract(moved, node.multiply(factors, pivotRow)),
                             node.select(rowsThatAre(Comparison::Equal, index), pivotRow, x));
    pivot = node.select(node.compare(Comparison::Equal, best, index), pivot, node.negate(pivot));
    return Values{next, node.select(positionsThatAre(node, Comparison::Equal, index, zeros, 2),
                                    pivot, carried[1])};
  });
  return succeeded(results) ? Eliminated{(*results)[0], (*results)[1]} : Eliminated();
}

static Value solveGeneral(Node &node, Value matrices, Value sides) {
  int64_t rows = shapeOf(sides)[1], columns = shapeOf(sides)[2];
  auto [upper, pivots] = eliminate(node, node.concat({matrices, sides}, 2));
  if (failed(node.check(node.compareTo(Comparison::NotEqual, pivots, 0),
                        graph::Status::AssertionFailed)))
    return nullptr;
  return substitute(node, node.sliceAlong(upper, 2, 0, rows),
                    node.sliceAlong(upper, 2, rows, columns), /*isLower=*/false);
}

/// Calls `solver` with the first input and `sides`, as two batches of one size.
static Value solveWith(Node &node, Value sides, function_ref<Value(Value, Value)> solver) {
  Value matrices = node.input(0);
  bool isAdjoint = node.boolAttr("adjoint");
  if (!requireSquare(node, matrices) || !node.requireRank(sides, 2))
    return nullptr;
  ShapeRef left = shapeOf(matrices), right = shapeOf(sides);
  SmallVector<int64_t> batch;
  if (left.back() != right.drop_back().back() || elementTypeOf(matrices) != elementTypeOf(sides) ||
      !OpTrait::util::getBroadcastedShape(left.drop_back(2), right.drop_back(2), batch))
    return node.refuse("the right-hand sides {0} do not fit the matrices {1}", formatShape(right),
                       formatShape(left));
  Shape shape = joined(batch, right.take_back(2));
  sides = asBatch(node, node.broadcast(sides, shape));
  matrices = asBatch(node, node.broadcast(matrices, joined(batch, left.take_back(2))));
  if (isAdjoint)
    matrices = node.transpose(matrices, {0, 2, 1});
  if (!sides || !matrices)
    return nullptr;
  return node.reshape(elementCount(shape) == 0 ? sides : solver(matrices, sides), shape);
}

static Value lowerTriangularSolve(Node &node) {
  bool isLower = node.boolAttr("lower", true) != node.boolAttr("adjoint");
  return solveWith(node, node.input(1), [&](Value matrices, Value sides) {
    return substitute(node, matrices, sides, isLower);
  });
}

static Value solveFor(Node &node, Value sides) {
  return solveWith(node, sides, std::bind_front(solveGeneral, std::ref(node)));
}

static Value lowerSolve(Node &node) { return solveFor(node, node.input(1)); }

static Value lowerInverse(Node &node) {
  Value x = node.input(0);
  if (!requireSquare(node, x))
    return nullptr;
  Value rows = node.iota(node.getI32Type(), shapeOf(x), rankOf(x) - 2);
  Value isDiagonal = positionsThatAre(node, Comparison::Equal, rows, x, rankOf(x) - 1);
  return solveFor(node, node.convert(isDiagonal, elementTypeOf(x)));
}

/// The sign of each determinant, and the logarithm of its size.
static Values lowerLogDeterminant(Node &node) {
  Value x = node.input(0);
  if (!requireSquare(node, x))
    return {nullptr, nullptr};
  Value pivots = eliminate(node, asBatch(node, x)).signedPivots;
  Value sizes = node.mapFloat<math::AbsFOp>(pivots);
  Value signs = keepWhere(node, node.compareTo(Comparison::NotEqual, pivots, 0),
                          node.mapFloat<math::CopySignOp>({node.scalarLike(x, 1), pivots}));
  auto total = [&](Combiner combiner, Value terms) {
    return node.reshape(node.reduce(combiner, terms, 2), shapeOf(x).drop_back(2));
  };
  return {total(Combiner::Multiply, signs),
          total(Combiner::Add, node.mapFloat<math::LogOp>(sizes))};
}

/// A product of the pivots could overflow on the way.
static Value lowerDeterminant(Node &node) {
  Values parts = lowerLogDeterminant(node);
  return node.multiply(parts[0], node.mapFloat<math::ExpOp>(parts[1]));
}

static constexpr StringLiteral logDeterminantOutputs[] = {"sign", "log_abs_determinant"};

static const Lowering lowerings[] = {
    {"Cholesky", 1, lowerCholesky},
    {"LogMatrixDeterminant", 1, lowerLogDeterminant, logDeterminantOutputs},
    {"MatrixDeterminant", 1, lowerDeterminant},
    {"MatrixInverse", 1, lowerInverse},
    {"MatrixSolve", 2, lowerSolve},
    {"MatrixTriangularSolve", 2, lowerTriangularSolve},
};

const Family tf::linearAlgebraOps = {"Linear algebra", lowerings};
