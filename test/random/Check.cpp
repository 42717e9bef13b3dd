// Compiles and runs trials, and compares their results with the interpreter's.

#include "execute/Compare.h"
#include "schedule/Ops.h"
#include "test/random/Trial.h"

#include "llvm/Support/CrashRecoveryContext.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using llvm::formatv;
using Kind = Failure::Kind;

namespace {

/// Notes what one compilation meets and does.
struct Observer {
  void operator()(StringRef step, ModuleOp module) {
    if (lastStep == "plan-arena")
      return;
    if (lastStep.empty() || step == "plan-arena")
      module.walk([&](Operation *op) {
        reached.insert(op->getName().getStringRef());
        if (auto layer = dyn_cast<schedule::LayerOp>(op))
          reached.insert("method " + stringifyMethod(layer.getTileAttr().getMethod()).str());
      });
    OperationFingerPrint print(module);
    if (lastPrint && print != *lastPrint)
      reached.insert(lastStep);
    lastPrint = print;
    lastStep = step;
  }

  llvm::StringSet<> reached;
  std::string lastStep;
  std::optional<OperationFingerPrint> lastPrint;
};

} // namespace

static std::optional<Failure> compile(const Trial &trial, const targets::Target &target,
                                      std::vector<GuardedModel> &models, Coverage *coverage) {
  std::string running;
  Observer observer;
  driver::CompileOptions options{.name = formatv("m{0}", models.size()), .goal = trial.goal};
  options.threading.threads = trial.threads;
  if (trial.dividesAll)
    options.threading = {trial.threads, /*handOverCycles=*/1, /*leastGain=*/0};
  options.beforeStep = [&](StringRef step, ModuleOp module) {
    running = step;
    if (coverage)
      observer(step, module);
  };

  std::optional<Failure> failure;
  llvm::CrashRecoveryContext::Enable();
  bool hasReturned = llvm::CrashRecoveryContext().RunSafely([&] {
    if (auto model = GuardedModel::compile(*trial.module, trial.calls, target, options))
      models.push_back(std::move(*model));
    else
      failure = {Kind::Refusal, running + ": " + toString(model.takeError())};
  });
  llvm::CrashRecoveryContext::Disable();
  for (StringRef name : observer.reached.keys())
    ++(*coverage)[name.str()];
  return hasReturned ? failure : Failure{Kind::Crash, "the compiler crashed in " + running};
}

static std::string describe(const std::optional<graph::Status> &status) {
  return status ? stringifyStatus(*status).str() : "success";
}

static std::optional<Failure> compare(const Trial &trial, const GuardedRun &run) {
  // The interpreter knows no C function.
  OwningOpRef<ModuleOp> oracle = trial.module.get().clone();
  oracle->walk([](graph::CallOp echo) {
    echo->replaceAllUsesWith(echo.getInputs().take_back());
    echo.erase();
  });
  graph::Variables variables;
  for (auto [number, call, given] : llvm::enumerate(trial.calls, run.outcomes)) {
    auto function = oracle->lookupSymbol<func::FuncOp>(func::FuncOp(call.function).getName());
    graph::Outcome expected = graph::interpret(function, call.inputs, variables);
    if (given.failure != expected.failure)
      return Failure{Kind::WrongResult,
                     formatv("call {0} ends with {1}, not {2}", number, describe(given.failure),
                             describe(expected.failure))};
    for (auto [index, is, ought] : llvm::enumerate(given.results, expected.results)) {
      auto error = function.getResultAttrOfType<FloatAttr>(index, errorAttribute);
      execute::Comparison found =
          execute::compare(is, ought, {0, error ? error.getValueAsDouble() : 0});
      if (found.wrong > 0)
        return Failure{
            Kind::WrongResult,
            formatv("in call {0}, {1} of the {2} elements of result {3} are wrong: {4} is {5:e9}, "
                    "not {6:e9}",
                    number, found.wrong, found.elements, index, formatShape(found.index),
                    found.given, found.expected)};
    }
  }
  return std::nullopt;
}

/// Where a program fails, halves it until the model is found that is to blame.
static void run(ArrayRef<Trial> trials, ArrayRef<size_t> indices, ArrayRef<GuardedModel> models,
                MutableArrayRef<std::optional<Failure>> failures, Coverage *coverage) {
  auto runs = runGuarded(*trials.front().machine, models);
  if (runs) {
    for (auto [index, each] : llvm::zip_equal(indices, *runs)) {
      failures[index] = compare(trials[index], each);
      if (coverage && each.isDivided)
        ++(*coverage)["divided layers"];
    }
    return;
  }
  std::string message = toString(runs.takeError());
  size_t half = models.size() / 2;
  if (half > 0) {
    run(trials, indices.take_front(half), models.take_front(half), failures, coverage);
    run(trials, indices.drop_front(half), models.drop_front(half), failures, coverage);
  }
  if (llvm::none_of(indices, [&](size_t index) { return failures[index].has_value(); }))
    failures[indices.front()] = {Kind::Misbehaviour, message};
}

std::vector<std::optional<Failure>> test::check(ArrayRef<Trial> trials, Coverage *coverage) {
  targets::Target target = trials.front().machine->target();
  std::vector<std::optional<Failure>> failures;
  std::vector<GuardedModel> models;
  SmallVector<size_t> indices;
  for (auto [index, trial] : llvm::enumerate(trials))
    if (!failures.emplace_back(compile(trial, target, models, coverage)))
      indices.push_back(index);
  if (!models.empty())
    run(trials, indices, models, failures, coverage);
  return failures;
}
