#include "tf/lowering/Selection.h"

#include "tf/lowering/Indices.h"
#include "tf/lowering/Position.h"
#include "tf/lowering/Sliding.h"

#include <bitset>

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

/// The entries of an input, which must be `count` integers. Empty after an error.
static SmallVector<Position> positionsOf(Node &node, size_t input, int64_t count) {
  Value all = node.input(input);
  if (holdsFloats(all) || elementCount(shapeOf(all)) != count) {
    node.refuse("input {0} must be {1} integers", input, count);
    return {};
  }
  all = node.reshape(all, count);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t entry) {
    return Position::of(node.sliceAlong(all, 0, entry, 1));
  });
}

/// `size` indices from `start` on. The call fails unless they are all below `length`.
static Value pickFrom(Node &node, Value start, int64_t size, int64_t step, int64_t length) {
  start = checkIndices(node, start, length - (size - 1) * step, length);
  if (!start)
    return nullptr;
  return node.add(start, node.scale(node.iota(elementTypeOf(start), size, 0), step));
}

static Value countFromEnd(Node &node, Value position, int64_t length) {
  return node.select(node.compareTo(Comparison::Less, position, 0), node.offset(position, length),
                     position);
}

std::optional<Selection> Selection::ofSlice(Node &node, ShapeRef shape) {
  SmallVector<Position> starts = positionsOf(node, 1, shape.size());
  Selection part{Values(shape.size()), {}, node.knownIntegers(2), Shape(shape.size(), 1)};
  if (starts.size() != shape.size())
    return std::nullopt;
  for (auto [start, size, pick, length] : llvm::zip(starts, part.sizes, part.picks, shape)) {
    if (start.unknown && (size < 0 || size > length)) {
      node.refuse("a slice that starts where the data says needs a fixed size that fits");
      return std::nullopt;
    }
    size = size == -1 ? length - start.offset : size;
    part.starts.push_back(start.unknown ? 0 : start.offset);
    if (start.unknown)
      pick = pickFrom(node, start.value, size, 1, length);
  }
  part.result = part.sizes;
  return part;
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

/// The indices of `begin:end:step`, where both ends move together. A range that the tensor would
/// cut short fails the call, since its size would be another.
static Value pickRange(Node &node, const Position &begin, const Position &end, int64_t step,
                       int64_t length) {
  int64_t distance = end.offset - begin.offset;
  if (begin.unknown != end.unknown || begin.scale != end.scale || step < 0 || distance < 1 ||
      distance > length)
    return node.refuse("the size of the slice depends on the data");
  Value start = countFromEnd(node, begin.value, length),
        stop = countFromEnd(node, end.value, length);
  if (failed(
          node.check(node.compare(Comparison::Less, start, stop), graph::Status::IndexOutOfRange)))
    return nullptr;
  return pickFrom(node, start, llvm::divideCeil(distance, step), step, length);
}

std::optional<Selection> Selection::ofStridedSlice(Node &node, ShapeRef shape) {
  using Mask = std::bitset<32>;
  Shape strides = node.knownIntegers(3);
  size_t count = strides.size();
  if (count > Mask().size() || llvm::is_contained(strides, 0) ||
      !llvm::all_equal({elementCount(shapeOf(node.input(1))), elementCount(shapeOf(node.input(2))),
                        int64_t(count)})) {
    node.refuse("its begin, end and strides must be equally long, and no stride 0");
    return std::nullopt;
  }
  SmallVector<Position> begins = positionsOf(node, 1, count), ends = positionsOf(node, 2, count);
  if (begins.size() != count || ends.size() != count)
    return std::nullopt;
  auto mask = [&](StringRef name) { return Mask(node.intAttr(name, 0) & ((1LL << count) - 1)); };
  Mask openBegin = mask("begin_mask"), openEnd = mask("end_mask"), ellipsis = mask("ellipsis_mask");
  Mask newAxis = mask("new_axis_mask") & ~ellipsis, shrink = mask("shrink_axis_mask");
  size_t indexed = count - newAxis.count() - ellipsis.count();
  if (ellipsis.count() > 1 || indexed > shape.size()) {
    node.refuse("it has too many indices for the shape {0}", formatShape(shape));
    return std::nullopt;
  }

  Selection part{Values(shape.size()), Shape(shape.size(), 0), Shape(shape),
                 Shape(shape.size(), 1)};
  size_t dim = 0;
  for (auto [entry, begin, end, step] : llvm::enumerate(begins, ends, strides)) {
    if (ellipsis[entry]) {
      llvm::append_range(part.result, shape.slice(dim, shape.size() - indexed));
      dim += shape.size() - indexed;
      continue;
    }
    if (newAxis[entry]) {
      part.result.push_back(1);
      continue;
    }
    int64_t length = shape[dim];
    if (shrink[entry] && begin.unknown) {
      part.picks[dim] = pickFrom(node, countFromEnd(node, begin.value, length), 1, 1, length);
    } else if (shrink[entry]) {
      part.starts[dim] = begin.offset < 0 ? begin.offset + length : begin.offset;
    } else if ((begin.unknown && !openBegin[entry]) || (end.unknown && !openEnd[entry])) {
      part.picks[dim] = pickRange(node, openBegin[entry] ? Position() : begin,
                                  openEnd[entry] ? Position() : end, step, length);
      if (!part.picks[dim])
        return std::nullopt;
      part.sizes[dim] = shapeOf(part.picks[dim]).front();
    } else {
      part.steps[dim] = step;
      std::tie(part.starts[dim], part.sizes[dim]) =
          resolveRange(openBegin[entry] ? std::nullopt : std::optional(begin.offset),
                       openEnd[entry] ? std::nullopt : std::optional(end.offset), step, length);
    }
    if (shrink[entry])
      part.sizes[dim] = 1;
    else
      part.result.push_back(part.sizes[dim]);
    ++dim;
  }
  llvm::append_range(part.result, shape.drop_front(dim));
  return part;
}

Value Selection::read(Node &node, Value whole) const {
  for (auto [dim, pick] : llvm::enumerate(picks))
    if (pick)
      whole = node.gather(whole, pick, dim);
  return node.reshape(node.slice(whole, starts, sizes, steps), result);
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

Value Selection::replace(Node &node, Value whole, Value values) const {
  if (!whole)
    return nullptr;
  const Value *pick = llvm::find_if(picks, [](Value indices) { return indices != nullptr; });
  if (pick != picks.end()) {
    int64_t dim = pick - picks.begin();
    Selection rest = *this;
    rest.picks[dim] = nullptr;
    Value updated = rest.replace(node, node.gather(whole, *pick, dim), values);
    Shape swap = llvm::to_vector(llvm::seq(rankOf(whole)));
    std::swap(swap[0], swap[dim]);
    return node.transpose(
        node.scatter(node.transpose(whole, swap), *pick, node.transpose(updated, swap)), swap);
  }
  Value embedded = embed(node, values, *this, shapeOf(whole));
  std::optional<Tensor> known = Tensor::ofConstant(whole);
  bool isZero = known && llvm::all_of(known->bytes(), [](char byte) { return byte == 0; });
  if (isZero || ShapeRef(sizes) == shapeOf(whole))
    return embedded;
  return node.select(embed(node, node.scalar(node.getI1Type(), 1.0), *this, shapeOf(whole)),
                     embedded, whole);
}
