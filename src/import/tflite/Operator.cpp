#include "import/tflite/Operator.h"

#include "graph/Tensor.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::import;

Type import::convertType(MLIRContext *context, fb::ElementType type) {
  StringRef name = EnumNameElementType(type);
  return tf::parseType(context, name.empty() ? "unknown" : name.lower());
}

Value Operator::emit(StringRef kind, ValueRange operands, Attributes attributes) {
  return tf::createOp(*this, getLoc(), kind, operands, attributes)->getResult(0);
}

Value Operator::emitTwin(Attributes attributes) {
  auto present = llvm::filter_to_vector(inputs, [](Value input) { return bool(input); });
  Operation *op = tf::createOp(*this, getLoc(), twin, present, attributes, outputTensors.size());
  return outputTensors.empty() ? Value() : op->getResult(0);
}

Value Operator::integers(ShapeRef values) {
  return emit("Const", {}, {{"value", getI32TensorAttr(llvm::to_vector_of<int32_t>(values))}});
}

Value Operator::scalar(double value) {
  if (!outputType().isIntOrFloat()) {
    problem = "elements of type " + tf::formatType(outputType()) + " are not supported here";
    return integers({});
  }
  graph::Tensor tensor({}, outputType());
  tensor.set(0, {value, int64_t(value)});
  return emit("Const", {}, {{"value", tensor.toAttribute()}});
}

Value Operator::finish(Value sum, size_t biasInput, fb::Activation activation) {
  if (Value bias = optionalInput(biasInput))
    sum = emit("BiasAdd", {sum, emit("Reshape", {bias, integers({-1})})});
  return activate(sum, activation);
}

Value Operator::activate(Value value, fb::Activation activation) {
  switch (activation) {
  case fb::Activation::NONE:
    return value;
  case fb::Activation::RELU:
    return emit("Relu", value);
  case fb::Activation::RELU6:
    return emit("Relu6", value);
  case fb::Activation::RELU_N1_TO_1:
    return emit("ClipByValue", {value, scalar(-1), scalar(1)});
  default:
    problem = "its fused activation is not supported";
    return value;
  }
}

NamedAttribute Operator::spatial(StringRef name, ShapeRef sizes) {
  Shape all = {1};
  llvm::append_range(all, sizes);
  all.push_back(1);
  return {name, getI64ArrayAttr(all)};
}

void Operator::updateState(size_t index, Value value) {
  if (!inputVariables[index]) {
    problem = "its state is not a variable tensor";
    return;
  }
  value = emit("Reshape", {value, integers(shapeOf(*inputTensors[index]))});
  tf::createOp(*this, getLoc(), "AssignVariableOp", {inputVariables[index], value}, {}, 0);
}
