// The listing of `aotc targets`.

#include "targets/Backend.h"
#include "targets/Target.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace aotc;
using namespace aotc::targets;

/// Prints a label and its words, which go on in further lines where they do not fit.
static void printWrapped(llvm::raw_ostream &out, llvm::StringRef label,
                         llvm::ArrayRef<std::string> words) {
  constexpr size_t labelWidth = 12, lineWidth = 80;
  std::string line = ("  " + label).str();
  line.resize(labelWidth, ' ');
  for (const std::string &word : words) {
    if (line.size() + 1 + word.size() > lineWidth) {
      out << line << "\n";
      line.assign(labelWidth, ' ');
    }
    line += " " + word;
  }
  out << line << "\n";
}

static std::string describeResources(const Target &target) {
  std::string text;
  llvm::raw_string_ostream out(text);
  std::string registers = llvm::formatv("{0} of {1} x f32 ({2})", target.floatRegisters(),
                                        target.floatLanes(), target.floatRegisterFile().title);
  if (int count = target.matrixAccumulators())
    registers += llvm::formatv(", {0} matrix accumulators", count);
  printWrapped(out, "registers:", registers);

  std::vector<std::string> ops;
  for (const Instruction &instruction : target.architecture().instructions)
    if (target.hasAll(instruction.features))
      ops.push_back(instruction.name);
  if (ops.empty())
    ops.emplace_back("portable only");
  printWrapped(out, "ops:", ops);
  return text;
}

static void describeTriple(llvm::raw_ostream &out, llvm::StringRef triple, const Target &standard) {
  llvm::MapVector<std::string, std::vector<std::string>, std::map<std::string, unsigned>> groups;
  for (const std::string &cpu : knownCpus(standard.triple()))
    if (std::optional<Target> target = llvm::expectedToOptional(Target::create(triple, cpu, "")))
      groups[describeResources(*target)].push_back(cpu);

  out << triple << " (default CPU: " << standard.cpu() << ")\n\n";
  for (const auto &[resources, cpus] : groups) {
    printWrapped(out, "CPUs:", cpus);
    out << resources << "\n";
  }
}

llvm::Expected<std::string> targets::describeCpus(llvm::StringRef triple) {
  std::vector<std::string> triples;
  if (!triple.empty())
    triples.push_back(triple.str());
  else
    for (const Architecture &architecture : describedArchitectures())
      llvm::append_range(triples, architecture.triples);

  std::string text;
  llvm::raw_string_ostream out(text);
  for (const std::string &each : triples) {
    llvm::Expected<Target> standard = Target::create(each, "", "");
    if (!standard)
      return standard.takeError();
    describeTriple(out, each, *standard);
  }
  return text;
}
