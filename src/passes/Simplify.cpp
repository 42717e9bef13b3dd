// Local rewrites of the graph. Each returns the value that replaces its op, or null.

#include "graph/Builder.h"
#include "graph/Patterns.h"
#include "graph/Reducing.h"
#include "graph/Utilities.h"
#include "passes/Passes.h"
#include "support/Pass.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

static Value foldConstants(graph::Builder &b, ShapedOp op) { return fold(b, op); }

static Value mergeReshapes(graph::Builder &b, ReshapeOp op) {
  auto earlier = op.getInput().getDefiningOp<ReshapeOp>();
  return earlier ? b.reshape(earlier.getInput(), shapeOf(op)) : nullptr;
}

static Value mergeTransposes(graph::Builder &b, TransposeOp op) {
  auto earlier = op.getInput().getDefiningOp<TransposeOp>();
  if (!earlier)
    return nullptr;
  return b.transpose(earlier.getInput(),
                     applyPermutation(earlier.getPermutation(), op.getPermutation()));
}

/// A transpose that moves only dimensions of size 1 moves no element.
static Value transposeToReshape(graph::Builder &b, TransposeOp op) {
  auto moving = llvm::filter_to_vector(
      op.getPermutation(), [&](int64_t dim) { return shapeOf(op.getInput())[dim] != 1; });
  return llvm::is_sorted(moving) ? b.reshape(op.getInput(), shapeOf(op)) : nullptr;
}

/// Where known indices start, if they count up by one within `size`.
static std::optional<int64_t> startOfRun(Value indices, int64_t size) {
  std::optional<Tensor> known = Tensor::ofConstant(indices);
  if (!known || known->size() == 0)
    return std::nullopt;
  Shape values = known->integers();
  int64_t start = values.front();
  if (start < 0 || start > size - known->size() ||
      !llvm::equal(values, llvm::seq(start, start + known->size())))
    return std::nullopt;
  return start;
}

static Value gatherToSlice(graph::Builder &b, GatherOp op) {
  Shape sizes(shapeOf(op.getInput())), starts(sizes.size(), 0);
  std::optional<int64_t> start = startOfRun(op.getIndices(), sizes[op.getDimension()]);
  if (!start)
    return nullptr;
  starts[op.getDimension()] = *start;
  sizes[op.getDimension()] = elementCount(shapeOf(op.getIndices()));
  return b.reshape(b.slice(op.getInput(), starts, sizes), shapeOf(op));
}

static Value dropWholeScatter(graph::Builder &, ScatterOp op) {
  bool replacesAll = !op.getCombiner() && op.getUpdates().getType() == op.getType() &&
                     startOfRun(op.getIndices(), shapeOf(op).front());
  return replacesAll ? op.getUpdates() : nullptr;
}

static Value foldPadIntoConv(graph::Builder &b, ConvOp op) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad)
    return nullptr;
  std::optional<Tensor> fill = Tensor::ofConstant(pad.getFill());
  ShapeRef low = pad.getLow(), high = pad.getHigh();
  Accumulation sums = op.getAccumulation();
  if (!fill ||
      (isa<FloatType>(fill->elementType()) ? fill->get(0).real : fill->integers()[0]) !=
          sums.zeroPoint ||
      low.front() + high.front() + low.back() + high.back() != 0)
    return nullptr;
  SmallVector<Window> windows = op.getWindows();
  for (auto [dim, window] : llvm::enumerate(windows)) {
    window.low += low[dim + 1];
    window.high += high[dim + 1];
  }
  return b.conv(pad.getInput(), op.getFilter(), windows, sums);
}

/// A map broadcasts by itself, and with less to compute if its whole result repeats.
static Value dropBroadcasts(graph::Builder &b, MapOp op) {
  auto inputs = llvm::map_to_vector(op.getInputs(), [](Value input) -> Value {
    auto broadcast = input.getDefiningOp<BroadcastOp>();
    return broadcast ? broadcast.getInput() : input;
  });
  if (llvm::equal(inputs, op.getInputs()))
    return nullptr;
  return b.broadcast(b.mapLike(op, inputs), shapeOf(op));
}

/// The `View` through which `op` alone reads all of a computed tensor; of several, the latest.
template <typename View>
static View viewOfComputedInput(MapOp op) {
  if (widensForReduction(op))
    return nullptr;
  View found;
  Operation *latest = nullptr;
  for (Value input : op.getInputs()) {
    auto view = input.getDefiningOp<View>();
    if (!view || shapeOf(input) != shapeOf(op) || !isOnlyUser(op, input) ||
        !view.getInput().hasOneUse())
      continue;
    Operation *source = view.getInput().getDefiningOp();
    while (isa_and_present<ReshapeOp, TransposeOp>(source) && source->getOperand(0).hasOneUse())
      source = source->getOperand(0).getDefiningOp();
    if (isa_and_present<MapOp, MatMulOp, ConvOp, PoolOp, ReduceOp, GatherOp>(source) &&
        source->getBlock() == op->getBlock() && (!latest || latest->isBeforeInBlock(source)))
      std::tie(found, latest) = std::pair(view, source);
  }
  return found;
}

/// The shape in which a map's `input` broadcasts to `to` as it now does to `from`.
static std::optional<Shape> reshapeBroadcast(ShapeRef input, ShapeRef from, ShapeRef to) {
  // Runs of dimensions along which the input repeats, or does not, must stay apart.
  SmallVector<std::pair<int64_t, bool>> runs;
  for (auto [size, fullSize] : llvm::zip(input, from)) {
    if (fullSize == 1)
      continue;
    if (runs.empty() || runs.back().second != (size == 1))
      runs.emplace_back(1, size == 1);
    runs.back().first *= fullSize;
  }
  Shape shape;
  auto *run = runs.begin();
  for (int64_t size : to) {
    if (size != 1 && run->first % size != 0)
      return std::nullopt;
    shape.push_back(size == 1 || run->second ? 1 : size);
    if (size == 1)
      continue;
    run->first /= size;
    if (run->first == 1)
      ++run;
  }
  return shape;
}

/// Whether `input` is a constant for each channel, and `source` a product whose own few channels
/// are those of several pixels.
static bool canRepeatFor(Value input, Value source) {
  constexpr int64_t mostChannels = 64;
  return input.getDefiningOp<ConstantOp>() && elementCount(shapeOf(input)) == channelsOf(input) &&
         source.getDefiningOp<ConvOp>() && channelsOf(source) % channelsOf(input) == 0 &&
         channelsOf(source) <= mostChannels;
}

static Value hoistOverReshape(graph::Builder &b, MapOp op) {
  auto view = viewOfComputedInput<ReshapeOp>(op);
  if (!view || elementCount(shapeOf(op)) == 0)
    return nullptr;
  SmallVector<std::optional<Shape>> shapes;
  for (Value input : op.getInputs()) {
    shapes.push_back(reshapeBroadcast(shapeOf(input), shapeOf(op), shapeOf(view.getInput())));
    if (!shapes.back() && !canRepeatFor(input, view.getInput()))
      return nullptr;
  }
  // Two computed inputs could pass the map back and forth for ever, so it goes to the later one.
  for (Value input : op.getInputs())
    if (Operation *other = lookThroughViews(input).getDefiningOp();
        other && other->getBlock() == op->getBlock() && !isa<ConstantOp>(other) &&
        shapeOf(input) == shapeOf(op) &&
        lookThroughViews(view).getDefiningOp()->isBeforeInBlock(other))
      return nullptr;
  SmallVector<Value> inputs;
  for (auto [input, shape] : llvm::zip(op.getInputs(), shapes))
    inputs.push_back(
        shape ? b.reshape(input, *shape)
              : b.concat(SmallVector<Value>(channelsOf(view.getInput()) / channelsOf(input),
                                            b.reshape(input, channelsOf(input))),
                         0));
  return b.reshape(b.mapLike(op, inputs), shapeOf(op));
}

static Value hoistOverTranspose(graph::Builder &b, MapOp op) {
  auto view = viewOfComputedInput<TransposeOp>(op);
  auto isFreeToTranspose = [&](Value input) {
    auto other = input.getDefiningOp<TransposeOp>();
    return other ? other.getPermutation() == view.getPermutation()
                 : isa_and_present<ConstantOp>(input.getDefiningOp());
  };
  if (!view || !llvm::all_of(op.getInputs(), isFreeToTranspose))
    return nullptr;
  auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) -> Value {
    return input == view ? view.getInput()
                         : b.transpose(input, invertPermutationVector(view.getPermutation()));
  });
  return b.transpose(b.mapLike(op, inputs), view.getPermutation());
}

/// A strided window of one tap skips most of its input. As a slice that becomes plain to see, and
/// the next two rules pass it on, so that the skipped elements are never computed.
static Value exposeSkippedInputs(graph::Builder &b, ConvOp op) {
  SmallVector<Window> windows = op.getWindows();
  Shape sizes(shapeOf(op.getInput())), steps(sizes.size(), 1);
  for (auto [dim, window] : llvm::enumerate(windows))
    if (window.size == 1 && window.low + window.high == 0) {
      sizes[dim + 1] = shapeOf(op)[dim + 1];
      std::swap(steps[dim + 1], window.stride);
    }
  if (elementCount(steps) == 1)
    return nullptr;
  return b.conv(b.slice(op.getInput(), Shape(sizes.size(), 0), sizes, steps), op.getFilter(),
                windows, op.getAccumulation());
}

static Value mergeSlices(graph::Builder &, SliceOp op) {
  // An unrolled loop takes thousands of different slices of one tensor.
  constexpr unsigned mostCompared = 64;
  if (op.getInput().hasNUsesOrMore(mostCompared))
    return nullptr;
  for (Operation *user : op.getInput().getUsers())
    if (auto other = dyn_cast<SliceOp>(user);
        other && other->getBlock() == op->getBlock() && other.getType() == op.getType() &&
        other.getProperties() == op.getProperties() && other->isBeforeInBlock(op))
      return other;
  return nullptr;
}

static bool isSubsampling(SliceOp op) {
  for (auto [full, size, start, step] :
       llvm::zip(shapeOf(op.getInput()), shapeOf(op), op.getStarts(), op.getSteps()))
    if (start != 0 || step < 1 || size != llvm::divideCeilSigned(full, step))
      return false;
  return true;
}

static Value subsampleEarlier(graph::Builder &b, SliceOp op) {
  if (!op.getInput().hasOneUse() || op.getInput().getParentBlock() != op->getBlock() ||
      !isSubsampling(op))
    return nullptr;
  ShapeRef steps = op.getSteps();
  if (auto map = op.getInput().getDefiningOp<MapOp>())
    return b.mapLike(map, llvm::map_to_vector(map.getInputs(), [&](Value input) {
                       Shape sizes(shapeOf(input));
                       for (auto [size, step] : llvm::zip(sizes, steps))
                         size = llvm::divideCeil(size, step);
                       return b.slice(input, op.getStarts(), sizes, steps);
                     }));

  auto conv = op.getInput().getDefiningOp<ConvOp>();
  if (!conv || steps.front() != 1 || steps.back() != 1)
    return nullptr;
  SmallVector<Window> windows = conv.getWindows();
  for (auto [window, step, size] :
       llvm::zip(windows, steps.drop_front(), shapeOf(conv).drop_front()))
    window.stride *= std::min(step, size);
  return b.conv(conv.getInput(), conv.getFilter(), windows, conv.getAccumulation());
}

namespace {

template <typename Op>
class Rule : public RewritePattern {
public:
  using Rewrite = Value (*)(graph::Builder &, Op);

  Rule(MLIRContext *context, Rewrite rewrite)
      : RewritePattern(MatchAnyOpTypeTag(), 1, context), rewrite(rewrite) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    graph::Builder b(op->getLoc(), rewriter);
    Value replacement = isa<Op>(op) ? rewrite(b, cast<Op>(op)) : nullptr;
    if (replacement)
      rewriter.replaceOp(op, replacement);
    return success(replacement != nullptr);
  }

private:
  Rewrite rewrite;
};

} // namespace

template <typename... Ops>
static void addRules(RewritePatternSet &patterns, Value (*...rewrites)(graph::Builder &, Ops)) {
  (patterns.add<Rule<Ops>>(patterns.getContext(), rewrites), ...);
}

std::unique_ptr<Pass> passes::createSimplifyPass() {
  return makePass("simplify", [](ModuleOp module) {
    RewritePatternSet patterns(module.getContext());
    addRules(patterns, foldConstants, mergeReshapes, mergeTransposes, transposeToReshape,
             gatherToSlice, dropWholeScatter, foldPadIntoConv, dropBroadcasts, hoistOverReshape,
             hoistOverTranspose, exposeSkippedInputs, mergeSlices, subsampleEarlier);
    // Upstream's scalar folders could bring in ops that the interpreter lacks.
    (void)applyPatternsGreedily(
        module, std::move(patterns),
        GreedyRewriteConfig().setUseTopDownTraversal().enableFolding(false));
    releaseUnusedBlobs(module);
  });
}
