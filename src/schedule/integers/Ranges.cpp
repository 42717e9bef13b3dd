#include "schedule/integers/Ranges.h"

#include "schedule/tiles/Filter.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;
using Bounds = std::optional<ConstantIntRanges>;

/// Every whole number up to this size is an f32. Their bounds are kept as those of an i32.
constexpr int64_t largestWholeFloat = 1 << 24;

static Bounds anyValueOf(Type type) {
  if (isa<FloatType>(type))
    return std::nullopt;
  return ConstantIntRanges::maxRange(type.getIntOrFloatBitWidth());
}

static Bounds boundsOf(Range range, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type) ? !type.isF32() || range.magnitude() > largestWholeFloat
                           : !range.isWithin(Range::ofSigned(width)))
    return anyValueOf(type);
  return ConstantIntRanges::fromSigned(APInt(width, range.least, true),
                                       APInt(width, range.most, true));
}

static Range signedRange(const ConstantIntRanges &bounds) {
  return {bounds.smin().getSExtValue(), bounds.smax().getSExtValue()};
}

static Bounds boundConstant(const graph::Tensor &tensor) {
  // Biases, shifts and fills matter here. Large tables would only take time.
  constexpr int64_t mostElements = 1 << 14;
  Type type = tensor.elementType();
  if (tensor.size() == 0 || tensor.size() > mostElements)
    return anyValueOf(type);
  Range range{INT64_MAX, INT64_MIN};
  for (int64_t index = 0; index < tensor.size(); ++index) {
    graph::Scalar x = tensor.get(index);
    if (x.real != std::trunc(x.real) || std::abs(x.real) > largestWholeFloat)
      return std::nullopt;
    int64_t value = x.integer + int64_t(x.real);
    range = {std::min(range.least, value), std::max(range.most, value)};
  }
  return boundsOf(range, type);
}

Ranges::Ranges(ModuleOp module) {
  module.walk([&](Operation *op) {
    if (auto layer = dyn_cast<LayerOp>(op))
      ++writersToCome[baseOf(layer.getOutput())];
    else if (usesMemory(op) && !isa<CheckOp, LeaveOp, CaseOp>(op))
      for (Value view : op->getOperands())
        ++writersToCome[baseOf(view)];
  });
  module.walk([&](LayerOp layer) { visit(layer); });
}

Bounds Ranges::ofMemory(Value view) const {
  Value base = baseOf(view);
  if (auto constant = base.getDefiningOp<ConstantOp>())
    return boundConstant(graph::Tensor(constant.getValue()));
  if (base.getDefiningOp<BufferOp>() && writersToCome.lookup(base) == 0 && bounds.contains(base))
    return bounds.at(base);
  return anyValueOf(graph::elementTypeOf(view));
}

std::optional<Range> Ranges::ofInput(LayerOp layer) const {
  if (layer.getTileAttr() && layer.getTileAttr().getMethod() == Method::Steered)
    return Range::ofSigned(8);
  Bounds given = ofMemory(layer.getInputs()[0]);
  if (!given)
    return std::nullopt;
  if (graph::isUnsigned(graph::elementTypeOf(layer.getInputs()[0])))
    return Range{int64_t(given->umin().getZExtValue()), int64_t(given->umax().getZExtValue())};
  return signedRange(*given);
}

Bounds Ranges::boundSums(LayerOp layer) {
  Type type = layer.getValueType();
  std::optional<Range> given = ofInput(layer);
  std::optional<IntegerFilter> filter = given ? IntegerFilter::of(layer) : std::nullopt;
  if (!filter || !given->isWithin(Range::ofSigned(17)))
    return anyValueOf(type);
  // A tap that is left out counts as a zero.
  Range input = *given + -int64_t(int32_t(layer.getZeroPoint()));
  input = {std::min<int64_t>(input.least, 0), std::max<int64_t>(input.most, 0)};

  SmallVector<Range> channels(layer.getChannels(), {0, 0});
  Range all{0, 0};
  Shape weights(channels.size());
  forEachIndex(filter->distinctPositions(), [&](ShapeRef position) {
    Shape positive(channels.size()), negative = positive;
    for (int64_t depth : llvm::seq(layer.getDepth())) {
      filter->readRow(position, depth, weights);
      for (size_t channel = 0; channel < weights.size(); ++channel) {
        positive[channel] += std::max<int64_t>(weights[channel], 0);
        negative[channel] += std::min<int64_t>(weights[channel], 0);
      }
    }
    for (auto [range, up, down] : llvm::zip(channels, positive, negative)) {
      range = {std::min(range.least, up * input.least + down * input.most),
               std::max(range.most, up * input.most + down * input.least)};
      all = {std::min(all.least, range.least), std::max(all.most, range.most)};
    }
  });
  Bounds result = boundsOf(all, type);
  if (result != anyValueOf(type))
    sums[layer] = std::move(channels);
  return result;
}

Bounds Ranges::boundResult(Operation *op) const {
  Type type = op->getResult(0).getType();
  if (FloatAttr real; matchPattern(op, m_Constant(&real)))
    return boundConstant(
        graph::Tensor(DenseElementsAttr::get(RankedTensorType::get({}, type), real)));
  SmallVector<ConstantIntRanges> operands;
  for (Value operand : op->getOperands()) {
    if (!bounds.at(operand))
      return anyValueOf(type);
    operands.push_back(*bounds.at(operand));
  }
  if (isa<arith::SIToFPOp, arith::FPToSIOp>(op))
    return boundsOf(signedRange(operands[0]), type);
  if (isa<graph::RescaleOp>(op)) {
    int shift = std::clamp<int64_t>(signedRange(operands[2]).most, -31, 31);
    auto size = int64_t(std::ldexp(signedRange(operands[0]).magnitude(), shift)) + 2;
    return boundsOf({-size, size}, type);
  }
  Bounds result = anyValueOf(type);
  if (auto known = dyn_cast<InferIntRangeInterface>(op); known && result)
    known.inferResultRanges(operands,
                            [&](Value, const ConstantIntRanges &found) { result = found; });
  return result;
}

void Ranges::visit(LayerOp layer) {
  Block &epilogue = layer.getEpilogue().front();
  if (layer.getKind() != Kind::Map)
    bounds[epilogue.getArgument(0)] =
        layer.hasFilter() ? boundSums(layer) : anyValueOf(layer.getValueType());
  for (auto [argument, extra] :
       llvm::zip(epilogue.getArguments().take_back(layer.getExtras().size()), layer.getExtras()))
    bounds[argument] = ofMemory(extra);
  for (Operation &op : epilogue.without_terminator()) {
    Bounds result = boundResult(&op);
    bounds[op.getResult(0)] = result;
  }

  Value base = baseOf(layer.getOutput());
  Bounds written = bounds.at(epilogue.getTerminator()->getOperand(0));
  Bounds &held = bounds.try_emplace(base, written).first->second;
  held = held && written ? Bounds(held->rangeUnion(*written)) : std::nullopt;
  --writersToCome[base];
}

std::optional<Range> Ranges::ofScalar(Value value) const {
  Bounds known = bounds.lookup(value);
  return known ? std::optional(signedRange(*known)) : std::nullopt;
}

ArrayRef<Range> Ranges::ofSums(LayerOp layer) const {
  auto found = sums.find(layer);
  return found == sums.end() ? ArrayRef<Range>() : found->second;
}
