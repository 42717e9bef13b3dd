// Each meaning in portable ops, and the choice between those and a described instruction.

#include "targets/IntegerMeanings.h"
#include "targets/IsaDialect.h"
#include "targets/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::targets;

/// Both forms let LLVM fuse where the CPU can. math.fma would call libm where it cannot.
static Value multiplyAdd(ImplicitLocOpBuilder &builder, Value a, Value b, Value c) {
  if (isa<VectorType>(a.getType()))
    return vector::FMAOp::create(builder, a, b, c);
  Value product = arith::MulFOp::create(builder, a, b, arith::FastMathFlags::contract);
  return arith::AddFOp::create(builder, product, c, arith::FastMathFlags::contract);
}

/// `source[lane]` in each lane of `type`.
static Value spreadLane(ImplicitLocOpBuilder &builder, Value source, int lane, Type type) {
  if (isa<VectorType>(source.getType()))
    source = vector::ExtractOp::create(builder, source, lane);
  return isa<VectorType>(type) ? vector::BroadcastOp::create(builder, type, source) : source;
}

/// Each first select keeps a NaN in `a`, and is exactly x86's maxps or minps. The last one keeps a
/// NaN in the one or two other operands, and folds away for a constant.
static Value extremum(ImplicitLocOpBuilder &builder, arith::CmpFPredicate beats,
                      ValueRange operands) {
  Value a = operands[0], b = operands[1];
  if (operands.size() == 2 && matchPattern(a, m_Constant()))
    std::swap(a, b);
  auto better = [&](Value x, Value y) -> Value {
    return arith::SelectOp::create(builder, arith::CmpFOp::create(builder, beats, y, x), y, x);
  };
  Value c = operands.size() > 2 ? operands[2] : b;
  Value winner = better(a, b == c ? b : better(b, c));
  Value isNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, b, c);
  if (b == c && (!isa<VectorType>(a.getType()) || matchPattern(b, m_Constant())))
    return arith::SelectOp::create(builder, isNan, b, winner);
  // All ones are a NaN too. With a select, LLVM would merge the two and lose the instruction.
  Type bits = withElement(a.getType(),
                          builder.getIntegerType(getElementTypeOrSelf(a).getIntOrFloatBitWidth()));
  Value mask = arith::ExtSIOp::create(builder, bits, isNan);
  Value kept = arith::OrIOp::create(builder, arith::BitcastOp::create(builder, bits, winner), mask);
  return arith::BitcastOp::create(builder, a.getType(), kept);
}

/// LLVM's saturating conversion goes lane by lane where no instruction matches it. This does not.
static Value toInteger(ImplicitLocOpBuilder &builder, Value a) {
  auto spread = [&](TypedAttr scalar) {
    Value constant = arith::ConstantOp::create(builder, scalar);
    return spreadLane(builder, constant, 0, withElement(a.getType(), scalar.getType()));
  };
  auto where = [&](arith::CmpFPredicate predicate, float limit, TypedAttr answer, Value otherwise) {
    Value applies =
        arith::CmpFOp::create(builder, predicate, a, spread(builder.getF32FloatAttr(limit)));
    return arith::SelectOp::create(builder, applies, spread(answer), otherwise);
  };
  constexpr float limit = 0x1p31F;
  // Only values in range are converted. For the others LLVM promises nothing.
  Value safe = where(arith::CmpFPredicate::UGE, limit, builder.getF32FloatAttr(0), a);
  safe = where(arith::CmpFPredicate::OLT, -limit, builder.getF32FloatAttr(-limit), safe);
  Value result =
      arith::FPToSIOp::create(builder, withElement(a.getType(), builder.getI32Type()), safe);
  return where(arith::CmpFPredicate::OGE, limit, builder.getI32IntegerAttr(INT32_MAX), result);
}

/// A portable matrix is one vector of its rows. `sourceLane(row, column)` picks each element.
static Value spreadOverMatrix(ImplicitLocOpBuilder &builder, Value source,
                              function_ref<int(int, int)> sourceLane) {
  SmallVector<int64_t> mask;
  for (int row = 0; row < matrixOrder; ++row)
    for (int column = 0; column < matrixOrder; ++column)
      mask.push_back(sourceLane(row, column));
  return vector::ShuffleOp::create(builder, source, source, mask);
}

Value targets::createPortable(ImplicitLocOpBuilder &builder, Meaning meaning, ValueRange operands,
                              int number) {
  switch (meaning) {
  case Meaning::MultiplyAdd:
    return multiplyAdd(builder, operands[0], operands[1], operands[2]);
  case Meaning::MultiplyAddByLane:
    return multiplyAdd(builder, operands[0],
                       spreadLane(builder, operands[1], number, operands[0].getType()),
                       operands[2]);
  case Meaning::Maximum:
    return extremum(builder, arith::CmpFPredicate::OGT, operands);
  case Meaning::Minimum:
    return extremum(builder, arith::CmpFPredicate::OLT, operands);
  case Meaning::IsLess:
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, operands[0], operands[1]);
  case Meaning::Select:
    return arith::SelectOp::create(builder, operands[0], operands[1], operands[2]);
  case Meaning::FromInteger:
    return arith::SIToFPOp::create(
        builder, withElement(operands[0].getType(), builder.getF32Type()), operands[0]);
  case Meaning::ToInteger:
    return toInteger(builder, operands[0]);
  case Meaning::ZeroMatrix:
    return arith::ConstantOp::create(
        builder,
        builder.getZeroAttr(VectorType::get(matrixOrder * matrixOrder, builder.getF32Type())));
  case Meaning::OuterProductAdd: {
    Value rows = spreadOverMatrix(builder, operands[0], [](int row, int) { return row; });
    Value columns = spreadOverMatrix(builder, operands[1], [](int, int column) { return column; });
    return multiplyAdd(builder, rows, columns, operands[2]);
  }
  case Meaning::MatrixRow:
    return vector::ShuffleOp::create(
        builder, operands[0], operands[0],
        llvm::to_vector(llvm::seq<int64_t>(number * matrixOrder, (number + 1) * matrixOrder)));
  default:
    return createPortableOnIntegers(builder, meaning, operands, number);
  }
}

/// The types under which a description lists the instruction for these operands.
static std::pair<Type, Type> describedTypes(Builder &builder, Meaning meaning, TypeRange operands,
                                            int number) {
  switch (meaning) {
  case Meaning::ZeroMatrix:
  case Meaning::MatrixRow:
    return {VectorType::get(matrixOrder, builder.getF32Type()), nullptr};
  case Meaning::MixedOuterProductAdd:
    return {VectorType::get(matrixOrder, builder.getI32Type()), operands.front()};
  case Meaning::DotProduct:
  case Meaning::MixedDotProduct:
  case Meaning::ShortDotProduct:
  case Meaning::BlockProduct:
  case Meaning::LowBytes:
  case Meaning::RoundingMultiplyHigh:
  case Meaning::RoundingShift:
  case Meaning::MultiplyHighAdd:
  case Meaning::AddShifted:
  case Meaning::LookUp:
    return {operands.back(), operands.front()};
  case Meaning::Narrow:
    return {withElement(operands.front(), builder.getIntegerType(number)), operands.front()};
  default:
    return {withElement(operands.front(), builder.getF32Type()), nullptr};
  }
}

Value targets::create(ImplicitLocOpBuilder &builder, const Target &target, Meaning meaning,
                      ValueRange operands, int number) {
  auto [type, source] = describedTypes(builder, meaning, operands.getTypes(), number);
  const Instruction *instruction = target.find(meaning, type, source);
  if (meaning == Meaning::MultiplyAddByLane && (!instruction || operands[1].getType() != type))
    return create(builder, target, Meaning::MultiplyAdd,
                  {operands[0], spreadLane(builder, operands[1], number, type), operands[2]});
  return instruction ? createIsaOp(builder, *instruction, operands, number)
                     : createPortable(builder, meaning, operands, number);
}
