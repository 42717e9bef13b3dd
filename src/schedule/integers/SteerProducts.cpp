// Finds the buffers that are worth storing with each element's complement, and has the contractions
// that read them steer their inputs; see Steering.h.

#include "graph/Utilities.h"
#include "schedule/Goal.h"
#include "schedule/Passes.h"
#include "schedule/integers/Ranges.h"
#include "schedule/integers/Steering.h"
#include "schedule/tiles/Blocking.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Filter.h"
#include "schedule/tiles/Multiplier.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

namespace {

/// The operands that are views of one buffer.
struct Uses {
  SmallVector<LayerOp> contractions, writers;
  SmallVector<OpOperand *> extras;
  /// What is taken off an element to make it a signed byte.
  int64_t centre = 0;
};

} // namespace

static bool canSteer(LayerOp layer, const targets::Target &target) {
  // With fewer, fetching two bytes for each weight would take longer than multiplying.
  constexpr int64_t leastUses = 16;
  TileAttr tile = layer.getTileAttr();
  if (layer.getKind() != Kind::Contract || tile.getGroup() != 2 ||
      !Multiplier(layer, tile, target).addsApart())
    return false;
  MLIRContext *context = layer.getContext();
  auto bytes = [&](int64_t count) { return VectorType::get(count, IntegerType::get(context, 8)); };
  Value input = layer.getInputs()[0];
  return target.find(targets::Meaning::ShortDotProduct,
                     VectorType::get(tile.getLanes(), layer.getValueType())) &&
         target.find(targets::Meaning::LookUp, bytes(4 * tile.getLanes()),
                     bytes(2 * steeredGroup)) &&
         graph::elementTypeOf(layer.getInputs()[1]).isInteger(8) &&
         graph::shapeOf(input).back() % steeredGroup == 0 && stridesOf(input).back() == 1 &&
         usesOfEachWeight(layer) >= leastUses;
}

static std::optional<Uses> findUses(BufferOp buffer, const Ranges &ranges,
                                    const targets::Target &target) {
  Uses uses;
  for (Operation *view : buffer->getUsers()) {
    if (!isa<ViewOp>(view))
      return std::nullopt;
    for (OpOperand &use : view->getUses()) {
      auto layer = dyn_cast<LayerOp>(use.getOwner());
      if (!layer || layer.getKind() == Kind::Scatter)
        return std::nullopt;
      if (&use == &layer.getOutputMutable())
        uses.writers.push_back(layer);
      else if (use.getOperandNumber() >= layer.getInputs().size())
        uses.extras.push_back(&use);
      else if (use.getOperandNumber() == 0 && canSteer(layer, target))
        uses.contractions.push_back(layer);
      else
        return std::nullopt;
    }
  }
  if (uses.contractions.empty())
    return std::nullopt;
  uses.centre = ranges.ofInput(uses.contractions.front())->least - INT8_MIN;
  bool holdsBytes = llvm::all_of(uses.contractions, [&](LayerOp layer) {
    return (*ranges.ofInput(layer) + -uses.centre).isWithin(Range::ofSigned(8));
  });
  return holdsBytes ? std::optional(uses) : std::nullopt;
}

static bool pays(const Uses &uses) {
  // In plain steps, for a vector of elements. A steered tile is one vector wide, and narrows badly.
  constexpr double writing = 0.75, reading = 1, finishing = 3;
  auto elements = [](Operation *layer) {
    return double(elementCount(graph::shapeOf(cast<LayerOp>(layer).getOutput())));
  };
  double gain = 0;
  for (LayerOp layer : uses.contractions)
    gain += elements(layer) * (double(layer.getDepth()) / 2 * (1 - steeredShare) - finishing);
  for (LayerOp layer : uses.writers)
    gain -= elements(layer) * writing;
  for (OpOperand *extra : uses.extras)
    gain -= elements(extra->getOwner()) * reading;
  return gain > 0;
}

static void steer(LayerOp layer, int64_t centre, const targets::Target &target) {
  int64_t lanes = layer.getTileAttr().getLanes();
  double leastCycles = INFINITY;
  for (int64_t pixels = 1; pixels <= layer.getPixels(); ++pixels) {
    auto tile = TileAttr::get(
        layer.getContext(), pixels, /*vectors=*/1, lanes,
        blockFor(layer, pixels, lanes, Method::Steered, /*stretch=*/0, target), Method::Steered,
        isWorthPrefetching(layer, pixels, target), steeredGroup, Packing::Steered,
        /*aligned=*/false, /*stretch=*/0, /*weave=*/0, /*strands=*/2, /*overlap=*/false);
    if (!fitsInRegisters(layer, tile, target))
      break;
    if (double cycles = estimateCycles(layer, tile, target); cycles < leastCycles) {
      leastCycles = cycles;
      layer.setTileAttr(tile);
    }
  }
  layer.setZeroPoint(layer.getZeroPoint() - centre);
}

template <typename Op>
static Value with(ImplicitLocOpBuilder &b, Value x, int64_t constant) {
  return b.createOrFold<Op>(x, graph::scalarConstant(b, x.getType(), {.integer = constant}));
}

/// The signed byte goes in the high half, and its complement in the low one.
static void addComplement(LayerOp writer, int64_t centre) {
  Operation *yield = writer.getEpilogue().front().getTerminator();
  ImplicitLocOpBuilder b(writer.getLoc(), yield);
  Value byte = with<arith::AddIOp>(b, yield->getOperand(0), -(centre + INT8_MIN));
  yield->setOperand(0,
                    with<arith::XOrIOp>(b, with<arith::MulIOp>(b, byte, 0x0101), int16_t(0x807F)));
}

static void dropComplement(OpOperand &extra, int64_t centre) {
  auto layer = cast<LayerOp>(extra.getOwner());
  Value stored = layer.getEpilogue().getArguments().take_back(
      layer.getExtras().size())[extra.getOperandNumber() - layer.getInputs().size()];
  // A load widens for nothing, so that comes first.
  if (stored.hasOneUse() && isa<arith::ExtSIOp>(*stored.user_begin()))
    stored = stored.user_begin()->getResult(0);
  ImplicitLocOpBuilder b(layer.getLoc(), layer.getContext());
  b.setInsertionPointAfterValue(stored);
  Value byte = with<arith::ShRSIOp>(b, stored, 8);
  stored.replaceAllUsesExcept(with<arith::AddIOp>(b, byte, centre), byte.getDefiningOp());
}

std::unique_ptr<Pass> schedule::createSteerProductsPass(const targets::Target &target) {
  return makePass("steer-products", [&target](ModuleOp module) {
    if (target.findAll(targets::Meaning::ShortDotProduct).empty() || target.isBigEndian() ||
        goalOf(module) == Goal::Flash)
      return;
    Ranges ranges(module);
    SmallVector<Uses> chosen;
    module.walk([&](BufferOp buffer) {
      if (std::optional<Uses> uses = findUses(buffer, ranges, target); uses && pays(*uses))
        chosen.push_back(*uses);
    });
    for (const Uses &uses : chosen) {
      for (LayerOp layer : uses.contractions)
        steer(layer, uses.centre, target);
      for (LayerOp layer : uses.writers)
        addComplement(layer, uses.centre);
      for (OpOperand *extra : uses.extras)
        dropComplement(*extra, uses.centre);
    }
  });
}
