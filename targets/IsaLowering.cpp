// From `isa` ops to the LLVM dialect.

#include "targets/IsaDialect.h"
#include "targets/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::targets;

namespace {

class LowerInstruction : public RewritePattern {
public:
  LowerInstruction(MLIRContext *context, const Instruction &instruction)
      : RewritePattern(opNameOf(instruction), /*benefit=*/1, context), instruction(instruction) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, lower(op, rewriter));
    return success();
  }

private:
  Value lower(Operation *op, OpBuilder &builder) const;

  const Instruction &instruction;
};

} // namespace

Value LowerInstruction::lower(Operation *op, OpBuilder &builder) const {
  Location loc = op->getLoc();
  OperandRange operands = op->getOperands();
  Type resultType = op->getResult(0).getType();
  auto call = [&](Type type, ValueRange arguments) {
    return LLVM::CallIntrinsicOp::create(builder, loc, type,
                                         builder.getStringAttr(instruction.intrinsic), arguments)
        .getResult(0);
  };
  // The matrix intrinsics take and give rows as bytes.
  Type rowBytes = VectorType::get(matrixOrder * sizeof(float), builder.getI8Type());

  switch (instruction.meaning) {
  case Meaning::MultiplyAdd:
  case Meaning::Maximum:
  case Meaning::Minimum:
  case Meaning::ToInteger:
  case Meaning::ZeroMatrix:
    return call(resultType, operands);
  case Meaning::IsLess:
    return LLVM::FCmpOp::create(builder, loc, LLVM::FCmpPredicate::olt, operands[0], operands[1]);
  case Meaning::Select:
    return LLVM::SelectOp::create(builder, loc, operands[0], operands[1], operands[2]);
  case Meaning::FromInteger:
    return LLVM::SIToFPOp::create(builder, loc, resultType, operands[0]);
  case Meaning::MultiplyAddByLane: {
    // Instruction selection folds the shuffle into the multiply.
    Value spread =
        LLVM::ShuffleVectorOp::create(builder, loc, operands[1], operands[1],
                                      SmallVector<int32_t>(instruction.lanes, laneOf(op)));
    return call(resultType, {operands[0], spread, operands[2]});
  }
  case Meaning::OuterProductAdd:
    return call(resultType,
                {operands[2], LLVM::BitcastOp::create(builder, loc, rowBytes, operands[0]),
                 LLVM::BitcastOp::create(builder, loc, rowBytes, operands[1])});
  case Meaning::MatrixRow: {
    // LLVM reverses the rows on a little-endian target, as it does the lanes, so row i is always
    // the one for lane i.
    Value rows = call(LLVM::LLVMStructType::getLiteral(builder.getContext(),
                                                       SmallVector<Type>(matrixOrder, rowBytes)),
                      operands);
    Value row = LLVM::ExtractValueOp::create(builder, loc, rows, ArrayRef<int64_t>{laneOf(op)});
    return LLVM::BitcastOp::create(builder, loc, resultType, row);
  }
  }
  llvm_unreachable("unknown meaning");
}

void targets::populateIsaLoweringPatterns(RewritePatternSet &patterns) {
  for (const Architecture &architecture : describedArchitectures())
    for (const Instruction &instruction : architecture.instructions)
      patterns.add<LowerInstruction>(patterns.getContext(), instruction);
}
