#include "test/machines/StandIn.h"

#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

/// A function that does what `op` does.
static LLVM::LLVMFuncOp outline(ModuleOp kernels, const Instruction &row, Operation *op) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(op->getLoc(), kernels.getBody());
  auto type = LLVM::LLVMFunctionType::get(op->getResult(0).getType(),
                                          llvm::to_vector(op->getOperandTypes()));
  auto function = LLVM::LLVMFuncOp::create(b, opNameOf(row), type, LLVM::Linkage::Internal);
  function.setNoInline(true);
  b.setInsertionPointToStart(function.addEntryBlock(b));
  LLVM::ReturnOp::create(b, createPortable(b, row.meaning, function.getArguments()));
  return function;
}

void test::spellOutBorrowedInstructions(ModuleOp kernels, const Target &target) {
  llvm::StringMap<const Instruction *> rows;
  for (const Instruction &row : target.architecture().instructions)
    if (row.intrinsic == borrowed)
      rows[opNameOf(row)] = &row;
  DenseMap<const Instruction *, LLVM::LLVMFuncOp> functions;
  kernels.walk([&](Operation *op) {
    const Instruction *row = rows.lookup(op->getName().getStringRef());
    if (!row)
      return;
    // A lookup goes lane by lane, and LLVM takes minutes over a block that has many.
    if (row->meaning == Meaning::LookUp && !functions.contains(row))
      functions[row] = outline(kernels, *row, op);
    ImplicitLocOpBuilder b(op->getLoc(), op);
    op->getResult(0).replaceAllUsesWith(
        functions.contains(row)
            ? LLVM::CallOp::create(b, functions[row], op->getOperands()).getResult()
            : createPortable(b, row->meaning, op->getOperands(), numberOf(*row, op)));
    op->erase();
  });
}
