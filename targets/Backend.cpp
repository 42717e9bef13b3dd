#include "targets/Backend.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace aotc;

static std::unique_ptr<llvm::MCSubtargetInfo> createSubtarget(const llvm::Triple &triple,
                                                              llvm::StringRef cpu = "",
                                                              llvm::StringRef features = "") {
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      targets::findBackend(triple)->createMCSubtargetInfo(triple, cpu, features));
}

template <typename Entries>
static std::vector<std::string> keysOf(const Entries &entries) {
  std::vector<std::string> keys;
  keys.reserve(entries.size());
  for (const auto &entry : entries)
    keys.emplace_back(entry.Key);
  return keys;
}

bool targets::isArm32(const llvm::Triple &triple) { return triple.isARM() || triple.isThumb(); }

const llvm::Target *targets::findBackend(const llvm::Triple &triple) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers(); // for inline assembly
  });
  std::string unusedMessage;
  return llvm::TargetRegistry::lookupTarget(triple, unusedMessage);
}

std::vector<std::string> targets::knownCpus(const llvm::Triple &triple) {
  return keysOf(createSubtarget(triple)->getAllProcessorDescriptions());
}

std::vector<std::string> targets::knownFeatures(const llvm::Triple &triple) {
  return keysOf(createSubtarget(triple)->getAllProcessorFeatures());
}

std::vector<std::string> targets::enabledFeatures(const llvm::Triple &triple, llvm::StringRef cpu,
                                                  llvm::StringRef features) {
  return keysOf(createSubtarget(triple, cpu, features)->getEnabledProcessorFeatures());
}
