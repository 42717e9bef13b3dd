// The loops over tiles:
//
//   for each block of panels
//     for each piece of the depth, of which most layers have one
//       for each row
//         for each tile of pixels
//           for each panel in the block
//             compute the values, apply the epilogue, store
//
// Where each row has a filter of its own, the rows go outermost. Where tiles overlap, the panels go
// outside the tiles of pixels.

#include "kernels/Lanes.h"
#include "kernels/layers/Kernel.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Filter.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::Kind;
using schedule::Run;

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
    Backlog backlog(*this, schedule::FilterLayout(layer, layer.getTileAttr()).steps,
                    [&] { finish(last); });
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
                  schedule::vectorsOfPanel(layer, shape, panel.size),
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
        else if (layer.getKind() == Kind::Transform)
          forEachTransformedRow(*this, tile, [&](const Tile &part, const Values &values) {
            finishTile(part, values, atTile(output, part));
          });
        else
          generate(atTile(output, tile));
      });
    });
  };
  auto generateRow = [&](Value row, Interval block, Piece piece) {
    Values position = delinearize(row, layer.getRowShape());
    position.resize(pixelDimension(), index(0));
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
