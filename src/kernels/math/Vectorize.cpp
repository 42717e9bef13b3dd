// The vector form of the scalar functions in a layer.

#include "graph/Tensor.h"
#include "kernels/layers/Kernel.h"
#include "kernels/math/LookUp.h"
#include "kernels/math/RareLanes.h"
#include "schedule/integers/Epilogue.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using targets::Meaning;

/// The meaning by which a target may describe `op`.
static std::optional<Meaning> meaningOf(Operation *op) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (auto compare = dyn_cast<arith::CmpFOp>(op);
      compare && from.isF32() && compare.getPredicate() == arith::CmpFPredicate::OLT)
    return Meaning::IsLess;
  if (isa<arith::SelectOp>(op) && to.isF32())
    return Meaning::Select;
  if (isa<arith::SIToFPOp>(op) && from.isInteger(32) && to.isF32())
    return Meaning::FromInteger;
  if (isa<arith::FPToSIOp>(op) && from.isF32() && to.isInteger(32))
    return Meaning::ToInteger;
  if (isa<schedule::RoundingMultiplyHighOp>(op))
    return Meaning::RoundingMultiplyHigh;
  if (isa<schedule::RoundingShiftOp>(op))
    return Meaning::RoundingShift;
  if (isa<schedule::MultiplyHighAddOp>(op))
    return Meaning::MultiplyHighAdd;
  return std::nullopt;
}

/// The n for which `op` divides a converted i32 by 2^n, or 0.
static int fractionBitsOf(Operation *op) {
  APFloat factor(0.F);
  if (!isa<arith::MulFOp>(op) || !op->getOperand(0).getDefiningOp<arith::SIToFPOp>() ||
      meaningOf(op->getOperand(0).getDefiningOp()) != Meaning::FromInteger ||
      !matchPattern(op->getOperand(1), m_ConstantFloat(&factor)))
    return 0;
  int exponent = factor.getExactLog2();
  return exponent < 0 && exponent > -32 ? -exponent : 0;
}

Value Emitter::vectorize(Operation *op, ValueRange operands) {
  Type element = op->getResult(0).getType(), type = vectorOf(element);
  if (isa<arith::ConstantOp>(op))
    return splat(clone(*op)->getResult(0));
  if (auto lookup = dyn_cast<graph::LookupOp>(op))
    return lookUp(*this, lookup.getTable(), operands[0]);
  if (op->hasAttr(schedule::fitsAttribute))
    return arith::FPToSIOp::create(*this, type, operands[0]);
  if (std::optional<Meaning> meaning = meaningOf(op))
    return targets::create(*this, target, *meaning, operands);
  if (isa<schedule::NarrowOp>(op))
    return targets::create(*this, target, Meaning::Narrow, operands,
                           element.getIntOrFloatBitWidth());
  if (isa<schedule::AddSignOp>(op))
    return targets::create(*this, target, Meaning::AddShifted, operands, 31);
  if (int bits = fractionBitsOf(op))
    return targets::create(*this, target, Meaning::FromFixedPoint,
                           operands[0].getDefiningOp()->getOperand(0), bits);
  if (isa<math::FmaOp>(op))
    return multiplyAdd(operands[0], operands[1], operands[2]);
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return combine(isa<arith::MaximumFOp>(op) ? graph::Combiner::Maximum : graph::Combiner::Minimum,
                   element, operands[0], operands[1]);
  if (hasRareLanes(*this, op))
    return computeWithRareLanes(*this, op, operands);
  // C99 has no roundeven for LLVM to fall back on.
  if (isa<math::RoundEvenOp>(op))
    return LLVM::RintOp::create(*this, operands[0]);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    StringRef name = isa<arith::FPToSIOp>(op) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    return LLVM::CallIntrinsicOp::create(*this, type, getStringAttr(name), operands).getResult(0);
  }

  Operation *copy = clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
    copy->setAttr("fastmath",
                  arith::FastMathFlagsAttr::get(getContext(), arith::FastMathFlags::contract));
  return copy->getResult(0);
}

/// Into how many vectors `op` takes what `count` vectors of the layer hold. Bytes fill a register
/// only four vectors at a time, so they are joined where they are made, and stay so.
static size_t partsFor(Kernel &kernel, Operation &op, size_t count, size_t fewestGiven) {
  // These end in a branch, which would keep the vectors from being interleaved.
  if (hasRareLanes(kernel, &op))
    return 1;
  auto bytesOf = [](Type type) { return type.isInteger(1) ? 8 : graph::byteWidth(type); };
  int64_t bytes = bytesOf(op.getResult(0).getType());
  if (!isa<schedule::NarrowOp, arith::TruncIOp, graph::LookupOp>(op)) {
    if (fewestGiven == count)
      return count;
    for (Type type : op.getOperandTypes())
      bytes = std::max(bytes, bytesOf(type));
  }
  auto rows = kernel.target.findAll(Meaning::Narrow);
  if (kernel.lanes == 1 || rows.empty() || rows.front()->type.lanes == 1)
    return count;
  int64_t registerBytes = rows.front()->type.lanes * sizeof(int16_t);
  return std::clamp<size_t>(count * kernel.lanes * bytes / registerBytes, 1, count);
}

/// With few registers, LLVM finishes one vector's polynomial before it begins the next one's. That
/// only pays if the function has several polynomials.
static bool mustKeepInterleaved(Kernel &kernel, Block &function) {
  constexpr int stepsOfOne = 8;
  return kernel.layer.getKind() == schedule::Kind::Map && kernel.target.floatRegisters() <= 16 &&
         kernel.target.tuning().issueWidth > 2 && isa<FloatType>(kernel.output.element) &&
         llvm::count_if(function, llvm::IsaPred<math::FmaOp>) <= stepsOfOne;
}

/// Of `count` woven vectors, which may have been joined: puts the channels of each `2 * size` into
/// their own order, once those of each `size` are.
static Values unweave(Kernel &kernel, const Values &parts, size_t count, int64_t size) {
  Values pairs = kernel.regroup(parts, std::min<size_t>(parts.size(), count / 2 / size));
  auto places =
      llvm::map_to_vector(llvm::seq(targets::lanesOf(pairs[0].getType())), [&](int64_t channel) {
        return schedule::wovenPlaceOf(channel, size * kernel.lanes,
                                      size * kernel.layer.getTileAttr().getWeave());
      });
  for (Value &pair : pairs)
    pair = vector::ShuffleOp::create(kernel, pair, pair, places);
  return kernel.regroup(pairs, parts.size());
}

Values Kernel::apply(Block &function, ArrayRef<Values> argumentLists, int64_t strands) {
  size_t count = lanes == 1 ? argumentLists.size() : llvm::PowerOf2Ceil(argumentLists.size());
  // Narrowing is cheapest where it fills a register, if only with the same lanes again.
  if (strands > 1 && graph::byteWidth(output.element) == 1)
    count = std::max(count, sizeof(int32_t));
  DenseMap<Value, Values> parts;
  for (BlockArgument argument : function.getArguments())
    for (size_t list = 0; list < count; ++list)
      parts[argument].push_back(
          argumentLists[list % argumentLists.size()][argument.getArgNumber()]);

  bool keepsInterleaved = mustKeepInterleaved(*this, function);
  // For each value: how many of its vectors at a time are no longer woven with each other.
  DenseMap<Value, int64_t> ordered;
  auto inOrder = [&](Value value, int64_t wanted) {
    Values all = parts.at(value);
    for (int64_t size = ordered.lookup_or(value, 1); size < wanted; size *= 2)
      all = unweave(*this, all, count, size);
    return all;
  };
  for (Operation &op : function.without_terminator()) {
    Values results;
    int64_t order = 1;
    size_t fewest = count;
    for (Value operand : op.getOperands()) {
      order = std::max(order, ordered.lookup_or(operand, 1));
      fewest = std::min(fewest, parts.at(operand).size());
    }
    if (&op == earlyAddition) {
      results = parts.at(function.getArgument(0));
    } else {
      size_t wanted = partsFor(*this, op, count, fewest);
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value v) { return regroup(inOrder(v, order), wanted); });
      Emitter joined = withLanes(lanes * count / wanted);
      for (size_t part = 0; part < wanted; ++part)
        results.push_back(joined.vectorize(
            &op, llvm::map_to_vector(operands, [&](const Values &all) { return all[part]; })));
    }
    if (keepsInterleaved && isa<math::FmaOp>(op))
      fence(results);
    Value result = op.getResult(0);
    parts[result] = results;
    ordered[result] = order;
    // Just after a narrowing, this shuffle cancels the one that LLVM adds to it.
    order = std::clamp<int64_t>(count / results.size(), order, std::max(order, strands));
    parts[result] = inOrder(result, order);
    ordered[result] = order;
  }
  return inOrder(function.getTerminator()->getOperand(0), strands);
}
