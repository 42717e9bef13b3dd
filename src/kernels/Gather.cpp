// Gather: whole vectors where a pixel's channels share their index, and otherwise lane by lane.

#include "kernels/Kernel.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

/// Moves `table` to the choice that `indices` points at.
static Cursor choose(Kernel &kernel, const Cursor &table, const Cursor &indices) {
  auto convert = [&](Value value, Type type) {
    return convertScalarToDtype(kernel, kernel.getLoc(), value, type, /*isUnsignedCast=*/false);
  };
  Type wide = kernel.getI64Type();
  Value index = kernel.clamp(convert(kernel.loadScalar(indices), wide),
                             arith::ConstantIntOp::create(kernel, wide, 0),
                             arith::ConstantIntOp::create(kernel, wide, table.shape.back() - 1));
  return kernel.advance(table, convert(index, kernel.indexType()), table.strides.back());
}

Values kernels::computeGather(Kernel &kernel, const Tile &tile) {
  Cursor table = kernel.atTile(kernel.inputs[0], tile);
  Cursor indices = kernel.atTile(kernel.inputs[1], tile);
  int64_t tableStride = table.strides[kernel.channelDimension()];
  int64_t indexStride = indices.strides.back();

  return llvm::map_to_vector(llvm::seq(tile.size()), [&](int64_t value) {
    Cursor choices = kernel.atValue(table, tile, value);
    Cursor index = kernel.atValue(indices, tile, value);
    int64_t count = kernel.lanesIn(tile, value % tile.vectors);
    if (indexStride == 0)
      return kernel.load(choose(kernel, choices, index), tableStride, count);
    Values scalars;
    for (int64_t lane = 0; lane < count; ++lane)
      scalars.push_back(
          kernel.loadScalar(choose(kernel, kernel.advance(choices, lane * tableStride),
                                   kernel.advance(index, lane * indexStride))));
    return kernel.assemble(table.element, scalars);
  });
}
