#include "graph/Ops.h"

#include "graph/Scalar.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

#include "graph/Dialect.cpp.inc"
#include "graph/Enums.cpp.inc"
#include "graph/Interfaces.cpp.inc"
#define GET_OP_CLASSES
#include "graph/Ops.cpp.inc"

void GraphDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "graph/Ops.cpp.inc"
      >();
}

bool graph::isWithinLimits(ShapeRef shape) {
  double count = 1;
  for (int64_t size : shape)
    count *= size < 0 ? INFINITY : std::max<double>(size, 1);
  return count <= mostElements;
}

Type graph::scalarTypeFor(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

LogicalResult graph::verifyShape(Operation *op) {
  FailureOr<Shape> shape = cast<ShapedOp>(op).inferShape();
  if (failed(shape))
    return failure();
  if (ShapeRef(*shape) != shapeOf(op->getResult(0)))
    return op->emitOpError("must have the result shape ") << formatShape(*shape);
  return success();
}

LogicalResult MapOp::verifyRegions() {
  Block &body = getBody().front();
  auto scalarTypes =
      llvm::map_range(getInputs(), [](Value input) { return scalarTypeFor(elementTypeOf(input)); });
  if (!llvm::equal(scalarTypes, body.getArgumentTypes()))
    return emitOpError("must have one scalar argument for each input");
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getValue().getType() != scalarTypeFor(elementTypeOf(getResult())))
    return emitOpError("must yield an element of its result");
  for (Operation &op : body.without_terminator())
    if (!ScalarFunction::canEvaluate(&op))
      return op.emitOpError("is not a scalar op that the interpreter knows");
  return success();
}

static SmallVector<Window> zipWindows(ShapeRef sizes, ShapeRef strides, ShapeRef dilations,
                                      ShapeRef low, ShapeRef high) {
  SmallVector<Window> windows;
  for (auto fields : llvm::zip(sizes, strides, dilations, low, high))
    windows.push_back(std::apply([](auto... values) { return Window{values...}; }, fields));
  return windows;
}

SmallVector<Window> ConvOp::getWindows() {
  return zipWindows(shapeOf(getFilter()), getStrides(), getDilations(), getLow(), getHigh());
}

int64_t ConvOp::getGroups() {
  return shapeOf(getInput()).back() / shapeOf(getFilter()).drop_back().back();
}

SmallVector<Window> PoolOp::getWindows() {
  return zipWindows(getSizes(), getStrides(), getDilations(), getLow(), getHigh());
}
