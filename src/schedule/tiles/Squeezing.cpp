#include "schedule/tiles/Squeezing.h"

#include "graph/Batch.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Tiling.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

constexpr uint32_t signBit = 1U << 31, exponentBits = 0xFFU << 23;

static ArrayRef<uint32_t> rowOf(const graph::Tensor &source, const View &matrix, int64_t row) {
  return source.elements<uint32_t>().slice(matrix.offset + row * matrix.strides[0],
                                           matrix.shape[1]);
}

/// The least and the largest, in their place in a float.
static std::pair<uint32_t, uint32_t> exponentsOf(const graph::Tensor &source, const View &matrix) {
  uint32_t least = exponentBits, most = 0;
  for (int64_t row : llvm::seq(matrix.shape[0]))
    for (uint32_t weight : rowOf(source, matrix, row)) {
      least = std::min(least, weight & exponentBits);
      most = std::max(most, weight & exponentBits);
    }
  return {least, most};
}

bool schedule::canSqueeze(LayerOp layer, const targets::Target &target) {
  View filter = View::of(layer.getInputs()[1]);
  auto constant = filter.base.getDefiningOp<ConstantOp>();
  // Each vector takes five instructions, and has about two cycles for them.
  if (!hasLineWideVectors(target) || target.tuning().multiplyAddsPerCycle < 2 || !constant ||
      !graph::elementTypeOf(constant).isF32() || layer.getRows() * layer.getPixels() > 1 ||
      graph::runTimeBatchOf(layer) || !isPointwise(layer) || layer.getDepth() <= carriers ||
      layer.getChannels() < target.floatLanes())
    return false;
  bool fits = true;
  forEachMatrix(filter, [&](const View &matrix) {
    auto [least, most] = exponentsOf(graph::Tensor(constant.getValue()), matrix);
    fits &= most - least <= squeezedMask;
  });
  return fits;
}

void schedule::packSqueezed(const graph::Tensor &source, const View &matrix,
                            const FilterLayout &layout, char *bytes) {
  auto *out = reinterpret_cast<uint32_t *>(bytes);
  uint32_t least = exponentsOf(source, matrix).first;
  int64_t channels = matrix.shape[1], panel = layout.tile.getChannels();
  for (int64_t first = 0; first < channels; first += panel) {
    int64_t count = std::min(panel, channels - first),
            stride = llvm::alignTo(count, layout.tile.getLanes());
    for (int64_t row : llvm::seq(matrix.shape[0])) {
      bool isCarried = row % (carriers + 1) == carriers;
      for (auto [channel, weight] :
           llvm::enumerate(rowOf(source, matrix, row).slice(first, count))) {
        uint32_t word = (weight & signBit) | ((weight & ~signBit) - least) << spareBits;
        if (!isCarried)
          out[channel] = word;
        for (int back = 1; isCarried && back <= carriers; ++back, word <<= spareBits)
          (out - back * stride)[channel] |= word >> (32 - spareBits);
      }
      out += isCarried ? 0 : stride;
    }
  }
  *out = least;
}
