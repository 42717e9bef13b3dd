#include "schedule/memory/Slices.h"

#include "graph/Tensor.h"
#include "schedule/View.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

namespace {

struct Range {
  int64_t begin = Access::nothingLeft, end = 0;

  int64_t size() const { return begin < end ? end - begin : 0; }
};

/// A range for each dimension of a layer's output.
using Box = SmallVector<Range, 6>;

/// Maps parts of a layer's output to the bytes of one operand that they depend on.
class Dependence {
public:
  Dependence(LayerOp layer, OpOperand &operand)
      : view(View::of(operand.get())), windows(layer.getPositionCount()) {
    bool isInput = operand.getOperandNumber() < layer.getInputs().size();
    if (isInput && operand.getOperandNumber() == 0)
      windows = layer.getAllWindows();
    if (isInput && layer.getKind() == Kind::Transform)
      windows.truncate(layer.getRowShape().size());
    if (!isInput || layer.getKind() == Kind::Reduce)
      windows.emplace_back();
  }

  Range bytesFor(ArrayRef<Box> boxes) const {
    Range all;
    for (const Box &box : boxes)
      if (Range part = bytesFor(box); part.size() > 0)
        all = {std::min(all.begin, part.begin), std::max(all.end, part.end)};
    return all;
  }

private:
  Range bytesFor(const Box &box) const;

  View view;
  /// For the dimensions that follow the output's. The others are read whole.
  SmallVector<Window> windows;
};

} // namespace

Range Dependence::bytesFor(const Box &box) const {
  int64_t lowest = view.offset, highest = view.offset;
  for (auto [dim, size, stride] : llvm::enumerate(view.shape, view.strides)) {
    int64_t first = 0, last = size - 1;
    if (dim < windows.size()) {
      first = std::max(first, windows[dim].position(box[dim].begin, 0));
      last = std::min(last, windows[dim].position(box[dim].end - 1, windows[dim].size - 1));
    }
    if (first > last)
      return {};
    lowest += std::min(first * stride, last * stride);
    highest += std::max(first * stride, last * stride);
  }
  int64_t width = graph::byteWidth(graph::elementTypeOf(view.base));
  return {lowest * width, (highest + 1) * width};
}

/// The first element of the `number`th tile, or the end of the last.
static int64_t startOfTile(ArrayRef<Run> runs, int64_t number) {
  const Run &run =
      *std::prev(llvm::partition_point(runs, [&](const Run &run) { return run.first <= number; }));
  return run.start + (number - run.first) * run.size;
}

static SmallVector<Run> runsAlong(LayerOp layer, Axis axis) {
  TileAttr tile = layer.getTileAttr();
  return axis == Tiles ? pixelRuns(layer, tile.getPixels())
                       : panelRuns(layer.getChannels(), tile.getChannels());
}

/// What the kernel computes for a range along `axis`.
static SmallVector<Box> boxesOf(LayerOp layer, Axis axis, ArrayRef<Run> runs, Range units) {
  ShapeRef shape = graph::shapeOf(layer.getOutput());
  Box box;
  for (int64_t size : shape)
    box.push_back({0, size});
  if (axis != Rows) {
    box[shape.size() - (axis == Tiles ? 2 : 1)] = {startOfTile(runs, units.begin),
                                                   startOfTile(runs, units.end)};
    return {box};
  }
  SmallVector<Box> rows;
  for (int64_t row = units.begin; row < units.end; ++row) {
    for (int64_t rest = row, dim = std::ssize(layer.getRowShape()) - 1; dim >= 0;
         rest /= shape[dim--])
      box[dim] = {rest % shape[dim], rest % shape[dim] + 1};
    rows.push_back(box);
  }
  return rows;
}

static Axis chooseAxis(LayerOp layer, ArrayRef<Dependence> dependences) {
  auto bytesAtOnce = [&](Axis axis) {
    int64_t middle = gridOf(layer)[axis] / 2, bytes = 0;
    SmallVector<Box> boxes = boxesOf(layer, axis, runsAlong(layer, axis), {middle, middle + 1});
    for (const Dependence &dependence : dependences)
      bytes += dependence.bytesFor(boxes).size();
    return bytes;
  };
  return std::ranges::min({Rows, Tiles, Panels}, {}, bytesAtOnce);
}

SlicedLayer::SlicedLayer(LayerOp layer) : layer(layer) {
  SmallVector<Dependence, 2> dependences;
  for (OpOperand &operand : layer->getOpOperands())
    if (Value base = baseOf(operand.get()); !base.getDefiningOp<ConstantOp>()) {
      dependences.emplace_back(layer, operand);
      accesses.push_back({operand.get(), base, layer.writes(operand), {}, {0}});
    }

  // Finer slices would only take longer to plan.
  constexpr int64_t mostSlices = 512;
  axis = chooseAxis(layer, dependences);
  length = gridOf(layer)[axis];
  width = llvm::divideCeil(length, mostSlices);
  count = llvm::divideCeil(length, width);

  SmallVector<Run> runs = runsAlong(layer, axis);
  for (int64_t slice = 0; slice < count; ++slice) {
    SmallVector<Box> boxes = boxesOf(layer, axis, runs, {startOf(slice), startOf(slice + 1)});
    for (auto [access, dependence] : llvm::zip(accesses, dependences)) {
      Range bytes = dependence.bytesFor(boxes);
      access.low.push_back(bytes.begin);
      access.high.push_back(std::max(access.high.back(), bytes.end));
    }
  }
  for (Access &access : accesses) {
    access.low.push_back(Access::nothingLeft);
    for (int64_t slice = count - 1; slice >= 0; --slice)
      access.low[slice] = std::min(access.low[slice], access.low[slice + 1]);
  }
}
