// A quick slice of the random graphs, those that once failed, and the tools that find and shrink
// failures.

#include "test/random/Generator.h"
#include "test/random/Sweep.h"

#include "llvm/Support/FileSystem.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using testing::HasSubstr;

static std::string messageOf(const std::optional<Failure> &failure) {
  return failure ? failure->message : "";
}

static Trial parseText(StringRef text) {
  Workspace workspace;
  workspace.write("trial.mlir", text);
  return llvm::cantFail(Trial::parse(workspace.pathOf("trial.mlir")));
}

TEST(RandomGraphs, AgreeWithTheInterpreter) {
  Sweep sweep;
  uint64_t first = 0;
  for (const Machine &machine : llvm::concat<const Machine>(machines(), standIns())) {
    uint64_t count = machine.triple.empty() ? 90 : 10;
    sweep.onlyMachine = &machine;
    sweep.run(std::exchange(first, first + count), count, [&](uint64_t seed, StringRef text) {
      ADD_FAILURE() << "seed " << seed << " on " << machine.name << ":\n" << text.str();
    });
  }
  for (const char *name : {"batch-steps", "divided layers", "fit-dot-products", "fold-batch-norm",
                           "linearize-sums", "prune-channels", "remove-copies", "schedule.slide",
                           "schedule.trail", "tabulate", "winograd"})
    EXPECT_GT(sweep.coverage[name], 0) << name;
  Trial empty(machineNamed("host"));
  for (RegisteredOperationName op : empty.context->getRegisteredOperationsByDialect("graph"))
    EXPECT_GT(sweep.coverage[op.getStringRef().str()], 0) << op.getStringRef().str();
}

TEST(RandomGraphs, ThatOnceFailedPass) {
  std::error_code error;
  for (llvm::sys::fs::directory_iterator file(AOTC_KEPT_FOLDER, error), end; file != end;
       file.increment(error))
    EXPECT_EQ(messageOf(check(llvm::cantFail(Trial::parse(file->path()))).front()), "")
        << file->path();
  EXPECT_FALSE(error);
}

TEST(Trials, SurviveReplayingAndPrinting) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Recipe recipe;
    Choices drawing(recipe, seed);
    Trial trial = generate(drawing, machineNamed("pwr9"));
    Choices replaying(recipe);
    std::string text = trial.print();
    EXPECT_EQ(generate(replaying, *trial.machine).print(), text);
    EXPECT_EQ(parseText(text).print(), text);
  }
}

/// Compiled code has a polynomial for it, which is some last places off.
static Trial complementaryError(StringRef resultAttributes) {
  return parseText(llvm::formatv(R"(
    module attributes {{
      trial.calls = [[@f, dense<[0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5]> : tensor<8xf32>]],
      trial.settings = {{machine = "host", optimize = "default", threads = 1, divides_all = false}
    } {{
      func.func @f(%x: tensor<8xf32>) -> (tensor<8xf32> {0}) {{
        %y = graph.map %x : (tensor<8xf32>) -> tensor<8xf32> {{
        ^bb0(%element: f32):
          %result = math.erfc %element : f32
          graph.yield %result : f32
        }
        return %y : tensor<8xf32>
      }
    })",
                                 resultAttributes)
                       .str());
}

TEST(Trials, FailBeyondTheirError) {
  EXPECT_THAT(messageOf(check(complementaryError("")).front()),
              HasSubstr("of the 8 elements of result 0 are wrong"));
  EXPECT_EQ(messageOf(check(complementaryError("{trial.error = 4.0e-6}")).front()), "");
}

TEST(Shrinking, LeavesLittleButTheCause) {
  auto countOps = [](const Trial &trial) {
    int64_t count = 0;
    trial.module.get().walk([&](graph::ShapedOp) { ++count; });
    return count;
  };
  auto judge = [](const Trial &trial) -> std::optional<Failure> {
    if (trial.module.get()
            .walk([](graph::PadOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      return Failure{Failure::Kind::Crash, "it pads"};
    return std::nullopt;
  };
  for (uint64_t seed = 0, found = 0; found < 5; ++seed) {
    Recipe recipe;
    Choices choices(recipe, seed);
    Trial trial = generate(choices, machineNamed("host"));
    if (countOps(trial) < 15 || !judge(trial))
      continue;
    ++found;
    std::string text = reduce(recipe, *trial.machine, *judge(trial), judge, 1000);
    EXPECT_THAT(text, testing::StartsWith("// it pads\n"));
    Trial reduced = parseText(text);
    EXPECT_TRUE(judge(reduced));
    EXPECT_LE(countOps(reduced), 5) << text;
  }
}
