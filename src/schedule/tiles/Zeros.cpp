#include "schedule/tiles/Zeros.h"

#include "graph/Batch.h"
#include "graph/Tensor.h"
#include "schedule/View.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Tiling.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// Null unless `value` is a maximum with zero, or what keeps the zeros of one.
static Value inputOfRelu(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::MinimumFOp>(op))
    return inputOfRelu(op->getOperand(0));
  bool isRelu =
      isa_and_present<arith::MaximumFOp>(op) && matchPattern(op->getOperand(1), m_AnyZeroFloat());
  return isRelu ? op->getOperand(0) : nullptr;
}

/// The inputs of the ReLUs that fill the memory under `view`. Empty if anything else writes there.
static SmallVector<Value> relusUnder(Value view) {
  Value base = baseOf(view);
  // Thousands of readers would each look at all the others.
  constexpr unsigned mostUsers = 256;
  if (base.hasNUsesOrMore(mostUsers))
    return {};
  SmallVector<Operation *> users(base.getUsers());
  for (Operation *user : base.getUsers())
    if (isa<ViewOp>(user))
      llvm::append_range(users, user->getUsers());
  SmallVector<Value> inputs;
  for (Operation *user : users)
    if (auto writer = dyn_cast<LayerOp>(user); writer && baseOf(writer.getOutput()) == base)
      inputs.push_back(inputOfRelu(writer.getEpilogue().front().getTerminator()->getOperand(0)));
  return llvm::is_contained(inputs, nullptr) ? SmallVector<Value>() : inputs;
}

/// Whether `value` adds the result of an earlier ReLU, as a residual block does. Few such sums are
/// negative.
static bool addsRectified(Value value) {
  auto sum = value.getDefiningOp<arith::AddFOp>();
  if (!sum)
    return false;
  auto layer = sum->getParentOfType<LayerOp>();
  auto arguments = layer.getEpilogue().getArguments().take_back(layer.getExtras().size());
  for (auto [argument, extra] : llvm::zip(arguments, layer.getExtras()))
    if (llvm::is_contained(sum->getOperands(), argument) && !relusUnder(extra).empty())
      return true;
  return false;
}

bool schedule::canSkipZeros(LayerOp layer, int64_t lanes, const targets::Target &target) {
  if (lanes == 1 || !hasMemoryToSpare(target) || !isPointwise(layer) ||
      !baseOf(layer.getInputs()[1]).getDefiningOp<ConstantOp>())
    return false;
  // Bytes whose zero is their least value come from a ReLU.
  if (!layer.getValueType().isF32())
    return graph::elementTypeOf(layer.getInputs()[0]).isUnsignedInteger(8) &&
           layer.getZeroPoint() == 0 && lanes == target.floatLanes() &&
           canTakeColumns(layer, target) &&
           layer.getChannels() % target.tuning().cacheLineBytes == 0;
  SmallVector<Value> relus = relusUnder(layer.getInputs()[0]);
  // A tile of several pixels shares its weights. Beating that takes many zeros, and no loads.
  return !relus.empty() && (layer.getRows() * layer.getPixels() == 1 ||
                            (loadsItsFactor(lanes, target) && llvm::none_of(relus, addsRectified)));
}

bool schedule::canTakeColumns(LayerOp layer, const targets::Target &target) {
  constexpr int64_t mostStreams = 12;
  int64_t line = target.tuning().cacheLineBytes,
          bytes = graph::byteWidth(graph::elementTypeOf(layer.getInputs()[1]));
  return layer.getRows() * layer.getPixels() == 1 && !graph::runTimeBatchOf(layer) &&
         hasLineWideVectors(target) && layer.getChannels() * bytes <= mostStreams * line &&
         bytes == graph::byteWidth(graph::elementTypeOf(layer.getInputs()[0]));
}
