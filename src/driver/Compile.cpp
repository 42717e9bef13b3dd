#include "driver/Compile.h"

#include "driver/Diagnostics.h"
#include "driver/IrDump.h"
#include "emit/Object.h"
#include "kernels/Passes.h"
#include "passes/Passes.h"
#include "tf/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::driver;

llvm::Expected<CompiledModel> driver::compile(OwningOpRef<ModuleOp> module,
                                              const targets::Target &target,
                                              const CompileOptions &options) {
  Diagnostics diagnostics(*module->getContext());
  IrDump dump(options.dumpFolder);
  dump.write("import", *module);
  auto run = [&](function_ref<void(PassManager &)> addPasses) {
    PassManager manager(module->getContext());
    dump.follow(manager);
    addPasses(manager);
    return manager.run(*module);
  };

  if (failed(run(tf::buildPipeline)))
    return diagnostics.takeError();

  emit::convertLengths(*module, target.pointerBits());
  emit::Interface interface = emit::nameInterface(*module, options.name, options.threading.threads);
  if (failed(emit::addExternFunctions(interface, *module)) || failed(run([&](PassManager &manager) {
        passes::buildPipeline(manager);
        schedule::buildPipeline(manager, target, options.threading);
      })))
    return diagnostics.takeError();

  emit::Arena arena = emit::Arena::of(*module);
  if (failed(run([&](PassManager &manager) {
        manager.addPass(kernels::createExpandMathPass(target));
        manager.addPass(kernels::createGenerateKernelsPass(target, interface.attachSymbol()));
        manager.addPass(emit::createLowerToLlvmPass(target));
      })))
    return diagnostics.takeError();

  std::unique_ptr<raw_ostream> listing = dump.open("llvm.ll");
  auto object = emit::writeObject(std::move(module), interface, target, listing.get());
  if (!object)
    return object.takeError();
  return CompiledModel{std::move(*object), emit::writeHeader(interface, arena, target), arena};
}
