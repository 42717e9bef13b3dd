// aotc-tblgen checks the target descriptions, and generates one file from them.

#include "targets/generator/Generator.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/TableGen/Main.h"

using namespace aotc::tblgen;
namespace cl = llvm::cl;

namespace {
enum class Output { Nothing, Tables, Atomics, Docs };
} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM llvmState(argc, argv);
  cl::opt<Output> output(
      cl::desc("What to generate (by default, only check):"), cl::init(Output::Nothing),
      cl::values(clEnumValN(Output::Tables, "tables", "The compiler's tables"),
                 clEnumValN(Output::Atomics, "atomics", "The runtime's atomics header"),
                 clEnumValN(Output::Docs, "docs", "The manual's tables")));
  cl::ParseCommandLineOptions(argc, argv);

  auto generate = [&](llvm::raw_ostream &out, const llvm::RecordKeeper &records) {
    if (!checkDescriptions(records))
      return true;
    if (output == Output::Tables)
      emitTables(records, out);
    else if (output == Output::Atomics)
      emitAtomics(records, out);
    else if (output == Output::Docs)
      emitDocs(records, out);
    return false;
  };
  return llvm::TableGenMain(argv[0], llvm::TableGenMainFn(generate));
}
