// How LLVM's back end is set up for a target.

#include "targets/Backend.h"
#include "targets/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace aotc::targets;

std::unique_ptr<llvm::TargetMachine> Target::createMachine() const {
  llvm::TargetOptions options;
  options.FunctionSections = true;
  options.DataSections = true;
  if (targetTriple.isARM() || targetTriple.isThumb())
    options.FloatABIType =
        targetTriple.isHardFloatABI() ? llvm::FloatABI::Hard : llvm::FloatABI::Soft;
  return std::unique_ptr<llvm::TargetMachine>(
      findBackend(targetTriple)
          ->createTargetMachine(targetTriple, cpuName, featureChanges, options,
                                isHosted() ? llvm::Reloc::PIC_ : llvm::Reloc::Static,
                                /*CM=*/std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

void Target::configure(llvm::Module &module) const {
  module.setTargetTriple(targetTriple);
  module.setDataLayout(createMachine()->createDataLayout());
  if (isHosted() && module.getPICLevel() == llvm::PICLevel::NotPIC)
    module.setPICLevel(llvm::PICLevel::BigPIC);

  // Profilers and debuggers walk the stack by unwind tables. 32-bit Arm's would pull in a
  // personality routine from the C++ runtime, and on bare metal they only cost flash.
  bool wantsUnwindTables = isHosted() && pointerBits() == 64;
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (!function.hasFnAttribute("target-cpu")) {
      function.addFnAttr("target-cpu", cpuName);
      function.addFnAttr("target-features", featureChanges);
    }
    function.addFnAttr("frame-pointer", "none");
    function.addFnAttr("no-trapping-math", "true");
    function.setDoesNotThrow();
    function.setDSOLocal(function.isDSOLocal() || !isHosted());
    function.setUWTableKind(wantsUnwindTables ? llvm::UWTableKind::Async : llvm::UWTableKind::None);
  }
}
