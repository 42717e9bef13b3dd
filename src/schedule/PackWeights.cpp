// Stores each constant filter in the order that its kernel reads it.

#include "graph/Tensor.h"
#include "schedule/Passes.h"
#include "schedule/Tiling.h"
#include "schedule/View.h"
#include "support/Pass.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

/// Packs one [depth, channels] `matrix` of `source` at `out`, which is zeroed.
static void packMatrix(const graph::Tensor &source, const View &matrix, TileAttr tile, char *out) {
  int64_t width = graph::byteWidth(source.elementType());
  const char *in = source.bytes().data() + matrix.offset * width;
  for (const Run &run : panelRuns(matrix.shape[1], tile.getChannels()))
    for (int64_t panel = 0; panel < run.count; ++panel)
      for (int64_t row = 0; row < matrix.shape[0]; ++row) {
        std::memcpy(out, in + (row * matrix.strides[0] + run.start + panel * run.size) * width,
                    run.size * width);
        out += llvm::alignTo(run.size, tile.getLanes()) * width;
      }
}

static void pack(LayerOp layer) {
  Value unpacked = layer.getInputs()[1];
  View filter = View::of(unpacked);
  auto constant = filter.base.getDefiningOp<ConstantOp>();
  if (!constant || layer.isPacked())
    return;

  // Positions that share their filter go on sharing it.
  ShapeRef positions = ShapeRef(filter.shape).drop_back(2);
  Shape stored(positions);
  for (auto [size, stride] : llvm::zip(stored, filter.strides))
    size = stride == 0 ? 1 : size;
  TileAttr tile = layer.getTileAttr();
  int64_t size = layer.getDepth() * llvm::alignTo(layer.getChannels(), tile.getLanes());
  Shape shape = stored;
  shape.push_back(size);

  graph::Tensor source(constant.getValue()), packed(shape, source.elementType());
  char *out = packed.bytes().data();
  forEachIndex(stored, [&](ShapeRef index) {
    View matrix = filter;
    for (int64_t i : index)
      matrix = matrix.slice(0, i, 1).erase(0);
    packMatrix(source, matrix, tile, out);
    out += size * graph::byteWidth(source.elementType());
  });

  ImplicitLocOpBuilder builder(layer.getLoc(), layer);
  Value base = ConstantOp::create(builder, MemRefType::get(shape, source.elementType()),
                                  packed.toAttribute());
  Shape repeated(positions);
  repeated.push_back(size);
  layer.getInputsMutable()[1].set(
      View::dense(base, shape).broadcast(repeated).materialize(builder));
  if (unpacked.use_empty())
    unpacked.getDefiningOp()->erase();
  if (constant->use_empty())
    constant.erase();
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
