#include "schedule/tiles/Tiling.h"

using namespace aotc;
using namespace aotc::schedule;

std::pair<int64_t, int64_t> schedule::validTaps(const Window &window, int64_t inputSize,
                                                int64_t output) {
  auto firstTapAt = [&](int64_t position) {
    int64_t tap = llvm::divideCeilSigned(position - window.position(output, 0), window.dilation);
    return std::clamp<int64_t>(tap, 0, window.size);
  };
  return {firstTapAt(0), firstTapAt(inputSize)};
}

Edges schedule::edgesOf(LayerOp layer, int64_t dim) {
  Window window = layer.getAllWindows()[dim];
  int64_t inputs = graph::shapeOf(layer.getInputs()[0])[dim];
  int64_t first = llvm::divideCeil(window.low, window.stride),
          outputs = graph::shapeOf(layer.getOutput())[dim];
  int64_t last = llvm::divideFloorSigned(inputs + window.low - window.extent(), window.stride);
  return {first, std::max(first, last), outputs};
}

bool schedule::isPointwise(LayerOp layer) {
  return llvm::all_of(llvm::zip(layer.getAllWindows(), graph::shapeOf(layer.getInputs()[0]),
                                graph::shapeOf(layer.getOutput())),
                      [](auto along) {
                        auto [window, inputs, outputs] = along;
                        return window.size == 1 && window.low == 0 &&
                               window.position(outputs - 1, 0) < inputs;
                      });
}

llvm::SmallVector<Run> schedule::pixelRuns(LayerOp layer, int64_t tilePixels) {
  int64_t pixels = layer.getPixels(), tiles = llvm::divideCeil(pixels, tilePixels);
  int64_t small = pixels / tiles, larger = pixels % tiles;
  llvm::SmallVector<Run> even = {{0, larger, 0, small + 1},
                                 {larger, tiles - larger, larger * (small + 1), small}};
  llvm::erase_if(even, [](const Run &run) { return run.count == 0; });
  if (!layer.getWindows())
    return even;

  Window window = layer.getAllWindows().back();
  int64_t inputSize = graph::shapeOf(layer.getInputs()[0])[layer.getPositionCount() - 1];
  auto sharesCode = [&](const Run &run, int64_t start) {
    // The valid taps only ever move one way, so the first and last pixels tell for all.
    return validTaps(window, inputSize, run.start) ==
           validTaps(window, inputSize, start + run.size - 1);
  };
  llvm::SmallVector<Run> runs;
  for (const Run &whole : even)
    for (int64_t tile = 0; tile < whole.count; ++tile) {
      int64_t start = whole.start + tile * whole.size;
      if (tile > 0 && sharesCode(runs.back(), start))
        ++runs.back().count;
      else
        runs.push_back({whole.first + tile, 1, start, whole.size});
    }
  return runs;
}

llvm::SmallVector<Run> schedule::panelRuns(int64_t channels, int64_t panelChannels) {
  int64_t whole = channels / panelChannels, rest = channels % panelChannels;
  llvm::SmallVector<Run> runs;
  if (whole > 0)
    runs.push_back({0, whole, 0, panelChannels});
  if (rest > 0)
    runs.push_back({whole, 1, channels - rest, rest});
  return runs;
}

std::array<int64_t, AxisCount> schedule::gridOf(LayerOp layer) {
  TileAttr tile = layer.getTileAttr();
  return {layer.getRows(), llvm::divideCeilSigned(layer.getPixels(), tile.getPixels()),
          llvm::divideCeilSigned(layer.getChannels(), tile.getChannels())};
}
