// Depthwise convolution and pooling: each lane has its own channel of the input.

#include "graph/Interpreter.h"
#include "kernels/Lanes.h"
#include "kernels/layers/Taps.h"
#include "schedule/tiles/CostModel.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>
#include <set>

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

/// Adds `count` taps, from the cursors on. Each input is loaded once for all the windows that hold
/// it.
static Values addTaps(Kernel &kernel, const Tile &tile, Taps &taps, const Cursor &input,
                      const Cursor &filter, int64_t count, const Taps::Users &usersByColumn,
                      Values sums) {
  int64_t columnStride = input.strides[kernel.pixelDimension()];
  int64_t channelStride = input.strides.back();
  int64_t most =
      schedule::vectorsPerLoad(kernel.layer, kernel.layer.getTileAttr(), 0, kernel.target);
  // Where there is room, neighbouring vectors are loaded in pairs.
  int64_t registers = kernel.multiplier.registers;
  if (kernel.lanes > 1 && registers > 16 && tile.size() + 2 * (count + 1) <= registers)
    most = std::max<int64_t>(most, 2);
  for (int64_t first = 0, together = 1; first < tile.vectors; first += together) {
    together = channelStride == 1 && (first + most) * kernel.lanes <= tile.channels ? most : 1;
    Emitter e = kernel.withLanes(together * kernel.lanes);
    SmallVector<Values> weights(count);
    for (const auto &[column, users] : usersByColumn) {
      Value loaded =
          e.load(e.advance(input, column * columnStride + first * kernel.lanes * channelStride),
                 channelStride, together * kernel.lanesIn(tile, first));
      Values inputs = e.regroup({loaded}, together);
      if (kernel.layer.hasFilter())
        for (Value &x : inputs)
          x = kernel.asFactor(x);
      for (auto [pixel, tap] : users) {
        if (kernel.layer.hasFilter() && weights[tap].empty())
          weights[tap] = taps.loadWeights(filter, tap, first, together);
        for (auto [part, x] : llvm::enumerate(inputs)) {
          Value &sum = sums[pixel * tile.vectors + first + part];
          sum = kernel.layer.hasFilter()
                    ? kernel.addProducts(weights[tap][part], x, sum)
                    : kernel.combine(*kernel.layer.getCombiner(), input.element, sum, x);
        }
      }
    }
    if (kernel.layer.hasFilter() && taps.fixesOrder())
      kernel.fence(sums);
  }
  return sums;
}

namespace {

/// The inputs of some channels along one row, with neighbouring columns interleaved.
class Columns {
public:
  Columns(Kernel &kernel, const Cursor &input, int64_t channels, const std::set<int64_t> &used,
          int64_t strands)
      : kernel(kernel), input(input), channels(channels), used(used), strands(strands) {}

  /// For each vector of channels: the `count` columns from `first` on, channel by channel.
  Values interleave(int64_t first, int64_t count);

private:
  Cursor at(int64_t column) {
    return kernel.advance(input, column * input.strides[kernel.pixelDimension()]);
  }

  Kernel &kernel;
  Cursor input;
  int64_t channels;
  /// The others are not to be read, and count as zeros.
  const std::set<int64_t> &used;
  int64_t strands;
  std::map<std::pair<int64_t, int64_t>, Values> known;
};

} // namespace

/// Two woven vectors of pairs, from the same channels of two vectors.
static Values zipWoven(Kernel &kernel, Value left, Value right) {
  int64_t channels = targets::lanesOf(left.getType());
  int64_t block = kernel.layer.getTileAttr().getWeave() * channels / 2 / kernel.lanes;
  Shape mask(2 * channels);
  for (int64_t channel = 0; channel < channels; ++channel)
    for (int64_t column : {0, 1})
      mask[2 * schedule::wovenPlaceOf(channel, channels / 2, block) + column] =
          column * channels + channel;
  return {vector::ShuffleOp::create(kernel, left, right, ShapeRef(mask).take_front(channels)),
          vector::ShuffleOp::create(kernel, left, right, ShapeRef(mask).take_back(channels))};
}

Values Columns::interleave(int64_t first, int64_t count) {
  Values &vectors = known[{first, count}];
  if (!vectors.empty())
    return vectors;
  Emitter e = kernel.withLanes(kernel.lanes * kernel.layer.getTileAttr().getGroup());
  auto columns = llvm::seq(first, first + count);
  bool isUsed = llvm::all_of(columns, [&](int64_t column) { return used.contains(column); });
  if (kernel.lanes == 1) {
    if (isUsed)
      return vectors = {e.load(at(first), input.strides[kernel.pixelDimension()], count)};
    return vectors = {e.assemble(input.element, llvm::map_to_vector(columns, [&](int64_t column) {
                                   return used.contains(column) ? e.loadScalar(at(column))
                                                                : nullptr;
                                 }))};
  }
  if (count == 1)
    return vectors = {used.contains(first) ? e.load(at(first), input.strides.back(), channels)
                                           : e.splat(input.element, {})};

  // Columns of few channels may lie in one register as they are.
  if (channels == input.strides[kernel.pixelDimension()] && input.strides.back() == 1 &&
      channels * count == e.lanes && schedule::spansBlocks(kernel.lanes, kernel.target) && isUsed) {
    Value all = e.load(at(first), 1, e.lanes);
    return vectors = {shuffle(e, all, all, e.lanes, [&](int64_t lane) {
             return lane % count * channels + lane / count;
           })};
  }

  Type element = graph::scalarTypeFor(input.element),
       unit = e.getIntegerType(count / 2 * element.getIntOrFloatBitWidth());
  Values left = interleave(first, count / 2), right = interleave(first + count / 2, count / 2);
  bool isWoven = strands * count >= 2 * kernel.layer.getTileAttr().getGroup();
  for (auto [a, b] : llvm::zip(left, right)) {
    Value x = e.reinterpret(a, unit), y = e.reinterpret(b, unit);
    for (Value half : isWoven ? zipWoven(kernel, x, y) : Values{e.zip(x, y, 0), e.zip(x, y, 1)})
      vectors.push_back(e.reinterpret(half, element));
  }
  return vectors;
}

/// Adds a row of the window by dot products along it; see `schedule::FilterLayout`.
static Values addGroupsOfTaps(Kernel &kernel, const Tile &tile, Taps &taps, const Cursor &input,
                              const Cursor &filter, Values sums) {
  const schedule::FilterLayout &layout = *taps.layout;
  std::set<int64_t> used;
  // For the first column of each group: the pixels that take it, and at which step.
  std::map<int64_t, std::set<std::pair<int64_t, int64_t>>> users;
  for (int64_t pixel = 0; pixel < tile.pixels; ++pixel)
    for (int64_t tap = 0; tap < taps.window.size; ++tap) {
      int64_t start = pixel * taps.window.stride, phase = start % 2,
              step = (tap + phase) / layout.group;
      if (!taps.isInside(pixel, tap))
        continue;
      used.insert(start + tap);
      users[start - phase + step * layout.group].emplace(pixel,
                                                         phase * layout.stepsInPhase(0) + step);
    }

  int64_t together = kernel.lanes == 1 ? 1 : layout.group;
  int64_t kept = schedule::keptWeights(kernel.layer, layout.tile, kernel.target);
  for (int64_t first = 0; first < tile.vectors; first += together) {
    int64_t channel = first * kernel.lanes, width = std::min(together, tile.vectors - first);
    Columns columns(kernel, kernel.advance(input, channel * input.strides.back()),
                    std::min(together * kernel.lanes, tile.channels - channel), used,
                    kernel.strandsOf(tile));
    std::map<std::pair<int64_t, int64_t>, Value> weights;
    for (const auto &[column, takers] : users) {
      for (int64_t vector = first; vector < first + width; ++vector)
        for (auto [pixel, step] : takers) {
          Value &sum = sums[pixel * tile.vectors + vector];
          Value x = columns.interleave(column, layout.group)[vector - first];
          Value &weight = weights[{step, vector}];
          if (!weight || step * width + vector - first >= kept)
            weight = taps.loadWeights(filter, step, vector);
          sum = kernel.addProducts(weight, x, sum);
        }
      kernel.fence(sums);
    }
  }
  if (kernel.multiplier.isScalarInteger && sums.size() > 1)
    kernel.pin(llvm::to_vector(llvm::make_pointer_range(sums)));
  return sums;
}

static Values addRow(Kernel &kernel, const Tile &tile, Taps &taps, const Cursor &input,
                     const Cursor &filter, Values sums) {
  if (taps.layout && taps.layout->phases > 0)
    return addGroupsOfTaps(kernel, tile, taps, input, filter, sums);
  if (taps.window.size <= schedule::mostUnrolledTaps)
    return addTaps(kernel, tile, taps, input, filter, taps.window.size, taps.usersOfColumns(),
                   sums);

  for (const Segment &segment : taps.segments()) {
    Taps::Users users;
    for (int64_t pixel : segment.pixels.set_bits())
      users[pixel * taps.window.stride] = {{pixel, 0}};
    sums = kernel.loop(
        kernel.index(segment.firstTap), kernel.index(segment.firstTap + segment.taps), sums,
        [&](Value tap, ValueRange carried) {
          return addTaps(kernel, tile, taps, kernel.advance(input, tap, taps.tapStride),
                         kernel.advance(filter, tap, taps.stepStride), 1, users, carried);
        });
  }
  return sums;
}

Values kernels::computeSlidingWindow(Kernel &kernel, const Tile &tile) {
  Type element = kernel.inputs[0].element;
  Values initial =
      kernel.layer.hasFilter()
          ? kernel.initialSums(tile)
          : Values(tile.size(),
                   kernel.splat(element, graph::identityOf(*kernel.layer.getCombiner(), element)));
  Taps taps(kernel, tile);
  return taps.forEachRow(initial, [&](const Cursor &input, const Cursor &filter, ValueRange sums) {
    return addRow(kernel, tile, taps, input, filter, sums);
  });
}
