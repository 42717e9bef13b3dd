#include "test/machines/Machines.h"
#include "test/unit/targets/Harness.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace aotc;
using namespace aotc::test;

/// Like a model's init: it does its work, in the target's own instructions, only if the check
/// passes.
static constexpr const char *initSource = R"(
declare i1 @check()

define internal void @work(ptr %data) {
  %old = load <8 x float>, ptr %data, align 4
  %new = fadd <8 x float> %old, splat (float 7.0)
  store <8 x float> %new, ptr %data, align 4
  ret void
}

define void @init(ptr %data) {
  %suffices = call i1 @check()
  br i1 %suffices, label %yes, label %no
yes:
  call void @work(ptr %data)
  br label %no
no:
  ret void
})";

static constexpr const char *mainSource = R"(
#include <stdio.h>
void init(float *data);
int main(void) {
  float data[8] = {0};
  init(data);
  printf(data[7] == 7 ? "ran" : "refused");
  return 0;
})";

static std::string runInit(const targets::Target &target, const Machine &machine) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(initSource, diagnostic, context);
  module->getFunction("check")->replaceAllUsesWith(targets::buildCpuCheck(*module, target));
  targets::compileForOldestCpu(*module->getFunction("init"), target);

  Workspace workspace;
  workspace.write("init.o", compileToObject(*module, target));
  workspace.write("main.c", mainSource);
  return textOrFail(workspace.buildAndRun(machine, "main.c init.o"));
}

/// Runs code for `cpu` and `features` on the named machine, with QEMU's CPU changed to `qemuCpu`.
static std::string runOn(llvm::StringRef name, llvm::StringRef qemuCpu, llvm::StringRef cpu,
                         llvm::StringRef features = "") {
  Machine machine = machineNamed(name);
  machine.run += " -cpu " + qemuCpu.str();
  return runInit(targetFor(machine.triple, cpu, features), machine);
}

using CpuCheckOn = testing::TestWithParam<Machine>;
INSTANTIATE_TEST_SUITE_P(, CpuCheckOn, testing::ValuesIn(machines()),
                         testing::PrintToStringParamName());

TEST_P(CpuCheckOn, AcceptsTheTargetsOwnCpu) {
  EXPECT_EQ(runInit(GetParam().target(), GetParam()), "ran");
}

TEST(CpuCheck, AcceptsNative) {
  EXPECT_EQ(runInit(targetFor("", "native"), machineNamed("host")), "ran");
}

TEST(CpuCheck, RefusesAnOlderX86) {
  EXPECT_EQ(runOn("x86-64", "qemu64", "x86-64-v2"), "refused");
  EXPECT_EQ(runOn("x86-64", "Nehalem", "x86-64-v2"), "ran");
  EXPECT_EQ(runOn("x86-64", "Nehalem", "x86-64-v3"), "refused");
  EXPECT_EQ(runOn("x86-64", "max", "x86-64-v3"), "ran");
  EXPECT_EQ(runOn("x86-64", "max,-avx512f", "x86-64-v4"), "refused");
}

TEST(CpuCheck, NoticesEachMissingX86Feature) {
  // Without xsave, xgetbv would fault; with level=6, leaf 7 does not exist.
  for (const char *change :
       {"-pni", "-ssse3", "-sse4.1", "-sse4.2", "-popcnt", "-movbe", "-avx", "-f16c", "-fma",
        "-avx2", "-bmi1", "-bmi2", "-abm", "-lahf-lm", "-xsave", "level=6"})
    EXPECT_EQ(runOn("x86-64", std::string("max,") + change, "x86-64-v3"), "refused") << change;
}

TEST(CpuCheck, RefusesAnOlderAArch64) {
  EXPECT_EQ(runOn("cortex-a53", "cortex-a53", "cortex-a76"), "refused");
  EXPECT_EQ(runOn("cortex-a53", "cortex-a53", "generic", "+dotprod"), "refused");
  EXPECT_EQ(runOn("cortex-a53", "cortex-a76", "cortex-a76", "+i8mm"), "refused");
  EXPECT_EQ(runOn("cortex-a53", "max,sve=off", "neoverse-v1"), "refused");
}

TEST(CpuCheck, RefusesAnOlderArm) {
  EXPECT_EQ(runOn("cortex-a7", "cortex-a8", "cortex-a7"), "refused");
  EXPECT_EQ(runOn("cortex-a7", "cortex-a8", "cortex-a8"), "ran");
  EXPECT_EQ(runOn("cortex-a7", "cortex-a7", "cortex-a53"), "refused");
  EXPECT_EQ(runOn("cortex-a7", "max", "cortex-a53"), "ran");
}

TEST(CpuCheck, WorksInThumbCode) {
  EXPECT_EQ(runInit(targetFor("thumbv7-linux-gnueabihf"), machineNamed("cortex-a7")), "ran");
}

TEST(CpuCheck, RefusesAnOlderPower) {
  EXPECT_EQ(runOn("pwr8", "power8", "pwr9"), "refused");
  EXPECT_EQ(runOn("pwr8", "power9", "pwr10"), "refused");
  EXPECT_EQ(runOn("pwr8-be", "power7", "pwr8"), "refused");
  EXPECT_EQ(runOn("pwr8-be", "power8", "pwr10"), "refused");
}
