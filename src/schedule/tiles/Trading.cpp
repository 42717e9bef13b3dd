#include "schedule/tiles/Trading.h"

#include "schedule/tiles/Blocking.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Tiling.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// The largest input is brought to between 2 and 4. This size suits both inputs that are all alike,
/// and those with outliers.
constexpr double typicalWeight = 0.4;

namespace {

/// Some rows of a filter, as `factors[row] * weights[row][channel] * scales[channel]`.
struct BalancedPiece {
  BalancedPiece(const graph::Tensor &source, const View &matrix, int64_t first, int64_t most);

  /// Above all, each sum must depend on nearly all inputs, and to a like degree.
  bool suitsTrading() const;
  MutableArrayRef<float> row(int64_t number) {
    return MutableArrayRef(weights).slice(number * channels, channels);
  }

  int64_t depth, channels;
  std::vector<float> weights, factors, scales;
};

} // namespace

/// A power of two near `size`, but no less than `least`; 0 for 0.
static float powerNear(double size, double least) {
  return size == 0 ? 0 : float(std::exp2(std::round(std::log2(std::max(size, least)))));
}

static float inverseOrZero(float x) { return x == 0 ? 0 : 1 / x; }

BalancedPiece::BalancedPiece(const graph::Tensor &source, const View &matrix, int64_t first,
                             int64_t most)
    : depth(std::min(most, matrix.shape[0] - first)), channels(matrix.shape[1]),
      weights(depth * channels), factors(depth, 1), scales(channels) {
  const float *given = source.elements<float>().data() + matrix.offset;
  for (int64_t number : llvm::seq(depth))
    std::copy_n(given + (first + number) * matrix.strides[0], channels, row(number).begin());

  auto balanceChannels = [&] {
    std::vector<double> squares(channels);
    for (int64_t number : llvm::seq(depth)) {
      double inverse = inverseOrZero(factors[number]);
      for (auto [sum, weight] : llvm::zip(squares, row(number)))
        sum += inverse * inverse * weight * weight;
    }
    for (auto [scale, sum] : llvm::zip(scales, squares))
      scale = powerNear(std::sqrt(sum / double(depth)) / typicalWeight, 0x1p-80);
    return llvm::map_to_vector(scales, inverseOrZero);
  };
  auto inverses = balanceChannels();
  auto sizes = llvm::map_to_vector(llvm::seq(depth), [&](int64_t number) {
    double sum = 0;
    for (auto [weight, inverse] : llvm::zip(row(number), inverses))
      sum += double(weight) * weight * inverse * inverse;
    return std::sqrt(sum);
  });
  double largest = *llvm::max_element(sizes);
  for (auto [factor, size] : llvm::zip(factors, sizes))
    factor = size == 0 ? 0 : powerNear(size / largest, 0x1p-40);
  inverses = balanceChannels();

  for (int64_t number : llvm::seq(depth)) {
    // Products of inputs with a pattern in their signs would pile up, so half the pairs change
    // sign, with no period.
    if (number % 2 == 0 && std::fmod(double(number) / 2 * std::numbers::phi, 1) < 0.5)
      factors[number] *= -1;
    double ofRow = inverseOrZero(factors[number]);
    for (auto [weight, inverse] : llvm::zip(row(number), inverses))
      weight = float(ofRow * inverse * weight);
  }
}

bool BalancedPiece::suitsTrading() const {
  // A product by whole numbers may be meant to be exact.
  if (llvm::all_of(weights, [](float weight) { return std::fmod(weight, 0x1p-11F) == 0; }))
    return false;
  // Inputs that training has given up on are mostly zeros, and better skipped.
  if (llvm::count_if(factors, [](float factor) { return std::abs(factor) < 0x1p-20F; }) > depth / 8)
    return false;
  std::vector<int> tiny(channels);
  int64_t small = 0, rows = 0, columns = channels - llvm::count(scales, 0);
  for (auto [number, factor] : llvm::enumerate(factors)) {
    if (factor == 0)
      continue;
    ++rows;
    for (auto [count, weight] : llvm::zip(tiny, ArrayRef(weights).drop_front(number * channels))) {
      if (!std::isfinite(weight))
        return false;
      count += std::abs(weight) < 0x1p-11F;
      small += std::abs(weight) < typicalWeight / 11;
    }
  }
  for (auto [count, scale] : llvm::zip(tiny, scales))
    if (!std::isfinite(scale) || (scale != 0 && count > rows / 4))
      return false;
  return small - rows * (channels - columns) <= rows * columns / 3;
}

static bool canTrade(double usesOfEachWeight, const targets::Target &target) {
  // With fewer, fetching the weights takes longer than multiplying by them.
  constexpr int64_t leastUses = 8;
  return hasSparePipes(target) && usesOfEachWeight >= leastUses;
}

double schedule::gainOfTrading(double rows, double channels, const targets::Target &target) {
  // Balancing the inputs takes about as long as so many more channels.
  constexpr double balancing = 24;
  return canTrade(rows, target) ? std::max(1.0, tradingGain * channels / (channels + balancing))
                                : 1;
}

int64_t schedule::tradedPieceFor(LayerOp layer, int64_t lanes, const targets::Target &target) {
  // So deep a piece leaves room for enough pixels to share each weight.
  constexpr int64_t leastPixels = 7;
  View filter = View::of(layer.getInputs()[1]);
  auto constant = filter.base.getDefiningOp<ConstantOp>();
  if (!canTrade(usesOfEachWeight(layer), target) || !constant ||
      !graph::elementTypeOf(constant).isF32() || !layer.getValueType().isF32() ||
      layer.getDepth() < lanes || !isPointwise(layer))
    return 0;

  int64_t vectors = llvm::divideCeil(layer.getDepth(), lanes);
  int64_t pieces = llvm::divideCeil(vectors, mostBalancedInputs / leastPixels / lanes);
  int64_t piece = lanes * llvm::divideCeil(vectors, pieces);
  if (pieces > 1 && !canGoInPieces(layer))
    return 0;
  graph::Tensor source(constant.getValue());
  bool isSuited = true;
  forEachMatrix(filter, [&](const View &matrix) {
    for (int64_t first = 0; isSuited && first < layer.getDepth(); first += piece)
      isSuited = BalancedPiece(source, matrix, first, piece).suitsTrading();
  });
  return isSuited ? piece : 0;
}

void schedule::packBalanced(const graph::Tensor &source, const View &matrix,
                            const FilterLayout &layout, char *bytes) {
  TileAttr tile = layout.tile;
  auto *out = reinterpret_cast<float *>(bytes);
  int64_t channels = matrix.shape[1], step = 0;
  auto putStep = [&](ArrayRef<float> values) {
    for (int64_t first = 0; first < channels; first += tile.getChannels()) {
      int64_t count = std::min(tile.getChannels(), channels - first);
      llvm::copy(values.slice(first, count),
                 out + first * layout.steps + step * llvm::alignTo(count, tile.getLanes()));
    }
    ++step;
  };
  for (int64_t first = 0; first < matrix.shape[0]; first += tile.getStretch()) {
    BalancedPiece piece(source, matrix, first, tile.getStretch());
    int64_t pairs = tradedPairsIn(piece.depth);
    std::vector<double> corrections(channels);
    for (int64_t pair : llvm::seq(pairs))
      for (auto [sum, w0, w1] :
           llvm::zip(corrections, piece.row(2 * pair), piece.row(2 * pair + 1)))
        sum -= double(w0) * w1;
    putStep(std::vector<float>(corrections.begin(), corrections.end()));
    putStep(piece.scales);
    for (int64_t pair : llvm::seq(pairs))
      for (int64_t number : {2 * pair, 2 * pair + 1, 2 * pairs + pair})
        putStep(piece.row(number));
    for (int64_t number : llvm::seq(3 * pairs, piece.depth))
      putStep(piece.row(number));
    llvm::copy(piece.factors,
               out + llvm::alignTo(channels, tile.getLanes()) * layout.steps + first);
  }
}
