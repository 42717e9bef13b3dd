#include "schedule/memory/StepOptions.h"

#include "graph/Tensor.h"
#include "schedule/memory/Layout.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// Steps that make less than this save nothing worth a call.
constexpr int64_t leastStepBytes = 64;

StepOptions::StepOptions(func::FuncOp function, const targets::Target &target, bool savesMemory)
    : target(target), savesMemory(savesMemory), cacheBytes(target.tuning().l2Bytes),
      lifetimes(function), begun(lifetimes.ops().size() + 1), ended(begun) {
  for (auto [base, life] : lifetimes.all()) {
    begun[life.first] += byteSizeOf(base);
    ended[life.last + 1] += byteSizeOf(base);
  }
  std::partial_sum(begun.begin(), begun.end(), begun.begin());
  std::partial_sum(ended.begin(), ended.end(), ended.begin());

  function.walk([&](LayerOp layer) { layers.push_back(layer); });
  sliced.resize(layers.size());
  for (size_t end = 1; end <= layers.size(); ++end)
    addOptionsEndingAt(end);
}

static bool isConstant(Value view) { return baseOf(view).getDefiningOp<ConstantOp>(); }

/// Whether it only stores a constant, as in the border of a padded tensor.
static bool isFill(LayerOp layer) {
  return layer.getKind() == Kind::Map && llvm::all_of(layer.getExtras(), isConstant);
}

/// The view's own bytes, or its base's if it repeats them.
static int64_t bytesUnder(Value view) {
  return std::min(byteSizeOf(view), byteSizeOf(baseOf(view)));
}

/// The size of the largest tensor that the layers work on.
static int64_t largestOperand(ArrayRef<LayerOp> run) {
  int64_t largest = 0;
  for (LayerOp layer : run)
    for (Value view : layer->getOperands())
      largest = std::max(largest, isConstant(view) ? 0 : byteSizeOf(baseOf(view)));
  return largest;
}

bool StepOptions::isWorthJoining(LayerOp layer) const {
  // Where a scatter writes depends on the data.
  if (layer.getParts() || layer.getKind() == Kind::Scatter)
    return false;
  int64_t largest = largestOperand(layer);
  return savesMemory ? largest >= 2 * leastStepBytes : isFar(largest);
}

void StepOptions::addOptionsEndingAt(size_t end) {
  add({end - 1, end}, {});
  // Longer runs keep so many rows that they gain little, and take long to plan.
  constexpr size_t mostLayers = 16, mostWithFills = 32;
  size_t count = 0;
  for (size_t first : llvm::reverse(llvm::seq(end - std::min(end, mostWithFills), end))) {
    count += isFill(layers[first]) ? 0 : 1;
    if (count > mostLayers || !isWorthJoining(layers[first]) ||
        (first + 1 < end && !areNeighbours(layers[first], layers[first + 1])))
      break;
    if (!sliced[first])
      sliced[first].emplace(layers[first]);
    for (int64_t parts : partsToTry(first, end)) {
      StepOption option{first, end, parts};
      if (StepPlan steps = plan(option); !steps.slides.empty() || !steps.trails.empty())
        add(option, steps);
    }
  }
}

/// Steps of one row of the tallest image, then of two, of four and so on.
SmallVector<int64_t> StepOptions::partsToTry(size_t first, size_t end) {
  constexpr int64_t rowsOfASequence = 64;
  int64_t rows = 0;
  for (size_t index = first; index < end; ++index)
    if (sliced[index]->axis == Rows && layers[index].getWindows())
      rows = std::max(rows, sliced[index]->count);
  if (rows < 2)
    rows = rowsOfASequence;

  int64_t largest = largestOperand(ArrayRef(layers).slice(first, end - first));
  // For the cache's sake, steps need be no smaller than a small share of it.
  int64_t least = savesMemory ? leastStepBytes : cacheBytes / 32;
  SmallVector<int64_t> counts;
  for (int64_t each = 1; each < rows; each *= 2)
    if (int64_t parts = llvm::divideCeil(rows, each); largest / parts >= least)
      counts.push_back(parts);
  return counts;
}

StepPlan StepOptions::plan(const StepOption &option) const {
  SmallVector<const SlicedLayer *> run;
  for (size_t index = option.first; index < option.end; ++index)
    run.push_back(&*sliced[index]);
  return planSteps(run, option.parts, lifetimes, slideGranule(target));
}

void StepOptions::add(StepOption option, const StepPlan &plan) {
  ArrayRef<LayerOp> run = ArrayRef(layers).slice(option.first, option.end - option.first);
  Span span = {lifetimes.spanOf(run.front()).first, lifetimes.spanOf(run.back()).last};
  for (LayerOp layer : run)
    for (Value base : llvm::map_range(layer->getOperands(), baseOf)) {
      bool begins = lifetimes.beginsIn(base, span), ends = lifetimes.endsIn(base, span);
      if (ends && !begins && byteSizeOf(base) > option.inputBytes)
        std::tie(option.input, option.inputBytes) = std::pair(base, byteSizeOf(base));
      if (begins && !ends && byteSizeOf(base) >= option.outputBytes)
        std::tie(option.output, option.outputBytes) = std::pair(base, byteSizeOf(base));
    }
  option.gap = option.outputBytes;
  for (const StepPlan::Trail &trail : plan.trails)
    if (baseOf(trail.output) == option.output && baseOf(trail.input) == option.input)
      option.gap = trail.gap;
  if (Value spent = option.parts == 1 ? lifetimes.replacedBy(run.front()) : nullptr) {
    std::tie(option.input, option.inputBytes) = std::pair(spent, byteSizeOf(spent));
    option.gap = 0;
  }
  option.otherBytes = begun[span.last] - ended[span.first] - option.inputBytes - option.outputBytes;
  int64_t slid = 0;
  for (const StepPlan::Slide &slide : plan.slides)
    slid += byteSizeOf(baseOf(slide.view));
  option.otherBytes += plan.slidingBytes - slid;

  // A kernel's start and finish, and the way there.
  constexpr double stepCycles = 80;
  double cyclesPerMovedByte = 2.0 / (target.floatLanes() * sizeof(float));
  option.cycles = plan.steps.size() * stepCycles + plan.movedBytes * cyclesPerMovedByte +
                  farCycles(run, plan, option.parts);
  // The second-level cache is nearly as fast as the nearest, but not quite.
  constexpr double bytesPerSavedCycle = 128;
  if (cacheBytes > 0 && plan.slidingBytes <= target.tuning().l1Bytes)
    option.cycles -= slid / bytesPerSavedCycle;
  options.push_back(option);
}

/// The wait for what does not stay in the second-level cache.
double StepOptions::farCycles(ArrayRef<LayerOp> run, const StepPlan &plan, int64_t parts) const {
  if (cacheBytes == 0)
    return 0;
  llvm::SmallDenseSet<Value> kept;
  for (const StepPlan::Slide &slide : plan.slides)
    kept.insert(baseOf(slide.view));

  // What one round of steps touches, what comes from afar in any case, and what does so too if a
  // round overflows the cache.
  int64_t touched = plan.slidingBytes, far = 0, atRisk = 0;
  llvm::SmallDenseSet<Value, 16> seen, wholes;
  for (LayerOp layer : run)
    for (Value view : layer->getOperands()) {
      Value base = baseOf(view);
      int64_t bytes = bytesUnder(view);
      bool isNew = seen.insert(base).second;
      if (isConstant(view)) {
        touched += isNew ? bytes : 0;
        atRisk += bytes * (parts - 1);
      } else if (kept.contains(base)) {
        atRisk += bytes;
      } else {
        touched += bytes / parts;
        // Where an earlier layer went through the whole tensor, its part is still near.
        bool isAgain = bytes == byteSizeOf(base) && !wholes.insert(base).second;
        (isAgain ? atRisk : far) += isFar(byteSizeOf(base)) ? bytes : 0;
      }
    }
  // Little of the wait shows, since kernels read in order and the processor fetches ahead.
  constexpr double bytesPerCycle = 32;
  return (far + (touched > cacheBytes ? atRisk : 0)) / bytesPerCycle;
}
