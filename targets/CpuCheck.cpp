// The function with which a compiled model asks whether the running CPU can execute it.

#include "targets/Backend.h"
#include "targets/Target.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

#include <map>

using namespace aotc;
using namespace aotc::targets;

static std::vector<const Probe *> probesFor(const Target &target) {
  std::vector<const Probe *> probes;
  for (const Probe &probe : target.architecture().probes) {
    bool canAsk = probe.source != ProbeSource::AuxiliaryVector || target.isHosted();
    auto isUsed = [&](const std::string &feature) { return target.hasAll({feature}); };
    if (canAsk && llvm::any_of(probe.anyOf, isUsed))
      probes.push_back(&probe);
  }
  return probes;
}

namespace {

/// Asks each question once, since cpuid takes microseconds under a hypervisor.
class WordReader {
public:
  WordReader(llvm::IRBuilder<> &builder, const Target &target) : builder(builder), target(target) {}

  llvm::Value *read(const Probe &probe) {
    bool isCpuid = probe.source <= ProbeSource::CpuidEdx;
    ProbeSource question = isCpuid ? ProbeSource::CpuidEax : probe.source;
    llvm::Value *&answer = answers[{question, probe.key, probe.subkey}];
    if (!answer)
      answer = ask(probe);
    return isCpuid ? builder.CreateExtractValue(answer, llvm::to_underlying(probe.source)) : answer;
  }

private:
  llvm::Value *ask(const Probe &probe) {
    llvm::Type *i32 = builder.getInt32Ty();
    if (probe.source == ProbeSource::AuxiliaryVector) {
      llvm::Type *word = builder.getIntNTy(target.pointerBits());
      llvm::Module *module = builder.GetInsertBlock()->getModule();
      return builder.CreateCall(module->getOrInsertFunction("getauxval", word, word),
                                llvm::ConstantInt::get(word, probe.key));
    }
    // The side effect keeps an instruction behind the probes that show it to be safe.
    auto assembly = [&](llvm::Type *result, llvm::ArrayRef<llvm::Type *> inputs,
                        llvm::StringRef text, llvm::StringRef constraints) {
      return llvm::InlineAsm::get(llvm::FunctionType::get(result, inputs, /*isVarArg=*/false), text,
                                  constraints, /*hasSideEffects=*/true);
    };
    if (probe.source == ProbeSource::Xgetbv)
      return builder.CreateCall(assembly(i32, i32, "xgetbv", "={ax},{cx},~{dx}"),
                                builder.getInt32(probe.key));
    return builder.CreateCall(assembly(llvm::StructType::get(i32, i32, i32, i32), {i32, i32},
                                       "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}"),
                              {builder.getInt32(probe.key), builder.getInt32(probe.subkey)});
  }

  llvm::IRBuilder<> &builder;
  const Target &target;
  std::map<std::tuple<ProbeSource, uint32_t, uint32_t>, llvm::Value *> answers;
};

} // namespace

void targets::compileForOldestCpu(llvm::Function &function, const Target &target) {
  // Where nothing is asked, the CPU is known, and it may not even run the oldest one's code.
  if (probesFor(target).empty())
    return;
  function.addFnAttr("target-cpu", target.architecture().oldestCpu);
  // The oldest Thumb instruction set cannot call other code without help from the linker.
  function.addFnAttr("target-features", isArm32(target.triple()) ? "-thumb-mode" : "");
}

llvm::Function *targets::buildCpuCheck(llvm::Module &module, const Target &target) {
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> builder(context);
  auto *check = llvm::Function::Create(llvm::FunctionType::get(builder.getInt1Ty(), false),
                                       llvm::Function::InternalLinkage, "cpu_suffices", module);
  compileForOldestCpu(*check, target);
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", check));

  std::vector<const Probe *> probes = probesFor(target);
  if (!probes.empty()) {
    check->addFnAttr(llvm::Attribute::NoInline);
    auto *lacking = llvm::BasicBlock::Create(context, "lacking", check);
    llvm::IRBuilder<>(lacking).CreateRet(builder.getFalse());
    WordReader reader(builder, target);
    for (const Probe *probe : probes) {
      llvm::Value *field = builder.CreateAnd(reader.read(*probe), probe->mask);
      auto *next = llvm::BasicBlock::Create(context, "present", check);
      builder.CreateCondBr(
          builder.CreateICmpUGE(field, llvm::ConstantInt::get(field->getType(), probe->least)),
          next, lacking);
      builder.SetInsertPoint(next);
    }
  }
  builder.CreateRet(builder.getTrue());
  return check;
}
