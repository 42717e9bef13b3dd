// From `isa` ops to the LLVM dialect.

#include "targets/IsaDialect.h"
#include "targets/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/StringExtras.h"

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

/// An operand in the form that intrinsics take it.
static SmallVector<Value> asArguments(ImplicitLocOpBuilder &b, const Instruction &instruction,
                                      Value operand) {
  auto vector = dyn_cast<VectorType>(operand.getType());
  int64_t bits = vector ? vector.getNumElements() * vector.getElementTypeBitWidth() : 0;
  // Short vectors live in general registers, and the factors of a matrix are plain bytes.
  if (bits == 32)
    return {LLVM::BitcastOp::create(b, b.getI32Type(), operand)};
  if (instruction.meaning == Meaning::OuterProductAdd && vector.getElementType().isF32())
    return {LLVM::BitcastOp::create(b, VectorType::get(bits / 8, b.getI8Type()), operand)};
  if (instruction.meaning != Meaning::LookUp)
    return {operand};

  // A table fills whole registers: it repeats within one, or takes several.
  SmallVector<Value> registers;
  int lanes = instruction.type.lanes;
  for (int first = 0; first < vector.getNumElements(); first += lanes) {
    auto mask = llvm::map_to_vector(llvm::seq(first, first + lanes), [&](int lane) {
      return int32_t(lane % vector.getNumElements());
    });
    registers.push_back(LLVM::ShuffleVectorOp::create(b, operand, operand, mask));
  }
  return registers;
}

static Value callIntrinsic(ImplicitLocOpBuilder &b, const Instruction &instruction, Type type,
                           ValueRange operands, int n = 0) {
  std::vector<std::string> names = instruction.arguments;
  for (size_t index = 0; instruction.arguments.empty() && index < operands.size(); ++index)
    names.emplace_back(1, 'a' + index);
  SmallVector<Value> arguments;
  for (auto [index, name] : llvm::enumerate(names)) {
    if (int32_t number = n; name == "n" || llvm::to_integer(name, number)) {
      arguments.push_back(LLVM::ConstantOp::create(b, b.getI32Type(), number));
      continue;
    }
    SmallVector<Value> registers = asArguments(b, instruction, operands[name.front() - 'a']);
    if (llvm::count(names, name) == 1)
      arguments.append(registers);
    else
      arguments.push_back(registers[llvm::count(ArrayRef(names).take_front(index), name)]);
  }
  Type returned = instruction.meaning == Meaning::LowBytes ? arguments[0].getType() : type;
  Value result =
      LLVM::CallIntrinsicOp::create(b, returned, b.getStringAttr(instruction.intrinsic), arguments)
          .getResult(0);
  if (returned != type)
    return LLVM::BitcastOp::create(b, type, result);
  if (operands.size() == 3 && !llvm::is_contained(names, "c"))
    return LLVM::AddOp::create(b, operands[2], result);
  return result;
}

/// The operand fills two registers, and the result one.
static Value narrow(ImplicitLocOpBuilder &b, const Instruction &instruction, Type type,
                    Value wide) {
  auto call = [&](Type returned, ValueRange arguments) {
    return LLVM::CallIntrinsicOp::create(b, returned, b.getStringAttr(instruction.intrinsic),
                                         arguments)
        .getResult(0);
  };
  auto lanes = [](int first, int end) { return llvm::to_vector(llvm::seq(first, end)); };
  auto source = cast<VectorType>(wide.getType());
  int half = instruction.type.lanes / 2;
  auto halfFrom = [&](int first) -> Value {
    return LLVM::ShuffleVectorOp::create(b, wide, wide, lanes(first, first + half));
  };
  SmallVector<Value> halves;
  if (instruction.arguments.empty()) {
    for (int first : {0, half})
      halves.push_back(
          call(VectorType::get(half, cast<VectorType>(type).getElementType()), halfFrom(first)));
    return LLVM::ShuffleVectorOp::create(b, halves[0], halves[1], lanes(0, 2 * half));
  }
  if (instruction.arguments.front() == "blocks") {
    int block = 128 / source.getElementTypeBitWidth();
    Value inTurns = call(type, {halfFrom(0), halfFrom(half)});
    auto places = llvm::map_to_vector(lanes(0, 2 * half), [&](int lane) {
      return (lane % half / block * 2 + lane / half) * block + lane % block;
    });
    return LLVM::ShuffleVectorOp::create(b, inTurns, inTurns, places);
  }
  int bits = half * source.getElementTypeBitWidth();
  Value all = LLVM::BitcastOp::create(b, b.getIntegerType(2 * bits), wide);
  Value high = LLVM::LShrOp::create(b, all, LLVM::ConstantOp::create(b, all.getType(), bits));
  for (Value part : {high, all})
    halves.push_back(
        LLVM::BitcastOp::create(b, VectorType::get(half, source.getElementType()),
                                LLVM::TruncOp::create(b, b.getIntegerType(bits), part)));
  return call(type, halves);
}

Value LowerInstruction::lower(Operation *op, OpBuilder &builder) const {
  ImplicitLocOpBuilder b(op->getLoc(), builder);
  OperandRange operands = op->getOperands();
  Type type = op->getResult(0).getType();
  int number = numberOf(instruction, op);
  if (instruction.meaning == Meaning::Narrow && !instruction.intrinsic.empty())
    return narrow(b, instruction, type, operands[0]);
  switch (instruction.meaning) {
  case Meaning::FromHalf:
    return LLVM::FPExtOp::create(b, type, operands[0]);
  case Meaning::MultiplyAddByLane: {
    // Instruction selection folds the shuffle into the multiply.
    Value spread = LLVM::ShuffleVectorOp::create(
        b, operands[1], operands[1], SmallVector<int32_t>(instruction.type.lanes, number));
    return callIntrinsic(b, instruction, type, {operands[0], spread, operands[2]});
  }
  case Meaning::ShortDotProduct: {
    Type halves = VectorType::get(2 * instruction.type.lanes, b.getI16Type());
    Value sums = LLVM::BitcastOp::create(b, halves, operands[2]);
    return LLVM::BitcastOp::create(
        b, type, callIntrinsic(b, instruction, halves, {operands[0], operands[1], sums}));
  }
  case Meaning::MatrixRow: {
    // LLVM reverses the rows on a little-endian target, as it does the lanes, so row i is always
    // the one for lane i.
    SmallVector<Type> rowTypes(matrixOrder,
                               VectorType::get(matrixOrder * sizeof(float), b.getI8Type()));
    Value rows = callIntrinsic(
        b, instruction, LLVM::LLVMStructType::getLiteral(b.getContext(), rowTypes), operands);
    return LLVM::BitcastOp::create(
        b, type, LLVM::ExtractValueOp::create(b, rows, ArrayRef<int64_t>{number}));
  }
  default:
    return instruction.intrinsic.empty() ? createPortable(b, instruction.meaning, operands, number)
                                         : callIntrinsic(b, instruction, type, operands, number);
  }
}

void targets::populateIsaLoweringPatterns(RewritePatternSet &patterns) {
  for (const Architecture &architecture : describedArchitectures())
    for (const Instruction &instruction : architecture.instructions)
      patterns.add<LowerInstruction>(patterns.getContext(), instruction);
}
