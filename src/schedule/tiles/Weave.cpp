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

int64_t schedule::strandsOf(TileAttr tile, int64_t channels) {
  if (tile.getWeave() == 0 || channels % tile.getLanes() != 0)
    return 1;
  return std::gcd(tile.getStrands(), channels / tile.getLanes());
}

int64_t schedule::wovenPlaceOf(int64_t channel, int64_t lanes, int64_t block, int64_t strands) {
  int64_t within = channel % (strands * lanes);
  return channel - within + within / block % strands * lanes + within / (strands * block) * block +
         within % block;
}

/// Replaces a view of a constant by one with each channel at its place in `places`.
static void reorder(OpOperand &operand, ShapeRef places) {
  Value given = operand.get();
  View view = View::of(given);
  Shape stored = view.distinctShape();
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
    out += places.size() * width;
  });
  ImplicitLocOpBuilder builder(operand.getOwner()->getLoc(), operand.getOwner());
  operand.set(View::constant(builder, result).broadcast(view.shape).materialize(builder));
  eraseIfUnused(given);
}

static void weaveConstants(LayerOp layer) {
  TileAttr tile = layer.getTileAttr();
  if (tile.getWeave() == 0)
    return;
  Shape places = llvm::to_vector(llvm::seq(layer.getChannels()));
  for (int64_t &place : places) {
    int64_t rest = layer.getChannels() - int64_t(llvm::alignDown(place, tile.getChannels()));
    int64_t first = layer.getChannels() - rest;
    place = first + wovenPlaceOf(place - first, tile.getLanes(), tile.getWeave(),
                                 strandsOf(tile, std::min(tile.getChannels(), rest)));
  }
  for (OpOperand &operand : layer->getOpOperands().drop_front().drop_back())
    if (variesByChannel(operand.get()))
      reorder(operand, places);
}

std::unique_ptr<Pass> schedule::createWeaveConstantsPass() {
  return makePass("weave-constants", [](ModuleOp module) {
    module.walk(weaveConstants);
    graph::releaseUnusedBlobs(module);
  });
}
