#include "tf/lowering/Sliding.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

bool tf::hasChannelsFirst(Node &node) {
  StringRef format = node.stringAttr("data_format", "NHWC");
  if (!llvm::is_contained({"NHWC", "NDHWC", "NCHW", "NCDHW"}, format))
    node.refuse("the data format '{0}' is not supported", format);
  return format.starts_with("NC");
}

Value tf::toChannelsLast(Node &node, Value image) {
  if (!image || !hasChannelsFirst(node))
    return image;
  auto order = llvm::to_vector(llvm::seq(rankOf(image)));
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return node.transpose(image, order);
}

Value tf::fromChannelsLast(Node &node, Value image) {
  if (!image || !hasChannelsFirst(node))
    return image;
  auto order = llvm::to_vector(llvm::seq(rankOf(image)));
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return node.transpose(image, order);
}

/// Takes the entries of the batch and the channels, `width` for each, out of `values`. Fails unless
/// they all are `neutral`.
static bool keepSpatial(Node &node, Shape &values, int64_t rank, int64_t width, int64_t neutral) {
  if (std::ssize(values) != rank * width)
    return false;
  if (!hasChannelsFirst(node))
    std::rotate(values.begin(), values.end() - width, values.end());
  bool areNeutral = llvm::count(ShapeRef(values).take_front(2 * width), neutral) == 2 * width;
  values.erase(values.begin(), values.begin() + 2 * width);
  return areNeutral;
}

Shape tf::spatialAttr(Node &node, StringRef name, int64_t rank) {
  Shape given = node.intsAttr(name), spatial = given;
  if (keepSpatial(node, spatial, rank, 1, 1) &&
      llvm::all_of(spatial, [](int64_t value) { return value > 0 && value <= INT32_MAX; }))
    return spatial;
  if (!given.empty() || name != "dilations")
    node.refuse("{0}={1} is not supported: it needs {2} positive entries, with 1 for the batch "
                "and the channels",
                name, formatShape(given), rank);
  return Shape(rank - 2, 1);
}

SmallVector<Window> tf::readWindows(Node &node, ShapeRef space, ShapeRef sizes) {
  int64_t rank = space.size() + 2;
  Shape strides = spatialAttr(node, "strides", rank);
  Shape dilations = spatialAttr(node, "dilations", rank);
  Shape pads = node.intsAttr("explicit_paddings");
  StringRef padding = node.stringAttr("padding");
  bool isExplicit =
      padding == "EXPLICIT" && keepSpatial(node, pads, rank, 2, 0) && *llvm::min_element(pads) >= 0;
  if (padding == "EXPLICIT" && !isExplicit)
    node.refuse("explicit_paddings must hold two sizes for each dimension, and pad only space");
  else if (!isExplicit && padding != "SAME" && padding != "VALID")
    node.refuse("the padding '{0}' is not supported", padding);

  SmallVector<Window> windows;
  for (auto [dim, length] : llvm::enumerate(space)) {
    Window &window = windows.emplace_back(Window{sizes[dim], strides[dim], dilations[dim]});
    if (isExplicit) {
      window.low = pads[2 * dim];
      window.high = pads[2 * dim + 1];
    } else if (padding == "SAME") {
      int64_t lastStart = (llvm::divideCeilSigned(length, window.stride) - 1) * window.stride;
      int64_t total = std::max<int64_t>(lastStart + window.extent() - length, 0);
      window.low = total / 2;
      window.high = total - window.low;
    }
  }
  return windows;
}

Value tf::depthToSpace(Node &node, Value image, ShapeRef blocks) {
  if (!image)
    return nullptr;
  ShapeRef shape = shapeOf(image);
  int64_t count = blocks.size(), channels = shape.back() / elementCount(blocks);
  Shape split(shape.drop_back()), order = {0}, merged = {shape.front()};
  llvm::append_range(split, blocks);
  for (int64_t dim : llvm::seq(count)) {
    order.append({1 + dim, 1 + count + dim});
    merged.push_back(shape[1 + dim] * blocks[dim]);
  }
  split.push_back(channels);
  order.push_back(1 + 2 * count);
  merged.push_back(channels);
  return node.reshape(node.transpose(node.reshape(image, split), order), merged);
}
