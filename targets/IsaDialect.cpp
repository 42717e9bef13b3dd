#include "targets/IsaDialect.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::targets;

MLIR_DEFINE_EXPLICIT_TYPE_ID(aotc::targets::IsaDialect)

static constexpr StringLiteral laneAttributeName = "lane";

namespace {

// Together these make an op pure, so that CSE and hoisting treat it as they do arithmetic.
struct NoEffects : MemoryEffectOpInterface::FallbackModel<NoEffects> {
  void getEffects(Operation *, SmallVectorImpl<MemoryEffects::EffectInstance> &) const {}
};

struct AlwaysSpeculatable : ConditionallySpeculatable::FallbackModel<AlwaysSpeculatable> {
  Speculation::Speculatability getSpeculatability(Operation *) const {
    return Speculation::Speculatable;
  }
};

} // namespace

std::string targets::opNameOf(const Instruction &instruction) {
  return (IsaDialect::getDialectNamespace() + "." + instruction.name).str();
}

Type targets::operandTypeOf(const Instruction &instruction, MLIRContext *context) {
  Type element;
  switch (instruction.element) {
  case ElementType::F32:
    element = Float32Type::get(context);
    break;
  }
  return instruction.lanes == 1 ? element : VectorType::get(instruction.lanes, element);
}

Type targets::withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

FunctionType targets::signatureOf(const Instruction &instruction, MLIRContext *context) {
  Type value = operandTypeOf(instruction, context);
  Type booleans = withElement(value, IntegerType::get(context, 1));
  Type integers = withElement(value, IntegerType::get(context, 32));
  // LLVM's type for a matrix register is a vector of its bits.
  Type matrix = VectorType::get(matrixOrder * matrixOrder * 32, IntegerType::get(context, 1));
  switch (instruction.meaning) {
  case Meaning::MultiplyAdd:
  case Meaning::MultiplyAddByLane:
    return FunctionType::get(context, {value, value, value}, value);
  case Meaning::Maximum:
  case Meaning::Minimum:
    return FunctionType::get(context, {value, value}, value);
  case Meaning::IsLess:
    return FunctionType::get(context, {value, value}, booleans);
  case Meaning::Select:
    return FunctionType::get(context, {booleans, value, value}, value);
  case Meaning::FromInteger:
    return FunctionType::get(context, integers, value);
  case Meaning::ToInteger:
    return FunctionType::get(context, value, integers);
  case Meaning::ZeroMatrix:
    return FunctionType::get(context, {}, matrix);
  case Meaning::OuterProductAdd:
    return FunctionType::get(context, {value, value, matrix}, matrix);
  case Meaning::MatrixRow:
    return FunctionType::get(context, matrix, value);
  }
  llvm_unreachable("unknown meaning");
}

bool targets::takesLane(Meaning meaning) {
  return meaning == Meaning::MultiplyAddByLane || meaning == Meaning::MatrixRow;
}

int targets::laneOf(Operation *op) {
  return op->getAttrOfType<IntegerAttr>(laneAttributeName).getInt();
}

Value targets::createIsaOp(ImplicitLocOpBuilder &builder, const Instruction &instruction,
                           ValueRange operands, int lane) {
  builder.getContext()->getOrLoadDialect<IsaDialect>();
  OperationState state(builder.getLoc(), opNameOf(instruction));
  state.addOperands(operands);
  state.addTypes(signatureOf(instruction, builder.getContext()).getResults());
  if (takesLane(instruction.meaning))
    state.addAttribute(laneAttributeName, builder.getI64IntegerAttr(lane));
  return builder.OpBuilder::create(state)->getResult(0);
}

static LogicalResult verifyOp(const Instruction &instruction, Operation *op) {
  FunctionType signature = signatureOf(instruction, op->getContext());
  if (signature != FunctionType::get(op->getContext(), op->getOperandTypes(), op->getResultTypes()))
    return op->emitOpError("must have the type ") << signature;
  if (!takesLane(instruction.meaning))
    return success();
  auto lane = op->getAttrOfType<IntegerAttr>(laneAttributeName);
  if (!lane || lane.getValue().uge(instruction.lanes))
    return op->emitOpError("needs a 'lane' from 0 to ") << instruction.lanes - 1;
  return success();
}

IsaDialect::IsaDialect(MLIRContext *context)
    : ExtensibleDialect(getDialectNamespace(), context, TypeID::get<IsaDialect>()) {
  for (const Architecture &architecture : describedArchitectures()) {
    for (const Instruction &instruction : architecture.instructions) {
      registerDynamicOp(DynamicOpDefinition::get(
          instruction.name, this,
          [&instruction](Operation *op) { return verifyOp(instruction, op); },
          /*verifyRegionFn=*/[](Operation *) { return success(); }));
      RegisteredOperationName::lookup(opNameOf(instruction), context)
          ->attachInterface<NoEffects, AlwaysSpeculatable>();
    }
  }
}
