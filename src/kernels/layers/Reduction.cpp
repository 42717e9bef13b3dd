// Reductions. The lanes either are the tile's channels, or run along the last reduced dimension
// with a vector of partial totals for each channel.

#include "graph/Interpreter.h"
#include "kernels/Lanes.h"
#include "kernels/layers/Kernel.h"
#include "schedule/tiles/CostModel.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

namespace {

using Cursors = SmallVector<Cursor>;

class Reduction {
public:
  Reduction(Kernel &kernel, const Tile &tile);
  Values compute();

private:
  Values reduceFrom(int64_t dim, const Cursors &cursors);
  Values accumulate(int64_t count, Emitter::LoopBody step);
  Values addAcrossChannels(const Cursors &cursors, int64_t count, Values totals);
  Values addAlongRows(const Cursors &cursors, int64_t count, Values totals);
  void prefetchRow(const Cursor &place, int64_t count);

  /// The elements that one step adds to a total.
  int64_t stepSize() const { return (isHorizontal ? kernel.lanes : 1) * (inPairs ? 2 : 1); }
  Cursors advance(Cursors cursors, int64_t dim, Value count, int64_t scale = 1) {
    for (Cursor &cursor : cursors)
      cursor = kernel.advance(cursor, count, scale * cursor.strides[dim]);
    return cursors;
  }
  Value combine(Value a, Value b) { return kernel.combine(combiner, element, a, b); }
  Values combine(ValueRange a, ValueRange b) {
    return llvm::map_to_vector(llvm::seq(a.size()), [&](size_t i) { return combine(a[i], b[i]); });
  }

  Kernel &kernel;
  const Tile &tile;
  graph::Combiner combiner;
  Type element;
  Block &prologue;
  ShapeRef shape;
  bool isHorizontal;
  /// With few totals there are several copies of each, so that a step need not wait for the last.
  int64_t copies = 1;
  /// Where an extreme must look for NaNs by itself, it takes two vectors at once, with one look.
  std::optional<targets::Meaning> inPairs;
  Values identities;
};

} // namespace

Reduction::Reduction(Kernel &kernel, const Tile &tile)
    : kernel(kernel), tile(tile), combiner(*kernel.layer.getCombiner()),
      element(*kernel.layer.getCombinedType()), prologue(kernel.layer.getPrologue().front()),
      shape(kernel.inputs[0].shape),
      isHorizontal(kernel.layer.getTileAttr().getMethod() == schedule::Method::Horizontal) {
  int64_t totals = isHorizontal ? tile.channels : tile.size();
  bool isMaximum = combiner == graph::Combiner::Maximum;
  targets::Meaning extreme = isMaximum ? targets::Meaning::Maximum : targets::Meaning::Minimum;
  if (isHorizontal && kernel.lanes > 1 && element.isF32() &&
      (isMaximum || combiner == graph::Combiner::Minimum) && kernel.target.findAll(extreme).empty())
    inPairs = extreme;
  // Terms that are worth storing take longer than their additions.
  int64_t inFlight = kernel.multiplier.sumsInFlight() / (kernel.layer.getStoresTerms() ? 2 : 1);
  while ((isHorizontal || schedule::hasMemoryToSpare(kernel.target)) &&
         2 * copies * totals <= inFlight && 2 * copies * stepSize() <= shape.back())
    copies *= 2;
  identities.assign(copies * totals, kernel.splat(element, graph::identityOf(combiner, element)));
}

Values Reduction::compute() {
  auto cursors =
      llvm::map_to_vector(kernel.inputs, [&](const Cursor &c) { return kernel.atTile(c, tile); });
  Values totals = reduceFrom(kernel.channelDimension() + 1, cursors);
  int64_t count = totals.size() / copies;
  for (int64_t index = totals.size() - 1; index >= count; --index)
    totals[index - count] = combine(totals[index - count], totals[index]);
  totals.truncate(count);
  if (!isHorizontal)
    return totals;
  return {joinLanes(kernel, totals, [&](Value a, Value b) { return combine(a, b); })};
}

/// Runs `step` `count` times, from the identity. A long sum starts afresh every so often, which
/// keeps its rounding error near that of a short one.
Values Reduction::accumulate(int64_t count, Emitter::LoopBody step) {
  constexpr int64_t stretch = 512;
  if (count <= 2 * stretch)
    return kernel.loop(count, identities, step);
  return accumulate(llvm::divideCeil(count, stretch), [&](Value index, ValueRange totals) {
    Value end =
        arith::MinSIOp::create(kernel, kernel.affine(index, stretch, stretch), kernel.index(count));
    return combine(totals, kernel.loop(kernel.affine(index, stretch), end, identities, step));
  });
}

Values Reduction::reduceFrom(int64_t dim, const Cursors &cursors) {
  if (dim + 1 < int64_t(shape.size()))
    return accumulate(shape[dim], [&](Value index, ValueRange totals) {
      return combine(totals, reduceFrom(dim + 1, advance(cursors, dim, index)));
    });

  auto add = isHorizontal ? &Reduction::addAlongRows : &Reduction::addAcrossChannels;
  int64_t width = copies * stepSize(), passes = shape[dim] / width;
  Values totals = accumulate(passes, [&](Value pass, ValueRange carried) {
    Cursors places = advance(cursors, dim, pass, width);
    if (isHorizontal)
      prefetchRow(places.front(), width);
    return (this->*add)(places, width, carried);
  });
  return (this->*add)(advance(cursors, dim, kernel.index(passes), width), shape[dim] % width,
                      totals);
}

/// Beyond the second-level cache, a processor does not fetch quite far enough ahead by itself.
void Reduction::prefetchRow(const Cursor &place, int64_t count) {
  constexpr int64_t linesAhead = 32;
  const targets::Tuning &tuning = kernel.target.tuning();
  if (!schedule::hasMemoryToSpare(kernel.target) || tile.channels > 1 ||
      place.strides.back() != 1 ||
      schedule::byteSizeOf(kernel.layer.getInputs().front()) <= tuning.l2Bytes)
    return;
  // Where each load takes a line, a second trip for each would show.
  int level = schedule::hasLineWideVectors(kernel.target) ? 1 : 2;
  int64_t ahead = linesAhead * kernel.elementsInALine(place);
  if (kernel.layer.getStoresTerms() && kernel.fetchesNextPixel(kernel.layer.getInputs().front()))
    std::tie(ahead, level) = std::pair(place.strides[kernel.pixelDimension()], 2);
  kernel.prefetch(kernel.advance(place, ahead), count, level);
}

/// Adds the next `count` elements to each value of the tile.
Values Reduction::addAcrossChannels(const Cursors &cursors, int64_t count, Values totals) {
  for (int64_t step = 0; step < count; ++step) {
    Cursors places = advance(cursors, shape.size() - 1, kernel.index(step));
    for (int64_t value = 0; value < tile.size(); ++value) {
      Values arguments = llvm::map_to_vector(
          places, [&](const Cursor &place) { return kernel.loadValue(place, tile, value); });
      Value &total = totals[step * tile.size() + value];
      total = combine(total, kernel.apply(prologue, arguments).front());
    }
  }
  return totals;
}

/// Adds the next `count` elements of each channel's row.
Values Reduction::addAlongRows(const Cursors &cursors, int64_t count, Values totals) {
  // An extreme may see an element twice, so its last vector can be whole.
  bool overlaps = shape.back() >= kernel.lanes &&
                  (combiner == graph::Combiner::Maximum || combiner == graph::Combiner::Minimum);
  auto termAt = [&](int64_t channel, int64_t first) {
    int64_t start = overlaps ? std::min(first, count - kernel.lanes) : first;
    int64_t used = std::min(kernel.lanes, count - start);
    auto placeIn = [&](const Cursor &cursor) {
      return kernel.advance(cursor, channel * cursor.strides[kernel.channelDimension()] +
                                        start * cursor.strides.back());
    };
    Values arguments = llvm::map_to_vector(
        ArrayRef(cursors).take_front(prologue.getNumArguments()), [&](const Cursor &cursor) {
          return kernel.load(placeIn(cursor), cursor.strides.back(), used);
        });
    Value term = kernel.apply(prologue, arguments).front();
    if (kernel.layer.getStoresTerms())
      kernel.store(term, placeIn(cursors.back()), 1, used);
    return kernel.blend(term, identities[0], used);
  };
  for (int64_t first = 0; first < count; first += stepSize())
    for (int64_t channel = 0; channel < tile.channels; ++channel) {
      Value &total = totals[first / stepSize() * tile.channels + channel];
      Value term = termAt(channel, first);
      total = inPairs && first + kernel.lanes < count
                  ? targets::createPortable(kernel, *inPairs,
                                            {total, term, termAt(channel, first + kernel.lanes)})
                  : combine(total, term);
    }
  return totals;
}

/// A processor fetches one long row ahead better than several, unless they share a factor.
static bool goesRowByRow(Kernel &kernel, const Tile &tile) {
  constexpr int64_t leastVectors = 64;
  return kernel.layer.getTileAttr().getMethod() == schedule::Method::Horizontal &&
         tile.channels > 1 && schedule::hasMemoryToSpare(kernel.target) &&
         kernel.inputs[0].shape.back() >= leastVectors * kernel.lanes &&
         llvm::all_of(kernel.inputs, [&](const Cursor &input) {
           return input.strides[kernel.channelDimension()] != 0 || input.strides.back() == 0;
         });
}

Values kernels::computeReduction(Kernel &kernel, const Tile &tile) {
  if (!goesRowByRow(kernel, tile))
    return Reduction(kernel, tile).compute();
  Value zeros = kernel.splat(*kernel.layer.getCombinedType(), {});
  return kernel.loop(tile.channels, zeros, [&](Value lane, ValueRange totals) -> Values {
    Tile row = tile;
    row.channel = arith::AddIOp::create(kernel, tile.channel, lane);
    row.channels = 1;
    Value total = vector::ExtractOp::create(kernel, Reduction(kernel, row).compute().front(), 0);
    lane = arith::IndexCastOp::create(kernel, kernel.getIndexType(), lane);
    return {vector::InsertOp::create(kernel, total, totals[0], lane)};
  });
}
