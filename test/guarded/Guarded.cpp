#include "test/guarded/Guarded.h"

#include "arrays/ByteOrder.h"
#include "schedule/memory/Layout.h"
#include "support/Error.h"
#include "test/machines/StandIn.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Tensor;
using llvm::formatv;

llvm::Expected<GuardedModel> GuardedModel::compile(ModuleOp graph, std::vector<GraphCall> calls,
                                                   const targets::Target &target,
                                                   driver::CompileOptions options) {
  int64_t persistentBytes = 0;
  options.beforeStep = [&, observe = options.beforeStep](StringRef step, ModuleOp module) {
    if (step == "plan-arena")
      persistentBytes = schedule::PersistentLayout(module, target, options.threading).size;
    if (step == "lower-to-llvm")
      spellOutBorrowedInstructions(module, target);
    if (observe)
      observe(step, module);
  };
  MLIRContext scratch(MLIRContext::Threading::DISABLED);
  auto compiled = driver::compile(driver::copyGraph(graph, scratch), target, options);
  if (!compiled)
    return compiled.takeError();
  return GuardedModel{std::move(*compiled), persistentBytes, std::move(calls)};
}

/// In the order of driver.c's. A board has no pages.
static ArrayRef<StringRef> placementsOn(const targets::Target &target) {
  static constexpr StringRef all[] = {"misaligned buffers", "the parameters in the arena",
                                      "a guard after each buffer", "a guard before each buffer"};
  return ArrayRef(all).drop_back(target.isHosted() ? 0 : 2);
}

static int64_t byteSizeOf(ShapedType type) {
  return type.getNumElements() * graph::byteWidth(type.getElementType());
}

/// Defines `caller`, and returns driver.c's `Call` of it.
static std::string writeCall(raw_ostream &out, const driver::CompiledModel &compiled,
                             func::FuncOp function, StringRef caller) {
  ArrayRef<emit::EntryPoint> entries = compiled.interface.entryPoints;
  const auto *entry =
      llvm::find_if(entries, [&](const auto &each) { return each.source == function.getName(); });
  ShapeRef offsets = compiled.arena.parameterOffsets[entry - entries.begin()];
  std::string arguments, parameters;
  for (auto [index, type] : llvm::enumerate(
           llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))) {
    auto tensor = cast<ShapedType>(type);
    arguments += formatv(", parameters[{0}]", index);
    parameters += formatv("{{{0}, {1}, {2}}, ", byteSizeOf(tensor),
                          graph::byteWidth(tensor.getElementType()), offsets[index]);
  }
  out << formatv("static int {0}(void *arena, void **parameters) {{ return {1}(arena{2}); }\n",
                 caller, entry->symbol, arguments);
  return formatv("  {{\"{0}\", {1}, {2}, {3}, (const struct Parameter[]){{{4}{{0}}},\n",
                 function.getName(), caller, function.getNumArguments(), offsets.size(),
                 parameters);
}

/// The text of models.inc.
static std::string describe(ArrayRef<GuardedModel> models, const targets::Target &target) {
  std::string text, rows;
  llvm::raw_string_ostream out(text);
  for (const auto &[compiled, persistentBytes, calls] : models) {
    const emit::Interface &interface = compiled.interface;
    out << formatv("#include \"{0}.h\"\n", interface.name);
    std::string callRows;
    for (auto [number, call] : llvm::enumerate(calls))
      callRows += writeCall(out, compiled, call.function,
                            formatv("call_{0}_{1}", interface.name, number).str());
    rows += formatv("{{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, (const struct Call[]){{\n{8}}},\n",
                    interface.initSymbol(), interface.threads > 1 ? interface.attachSymbol() : "0",
                    interface.threads, compiled.arena.size, compiled.arena.fullSize,
                    compiled.arena.alignment, persistentBytes, calls.size(), callRows);
  }
  out << "static const struct Model models[] = {\n"
      << rows << "};\nstatic const char *const placement_names[] = {\""
      << llvm::join(placementsOn(target), "\", \"") << "\"};\n";
  return text;
}

/// Takes what one model wrote for one placement from the front of `bytes`.
static GuardedRun decode(ArrayRef<GraphCall> calls, const targets::Target &target,
                         ArrayRef<char> &bytes) {
  auto take = [&](size_t size) {
    if (size > bytes.size())
      llvm::reportFatalInternalError("the driver's outputs are cut short");
    return std::exchange(bytes, bytes.drop_front(size)).take_front(size);
  };
  GuardedRun run;
  for (const GraphCall &call : calls) {
    graph::Outcome &outcome = run.outcomes.emplace_back();
    if (char status = take(1).front()) {
      outcome.failure = graph::Status(status);
      continue;
    }
    for (Type type : func::FuncOp(call.function).getResultTypes()) {
      auto tensor = cast<ShapedType>(type);
      outcome.results.push_back(
          arrays::reordered(tensor, take(byteSizeOf(tensor)), target.isBigEndian()));
    }
  }
  run.isDivided = take(1).front();
  return run;
}

llvm::Expected<std::vector<GuardedRun>> test::runGuarded(const Machine &machine,
                                                         ArrayRef<GuardedModel> models) {
  targets::Target target = machine.target();
  Workspace workspace;
  std::string inputs, objects;
  for (const auto &[compiled, persistentBytes, calls] : models) {
    const std::string &name = compiled.interface.name;
    workspace.write(name + ".o", {compiled.object.data(), compiled.object.size()});
    workspace.write(name + ".h", compiled.header);
    objects += " " + name + ".o";
    for (const GraphCall &call : calls)
      for (const Tensor &input : call.inputs)
        llvm::append_range(
            inputs, arrays::reordered(input.type(), input.bytes(), target.isBigEndian()).bytes());
  }
  workspace.write("models.inc", describe(models, target));
  workspace.write("inputs", inputs);
  if (auto ran = workspace.buildAndRun(machine, "-I. '" AOTC_DRIVER_SOURCE "'" + objects); !ran)
    return ran.takeError();
  llvm::Expected<std::string> outputs = workspace.read("outputs");
  if (!outputs)
    return outputs.takeError();

  std::vector<GuardedRun> runs;
  ArrayRef<char> rest(outputs->data(), outputs->size());
  ArrayRef<StringRef> placements = placementsOn(target);
  for (const GuardedModel &model : models) {
    ArrayRef<char> first = rest;
    runs.push_back(decode(model.calls, target, rest));
    first = first.drop_back(rest.size());
    for (StringRef placement : placements.drop_front()) {
      if (rest.take_front(first.size()) != first)
        return refuse("the results with {0} differ from those with {1}", placement,
                      placements.front());
      rest = rest.drop_front(first.size());
    }
  }
  return runs;
}
