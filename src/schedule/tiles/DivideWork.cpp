// Divides layers into parts for several threads, where that is estimated to be faster. A part is a
// range of whole tiles, so the results do not depend on how many there are.
//
// Reading what another core has just written is slow, so the estimate follows which thread wrote
// each buffer. Neighbouring layers therefore tend to be divided alike.

#include "schedule/Passes.h"
#include "schedule/View.h"
#include "schedule/tiles/CostModel.h"
#include "schedule/tiles/Tiling.h"
#include "support/Pass.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <random>

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

using Parts = std::array<int64_t, AxisCount>;

namespace {

class Divider {
public:
  Divider(const targets::Target &target, const Threading &threading)
      : target(target), threading(threading) {}

  /// Returns the estimated cycles of a call.
  double divide(func::FuncOp function);

private:
  double divide(LayerOp layer);
  double costOf(LayerOp layer, double cycles, const Parts &parts);
  double foreignShare(LayerOp layer, OpOperand &operand, const Parts &parts);

  const targets::Target &target;
  const Threading &threading;
  /// For each buffer, the layer that wrote the most of it, and that layer's parts.
  DenseMap<Value, std::pair<LayerOp, Parts>> writers;
};

} // namespace

/// The part that computes the element of the layer's output at `index`.
static int64_t partOf(LayerOp layer, const Parts &parts, ShapeRef index) {
  int64_t row = 0;
  for (auto [size, i] : llvm::zip(layer.getRowShape(), index))
    row = row * size + i;
  int64_t part = row * parts[Rows] / layer.getRows();
  part = part * parts[Tiles] + index.drop_back().back() * parts[Tiles] / layer.getPixels();
  return part * parts[Panels] + index.back() * parts[Panels] / layer.getChannels();
}

/// The index in `view` of the element of its base at `position`, or of one near it.
static Shape indexAt(const View &view, int64_t position) {
  Shape dims = llvm::to_vector(llvm::seq(view.rank())), index(view.rank(), 0);
  llvm::stable_sort(dims, [&](int64_t a, int64_t b) { return view.strides[a] > view.strides[b]; });
  position -= view.offset;
  for (int64_t dim : dims)
    if (view.strides[dim] > 0) {
      index[dim] = std::clamp<int64_t>(position / view.strides[dim], 0, view.shape[dim] - 1);
      position -= index[dim] * view.strides[dim];
    }
  return index;
}

/// The dimension of an operand that runs along the layer's channels, or -1.
static int64_t channelDimensionOf(LayerOp layer, OpOperand &operand) {
  if (layer.hasFilter() && operand.getOperandNumber() == 1)
    return graph::rankOf(operand.get()) - 1;
  bool isContracted = layer.getKind() == Kind::Contract && operand.getOperandNumber() == 0;
  return isContracted ? -1 : layer.getPositionCount();
}

/// How much of what a part reads of `operand` was written by another thread, by sampling.
double Divider::foreignShare(LayerOp layer, OpOperand &operand, const Parts &parts) {
  View read = View::of(operand.get());
  auto [writer, writerParts] = writers.lookup(read.base);
  if (!writer || elementCount(read.shape) == 0)
    return 0;
  View written = View::of(writer.getOutput());
  ShapeRef shape = graph::shapeOf(layer.getOutput());

  constexpr int samples = 128;
  int foreign = 0;
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): builds must repeat
  for (int sample = 0; sample < samples; ++sample) {
    Shape index =
        llvm::map_to_vector(shape, [&](int64_t size) -> int64_t { return random() % size; });
    int64_t position = read.offset;
    for (auto [dim, size] : llvm::enumerate(read.shape)) {
      int64_t i = random() % size;
      if (int64_t(dim) < layer.getPositionCount())
        i = index[dim] * size / shape[dim];
      else if (int64_t(dim) == channelDimensionOf(layer, operand))
        i = index.back();
      position += i * read.strides[dim];
    }
    foreign +=
        partOf(layer, parts, index) != partOf(writer, writerParts, indexAt(written, position));
  }
  return double(foreign) / samples;
}

/// The cycles of the longest part.
double Divider::costOf(LayerOp layer, double cycles, const Parts &parts) {
  Parts grid = gridOf(layer);
  auto share = [&](Axis axis) {
    return double(llvm::divideCeil(grid[axis], parts[axis])) / grid[axis];
  };
  double cost = cycles * share(Rows) * share(Tiles) * share(Panels);
  if (elementCount(parts) > 1)
    cost += threading.handOverCycles;

  // For each element, from another core's cache and from beyond the core's own.
  constexpr double foreignCycles = 2, distantCycles = 0.1;
  // Some later layer will need all channels of a pixel.
  if (parts[Panels] > 1)
    cost +=
        foreignCycles * elementCount(graph::shapeOf(layer.getOutput())) / elementCount(parts) / 2;
  for (OpOperand &operand : layer->getOpOperands().drop_back()) {
    View view = View::of(operand.get());
    double elements = 1;
    for (auto [size, stride] : llvm::zip(view.shape, view.strides))
      elements *= stride == 0 ? 1 : size;
    int64_t pixelDimension = layer.getPositionCount() - 1;
    int64_t channelDimension = channelDimensionOf(layer, operand);
    if (llvm::any_of(ShapeRef(view.strides).take_front(pixelDimension),
                     [](int64_t s) { return s; }))
      elements *= share(Rows);
    if (view.strides[pixelDimension] != 0)
      elements *= share(Tiles);
    if (channelDimension >= 0 && view.strides[channelDimension] != 0)
      elements *= share(Panels);
    bool isWeights = view.base.getDefiningOp<ConstantOp>();
    cost += elements *
            (isWeights ? distantCycles : foreignCycles * foreignShare(layer, operand, parts));
  }
  return cost;
}

double Divider::divide(LayerOp layer) {
  double cycles = estimateCycles(layer, layer.getTileAttr(), target);
  Parts grid = gridOf(layer), best = {1, 1, 1};
  // Its updates may collide, and apply in order.
  if (layer.getKind() == Kind::Scatter)
    grid = best;
  double least = costOf(layer, cycles, best);
  // More parts than this would each be shorter than their hand-over.
  int64_t most = std::min<double>(threading.threads, cycles / threading.handOverCycles);
  for (int64_t rows = std::min(most, grid[Rows]); rows >= 1; --rows)
    for (int64_t tiles = std::min(most / rows, grid[Tiles]); tiles >= 1; --tiles) {
      Parts parts = {rows, tiles, std::min(most / rows / tiles, grid[Panels])};
      if (double cost = costOf(layer, cycles, parts); cost < least) {
        least = cost;
        best = parts;
      }
    }
  if (elementCount(best) > 1)
    layer.setParts(ShapeRef(best));

  auto size = [](LayerOp op) { return elementCount(graph::shapeOf(op.getOutput())); };
  auto &writer = writers[View::of(layer.getOutput()).base];
  if (!writer.first || size(writer.first) <= size(layer))
    writer = {layer, best};
  return least;
}

double Divider::divide(func::FuncOp function) {
  double cycles = 0;
  function.walk([&](LayerOp layer) { cycles += divide(layer); });
  return cycles;
}

std::unique_ptr<Pass> schedule::createDivideWorkPass(const targets::Target &target,
                                                     const Threading &threading) {
  return makePass("divide-work", [&target, threading](ModuleOp module) {
    if (threading.threads == 1)
      return;
    for (auto function : module.getOps<func::FuncOp>()) {
      double serial = Divider(target, Threading()).divide(function);
      if (Divider(target, threading).divide(function) * threading.leastGain > serial)
        function.walk([](LayerOp layer) { layer.removePartsAttr(); });
    }
  });
}
