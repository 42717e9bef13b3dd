#include "schedule/memory/Stepping.h"

#include "graph/Tensor.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

namespace {

/// An access of the `layer`th layer.
struct Use {
  size_t layer;
  const Access *access;
};

/// What happens to one base.
struct Memory {
  /// At a step that touches new bytes: those before `low` are spent, and `high` is their new end.
  struct Growth {
    size_t step;
    int64_t low, high;
  };

  Value view;
  SmallVector<Use> uses;
  /// Whether its lifetime begins and ends among the layers.
  bool begins = false, ends = false;
  int64_t high = 0;
  std::vector<Growth> growths;
  /// Whether it has bytes that are still needed, and whether it never had any out of its turn.
  bool isHolding = false, isBrief = true;

  bool isInItsTurn(size_t layer) const {
    return uses.front().layer <= layer && layer <= uses.back().layer;
  }
};

/// One layer, and how far it has come.
struct Runner {
  /// An earlier layer's use that must be past whatever `own` is about to touch.
  struct Hazard {
    Use earlier;
    const Access *own;
  };

  int64_t done = 0, quota = 0;
  bool isAwaited = false;
  SmallVector<Hazard> hazards;
  /// For each access.
  SmallVector<size_t> memories;
};

class Rehearsal {
public:
  Rehearsal(ArrayRef<const SlicedLayer *> layers, int64_t parts, const Lifetimes &lifetimes,
            int64_t granule);
  StepPlan run() &&;

private:
  void advance(size_t layer, int64_t goal);
  void step(size_t layer, int64_t end);
  void addSlides();
  int64_t lowOf(const Memory &memory) const;

  int64_t granule;
  StepPlan plan;
  SmallVector<Runner, 0> runners;
  SmallVector<Memory, 0> memories;
  /// For each of the plan's trails, its output and input.
  SmallVector<std::pair<const Memory *, const Memory *>> trailing;
};

} // namespace

static bool conflict(const Access &a, const Access &b) {
  return (a.writes || b.writes) && a.low.front() < b.high.back() && b.low.front() < a.high.back();
}

Rehearsal::Rehearsal(ArrayRef<const SlicedLayer *> layers, int64_t parts,
                     const Lifetimes &lifetimes, int64_t granule)
    : granule(granule), runners(layers.size()) {
  plan.layers.assign(layers);
  Span span = {lifetimes.spanOf(layers.front()->layer).first,
               lifetimes.spanOf(layers.back()->layer).last};
  llvm::SmallDenseMap<Value, size_t, 16> numbers;
  for (auto [index, layer, runner] : llvm::enumerate(layers, runners)) {
    runner.quota = llvm::divideCeil(layer->count, parts);
    for (const Access &access : layer->accesses) {
      auto [known, isNew] = numbers.try_emplace(access.base, memories.size());
      if (isNew)
        memories.push_back({.view = access.view,
                            .begins = lifetimes.beginsIn(access.base, span),
                            .ends = lifetimes.endsIn(access.base, span)});
      runner.memories.push_back(known->second);
      Memory &memory = memories[known->second];
      for (Use earlier : memory.uses)
        if (earlier.layer != index && conflict(*earlier.access, access)) {
          runner.hazards.push_back({earlier, &access});
          runners[earlier.layer].isAwaited = true;
        }
      memory.uses.push_back({index, &access});
    }
  }
  for (const Memory &output : memories)
    for (const Memory &input : memories)
      if (output.begins && !output.ends && input.ends && !input.begins) {
        plan.trails.push_back({output.view, input.view, -byteSizeOf(baseOf(input.view))});
        trailing.emplace_back(&output, &input);
      }
}

int64_t Rehearsal::lowOf(const Memory &memory) const {
  int64_t low = Access::nothingLeft;
  for (Use use : memory.uses)
    low = std::min(low, use.access->low[runners[use.layer].done]);
  return low;
}

void Rehearsal::step(size_t layer, int64_t end) {
  const SlicedLayer &sliced = *plan.layers[layer];
  Runner &runner = runners[layer];
  for (auto [access, number] : llvm::zip(sliced.accesses, runner.memories)) {
    Memory &memory = memories[number];
    if (access.high[end] <= memory.high)
      continue;
    memory.high = access.high[end];
    if (memory.begins && memory.ends)
      memory.growths.push_back({plan.steps.size(), int64_t(llvm::alignDown(lowOf(memory), granule)),
                                int64_t(llvm::alignTo(memory.high, granule))});
    for (auto [trail, pair] : llvm::zip(plan.trails, trailing))
      if (pair.first == &memory)
        trail.gap = std::max(trail.gap, memory.high - lowOf(*pair.second));
  }
  plan.steps.push_back({int64_t(layer), sliced.startOf(runner.done), sliced.startOf(end)});
  runner.done = end;
  for (size_t number : runner.memories)
    memories[number].isHolding = lowOf(memories[number]) < memories[number].high;
  for (Memory &memory : memories)
    memory.isBrief &= !memory.isHolding || memory.isInItsTurn(layer);
}

void Rehearsal::advance(size_t layer, int64_t goal) {
  Runner &runner = runners[layer];
  while (runner.done < goal) {
    int64_t end = std::min(goal, runner.done + runner.quota);
    for (auto [earlier, own] : runner.hazards) {
      const std::vector<int64_t> &low = earlier.access->low;
      advance(earlier.layer, llvm::lower_bound(low, own->high[end]) - low.begin());
    }
    step(layer, end);
  }
}

/// A buffer is as large as the most that is needed of it at once, and slides when it is full.
void Rehearsal::addSlides() {
  // Each with the number of the step that it goes before.
  std::vector<std::pair<size_t, StepPlan::Step>> moves;
  Shape bytesDuring(runners.size());
  for (const Memory &memory : memories) {
    int64_t size = 0, origin = 0, filled = 0;
    for (const Memory::Growth &growth : memory.growths)
      size = std::max(size, growth.high - growth.low);
    if (size == 0 || size >= byteSizeOf(baseOf(memory.view)))
      continue;
    int64_t op = plan.layers.size() + plan.slides.size();
    plan.slides.push_back({memory.view, size, memory.isBrief});
    for (auto [layer, bytes] : llvm::enumerate(bytesDuring))
      bytes += !memory.isBrief || memory.isInItsTurn(layer) ? size : 0;
    for (const Memory::Growth &growth : memory.growths) {
      if (growth.high > origin + size) {
        origin = growth.low;
        filled = std::max(filled, origin);
        moves.push_back({growth.step, {op, origin, filled}});
        plan.movedBytes += filled - origin;
      }
      filled = growth.high;
    }
  }
  plan.slidingBytes = *llvm::max_element(bytesDuring);
  llvm::stable_sort(moves, llvm::less_first());

  std::vector<StepPlan::Step> merged;
  auto move = moves.begin();
  for (auto [number, step] : llvm::enumerate(plan.steps)) {
    for (; move != moves.end() && move->first == number; ++move)
      merged.push_back(move->second);
    merged.push_back(step);
  }
  plan.steps = std::move(merged);
}

StepPlan Rehearsal::run() && {
  auto progress = [&](size_t layer) {
    return double(runners[layer].done) / plan.layers[layer]->count;
  };
  SmallVector<size_t> last = llvm::filter_to_vector(
      llvm::seq(runners.size()), [&](size_t layer) { return !runners[layer].isAwaited; });
  for (size_t next = last.front(); progress(next) < 1; next = std::ranges::min(last, {}, progress))
    advance(next, std::min(runners[next].done + runners[next].quota, plan.layers[next]->count));
  // Rows that no later layer here has asked for.
  for (size_t layer : llvm::reverse(llvm::seq(runners.size())))
    advance(layer, plan.layers[layer]->count);

  addSlides();
  llvm::erase_if(plan.trails, [](const StepPlan::Trail &trail) {
    return trail.gap >= byteSizeOf(baseOf(trail.output));
  });
  return std::move(plan);
}

StepPlan schedule::planSteps(ArrayRef<const SlicedLayer *> layers, int64_t parts,
                             const Lifetimes &lifetimes, int64_t granule) {
  return Rehearsal(layers, parts, lifetimes, granule).run();
}

void StepPlan::apply(const IRMapping &mapping) const {
  auto opOf = [&](const SlicedLayer *sliced) {
    return mapping.lookupOrDefault(static_cast<Operation *>(LayerOp(sliced->layer)));
  };
  Shape axes, triples;
  for (const SlicedLayer *layer : layers)
    axes.push_back(layer->axis);
  for (const Step &step : steps)
    triples.append({step.op, step.begin, step.end});

  ImplicitLocOpBuilder builder(opOf(layers.front())->getLoc(), opOf(layers.back()));
  Block *body = builder.createBlock(&StepsOp::create(builder, axes, triples).getBody());
  for (const SlicedLayer *layer : layers)
    opOf(layer)->moveBefore(body, body->end());
  for (const Slide &slide : slides) {
    Value view = mapping.lookupOrDefault(slide.view);
    Type element = graph::elementTypeOf(view);
    baseOf(view).setType(MemRefType::get(slide.size / graph::byteWidth(element), element));
    SlideOp::create(builder, view, slide.isBrief);
  }
  for (const Trail &trail : trails)
    TrailOp::create(builder, mapping.lookupOrDefault(trail.output),
                    mapping.lookupOrDefault(trail.input), trail.gap);
}
