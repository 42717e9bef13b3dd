// Gives each layer the fastest tile that fits the target's registers.

#include "graph/Batch.h"
#include "graph/Blobs.h"
#include "graph/Tensor.h"
#include "schedule/Goal.h"
#include "schedule/Passes.h"
#include "schedule/View.h"
#include "schedule/integers/Ranges.h"
#include "schedule/tiles/Blocking.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Filter.h"
#include "schedule/tiles/Multiplier.h"
#include "schedule/tiles/Squeezing.h"
#include "schedule/tiles/Trading.h"
#include "schedule/tiles/Weave.h"
#include "schedule/tiles/Zeros.h"
#include "support/Pass.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;
using targets::Meaning;

/// As many lanes as a register holds of the layer's widest type.
static int64_t lanesFor(LayerOp layer, const targets::Target &target) {
  // Updates with indices of their own may collide.
  bool mayCollide = layer.getKind() == Kind::Scatter && stridesOf(layer.getInputs()[1]).back() != 0;
  if (target.floatLanes() == 1 || mayCollide)
    return 1;
  int64_t widest = 1;
  layer.walk([&](Operation *op) {
    for (Type type : op->getOperandTypes())
      widest = std::max(widest, graph::byteWidth(getElementTypeOrSelf(type)));
  });
  const targets::RegisterFile &file = target.floatRegisterFile();
  // One block under a mask is quicker than a few lanes of a whole register.
  if (layer.getKind() == Kind::Map && file.hasMasks && widest == sizeof(float) &&
      8 * widest * layer.getChannels() < file.blockBits &&
      llvm::none_of(layer.getExtras(),
                    [&](Value extra) { return layer.isContiguousAlongPixels(extra); }))
    return file.blockBits / 8 / widest;
  return target.floatLanes() * int64_t(sizeof(float)) / widest;
}

/// Whether a layer is a contraction that can load vectors of its factors as they are.
static bool hasPlainInputs(LayerOp layer) {
  return layer.getKind() == Kind::Contract && stridesOf(layer.getInputs()[0]).back() == 1 &&
         layer.getZeroPoint() == 0 &&
         graph::elementTypeOf(layer.getInputs()[0]) == layer.getValueType();
}

static SmallVector<Method> methodsFor(LayerOp layer, int64_t lanes, const targets::Target &target) {
  if (layer.getKind() == Kind::Reduce) {
    auto contiguousIn = [&](int64_t dim) {
      return llvm::count_if(layer.getInputs(), [&](Value v) { return stridesOf(v)[dim] == 1; });
    };
    int64_t last = graph::rankOf(layer.getInputs()[0]) - 1;
    bool alongRows =
        contiguousIn(last) > 0 && contiguousIn(last) >= contiguousIn(layer.getPositionCount());
    return {alongRows || layer.getStoresTerms() ? Method::Horizontal : Method::Plain};
  }
  auto isTransposed = [&](Value extra) { return layer.isContiguousAlongPixels(extra); };
  if (layer.getKind() == Kind::Map && lanes <= target.floatRegisters() / 2 &&
      llvm::any_of(layer.getExtras(), isTransposed))
    return {Method::Transposed};
  SmallVector<Method> methods = {Method::Plain};
  if (!hasPlainInputs(layer))
    return methods;
  auto vector = VectorType::get(lanes, graph::elementTypeOf(layer.getInputs()[0]));
  // Where a broadcast takes a shuffle anyway, one load may as well serve several steps. With more
  // pixels than one, LLVM spreads them all at once and spills.
  bool spreadsLanes = layer.getPixels() == 1 && vector.getElementType().isF32() &&
                      target.tuning().broadcastLoadCost > 1 && target.floatRegisters() > 32;
  if (spreadsLanes || target.find(Meaning::MultiplyAddByLane, vector))
    methods.push_back(Method::ByLane);
  if (target.find(Meaning::OuterProductAdd, vector))
    methods.push_back(Method::OuterProduct);
  return methods;
}

namespace {

/// All of a tile but its size.
struct Form {
  Method method;
  int64_t lanes, group = 0;
  Packing packing = Packing::Plain;
  int64_t stretch = 0, weave = 0;
  bool overlap = false;
};

/// What decides the order of a layer's packed weights.
struct Panel {
  int64_t vectors, lanes, group, weave;
  Packing packing;

  static Panel of(TileAttr tile) {
    return {tile.getVectors(), tile.getLanes(), tile.getGroup(), tile.getWeave(),
            tile.getPacking()};
  }
  bool operator==(const Panel &) const = default;
};

class Chooser {
public:
  Chooser(ModuleOp module, const targets::Target &target) : target(target), ranges(module) {
    module.walk([&](LayerOp layer) {
      if (Value base = layer.hasFilter() ? baseOf(layer.getInputs()[1]) : nullptr)
        filterBytes[layer->getBlock()] += byteSizeOf(base);
    });
  }

  /// With `panel`, the tile has that one if any such tile fits.
  TileAttr choose(LayerOp layer, std::optional<Panel> panel = {}) const;

  const targets::Target &target;

private:
  SmallVector<Form> formsOf(LayerOp layer) const;
  SmallVector<Form> dotProductFormsOf(LayerOp layer, const IntegerFilter &filter) const;
  Packing packingFor(LayerOp layer, const IntegerFilter &filter,
                     const targets::Instruction *dot) const;

  Ranges ranges;
  /// What is read between two runs of a layer, roughly.
  DenseMap<Block *, int64_t> filterBytes;
};

} // namespace

Packing Chooser::packingFor(LayerOp layer, const IntegerFilter &filter,
                            const targets::Instruction *dot) const {
  MLIRContext *context = layer.getContext();
  if (!graph::elementTypeOf(layer.getInputs()[1]).isInteger(8))
    return Packing::Plain;
  bool isContraction = layer.getKind() == Kind::Contract;
  if (dot && target.find(Meaning::LowBytes, targets::typeOf(dot->source, context))) {
    if (!isContraction)
      return Packing::Widened;
    ArrayRef<Range> sums = ranges.ofSums(layer);
    bool canFold = layer.getZeroPoint() == 0 && !sums.empty() && !filter.holds(INT8_MIN) &&
                   llvm::all_of(sums, [](Range sum) { return sum.isWithin(Range::ofSigned(24)); });
    return canFold ? Packing::Folded : Packing::Paired;
  }
  if (isContraction && filter.fitsIn(4) && (!dot || dot->type.lanes > 1))
    return Packing::Nibbles;
  // Below this, fetching twice the bytes costs more than widening them at each use.
  constexpr int64_t leastUses = 64;
  bool widens = dot && weightTypeOf(*dot, context).isInteger(16) &&
                (usesOfEachWeight(layer) >= leastUses || !isContraction) &&
                hasMemoryToSpare(target) && goalOf(layer) != Goal::Flash;
  return widens ? Packing::Widened : Packing::Plain;
}

static bool canUse(LayerOp layer, Method method, const targets::Instruction &dot) {
  // Half of each block would be wasted.
  if (method == Method::Blocks && layer.getPixels() == 1)
    return false;
  Value input = layer.getInputs()[0];
  Type taken = method == Method::Complemented ? weightTypeOf(dot, layer.getContext())
                                              : inputTypeOf(dot, layer.getContext());
  if (!layer.getValueType().isInteger(32) || taken != graph::elementTypeOf(input) ||
      graph::byteWidth(graph::elementTypeOf(layer.getInputs()[1])) >
          graph::byteWidth(graph::elementTypeOf(input)))
    return false;
  if (layer.getKind() == Kind::Depthwise)
    return method == Method::Plain && canGroupTaps(layer.getAllWindows().back(), dot);
  int64_t depth = graph::shapeOf(input).back();
  return depth % targets::groupOf(dot) == 0 &&
         (stridesOf(input).back() == 1 || (depth == 1 && method == Method::Plain));
}

SmallVector<Form> Chooser::dotProductFormsOf(LayerOp layer, const IntegerFilter &filter) const {
  SmallVector<Form> forms;
  for (Method method :
       {Method::Plain, Method::ByLane, Method::OuterProduct, Method::Blocks, Method::Horizontal})
    for (const targets::Instruction *dot : dotProductsFor(method, target))
      if (canUse(layer, method, *dot))
        forms.push_back({method,
                         method == Method::Horizontal ? target.floatLanes() : dot->type.lanes,
                         targets::groupOf(*dot), packingFor(layer, filter, dot), 0,
                         weaveFor(layer, *dot, target)});
  for (const targets::Instruction *dot : dotProductsFor(Method::ShortSums, target))
    if (canUse(layer, Method::ShortSums, *dot))
      // The shorter the stretch, the more registers it leaves.
      for (int64_t stretch = stretchFor(ranges.ofInput(layer)->most, filter.magnitude());
           stretch > 0; stretch /= 2)
        forms.push_back({Method::ShortSums, dot->type.lanes, targets::groupOf(*dot),
                         packingFor(layer, filter, dot), stretch, weaveFor(layer, *dot, target)});
  for (const targets::Instruction *dot : dotProductsFor(Method::Complemented, target))
    if (canUse(layer, Method::Complemented, *dot))
      forms.push_back({Method::Complemented, dot->type.lanes, targets::groupOf(*dot),
                       Packing::Plain,
                       /*stretch=*/1, weaveFor(layer, *dot, target)});
  if (!forms.empty() && forms.front().method == Method::Plain && forms.front().group == 4 &&
      layer.getKind() == Kind::Contract && canSkipZeros(layer, forms.front().lanes, target)) {
    Form skipping = forms.front();
    skipping.method = Method::SkipZeros;
    skipping.packing = Packing::Columns;
    forms.push_back(skipping);
  }
  return forms;
}

static SmallVector<Form> otherFormsOf(LayerOp layer, Packing packing,
                                      const targets::Target &target) {
  SmallVector<Form> forms;
  int64_t lanes = lanesFor(layer, target);
  for (Method method : methodsFor(layer, lanes, target))
    forms.push_back({method, lanes, 0, packing});
  if (!hasPlainInputs(layer) || !layer.getValueType().isF32())
    return forms;

  int64_t piece = tradedPieceFor(layer, lanes, target);
  if (piece > 0)
    forms.push_back({Method::Traded, lanes, 0, Packing::Balanced, piece});
  // Trading does not depend on the inputs, and is about as fast as skipping half of them. It loses
  // only where there are too few channels to repay the balancing.
  if (canSkipZeros(layer, lanes, target) &&
      (piece == 0 || (layer.getDepth() * layer.getChannels() * int64_t(sizeof(float)) <=
                      target.tuning().l1Bytes * 3 / 4))) {
    forms.push_back(
        {Method::SkipZeros, lanes, 0, canTakeColumns(layer, target) ? Packing::Columns : packing});
    if (layer.getDepth() > target.pointerBits() && canGoInPieces(layer))
      forms.push_back({Method::SkipZeros, lanes, 0, packing, target.pointerBits()});
  }
  // Channels that end in half a vector would leave the other half idle.
  if (spansBlocks(lanes, target) && graph::elementTypeOf(layer.getInputs()[1]).isF32() &&
      (layer.getChannels() - 1) % lanes < lanes / 2) {
    // With an odd depth, the edges of a window would take other pairs of steps than the middle.
    bool hasFixedPairs = graph::shapeOf(layer.getInputs()[0]).back() % 2 == 0 &&
                         baseOf(layer.getInputs()[1]).getDefiningOp<ConstantOp>();
    forms.push_back(
        {Method::Doubled, lanes / 2, 0, hasFixedPairs ? Packing::Interleaved : packing});
  }
  return forms;
}

SmallVector<Form> Chooser::formsOf(LayerOp layer) const {
  std::optional<IntegerFilter> filter = IntegerFilter::of(layer);
  SmallVector<Form> forms = filter ? dotProductFormsOf(layer, *filter) : SmallVector<Form>();
  if (forms.empty())
    forms =
        otherFormsOf(layer, filter ? packingFor(layer, *filter, nullptr) : Packing::Plain, target);
  auto skipsZeros = [](const Form &form) { return form.method == Method::SkipZeros; };
  if (filterBytes.lookup(layer->getBlock()) > 2 * target.tuning().l2Bytes &&
      hasPlainInputs(layer) && layer.getValueType().isF32() && llvm::none_of(forms, skipsZeros) &&
      canSqueeze(layer, target))
    return {{Method::Plain, forms.front().lanes, 0, Packing::Squeezed}};
  if (Form form = forms.front(); form.method == Method::Plain && canOverlap(layer, target)) {
    form.overlap = true;
    forms.push_back(form);
  }
  return forms;
}

/// Whether each pixel's inputs start at a multiple of four bytes.
static bool isAligned(Value input) {
  View view = View::of(input);
  Shape distances(ShapeRef(view.strides).drop_back());
  distances.push_back(view.offset);
  int64_t width = graph::byteWidth(graph::elementTypeOf(input));
  return view.base.getDefiningOp<BufferOp>() &&
         llvm::all_of(distances, [&](int64_t each) { return each * width % 4 == 0; });
}

TileAttr Chooser::choose(LayerOp layer, std::optional<Panel> panel) const {
  SmallVector<Form> forms = formsOf(layer);
  int64_t lanes = forms.front().lanes;
  bool aligned = (lanes == 1 || forms.front().method == Method::Horizontal) &&
                 forms.front().group > 0 && layer.getKind() == Kind::Contract &&
                 isAligned(layer.getInputs()[0]);
  auto makeTile = [&](int64_t pixels, int64_t vectors, const Form &form) {
    return TileAttr::get(
        layer.getContext(), pixels, vectors, form.lanes,
        blockFor(layer, pixels, vectors * form.lanes, form.method, form.stretch, target),
        form.method,
        form.method == Method::SkipZeros ? form.stretch > 0
                                         : isWorthPrefetching(layer, pixels, target),
        form.group, form.packing, aligned, form.stretch, vectors % 2 == 0 ? form.weave : 0,
        form.weave > 0 && vectors % 4 == 0 ? mostStrandsFor(layer, form.group, target) : 2,
        form.overlap);
  };
  TileAttr best = makeTile(1, 1, forms.front());
  // Each lane of a horizontal reduction has a register of its own, which is plenty.
  if (layer.getKind() == Kind::Reduce && best.getMethod() == Method::Horizontal)
    return best;

  if (layer.getKind() == Kind::Transform) {
    // A narrow result takes two vectors to fill a register.
    int64_t values = elementCount(graph::shapeOf(layer.getOutput()).drop_back().take_back(2));
    int64_t vectors = layer.getChannels() > lanes && 4 * values <= target.floatRegisters() ? 2 : 1;
    return makeTile(layer.getPixels(), vectors, {Method::Plain, lanes});
  }
  // Updates apply one after the other.
  if (layer.getKind() == Kind::Scatter)
    return best;
  if (best.getMethod() == Method::Transposed)
    return makeTile(std::min(lanes, layer.getPixels()), 1, forms.front());

  // A larger tile only makes more code, and all the sooner without a sum to wait for.
  constexpr int mostSumsThatHelp = 32;
  int64_t mostVectorsWithoutSums =
      lanes == 1 && layer.getEpilogue().front().getOperations().size() <= 5 ? 8 : 4;
  bool hasSums = layer.getKind() != Kind::Map && layer.getKind() != Kind::Gather;
  int64_t mostSums =
      hasSums ? std::min<int64_t>(Multiplier(layer, best, target).registers, mostSumsThatHelp)
              : mostVectorsWithoutSums;

  double leastCycles = INFINITY;
  for (const Form &form : forms) {
    int64_t allVectors = llvm::divideCeil(layer.getChannels(), form.lanes);
    for (int64_t vectors = std::min(allVectors, mostSums); vectors >= 1; --vectors)
      for (int64_t pixels = 1; pixels <= std::min(layer.getPixels(), mostSums / vectors);
           ++pixels) {
        TileAttr tile = makeTile(pixels, vectors, form);
        bool wastesHalves = holdsPairs(form.packing) && vectors % 2 != 0 && vectors < allVectors;
        if ((panel && *panel != Panel::of(tile)) || wastesHalves ||
            !fitsInRegisters(layer, tile, target))
          continue;
        if (double cycles = estimateCycles(layer, tile, target); cycles < leastCycles) {
          leastCycles = cycles;
          best = tile;
        }
      }
  }
  return best;
}

/// Gives the layers the one panel that slows them down least.
static void agreeOnPanel(MutableArrayRef<LayerOp> layers, const Chooser &chooser) {
  SmallVector<Panel> panels;
  for (LayerOp layer : layers)
    for (Panel panel = Panel::of(layer.getTileAttr()); panel.vectors > 0; --panel.vectors)
      if (!llvm::is_contained(panels, panel))
        panels.push_back(panel);
  SmallVector<double> slowdowns = llvm::map_to_vector(panels, [&](Panel panel) {
    double sum = 0;
    for (LayerOp layer : layers) {
      TileAttr tile = chooser.choose(layer, panel);
      sum += Panel::of(tile) != panel
                 ? INFINITY
                 : estimateCycles(layer, tile, chooser.target) /
                       estimateCycles(layer, layer.getTileAttr(), chooser.target);
    }
    return sum;
  });
  const double *least = llvm::min_element(slowdowns);
  if (std::isinf(*least))
    return;
  for (LayerOp layer : layers)
    layer.setTileAttr(chooser.choose(layer, panels[least - slowdowns.begin()]));
}

/// Weights are packed for a tile's panel, and the sizes of a batch should need only one packing.
static void shareWeightsOfBatches(ModuleOp module, const Chooser &chooser) {
  auto sizes = llvm::filter_to_vector(module.getOps<func::FuncOp>(), [](Operation *function) {
    return function->hasAttr(graph::batchRowsAttribute);
  });
  if (sizes.empty())
    return;
  graph::shareEqualBlobs(module);
  DenseMap<std::pair<Attribute, int64_t>, SmallVector<LayerOp>> users;
  for (func::FuncOp function : sizes)
    function.walk([&](LayerOp layer) {
      if (auto weights = layer.hasFilter()
                             ? baseOf(layer.getInputs()[1]).getDefiningOp<ConstantOp>()
                             : nullptr)
        users[{weights.getValue(), layer.getChannels()}].push_back(layer);
    });
  for (auto &[weights, layers] : users)
    agreeOnPanel(layers, chooser);
}

std::unique_ptr<Pass> schedule::createChooseTilesPass(const targets::Target &target) {
  return makePass("choose-tiles", [&target](ModuleOp module) {
    Chooser chooser(module, target);
    module.walk([&](LayerOp layer) { layer.setTileAttr(chooser.choose(layer)); });
    shareWeightsOfBatches(module, chooser);
  });
}
