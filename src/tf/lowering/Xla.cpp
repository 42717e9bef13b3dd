// XLA's own ops, as tensorflow.compiler.tf2xla.python.xla and jax2tf write them.

#include "tf/Placement.h"
#include "tf/lowering/Lowering.h"
#include "tf/lowering/Selection.h"
#include "tf/lowering/Sliding.h"
#include "tf/lowering/Xla.pb.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static Shape listOf(const google::protobuf::RepeatedField<int64_t> &field) {
  return Shape(field.begin(), field.end());
}

template <typename Message>
static Message readDimensions(Node &node) {
  Message message;
  if (!message.ParseFromString(node.stringAttr("dimension_numbers").str()))
    node.refuse("its dimension numbers are damaged");
  return message;
}

/// The dimensions below `rank` that are not among `taken`.
static Shape otherDimensions(int64_t rank, ShapeRef taken) {
  return llvm::filter_to_vector<6>(llvm::seq(rank),
                                   [&](int64_t dim) { return !llvm::is_contained(taken, dim); });
}

static bool requireOrder(Node &node, ShapeRef order, int64_t rank) {
  bool fits = std::ranges::is_permutation(order, llvm::to_vector(llvm::seq(rank)));
  if (!fits)
    node.refuse("its dimension numbers do not fit a tensor of {0} dimensions", rank);
  return fits;
}

static Value reorder(Node &node, Value x, ShapeRef order) {
  return x && requireOrder(node, order, rankOf(x)) ? node.transpose(x, order) : nullptr;
}

/// The reverse of `reorder`.
static Value restoreOrder(Node &node, Value x, ShapeRef order) {
  if (!x || !requireOrder(node, order, rankOf(x)))
    return nullptr;
  return node.transpose(x, invertPermutationVector(order));
}

/// An input with one known integer for each of `rank` dimensions.
static Shape knownSizes(Node &node, size_t index, int64_t rank) {
  Shape sizes = node.knownIntegers(index);
  if (std::ssize(sizes) == rank && llvm::all_of(sizes, llvm::isInt<32>))
    return sizes;
  node.refuse("input {0} must hold {1} sizes", index, rank);
  return Shape(rank, 1);
}

//===----------------------------------------------------------------------===//
// Moving elements
//===----------------------------------------------------------------------===//

/// Puts `low` copies of `fill` before the elements, `between` between each two and `high` after
/// them. A negative number at an end removes elements.
static Value spread(Node &node, Value x, Value fill, int64_t dim, int64_t low, int64_t between,
                    int64_t high) {
  if (x && between < 0)
    return node.refuse("its interior padding is negative");
  x = spaceOut(node, x, dim, between + 1, fill);
  if (!x)
    return nullptr;
  int64_t size = low + shapeOf(x)[dim] + high;
  x = node.padAlong(x, fill, dim, std::max<int64_t>(low, 0), std::max<int64_t>(high, 0));
  return node.sliceAlong(x, dim, std::max<int64_t>(-low, 0), size);
}

static Value lowerPad(Node &node) {
  Value x = node.input(0);
  int64_t rank = rankOf(x);
  Shape low = knownSizes(node, 2, rank), high = knownSizes(node, 3, rank);
  for (auto [dim, between] : llvm::enumerate(knownSizes(node, 4, rank)))
    x = spread(node, x, node.input(1), int64_t(dim), low[dim], between, high[dim]);
  return x;
}

/// The `member`th entries along the last dimension of `indices`, moved so that a slice of `size`
/// that starts there lies within `limit`.
static Value clampedStarts(Node &node, Value indices, int64_t member, int64_t size, int64_t limit) {
  if (size < 0 || size > limit)
    return node.refuse("a slice of {0} does not fit a dimension of {1}", size, limit);
  Value starts =
      node.convert(node.sliceAlong(indices, rankOf(indices) - 1, member, 1), node.getI64Type());
  starts = node.minimum(node.maximum(starts, node.scalarLike(starts, 0)),
                        node.scalarLike(starts, double(limit - size)));
  return limit <= INT32_MAX ? node.convert(starts, node.getI32Type()) : starts;
}

/// The part of input 0 with these `sizes` that starts at `indices`.
static Selection selectAt(Node &node, Value indices, ShapeRef sizes) {
  Selection part{{}, Shape(sizes.size(), 0), Shape(sizes), Shape(sizes.size(), 1), Shape(sizes)};
  for (auto [dim, size, limit] : llvm::enumerate(sizes, shapeOf(node.input(0)))) {
    Value start = size == limit ? nullptr : clampedStarts(node, indices, int64_t(dim), size, limit);
    part.picks.push_back(start ? node.add(start, node.iota(elementTypeOf(start), {size}, 0))
                               : nullptr);
  }
  return part;
}

static Value lowerDynamicSlice(Node &node) {
  Value x = node.input(0), indices = node.reshape(node.input(1), {rankOf(x)});
  return indices ? selectAt(node, indices, knownSizes(node, 2, rankOf(x))).read(node, x) : nullptr;
}

static Value lowerDynamicUpdateSlice(Node &node) {
  Value x = node.input(0), update = node.input(1),
        indices = node.reshape(node.input(2), {rankOf(x)});
  if (!indices || !node.requireRank(update, rankOf(x), rankOf(x)))
    return nullptr;
  return selectAt(node, indices, shapeOf(update)).replace(node, x, update);
}

/// With the indexed dimensions made one, each slice is a few rows at computed positions.
static Value lowerGather(Node &node) {
  node.ignoreAttrs({"indices_are_sorted"});
  auto numbers = readDimensions<pb::GatherDimensions>(node);
  if (!numbers.batched().empty())
    return node.refuse("batching dimensions are not supported");
  Value x = node.input(0), indices = node.input(1);
  Shape indexed = listOf(numbers.indexed()), sizes = knownSizes(node, 2, rankOf(x));
  Shape rest = otherDimensions(rankOf(x), indexed), order = joined(indexed, rest);
  if (numbers.members() == rankOf(indices))
    indices = node.insertDimension(indices, rankOf(indices));
  indices = reorder(node, indices,
                    joined(otherDimensions(rankOf(indices), numbers.members()), numbers.members()));
  Value table = reorder(node, x, order);
  if (!indices || !table)
    return nullptr;
  ShapeRef batch = shapeOf(indices).drop_back();
  int64_t depth = std::ssize(indexed), count = elementCount(batch);
  indices = node.reshape(indices, {count, depth});
  if (!indices || !graph::isWithinLimits(sizes))
    return nullptr;

  Shape picked = joined(count, applyPermutation(sizes, order)), column = Shape(depth + 1, 1);
  column[0] = count;
  Value rows = node.broadcast(node.scalar(node.getI64Type(), 0.0), column);
  for (auto [member, dim] : llvm::enumerate(indexed)) {
    int64_t limit = shapeOf(x)[dim];
    Value starts = clampedStarts(node, indices, int64_t(member), sizes[dim], limit);
    starts = node.convert(node.reshape(starts, column), node.getI64Type());
    Value steps = node.iota(node.getI64Type(), ShapeRef(picked).take_front(depth + 1), member + 1);
    rows = node.add(node.scale(rows, double(limit)), node.add(starts, steps));
  }
  ShapeRef shape = shapeOf(table);
  table =
      node.reshape(table, joined(elementCount(shape.take_front(depth)), shape.drop_front(depth)));
  for (auto [position, dim] : llvm::enumerate(rest))
    table = node.sliceAlong(table, int64_t(position) + 1, 0, sizes[dim]);
  Shape back = joined(0, llvm::map_to_vector(order, [](int64_t dim) { return dim + 1; }));
  Value slices = restoreOrder(node, node.gather(table, rows, 0), back);

  Shape result(batch), inSlice = listOf(numbers.in_slice());
  for (int64_t dim : otherDimensions(rankOf(x), listOf(numbers.collapsed())))
    result.push_back(sizes[dim]);
  return restoreOrder(node, node.reshape(slices, result),
                      joined(otherDimensions(std::ssize(result), inSlice), inSlice));
}

static Values lowerBroadcastHelper(Node &node) {
  Values pair = {node.input(0), node.input(1)};
  Shape dims = node.knownIntegers(2);
  int64_t rank = std::max(rankOf(pair[0]), rankOf(pair[1]));
  Value &lower = pair[rankOf(pair[0]) < rankOf(pair[1]) ? 0 : 1];
  if (dims.empty() && (rankOf(lower) == 0 || rankOf(lower) == rank))
    return pair;
  if (std::ssize(dims) != rankOf(lower) || !llvm::is_sorted(dims) ||
      !requireOrder(node, joined(dims, otherDimensions(rank, dims)), rank))
    return {node.refuse("broadcast_dims must be increasing, with one for each dimension")};
  Shape shape(rank, 1);
  for (auto [dim, size] : llvm::zip(dims, shapeOf(lower)))
    shape[dim] = size;
  lower = node.reshape(lower, shape);
  return pair;
}

//===----------------------------------------------------------------------===//
// Products and reductions
//===----------------------------------------------------------------------===//

/// Full precision satisfies whichever the op asks for.
static Value factor(Node &node, size_t index) {
  node.ignoreAttrs({"precision_config"});
  Value x = node.input(index);
  return node.convert(x, node.typeAttr("preferred_element_type", elementTypeOf(x)));
}

static Value lowerDot(Node &node) {
  auto numbers = readDimensions<pb::DotDimensions>(node);
  Shape lhsBatch = listOf(numbers.lhs_batch()), lhsSummed = listOf(numbers.lhs_summed());
  Shape rhsBatch = listOf(numbers.rhs_batch()), rhsSummed = listOf(numbers.rhs_summed());
  Shape rows = otherDimensions(rankOf(node.input(0)), joined(lhsBatch, lhsSummed));
  Shape columns = otherDimensions(rankOf(node.input(1)), joined(rhsBatch, rhsSummed));
  Value lhs = reorder(node, factor(node, 0), joined(lhsBatch, rows, lhsSummed));
  Value rhs = reorder(node, factor(node, 1), joined(rhsBatch, rhsSummed, columns));
  if (!lhs || !rhs)
    return nullptr;
  ShapeRef batch = shapeOf(lhs).take_front(lhsBatch.size());
  ShapeRef summed = shapeOf(lhs).take_back(lhsSummed.size());
  ShapeRef height = shapeOf(lhs).slice(batch.size(), rows.size());
  ShapeRef width = shapeOf(rhs).take_back(columns.size());
  if (rhsBatch.size() != batch.size() || !shapeOf(rhs).equals(joined(batch, summed, width)))
    return node.refuse("the shapes {0} and {1} do not fit its dimension numbers",
                       formatShape(shapeOf(node.input(0))), formatShape(shapeOf(node.input(1))));
  lhs = node.reshape(lhs, joined(batch, {elementCount(height), elementCount(summed)}));
  rhs = node.reshape(rhs, joined(batch, {elementCount(summed), elementCount(width)}));
  return node.reshape(node.matMul(lhs, rhs), joined(batch, height, width));
}

namespace {

/// Which inputs describe an op's windows.
struct WindowInputs {
  size_t strides, padding, inputDilations, windowDilations;
};

} // namespace

/// Applies to `image` the dilation and padding that the returned windows cannot express.
static SmallVector<Window> readWindows(Node &node, Value &image, Value fill, ShapeRef sizes,
                                       WindowInputs inputs) {
  int64_t count = std::ssize(sizes);
  Shape strides = knownSizes(node, inputs.strides, count);
  Shape padding = knownSizes(node, inputs.padding, 2 * count);
  Shape spacings = knownSizes(node, inputs.inputDilations, count);
  Shape dilations = knownSizes(node, inputs.windowDilations, count);
  SmallVector<Window> windows;
  for (int64_t dim : llvm::seq(count)) {
    int64_t low = padding[2 * dim], high = padding[2 * dim + 1];
    Window &window = windows.emplace_back(Window{sizes[dim], strides[dim], dilations[dim]});
    window.low = low < window.extent() ? std::max<int64_t>(low, 0) : 0;
    window.high = high < window.extent() ? std::max<int64_t>(high, 0) : 0;
    image =
        spread(node, image, fill, dim + 1, low - window.low, spacings[dim] - 1, high - window.high);
  }
  return windows;
}

static Value lowerConv(Node &node) {
  if (node.intAttr("batch_group_count", 1) != 1)
    return node.refuse("batch_group_count is not supported");
  auto dims = readDimensions<pb::ConvDimensions>(node);
  Value image =
      reorder(node, factor(node, 0),
              joined(dims.input_batch(), listOf(dims.input_space()), dims.input_channels()));
  Value filter =
      reorder(node, factor(node, 1),
              joined(listOf(dims.filter_space()), dims.filter_inputs(), dims.filter_outputs()));
  if (!filter || !node.requireRank(image, rankOf(filter), rankOf(filter)))
    return nullptr;
  if (shapeOf(image).back() != shapeOf(filter).take_back(2).front() * knownSizes(node, 6, 1)[0])
    return node.refuse("its filter and feature_group_count do not fit its input's channels");
  SmallVector<Window> windows =
      readWindows(node, image, node.scalarLike(image, 0), shapeOf(filter).drop_back(2),
                  {.strides = 2, .padding = 3, .inputDilations = 4, .windowDilations = 5});
  return restoreOrder(
      node, node.conv(image, filter, windows),
      joined(dims.output_batch(), listOf(dims.output_space()), dims.output_channels()));
}

static Combiner readCombiner(Node &node) {
  auto combiner =
      llvm::StringSwitch<std::optional<Combiner>>(node.stringAttr(combinerAttribute, ""))
          .Cases({"Add", "AddV2"}, Combiner::Add)
          .Case("Mul", Combiner::Multiply)
          .Cases({"Maximum", "LogicalOr"}, Combiner::Maximum)
          .Cases({"Minimum", "LogicalAnd"}, Combiner::Minimum)
          .Default(std::nullopt);
  if (!combiner)
    node.refuse("its function must be one sum, product, maximum, minimum, 'and' or 'or' of its "
                "two arguments");
  return combiner.value_or(Combiner::Add);
}

static Value lowerReduce(Node &node) {
  node.ignoreAttrs({"N", "T"});
  Combiner combiner = readCombiner(node);
  Value x = node.input(0);
  Shape dims = node.intsAttr("dimensions_to_reduce"), kept = otherDimensions(rankOf(x), dims);
  if (!requireOrder(node, joined(dims, kept), rankOf(x)))
    return nullptr;
  llvm::sort(dims);
  Value reduced = node.reshape(node.reduce(combiner, x, dims),
                               llvm::map_to_vector(kept, [&](int64_t d) { return shapeOf(x)[d]; }));
  return node.combine(combiner, reduced, node.reshape(node.input(1), {}));
}

/// XLA requires the initial value to be neutral, so padding with it changes nothing.
static Value lowerReduceWindow(Node &node) {
  Combiner combiner = readCombiner(node);
  Value x = node.input(0), initial = node.reshape(node.input(1), {});
  Value image = node.reshape(x, joined(1, shapeOf(x), 1));
  SmallVector<Window> windows =
      readWindows(node, image, initial, knownSizes(node, 2, rankOf(x)),
                  {.strides = 3, .padding = 6, .inputDilations = 4, .windowDilations = 5});
  if (!image)
    return nullptr;
  // Dimensions at the ends that no window spans become the batch and the channels.
  ShapeRef space = shapeOf(image).drop_front().drop_back();
  size_t first = 0, end = windows.size();
  while (first + 1 < end && windows[first] == Window())
    ++first;
  while (first + 1 < end && windows[end - 1] == Window())
    --end;
  ShapeRef batch = space.take_front(first), channels = space.drop_front(end);
  image = node.reshape(
      image, joined(elementCount(batch), space.slice(first, end - first), elementCount(channels)));
  Value pooled = node.pool(combiner, image, ArrayRef(windows).slice(first, end - first));
  if (!pooled)
    return nullptr;
  pooled = node.reshape(pooled, joined(batch, shapeOf(pooled).drop_front().drop_back(), channels));
  return node.combine(combiner, pooled, initial);
}

static constexpr StringLiteral broadcastOutputs[] = {"lhs_output", "rhs_output"};

static const Lowering lowerings[] = {
    {"XlaBroadcastHelper", 3, lowerBroadcastHelper, broadcastOutputs},
    {"XlaConv", 7, lowerConv},
    {"XlaConvV2", 7, lowerConv},
    {"XlaDot", 2, lowerDot},
    {"XlaDotV2", 2, lowerDot},
    {"XlaDynamicSlice", 3, lowerDynamicSlice},
    {"XlaDynamicUpdateSlice", 3, lowerDynamicUpdateSlice},
    {"XlaGather", 3, lowerGather},
    {"XlaPad", 5, lowerPad},
    {"XlaReduce", 2, lowerReduce},
    {"XlaReduceWindow", 7, lowerReduceWindow},
    {"XlaVariadicReduceV2", 2, lowerReduce},
};

const Family tf::xlaOps = {"XLA", lowerings};
