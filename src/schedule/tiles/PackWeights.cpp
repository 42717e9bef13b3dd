// Stores each constant filter in the order that its kernel reads it.

#include "schedule/Passes.h"
#include "schedule/integers/Steering.h"
#include "schedule/tiles/Filter.h"
#include "schedule/tiles/Squeezing.h"
#include "schedule/tiles/Tiling.h"
#include "schedule/tiles/Trading.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

static Type storedType(Type given, Packing packing) {
  if (packing != Packing::Widened && !holdsPairs(packing))
    return given;
  return IntegerType::get(given.getContext(), packing == Packing::Nibbles ? 8 : 16);
}

/// What a weight adds to the element that holds it, alone or as the `isHigh` one of a pair.
template <typename Given>
static Given partOfElement(Given weight, Packing packing, bool isHigh) {
  int bits = packing == Packing::Nibbles ? 4 : 8;
  if (isHigh)
    return weight * (1 << bits);
  return holdsPairs(packing) && packing != Packing::Folded ? weight & ((1 << bits) - 1) : weight;
}

/// Packs one [depth, channels] `matrix` of `source` at `out`, which is zeroed.
template <typename Given, typename Stored>
static void packMatrix(const graph::Tensor &source, const View &matrix, const FilterLayout &layout,
                       char *bytes) {
  const Given *in = source.elements<Given>().data() + matrix.offset;
  auto *out = reinterpret_cast<Stored *>(bytes);
  int64_t lanes = layout.tile.getLanes();
  Packing packing = layout.tile.getPacking();
  int sharing = holdsPairs(packing) ? 2 : 1;
  for (int64_t first = 0; first < matrix.shape[1]; first += layout.tile.getChannels()) {
    int64_t channels = std::min(layout.tile.getChannels(), matrix.shape[1] - first);
    int64_t vectors = llvm::divideCeil(channels, lanes);
    for (int64_t step = 0; step < layout.steps; ++step, out += layout.stepSize(vectors))
      for (int64_t member = 0; member < layout.group; ++member) {
        std::optional<int64_t> depth = layout.depthOf(step, member);
        for (int64_t vector = 0; depth && vector < vectors; ++vector) {
          const Given *from = in + *depth * matrix.strides[0] + first + vector * lanes;
          Stored *to = out + vector / sharing * lanes * layout.group + member;
          for (int64_t lane = 0; lane < std::min(lanes, channels - vector * lanes); ++lane)
            to[lane * layout.group] +=
                partOfElement<int64_t>(from[lane], packing, vector % sharing);
        }
      }
  }
}

static void packSteeredMatrix(const graph::Tensor &source, const View &matrix,
                              const FilterLayout &layout, char *bytes) {
  const int8_t *in = source.elements<int8_t>().data() + matrix.offset;
  int64_t lanes = layout.tile.getLanes();
  for (int64_t first = 0; first < matrix.shape[1]; first += lanes) {
    SmallVector<std::array<int8_t, steeredGroup>> channels(lanes);
    for (int64_t step = 0; step < layout.steps; ++step, bytes += layout.stepSize(1)) {
      for (int64_t lane = 0; lane < std::min(lanes, matrix.shape[1] - first); ++lane)
        for (auto [member, weight] : llvm::enumerate(channels[lane]))
          weight = in[(step * steeredGroup + member) * matrix.strides[0] + first + lane];
      packSteered(channels, reinterpret_cast<uint8_t *>(bytes));
    }
  }
}

template <typename Element>
static void packColumns(const graph::Tensor &source, const View &matrix, const FilterLayout &layout,
                        char *bytes) {
  const Element *in = source.elements<Element>().data() + matrix.offset;
  auto *out = reinterpret_cast<Element *>(bytes);
  int64_t lanes = layout.tile.getLanes(), line = lanes * layout.group, depth = matrix.shape[0];
  for (int64_t row = 0; row < depth; ++row)
    for (int64_t channel = 0; channel < matrix.shape[1]; ++channel) {
      int64_t within = channel % line;
      out[channel / line * layout.columnSize() + row * line +
          (layout.group == 1 ? within : byteInColumn(within / lanes, within % lanes))] =
          in[row * matrix.strides[0] + channel];
    }
}

static void packInterleaved(const graph::Tensor &source, const View &matrix,
                            const FilterLayout &layout, char *bytes) {
  FilterLayout pairs = layout;
  pairs.group = 2;
  pairs.steps /= 2;
  packMatrix<int32_t, int32_t>(source, matrix, pairs, bytes);
}

/// Floats are moved as integers of their width.
static auto packerFor(Packing packing, int64_t givenBytes, int64_t storedBytes) {
  if (packing == Packing::Steered)
    return packSteeredMatrix;
  if (packing == Packing::Balanced)
    return packBalanced;
  if (packing == Packing::Interleaved)
    return packInterleaved;
  if (packing == Packing::Squeezed)
    return packSqueezed;
  if (packing == Packing::Columns)
    return givenBytes == 1 ? packColumns<int8_t> : packColumns<int32_t>;
  if (givenBytes == 1)
    return storedBytes == 1 ? packMatrix<int8_t, int8_t> : packMatrix<int8_t, int16_t>;
  if (givenBytes == 2)
    return packMatrix<int16_t, int16_t>;
  return givenBytes == 4 ? packMatrix<int32_t, int32_t> : packMatrix<int64_t, int64_t>;
}

static void pack(LayerOp layer) {
  Value unpacked = layer.getInputs()[1];
  View filter = View::of(unpacked);
  auto constant = filter.base.getDefiningOp<ConstantOp>();
  if (!constant || layer.isPacked())
    return;

  // Positions that share their filter go on sharing it.
  ShapeRef positions = ShapeRef(filter.shape).drop_back(2);
  Shape stored(ShapeRef(filter.distinctShape()).drop_back(2));
  TileAttr tile = layer.getTileAttr();
  FilterLayout layout(layer, tile);
  int64_t size = 0;
  for (const Run &run : panelRuns(filter.shape.back(), tile.getChannels()))
    size += run.count * layout.panelSize(llvm::divideCeil(run.size, tile.getLanes()));
  if (tile.getPacking() == Packing::Balanced)
    size += llvm::alignTo(layer.getDepth(), tile.getLanes());
  if (tile.getPacking() == Packing::Squeezed)
    size += tile.getLanes();
  Shape shape = stored;
  shape.push_back(size);

  graph::Tensor source(constant.getValue());
  graph::Tensor packed(shape, storedType(source.elementType(), tile.getPacking()));
  int64_t width = graph::byteWidth(packed.elementType());
  auto packer = packerFor(tile.getPacking(), graph::byteWidth(source.elementType()), width);
  char *out = packed.bytes().data();
  forEachMatrix(filter, [&](const View &matrix) {
    packer(source, matrix, layout, out);
    out += size * width;
  });

  ImplicitLocOpBuilder builder(layer.getLoc(), layer);
  Shape repeated(positions);
  repeated.push_back(size);
  layer.getInputsMutable()[1].set(
      View::constant(builder, packed).broadcast(repeated).materialize(builder));
  eraseIfUnused(unpacked);
}

std::unique_ptr<Pass> schedule::createPackWeightsPass() {
  return makePass("pack-weights", [](ModuleOp module) {
    module.walk([](LayerOp layer) {
      if (layer.hasFilter())
        pack(layer);
    });
    graph::releaseUnusedBlobs(module);
  });
}
