// Stockham's form of the Cooley-Tukey transform, which needs no reordering at the end. Between its
// stages the data is [batch, part, time, frequency]: the part is real or imaginary, and each stage
// turns a factor of the time into a factor of the frequency.
//
// The factors are near 32. That is more arithmetic than with 2 or 4, but all of it runs in the
// matmul kernel, and the data passes through memory only a few times.

#include "tf/lowering/Fourier.h"

#include "tf/lowering/ComplexMath.h"

#include <cmath>
#include <complex>
#include <numbers>

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

Value tf::tabulate(Node &node, Type type, ShapeRef shape, function_ref<double(ShapeRef)> element) {
  if (!node.requireStorable(std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies())))
    return nullptr;
  Tensor table(shape, type);
  int64_t next = 0;
  forEachIndex(shape, [&](ShapeRef index) { table.set(next++, {.real = element(index)}); });
  return node.constant(table);
}

/// Exact at the quarter turns, so that a part which should be zero is.
static std::complex<double> rootOfUnity(int64_t power, int64_t order, bool isInverse) {
  power %= order;
  std::complex<double> root = std::polar(1.0, 2 * std::numbers::pi * power / order);
  if (4 * power % order == 0)
    root = {std::round(root.real()), std::round(root.imag())};
  return isInverse ? root : std::conj(root);
}

/// What the part `from` of a number adds to the part `to` of its product with `factor`.
static double shareOf(std::complex<double> factor, int64_t from, int64_t to) {
  if (from == to)
    return factor.real();
  return to == 1 ? factor.imag() : -factor.imag();
}

/// The divisor that is nearest to an even share of the stages that `length` needs.
static int64_t chooseFactor(int64_t length) {
  constexpr double bitsInAStage = 5;
  // The first factor is the width of the later stages' vectors, so a tie goes to the larger.
  constexpr double tieBreak = 0.01;
  double bits = std::log2(length);
  double ideal = bits / std::max(std::ceil(bits / bitsInAStage), 1.0) + tieBreak;
  auto misfit = [&](int64_t factor) { return std::abs(std::log2(factor) - ideal); };
  int64_t best = length;
  for (int64_t factor = 2; factor * factor <= length; ++factor)
    if (length % factor == 0)
      for (int64_t candidate : {factor, length / factor})
        best = misfit(candidate) < misfit(best) ? candidate : best;
  return best;
}

/// Multiplies [batch, time, part, new frequency, old frequency] by the twiddle factors.
static Value twiddle(Node &node, Value data, bool isInverse) {
  if (!data)
    return nullptr;
  int64_t times = shapeOf(data)[1], factor = shapeOf(data)[3];
  auto table = [&](int64_t parts, int64_t crossed) {
    return tabulate(node, elementTypeOf(data), {times, parts, factor, 1}, [&](ShapeRef at) {
      return shareOf(rootOfUnity(at[0] * at[2], times * factor, isInverse), at[1] ^ crossed, at[1]);
    });
  };
  Value otherPart = node.sliceAlong(data, 2, 1, 2, -1);
  return node.add(node.multiply(data, table(1, 0)), node.multiply(otherPart, table(2, 1)));
}

/// From [batch, part, time] to [batch, part, frequency].
static Value transformInStages(Node &node, Value data, const Transform &transform) {
  int64_t batch = shapeOf(data)[0], frequencies = 1;
  double scale = transform.isInverse ? 1.0 / transform.length : 1;
  for (int64_t times = transform.length; data;) {
    int64_t factor = chooseFactor(times), parts = shapeOf(data)[1];
    times /= factor;
    // The first stage skips inputs that are zero, and the last results that are not wanted.
    bool isFirst = frequencies == 1, isLast = times == 1;
    int64_t inputs = isFirst ? llvm::divideCeilSigned(shapeOf(data)[2], times) : factor;
    int64_t outputs = isLast ? llvm::divideCeilSigned(transform.wanted, frequencies) : factor;
    int64_t outputParts = isLast && !transform.wantsImaginary ? 1 : 2;
    if (isFirst)
      data = node.padAlong(data, node.scalarLike(data, 0), 2, 0, inputs * times - shapeOf(data)[2]);

    Shape sizes = {outputParts, outputs, parts, inputs};
    Value matrix = tabulate(node, elementTypeOf(data), sizes, [&](ShapeRef at) {
      auto root = rootOfUnity(at[1] * at[3], factor, transform.isInverse);
      return (isFirst ? scale : 1) * shareOf(root, at[2], at[0]);
    });
    matrix = node.reshape(matrix, {outputParts * outputs, parts * inputs});
    data = node.reshape(data, {batch, parts * inputs, times, frequencies});
    data = node.transpose(data, {0, 2, 1, 3});
    // Vectors run along the frequencies: the old ones, or in the first stage the new.
    data = isFirst ? node.matMul(node.removeDimension(data, 3), node.transpose(matrix, {1, 0}))
                   : node.matMul(matrix, data);
    if (isLast)
      return node.reshape(data, {batch, outputParts, outputs * frequencies});
    data = twiddle(node, node.reshape(data, {batch, times, 2, factor, frequencies}),
                   transform.isInverse);
    frequencies *= factor;
    data = node.transpose(node.reshape(data, {batch, times, 2, frequencies}), {0, 2, 1, 3});
  }
  return nullptr;
}

static bool hasLargePrimeFactor(int64_t length) {
  constexpr int64_t largestMatrix = 128;
  for (int64_t factor = 2; factor <= largestMatrix; ++factor)
    while (length % factor == 0)
      length /= factor;
  return length > 1;
}

/// Bluestein's method: the transform is a convolution with a chirp, which may have any length.
static Values transformByChirp(Node &node, ValueRange parts, const Transform &transform) {
  int64_t given = shapeOf(parts[0]).back(), length = transform.length;
  int64_t padded = llvm::PowerOf2Ceil(given + transform.wanted);
  auto chirp = [&](int64_t size, bool isInverse, double scale, int64_t firstNegative) {
    auto part = [&](int64_t to) {
      return tabulate(node, elementTypeOf(parts[0]), size, [&](ShapeRef at) {
        int64_t time = at[0] < firstNegative ? at[0] : at[0] - size;
        return scale * shareOf(rootOfUnity(time * time, 2 * length, isInverse), 0, to);
      });
    };
    return Complex{part(0), part(1)};
  };
  auto transformPadded = [&](Complex z, int64_t wanted, bool isInverse) {
    Values result = fourierTransform(node, {z.real, z.imaginary}, {padded, wanted, isInverse});
    return Complex{result[0], result[1]};
  };
  bool isInverse = transform.isInverse;
  Complex z = {parts[0], parts.size() > 1 ? parts[1] : node.scalarLike(parts[0], 0)};
  z = transformPadded(multiply(node, z, chirp(given, isInverse, 1, given)), padded, false);
  Complex filter = chirp(padded, !isInverse, isInverse ? 1.0 / length : 1, transform.wanted);
  z = multiply(node, z, transformPadded(filter, padded, false));
  z = multiply(node, transformPadded(z, transform.wanted, true),
               chirp(transform.wanted, isInverse, 1, transform.wanted));
  return transform.wantsImaginary ? Values{z.real, z.imaginary} : Values{z.real};
}

Values tf::fourierTransform(Node &node, ValueRange parts, const Transform &transform) {
  Values results(transform.wantsImaginary ? 2 : 1);
  if (llvm::is_contained(parts, Value()) || !node.requireStorable(transform.length))
    return results;
  ShapeRef batch = shapeOf(parts[0]).drop_back();
  int64_t given = std::min(shapeOf(parts[0]).back(), transform.length);
  Shape shape = joined(batch, transform.wanted);
  if (given == 0 || elementCount(shape) == 0)
    return Values(results.size(), node.broadcast(node.scalarLike(parts[0], 0), shape));
  Values cut = llvm::map_to_vector(
      parts, [&](Value part) { return node.sliceAlong(part, batch.size(), 0, given); });
  if (hasLargePrimeFactor(transform.length))
    return transformByChirp(node, cut, transform);

  for (Value &part : cut)
    part = node.reshape(part, {elementCount(batch), 1, given});
  Value data = node.concat(cut, 1);
  if (!data)
    return results;
  data = node.sliceAlong(transformInStages(node, data, transform), 2, 0, transform.wanted);
  for (auto [part, result] : llvm::enumerate(results))
    result = node.reshape(node.sliceAlong(data, 1, part, 1), shape);
  return results;
}
