#include "kernels/layers/Taps.h"

#include "schedule/tiles/CostModel.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::Packing;

constexpr int64_t packedAlignment = 16;

Taps::Taps(Kernel &kernel, const Tile &tile)
    : kernel(kernel), tile(tile), windows(kernel.layer.getAllWindows()) {
  const Cursor &input = kernel.inputs[0];
  window = windows.back();
  pixelStride = window.stride * input.strides[kernel.pixelDimension()];
  tapStride = window.dilation * input.strides[kernel.pixelDimension()];
  if (!kernel.layer.hasFilter())
    return;
  layout.emplace(kernel.layer, kernel.layer.getTileAttr());
  stepStride = kernel.layer.isPacked() ? layout->stepSize(tile.vectors)
                                       : kernel.inputs[1].strides[kernel.channelDimension()];
  vectorStride = kernel.lanes * layout->group;
  if (layout->tile.getPacking() == Packing::Columns)
    stepStride = std::exchange(vectorStride, layout->columnSize());
}

bool Taps::isInside(int64_t pixel, int64_t tap) const {
  int64_t position = window.position(tile.likePixel + pixel, tap);
  return position >= 0 && position < kernel.inputs[0].shape[kernel.pixelDimension()];
}

Taps::Users Taps::usersOfColumns() const {
  Users users;
  for (int64_t pixel : llvm::seq(tile.pixels))
    for (int64_t tap : llvm::seq(window.size))
      if (isInside(pixel, tap))
        users[window.position(pixel, tap) + window.low].emplace_back(pixel, tap);
  return users;
}

bool Taps::fixesOrder() const {
  return !kernel.target.floatRegisterFile().constraint.empty() &&
         (schedule::hasMemoryToSpare(kernel.target) || window.size > 3 ||
          kernel.layer.getValueType().isF32());
}

SmallVector<Segment> Taps::segments() const {
  SmallVector<Segment> segments;
  for (int64_t tap = 0; tap < window.size; ++tap) {
    llvm::SmallBitVector pixels(tile.pixels);
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel)
      pixels[pixel] = isInside(pixel, tap);
    if (segments.empty() || segments.back().pixels != pixels)
      segments.push_back({tap, 0, pixels});
    ++segments.back().taps;
  }
  llvm::erase_if(segments, [](const Segment &segment) { return segment.pixels.none(); });
  return segments;
}

Value Taps::loadStored(const Cursor &filter, int64_t step, int64_t vector) {
  Emitter e = kernel.withLanes(kernel.lanes * layout->group);
  int64_t sharing = holdsPairs(layout->tile.getPacking()) ? 2 : 1;
  Cursor place = e.advance(filter, step * stepStride + vector / sharing * vectorStride);
  if (!kernel.layer.isPacked())
    return e.load(place, 1, kernel.lanesIn(tile, vector));
  // Some loads are quicker if LLVM knows this.
  place.alignment = llvm::MinAlign(e.lanes * graph::byteWidth(place.element), packedAlignment);
  return e.load(place, 1, e.lanes);
}

Values Taps::loadWeights(const Cursor &filter, int64_t step, int64_t first, int64_t count) {
  int64_t most = kernel.layer.isPacked()
                     ? schedule::vectorsPerLoad(kernel.layer, layout->tile, 1, kernel.target)
                     : 1;
  Values weights;
  for (int64_t vector = first; vector < first + count; vector = first + std::ssize(weights)) {
    auto together = int64_t(llvm::bit_floor<uint64_t>(std::min(most, first + count - vector)));
    if (together == 1) {
      weights.push_back(loadWeights(filter, step, vector));
      continue;
    }
    Emitter e = kernel.withLanes(together * kernel.lanes);
    Cursor place = e.advance(filter, step * stepStride + vector * kernel.lanes);
    // LLVM may copy bytes through the stack to widen them, unless it knows that they are aligned.
    if (together == 2 && kernel.layer.sharesFilter() &&
        (layout->tile.getVectors() | tile.vectors | vector) % 2 == 0)
      place.alignment = e.lanes;
    Value stored = e.load(place, 1, e.lanes);
    weights.append(e.regroup({unpack(stored, vector)}, together));
  }
  return weights;
}

Value Taps::loadChannel(const Cursor &filter, int64_t step, int64_t channel) {
  Emitter e = kernel.withLanes(layout->group);
  return unpack(e.load(e.advance(filter, step * stepStride + channel * e.lanes), 1, e.lanes), 0);
}

Value Taps::unpack(Value stored, int64_t vector) {
  Emitter e = kernel.withLanes(targets::lanesOf(stored.getType()));
  Packing packing = layout->tile.getPacking();
  Type element = kernel.inputs[1].element;
  const targets::Instruction *dot = kernel.multiplier.dotProduct;
  Type factor = dot ? schedule::weightTypeOf(*dot, e.getContext()) : kernel.layer.getValueType();
  bool isHigh = vector % 2 == 1;
  if (packing == Packing::Nibbles) {
    Type wide = isa<FloatType>(factor) ? e.getI32Type() : factor;
    int64_t rest = wide.getIntOrFloatBitWidth() - 4;
    Value bits = e.widen(stored, element, wide);
    if (!isHigh)
      bits = arith::ShLIOp::create(e, bits, e.splat(wide, {.integer = rest}));
    return e.widen(arith::ShRSIOp::create(e, bits, e.splat(wide, {.integer = isHigh ? 4 : rest})),
                   wide, factor);
  }
  if (!holdsPairs(packing) || (isHigh && packing == Packing::Folded))
    return e.widen(stored, element, factor);
  if (isHigh) {
    Type word = e.getIntegerType(16 * e.lanes);
    Value bits = LLVM::BitcastOp::create(e, word, stored);
    bits = LLVM::FshrOp::create(e, bits, bits, arith::ConstantIntOp::create(e, word, 8));
    stored = LLVM::BitcastOp::create(e, stored.getType(), bits);
  }
  return targets::create(e, e.target, targets::Meaning::LowBytes, stored);
}

void Taps::prefetch(const Cursor &filter, int64_t steps) {
  int64_t line = kernel.elementsInALine(filter);
  int64_t lines = llvm::divideCeil(steps * stepStride, line);
  std::array grid = schedule::gridOf(kernel.layer);
  int64_t each = llvm::divideCeil(
      lines, grid[schedule::Tiles] * (kernel.layer.sharesFilter() ? grid[schedule::Rows] : 1));
  Value share =
      kernel.createOrFold<arith::RemUIOp>(tile.number, kernel.index(llvm::divideCeil(lines, each)));
  kernel.prefetch(kernel.advance(filter, share, each * line), each * line);
}

void Taps::prefetchNext(const Cursor &filter, int64_t steps) {
  schedule::TileAttr shape = layout->tile;
  int64_t blockSize =
      std::min(shape.getBlock() * layout->panelSize(shape.getVectors()), filter.shape.back());
  if (!shape.getPrefetch())
    return;
  if (kernel.layer.getRows() * kernel.layer.getPixels() > shape.getPixels())
    return prefetch(kernel.advance(filter, blockSize), steps);
  // This runs on into the next layer's weights.
  constexpr int64_t linesAhead = 128;
  prefetchAhead(filter, steps, linesAhead);
}

void Taps::prefetchAhead(const Cursor &filter, int64_t steps, int64_t lines) {
  kernel.prefetch(kernel.advance(filter, lines * kernel.elementsInALine(filter)),
                  steps * stepStride,
                  /*level=*/1);
}

Values Taps::forEachRow(ValueRange sums, RowBody body) {
  // Pooling has no filter, and no use for this cursor.
  Cursor filter = kernel.inputs[layout ? 1 : 0];
  if (layout && kernel.layer.isPacked())
    filter = kernel.advance(kernel.atPosition(filter, tile), tile.panel,
                            layout->panelSize(layout->tile.getVectors()));
  else if (layout)
    filter = kernel.advance(kernel.atPosition(filter, tile), tile.channel, 1);

  Cursor input = kernel.inputs[0];
  for (auto [dim, along] : llvm::enumerate(windows))
    input = kernel.advance(input, startAlong(dim), input.strides[dim]);
  if (kernel.layer.getKind() != schedule::Kind::Contract)
    input = kernel.advance(input, tile.channel, input.strides.back());
  // Otherwise LLVM keeps a running pointer for each row, all of them on the stack.
  if (tile.hasAllRows && (kernel.multiplier.isScalarInteger || fixesOrder()))
    kernel.pin({&input.pointer, &filter.pointer});
  return walk(0, input, filter, sums, body);
}

Value Taps::startAlong(int64_t dim) {
  return kernel.affine(tile.position[dim], windows[dim].stride, -windows[dim].low);
}

Values Taps::walk(int64_t dim, const Cursor &input, const Cursor &filter, ValueRange sums,
                  RowBody body) {
  const Window &along = windows[dim];
  int64_t inputSize = input.shape[dim], stride = input.strides[dim];
  if (dim == kernel.pixelDimension())
    return body(input, filter, sums);

  auto firstTapAt = [&](int64_t position) {
    Value distance = kernel.clamp(kernel.affine(startAlong(dim), -1, position), kernel.index(0),
                                  kernel.index(along.extent()));
    return kernel.createOrFold<arith::DivUIOp>(kernel.affine(distance, 1, along.dilation - 1),
                                               kernel.index(along.dilation));
  };
  bool overhangs = along.position(kernel.output.shape[dim] - 1, along.size - 1) >= inputSize;
  Value begin = along.low > 0 && !tile.hasAllRows ? firstTapAt(0) : kernel.index(0);
  Value end = overhangs && !tile.hasAllRows ? firstTapAt(inputSize) : kernel.index(along.size);

  int64_t innerRows =
      elementCount(collect(ArrayRef(windows).drop_front(dim + 1).drop_back(), &Window::size));
  int64_t filterStride = layout ? innerRows * layout->stepsPerRow * stepStride : 0;
  auto addRow = [&](Value tap, ValueRange carried) {
    return walk(dim + 1, kernel.advance(input, tap, along.dilation * stride),
                kernel.advance(filter, tap, filterStride), carried, body);
  };
  if (!tile.hasAllRows)
    return kernel.loop(begin, end, sums, addRow);
  Values all = sums;
  for (int64_t tap = 0; tap < along.size; ++tap)
    all = addRow(kernel.index(tap), all);
  return all;
}
