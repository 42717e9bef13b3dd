#include "graph/Utilities.h"

#include "graph/Builder.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace aotc;

bool graph::isOnlyUser(Operation *op, Value value) {
  return llvm::all_of(value.getUsers(), [&](Operation *user) { return user == op; });
}

Value graph::lookThroughViews(Value value) {
  while (isa_and_present<ReshapeOp, TransposeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

Value graph::scalarConstant(ImplicitLocOpBuilder &builder, Type type, Scalar value) {
  type = scalarTypeFor(type);
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(builder, FloatAttr::get(type, toFloat(type, value.real)));
  return arith::ConstantOp::create(builder, IntegerAttr::get(type, toInteger(type, value.integer)));
}

Value graph::combineScalars(ImplicitLocOpBuilder &builder, Combiner combiner, Type type, Value a,
                            Value b) {
  OperationState state(builder.getLoc(), scalarOpFor(combiner, type), {a, b}, a.getType());
  return builder.OpBuilder::create(state)->getResult(0);
}

Value graph::inlineScalarFunction(OpBuilder &builder, Block &body, ValueRange arguments) {
  IRMapping values;
  values.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    builder.clone(op, values);
  return values.lookup(body.getTerminator()->getOperand(0));
}
