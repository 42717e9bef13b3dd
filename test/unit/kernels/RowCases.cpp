// The ops on whole rows, and copies that transpose.

#include "graph/RowOps.h"
#include "test/unit/kernels/Suite.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Combiner;
using graph::Tensor;
using Outputs = SmallVector<Value>;

static void addFourier(Suite &s, const Shape &shape, bool isInverse, bool isReal,
                       bool alternates = false, Type type = nullptr) {
  graph::Builder &b = s.b;
  Case &added = s.add("fourier", [&]() -> Outputs {
    Shape sizes = shape;
    sizes.push_back(1);
    Value pairs = alternates ? s.input({shape[0], shape[1], shape[2], 2}, type) : nullptr;
    Outputs parts;
    for (int64_t part = 0; part < (isReal && !isInverse ? 1 : 2); ++part)
      parts.push_back(pairs ? b.reshape(b.slice(pairs, {0, 0, 0, part}, sizes), shape)
                            : s.input(shape, type));
    return {graph::fourier(b, parts, isInverse, isReal)};
  });
  // A typical result is near the root of the length, and the inverse's near its reciprocal.
  added.relative = 0;
  added.absolute = (type ? 4e-15 : 2e-6) * std::pow(shape[1], isInverse ? -0.5 : 0.5);
}

static void addFouriers(Suite &s) {
  // Whole vectors, overlapping ones, partial ones, several passes and a large prime.
  addFourier(s, {2, 1024, 1}, false, false, true);
  addFourier(s, {3, 90, 1}, true, false);
  addFourier(s, {1, 6, 1}, true, false, true);
  addFourier(s, {1, 77, 1}, false, false);
  addFourier(s, {2, 24, 11}, true, false, true);
  addFourier(s, {1, 162, 3}, false, false);
  addFourier(s, {3, 200, 1}, false, true);
  addFourier(s, {2, 101, 1}, true, true, true);
  addFourier(s, {1, 10, 1}, false, true);
  addFourier(s, {1, 5, 1}, true, true);
  addFourier(s, {2, 24, 1}, false, true, false, s.b.getF64Type());
}

/// With many ties, and the ends of the type's range.
static Tensor keys(Suite &s, ShapeRef shape, Type type) {
  int64_t most = llvm::maxIntN(type.getIntOrFloatBitWidth());
  std::array<graph::Scalar, 7> corners = {{{0.0, 0},
                                           {-0.0, -1},
                                           {INFINITY, most},
                                           {-INFINITY, -most - 1},
                                           {NAN, 1},
                                           {-NAN, 2},
                                           {1, 3}}};
  Tensor tensor = s.random(shape, type);
  for (int64_t index = 0; index < tensor.size(); ++index) {
    graph::Scalar key = tensor.get(index);
    key.integer *= most / s.between(50, 1000);
    tensor.set(index, s.between(0, 9) == 0 ? corners[s.between(0, corners.size() - 1)] : key);
  }
  return tensor;
}

static void addTops(Suite &s) {
  struct Size {
    int64_t rows, length, count;
  };
  Type f32 = s.b.getF32Type(), i32 = s.b.getI32Type(), i64 = s.b.getI64Type();
  auto add = [&](Size size, Type type, bool partsZeros = false) {
    s.add("top", [&]() -> Outputs {
      Value x = s.inputOf(keys(s, {size.rows, size.length}, type));
      return {graph::top(s.b, x, size.count, partsZeros)};
    });
  };
  // Two for each method, where there are vectors.
  for (Size size : {Size{19, 23, 5}, Size{2, 900, 60}, Size{3, 45, 45}, Size{2, 700, 650}}) {
    add(size, f32, size.count % 2 == 0);
    add({size.rows, size.length, size.count / 2}, i64);
  }
  add({2, 3, 2}, f32);
  add({1, 500, 1}, i32);
  add({1, 4100, 4100}, f32);
}

static void addScans(Suite &s) {
  graph::Builder &b = s.b;
  for (bool isReversed : {false, true}) {
    for (int64_t dim : {0, 1, 2})
      s.add("scan", [&]() -> Outputs {
        return {graph::scan(b, Combiner::Add, s.input({3, 2, 21}), dim, isReversed)};
      });
    s.add("scan", [&]() -> Outputs {
      Value x = s.input({5, 3}, b.getI64Type());
      return {graph::scan(b, Combiner::Multiply, x, 0, isReversed),
              graph::scan(b, Combiner::Multiply, b.transpose(x, {1, 0}), 1, isReversed),
              graph::scan(b, Combiner::Maximum, s.input(70, b.getI8Type()), 0, isReversed)};
    });
  }
  s.add("scan_into_a_part", [&]() -> Outputs {
    Value x = s.input({4, 9});
    return {b.concat({x, graph::scan(b, Combiner::Add, x, 1)}, 1)};
  });
}

static void addTransposes(Suite &s) {
  graph::Builder &b = s.b;
  auto add = [&](const Shape &shape, const Shape &permutation, Type type) {
    s.add("transpose",
          [&]() -> Outputs { return {b.transpose(s.input(shape, type), permutation)}; });
  };
  for (Type type : {Type(b.getI8Type()), Type(b.getF32Type())}) {
    add({2, 37, 19}, {0, 2, 1}, type);
    add({41, 3}, {1, 0}, type);
    add({3, 41}, {1, 0}, type);
    add({18, 35, 2}, {1, 0, 2}, type);
  }
  add({9, 3, 21}, {2, 1, 0}, b.getI16Type());
  add({131, 5}, {1, 0}, b.getF32Type());
  add({35, 150}, {1, 0}, b.getF32Type());
  // The rows of this one share their sets of the cache.
  s.add("transpose", [&]() -> Outputs {
    Value frames = b.frames(s.input(18 * 512 + 19, b.getI64Type()), 0, 19, 512);
    return {b.transpose(frames, {1, 0})};
  });
}

void test::addRows(Suite &s) {
  addFouriers(s);
  addTops(s);
  addScans(s);
  addTransposes(s);
}
