// The loops over tiles, and the end of each tile:
//
//   for each block of panels
//     for each piece of the depth, of which most layers have one
//       for each row
//         for each tile of pixels
//           for each panel in the block
//             compute the values, apply the epilogue, store
//
// Where each row has a filter of its own, the rows go outermost.

#include "kernels/Lanes.h"
#include "kernels/layers/Kernel.h"
#include "schedule/tiles/CostModel.h"
#include "targets/IsaDialect.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::Kind;
using schedule::Run;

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

Values Kernel::computeValues(const Tile &tile) {
  switch (layer.getKind()) {
  case Kind::Map:
    return {};
  case Kind::Contract:
    return layer.getMatrix() ? computeTransform(*this, tile) : computeContraction(*this, tile);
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
           (value % tile.vectors != 0 ||
            (tile.channels % lanes == 0 && output.strides[pixelDimension()] == tile.channels));
  };
  for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
    while (end < count && end % joined != 0 && followsOn(first + end))
      ++end;
    int64_t size = (end - 1 - begin) * lanes + lanesIn(tile, (first + end - 1) % tile.vectors);
    Value part = results[begin / joined];
    store(joined == 1 ? part : slice(part, begin % joined * lanes, (end - begin) * lanes),
          atValue(destination, tile, first + begin), stride, size);
  }
}

static bool hasPolynomial(schedule::LayerOp layer) {
  return !layer.getEpilogue().getOps<math::FmaOp>().empty();
}

/// How many values go through the epilogue together: as many as fill a register once they are
/// narrow. More would only crowd the sums, except on a core that cannot look ahead by itself.
static int64_t valuesAtOnce(schedule::LayerOp layer, const targets::Target &target) {
  constexpr int64_t most = 4;
  Block &epilogue = layer.getEpilogue().front();
  // A polynomial is a long chain, and a sine ends in a branch, which several values can share.
  if (target.tuning().issueWidth <= 2 || (layer.getKind() == Kind::Map && hasPolynomial(layer)) ||
      llvm::any_of(epilogue, llvm::IsaPred<math::SinOp, math::CosOp>))
    return most;
  int64_t count = 1;
  for (Operation &op : epilogue)
    for (Type type : op.getOperandTypes())
      if (!type.isInteger(1))
        count = std::max(count, most / graph::byteWidth(type));
  // Beside a tile's sums, few registers have no room for the work on four values.
  return layer.hasFilter() && target.floatRegisters() <= 16 ? std::min<int64_t>(count, 2) : count;
}

/// A polynomial leaves memory idle, while a reduction that takes turns with it, as in a softmax,
/// would have to wait for its next row.
void Kernel::prefetchNextPixel(ArrayRef<Cursor> sources, const Tile &tile) {
  const targets::Tuning &tuning = target.tuning();
  if (layer.getKind() != Kind::Map || !isa<schedule::StepsOp>(layer->getParentOp()) ||
      !schedule::hasMemoryToSpare(target) || tile.pixels > 1 || layer.getPixels() == 1 ||
      !hasPolynomial(layer))
    return;
  for (auto [source, extra] : llvm::zip(sources, layer.getExtras())) {
    int64_t width = graph::byteWidth(source.element);
    if (source.strides.back() == 1 &&
        schedule::byteSizeOf(schedule::baseOf(extra)) > tuning.l2Bytes &&
        layer.getChannels() * width <= tuning.l2Bytes / 4)
      for (int64_t first = 0; first < tile.channels; first += tuning.cacheLineBytes / width)
        prefetch(advance(source, source.strides[pixelDimension()] + first));
  }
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

/// The numbers of those of a run's tiles that are in `range`.
static Interval within(Emitter &e, const Run &run, Interval range) {
  Value first = e.index(run.first), end = e.index(run.first + run.count);
  return {e.clamp(range.begin, first, end), e.clamp(range.end, first, end)};
}

/// The first element of a run's tile.
static Value startOf(Emitter &e, const Run &run, Value number) {
  return e.affine(number, run.size, run.start - run.first * run.size);
}

/// Calls `body` once for each run, in a loop over the numbers of its tiles that are in `range`.
static void forEachTile(Emitter &e, ArrayRef<Run> runs, Interval range,
                        function_ref<void(const Run &, Value number)> body) {
  for (const Run &run : runs) {
    auto [begin, end] = within(e, run, range);
    e.loop(begin, end, [&](Value number) { body(run, number); });
  }
}

/// Leaves each tile's values in registers, and finishes them while it computes the next tile's.
void Kernel::overlapTiles(ArrayRef<Run> runs, Interval range, TileAt tileAt) {
  struct Unfinished {
    Tile tile;
    Values values;
  };
  auto finish = [&](const std::optional<Unfinished> &last) {
    if (last)
      finishTile(last->tile, last->values, atTile(output, last->tile));
  };
  auto compute = [&](Tile tile, const std::optional<Unfinished> &last) {
    Backlog backlog(*this, [&] { finish(last); });
    tile.backlog = &backlog;
    Values values = computeValues(tile);
    backlog.release();
    return values;
  };
  auto computeRun = [&](const Run &run, Interval numbers, const std::optional<Unfinished> &last) {
    Values values = compute(tileAt(run, numbers.begin), last);
    values = loop(affine(numbers.begin, 1, 1), numbers.end, values,
                  [&](Value number, ValueRange before) {
                    return compute(tileAt(run, number),
                                   Unfinished{tileAt(run, affine(number, 1, -1)), before});
                  });
    return Unfinished{tileAt(run, affine(numbers.end, 1, -1)), values};
  };
  std::optional<Unfinished> last;
  for (const Run &run : runs) {
    Interval numbers = within(*this, run, range);
    Value hasTiles =
        createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, numbers.begin, numbers.end);
    if (matchPattern(hasTiles, m_One()))
      last = computeRun(run, numbers, last);
    else
      onlyIf(*this, hasTiles, [&] { finish(computeRun(run, numbers, std::nullopt)); });
  }
  finish(last);
}

static void forEachBlock(Emitter &e, Interval panels, int64_t block, int64_t allPanels,
                         function_ref<void(Interval)> body) {
  if (block >= allPanels)
    return body(panels);
  Value count = e.createOrFold<arith::DivUIOp>(
      e.affine(e.createOrFold<arith::SubIOp>(panels.end, panels.begin), 1, block - 1),
      e.index(block));
  e.loop(e.index(0), count, [&](Value i) {
    Value begin = e.createOrFold<arith::AddIOp>(panels.begin, e.affine(i, block));
    body({begin, e.createOrFold<arith::MinSIOp>(e.affine(begin, 1, block), panels.end)});
  });
}

static void forEachPiece(Emitter &e, int64_t depth, int64_t each, function_ref<void(Piece)> body) {
  body({nullptr, each, each == depth});
  if (each == depth)
    return;
  int64_t last = (depth - 1) / each;
  e.loop(e.index(1), e.index(last),
         [&](Value number) { body({e.affine(number, each), each, false}); });
  body({e.index(last * each), depth - last * each, true});
}

void Kernel::generate(ArrayRef<Interval> ranges) {
  schedule::TileAttr shape = layer.getTileAttr();
  SmallVector<Run> pixelRuns = schedule::pixelRuns(layer, shape.getPixels());
  SmallVector<Run> panelRuns = schedule::panelRuns(layer.getChannels(), shape.getChannels());
  std::array grid = schedule::gridOf(layer);

  auto generateTiles = [&](Value row, const Values &position, Interval block, Piece piece,
                           bool hasAllRows) {
    Value tilesBefore = affine(row, layer.sharesFilter() ? grid[schedule::Tiles] : 0);
    auto positionOf = [&](const Run &pixels, Value number) {
      Values all = position;
      all.push_back(startOf(*this, pixels, number));
      return all;
    };
    auto tileAt = [&](const Run &pixels, Value number, const Run &panel, Value panelNumber) {
      return Tile{positionOf(pixels, number),
                  startOf(*this, panel, panelNumber),
                  pixels.size,
                  panel.size,
                  llvm::divideCeilSigned(panel.size, lanes),
                  pixels.start,
                  createOrFold<arith::AddIOp>(tilesBefore, number),
                  panelNumber,
                  hasAllRows,
                  piece};
    };
    if (shape.getOverlap() && (hasAllRows || !schedule::unrollsRows(layer, target)))
      return forEachTile(*this, panelRuns, block, [&](const Run &panel, Value panelNumber) {
        overlapTiles(pixelRuns, ranges[schedule::Tiles], [&](const Run &pixels, Value number) {
          return tileAt(pixels, number, panel, panelNumber);
        });
      });
    forEachTile(*this, pixelRuns, ranges[schedule::Tiles], [&](const Run &pixels, Value number) {
      if (shape.getMethod() == schedule::Method::Traded)
        piece.balanced = balanceInputs(*this, positionOf(pixels, number), pixels.size, piece);
      forEachTile(*this, panelRuns, block, [&](const Run &panel, Value panelNumber) {
        Tile tile = tileAt(pixels, number, panel, panelNumber);
        auto generate = [&](const Cursor &place) { finishTile(tile, computeValues(tile), place); };
        if (layer.getKind() == Kind::Scatter)
          atScatteredPlace(*this, tile, generate);
        else
          generate(atTile(output, tile));
      });
    });
  };
  auto generateRow = [&](Value row, Interval block, Piece piece) {
    Values position = delinearize(row, ShapeRef(output.shape).drop_back(2));
    if (!schedule::unrollsRows(layer, target))
      return generateTiles(row, position, block, piece, false);
    Value isInside = arith::ConstantIntOp::create(*this, 1, 1);
    for (auto [dim, at] : llvm::enumerate(position))
      if (schedule::Edges edges = schedule::edgesOf(layer, dim); edges.count() > 1)
        isInside = createOrFold<arith::AndIOp>(
            isInside, arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, at,
                                            clamp(at, index(edges.first), index(edges.last))));
    branch(isInside,
           [&](bool hasAllRows) { generateTiles(row, position, block, piece, hasAllRows); });
  };
  auto forEachRow = [&](function_ref<void(Value)> body) {
    loop(ranges[schedule::Rows].begin, ranges[schedule::Rows].end, body);
  };
  auto forBlocks = [&](function_ref<void(Interval, Piece)> body) {
    forEachBlock(*this, ranges[schedule::Panels], shape.getBlock(), grid[schedule::Panels],
                 [&](Interval block) {
                   forEachPiece(*this, layer.getDepth(), schedule::pieceDepthOf(layer, shape),
                                [&](Piece piece) { body(block, piece); });
                 });
  };
  if (layer.sharesFilter())
    forBlocks([&](Interval block, Piece piece) {
      forEachRow([&](Value row) { generateRow(row, block, piece); });
    });
  else
    forEachRow([&](Value row) {
      forBlocks([&](Interval block, Piece piece) { generateRow(row, block, piece); });
    });
}
