#include "schedule/Ops.h"

#include "graph/Tensor.h"
#include "schedule/Routine.h"
#include "schedule/View.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;
using graph::shapeOf;

#include "schedule/Dialect.cpp.inc"
#include "schedule/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "schedule/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "schedule/Ops.cpp.inc"

void ScheduleDialect::initialize() {
  addAttributes<WindowAttr, TileAttr>();
  addOperations<
#define GET_OP_LIST
#include "schedule/Ops.cpp.inc"
      >();
  addOperations<RoutineOp>();
}

int64_t schedule::byteSizeOf(Value buffer) {
  return elementCount(shapeOf(buffer)) * graph::byteWidth(graph::elementTypeOf(buffer));
}

bool schedule::usesMemory(Operation *op) {
  return !isa<ViewOp>(op) && llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>);
}

bool schedule::areNeighbours(LayerOp earlier, LayerOp later) {
  Operation *next = earlier->getNextNode();
  while (isa_and_present<BufferOp, ConstantOp, StateOp, ViewOp>(next))
    next = next->getNextNode();
  return next == later;
}

Shape schedule::stridesOf(Value view) {
  return Shape(ShapeRef(cast<MemRefType>(view.getType()).getStridesAndOffset().first));
}

SmallVector<Window> LayerOp::getAllWindows() {
  if (!getWindows())
    return SmallVector<Window>(getPositionCount());
  return llvm::map_to_vector(getWindows()->getAsRange<WindowAttr>(), [](WindowAttr window) {
    return Window{window.getSize(), window.getStride(), window.getDilation(), window.getLow()};
  });
}

bool LayerOp::isContiguousAlongPixels(Value extra) {
  Shape strides = stridesOf(extra);
  return strides[getPositionCount() - 1] == 1 && std::abs(strides.back()) > 1;
}

bool LayerOp::sharesFilter() {
  return hasFilter() &&
         llvm::count(ShapeRef(stridesOf(getInputs()[1])).take_front(getPositionCount()), 0) ==
             getPositionCount();
}

bool LayerOp::canOverwrite(Value base) {
  View written = View::of(getOutput());
  written.base = base;
  auto isElsewhere = [&](Value operand) { return baseOf(operand) != base; };
  return llvm::all_of(getInputs(), isElsewhere) && llvm::all_of(getExtras(), [&](Value extra) {
           return isElsewhere(extra) || (getKind() != Kind::Scatter && View::of(extra) == written);
         });
}

int64_t LayerOp::getDepth() {
  int64_t taps = elementCount(collect(getAllWindows(), &Window::size));
  if (getKind() == Kind::Contract)
    return taps * shapeOf(getInputs()[0]).back();
  if (getKind() == Kind::Reduce)
    return elementCount(shapeOf(getInputs()[0]).drop_front(getPositionCount() + 1));
  if (getKind() == Kind::Transform) {
    ShapeRef from = shapeOf(getInputs()[0]).take_back(3), to = shapeOf(getOutput()).take_back(3);
    auto additions = [&](size_t number) {
      return llvm::count_if(getMatrix(number), [](double x) { return x != 0; }) - to[number];
    };
    return std::max<int64_t>((additions(0) * from[1] + additions(1) * to[0]) / (to[0] * to[1]), 1);
  }
  return taps;
}

LogicalResult LayerOp::verify() {
  if (getPositionCount() < 1)
    return emitOpError("must have pixels and channels");
  for (Value extra : getExtras())
    if (shapeOf(extra) != shapeOf(getOutput()))
      return emitOpError("must have extras of the output's shape");
  if (getEpilogue().getNumArguments() != getExtras().size() + (getKind() != Kind::Map))
    return emitOpError("must pass its value and its extras to the epilogue");
  if (int64_t(getAllWindows().size()) != getPositionCount())
    return emitOpError("must have one window for each position");
  if (hasFilter() && getPixels() > 1 && stridesOf(getInputs()[1])[getPositionCount() - 1] != 0)
    return emitOpError("must have the same filter for all pixels");
  if ((getKind() == Kind::Transform) != (getMatrices() && getMatrices()->size() == 2))
    return emitOpError("must have two matrices if it is a transform, and only then");
  return success();
}
