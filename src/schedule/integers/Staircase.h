// A rescaled and clamped sum is a staircase of a few hundred steps. Any monotone formula that is
// right at the corners of the steps is right everywhere, so cheap ones can be searched for.

#ifndef AOTC_SCHEDULE_INTEGERS_STAIRCASE_H
#define AOTC_SCHEDULE_INTEGERS_STAIRCASE_H

#include "graph/Quantized.h"
#include "schedule/integers/Ranges.h"

#include <bit>

namespace aotc::schedule {

/// A formula's constants for one channel. Each formula first adds `nudge` to its input.
struct Line {
  double slope;
  int64_t nudge, addend;
};

/// The reference rounds away from zero, so the steps of negative inputs are on a line of their own.
struct TwoLines {
  float slope, below, above;
};

class Staircase {
public:
  /// Nothing if there are too many steps, or if the rescaling may wrap.
  static std::optional<Staircase> of(graph::FixedPoint factor, Range inputs, Range clamp);

  /// Whether negated inputs would give the negated results.
  bool isOdd() const;

  /// In the low bits of `fma(float(x + nudge), slope, floatShifter + addend)`.
  /// With `takesBits` nothing is converted: the float is the one whose bits are `x + nudge`.
  std::optional<Line> fitFloat(bool takesBits) const;
  static constexpr float floatShifter = 0x1.8p23F;
  static constexpr auto shifterBits = std::bit_cast<int32_t>(floatShifter);

  /// As `fma(float(x), slope, x < 0 ? below : above)`, truncated.
  std::optional<TwoLines> fitTwoLines() const;

  /// As `multiply_high_add(x + nudge, slope, addend) >> shift`, where `slope` is an i32.
  std::optional<Line> fitMultiplyHigh(int shift) const;

  double slope() const { return std::ldexp(factor.multiplier, factor.shift - 31); }

private:
  /// A formula is `floor((x + nudge) * slope + addend * unit + rounding)` but for its own
  /// roundings. `evaluate` includes those, and gives nothing where the formula overflows.
  struct Formula {
    double unit, rounding;
    llvm::function_ref<std::optional<int64_t>(const Line &, int64_t x)> evaluate;
    /// What `x + nudge` should be near.
    double origin = 0;
  };

  Staircase(graph::FixedPoint factor, Range clamp) : factor(factor), clamp(clamp) {}
  int64_t at(int64_t x) const;
  using Corner = std::pair<int64_t, int64_t>;
  /// The heights at x = 0 between which a line passes through the steps at `some` corners.
  std::pair<double, double> heightsFor(llvm::ArrayRef<Corner> some, double slope) const;
  std::optional<float> fitAddend(llvm::ArrayRef<Corner> some, float slope, bool isBelow) const;
  /// The floats that are worth trying, the best first.
  std::array<float, 4> floatSlopes() const;
  std::optional<Line> fit(const Formula &formula, double slope) const;
  /// A slope that may serve where the true one is too small for a formula to express.
  double steepestSlope() const;

  graph::FixedPoint factor;
  Range clamp;
  /// Inputs and results, in order: both ends, and both sides of each step.
  llvm::SmallVector<Corner, 0> corners;
};

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_INTEGERS_STAIRCASE_H
