// Replaces each `graph.rescale`, and the clamp after it, by the cheapest sequence that gives the
// same bits for every input that can reach it.

#include "graph/Utilities.h"
#include "schedule/Passes.h"
#include "schedule/integers/Clamp.h"
#include "schedule/integers/Epilogue.h"
#include "schedule/integers/Staircase.h"
#include "support/Pass.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;
using targets::Meaning;

namespace {

class Lowering {
public:
  Lowering(LayerOp layer, const Ranges &ranges, const targets::Target &target)
      : layer(layer), ranges(ranges), target(target), b(layer.getLoc(), layer.getContext()),
        lanes(layer.getTileAttr().getLanes()) {}

  void run();

private:
  /// A rescale's input is `base + bias`, and its result each channel's staircase.
  struct Stairs {
    Value base;
    ByChannel bias;
    SmallVector<Staircase> channels;
    /// Whether the staircases are of the input's size, and the result takes its sign.
    bool isMirrored;
    bool endsInBytes = false;
  };

  void lower(graph::RescaleOp op);
  std::optional<Stairs> findStairs(graph::RescaleOp op, Range results, bool isMirrored);
  Value byTwoLines(graph::RescaleOp op, const Stairs &stairs, int64_t offset);
  /// `base + bias + extra` as a float, where `base` is converted from one and no sum is too large.
  Value exactFloatSum(const Stairs &stairs, function_ref<int64_t(int64_t channel)> extra);
  Value byFloat(graph::RescaleOp op, const Stairs &stairs, int64_t offset);
  Value byMultiplyHigh(graph::RescaleOp op, const Stairs &stairs, int64_t offset);
  Value byPlainShift(graph::RescaleOp op, bool mayBeNegative, int64_t offset);
  Value exactly(graph::RescaleOp op, bool mayBeNegative);
  Value nudged(graph::RescaleOp op, const Stairs &stairs, ArrayRef<Line> lines);
  /// The float sum that `base` is converted from, or null.
  Value floatSumOf(Value base);
  void skipRoundTrip(Operation *extension);

  Range rangeOf(Value value) const { return ranges.ofScalar(value).value_or(Range::ofSigned(32)); }
  Value integer(int64_t value) {
    return graph::scalarConstant(b, b.getI32Type(), {.integer = value});
  }
  Value plus(Value x, int64_t constant) {
    return constant ? arith::AddIOp::create(
                          b, x, graph::scalarConstant(b, x.getType(), {.integer = constant}))
                    : x;
  }
  Value isNegative(Value x) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, x, integer(0));
  }
  Value byChannel(Type type, function_ref<double(int64_t channel)> value) {
    auto values = llvm::map_range(llvm::seq(layer.getChannels()), value);
    return addConstantByChannel(b, layer, type, {values.begin(), values.end()});
  }
  bool has(Meaning meaning, Type element, int64_t count) const {
    return target.find(meaning, count == 1 ? element : VectorType::get(count, element));
  }
  Saturation saturation() {
    if (lanes == 1)
      return Saturation::Scalars;
    if (has(Meaning::Narrow, b.getI8Type(), 4 * lanes))
      return Saturation::ToBytes;
    return has(Meaning::Narrow, b.getI16Type(), 2 * lanes) ? Saturation::ToHalves
                                                           : Saturation::None;
  }

  LayerOp layer;
  const Ranges &ranges;
  const targets::Target &target;
  ImplicitLocOpBuilder b;
  int64_t lanes;
};

} // namespace

/// The result of `fit` for each channel, if each has one.
template <typename Fit, typename Found = std::invoke_result_t<Fit, const Staircase &>::value_type>
static std::optional<SmallVector<Found>> fitAll(ArrayRef<Staircase> channels, Fit fit) {
  SmallVector<Found> all;
  for (const Staircase &stairs : channels) {
    std::optional<Found> found = fit(stairs);
    if (!found)
      return std::nullopt;
    all.push_back(*found);
  }
  return all;
}

Value Lowering::floatSumOf(Value base) {
  auto conversion = base.getDefiningOp<arith::FPToSIOp>();
  return conversion && !ranges.ofSums(layer).empty() &&
                 conversion.getIn() == layer.getEpilogue().getArgument(0)
             ? conversion.getIn()
             : nullptr;
}

std::optional<Lowering::Stairs> Lowering::findStairs(graph::RescaleOp op, Range results,
                                                     bool isMirrored) {
  std::optional<ByChannel> multipliers = constantByChannel(layer, op.getMultiplier());
  std::optional<ByChannel> shifts = constantByChannel(layer, op.getShift());
  if (!multipliers || !shifts)
    return std::nullopt;
  auto [base, bias] = splitBias(layer, op.getInput());
  Stairs stairs{base, bias, {}, isMirrored};
  bool isSum = !ranges.ofSums(layer).empty() &&
               (base == layer.getEpilogue().getArgument(0) || floatSumOf(base));
  // Without a filter the "channels" may be a whole tensor, all alike.
  bool areAlike =
      !isSum && llvm::all_equal(bias) && llvm::all_equal(*multipliers) && llvm::all_equal(*shifts);
  for (int64_t channel : llvm::seq(areAlike ? 1 : layer.getChannels())) {
    graph::FixedPoint factor{int32_t((*multipliers)[channel]), int32_t((*shifts)[channel])};
    Range inputs = (isSum ? ranges.ofSums(layer)[channel] : rangeOf(base)) + int64_t(bias[channel]);
    // Nothing clamps a size to 0 before it is mirrored, so the formula must give 0 by itself.
    std::optional<Staircase> found =
        stairs.isMirrored
            ? Staircase::of(
                  factor, {std::max<int64_t>({0, inputs.least, -inputs.most}), inputs.magnitude()},
                  {-1, results.magnitude()})
            : Staircase::of(factor, inputs, results);
    if (!found || (stairs.isMirrored && !found->isOdd()))
      return std::nullopt;
    stairs.channels.push_back(std::move(*found));
  }
  return stairs;
}

static const auto &lineOf(const auto &lines, int64_t channel) {
  return lines[channel % lines.size()];
}

Value Lowering::exactFloatSum(const Stairs &stairs, function_ref<int64_t(int64_t)> extra) {
  Value sum = floatSumOf(stairs.base);
  auto isExact = [&](int64_t channel) {
    return ranges.ofSums(layer)[channel].magnitude() + std::abs(stairs.bias[channel]) +
               std::abs(extra(channel)) <
           1 << 24;
  };
  if (!sum || !llvm::all_of(llvm::seq(layer.getChannels()), isExact))
    return nullptr;
  return arith::AddFOp::create(b, sum, byChannel(b.getF32Type(), [&](int64_t channel) {
                                 return stairs.bias[channel] +
                                        (stairs.isMirrored ? 0 : extra(channel));
                               }));
}

Value Lowering::byTwoLines(graph::RescaleOp op, const Stairs &stairs, int64_t offset) {
  auto lines = fitAll(stairs.channels, std::mem_fn(&Staircase::fitTwoLines));
  if (!lines)
    return nullptr;
  Type f32 = b.getF32Type(), i32 = b.getI32Type();
  auto each = [&](float TwoLines::*member) {
    return byChannel(f32, [&](int64_t channel) { return lineOf(*lines, channel).*member; });
  };
  Value x = exactFloatSum(stairs, [](int64_t) { return 0; });
  Value sign = x ? Value(arith::BitcastOp::create(b, i32, x)) : op.getInput();
  if (!x)
    x = arith::SIToFPOp::create(b, f32, sign);
  Value slope = each(&TwoLines::slope), addend = each(&TwoLines::above);
  if (stairs.isMirrored) {
    sign = arith::AndIOp::create(b, sign, integer(INT32_MIN));
    addend = arith::BitcastOp::create(
        b, f32, arith::XOrIOp::create(b, sign, arith::BitcastOp::create(b, i32, addend)));
  } else {
    Value below = each(&TwoLines::below);
    addend = arith::SelectOp::create(b, isNegative(sign), below, addend);
  }
  auto whole = arith::FPToSIOp::create(b, i32, math::FmaOp::create(b, x, slope, addend));
  whole->setAttr(fitsAttribute, b.getUnitAttr());
  // Narrow values take half as many additions.
  if (saturation() < Saturation::ToHalves || offset == 0 || !stairs.endsInBytes ||
      rangeOf(op).magnitude() + std::abs(offset) > INT16_MAX / 2)
    return plus(whole, offset);
  return plus(NarrowOp::create(b, b.getI16Type(), whole), offset);
}

Value Lowering::nudged(graph::RescaleOp op, const Stairs &stairs, ArrayRef<Line> lines) {
  Value x = stairs.isMirrored ? math::AbsIOp::create(b, op.getInput()) : stairs.base;
  return arith::AddIOp::create(b, x, byChannel(b.getI32Type(), [&](int64_t channel) {
                                 return lineOf(lines, channel).nudge +
                                        (stairs.isMirrored ? 0 : stairs.bias[channel]);
                               }));
}

Value Lowering::byFloat(graph::RescaleOp op, const Stairs &stairs, int64_t offset) {
  bool takesBits = !floatSumOf(stairs.base);
  auto fit = [&](const Staircase &each) { return each.fitFloat(takesBits); };
  std::optional<SmallVector<Line>> lines = fitAll(stairs.channels, fit);
  if (!lines && std::exchange(takesBits, false))
    lines = fitAll(stairs.channels, fit);
  if (!lines)
    return nullptr;
  Type f32 = b.getF32Type();
  auto nudge = [&](int64_t channel) { return lineOf(*lines, channel).nudge; };
  Value x = exactFloatSum(stairs, nudge), sign = op.getInput();
  if (x) {
    sign = arith::BitcastOp::create(b, b.getI32Type(), x);
    if (stairs.isMirrored) {
      Value size = math::AbsFOp::create(b, x);
      x = arith::AddFOp::create(b, size, byChannel(f32, nudge));
    }
  } else if (takesBits) {
    x = arith::BitcastOp::create(b, f32, nudged(op, stairs, *lines));
  } else {
    x = arith::SIToFPOp::create(b, f32, nudged(op, stairs, *lines));
  }
  Value slope = byChannel(f32, [&](int64_t channel) { return lineOf(*lines, channel).slope; });
  Value addend = byChannel(f32, [&](int64_t channel) {
    return Staircase::floatShifter + double(lineOf(*lines, channel).addend);
  });
  Value bits =
      arith::BitcastOp::create(b, b.getI32Type(), math::FmaOp::create(b, x, slope, addend));
  Value positive = plus(bits, offset - Staircase::shifterBits);
  if (!stairs.isMirrored)
    return positive;
  Value negative = arith::SubIOp::create(b, integer(offset + Staircase::shifterBits), bits);
  return arith::SelectOp::create(b, isNegative(sign), negative, positive);
}

Value Lowering::byMultiplyHigh(graph::RescaleOp op, const Stairs &stairs, int64_t offset) {
  // The largest shift that leaves every multiplier an i32, and room for the offset.
  int shift = 29 - llvm::Log2_64_Ceil(std::max<int64_t>(std::abs(offset), 512));
  for (const Staircase &each : stairs.channels)
    while (shift >= 0 && std::ldexp(each.slope(), 32 + shift) >= INT32_MAX)
      --shift;
  std::optional<SmallVector<Line>> lines = fitAll(stairs.channels, [&](const Staircase &each) {
    return shift < 0 ? std::nullopt : each.fitMultiplyHigh(shift);
  });
  if (!lines)
    return nullptr;
  Type i32 = b.getI32Type();
  Value x = nudged(op, stairs, *lines);
  Value slope = byChannel(i32, [&](int64_t channel) { return lineOf(*lines, channel).slope; });
  Value addend = byChannel(
      i32, [&](int64_t channel) { return lineOf(*lines, channel).addend + (offset << shift); });
  x = MultiplyHighAddOp::create(b, i32, x, slope, addend);
  return arith::ShRSIOp::create(b, x, integer(shift));
}

/// Where nothing can overflow, one addition rounds the shift and adds the offset too.
Value Lowering::byPlainShift(graph::RescaleOp op, bool mayBeNegative, int64_t offset) {
  std::optional<ByChannel> shifts = constantByChannel(layer, op.getShift());
  Range counts = rangeOf(op.getShift());
  if (!shifts || rangeOf(op.getMultiplier()).least < 0 || counts.most >= 0 || counts.least < -29 ||
      rangeOf(op.getInput()).magnitude() >= 1 << 30)
    return nullptr;
  Type i32 = b.getI32Type();
  int64_t early = std::abs(offset) << -counts.least < 1 << 29 ? offset : 0;
  Value addend = byChannel(i32, [&](int64_t channel) {
    return std::ldexp(double(early) + 0.5, -int((*shifts)[channel]));
  });
  Value x = op.getInput();
  if (has(Meaning::MultiplyHighAdd, i32, lanes))
    x = MultiplyHighAddOp::create(b, i32, arith::ShLIOp::create(b, x, integer(1)),
                                  op.getMultiplier(), addend);
  else
    x = arith::AddIOp::create(b, RoundingMultiplyHighOp::create(b, i32, x, op.getMultiplier()),
                              addend);
  // A negative input may give a product of 0, which one less rounds the same.
  if (mayBeNegative)
    x = AddSignOp::create(b, i32, x, op.getInput());
  return plus(arith::ShRSIOp::create(
                  b, x, byChannel(i32, [&](int64_t channel) { return -(*shifts)[channel]; })),
              offset - early);
}

Value Lowering::exactly(graph::RescaleOp op, bool mayBeNegative) {
  Type i32 = b.getI32Type();
  Value x = op.getInput(), right = op.getShift();
  Range shifts = rangeOf(right);
  if (shifts.most > 0) {
    x = arith::ShLIOp::create(b, x, b.createOrFold<arith::MaxSIOp>(right, integer(0)));
    right = b.createOrFold<arith::MinSIOp>(right, integer(0));
  }
  x = RoundingMultiplyHighOp::create(b, i32, x, op.getMultiplier());
  if (shifts.least >= 0)
    return x;
  // One less moves a negative tie away from zero. Without a shift there are no ties.
  if (mayBeNegative)
    x = AddSignOp::create(b, i32, x, shifts.most < 0 ? x : arith::AndIOp::create(b, x, right));
  return RoundingShiftOp::create(b, i32, x, right);
}

void Lowering::lower(graph::RescaleOp op) {
  b.setInsertionPoint(op);
  Clamp clamp = Clamp::after(op, rangeOf(op));
  Range results = clamp.bounds + -clamp.offset;
  Type i32 = b.getI32Type();
  bool isCheapAsItIs = has(Meaning::RoundingMultiplyHigh, i32, lanes) &&
                       !floatSumOf(splitBias(layer, op.getInput()).first);
  bool hasIntegerForm = has(Meaning::MultiplyHighAdd, i32, lanes) &&
                        (results.least >= 0 || rangeOf(op.getInput()).least >= 0);
  // An integer model must not need the floating-point unit of a scalar core.
  bool hasFloatForm = lanes > 1 && has(Meaning::MultiplyAdd, b.getF32Type(), lanes);

  int64_t late = clamp.lateOffset(saturation(), /*offsetIsFree=*/true);
  Value moved;
  bool isSigned = results.least < 0 && rangeOf(op.getInput()).least < 0;
  auto attempt = [&](bool applies, bool isMirrored, auto formula) {
    if (applies && !moved && !isCheapAsItIs)
      if (std::optional<Stairs> stairs = findStairs(op, results, isMirrored)) {
        stairs->endsInBytes = clamp.last.getType().isInteger(8);
        moved = (this->*formula)(op, *stairs, clamp.offset - late);
      }
  };
  // Through a mask, choosing between two lines takes longer than mirroring one.
  attempt(hasFloatForm && isSigned && target.floatRegisterFile().hasMasks, true,
          &Lowering::byTwoLines);
  attempt(hasFloatForm && isSigned, false, &Lowering::byTwoLines);
  attempt(hasIntegerForm || hasFloatForm, isSigned,
          hasIntegerForm ? &Lowering::byMultiplyHigh : &Lowering::byFloat);
  // Its addend can be any float, so it may fit where a line in the low bits does not.
  attempt(hasFloatForm && !isSigned, false, &Lowering::byTwoLines);
  if (moved) {
    // A fitted formula is right only once it is clamped.
    clamp.range = {INT64_MIN / 2, INT64_MAX / 2};
  } else if (!has(Meaning::RoundingShift, i32, lanes)) {
    moved = byPlainShift(op, results.least < 0, clamp.offset - late);
  }
  if (!moved) {
    late = clamp.lateOffset(saturation(), /*offsetIsFree=*/false);
    moved = plus(exactly(op, results.least < 0), clamp.offset - late);
  }
  clamp.replace(b, moved, late, saturation());
}

/// A value that was narrowed without loss need not be widened again.
void Lowering::skipRoundTrip(Operation *extension) {
  auto narrowing = extension->getOperand(0).getDefiningOp<arith::TruncIOp>();
  if (!narrowing || narrowing.getIn().getType() != extension->getResult(0).getType())
    return;
  unsigned width = narrowing.getType().getIntOrFloatBitWidth();
  std::optional<Range> range = ranges.ofScalar(narrowing.getIn());
  if (range && range->isWithin(isa<arith::ExtSIOp>(extension) ? Range::ofSigned(width)
                                                              : Range::ofUnsigned(width)))
    extension->getResult(0).replaceAllUsesWith(narrowing.getIn());
}

/// An offset that follows a lookup costs nothing in the table.
static void foldIntoTable(arith::AddIOp sum) {
  auto lookup = sum.getLhs().getDefiningOp<graph::LookupOp>();
  APInt offset;
  if (!lookup || !lookup->hasOneUse() || !matchPattern(sum.getRhs(), m_ConstantInt(&offset)))
    return;
  lookup.setTableAttr(
      cast<DenseIntElementsAttr>(lookup.getTable())
          .mapValues(sum.getType(), [&](const APInt &entry) { return entry + offset; }));
  sum.replaceAllUsesWith(lookup.getResult());
}

void Lowering::run() {
  // Last first, so that the ranges that each needs are still those of its own operands.
  SmallVector<Operation *> ops;
  layer.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    if (auto rescale = dyn_cast<graph::RescaleOp>(op)) {
      lower(rescale);
    } else if (isa<arith::ShRSIOp>(op) && op->getResult(0).getType().isInteger(32)) {
      Value shifted = op->getResult(0);
      Clamp clamp = Clamp::after(shifted, rangeOf(shifted));
      if (clamp.last == shifted)
        continue;
      b.setInsertionPointAfter(op);
      int64_t late = clamp.lateOffset(saturation(), /*offsetIsFree=*/false);
      clamp.replace(b, plus(shifted, clamp.offset - late), late, saturation());
    }
  }
  for (Operation *op : ops)
    if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
      skipRoundTrip(op);
    else if (auto sum = dyn_cast<arith::AddIOp>(op))
      foldIntoTable(sum);
}

std::unique_ptr<Pass> schedule::createLowerRescalesPass(const targets::Target &target) {
  return makePass("lower-rescales", [&target](ModuleOp module) {
    Ranges ranges(module);
    module.walk([&](LayerOp layer) { Lowering(layer, ranges, target).run(); });
    // Only now, or a new value could take the address, and so the range, of an erased one.
    module.walk(trimEpilogue);
  });
}
