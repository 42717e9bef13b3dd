#include "test/unit/targets/Harness.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace aotc;

std::string test::textOrFail(llvm::Expected<std::string> text) {
  if (text)
    return *text;
  ADD_FAILURE() << llvm::toString(text.takeError());
  return "";
}

targets::Target test::targetFor(llvm::StringRef triple, llvm::StringRef cpu,
                                llvm::StringRef features) {
  return llvm::ExitOnError()(targets::Target::create(triple, cpu, features));
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder passes(&machine);
  passes.registerLoopAnalyses(loops);
  passes.registerFunctionAnalyses(functions);
  passes.registerCGSCCAnalyses(callGraphs);
  passes.registerModuleAnalyses(modules);
  passes.crossRegisterProxies(loops, functions, callGraphs, modules);
  passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3).run(module, modules);
}

std::string test::compileToObject(llvm::Module &module, const targets::Target &target) {
  target.configure(module);
  EXPECT_FALSE(llvm::verifyModule(module, &llvm::errs()));
  std::unique_ptr<llvm::TargetMachine> machine = target.createMachine();
  optimize(module, *machine);

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  EXPECT_FALSE(
      machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile));
  passes.run(module);
  return std::string(object);
}
