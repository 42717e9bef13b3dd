// Maps, reductions and the ops that move elements.

#include "test/unit/kernels/Suite.h"

#include <cmath>

using namespace mlir;
using namespace aotc;
using namespace aotc::test;
using graph::Combiner;
using graph::Comparison;
using graph::Tensor;
using Outputs = SmallVector<Value>;

static Tensor reals(Suite &s, ArrayRef<double> values, Type type = nullptr) {
  Tensor tensor(int64_t(values.size()), type ? type : s.b.getF32Type());
  for (auto [index, value] : llvm::enumerate(values))
    tensor.set(index, {value});
  return tensor;
}

/// Both signs of numbers of all sizes, and those that are not numbers.
static Tensor wideRange(Suite &s, Type type = nullptr) {
  std::vector<double> values = {0, 1, 2.5, 86.5, 88.6, 88.8, 200, 1e30, INFINITY, NAN};
  for (int step = 0; step < 120; ++step)
    values.push_back(1e-6 * std::pow(1.16, step));
  for (size_t index = values.size(); index > 0; --index)
    values.push_back(-values[index - 1]);
  return reals(s, values, type);
}

template <typename... FloatOps>
static void addFunctions(Suite &s, double relative, double absolute, Type type = nullptr) {
  for (StringRef name : {StringRef(FloatOps::getOperationName())...}) {
    Case &added = s.add("function", [&]() -> Outputs {
      return {s.b.mapByType(s.inputOf(wideRange(s, type)), name, {}, {})};
    });
    added.relative = relative;
    added.absolute = absolute;
  }
}

static void addFunctionsOfTwo(Suite &s) {
  graph::Builder &b = s.b;
  auto addForAllPairs = [&](StringRef name, ArrayRef<double> seconds, double relative,
                            double absolute) {
    Case &added = s.add("function_of_two", [&]() -> Outputs {
      Value y = b.reshape(s.inputOf(reals(s, seconds)), {std::ssize(seconds), 1});
      return {b.mapByType({s.inputOf(wideRange(s)), y}, name, {}, {})};
    });
    added.relative = relative;
    added.absolute = absolute;
  };
  SmallVector<double> seconds = {0,  -0.0, 0.3,  -0.75, 1,        -1,        2.2, 3,
                                 -7, 41.5, 1e-5, -1e30, INFINITY, -INFINITY, NAN};
  // Newlib takes -1 to the power of NaN to be 1.
  addForAllPairs(math::PowFOp::getOperationName(), ArrayRef(seconds).drop_back(), 1e-6, 1e-37);
  addForAllPairs(math::Atan2Op::getOperationName(), seconds, 1e-6, 1e-37);
  addForAllPairs(arith::RemFOp::getOperationName(), seconds, 0, 0);
  Case &whole = s.add("whole_powers", [&]() -> Outputs {
    Value x = s.inputOf(reals(s, {0, 0.25, 1, 4, 9, 25, 36, 49, 100}));
    return {b.mapFloat<math::PowFOp>({x, b.reshape(s.inputOf(reals(s, {0.5, 1, 2, 3})), {4, 1})})};
  });
  whole.relative = whole.absolute = 0;
}

static void addIntegerMaps(Suite &s) {
  graph::Builder &b = s.b;
  Type u8 = b.getIntegerType(8, /*isSigned=*/false);
  for (Type type : {u8, Type(b.getI16Type()), Type(b.getI32Type()), Type(b.getI64Type())})
    s.add("integers", [&]() -> Outputs {
      Value x = s.input({3, 11}, type), y = s.input(11, type);
      Value less = b.compare(Comparison::Less, x, y);
      return {less, b.select(less, b.multiply(x, y), b.maximum(x, y)),
              b.mapByType({x, y}, {}, "arith.divsi", "arith.divui"), b.convert(x, b.getF32Type())};
    });
  s.add("division_corners", [&]() -> Outputs {
    auto integers = [&](ArrayRef<int64_t> values) {
      return s.inputOf(*Tensor::ofConstant(b.integers(b.getI32Type(), 3, values)));
    };
    Value x = integers({INT32_MIN, 7, -7}), y = integers({-1, 0, 2});
    return {b.mapByType({x, y}, {}, "arith.divsi", {}), b.mapByType({x, y}, {}, "arith.remsi", {})};
  });
  // On Helium, LLVM would merge this conversion and product wrongly.
  s.add("scaled_pairs", [&]() -> Outputs {
    Value x = b.convert(b.frames(s.input({1, 6, 3, 4}, b.getI8Type()), 3, 2, 1), b.getF32Type());
    Value quarter = b.scalarLike(x, 0.25);
    return {b.multiply(b.mapFloat<math::FloorOp>(b.multiply(x, quarter)), quarter)};
  });
  s.add("saturation", [&]() -> Outputs {
    Value x = s.inputOf(wideRange(s));
    return {b.convert(x, u8), b.convert(x, b.getI32Type()), b.convert(x, b.getI1Type())};
  });
}

void test::addMaps(Suite &s) {
  graph::Builder &b = s.b;
  addFunctions<math::ExpOp, math::TanhOp, math::LogOp, math::Log1pOp, math::ExpM1Op, math::ErfOp,
               math::SqrtOp, math::SinOp, math::CosOp>(s, 1e-6, 1e-37);
  addFunctions<math::ErfcOp>(s, 1e-5, 1e-37);
  addFunctions<math::FloorOp, math::CeilOp, math::RoundEvenOp, math::AbsFOp>(s, 0, 0);
  addFunctions<math::ExpOp, math::ErfOp, math::Log1pOp>(s, 1e-14, 0, b.getF64Type());
  addFunctionsOfTwo(s);
  s.add("sine_and_cosine", [&]() -> Outputs {
    Value x = b.multiply(s.input(21), b.scalar(b.getF32Type(), 8.0));
    return {b.add(b.mapFloat<math::SinOp>(x), b.mapFloat<math::CosOp>(x))};
  });
  Case &logistic = s.add("logistic", [&]() -> Outputs {
    Value x = s.inputOf(wideRange(s)), one = b.scalarLike(x, 1);
    return {b.divide(one, b.add(b.mapFloat<math::ExpOp>(x), one))};
  });
  logistic.relative = 1e-6;
  logistic.absolute = 1e-37;
  Case &softplus = s.add("softplus_tail", [&]() -> Outputs {
    Value x = b.concat({s.inputOf(wideRange(s)), b.multiply(s.input(200), s.input(200))}, 0);
    Value below = b.mapFloat<arith::NegFOp>(b.mapFloat<math::AbsFOp>(x));
    return {b.mapFloat<math::Log1pOp>(b.mapFloat<math::ExpOp>(below))};
  });
  softplus.relative = 1e-6;
  softplus.absolute = 1e-37;
  s.add("gelu", [&]() -> Outputs {
     Value x = s.inputOf(wideRange(s));
     return {b.multiply(x, b.mapFloat<math::ErfcOp>(b.multiply(x, b.scalarLike(x, -0.7071))))};
   }).absolute = 2e-6;
  s.add("raised_tanh", [&]() -> Outputs {
     Value x = s.inputOf(wideRange(s));
     return {b.add(b.scalarLike(x, 1), b.mapFloat<math::TanhOp>(x))};
   }).absolute = 2e-7;
  Case &tail = s.add("tail", [&]() -> Outputs {
    Value x = s.inputOf(reals(s, {0.5, 3, 4, 6}));
    return {b.multiply(x, b.mapFloat<math::ErfcOp>(x))};
  });
  tail.absolute = 0;
  // Far from 0 these are exactly 1 in size, and nowhere are they more.
  s.add("saturating_functions", [&]() -> Outputs {
    Value x = s.inputOf(wideRange(s)), one = b.scalarLike(x, 1);
    auto sizeOf = [&](Value y) { return b.mapFloat<math::AbsFOp>(y); };
    Value isFar = b.compare(Comparison::Less, b.scalarLike(x, 10), sizeOf(x));
    Outputs tests;
    for (Value y : {sizeOf(b.mapFloat<math::TanhOp>(x)), sizeOf(b.mapFloat<math::ErfOp>(x))})
      tests.append({b.compare(Comparison::Less, one, y),
                    b.compare(Comparison::Less, b.select(isFar, y, one), one)});
    return tests;
  });
  s.add("activations", [&]() -> Outputs {
    Value x = s.inputOf(wideRange(s)), one = b.scalarLike(x, 1);
    Value sigmoid =
        b.divide(one, b.add(one, b.mapFloat<math::ExpOp>(b.mapFloat<arith::NegFOp>(x))));
    return {b.multiply(x, sigmoid), b.minimum(b.maximum(x, b.scalarLike(x, 0)), b.scalarLike(x, 6)),
            b.maximum(x, b.slice(x, 259, 260, -1))};
  });
  for (const Shape &other : {Shape{}, Shape{19}, Shape{5, 1}, Shape{2, 1, 19}, Shape{2, 5, 19}})
    s.add("broadcast", [&]() -> Outputs {
      Value x = s.input({2, 5, 19}), y = s.input(other);
      return {b.subtract(b.multiply(x, y), y)};
    });
  // The products that follow a ReLU pass over its zeros.
  for (const Shape &sizes : {Shape{1, 193, 150}, Shape{5, 64, 96}, Shape{1, 70, 300},
                             Shape{9, 128, 64}, Shape{11, 200, 171}})
    for (double least : {-1.0, 0.0, 1.0})
      s.add("rectified_product", [&]() -> Outputs {
        Value x = s.input({sizes[0], sizes[1]});
        x = b.maximum(b.add(x, b.scalarLike(x, least)), b.scalarLike(x, 0));
        return {b.matMul(x, s.weights({sizes[1], sizes[2]}))};
      });
  // Two pixels go together. One of them may have many more zeros than the other, or only zeros.
  s.add("rectified_neighbours", [&]() -> Outputs {
    Value x = b.add(s.input({1, 3, 21, 77}),
                    b.multiply(s.input({1, 3, 21, 1}), b.scalar(b.getF32Type(), 1.5)));
    x = b.maximum(x, b.scalarLike(x, 0));
    return {b.conv(x, s.weights({1, 1, 77, 64}), {Window(), Window()})};
  });
  // Between pieces of the depth, the sums must not overwrite what is still to be added.
  s.add("rectified_product_and_residual", [&]() -> Outputs {
     Value x = s.input({12, 192});
     Value residual = b.matMul(x, s.weights({192, 64}));
     Value y =
         b.add(b.matMul(b.maximum(x, b.scalarLike(x, 0)), s.weights({192, 64})), s.weights(64));
     return {b.matMul(b.multiply(y, residual), s.weights({64, 3}))};
   }).absolute = 1e-3;
  s.add("padded_rectified_product", [&]() -> Outputs {
    Value x = s.input({1, 2, 3, 64});
    Window padded{1, 1, 1, 1, 2};
    return {b.conv(b.maximum(x, b.scalarLike(x, 0)), s.weights({1, 1, 64, 64}), {padded, padded})};
  });
  for (Combiner combiner : {Combiner::Add, Combiner::Maximum})
    s.add("long_rows", [&]() -> Outputs {
       return {b.reduce(combiner, s.input({11, 1030}), 1)};
     }).absolute = 1e-4;
  s.add("in_place", [&]() -> Outputs {
    Value x = s.input({6, 6}), y = b.matMul(x, x), z = b.multiply(y, b.reduce(Combiner::Add, y, 0));
    return {b.matMul(b.add(z, b.transpose(z, {1, 0})), x)};
  });
  for (Type type : {Type(b.getF16Type()), Type(b.getBF16Type())}) {
    Case &narrow = s.add("narrow_floats", [&]() -> Outputs {
      Value x = s.inputOf(wideRange(s, type)), rounded = b.convert(s.inputOf(wideRange(s)), type);
      return {rounded, b.convert(x, b.getF32Type()), b.add(b.multiply(x, x), b.scalarLike(x, 0.3))};
    });
    narrow.relative = narrow.absolute = 0;
  }
  addIntegerMaps(s);
}

void test::addReductions(Suite &s) {
  graph::Builder &b = s.b;
  for (int round = 0; round < 14; ++round)
    s.add("reduce", [&]() -> Outputs {
      Shape shape, dimensions;
      for (int64_t dim = 0, rank = s.between(1, 4); dim < rank; ++dim) {
        shape.push_back(s.between(1, dim + 2 < rank ? 3 : 21));
        if (s.between(0, 1) || (dim + 1 == rank && dimensions.empty()))
          dimensions.push_back(dim);
      }
      Type type = round % 5 == 4 ? Type(b.getI32Type()) : b.getF32Type();
      return {b.reduce(Combiner(round % 4), s.input(shape, type), dimensions)};
    });
  // Long rows are summed while their terms are stored, and many short ones are turned.
  for (const Shape &shape : {Shape{11, 37}, Shape{2, 12345}, Shape{131, 3}, Shape{8448, 2}})
    s.add("softmax", [&]() -> Outputs {
       Value x = s.input(shape);
       Value e = b.mapFloat<math::ExpOp>(b.subtract(x, b.reduce(Combiner::Maximum, x, 1)));
       return {b.divide(e, b.reduce(Combiner::Add, e, 1))};
     }).absolute = 0;
  // A long sum may need a later row's term, or replace what the terms are made from.
  s.add("sum_and_later_term", [&]() -> Outputs {
    Value e = b.mapFloat<math::ExpOp>(s.input({2, 12345}));
    Value last = b.slice(e, {1, 0}, {1, 1});
    return {e, b.divide(b.reduce(Combiner::Add, e, 1), last)};
  });
  s.add("sums_in_place", [&]() -> Outputs {
    Value first = b.slice(s.read("sums", {2, 1}), {0, 0}, {1, 1});
    Value e = b.mapFloat<math::ExpOp>(b.multiply(s.input({2, 12345}), first));
    graph::WriteOp::create(b, "sums", b.reduce(Combiner::Add, e, 1));
    return {e};
  });
  s.add("short_rows_with_other_users", [&]() -> Outputs {
    Value x = s.input({2, 70, 3}), least = b.reduce(Combiner::Minimum, x, 2);
    Value above = b.multiply(b.subtract(x, least), s.weights({1, 1, 3}));
    Value mixed = b.add(above, b.matMul(above, s.weights({1, 3, 3})));
    return {least, b.multiply(b.reduce(Combiner::Add, mixed, 2), s.input({2, 70, 1})), above};
  });
  s.add("variance", [&]() -> Outputs {
    Value x = s.input({5, 13, 20});
    auto mean = [&](Value v, int64_t dim) {
      return b.multiply(b.reduce(Combiner::Add, v, dim),
                        b.scalarLike(v, 1.0 / graph::shapeOf(v)[dim]));
    };
    return llvm::map_to_vector(Shape{1, 2}, [&](int64_t dim) {
      Value difference = b.subtract(x, mean(x, dim));
      return mean(b.multiply(difference, difference), dim);
    });
  });
  // One running f32 sum of these would be off in its fourth digit.
  s.add("long_sum", [&]() -> Outputs {
    Value x = b.broadcast(s.inputOf(reals(s, {0.1, 0.7, 1.1})), {40003, 3});
    return {b.reduce(Combiner::Add, x, 0)};
  });
  s.add("long_rows", [&]() -> Outputs {
    Value x = s.input({2, 8203}, b.getI8Type());
    return {b.reduce(Combiner::Add, b.convert(x, b.getI32Type()), 1)};
  });
  s.add("not_finite", [&]() -> Outputs {
    Value x = b.reshape(s.inputOf(wideRange(s)), {26, 10});
    return {b.reduce(Combiner::Maximum, x, 0), b.reduce(Combiner::Minimum, x, 1)};
  });
  s.add("nan_anywhere", [&]() -> Outputs {
    constexpr int64_t length = 83;
    Tensor rows = s.random({length + 9, length});
    for (int64_t row = 0; row < length; ++row)
      rows.set(row * length + row, {NAN});
    Value x = s.inputOf(rows);
    return {b.reduce(Combiner::Maximum, x, 1), b.reduce(Combiner::Minimum, x, 1)};
  });
  s.add("booleans", [&]() -> Outputs {
    Value x = s.input({40, 3}, b.getI1Type());
    return {b.reduce(Combiner::Maximum, x, 1), b.reduce(Combiner::Minimum, x, 1)};
  });
  s.add("nothing", [&]() -> Outputs { return {b.reduce(Combiner::Maximum, s.input({4, 0}), 1)}; });
}

void test::addMovement(Suite &s) {
  graph::Builder &b = s.b;
  auto computed = [&](ShapeRef shape) { return b.mapFloat<math::AbsFOp>(s.input(shape)); };
  for (const Shape &permutation : {Shape{1, 0, 2}, Shape{2, 1, 0}, Shape{0, 2, 1}})
    s.add("transpose", [&]() -> Outputs {
      Value moved = b.transpose(computed({3, 17, 18}), permutation);
      return {b.reshape(moved, {18, 51}),
              b.transpose(s.input({2, 3, 9}, b.getI16Type()), permutation)};
    });
  s.add("slices", [&]() -> Outputs {
    Value x = s.input({7, 20});
    return {b.slice(x, {1, 2}, {3, 9}, {2, 1}), b.slice(x, {6, 19}, {7, 10}, {-1, -2}),
            b.frames(x, 1, 9, 4)};
  });
  for (int64_t dim : {0, 1, 2})
    s.add("concat", [&]() -> Outputs {
      Value x = computed({2, 3, 9}), y = s.input({2, 3, 9}), z = computed({2, 3, 9});
      Value joined = b.concat({b.concat({x, y, x}, dim), z}, dim);
      return {b.mapFloat<math::SqrtOp>(b.add(joined, b.scalarLike(x, 2))), b.reshape(z, 54)};
    });
  s.add("pad", [&]() -> Outputs {
    Value x = computed({2, 4, 5});
    return {b.pad(x, s.input(Shape()), {0, 2, 1}, {1, 0, 3})};
  });
  s.add("outputs_that_are_not_computed", [&]() -> Outputs {
    Value x = s.input(5), y = computed(9);
    return {x, s.weights(70), y, y, b.broadcast(x, {3, 5})};
  });
  for (int64_t dim : {0, 1, 2})
    s.add("gather", [&]() -> Outputs {
      Value table = s.input({30, 4, 11});
      Value indices = s.input({2, 5}, dim == 0 ? b.getI64Type() : b.getI32Type());
      return {b.multiply(b.gather(table, indices, dim), b.scalarLike(table, 3))};
    });
  for (int64_t last : {29, 30})
    s.add("gather_at_known_indices", [&]() -> Outputs {
      return {b.gather(s.input({2, 30}), b.integers(b.getI32Type(), 3, {7, last, 0}), 1)};
    });
  for (const Shape &shape : {Shape{40}, Shape{40, 2, 9}})
    for (std::optional<Combiner> combiner : {std::optional<Combiner>(), {Combiner::Add}})
      s.add("scatter", [&]() -> Outputs {
        Shape many = shape;
        many.front() = 90;
        Value table = s.input(shape), indices = s.input(90, b.getI32Type());
        return {b.scatter(table, indices, s.input(many), combiner)};
      });
  for (double limit : {0.5, 2.0})
    s.add("check", [&]() -> Outputs {
      Value x = computed(50);
      (void)b.check(b.compare(Comparison::Less, x, b.scalarLike(x, limit)),
                    graph::Status::AssertionFailed);
      return {x};
    });
}
