// Divides the layers that are long enough to repay it into parts for several threads. A part is a
// range of whole tiles, so the results do not depend on how many there are.

#include "schedule/CostModel.h"
#include "schedule/Passes.h"
#include "schedule/Tiling.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

using Parts = std::array<int64_t, AxisCount>;

/// The elements that a view reads, each counted once.
static double footprintOf(Value view) {
  double count = 1;
  for (auto [size, stride] : llvm::zip_equal(graph::shapeOf(view), stridesOf(view)))
    count *= stride == 0 ? 1 : size;
  return count;
}

/// The cycles of the longest part.
static double costOf(LayerOp layer, double cycles, const Parts &parts) {
  Parts grid = gridOf(layer), share;
  for (auto [size, count, each] : llvm::zip(grid, parts, share))
    each = llvm::divideCeil(size, count);
  auto fraction = [&](Axis axis) { return double(share[axis]) / grid[axis]; };
  double positions = fraction(Rows) * fraction(Tiles);
  cycles *= positions * fraction(Panels);

  // Neighbouring layers divide their positions alike, so those find their input in the thread's own
  // cache. Dividing the channels instead spares each thread a part of the weights.
  constexpr double cyclesPerFetchedElement = 0.25;
  double fetched = 0;
  if (layer.hasFilter())
    fetched += footprintOf(layer.getInputs()[1]) * fraction(Panels);
  if (parts[Panels] > 1 || (parts[Tiles] > 1 && grid[Rows] > 1)) {
    Value input = layer.getInputs().empty() ? layer.getOutput() : layer.getInputs()[0];
    fetched += footprintOf(input) * positions;
  }
  return cycles + fetched * cyclesPerFetchedElement;
}

static void divide(LayerOp layer, const targets::Target &target, const Threading &threading) {
  double cycles = estimateCycles(layer, layer.getTileAttr(), target);
  int64_t most = std::min<double>(threading.threads, cycles / threading.leastCyclesPerPart);
  Parts grid = gridOf(layer), best = {1, 1, 1};
  double least = costOf(layer, cycles, best);
  for (int64_t rows = std::min(most, grid[Rows]); rows >= 1; --rows)
    for (int64_t tiles = std::min(most / rows, grid[Tiles]); tiles >= 1; --tiles) {
      Parts parts = {rows, tiles, std::min(most / rows / tiles, grid[Panels])};
      if (double cost = costOf(layer, cycles, parts); cost < least) {
        least = cost;
        best = parts;
      }
    }
  if (elementCount(best) > 1)
    layer.setParts(ShapeRef(best));
}

std::unique_ptr<Pass> schedule::createDivideWorkPass(const targets::Target &target,
                                                     const Threading &threading) {
  return makePass("divide-work", [&target, threading](ModuleOp module) {
    module.walk([&](LayerOp layer) { divide(layer, target, threading); });
  });
}
