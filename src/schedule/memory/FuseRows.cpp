// Decides which neighbouring layers run together in steps of a few rows, and how small the steps
// are. A tensor between such layers is then never whole, and their output can overwrite their
// input.
//
// For a given budget of memory, the fastest way to cut a function into runs of layers is a shortest
// path. Ever tighter budgets give a few schedules, and the goal chooses by their real layouts.

#include "schedule/Goal.h"
#include "schedule/memory/Layout.h"
#include "schedule/memory/StepOptions.h"
#include "schedule/tiles/CostModel.h"
#include "support/Pass.h"

#include "mlir/IR/IRMapping.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

namespace {

struct Schedule {
  SmallVector<const StepOption *> stepped;
  /// On top of the layers' own.
  double cycles = 0;
  int64_t bytes = 0;
};

/// A path through the first layers. An output that overwrites its input begins before it, so one
/// such layer after another uses up the room below: a path must know where it leaves its output.
struct Path {
  double cycles = 0;
  /// The offsets that the last option's output can have.
  int64_t lowest = 0, highest = 0;
  const StepOption *last = nullptr;
  const Path *before = nullptr;
};

} // namespace

/// Adds the paths that go on from `path` by `option`, with the output below and above the input.
static void extend(const Path &path, const StepOption &option, int64_t budget,
                   std::vector<Path> &paths) {
  int64_t room = budget - option.otherBytes, top = room - option.outputBytes;
  int64_t lowest = 0, highest = room - option.inputBytes;
  if (path.last && option.input && path.last->output == option.input) {
    lowest = path.lowest;
    highest = std::min(highest, path.highest);
  }
  if (lowest > highest)
    return;
  for (auto [from, to] : {std::pair<int64_t, int64_t>(0, std::min(highest - option.gap, top)),
                          std::pair(lowest + option.inputBytes, top)})
    if (from <= to)
      paths.push_back({path.cycles + option.cycles, from, to, &option, &path});
}

/// Keeps the fastest, and those that leave clearly more freedom than any faster one.
static std::vector<Path> keepBest(std::vector<Path> paths, int64_t budget) {
  llvm::stable_sort(paths, [](const Path &a, const Path &b) { return a.cycles < b.cycles; });
  int64_t negligible = budget / 128;
  std::vector<Path> kept;
  for (const Path &path : paths)
    if (llvm::none_of(kept, [&](const Path &faster) {
          return faster.lowest - negligible <= path.lowest &&
                 faster.highest + negligible >= path.highest;
        }))
      kept.push_back(path);
  return kept;
}

static std::optional<Schedule> fastest(const StepOptions &options, int64_t budget) {
  // For each number of layers.
  std::vector<std::vector<Path>> paths = {{Path()}};
  for (ArrayRef<StepOption> left = options.all(); !left.empty();) {
    std::vector<Path> longer;
    for (; !left.empty() && left.front().end == paths.size(); left = left.drop_front())
      for (const Path &path : paths[left.front().first])
        extend(path, left.front(), budget, longer);
    paths.push_back(keepBest(std::move(longer), budget));
  }
  if (paths.back().empty())
    return std::nullopt;
  Schedule schedule{.cycles = paths.back().front().cycles};
  for (const Path *path = paths.back().data(); path->last; path = path->before)
    if (path->last->parts > 1)
      schedule.stepped.push_back(path->last);
  return schedule;
}

static Schedule fastest(const StepOptions &options) { return *fastest(options, llvm::maxIntN(62)); }

static void apply(const StepOptions &options, const Schedule &schedule,
                  const IRMapping &mapping = {}) {
  for (const StepOption *option : schedule.stepped)
    options.plan(*option).apply(mapping);
}

/// From the fastest to about the smallest.
static SmallVector<Schedule> findTradeOffs(func::FuncOp function, const StepOptions &options,
                                           const targets::Target &target) {
  SmallVector<Schedule> schedules;
  auto add = [&](Schedule schedule) {
    if (!schedules.empty() && schedules.back().stepped == schedule.stepped)
      return;
    IRMapping mapping;
    OwningOpRef<func::FuncOp> trial = cast<func::FuncOp>(function->clone(mapping));
    apply(options, schedule, mapping);
    schedule.bytes = Layout(*trial, target, /*isTight=*/true).extent.full;
    schedules.push_back(std::move(schedule));
  };
  add(fastest(options));
  int64_t budget = schedules.front().bytes;
  for (double tightening : {0.9, 0.98})
    while (budget > 0) {
      std::optional<Schedule> schedule = fastest(options, budget * tightening);
      if (!schedule)
        break;
      budget *= tightening;
      add(*schedule);
    }
  return schedules;
}

/// The bytes beyond which an arena is larger than users of a computer expect.
static double expectedBytes(func::FuncOp function, const targets::Target &target) {
  constexpr double allowance = 1.1;
  auto live = function->getParentOp()->getAttrOfType<IntegerAttr>(liveBytesAttribute);
  return live && hasMemoryToSpare(target) ? allowance * double(live.getInt()) : INFINITY;
}

static void fuse(func::FuncOp function, const targets::Target &target,
                 std::optional<int64_t> limit) {
  Goal goal = goalOf(function);
  bool tradesSpeed = goal == Goal::Default;
  bool savesMemory = (tradesSpeed && !hasMemoryToSpare(target)) || goal == Goal::Ram || limit;
  StepOptions options(function, target, savesMemory);
  if (!savesMemory && !tradesSpeed)
    return apply(options, fastest(options));

  double ownCycles = 0, expected = expectedBytes(function, target);
  for (LayerOp layer : options.allLayers())
    ownCycles += estimateCycles(layer, layer.getTileAttr(), target);
  auto rank = [&](const Schedule &schedule) {
    // One percent more time must save this many percent of the memory.
    double rateOfExchange = hasMemoryToSpare(target) ? 80 : 15;
    // Any excess over what is expected counts as so much more time, and then in proportion.
    constexpr double priceOfExcess = 1.05;
    int64_t allowed = goal == Goal::Ram ? 0 : limit.value_or(schedule.bytes);
    double memory = std::pow(schedule.bytes, 1 / rateOfExchange) *
                    (schedule.bytes > expected ? priceOfExcess * schedule.bytes / expected : 1);
    return std::pair(std::max<int64_t>(schedule.bytes - allowed, 0),
                     (ownCycles + schedule.cycles) * (tradesSpeed ? memory : 1));
  };
  auto choose = [&](const StepOptions &among) {
    return std::ranges::min(findTradeOffs(function, among, target), {}, rank);
  };
  Schedule best = choose(options);
  if (savesMemory || best.bytes <= expected)
    return apply(options, best);
  StepOptions all(function, target, /*savesMemory=*/true);
  apply(all, choose(all));
}

std::unique_ptr<Pass> schedule::createFuseRowsPass(const targets::Target &target,
                                                   const Threading &threading) {
  return makePass("fuse-rows", [&target, threading](ModuleOp module) {
    std::optional<int64_t> limit = ramLimitOf(module);
    if (limit)
      *limit -= PersistentLayout(module, target, threading).size;
    for (auto function : module.getOps<func::FuncOp>())
      fuse(function, target, limit);
  });
}
