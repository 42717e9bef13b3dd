#include "schedule/tiles/Weave.h"

#include "graph/Blobs.h"
#include "graph/Tensor.h"
#include "schedule/Passes.h"
#include "schedule/View.h"
#include "support/Pass.h"
#include "targets/IsaDialect.h"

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
                   ? targets::groupOf(dotProduct) == 2
                   : graph::byteWidth(graph::elementTypeOf(layer.getOutput())) < 4;
  if (!gains || !spansBlocks(dotProduct.type.lanes, target) ||
      !llvm::all_of(layer.getExtras(), canBeReordered))
    return 0;
  return target.floatRegisterFile().blockBits / 32;
}

int64_t schedule::wovenPlaceOf(int64_t channel, TileAttr tile) {
  int64_t lanes = tile.getLanes(), block = tile.getWeave(), within = channel % (2 * lanes);
  return channel - within + within / block % 2 * lanes + within / (2 * block) * block +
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
    if (isWoven(tile, std::min(tile.getChannels(), rest)))
      place = wovenPlaceOf(place, tile);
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
