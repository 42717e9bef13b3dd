// Products with small matrices that are known at compile time. Their zeros cost nothing, their ones
// no multiplication, and two rows or columns that differ only in their signs share their work.

#include "kernels/layers/Kernel.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

using Line = SmallVector<double, 8>;

/// `sum + factor * x`, where a null sum is zero.
static Value addTerm(Kernel &kernel, Value sum, double factor, Value x) {
  Type type = kernel.layer.getValueType();
  bool isFloat = isa<FloatType>(type);
  if (factor == 1)
    return sum ? kernel.combine(graph::Combiner::Add, type, sum, x) : x;
  if (factor == -1 && sum)
    return isFloat ? Value(arith::SubFOp::create(kernel, sum, x))
                   : arith::SubIOp::create(kernel, sum, x);
  Value factors = kernel.splat(type, {factor, isFloat ? 0 : int64_t(factor)});
  return sum ? kernel.multiplyAdd(x, factors, sum)
             : kernel.combine(graph::Combiner::Multiply, type, x, factors);
}

static Value addTerms(Kernel &kernel, const Line &factors, ValueRange terms) {
  Value sum;
  for (bool takesOnes : {true, false})
    for (auto [factor, x] : llvm::zip_equal(factors, terms))
      if (factor != 0 && (factor == 1) == takesOnes)
        sum = addTerm(kernel, sum, factor, x);
  return sum ? sum : kernel.splat(kernel.layer.getValueType(), {});
}

/// If two lines differ only in some signs, and have enough entries to repay it, replaces them by
/// their mean and half their difference.
static bool partSigns(Line &first, Line &second) {
  auto haveOneSize = [](double a, double b) { return std::abs(a) == std::abs(b); };
  if (!std::ranges::equal(first, second, haveOneSize) ||
      std::ssize(first) - llvm::count(first, 0) < 3)
    return false;
  for (auto [a, b] : llvm::zip(first, second))
    std::tie(a, b) = a == b ? std::pair(a, 0.0) : std::pair(0.0, a);
  return true;
}

static void addAndSubtract(Kernel &kernel, Value &a, Value &b) {
  std::tie(a, b) = std::tuple{addTerm(kernel, a, 1, b), addTerm(kernel, a, -1, b)};
}

static Values multiply(Kernel &kernel, ArrayRef<double> matrix, Values terms) {
  SmallVector<Line> columns(terms.size()), rows(matrix.size() / terms.size());
  for (auto [index, entry] : llvm::enumerate(matrix))
    columns[index % terms.size()].push_back(entry);
  for (size_t column = 0; column + 1 < columns.size(); ++column)
    if (partSigns(columns[column], columns[column + 1]))
      addAndSubtract(kernel, terms[column], terms[column + 1]);
  for (const Line &column : columns)
    for (auto [row, entry] : llvm::zip(rows, column))
      row.push_back(entry);

  Values sums;
  for (size_t row = 0; row < rows.size(); row = sums.size()) {
    bool isParted = row + 1 < rows.size() && partSigns(rows[row], rows[row + 1]);
    sums.push_back(addTerms(kernel, rows[row], terms));
    if (isParted) {
      sums.push_back(addTerms(kernel, rows[row + 1], terms));
      addAndSubtract(kernel, sums[row], sums[row + 1]);
    }
  }
  return sums;
}

void kernels::forEachTransformedRow(Kernel &kernel, const Tile &tile,
                                    function_ref<void(const Tile &, const Values &)> finish) {
  Cursor input = kernel.atTile(kernel.inputs[0], tile);
  int64_t down = kernel.pixelDimension() - 1, across = kernel.pixelDimension();
  // For each row and each vector, what the first matrix makes of each column.
  SmallVector<SmallVector<Values>> rows(kernel.output.shape[down],
                                        SmallVector<Values>(tile.vectors));
  for (int64_t value : llvm::seq(input.shape[across] * tile.vectors)) {
    Values terms = llvm::map_to_vector(llvm::seq(input.shape[down]), [&](int64_t row) {
      return kernel.loadValue(kernel.advance(input, row * input.strides[down]), tile, value);
    });
    for (auto [row, sum] : llvm::zip(rows, multiply(kernel, kernel.layer.getMatrix(0), terms)))
      row[value % tile.vectors].push_back(sum);
  }
  for (auto [number, row] : llvm::enumerate(rows)) {
    Values values(tile.size());
    for (auto [vector, terms] : llvm::enumerate(row))
      for (auto [pixel, sum] : llvm::enumerate(multiply(kernel, kernel.layer.getMatrix(1), terms)))
        values[pixel * tile.vectors + vector] = sum;
    Tile part = tile;
    part.position[down] = kernel.index(number);
    finish(part, values);
  }
}
