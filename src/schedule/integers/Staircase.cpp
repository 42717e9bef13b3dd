#include "schedule/integers/Staircase.h"

#include <cmath>

using namespace aotc;
using namespace aotc::schedule;

int64_t Staircase::at(int64_t x) const {
  return std::clamp<int64_t>(graph::rescale(x, factor.multiplier, factor.shift), clamp.least,
                             clamp.most);
}

std::optional<Staircase> Staircase::of(graph::FixedPoint factor, Range inputs, Range clamp) {
  constexpr int64_t mostSteps = 1024;
  if (factor.multiplier < 0 || factor.shift > 30 ||
      inputs.magnitude() > INT32_MAX >> std::max(factor.shift, 0))
    return std::nullopt;
  Staircase stairs(factor, clamp);
  int64_t x = inputs.least, y = stairs.at(x), top = stairs.at(inputs.most);
  if (top - y > mostSteps)
    return std::nullopt;
  stairs.corners.emplace_back(x, y);
  while (y < top) {
    // The two roundings move a step by at most half an output, and mostly by one input.
    x = int64_t(std::clamp<double>((y + 0.5) / stairs.slope(), x, inputs.most));
    while (stairs.at(x) > y)
      --x;
    while (stairs.at(x + 1) == y)
      ++x;
    stairs.corners.emplace_back(x, y);
    y = stairs.at(++x);
    stairs.corners.emplace_back(x, y);
  }
  stairs.corners.emplace_back(inputs.most, top);
  return stairs;
}

bool Staircase::isOdd() const {
  return llvm::all_of(corners, [&](auto corner) {
    int64_t mirrored = -int64_t(graph::rescale(-corner.first, factor.multiplier, factor.shift));
    return std::min(mirrored, clamp.most) == corner.second;
  });
}

double Staircase::steepestSlope() const {
  return 0.5 / double(corners.back().first - corners.front().first + 1);
}

std::pair<double, double> Staircase::heightsFor(llvm::ArrayRef<Corner> some, double slope) const {
  // The clamp hides the outer steps.
  double low = -INFINITY, high = INFINITY;
  for (auto [x, y] : some) {
    if (y > clamp.least)
      low = std::max(low, y - x * slope);
    if (y < clamp.most)
      high = std::min(high, y + 1 - x * slope);
  }
  if (std::isinf(low))
    low = std::isinf(high) ? 0 : high - 1;
  return {low, std::min(high, low + 1)};
}

std::optional<Line> Staircase::fit(const Formula &formula, double slope) const {
  auto [low, high] = heightsFor(corners, slope);
  if (low >= high)
    return std::nullopt;

  // The addend alone is too coarse, but sums of it and of nudges come near any height.
  constexpr int attempts = 1 << 17;
  constexpr double mostNudge = 1 << 22;
  double height = (low + high) / 2 - formula.rounding;
  double centre = formula.origin + (std::abs(corners[1].first) > mostNudge ? -corners[1].first : 0);
  auto nearest = std::llround((height - centre * slope) / formula.unit);
  for (int attempt = 0; attempt < attempts; ++attempt) {
    int64_t addend = nearest + (attempt % 2 ? -1 : 1) * ((attempt + 1) / 2);
    double rest = height - addend * formula.unit;
    double nudge = std::clamp(slope == 0 ? 0 : std::round(rest / slope), centre - mostNudge,
                              centre + mostNudge);
    Line line{slope, int64_t(nudge), addend};
    if (std::abs(nudge * slope - rest) < (high - low) / 2 &&
        llvm::all_of(corners, [&](auto corner) {
          std::optional<int64_t> y = llvm::isInt<32>(corner.first + line.nudge)
                                         ? formula.evaluate(line, corner.first + line.nudge)
                                         : std::nullopt;
          return y && std::clamp(*y, clamp.least, clamp.most) == corner.second;
        }))
      return line;
  }
  return std::nullopt;
}

std::array<float, 4> Staircase::floatSlopes() const {
  auto nearest = float(slope());
  float towards = nearest < slope() ? INFINITY : 0, away = nearest < slope() ? 0 : INFINITY;
  return {nearest, std::nextafter(nearest, towards), std::nextafter(nearest, away),
          float(steepestSlope())};
}

std::optional<Line> Staircase::fitFloat(bool takesBits) const {
  // Around the shifter, neighbouring floats are neighbouring integers.
  int64_t toBits = takesBits ? shifterBits - int64_t(floatShifter) : 0;
  auto evaluate = [&](const Line &line, int64_t x) -> std::optional<int64_t> {
    if (takesBits && !llvm::isUInt<31>(x + toBits))
      return std::nullopt;
    float input = takesBits ? std::bit_cast<float>(int32_t(x + toBits)) : float(x);
    float shifted = std::fma(input, float(line.slope), float(floatShifter + double(line.addend)));
    // Only a positive float's bits rise with it.
    if (!(shifted > 0 && shifted < 0x1p60F))
      return std::nullopt;
    return std::bit_cast<int32_t>(shifted) - shifterBits;
  };
  for (float candidate : floatSlopes())
    if (std::optional<Line> line = fit({1, 0.5, evaluate, takesBits ? floatShifter : 0}, candidate))
      return Line{line->slope, line->nudge + toBits, line->addend};
  return std::nullopt;
}

std::optional<float> Staircase::fitAddend(llvm::ArrayRef<Corner> some, float slope,
                                          bool isBelow) const {
  auto [low, high] = heightsFor(some, slope);
  // Rounding the line to a float moves each step by up to this, for better or worse.
  constexpr double noise = 0x1p-17;
  if (low >= high + 2 * noise)
    return std::nullopt;
  // Each corner that is wrong tells which way to go.
  double least = low - noise, most = high + noise;
  for (int round = 0; round < 12; ++round) {
    double height = (least + most) / 2;
    auto addend = float(isBelow ? height - 1 : height);
    bool isLow = false, isHigh = false;
    for (auto [x, y] : some) {
      float line = std::fma(float(x), slope, addend);
      // The caller needs room to add a zero point.
      if (!(std::abs(line) < 0x1p30F))
        return std::nullopt;
      int64_t found = std::clamp<int64_t>(int64_t(line), clamp.least, clamp.most);
      isLow |= found < y;
      isHigh |= found > y;
    }
    if (isLow == isHigh)
      return isLow ? std::nullopt : std::optional(addend);
    (isLow ? least : most) = height;
  }
  return std::nullopt;
}

std::optional<TwoLines> Staircase::fitTwoLines() const {
  // Zero is on both sides, since a float sum may have either sign there.
  llvm::SmallVector<Corner, 0> below, above;
  if (corners.front().first <= 0 && corners.back().first >= 0)
    below = above = {{0, at(0)}};
  for (Corner corner : corners)
    (corner.first < 0 ? below : above).push_back(corner);
  for (float slope : floatSlopes())
    if (std::optional<float> first = fitAddend(below, slope, /*isBelow=*/true))
      if (std::optional<float> second = fitAddend(above, slope, /*isBelow=*/false))
        return TwoLines{slope, *first, *second};
  return std::nullopt;
}

std::optional<Line> Staircase::fitMultiplyHigh(int shift) const {
  auto evaluate = [&](const Line &line, int64_t x) -> std::optional<int64_t> {
    int64_t sum = ((x * int64_t(std::ldexp(line.slope, 32 + shift)) + (int64_t(1) << 31)) >> 32) +
                  line.addend;
    // The caller needs room to add a zero point.
    return llvm::isInt<31>(sum) ? std::optional(sum >> shift) : std::nullopt;
  };
  double exact = std::ldexp(slope(), 32 + shift), nearest = std::round(exact);
  for (double multiplier : {nearest, nearest + (nearest < exact ? 1 : -1),
                            std::floor(std::ldexp(steepestSlope(), 32 + shift))}) {
    if (multiplier < 0 || multiplier > INT32_MAX)
      continue;
    if (std::optional<Line> line = fit({std::ldexp(1, -shift), std::ldexp(0.5, -shift), evaluate},
                                       std::ldexp(multiplier, -32 - shift)))
      return Line{multiplier, line->nudge, line->addend};
  }
  return std::nullopt;
}
