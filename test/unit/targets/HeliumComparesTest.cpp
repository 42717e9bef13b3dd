#include "test/machines/Machines.h"
#include "test/unit/targets/Harness.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

#include <cmath>

using namespace aotc::test;
using llvm::CmpInst;

static constexpr const char *mainSource = R"(
#include <math.h>
#include <stdio.h>
void compare(const float *values, int *results);
int main(void) {
  static const float values[] = {-1, 0, NAN, 1, INFINITY, NAN};
  int results[16 * 6];
  compare(values, results);
  for (int i = 0; i < 16 * 6; ++i)
    printf("%d", results[i]);
  return 0;
})";

// Six lanes are one whole register and part of another.
TEST(HeliumCompares, TreatNanAsEachPredicateSays) {
  const std::array<float, 6> values = {-1, 0, NAN, 1, INFINITY, NAN};
  llvm::LLVMContext context;
  llvm::Module module("compares", context);
  llvm::IRBuilder<> builder(context);
  auto *function =
      llvm::cast<llvm::Function>(module
                                     .getOrInsertFunction("compare", builder.getVoidTy(),
                                                          builder.getPtrTy(), builder.getPtrTy())
                                     .getCallee());
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
  auto *floats = llvm::FixedVectorType::get(builder.getFloatTy(), values.size());
  llvm::Value *operand = builder.CreateAlignedLoad(floats, function->getArg(0), llvm::Align(4));

  std::string expected;
  for (CmpInst::Predicate predicate : CmpInst::FCmpPredicates()) {
    llvm::Value *holds = builder.CreateFCmp(predicate, operand, llvm::ConstantFP::getZero(floats));
    builder.CreateAlignedStore(
        builder.CreateZExt(holds, llvm::VectorType::getInteger(floats)),
        builder.CreateConstGEP1_32(builder.getInt32Ty(), function->getArg(1), expected.size()),
        llvm::Align(4));
    for (float value : values)
      expected +=
          llvm::FCmpInst::compare(llvm::APFloat(value), llvm::APFloat(0.F), predicate) ? '1' : '0';
  }
  builder.CreateRetVoid();

  const Machine &machine = machineNamed("cortex-m55");
  Workspace workspace;
  workspace.write("compare.o", compileToObject(module, machine.target()));
  workspace.write("main.c", mainSource);
  EXPECT_EQ(textOrFail(workspace.buildAndRun(machine, "main.c compare.o")), expected);
}
