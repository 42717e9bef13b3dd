#include "schedule/tiles/Weave.h"

#include "graph/Blobs.h"
#include "graph/Tensor.h"
#include "schedule/Passes.h"
#include "schedule/View.h"
#include "support/Pass.h"
#include "targets/IsaDialect.h"

#include <numeric>

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

static bool variesByChannel(Value view) { return stridesOf(view).back() != 0; }

int64_t schedule::weaveFor(LayerOp layer, const targets::Instruction &dotProduct,
                           const targets::Target &target) {
  auto canBeReordered = [](Value extra) {
    return !variesByChannel(extra) || baseOf(extra).getDefiningOp<ConstantOp>();
  };
  bool gains = layer.getKind() == Kind::Depthwise
                   ? targets::groupOf(dotProduct) > 1
                   : graph::byteWidth(graph::elementTypeOf(layer.getOutput())) < 4;
  if (!gains || !spansBlocks(dotProduct.type.lanes, target) ||
      !llvm::all_of(layer.getExtras(), canBeReordered))
    return 0;
  return target.floatRegisterFile().blockBits / 32;
}

int64_t schedule::mostStrandsFor(LayerOp layer, int64_t group, const targets::Target &target) {
  if (layer.getKind() == Kind::Depthwise)
    return std::max<int64_t>(group, 2);
  // All strands go through the epilogue together.
  bool makesBytes = graph::byteWidth(graph::elementTypeOf(layer.getOutput())) == 1;
  return makesBytes && target.floatRegisters() > 16 ? 4 : 2;
}

int64_t schedule::vectorsOfPanel(LayerOp layer, TileAttr tile, int64_t channels) {
  int64_t vectors = llvm::divideCeil(channels, tile.getLanes());
  // Interleaving three vectors of bytes takes far longer than four woven ones.
  return vectors + (layer.getKind() == Kind::Depthwise && tile.getWeave() > 0 &&
                    tile.getStrands() == 4 && vectors % 4 == 3);
}

int64_t schedule::strandsOf(TileAttr tile, int64_t vectors) {
  return tile.getWeave() == 0 ? 1 : std::gcd(tile.getStrands(), vectors);
}

int64_t schedule::wovenPlaceOf(int64_t channel, int64_t lanes, int64_t block, int64_t strands) {
  int64_t within = channel % (strands * lanes);
  return channel - within + within / block % strands * lanes + within / (strands * block) * block +
         within % block;
}

/// A copy of a view of a constant, with each channel at its place among `padded` ones.
static View reorder(ImplicitLocOpBuilder &builder, View view, ShapeRef places, int64_t padded) {
  Shape stored = view.distinctShape();
  stored.back() = view.shape.back() = padded;
  graph::Tensor source(view.base.getDefiningOp<ConstantOp>().getValue());
  graph::Tensor result(stored, source.elementType());
  int64_t width = graph::byteWidth(source.elementType());
  char *out = result.bytes().data();
  forEachIndex(ShapeRef(stored).drop_back(), [&](ShapeRef index) {
    const char *in = source.bytes().data() + view.offset * width;
    for (auto [i, stride] : llvm::zip(index, view.strides))
      in += i * stride * width;
    for (int64_t place : places) {
      std::copy_n(in, width, out + place * width);
      in += view.strides.back() * width;
    }
    out += padded * width;
  });
  return View::constant(builder, result).broadcast(view.shape);
}

static void weaveConstants(LayerOp layer) {
  TileAttr tile = layer.getTileAttr();
  if (tile.getWeave() == 0)
    return;
  Shape places;
  int64_t padded = 0;
  for (int64_t first = 0; first < layer.getChannels(); first += tile.getChannels()) {
    int64_t channels = std::min(tile.getChannels(), layer.getChannels() - first),
            vectors = vectorsOfPanel(layer, tile, channels);
    for (int64_t channel : llvm::seq(channels))
      places.push_back(first + wovenPlaceOf(channel, tile.getLanes(), tile.getWeave(),
                                            strandsOf(tile, vectors)));
    padded = first + vectors * tile.getLanes();
  }
  ImplicitLocOpBuilder builder(layer.getLoc(), layer);
  for (OpOperand &operand : layer->getOpOperands().drop_front().drop_back()) {
    Value given = operand.get();
    if (!variesByChannel(given))
      continue;
    View view = reorder(builder, View::of(given), places, padded);
    // An extra keeps the output's shape.
    if (operand.getOperandNumber() >= layer.getInputs().size())
      view.shape.back() = layer.getChannels();
    operand.set(view.materialize(builder));
    eraseIfUnused(given);
  }
}

std::unique_ptr<Pass> schedule::createWeaveConstantsPass() {
  return makePass("weave-constants", [](ModuleOp module) {
    module.walk(weaveConstants);
    graph::releaseUnusedBlobs(module);
  });
}
