// Winograd's inner product trades a multiplication for two additions:
//
//   x0 w0 + x1 w1  =  (x0 + w1) (x1 + w0)  -  x0 x1  -  w0 w1
//
// The last two terms are summed once for each pixel and for each channel. Where additions have
// pipes of their own, a pair of such steps and a plain one take as long as two plain ones.
//
// A sum of an input and a weight loses the digits of the smaller, so both are first balanced, by
// powers of two: the weights by their rows and columns, and each pixel's inputs by their largest.
// The error is then relative to that largest product, which is why the weights must be dense.
//
// Each piece of the depth is balanced by itself. Its first inputs are in pairs, and the others are
// single. A packed panel holds for each piece: the negated sum of each channel's `w0 w1`, each
// channel's scale, and then the weights of a pair and a single in turn. Each input's factor follows
// the last panel.

#ifndef AOTC_SCHEDULE_TILES_TRADING_H
#define AOTC_SCHEDULE_TILES_TRADING_H

#include "schedule/tiles/Filter.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// The steps of a packed piece.
enum TradedStep { TradedCorrections, TradedScales, TradedWeights };

/// How many times as fast the steps are. It would be 1.5, if loads took no room in the pipeline.
inline constexpr double tradingGain = 1.42;

inline int64_t tradedPairsIn(int64_t pieceDepth) { return pieceDepth / 3; }

/// A tile keeps no more of its balanced inputs on the stack than this.
inline constexpr int64_t mostBalancedInputs = 2048;

/// The depth of a piece, if a contraction can use `Method::Traded`, and otherwise 0.
int64_t tradedPieceFor(LayerOp layer, int64_t lanes, const targets::Target &target);

/// Roughly how many times as fast it makes a dense matmul of so many rows and channels.
double gainOfTrading(double rows, double channels, const targets::Target &target);

/// Packs a [depth, channels] `matrix` of `source`.
void packBalanced(const graph::Tensor &source, const View &matrix, const FilterLayout &layout,
                  char *bytes);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_TRADING_H
