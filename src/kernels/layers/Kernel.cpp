// The start and the end of each tile: its first sums, its epilogue and its stores.

#include "kernels/layers/Kernel.h"

#include "schedule/tiles/CostModel.h"
#include "targets/IsaDialect.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::Kind;

/// The op, if any, that adds an extra to the layer's value before anything else sees the value.
static Operation *findEarlyAddition(schedule::LayerOp layer) {
  if (!layer.hasFilter() || layer.getInputs().size() > 2)
    return nullptr;
  Value value = layer.getEpilogue().getArgument(0);
  if (!value.hasOneUse())
    return nullptr;
  Operation *user = *value.user_begin();
  bool addsAnExtra = isa<arith::AddFOp, arith::AddIOp>(user) &&
                     llvm::all_of(user->getOperands(), llvm::IsaPred<BlockArgument>);
  return addsAnExtra ? user : nullptr;
}

Kernel::Kernel(const Emitter &emitter, schedule::LayerOp layer, ValueRange pointers)
    : Emitter(emitter, emitter.target, emitter.addressOf, layer.getTileAttr().getLanes()),
      layer(layer), multiplier(layer, layer.getTileAttr(), target),
      earlyAddition(findEarlyAddition(layer)) {
  SmallVector<Cursor> cursors;
  for (auto [view, pointer] : llvm::zip_equal(layer->getOperands(), pointers))
    cursors.push_back({pointer, graph::elementTypeOf(view), Shape(graph::shapeOf(view)),
                       schedule::stridesOf(view)});
  output = cursors.pop_back_val();
  inputs.assign(cursors.begin(), cursors.begin() + layer.getInputs().size());
  extras.assign(cursors.begin() + inputs.size(), cursors.end());
  if (layer.getTileAttr().getAligned())
    inputs[0].alignment = sizeof(int32_t);
  if (multiplier.dotProduct && multiplier.isScalarInteger)
    inputs[1].alignment = sizeof(int32_t);
}

Cursor Kernel::atPosition(Cursor cursor, const Tile &tile) {
  for (auto [dim, i] : llvm::enumerate(tile.position))
    cursor = advance(cursor, i, cursor.strides[dim]);
  return cursor;
}

Cursor Kernel::atTile(const Cursor &cursor, const Tile &tile) {
  return advance(atPosition(cursor, tile), tile.channel, cursor.strides[channelDimension()]);
}

Cursor Kernel::atValue(const Cursor &cursor, const Tile &tile, int64_t value) {
  return advance(cursor, value / tile.vectors * cursor.strides[pixelDimension()] +
                             value % tile.vectors * lanes * cursor.strides[channelDimension()]);
}

Value Kernel::loadValue(const Cursor &cursor, const Tile &tile, int64_t value) {
  return load(atValue(cursor, tile, value), cursor.strides[channelDimension()],
              lanesIn(tile, value % tile.vectors));
}

Values Kernel::loadStarts(const Tile &tile) {
  Cursor table = advance(inputs[2], tile.channel, 1);
  for (int64_t dim = 0; dim < pixelDimension(); ++dim) {
    schedule::Edges edges = schedule::edgesOf(layer, dim);
    Value number = tile.position[dim];
    if (table.shape[dim] > 1 && table.shape[dim] < edges.outputs)
      number = createOrFold<arith::AddIOp>(
          clamp(number, index(0), index(edges.first)),
          clamp(affine(number, 1, -edges.last), index(0), index(edges.outputs)));
    table = advance(table, number, table.strides[dim]);
  }
  schedule::Edges edges = schedule::edgesOf(layer, pixelDimension());
  return llvm::map_to_vector(llvm::seq(tile.size()), [&](int64_t value) {
    int64_t number = edges.numberOf(tile.likePixel + value / tile.vectors),
            vector = value % tile.vectors;
    return load(advance(table, number * table.strides[pixelDimension()] + vector * lanes), 1,
                lanesIn(tile, vector));
  });
}

Values Kernel::loadValues(const Cursor &cursor, const Tile &tile) {
  Cursor first = atTile(cursor, tile);
  return llvm::map_to_vector(llvm::seq(tile.size()),
                             [&](int64_t value) { return loadValue(first, tile, value); });
}

Values Kernel::initialSums(const Tile &tile) {
  if (tile.piece.start)
    return loadValues(output, tile);
  if (inputs.size() > 2)
    return loadStarts(tile);
  if (!earlyAddition)
    return Values(tile.size(), splat(layer.getValueType(), {}));
  // The value is argument 0, so the sum of the two numbers is the extra's.
  unsigned argument = 0;
  for (Value operand : earlyAddition->getOperands())
    argument += cast<BlockArgument>(operand).getArgNumber();
  return loadValues(extras[argument - 1], tile);
}

Value Kernel::addProducts(Value weights, Value inputs, Value sum) {
  if (!multiplier.dotProduct)
    return multiplyAdd(weights, inputs, sum);
  return targets::create(*this, target, multiplier.dotProduct->meaning, {weights, inputs, sum});
}

Value Kernel::asFactor(Value input) {
  if (multiplier.dotProduct)
    return input;
  Type type = layer.getValueType();
  input = widen(input, inputs[0].element, type);
  int32_t zero = layer.getZeroPoint();
  if (zero == 0)
    return input;
  return combine(graph::Combiner::Add, type, input, splat(type, {-double(zero), -zero}));
}

Type Kernel::groupType() {
  int64_t group = layer.getTileAttr().getGroup();
  Type element = inputs[0].element;
  return group <= 1 ? element : getIntegerType(8 * group * graph::byteWidth(element));
}

Value Kernel::broadcastFactors(const Cursor &input) {
  Value groups = load(input.as(groupType()), 1, 1);
  return multiplier.dotProduct ? reinterpret(groups, graph::scalarTypeFor(input.element))
                               : asFactor(groups);
}

Values Kernel::computeValues(const Tile &tile) {
  switch (layer.getKind()) {
  case Kind::Map:
    return {};
  case Kind::Contract:
    return computeContraction(*this, tile);
  case Kind::Transform:
    llvm_unreachable("has values for several rows");
  case Kind::Depthwise:
  case Kind::Pool:
    return computeSlidingWindow(*this, tile);
  case Kind::Reduce:
    return computeReduction(*this, tile);
  case Kind::Gather:
  case Kind::Scatter:
    return computeGather(*this, tile);
  }
  llvm_unreachable("unknown kind of layer");
}

/// A vector for each pixel, from a vector along the pixels for each channel.
Values Kernel::loadTransposed(const Cursor &cursor, const Tile &tile) {
  Values columns(lanes, splat(cursor.element, {}));
  for (int64_t channel = 0; channel < tile.channels; ++channel)
    columns[channel] = load(advance(cursor, channel * cursor.strides.back()), 1, tile.pixels);
  return transpose(columns);
}

/// Stores `count` values from the `first` on. Those that are joined, and neighbours in memory, take
/// one store.
void Kernel::storeResults(ValueRange results, const Cursor &destination, const Tile &tile,
                          int64_t first, int64_t count) {
  int64_t joined = targets::lanesOf(results.front().getType()) / lanes,
          stride = output.strides.back();
  auto followsOn = [&](int64_t value) {
    return stride == 1 &&
           (value % tile.vectors != 0 || (tile.channels == tile.vectors * lanes &&
                                          output.strides[pixelDimension()] == tile.channels));
  };
  for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
    while (end < count && end % joined != 0 && followsOn(first + end))
      ++end;
    int64_t padding = ((first + end - 1) % tile.vectors + 1) * lanes - tile.channels,
            size = (end - begin) * lanes - std::max<int64_t>(padding, 0);
    if (size <= 0)
      continue;
    Value part = results[begin / joined];
    store(joined == 1 ? part : slice(part, begin % joined * lanes, (end - begin) * lanes),
          atValue(destination, tile, first + begin), stride, size);
  }
}

static bool hasPolynomial(schedule::LayerOp layer) {
  Region &function = layer.getStoresTerms() ? layer.getPrologue() : layer.getEpilogue();
  return !function.getOps<math::FmaOp>().empty();
}

/// How many values go through the epilogue together: as many as fill a register once they are
/// narrow. More would only crowd the sums, except on a core that cannot look ahead by itself.
static int64_t valuesAtOnce(schedule::LayerOp layer, const targets::Target &target) {
  constexpr int64_t most = 4;
  Block &epilogue = layer.getEpilogue().front();
  // A polynomial is a long chain, and a sine or a power ends in a branch, which several values can
  // share.
  if (target.tuning().issueWidth <= 2 || (layer.getKind() == Kind::Map && hasPolynomial(layer)) ||
      llvm::any_of(epilogue, llvm::IsaPred<math::SinOp, math::CosOp, math::PowFOp>))
    return most;
  int64_t count = 1;
  for (Operation &op : epilogue)
    for (Type type : op.getOperandTypes())
      if (!type.isInteger(1))
        count = std::max(count, most / graph::byteWidth(type));
  // Beside a tile's sums, few registers have no room for the work on four values.
  return layer.hasFilter() && target.floatRegisters() <= 16 ? std::min<int64_t>(count, 2) : count;
}

bool Kernel::fetchesNextPixel(Value operand) {
  const targets::Tuning &tuning = target.tuning();
  return isa<schedule::StepsOp>(layer->getParentOp()) && schedule::hasMemoryToSpare(target) &&
         layer.getPixels() > 1 && hasPolynomial(layer) &&
         schedule::stridesOf(operand).back() == 1 &&
         schedule::byteSizeOf(schedule::baseOf(operand)) > tuning.l2Bytes &&
         graph::shapeOf(operand).back() * graph::byteWidth(graph::elementTypeOf(operand)) <=
             tuning.l2Bytes / 4;
}

void Kernel::prefetchNextPixel(ArrayRef<Cursor> sources, const Tile &tile) {
  for (auto [source, extra] : llvm::zip(sources, layer.getExtras()))
    if (layer.getKind() == Kind::Map && tile.pixels == 1 && fetchesNextPixel(extra))
      prefetch(advance(source, source.strides[pixelDimension()]), tile.channels);
}

void Kernel::finishTile(const Tile &tile, const Values &values, const Cursor &destination) {
  if (!tile.piece.isLast)
    return storeResults(values, destination, tile, 0, tile.size());
  auto sources = llvm::map_to_vector(extras, [&](const Cursor &c) { return atTile(c, tile); });

  prefetchNextPixel(sources, tile);

  SmallVector<Values> preloaded(extras.size());
  if (layer.getTileAttr().getMethod() == schedule::Method::Transposed)
    for (auto [index, extra] : llvm::enumerate(layer.getExtras()))
      if (layer.isContiguousAlongPixels(extra))
        preloaded[index] = loadTransposed(sources[index], tile);

  // For all that LLVM knows a store changes the channels' constants, so it would load them again
  // for each pixel. A large register file has room to keep them.
  auto isSameForPixels = [&](const Cursor &extra) { return extra.strides[pixelDimension()] == 0; };
  int64_t constants = llvm::count_if(extras, isSameForPixels) - (earlyAddition ? 1 : 0);
  bool keepsConstants = lanes > 1 && target.floatRegisters() > 16 &&
                        constants * tile.vectors <= target.floatRegisters() / 4;
  for (auto [source, loaded] : llvm::zip(sources, preloaded))
    if (keepsConstants && isSameForPixels(source) && loaded.empty())
      for (int64_t value = 0; value < tile.size(); ++value)
        loaded.push_back(value < tile.vectors ? loadValue(source, tile, value)
                                              : Value(loaded[value - tile.vectors]));

  // Likewise what is the same for all of a pixel's channels.
  Values ofPixel(extras.size());
  auto argumentsOf = [&](int64_t value) {
    Values arguments;
    if (!values.empty())
      arguments.push_back(values[value]);
    for (auto [source, loaded, last] : llvm::zip(sources, preloaded, ofPixel)) {
      if (layer.getKind() != Kind::Map || source.strides.back() != 0 || value % tile.vectors == 0)
        last = loaded.empty() ? loadValue(source, tile, value) : loaded[value];
      arguments.push_back(last);
    }
    return arguments;
  };
  Block &epilogue = layer.getEpilogue().front();
  if (lanes == 1 && multiplier.isScalarInteger) {
    // Channel by channel, so that each one's constants are loaded once and soon spent.
    for (int64_t channel = 0; channel < tile.vectors; ++channel) {
      auto numbers = llvm::map_to_vector(
          llvm::seq(tile.pixels), [&](int64_t pixel) { return pixel * tile.vectors + channel; });
      for (auto [value, result] :
           llvm::zip(numbers, apply(epilogue, llvm::map_to_vector(numbers, argumentsOf))))
        storeResults(result, destination, tile, value, 1);
    }
    return;
  }
  int64_t interleaved = std::max(valuesAtOnce(layer, target), strandsOf(tile));
  for (int64_t first = 0; first < tile.size(); first += interleaved) {
    auto lists = llvm::map_to_vector(llvm::seq(first, std::min(first + interleaved, tile.size())),
                                     argumentsOf);
    storeResults(apply(epilogue, lists, strandsOf(tile)), destination, tile, first, lists.size());
  }
}
