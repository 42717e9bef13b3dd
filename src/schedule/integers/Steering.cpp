#include "schedule/integers/Steering.h"

#include "llvm/ADT/Sequence.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

using namespace aotc;
using namespace aotc::schedule;

constexpr int groupSize = steeredGroup / 2, firstFour = (1 << groupSize) - 1;

/// The inputs of one group, as bits, if neither it nor the other can overflow.
static std::optional<unsigned> findGroup(const std::array<int8_t, steeredGroup> &weights) {
  constexpr int mostSum = INT16_MIN / INT8_MIN;
  for (unsigned group = firstFour; group < 1 << (steeredGroup - 1); ++group) {
    if (std::popcount(group) != groupSize)
      continue;
    std::array<int, 2> sums = {};
    for (int input : llvm::seq(steeredGroup))
      sums[group >> input & 1] += std::abs(weights[input]);
    if (std::ranges::max(sums) <= mostSum)
      return group;
  }
  return std::nullopt;
}

void schedule::packSteered(llvm::ArrayRef<std::array<int8_t, steeredGroup>> channels,
                           uint8_t *step) {
  size_t partSize = groupSize * channels.size();
  bool overflows = false;
  for (auto [lane, weights] : llvm::enumerate(channels)) {
    std::optional<unsigned> group = findGroup(weights);
    overflows |= !group;
    std::array<int, 2> counts = {};
    for (int input : llvm::seq(steeredGroup)) {
      // Each group is one i16 of the lane, and has a pair of its members in each half of the step.
      int word = group.value_or(firstFour) >> input & 1, member = counts[word]++;
      uint8_t *place = step + member / 2 * partSize + groupSize * lane + 2 * word + member % 2;
      place[FirstIndices * partSize] = 2 * input + (weights[input] >= 0);
      place[FirstWeights * partSize] = std::abs(weights[input]);
    }
  }
  if (overflows)
    for (size_t part : {FirstIndices, FirstWeights})
      std::swap(step[part * partSize], step[part * partSize + 1]);
}
