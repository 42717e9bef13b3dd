// From what the user wrote for --target, --cpu and --features to a Target.

#include "support/Error.h"
#include "targets/Backend.h"
#include "targets/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"

using namespace aotc;
using namespace aotc::targets;
using llvm::StringRef;
using llvm::Triple;

static llvm::Expected<const Architecture *>
findArchitecture(const Triple &triple, StringRef spelling,
                 const std::vector<Architecture> &architectures) {
  std::vector<std::string> known;
  for (const Architecture &architecture : architectures) {
    if (llvm::is_contained(architecture.tripleArchs, Triple::getArchTypeName(triple.getArch())))
      return &architecture;
    llvm::append_range(known, architecture.tripleArchs);
  }
  return refuse("unknown architecture '{0}' in target '{1}'; {2}", triple.getArchName(), spelling,
                suggestNames(triple.getArchName(), known));
}

static llvm::Error checkSystem(const Triple &triple, StringRef spelling) {
  // LLVM takes a misspelt system for a vendor, so bare metal has to be asked for by name.
  bool isBareMetal =
      triple.getOS() == Triple::UnknownOS &&
      (spelling.contains("-none") || spelling.ends_with("-elf") || spelling.contains("-eabi"));
  if (!triple.isOSBinFormatELF() || !(triple.isOSLinux() || isBareMetal))
    return refuse("target '{0}' is neither Linux nor bare metal ('none')", spelling);
  if (triple.isX32() || triple.getEnvironment() == Triple::GNUILP32)
    return refuse("target '{0}' has 32-bit pointers on a 64-bit CPU, which aotc does not support",
                  spelling);
  // Without one of these, LLVM would follow a calling convention that nothing uses any more.
  if (isArm32(triple) && !triple.getEnvironmentName().contains("eabi"))
    return refuse("target '{0}' names no float ABI; it must end in 'eabi' or 'eabihf'", spelling);
  return llvm::Error::success();
}

static std::string thumbArchName(const Triple &triple) {
  StringRef name = triple.getArchName();
  return name.consume_front("arm") ? "thumb" + name.str() : name.str();
}

static std::string defaultCpu(const Architecture &architecture, const Triple &triple) {
  // LLVM lets "armv7em" stand for "thumbv7em".
  std::string name = triple.isArmMClass() ? thumbArchName(triple) : triple.getArchName().str();
  auto applies = [&](const DefaultCpu &row) { return name.starts_with(row.triplePrefix); };
  return llvm::find_if(architecture.defaultCpus, applies)->cpu;
}

/// What this machine has or lacks, whatever its CPU's name suggests: a hypervisor can hide
/// features.
static std::vector<std::string> hostFeatures(const Triple &triple) {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  std::vector<std::string> changes;
  for (const std::string &feature : knownFeatures(triple))
    if (auto entry = host.find(feature); entry != host.end())
      changes.push_back((entry->second ? "+" : "-") + feature);
  return changes;
}

/// LLVM leaves the choice of an Arm CPU's FPU to the front end. A soft-float triple gets none,
/// because its start-up code is unlikely to switch one on.
static std::vector<std::string> armFloatFeatures(const Triple &triple, StringRef cpu) {
  if (!triple.isHardFloatABI())
    return {"-fpregs"};
  std::vector<StringRef> all;
  llvm::ARM::getFPUFeatures(llvm::ARM::getDefaultFPU(cpu, llvm::ARM::parseCPUArch(cpu)), all);
  std::vector<std::string> added;
  for (StringRef feature : all)
    if (feature.starts_with("+"))
      added.push_back(feature.str());
  return added;
}

static llvm::Error appendUserFeatures(const Triple &triple, StringRef features,
                                      std::vector<std::string> &changes) {
  std::vector<std::string> known = knownFeatures(triple);
  llvm::SmallVector<StringRef> items;
  features.split(items, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef item : items) {
    if (!item.starts_with("+") && !item.starts_with("-"))
      return refuse("feature '{0}' needs a sign: '+{0}' or '-{0}'", item);
    if (StringRef name = item.drop_front(); !llvm::is_contained(known, name))
      return refuse("unknown feature '{0}' for {1}; {2}", name, triple.getArchName(),
                    suggestNames(name, known));
    changes.push_back(item.str());
  }
  return llvm::Error::success();
}

static llvm::Error checkCpuSuitsTriple(const Target &target, StringRef spelling) {
  for (const std::string &feature : target.architecture().requiredFeatures)
    if (!target.hasAll({feature}))
      return refuse("code for {0} needs the feature '{1}', which CPU '{2}' lacks or has turned off",
                    target.architecture().title, feature, target.cpu());
  const Triple &triple = target.triple();
  if (!isArm32(triple))
    return llvm::Error::success();
  if (triple.isOSLinux() && target.hasAll({"mclass"}))
    return refuse("CPU '{0}' is a microcontroller, but target '{1}' is Linux; use a target such as "
                  "'arm-none-eabi'",
                  target.cpu(), spelling);
  if (triple.isArmMClass() && !target.hasAll({"mclass"}))
    return refuse("target '{0}' is a microcontroller, but CPU '{1}' is not", spelling,
                  target.cpu());
  if (triple.isHardFloatABI() && !target.hasAll({"fpregs"}))
    return refuse(
        "target '{0}' passes floats in FPU registers, but CPU '{1}' has no FPU; use '{2}'",
        spelling, target.cpu(), spelling.rsplit("hf").first);
  return llvm::Error::success();
}

llvm::Expected<Target> Target::create(StringRef spelling, StringRef cpu, StringRef features,
                                      const std::vector<Architecture> &architectures) {
  Triple host(llvm::sys::getProcessTriple());
  if (spelling.empty())
    spelling = host.str();
  Triple triple(Triple::normalize(spelling));
  llvm::Expected<const Architecture *> architecture =
      findArchitecture(triple, spelling, architectures);
  if (!architecture)
    return architecture.takeError();
  if (llvm::Error error = checkSystem(triple, spelling))
    return error;

  Target target;
  target.description = *architecture;
  target.cpuName = cpu.empty() ? defaultCpu(**architecture, triple) : cpu.str();
  std::vector<std::string> changes;
  if (cpu == "native") {
    if (triple.getArch() != host.getArch())
      return refuse("CPU 'native' is this {0} machine's, but the target is '{1}'",
                    host.getArchName(), spelling);
    target.cpuName = llvm::sys::getHostCPUName();
    changes = hostFeatures(triple);
  }
  if (std::vector<std::string> known = knownCpus(triple); !llvm::is_contained(known, target.cpu()))
    return refuse("unknown CPU '{0}' for {1}; {2}", target.cpu(), triple.getArchName(),
                  suggestNames(target.cpu(), known));

  if (isArm32(triple)) {
    llvm::append_range(changes, armFloatFeatures(triple, target.cpu()));
    // GCC's triple for a Cortex-M is arm-none-eabi, although such a CPU runs only Thumb code.
    if (llvm::is_contained(enabledFeatures(triple, target.cpu(), ""), "noarm"))
      triple.setArchName(thumbArchName(triple));
  }
  if (llvm::Error error = appendUserFeatures(triple, features, changes))
    return error;
  target.targetTriple = triple;
  target.featureChanges = llvm::join(changes, ",");
  target.enabled = enabledFeatures(triple, target.cpu(), target.features());

  if (llvm::Error error = checkCpuSuitsTriple(target, spelling))
    return error;
  return target;
}
