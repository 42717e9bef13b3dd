// How LLVM's back end is set up for a target.

#include "targets/Backend.h"
#include "targets/HeliumCompares.h"
#include "targets/HeliumConversions.h"
#include "targets/RegisterReuse.h"
#include "targets/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace aotc::targets;

std::unique_ptr<llvm::TargetMachine> Target::createMachine() const {
  scheduleWithinRegisters();
  llvm::TargetOptions options;
  options.FunctionSections = true;
  options.DataSections = true;
  if (isArm32(targetTriple))
    options.FloatABIType =
        targetTriple.isHardFloatABI() ? llvm::FloatABI::Hard : llvm::FloatABI::Soft;
  return std::unique_ptr<llvm::TargetMachine>(
      findBackend(targetTriple)
          ->createTargetMachine(targetTriple, cpuName, featureChanges, options,
                                isHosted() ? llvm::Reloc::PIC_ : llvm::Reloc::Static,
                                /*CM=*/std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

/// LLVM gives each object a .note.GNU-stack section. The bare-metal Arm toolchain's own objects
/// have none, and its linker warns about such a mixture. Declaring the section first, with the type
/// SHT_NULL, makes LLVM write an inactive header in its place.
static void omitStackNote(llvm::Module &module) {
  constexpr llvm::StringLiteral directives = ".pushsection .note.GNU-stack,\"\",%0\n.popsection\n";
  if (!llvm::StringRef(module.getModuleInlineAsm()).contains(directives))
    module.appendModuleInlineAsm(directives);
}

void Target::configure(llvm::Module &module) const {
  module.setTargetTriple(targetTriple);
  module.setDataLayout(createMachine()->createDataLayout());
  if (isHosted() && module.getPICLevel() == llvm::PICLevel::NotPIC)
    module.setPICLevel(llvm::PICLevel::BigPIC);
  if (!isHosted() && isArm32(targetTriple))
    omitStackNote(module);

  // Profilers and debuggers walk the stack by unwind tables. 32-bit Arm's would pull in a
  // personality routine from the C++ runtime, and on bare metal they only cost flash.
  bool wantsUnwindTables = isHosted() && pointerBits() == 64;
  // LLVM's older scheduler loads far ahead and then spills, and it would split each vmla in two.
  std::string features = featureChanges;
  if (isArm32(targetTriple) && hasAll({"neon"}))
    features.insert(0, "+use-misched,+slowfpvfmx,-slowfpvmlx,");
  // SSE4a has no AVX encoding, and among AVX's instructions each of its own takes tens of cycles.
  if (hasAll({"sse4a", "avx"}))
    features += features.empty() ? "-sse4a" : ",-sse4a";
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (!function.hasFnAttribute("target-cpu")) {
      function.addFnAttr("target-cpu", cpuName);
      function.addFnAttr("target-features", features);
    }
    if (hasAll({"mve.fp"})) {
      pinHeliumCompares(function);
      fenceHeliumConversions(function);
    }
    function.addFnAttr("frame-pointer", "none");
    // Realigning would take a frame pointer, which a kernel may have given other work.
    if (!generalRegisterFile().names.empty())
      function.addFnAttr("no-realign-stack");
    function.addFnAttr("no-trapping-math", "true");
    function.setDoesNotThrow();
    function.setDSOLocal(function.isDSOLocal() || !isHosted());
    function.setUWTableKind(wantsUnwindTables ? llvm::UWTableKind::Async : llvm::UWTableKind::None);
  }
}
