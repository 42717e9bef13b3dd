#include "test/machines/StandIn.h"

#include "targets/IsaDialect.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::targets;

/// Stands for the intrinsic of an instruction that the host may lack.
constexpr llvm::StringLiteral borrowed = "borrowed";

static Architecture describeAs(const Target &other) {
  Architecture described = other.architecture();
  RegisterFile registers = other.floatRegisterFile();
  registers.features.clear();
  registers.constraint.clear();
  described.floatRegisters = {registers};
  described.tunings = {{.tuning = other.tuning()}};
  llvm::erase_if(described.instructions,
                 [&](const Instruction &row) { return !other.hasAll(row.features); });
  for (Instruction &row : described.instructions) {
    row.features.clear();
    if (StringRef(row.intrinsic).starts_with("llvm.x86."))
      row.intrinsic = borrowed;
  }
  return described;
}

Target test::standInFor(StringRef cpu) {
  // A target points into its description.
  static llvm::StringMap<std::vector<Architecture>> descriptions;
  std::vector<Architecture> &described = descriptions[cpu];
  if (described.empty())
    described = {describeAs(llvm::cantFail(Target::create("", cpu, "")))};
  return llvm::cantFail(Target::create("", "", "", described));
}

void test::spellOutBorrowedInstructions(ModuleOp kernels, const Target &target) {
  llvm::StringMap<const Instruction *> rows;
  for (const Instruction &row : target.architecture().instructions)
    if (row.intrinsic == borrowed)
      rows[opNameOf(row)] = &row;
  kernels.walk([&](Operation *op) {
    if (const Instruction *row = rows.lookup(op->getName().getStringRef())) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      op->getResult(0).replaceAllUsesWith(
          createPortable(b, row->meaning, op->getOperands(), numberOf(*row, op)));
      op->erase();
    }
  });
}
