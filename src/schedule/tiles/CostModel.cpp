#include "schedule/tiles/CostModel.h"

#include "graph/Batch.h"
#include "schedule/Goal.h"
#include "schedule/integers/Steering.h"
#include "schedule/tiles/Filter.h"
#include "schedule/tiles/Multiplier.h"
#include "schedule/tiles/Tiling.h"
#include "schedule/tiles/Trading.h"
#include "schedule/tiles/Weave.h"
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

  double cycles(const targets::Tuning &tuning, const Multiplier &multiplier) const {
    double instructions = arithmetic + loads + shuffles;
    // Of two tiles with the same bound, the one with fewer instructions leaves more slack.
    constexpr double slack = 0.05;
    return std::max({arithmetic / multiplier.perCycle, loads / tuning.loadsPerCycle,
                     chain * multiplier.latency, instructions / tuning.issueWidth}) +
           slack * instructions;
  }
};

} // namespace

bool schedule::loadsItsFactor(int64_t lanes, const targets::Target &target) {
  return llvm::any_of(target.findAll(targets::Meaning::MultiplyAdd),
                      [&](const targets::Instruction *row) {
                        return row->type.lanes == lanes && row->hasMemoryForm;
                      });
}

int64_t schedule::usesOfEachWeight(LayerOp layer) {
  return layer.getPixels() * (layer.sharesFilter() ? layer.getRows() : 1) /
         graph::batchRowsOf(layer);
}

static int64_t tapsAtOnce(LayerOp layer) {
  int64_t taps = layer.getAllWindows().back().size;
  return taps <= mostUnrolledTaps ? taps : 1;
}

int64_t schedule::vectorsPerLoad(LayerOp layer, TileAttr tile, int input,
                                 const targets::Target &target) {
  if (tile.getGroup() != 1 || tile.getLanes() == 1 || holdsPairs(tile.getPacking()))
    return 1;
  int64_t bytes = tile.getPacking() == Packing::Widened
                      ? sizeof(int16_t)
                      : graph::byteWidth(graph::elementTypeOf(layer.getInputs()[input]));
  return std::max<int64_t>(target.floatRegisterFile().bits / 8 / (bytes * tile.getLanes()), 1);
}

/// The loads for `vectors` vectors, when each brings a power of two up to `perLoad`.
static double loadsFor(int64_t vectors, int64_t perLoad) {
  int64_t whole = vectors / perLoad;
  return whole + llvm::popcount<uint64_t>(vectors % perLoad);
}

/// Without a fused multiply-add, products wait in registers for their additions.
static int64_t productRegisters(LayerOp layer, TileAttr tile, const Multiplier &multiplier,
                                const targets::Target &target) {
  if (multiplier.dotProduct)
    return multiplier.addsApart();
  mlir::Type type = layer.getValueType();
  if (tile.getLanes() > 1)
    type = mlir::VectorType::get(tile.getLanes(), type);
  if (target.find(targets::Meaning::MultiplyAdd, type))
    return 0;
  return multiplier.isScalarInteger ? 1 : 2;
}

/// The registers that a depthwise layer needs beside its sums.
static int64_t slidingRegisters(LayerOp layer, TileAttr tile, const Multiplier &multiplier,
                                const targets::Target &target) {
  // A tap's weights are kept from the first pixel's column to the last's.
  int64_t weights =
      std::min(tapsAtOnce(layer), (tile.getPixels() - 1) * layer.getAllWindows().back().stride + 1);
  // With a stride, LLVM loads the next pixel's first input before this one's last.
  if (!hasMemoryToSpare(target))
    return weights + 1 +
           (productRegisters(layer, tile, multiplier, target) > 0 ||
            (tile.getLanes() > 1 && layer.getAllWindows().back().stride > 1));
  // LLVM loads ahead where there are many, and on a core that cannot do so by itself.
  bool loadsAhead =
      target.floatLanes() > 1 && (target.floatRegisters() > 16 || target.tuning().issueWidth <= 2);
  return weights + (loadsAhead ? target.floatRegisters() / 4 : 2);
}

/// The registers that a contraction needs beside its sums.
static int64_t factorRegisters(LayerOp layer, TileAttr tile, const Multiplier &multiplier,
                               const targets::Target &target) {
  int64_t pixels = tile.getPixels(), vectors = tile.getVectors();
  if (tile.getMethod() == Method::ByLane)
    return pixels + llvm::divideCeilSigned(vectors, vectorsPerLoad(layer, tile, 0, target));
  if (tile.getMethod() == Method::Blocks)
    return pixels + 2;
  // An input, and the zeros to compare with. Weights may need two, since they are loaded in pairs.
  if (tile.getMethod() == Method::SkipZeros && !loadsItsFactor(tile.getLanes(), target))
    return tile.getGroup() > 0 ? 6 : 4;
  // A step's words and those that they carry; constants, an input and a weight.
  if (tile.getPacking() == Packing::Squeezed)
    return 2 * vectors + 6;
  // A pair's weights, one pixel's inputs, and their two sums.
  if (tile.getMethod() == Method::Traded)
    return 2 * vectors + 4;
  // Beside a step's parts: the ones that widen sums, and two halves of one pixel's products.
  if (tile.getMethod() == Method::Steered)
    return SteeredParts + 3;
  // Each pixel's sizes, signs and debt; zeros, ones and two products.
  if (tile.getMethod() == Method::Complemented)
    return 3 * pixels + 4;
  // The short sums, or else the ones that widen each step's.
  if (tile.getMethod() == Method::ShortSums)
    return std::min(pixels, vectors) + 2 + (tile.getStretch() > 1 ? pixels * vectors : 1) +
           (tile.getPacking() == Packing::Nibbles);
  if (multiplier.isScalarInteger && multiplier.dotProduct)
    return vectors <= pixels ? stepsAtOnce(tile) * (vectors + 1) : pixels + 3;

  return std::min(pixels, vectors) + 1 + productRegisters(layer, tile, multiplier, target) +
         (tile.getPacking() == Packing::Nibbles);
}

/// Of a depthwise layer with groups: the vectors of weights that go with one load of each column.
static int64_t weightsOfRow(LayerOp layer, TileAttr tile) {
  return std::min(tile.getVectors(), tile.getGroup()) * FilterLayout(layer, tile).stepsPerRow;
}

int64_t schedule::keptWeights(LayerOp layer, TileAttr tile, const targets::Target &target) {
  // Each vector's inputs, as they are loaded and then interleaved.
  return Multiplier(layer, tile, target).registers - tile.getPixels() * tile.getVectors() -
         2 * std::min(tile.getVectors(), tile.getGroup());
}

/// Of a contraction, whatever its sums take.
static int64_t mostPixels(LayerOp layer, TileAttr tile, const targets::Target &target) {
  if (tile.getMethod() == Method::Traded)
    return std::min(mostBalancedInputs / tile.getStretch(), tile.getLanes());
  if (tile.getMethod() == Method::SkipZeros)
    return target.floatRegisters() > 16 ? 2 : 1;
  // Each pixel may need a pointer of its own, beside those of the loops around. Where operands can
  // be in memory, any offset will do instead.
  constexpr int64_t otherPointers = 6;
  bool takesOffsets = layer.sharesFilter() && loadsItsFactor(target.floatLanes(), target);
  return std::max<int64_t>({2, target.generalRegisters() - otherPointers,
                            takesOffsets ? target.floatRegisters() / 2 : 0});
}

bool schedule::fitsInRegisters(LayerOp layer, TileAttr tile, const targets::Target &target) {
  Multiplier multiplier(layer, tile, target);
  int64_t pixels = tile.getPixels(), vectors = tile.getVectors(), sums = pixels * vectors;
  int64_t available = multiplier.registers;
  if (layer.getKind() == Kind::Depthwise && tile.getGroup() > 1)
    return keptWeights(layer, tile, target) >=
           (multiplier.dotProduct->hasMemoryForm ? 0 : weightsOfRow(layer, tile));
  if (layer.getKind() == Kind::Depthwise)
    return sums + slidingRegisters(layer, tile, multiplier, target) <= available;
  // A plain reduction has little else to keep, and is quickest if it reads its rows whole.
  if (layer.getKind() == Kind::Reduce && layer.getPrologue().front().without_terminator().empty() &&
      pixels == 1 && tile.getChannels() >= layer.getChannels())
    return sums <= available * 3 / 4;
  if (layer.getKind() != Kind::Contract)
    return sums <= available / 2;

  if (tile.getMethod() == Method::SkipZeros && vectors % std::max<int64_t>(tile.getGroup(), 1) != 0)
    return false;
  if (pixels > mostPixels(layer, tile, target))
    return false;
  // Naming one of many narrow lanes leaves an instruction fewer bits to name their register.
  if (tile.getMethod() == Method::ByLane && tile.getGroup() == 1 && pixels > available / 4)
    return false;
  if (tile.getMethod() == Method::OuterProduct)
    return llvm::divideCeilSigned(pixels, matrixOrder) * vectors <= target.matrixAccumulators();
  // The tile before waits in registers, and its epilogue needs a few more.
  if (tile.getOverlap())
    sums += sums + 2;
  if (tile.getMethod() == Method::Blocks)
    sums += pixels % 2 * vectors;
  // A vector unit reaches only every other general register.
  if (tile.getMethod() == Method::Horizontal)
    return vectors == 1 && 2 * pixels * channelsAtOnce(tile) <= available;
  return sums + factorRegisters(layer, tile, multiplier, target) <= available;
}

bool schedule::sharesColumns(LayerOp layer, TileAttr tile, int64_t vectors,
                             const targets::Target &target) {
  Window window = layer.getAllWindows().back();
  return vectors == 1 && tile.getMethod() == Method::Plain && target.floatRegisters() > 16 &&
         loadsItsFactor(tile.getLanes(), target) && window.dilation == 1 &&
         window.size > window.stride && window.size <= 3;
}

bool schedule::canOverlap(LayerOp layer, const targets::Target &target) {
  if (layer.getKind() != Kind::Contract)
    return false;
  // A window's rows must be unrolled, which only a small one repays.
  constexpr int64_t smallWindow = 48;
  bool suitsWindow =
      layer.getDepth() <= std::max(smallWindow, graph::shapeOf(layer.getInputs()[0]).back());
  // An epilogue needs pipes of its own. The tiles are half as large, so the weights must be near.
  return hasSparePipes(target) && suitsWindow && goalOf(layer) != Goal::Flash &&
         layer.getDepth() > 0 && layer.getPixels() > 1 &&
         layer.getDepth() * layer.getChannels() *
                 graph::byteWidth(graph::elementTypeOf(layer.getInputs()[1])) <=
             target.tuning().l2Bytes / 8;
}

bool schedule::unrollsRows(LayerOp layer, const targets::Target &target) {
  if (!layer.hasFilter() || goalOf(layer) == Goal::Flash)
    return false;
  // So many registers make a row long enough already, and unrolled rows would spill.
  if (target.floatRegisters() > 32 && layer.getValueType().isF32())
    return false;
  TileAttr tile = layer.getTileAttr();
  // Likewise groups of taps in the widest vectors, whose code would overflow the decoder's cache.
  if (layer.getKind() == Kind::Depthwise && tile.getGroup() > 1 && hasLineWideVectors(target))
    return false;
  FilterLayout layout(layer, tile);
  bool hasInside = llvm::all_of(llvm::seq(layer.getPositionCount() - 1), [&](int64_t dim) {
    Edges edges = edgesOf(layer, dim);
    int64_t inputs = graph::shapeOf(layer.getInputs()[0])[dim];
    return validTaps(layer.getAllWindows()[dim], inputs, edges.first) ==
               std::pair<int64_t, int64_t>(0, layer.getAllWindows()[dim].size) &&
           2 * (edges.last - edges.first + 1) > edges.outputs;
  });
  constexpr int64_t fewSteps = 20;
  bool isLittle = layout.steps <= fewSteps && (layer.getKind() == Kind::Depthwise ||
                                               Multiplier(layer, tile, target).isScalarInteger);
  // An epilogue cannot be mixed into a loop.
  return hasInside && layout.steps > layout.stepsPerRow && (isLittle || tile.getOverlap());
}

/// A broadcast finds its line in the nearest cache; a vector of weights often does not.
constexpr double weightLoadCost = 2;

/// The instructions that turn stored weights into one vector of factors.
static double unpacking(LayerOp layer, TileAttr tile, const Multiplier &multiplier) {
  mlir::Type stored = graph::elementTypeOf(layer.getInputs()[1]);
  mlir::Type factor = multiplier.dotProduct
                          ? weightTypeOf(*multiplier.dotProduct, layer.getContext())
                          : layer.getValueType();
  if (holdsPairs(tile.getPacking()))
    return tile.getPacking() == Packing::Folded ? 0.5 : 1.5;
  return tile.getPacking() != Packing::Widened && stored != factor && tile.getLanes() > 1;
}

/// Whether one panel's weights can stay in the nearest cache while all pixels go by. Short pixels
/// must also stay in the next cache until the other panels have had their turn.
static bool keepsPanelNear(LayerOp layer, TileAttr tile, const targets::Target &target) {
  int64_t pixels = layer.getRows() * layer.getPixels(), depth = pieceDepthOf(layer, tile);
  int64_t weightBytes = graph::byteWidth(graph::elementTypeOf(layer.getInputs()[1]));
  int64_t pixelBytes = (depth + layer.getChannels()) * graph::byteWidth(layer.getValueType());
  return pixels > 1 && depth * tile.getChannels() * weightBytes <= target.tuning().l1Bytes &&
         (tile.getChannels() >= layer.getChannels() || depth >= target.pointerBits() ||
          pixels * pixelBytes <= target.tuning().l2Bytes);
}

static Work contractionStep(LayerOp layer, TileAttr tile, double pixels, double vectors,
                            const Multiplier &multiplier, const targets::Target &target) {
  double sums = pixels * vectors, lanes = tile.getLanes(),
         unpacked = vectors * unpacking(layer, tile, multiplier);
  // A tile with few sums is given several copies of each, so its chain is short.
  double chain = sums <= 4 ? 0.5 : 1;
  switch (tile.getMethod()) {
  case Method::OuterProduct: {
    double groups = std::ceil(pixels / matrixOrder);
    return {groups * vectors, vectors + pixels / lanes, 2 * groups + unpacked, 1};
  }
  case Method::Blocks:
    return {2 * std::ceil(pixels / 2) * vectors, 2 * vectors + pixels / 2,
            pixels / 2 + 2 * unpacked, 1};
  case Method::SkipZeros: {
    constexpr double nonzeroShare = 0.5, findingInstructions = 5;
    double loadCost = keepsPanelNear(layer, tile, target) ? 1 : weightLoadCost;
    // Neighbours have most of their zeros in common, but one may have steps left over.
    double ofEither = pixels == 1 ? nonzeroShare : 0.65, ofEach = pixels == 1 ? nonzeroShare : 0.55;
    return {ofEach * sums, ofEither * loadCost * vectors + ofEach * pixels,
            ofEither * (findingInstructions + unpacked), ofEach};
  }
  case Method::Doubled:
    // Interleaving the weights takes the multiplier's pipes.
    return {(sums + (tile.getPacking() == Packing::Interleaved ? 0 : vectors)) / 2,
            (weightLoadCost * vectors + pixels) / 2, 0, chain / 2};
  case Method::Traded:
    // Steps are so quick that the second-level cache may not keep up with their weights.
    return {sums / tradingGain, std::max(vectors + pixels, 2.25 * weightLoadCost * vectors),
            2 * sums / 3, 1};
  case Method::Steered:
    return {4 * sums, weightLoadCost * int(SteeredParts) + pixels};
  case Method::Complemented:
    return {sums + pixels, vectors + pixels};
  case Method::Horizontal:
    return {sums * lanes, vectors * lanes * (1 + pixels / channelsAtOnce(tile))};
  case Method::ByLane: {
    int64_t perRegister = vectorsPerLoad(layer, tile, 0, target);
    return {sums,
            loadsFor(vectors, vectorsPerLoad(layer, tile, 1, target)) +
                pixels / lanes / perRegister,
            unpacked / vectors * loadsFor(vectors, perRegister), chain};
  }
  default:
    if (multiplier.isScalarInteger)
      return {sums, pixels + (holdsPairs(tile.getPacking()) ? std::ceil(vectors / 2) : vectors),
              unpacked};
    if (sharesColumns(layer, tile, vectors, target)) {
      Window window = layer.getAllWindows().back();
      pixels = (pixels - 1) * window.stride / window.size + 1;
    }
    return {sums, weightLoadCost * vectors + pixels,
            pixels * std::max(target.tuning().broadcastLoadCost - 1, 0) + unpacked, chain};
  }
}

/// Whether narrowing or interleaving a panel's `vectors` moves lanes from block to block.
static bool crossesBlocks(TileAttr tile, int64_t vectors, const targets::Target &target) {
  return spansBlocks(tile.getLanes(), target) && strandsOf(tile, vectors) == 1;
}

/// The work for one step of the depth.
static Work stepOf(LayerOp layer, TileAttr tile, double pixels, double vectors,
                   const Multiplier &multiplier, const targets::Target &target) {
  double sums = pixels * vectors, lanes = tile.getLanes();
  switch (layer.getKind()) {
  case Kind::Contract:
    return contractionStep(layer, tile, pixels, vectors, multiplier, target);
  case Kind::Depthwise:
  case Kind::Pool: {
    Window window = layer.getAllWindows().back();
    double taps = tapsAtOnce(layer), group = tile.getGroup();
    double columns = std::min(pixels * taps, (pixels - 1) * window.stride + window.extent());
    // A tile is so short that a core which looks ahead overlaps it with the next.
    double chain = target.tuning().issueWidth > 2 ? 0.75 : 1;
    if (group <= 1)
      return {sums,
              loadsFor(vectors, vectorsPerLoad(layer, tile, 0, target)) *
                  (columns / taps + layer.hasFilter()),
              0, chain};
    // Three quarters of a register are loaded in two parts, which are then joined.
    bool isRagged = lanes > 1 && int64_t(vectors) % tile.getGroup() == 3;
    double loads = (std::ceil(vectors / group) + isRagged) * columns,
           weights = vectors * FilterLayout(layer, tile).stepsPerRow,
           products = sums * std::ceil(taps / group);
    double keptShare =
        std::min(double(keptWeights(layer, tile, target)) / weightsOfRow(layer, tile), 1.0);
    weights = std::lerp(products, weights, keptShare);
    if (group == 4 && spansBlocks(tile.getLanes(), target)) {
      // Each two columns become pairs, and those groups. What is not woven goes by permutations,
      // which take the multiplier's pipes.
      double pairs = std::ceil(vectors / 2) * columns / 2, groups = vectors * columns / 2;
      int64_t strands = strandsOf(tile, vectors);
      double permutations = (strands < 4 ? pairs : 0) + (strands < 2 ? groups : 0);
      return {(products + permutations) / taps, (loads + weights) / taps, (pairs + groups) / taps,
              1 / group};
    }
    double shuffles =
        lanes > 1 ? loads * (group - 1) * (crossesBlocks(tile, vectors, target) ? 3 : 1) : 0;
    return {products / taps, (loads + weights) / taps, shuffles / taps, 1 / group};
  }
  case Kind::Reduce: {
    double ops = layer.getPrologue().front().getOperations().size();
    if (tile.getMethod() == Method::Horizontal)
      return {sums * ops, sums * layer.getInputs().size(), 0, 1 / lanes};
    return {sums * ops, sums * layer.getInputs().size(), 0, 1};
  }
  case Kind::Transform:
    return {sums};
  case Kind::Gather:
  case Kind::Scatter:
    return {0, sums + pixels};
  case Kind::Map:
    return {};
  }
  llvm_unreachable("unknown kind of layer");
}

/// For the inputs of one row, which each block of panels goes through twice.
static double balancingCycles(LayerOp layer, TileAttr tile, int64_t pieces) {
  constexpr double perVector = 2.5, perTile = 60;
  return llvm::divideCeil(layer.getChannels(), tile.getBlock() * tile.getChannels()) *
         (perVector * layer.getPixels() * llvm::divideCeil(layer.getDepth(), tile.getLanes()) +
          perTile * pieces * llvm::divideCeil(layer.getPixels(), tile.getPixels()));
}

double schedule::estimateCycles(LayerOp layer, TileAttr tile, const targets::Target &target) {
  const targets::Tuning &tuning = target.tuning();
  double epilogueOps = layer.getEpilogue().front().getOperations().size() - 1;
  double accesses = layer.getExtras().size() + 1, depth = layer.getDepth();
  Multiplier multiplier(layer, tile, target);
  if (layer.getKind() == Kind::Contract && multiplier.dotProduct)
    depth /= tile.getGroup();
  // Addresses and loop exits.
  double overhead = 16 / tuning.issueWidth;

  // Finding the zeros of a word of inputs, and then leaving their loop at a time that no processor
  // foresees.
  constexpr double cyclesPerWord = 45;
  if (tile.getMethod() == Method::SkipZeros)
    overhead += cyclesPerWord * llvm::divideCeil(layer.getDepth(), target.pointerBits());

  // Sums go to the output and back between pieces.
  int64_t pieces =
      layer.getDepth() > 0 ? llvm::divideCeil(layer.getDepth(), pieceDepthOf(layer, tile)) : 1;
  accesses += 2 * (pieces - 1);
  // Each row of the window may end in a single step, and the halves of each sum must be added.
  if (tile.getMethod() == Method::Doubled) {
    int64_t steps = FilterLayout(layer, tile).stepsPerRow;
    depth += steps % 2 * depth / steps;
    epilogueOps += 3;
  }
  // Their correction and their scale.
  if (tile.getMethod() == Method::Traded) {
    epilogueOps += 3 * pieces;
    overhead *= pieces;
  }

  int64_t outputBytes = graph::byteWidth(graph::elementTypeOf(layer.getOutput()));
  bool narrows = outputBytes < graph::byteWidth(layer.getValueType());
  bool storesWords = hasMemoryToSpare(target) && tile.getLanes() == 4 && outputBytes == 1;

  // Integers are stored few at a time, between their requantizations.
  bool storesInBursts =
      tuning.storesAtOnce > 0 && layer.getKind() == Kind::Contract && layer.getValueType().isF32();
  constexpr double cyclesPerLateStore = 2;

  // The next tile of a row hides much of an epilogue.
  constexpr double hidden = 0.6;
  double exposed = tile.getOverlap()
                       ? 1 - hidden + hidden / llvm::divideCeil(layer.getPixels(), tile.getPixels())
                       : 1;

  double cycles = 0;
  llvm::SmallVector<Run> panels = panelRuns(layer.getChannels(), tile.getChannels());
  for (const Run &pixels : pixelRuns(layer, tile.getPixels()))
    for (const Run &panel : panels) {
      double vectors = vectorsOfPanel(layer, tile, panel.size), sums = pixels.size * vectors;
      double each = depth * stepOf(layer, tile, pixels.size, vectors, multiplier, target)
                                .cycles(tuning, multiplier) +
                    exposed * Work{sums * epilogueOps, sums * accesses}.cycles(tuning, multiplier) +
                    overhead;
      // A vector that narrows to one word has to be taken out of its register to be stored.
      if (storesWords && int64_t(vectors) % 2 == 1)
        each += Work{.shuffles = 6.0 * pixels.size}.cycles(tuning, multiplier);
      if (tile.getGroup() > 0 && narrows && crossesBlocks(tile, vectors, target))
        each += Work{.shuffles = sums}.cycles(tuning, multiplier);
      if (storesInBursts)
        each += cyclesPerLateStore * std::max(sums - tuning.storesAtOnce, 0.0);
      cycles += each * pixels.count * panel.count;
    }
  if (tile.getMethod() == Method::Traded)
    cycles += balancingCycles(layer, tile, pieces);
  return cycles * elementCount(graph::shapeOf(layer.getOutput()).drop_back(2));
}
