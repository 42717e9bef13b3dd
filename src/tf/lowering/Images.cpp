// Colour spaces and warps, of which image augmentation is made.

#include "tf/lowering/Formula.h"
#include "tf/lowering/Gather.h"
#include "tf/lowering/Lowering.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static Term column(Node &node, Value rows, int64_t index) {
  return {&node, node.sliceAlong(rows, rankOf(rows) - 1, index, 1)};
}

static Term clamp(Term x, double least, double most) {
  return larger(smaller(x, x.number(most)), x.number(least));
}

static Term floorOf(Term x) { return x.apply<math::FloorOp>(); }

//===----------------------------------------------------------------------===//
// Colours
//===----------------------------------------------------------------------===//

using Colour = std::array<Term, 3>;

static Colour toHsv(Colour rgb) {
  auto [red, green, blue] = rgb;
  Term value = larger(larger(red, green), blue), range = value - smaller(smaller(red, green), blue);
  Term sixths = where(red == value, (green - blue) / range,
                      where(green == value, (blue - red) / range + 2, (red - green) / range + 4));
  Term zero = value.number(0), hue = where(range > 0, 1.0 / 6 * sixths, zero);
  return {where(hue < 0, hue + 1, hue), where(value > 0, range / value, zero), value};
}

static Colour toRgb(Colour hsv) {
  auto [hue, saturation, value] = hsv;
  auto distance = [&](int sixths) { return magnitude(sixths - 6 * hue); };
  auto shade = [&](Term pure) { return (1 - saturation + saturation * clamp(pure, 0, 1)) * value; };
  return {shade(distance(3) + -1), shade(2 - distance(2)), shade(2 - distance(4))};
}

template <Colour (*Convert)(Colour)>
static Value lowerColours(Node &node) {
  Value x = node.input(0);
  if (rankOf(x) == 0 || shapeOf(x).back() != 3)
    return node.refuse("the shape {0} must end in 3", formatShape(shapeOf(x)));
  auto [first, second, third] =
      Convert({column(node, x, 0), column(node, x, 1), column(node, x, 2)});
  return node.concat({first.value, second.value, third.value}, rankOf(x) - 1);
}

//===----------------------------------------------------------------------===//
// Warps
//===----------------------------------------------------------------------===//

/// Moves positions outside `length` pixels to the inside, unless the outside is a constant.
static Term bringInside(Node &node, Term x, double length) {
  StringRef mode = node.stringAttr("fill_mode", "CONSTANT");
  if (mode == "CONSTANT")
    return x;
  if (mode == "REFLECT") {
    x = x - 2 * length * floorOf(x / x.number(2 * length));
    x = where(x < length, x, (2 * length - 1) - x);
  } else if (mode == "WRAP") {
    // TensorFlow counts the turns in lengths that are one pixel short.
    Term turns = floorOf(magnitude(x) / x.number(std::max(length - 1, 1.0)));
    x = where(x < 0, x + length * (turns + 1), where(x > length - 1, x - length * turns, x));
  } else if (mode != "NEAREST") {
    node.refuse("the fill mode '{0}' is not supported", mode);
  }
  return clamp(x, 0, length - 1);
}

/// Halves go away from zero.
static Term nearest(Term x) { return where(x < 0, -floorOf(0.5 - x), floorOf(x + 0.5)); }

/// The pixels at whole positions [batch, height, width, 1], or `fill` outside the image.
static Term pixelsAt(Node &node, Value image, Term y, Term x, Value fill) {
  ShapeRef shape = shapeOf(image);
  Term row = clamp(y, 0, shape[1] - 1), place = clamp(x, 0, shape[2] - 1);
  auto whole = [&](Term position) { return node.convert(position.value, node.getI64Type()); };
  Value indices = node.add(node.scale(whole(row), shape[2]), whole(place));
  Value flat = node.reshape(image, {shape[0], shape[1] * shape[2], shape[3]});
  Value pixels = gatherBatched(node, flat, node.removeDimension(indices, 3), 1, 1);
  return x.with(node.select(node.minimum((row == y).value, (place == x).value), pixels, fill));
}

static Value lowerProjectiveTransform(Node &node) {
  Value image = node.input(0), transforms = node.input(1);
  Shape size = node.knownIntegers(2);
  if (!node.requireRank(image, 4, 4) || !node.requireRank(transforms, 2, 2))
    return nullptr;
  ShapeRef shape = shapeOf(image);
  int64_t count = shapeOf(transforms).front();
  if (shapeOf(transforms).back() != 8 || (count != 1 && count != shape[0]) || size.size() != 2 ||
      std::min({size[0], size[1], shape[1], shape[2]}) < 1)
    return node.refuse("it needs 8 coefficients for each image or for all, and a positive size");
  transforms = node.broadcast(node.reshape(transforms, {count, 1, 1, 8}), {shape[0], 1, 1, 8});
  Type type = elementTypeOf(image), real = node.getF32Type();
  Shape grid = {1, size[0], size[1], 1};
  Term down = {&node, node.iota(real, grid, 1)}, across = {&node, node.iota(real, grid, 2)};
  auto dot = [&](int64_t first) {
    return column(node, transforms, first) * across + column(node, transforms, first + 1) * down;
  };
  Term depth = dot(6) + 1;
  Term x = bringInside(node, (dot(0) + column(node, transforms, 2)) / depth, shape[2]);
  Term y = bringInside(node, (dot(3) + column(node, transforms, 5)) / depth, shape[1]);

  Value fill = node.convert(node.reshape(node.input(3), {}), type), warped;
  StringRef interpolation = node.stringAttr("interpolation");
  if (interpolation == "NEAREST") {
    warped = pixelsAt(node, image, nearest(y), nearest(x), fill).value;
  } else if (interpolation == "BILINEAR") {
    Term top = floorOf(y), left = floorOf(x);
    auto at = [&](Term row, Term place) {
      return pixelsAt(node, node.convert(image, real), row, place, node.convert(fill, real));
    };
    auto along = [&](Term row) {
      return (left + 1 - x) * at(row, left) + (x - left) * at(row, left + 1);
    };
    warped = node.convert(((top + 1 - y) * along(top) + (y - top) * along(top + 1)).value, type);
  } else {
    return node.refuse("the interpolation '{0}' is not supported", interpolation);
  }
  return node.select((depth == depth.number(0)).value, fill, warped);
}

static const Lowering lowerings[] = {
    {"HSVToRGB", 1, lowerColours<toRgb>},
    {"ImageProjectiveTransformV3", 4, lowerProjectiveTransform},
    {"RGBToHSV", 1, lowerColours<toHsv>},
};

const Family tf::imageOps = {"Colours and warps", lowerings};
