// Ops that take parts of a tensor, at positions known at compile time.

#include "tf/lowering/Lowering.h"
#include "tf/lowering/Sliding.h"

#include <bitset>

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static Value lowerSlice(Node &node) {
  Shape starts = node.knownIntegers(1), sizes = node.knownIntegers(2);
  for (auto [size, start, length] : llvm::zip(sizes, starts, shapeOf(node.input(0))))
    if (size == -1)
      size = length - start;
  return node.slice(node.input(0), starts, sizes);
}

/// The start and the size of Python's `begin:end:step` on `length` elements.
static std::pair<int64_t, int64_t> resolveRange(std::optional<int64_t> begin,
                                                std::optional<int64_t> end, int64_t step,
                                                int64_t length) {
  int64_t first = step > 0 ? 0 : length - 1, beyond = step > 0 ? length : -1;
  auto resolve = [&](int64_t position) {
    return std::clamp(position < 0 ? position + length : position, std::min(first, beyond),
                      std::max(first, beyond));
  };
  int64_t start = begin ? resolve(*begin) : first, stop = end ? resolve(*end) : beyond;
  return {start, std::max<int64_t>(llvm::divideCeilSigned(stop - start, step), 0)};
}

namespace {

/// The elements that a strided slice names, and the shape that it gives them.
struct Selection {
  Shape starts, sizes, steps, result;
};

} // namespace

/// Reads the inputs 1 to 3, and the masks.
static std::optional<Selection> readSelection(Node &node, ShapeRef shape) {
  Shape begins = node.knownIntegers(1), ends = node.knownIntegers(2);
  Shape strides = node.knownIntegers(3);
  using Mask = std::bitset<32>;
  size_t count = begins.size();
  if (ends.size() != count || strides.size() != count || count > Mask().size() ||
      llvm::is_contained(strides, 0)) {
    node.refuse("its begin, end and strides must be equally long, and no stride 0");
    return std::nullopt;
  }
  auto mask = [&](StringRef name) { return Mask(node.intAttr(name, 0) & ((1LL << count) - 1)); };
  Mask openBegin = mask("begin_mask"), openEnd = mask("end_mask"), ellipsis = mask("ellipsis_mask");
  Mask newAxis = mask("new_axis_mask") & ~ellipsis, shrink = mask("shrink_axis_mask");
  size_t indexed = count - newAxis.count() - ellipsis.count();
  if (ellipsis.count() > 1 || indexed > shape.size()) {
    node.refuse("it has too many indices for the shape {0}", formatShape(shape));
    return std::nullopt;
  }

  Shape starts(shape.size(), 0), sizes(shape), steps(shape.size(), 1), result;
  size_t dim = 0;
  for (size_t entry = 0; entry < count; ++entry) {
    if (ellipsis[entry]) {
      llvm::append_range(result, shape.slice(dim, shape.size() - indexed));
      dim += shape.size() - indexed;
    } else if (newAxis[entry]) {
      result.push_back(1);
    } else if (shrink[entry]) {
      starts[dim] = begins[entry] < 0 ? begins[entry] + shape[dim] : begins[entry];
      sizes[dim++] = 1;
    } else {
      steps[dim] = strides[entry];
      std::tie(starts[dim], sizes[dim]) = resolveRange(
          openBegin[entry] ? std::nullopt : std::optional(begins[entry]),
          openEnd[entry] ? std::nullopt : std::optional(ends[entry]), steps[dim], shape[dim]);
      result.push_back(sizes[dim++]);
    }
  }
  llvm::append_range(result, shape.drop_front(dim));
  return Selection{starts, sizes, steps, result};
}

static Value lowerStridedSlice(Node &node) {
  std::optional<Selection> part = readSelection(node, shapeOf(node.input(0)));
  if (!part)
    return nullptr;
  return node.reshape(node.slice(node.input(0), part->starts, part->sizes, part->steps),
                      part->result);
}

/// Zeros of `shape`, with `values` at the selected elements.
static Value embed(Node &node, Value values, const Selection &part, ShapeRef shape) {
  Value zero = node.scalarLike(values, 0);
  values = node.reshape(node.broadcast(values, part.result), part.sizes);
  if (values && elementCount(part.sizes) == 0)
    return node.broadcast(zero, shape);
  for (auto [dim, start, size, step] : llvm::enumerate(part.starts, part.sizes, part.steps)) {
    if (step < 0)
      values = node.sliceAlong(values, dim, size - 1, size, -1);
    int64_t end = start + (size - 1) * step;
    values = node.padAlong(spaceOut(node, values, dim, std::abs(step)), zero, dim,
                           std::min(start, end), shape[dim] - 1 - std::max(start, end));
  }
  return values;
}

static Value lowerStridedSliceGrad(Node &node) {
  Shape shape = node.knownIntegers(0);
  std::optional<Selection> part = readSelection(node, shape);
  return part ? embed(node, node.input(4), *part, shape) : nullptr;
}

static Value lowerStridedSliceUpdate(Node &node) {
  Value whole = node.input(0);
  std::optional<Selection> part = readSelection(node, shapeOf(whole));
  if (!part)
    return nullptr;
  Value isSelected = embed(node, node.scalar(node.getI1Type(), 1.0), *part, shapeOf(whole));
  return node.select(isSelected, embed(node, node.input(4), *part, shapeOf(whole)), whole);
}

static Value lowerStridedSliceAssign(Node &node) {
  return node.writeVariable(0, lowerStridedSliceUpdate(node));
}

static Values splitInto(Node &node, Value whole, int64_t dim, ShapeRef sizes) {
  if (llvm::sum_of(sizes) != shapeOf(whole)[dim])
    return {node.refuse("dimension {0} of the shape {1} cannot be split into {2}", dim,
                        formatShape(shapeOf(whole)), formatShape(sizes))};
  Values parts;
  int64_t start = 0;
  for (int64_t size : sizes)
    parts.push_back(node.sliceAlong(whole, dim, std::exchange(start, start + size), size));
  return parts;
}

/// An attribute that says how many outputs there are. Zero after an error.
static int64_t countAttr(Node &node, StringRef name) {
  int64_t count = node.intAttr(name);
  if (count >= 1 && count <= mostOutputs)
    return count;
  node.refuse("{0}={1} is out of range", name, count);
  return 0;
}

static Values lowerSplit(Node &node) {
  Value whole = node.input(1);
  std::optional<int64_t> dim = node.dimension(node.knownInteger(0), rankOf(whole));
  int64_t count = countAttr(node, "num_split");
  if (!dim || count == 0)
    return {};
  return splitInto(node, whole, *dim, Shape(count, shapeOf(whole)[*dim] / count));
}

static Values lowerSplitV(Node &node) {
  node.ignoreAttrs({"num_split"});
  Value whole = node.input(0);
  std::optional<int64_t> dim = node.dimension(node.knownInteger(2), rankOf(whole));
  if (!dim)
    return {};
  Shape sizes = node.knownIntegers(1);
  if (auto *rest = llvm::find(sizes, -1); rest != sizes.end())
    *rest = shapeOf(whole)[*dim] - (llvm::sum_of(sizes) + 1);
  return splitInto(node, whole, *dim, sizes);
}

static Values lowerUnpack(Node &node) {
  std::optional<int64_t> dim = node.dimension(node.intAttr("axis", 0), rankOf(node.input(0)));
  if (!dim)
    return {};
  Values parts = splitInto(node, node.input(0), *dim, Shape(countAttr(node, "num"), 1));
  for (Value &part : parts)
    part = node.removeDimension(part, *dim);
  return parts;
}

static Value lowerReverse(Node &node) {
  Value x = node.input(0);
  ShapeRef shape = shapeOf(x);
  for (int64_t axis : node.knownIntegers(1))
    if (std::optional<int64_t> dim = node.dimension(axis, shape.size()))
      x = node.sliceAlong(x, *dim, shape[*dim] - 1, shape[*dim], -1);
  return x;
}

static Value lowerRoll(Node &node) {
  Value x = node.input(0);
  ShapeRef shape = shapeOf(x);
  Shape shifts = node.knownIntegers(1), axes = node.knownIntegers(2);
  if (shifts.size() != axes.size())
    return node.refuse("it needs one shift for each axis");
  for (auto [shift, axis] : llvm::zip(shifts, axes)) {
    std::optional<int64_t> dim = node.dimension(axis, shape.size());
    if (!dim || shape[*dim] == 0)
      continue;
    int64_t wrapped = llvm::mod(shift, shape[*dim]), rest = shape[*dim] - wrapped;
    x = node.concat({node.sliceAlong(x, *dim, rest, wrapped), node.sliceAlong(x, *dim, 0, rest)},
                    *dim);
  }
  return x;
}

static Value lowerMatrixBandPart(Node &node) {
  Value x = node.input(0);
  if (!node.requireRank(x, 2))
    return nullptr;
  ShapeRef matrix = shapeOf(x).take_back(2);
  Value rows = node.iota(node.getI32Type(), matrix, 0);
  Value above = node.subtract(node.iota(node.getI32Type(), matrix, 1), rows);
  // A negative width keeps the whole triangle.
  auto width = [&](size_t input) {
    int64_t given = node.knownInteger(input);
    return given < 0 ? INT32_MAX : std::min<double>(given, INT32_MAX);
  };
  Value notBelow = node.compareTo(Comparison::GreaterEqual, above, -width(1));
  Value inBand = node.minimum(notBelow, node.compareTo(Comparison::LessEqual, above, width(2)));
  return node.select(inBand, x, node.scalarLike(x, 0));
}

static const Lowering lowerings[] = {
    {"MatrixBandPart", 3, lowerMatrixBandPart},
    {"ResourceStridedSliceAssign", 5, lowerStridedSliceAssign},
    {"ReverseV2", 2, lowerReverse},
    {"Roll", 3, lowerRoll},
    {"Slice", 3, lowerSlice},
    {"Split", 2, lowerSplit},
    {"SplitV", 3, lowerSplitV},
    {"StridedSlice", 4, lowerStridedSlice},
    {"StridedSliceAssign", 5, lowerStridedSliceAssign},
    {"StridedSliceGrad", 5, lowerStridedSliceGrad},
    {"TensorStridedSliceUpdate", 5, lowerStridedSliceUpdate},
    {"Unpack", 1, lowerUnpack},
};

const Family tf::slicingOps = {"Slicing", lowerings};
