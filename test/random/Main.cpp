// `aotc-random` compares compiled code with the interpreter, on seeded graphs or on kept ones.

#include "test/random/Generator.h"
#include "test/random/Sweep.h"

#include "llvm/Support/CommandLine.h"

using namespace aotc;
using namespace aotc::test;
namespace cl = llvm::cl;

static cl::OptionCategory category("Options");
static cl::list<std::string> files(cl::Positional, cl::cat(category),
                                   cl::desc("[FILE.mlir...] to check in place of seeds"));
static cl::opt<uint64_t> firstSeed("first", cl::cat(category), cl::desc("The first seed"));
static cl::opt<uint64_t> seedCount("count", cl::init(1000), cl::cat(category),
                                   cl::desc("How many seeds (1000)"));
static cl::opt<std::string> machineName("on", cl::cat(category),
                                        cl::desc("A machine of test/machines"));
static cl::opt<unsigned> attempts("attempts", cl::init(Sweep().mostAttempts), cl::cat(category),
                                  cl::desc("The most smaller graphs to try for a failure"));
static cl::opt<bool> onlyPrints("print", cl::cat(category),
                                cl::desc("Print the first seed's graph, and check nothing"));
static cl::opt<bool> showsCoverage("coverage", cl::cat(category),
                                   cl::desc("List how many graphs reached each op and pass"));

static int64_t checkFiles(const Machine *machine) {
  return llvm::count_if(files, [&](const std::string &file) {
    Trial trial = llvm::ExitOnError("aotc-random: ")(Trial::parse(file));
    if (machine)
      trial.machine = machine;
    std::optional<Failure> failure = check(trial).front();
    if (failure)
      llvm::outs() << file << ": " << failure->message << "\n";
    return failure.has_value();
  });
}

static int64_t checkSeeds(Sweep &sweep) {
  int64_t failures = 0;
  sweep.run(firstSeed, seedCount, [&](uint64_t seed, llvm::StringRef text) {
    ++failures;
    (llvm::outs() << "// Seed " << seed << " on " << sweep.machineFor(seed).name << ":\n"
                  << text)
        .flush();
  });
  if (showsCoverage)
    for (const auto &[name, graphs] : sweep.coverage)
      llvm::errs() << llvm::formatv("{0,8} {1}\n", graphs, name);
  return failures;
}

int main(int argc, char **argv) {
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Compares compiled code with the interpreter\n");
  Sweep sweep{machineName.empty() ? nullptr : &machineNamed(machineName), attempts};
  if (onlyPrints) {
    Recipe recipe;
    Choices choices(recipe, firstSeed);
    llvm::outs() << generate(choices, sweep.machineFor(firstSeed)).print();
    return EXIT_SUCCESS;
  }
  int64_t failures = files.empty() ? checkSeeds(sweep) : checkFiles(sweep.onlyMachine);
  llvm::errs() << failures << " of " << (files.empty() ? seedCount : files.size())
               << " graphs failed\n";
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
