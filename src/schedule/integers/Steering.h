// Sums in 16 bits for weights of a full 8 bits, where a byte multiplier has no wider ones.
//
// Four products fit an i16 if the input is a signed byte, and the weights are unsigned and add up
// to 256 at most. So each input is stored beside its complement, which stands in for its negative.
// A step has eight inputs, and for each channel a lookup steers them, or their complements, into
// two such groups of four. Nearly all steps have a way to do that. In the others, each pair of
// products is widened by itself.

#ifndef AOTC_SCHEDULE_INTEGERS_STEERING_H
#define AOTC_SCHEDULE_INTEGERS_STEERING_H

#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <cstdint>

namespace aotc::schedule {

/// The inputs of a step. It multiplies them in two halves, with four bytes for each channel.
inline constexpr int64_t steeredGroup = 8;
/// How long a step takes beside four plain ones: seven instructions for eight, and fewer multiply.
inline constexpr double steeredShare = 0.8;

/// A packed step is a vector of each of these. Its groups overflow if the first index of all is
/// above the second.
enum SteeredPart { FirstIndices, SecondIndices, FirstWeights, SecondWeights, SteeredParts };

/// Packs one step, given the weights of each of a vector's channels.
void packSteered(llvm::ArrayRef<std::array<int8_t, steeredGroup>> channels, uint8_t *step);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_INTEGERS_STEERING_H
