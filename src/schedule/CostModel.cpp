#include "schedule/CostModel.h"

#include "schedule/Tiling.h"
#include "targets/IsaDialect.h"

#include <cmath>

using namespace aotc;
using namespace aotc::schedule;
using targets::matrixOrder;

namespace {

/// The instructions of a piece of straight code.
struct Work {
  double arithmetic = 0, loads = 0, shuffles = 0;
  /// The length of the longest chain of arithmetic that the next piece must wait for.
  double chain = 0;

  double cycles(const targets::Tuning &tuning) const {
    double instructions = arithmetic + loads + shuffles;
    // Of two tiles with the same bound, the one with fewer instructions leaves more slack.
    constexpr double slack = 0.05;
    return std::max({arithmetic / tuning.multiplyAddsPerCycle, loads / tuning.loadsPerCycle,
                     chain * tuning.multiplyAddLatency, instructions / tuning.issueWidth}) +
           slack * instructions;
  }
};

} // namespace

int64_t schedule::sumsInFlight(const targets::Target &target) {
  return std::ceil(target.tuning().multiplyAddLatency * target.tuning().multiplyAddsPerCycle);
}

int64_t schedule::stepsToUnroll(int64_t sums, const targets::Target &target) {
  // A pass of this many cycles hides the loop's own instructions.
  constexpr double leastCycles = 20;
  constexpr int64_t mostSteps = 4;
  double step = sums / target.tuning().multiplyAddsPerCycle;
  return std::min<int64_t>(llvm::PowerOf2Ceil(std::ceil(leastCycles / step)), mostSteps);
}

static int64_t tapsAtOnce(LayerOp layer) {
  int64_t taps = layer.getAllWindows().back().size;
  return taps <= mostUnrolledTaps ? taps : 1;
}

bool schedule::fitsInRegisters(LayerOp layer, TileAttr tile, const targets::Target &target) {
  int64_t pixels = tile.getPixels(), vectors = tile.getVectors(), sums = pixels * vectors;
  int64_t available = target.floatRegisters();
  if (layer.getKind() == Kind::Depthwise)
    return sums + tapsAtOnce(layer) + 2 <= available;
  if (layer.getKind() != Kind::Contract)
    return sums <= available / 2;

  // Each pixel may need a pointer of its own, beside those of the loops around.
  constexpr int64_t otherPointers = 6;
  if (pixels > std::max<int64_t>(2, target.generalRegisters() - otherPointers))
    return false;
  if (tile.getMethod() == Method::OuterProduct)
    return llvm::divideCeilSigned(pixels, matrixOrder) * vectors <= target.matrixAccumulators();
  if (tile.getMethod() == Method::ByLane)
    return sums + pixels + vectors <= available;
  // Without a fused multiply-add, products wait in registers for their additions.
  mlir::Type type = mlir::Float32Type::get(layer.getContext());
  if (tile.getLanes() > 1)
    type = mlir::VectorType::get(tile.getLanes(), type);
  int64_t product = target.find(targets::Meaning::MultiplyAdd, type) ? 0 : 2;
  return sums + std::min(pixels, vectors) + 1 + product <= available;
}

/// A broadcast finds its line in the nearest cache; a vector of weights often does not.
constexpr double weightLoadCost = 2;

/// The work for one step of the depth.
static Work stepOf(LayerOp layer, TileAttr tile, double pixels, double vectors,
                   const targets::Tuning &tuning) {
  double sums = pixels * vectors, lanes = tile.getLanes();
  switch (layer.getKind()) {
  case Kind::Contract:
    if (tile.getMethod() == Method::OuterProduct) {
      double groups = std::ceil(pixels / matrixOrder);
      return {groups * vectors, vectors + pixels / lanes, 2 * groups, 1};
    }
    // A tile with few sums is given several copies of each, so its chain is short.
    if (tile.getMethod() == Method::ByLane)
      return {sums, vectors + pixels / lanes, 0, sums <= 4 ? 0.5 : 1};
    return {sums, weightLoadCost * vectors + pixels,
            pixels * std::max(tuning.broadcastLoadCost - 1, 0), sums <= 4 ? 0.5 : 1};
  case Kind::Depthwise:
  case Kind::Pool: {
    Window window = layer.getAllWindows().back();
    double taps = tapsAtOnce(layer);
    double columns = std::min(pixels * taps, (pixels - 1) * window.stride + window.extent());
    return {sums, vectors * (columns / taps + layer.hasFilter()), 0, 1};
  }
  case Kind::Reduce: {
    double ops = layer.getPrologue().front().getOperations().size();
    if (tile.getMethod() == Method::Horizontal)
      return {sums * ops, sums * layer.getInputs().size(), 0, 1 / lanes};
    return {sums * ops, sums * layer.getInputs().size(), 0, 1};
  }
  case Kind::Gather:
  case Kind::Scatter:
    return {0, sums + pixels};
  case Kind::Map:
    return {};
  }
  llvm_unreachable("unknown kind of layer");
}

double schedule::estimateCycles(LayerOp layer, TileAttr tile, const targets::Target &target) {
  const targets::Tuning &tuning = target.tuning();
  double epilogueOps = layer.getEpilogue().front().getOperations().size() - 1;
  double accesses = layer.getExtras().size() + 1, depth = layer.getDepth();
  // Addresses and loop exits.
  double overhead = 16 / tuning.issueWidth;

  double cycles = 0;
  llvm::SmallVector<Run> panels = panelRuns(layer.getChannels(), tile.getChannels());
  for (const Run &pixels : pixelRuns(layer, tile.getPixels()))
    for (const Run &panel : panels) {
      double vectors = llvm::divideCeil(panel.size, tile.getLanes()), sums = pixels.size * vectors;
      double each = depth * stepOf(layer, tile, pixels.size, vectors, tuning).cycles(tuning) +
                    Work{sums * epilogueOps, sums * accesses}.cycles(tuning) + overhead;
      cycles += each * pixels.count * panel.count;
    }
  return cycles * layer.getRows();
}
