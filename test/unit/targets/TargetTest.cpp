#include "targets/Backend.h"
#include "test/machines/Machines.h"
#include "test/unit/targets/Harness.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <gmock/gmock.h>

using namespace aotc::targets;
using namespace aotc::test;
using llvm::StringRef;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

static std::string refusal(StringRef triple, StringRef cpu = "", StringRef features = "") {
  return llvm::toString(Target::create(triple, cpu, features).takeError());
}

/// The lanes of a float register, and how many there are.
static std::pair<int, int> floatRegisters(StringRef triple, StringRef cpu = "",
                                          StringRef features = "") {
  Target target = targetFor(triple, cpu, features);
  return {target.floatLanes(), target.floatRegisters()};
}

TEST(Target, HasAFixedDefaultCpu) {
  EXPECT_EQ(targetFor("x86_64-linux-gnu").cpu(), "x86-64-v3");
  EXPECT_EQ(targetFor("aarch64-linux-gnu").cpu(), "generic");
  EXPECT_EQ(targetFor("arm-linux-gnueabihf").cpu(), "cortex-a7");
  EXPECT_EQ(targetFor("powerpc64-linux-gnu").cpu(), "pwr8");
  EXPECT_EQ(targetFor("thumbv6m-none-eabi").cpu(), "cortex-m0");
  EXPECT_EQ(targetFor("thumbv7m-none-eabi").cpu(), "cortex-m3");
  EXPECT_EQ(targetFor("thumbv7em-none-eabihf").cpu(), "cortex-m4");
  EXPECT_EQ(targetFor("armv7em-none-eabihf").cpu(), "cortex-m4");
  EXPECT_EQ(targetFor("thumbv8m.main-none-eabihf").cpu(), "cortex-m33");
  EXPECT_EQ(targetFor("thumbv8.1m.main-none-eabihf").cpu(), "cortex-m55");
}

TEST(Target, KnowsItsSystem) {
  Target power = targetFor("powerpc64-linux-gnu"), board = targetFor("arm-none-eabi", "cortex-m4");
  EXPECT_TRUE(power.isBigEndian() && power.isHosted() && power.pointerBits() == 64);
  EXPECT_TRUE(!board.isBigEndian() && !board.isHosted() && board.pointerBits() == 32);
  EXPECT_TRUE(board.triple().isThumb());
}

TEST(Target, GetsTheWidestRegistersThatItsFeaturesAllow) {
  EXPECT_EQ(floatRegisters("x86_64-linux-gnu"), std::pair(8, 16));
  EXPECT_EQ(floatRegisters("x86_64-linux-gnu", "znver3", "-avx"), std::pair(4, 16));
  EXPECT_EQ(floatRegisters("aarch64-linux-gnu"), std::pair(4, 32));
  EXPECT_EQ(floatRegisters("arm-linux-gnueabihf"), std::pair(4, 16));
  EXPECT_EQ(floatRegisters("arm-linux-gnueabihf", "cortex-a9", "-neon"), std::pair(1, 32));
  EXPECT_EQ(floatRegisters("thumbv8.1m.main-none-eabihf"), std::pair(4, 8));
  EXPECT_EQ(floatRegisters("thumbv7em-none-eabihf"), std::pair(1, 32));
  EXPECT_EQ(floatRegisters("thumbv6m-none-eabi"), std::pair(1, 4));
  EXPECT_EQ(floatRegisters("powerpc64le-linux-gnu"), std::pair(4, 64));
  EXPECT_EQ(targetFor("thumbv6m-none-eabi").generalRegisters(), 8);
  EXPECT_EQ(targetFor("powerpc64le-linux-gnu", "pwr9").matrixAccumulators(), 0);
  EXPECT_EQ(targetFor("powerpc64le-linux-gnu", "pwr10").matrixAccumulators(), 8);
}

TEST(Target, UsesAnFpuWithTheSoftAbiOnlyIfAsked) {
  EXPECT_EQ(floatRegisters("thumbv7em-none-eabi"), std::pair(1, 8));
  EXPECT_EQ(floatRegisters("thumbv8.1m.main-none-eabi"), std::pair(1, 8));
  EXPECT_EQ(floatRegisters("thumbv7em-none-eabi", "", "+vfp4d16sp"), std::pair(1, 32));
}

TEST(Target, IsTunedByNameOrElseByFeatures) {
  EXPECT_EQ(targetFor("x86_64-linux-gnu", "znver4").tuning().l2Bytes, 1024 * 1024);
  EXPECT_EQ(targetFor("x86_64-linux-gnu").tuning().l1Bytes, 32 * 1024);
  EXPECT_EQ(targetFor("x86_64-linux-gnu").tuning().l2Bytes, 512 * 1024);
  EXPECT_EQ(targetFor("x86_64-linux-gnu", "znver4", "-avx").tuning().broadcastLoadCost, 2);
  EXPECT_EQ(targetFor("arm-none-eabihf", "cortex-m85").tuning().broadcastLoadCost, 0);
  EXPECT_EQ(targetFor("thumbv7em-none-eabihf").tuning().l1Bytes, 0);
}

TEST(Target, TakesUpACpuThatIsAddedToADescription) {
  const std::vector<Architecture> architectures = {
#include "test/unit/targets/AddedCpu.inc"
  };
  Target added =
      llvm::cantFail(Target::create("aarch64-linux-gnu", "cortex-x4", "", architectures));
  EXPECT_EQ(added.tuning().l2Bytes, 2048 * 1024);
  EXPECT_EQ(added.tuning().multiplyAddsPerCycle, 4);
  EXPECT_EQ(targetFor("aarch64-linux-gnu", "cortex-x4").tuning().multiplyAddsPerCycle, 2);
}

TEST(Target, RefusesABadTriple) {
  EXPECT_EQ(refusal("arch64-linux-gnu"),
            "unknown architecture 'arch64' in target 'arch64-linux-gnu'; did you mean 'aarch64'?");
  EXPECT_THAT(refusal("riscv64-linux-gnu"), StartsWith("unknown architecture 'riscv64' in target"));
  EXPECT_EQ(refusal("arm64-apple-macos"),
            "target 'arm64-apple-macos' is neither Linux nor bare metal ('none')");
  EXPECT_EQ(refusal("x86_64-linx-gnu"),
            "target 'x86_64-linx-gnu' is neither Linux nor bare metal ('none')");
  EXPECT_THAT(refusal("x86_64-linux-gnux32"), HasSubstr("has 32-bit pointers on a 64-bit CPU"));
  EXPECT_EQ(refusal("thumbv7m-none"),
            "target 'thumbv7m-none' names no float ABI; it must end in 'eabi' or 'eabihf'");
}

TEST(Target, RefusesABadCpu) {
  EXPECT_THAT(refusal("aarch64-linux-gnu", "neoverse_v1"),
              StartsWith("unknown CPU 'neoverse_v1' for aarch64; did you mean 'neoverse-v1'"));
  EXPECT_THAT(
      refusal(targetFor("").triple().isX86() ? "aarch64-linux-gnu" : "x86_64-linux-gnu", "native"),
      ContainsRegex("CPU 'native' is this .* machine's, but the target is"));
  EXPECT_EQ(refusal("x86_64-linux-gnu", "i686"),
            "code for x86-64 needs the feature '64bit', which CPU 'i686' lacks or has turned off");
  EXPECT_EQ(refusal("arm-none-eabihf", "cortex-m3"),
            "target 'arm-none-eabihf' passes floats in FPU registers, but CPU 'cortex-m3' has no "
            "FPU; use 'arm-none-eabi'");
  EXPECT_THAT(refusal("arm-linux-gnueabihf", "cortex-m4"),
              StartsWith("CPU 'cortex-m4' is a microcontroller, but target"));
  EXPECT_EQ(refusal("thumbv7em-none-eabihf", "cortex-a7"),
            "target 'thumbv7em-none-eabihf' is a microcontroller, but CPU 'cortex-a7' is not");
}

TEST(Target, RefusesABadFeature) {
  EXPECT_EQ(refusal("x86_64-linux-gnu", "", "avx2"),
            "feature 'avx2' needs a sign: '+avx2' or '-avx2'");
  EXPECT_EQ(refusal("aarch64-linux-gnu", "", "+lse,+dotprud"),
            "unknown feature 'dotprud' for aarch64; did you mean 'dotprod'?");
  EXPECT_THAT(refusal("aarch64-linux-gnu", "", "-neon"), HasSubstr("needs the feature 'neon'"));
}

static std::string compileMultiplyAdd(const Target &target) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(R"(
    @addend = internal constant [2 x float] [float 1.0, float 2.0]
    define float @multiply_add(float %a, float %b, i32 %index) {
      %address = getelementptr float, ptr @addend, i32 %index
      %c = load float, ptr %address
      %sum = call float @llvm.fmuladd(float %a, float %b, float %c)
      ret float %sum
    })",
                                                                   diagnostic, context);
  buildCpuCheck(*module, target)->setLinkage(llvm::Function::ExternalLinkage);
  return compileToObject(*module, target);
}

TEST(Target, KeepsSse4aOutOfAvxCode) {
  auto compile = [](StringRef cpu) {
    llvm::LLVMContext context;
    llvm::SMDiagnostic diagnostic;
    std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(R"(
      define <16 x i8> @three_bytes(<16 x i8> %x) {
        %y = shufflevector <16 x i8> %x, <16 x i8> zeroinitializer, <16 x i32> <
            i32 1, i32 2, i32 3, i32 16, i32 16, i32 16, i32 16, i32 16, i32 poison, i32 poison,
            i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
        ret <16 x i8> %y
      })",
                                                                     diagnostic, context);
    return compileToObject(*module, targetFor("x86_64-linux-gnu", cpu));
  };
  constexpr const char *extrq = "\x66\x0F\x78";
  EXPECT_THAT(compile("amdfam10"), HasSubstr(extrq));
  EXPECT_THAT(compile("znver3"), Not(HasSubstr(extrq)));
}

TEST(Target, CompilesForEachCpuThatItAccepts) {
  for (const Architecture &architecture : describedArchitectures())
    for (const std::string &triple : architecture.triples)
      for (const std::string &cpu : knownCpus(llvm::Triple(triple)))
        if (std::optional<Target> target =
                llvm::expectedToOptional(Target::create(triple, cpu, "")))
          EXPECT_THAT(compileMultiplyAdd(*target), StartsWith("\177ELF")) << triple << " " << cpu;
}

using TargetOn = testing::TestWithParam<Machine>;
INSTANTIATE_TEST_SUITE_P(, TargetOn, testing::ValuesIn(machines()),
                         testing::PrintToStringParamName());

TEST_P(TargetOn, PassesFloatsAsTheCCompilerDoes) {
  Workspace workspace;
  workspace.write("code.o", compileMultiplyAdd(GetParam().target()));
  workspace.write("main.c", R"(
    #include <stdio.h>
    float multiply_add(float a, float b, int index);
    int main(void) { return printf("%d", (int)multiply_add(4, 10, 1)) < 0; })");
  EXPECT_EQ(textOrFail(workspace.buildAndRun(GetParam(), "main.c code.o")), "42");
  // Only position-independent code links into a shared library without text relocations.
  if (GetParam().target().isHosted())
    EXPECT_EQ(textOrFail(workspace.shell(StringRef(GetParam().cc).split(' ').first +
                                         " -shared -Wl,-z,text code.o -o code.so")),
              "");
}

// The test boards leave out the toolchain's start files, which are the ones without a stack note.
TEST(Target, LinksQuietlyWithEachFloatAbiOfTheArmToolchain) {
  const std::pair<Target, const char *> builds[] = {
      {targetFor("thumbv7em-none-eabihf"), "cortex-m4 -mfloat-abi=hard"},
      {targetFor("thumbv7em-none-eabi", "", "+vfp4d16sp"), "cortex-m4 -mfloat-abi=softfp"},
      {targetFor("thumbv7em-none-eabi"), "cortex-m4 -mfloat-abi=soft"},
      {targetFor("arm-none-eabihf", "cortex-m7", "-fp64"), "cortex-m7+nofp.dp -mfloat-abi=hard"},
      {targetFor("arm-none-eabihf", "cortex-m55", "-mve"), "cortex-m55+nomve -mfloat-abi=hard"},
      {targetFor("arm-none-eabi", "cortex-m55"), "cortex-m55 -mfloat-abi=soft"}};
  for (const auto &[target, flags] : builds) {
    Workspace workspace;
    workspace.write("code.o", compileMultiplyAdd(target));
    workspace.write("main.c", "int main(void) { return 0; }");
    EXPECT_EQ(
        textOrFail(workspace.shell(
            llvm::Twine("arm-none-eabi-gcc --specs=rdimon.specs main.c code.o -mcpu=") + flags)),
        "")
        << flags;
  }
}

TEST(CpuList, GroupsCpusByWhatTheyUse) {
  EXPECT_THAT(textOrFail(describeCpus("powerpc64le-linux-gnu")), HasSubstr(R"(
  CPUs:      future pwr10 pwr11
  registers: 64 of 4 x f32 (VSX vs), 8 matrix accumulators
  ops:       vsx_xvmaddsp ppc_fmadds vmx_vmaxfp vmx_vminfp vsx_xvcmpgtsp
             vsx_xxsel vsx_xvcvsxwsp vmx_vmsummbm vmx_vmsumshm vmx_vpkswss
             vmx_vpkshss mma_xxsetaccz mma_xvf32gerpp mma_xvi8ger4pp mma_xxmfacc
)"));
  std::string all = textOrFail(describeCpus());
  EXPECT_THAT(all, StartsWith("x86_64-linux-gnu (default CPU: x86-64-v3)\n"));
  EXPECT_THAT(all, HasSubstr(" cortex-m55 "));
  EXPECT_THAT(all, Not(HasSubstr("i386")));
  EXPECT_THAT(llvm::toString(describeCpus("mips").takeError()), StartsWith("unknown architecture"));
}
