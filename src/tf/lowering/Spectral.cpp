// Fourier transforms over the last one, two or three dimensions.

#include "tf/lowering/Complex.h"
#include "tf/lowering/Fourier.h"
#include "tf/lowering/Lowering.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

/// Transforms in full along the dimensions just before the last, which get the `lengths`.
static Values transformOuter(Node &node, Values parts, ShapeRef lengths, bool isInverse) {
  for (auto [index, length] : llvm::enumerate(lengths)) {
    if (llvm::is_contained(parts, Value()))
      break;
    auto order = llvm::to_vector(llvm::seq(rankOf(parts[0])));
    std::swap(order[order.size() - 1 - lengths.size() + index], order.back());
    auto swapped = [&](Value part) { return node.transpose(part, order); };
    parts =
        fourierTransform(node, llvm::map_to_vector(parts, swapped), {length, length, isInverse});
    parts = llvm::map_to_vector(parts, swapped);
  }
  return parts;
}

template <int Rank, bool IsInverse>
static Value lowerComplexTransform(Node &node) {
  Complex z = complexInput(node, 0);
  if (!node.requireRank(z.real, Rank))
    return nullptr;
  ShapeRef lengths = shapeOf(z.real).take_back(Rank);
  Values parts =
      fourierTransform(node, {z.real, z.imaginary}, {lengths.back(), lengths.back(), IsInverse});
  parts = transformOuter(node, parts, lengths.drop_back(), IsInverse);
  return asValue(node, {parts[0], parts[1]});
}

/// Empty after an error.
static Shape readLengths(Node &node, Value data, int64_t rank) {
  Shape lengths = node.knownIntegers(1);
  if (std::ssize(lengths) != rank || *llvm::min_element(lengths) < 1)
    node.refuse("fft_length must hold {0} positive sizes", rank);
  else if (!holdsFloats(data))
    node.refuse("its input must hold floats");
  else if (node.requireRank(data, rank))
    return lengths;
  return {};
}

/// Of the first `count` frequencies of real data, those that are their own mirror image.
static Value realFrequencies(Node &node, int64_t count, int64_t length) {
  Value frequencies = node.iota(node.getI64Type(), count, 0);
  return node.maximum(node.compareTo(Comparison::Equal, frequencies, 0),
                      node.compareTo(Comparison::Equal, node.scale(frequencies, 2), length));
}

template <int Rank>
static Value lowerRealTransform(Node &node) {
  Shape lengths = readLengths(node, node.input(0), Rank);
  if (lengths.empty())
    return nullptr;
  int64_t length = lengths.pop_back_val();
  Values parts = fourierTransform(node, node.input(0), {length, length / 2 + 1});
  // A rounding error there could turn a phase of pi into -pi.
  parts[1] = node.select(realFrequencies(node, length / 2 + 1, length),
                         node.scalarLike(parts[1], 0), parts[1]);
  parts = transformOuter(node, parts, lengths, /*isInverse=*/false);
  return asValue(node, {parts[0], parts[1]});
}

template <int Rank>
static Value lowerInverseRealTransform(Node &node) {
  Complex z = complexInput(node, 0);
  Shape lengths = readLengths(node, z.real, Rank);
  if (lengths.empty())
    return nullptr;
  int64_t length = lengths.pop_back_val();
  int64_t given = std::min(shapeOf(z.real).back(), length / 2 + 1);
  // A frequency stands for its mirror image too, which adds as much to the real part.
  Value weights = node.select(realFrequencies(node, given, length), node.scalarLike(z.real, 1),
                              node.scalarLike(z.real, 2));
  Values parts = {z.real, z.imaginary};
  for (Value &part : parts)
    part = node.multiply(node.sliceAlong(part, rankOf(part) - 1, 0, given), weights);
  parts = transformOuter(node, parts, lengths, /*isInverse=*/true);
  return fourierTransform(node, parts,
                          {length, length, /*isInverse=*/true, /*wantsImaginary=*/false})
      .front();
}

static const Lowering lowerings[] = {
    {"FFT", 1, lowerComplexTransform<1, false>},   {"FFT2D", 1, lowerComplexTransform<2, false>},
    {"FFT3D", 1, lowerComplexTransform<3, false>}, {"IFFT", 1, lowerComplexTransform<1, true>},
    {"IFFT2D", 1, lowerComplexTransform<2, true>}, {"IFFT3D", 1, lowerComplexTransform<3, true>},
    {"IRFFT", 2, lowerInverseRealTransform<1>},    {"IRFFT2D", 2, lowerInverseRealTransform<2>},
    {"IRFFT3D", 2, lowerInverseRealTransform<3>},  {"RFFT", 2, lowerRealTransform<1>},
    {"RFFT2D", 2, lowerRealTransform<2>},          {"RFFT3D", 2, lowerRealTransform<3>},
};

const Family tf::spectralOps = {"Fourier transforms", lowerings};
