// The steps of a contraction whose sums are vectors of channels, by each `schedule::Method`.

#include "graph/Tensor.h"
#include "kernels/Lanes.h"
#include "kernels/layers/Contraction.h"
#include "schedule/integers/Steering.h"
#include "schedule/tiles/CostModel.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::Method;
using targets::matrixOrder;
using targets::Meaning;

namespace {

class VectorContraction : Contraction {
public:
  VectorContraction(Kernel &kernel, const Tile &tile);
  Values compute() { return end(addTaps(begin())); }

private:
  int64_t mostStepsToStream() const;
  Values begin();
  Values end(ValueRange sums);
  Values readMatrices(ValueRange matrices);
  Values swapBlocks(Values vectors);
  Values joinSteps(ValueRange doubled);
  Values addDepth(const Place &place, int64_t steps, ValueRange sums) override;
  Values addInLoop(const Place &place, int64_t steps, ValueRange sums);
  Values addSteps(const Place &place, int64_t steps, Values sums);
  void keepOrder(ValueRange sums);
  void beginStep(int64_t step, ValueRange sums);
  /// Calls `then` with the number of each sum, just after its product.
  void addByBroadcast(const Place &place, int64_t step, MutableArrayRef<Value> sums,
                      function_ref<void(int64_t index)> then = {});
  void addDoubled(const Place &place, int64_t step, int64_t steps, MutableArrayRef<Value> sums);
  void addInShortSums(const Place &place, int64_t steps, MutableArrayRef<Value> sums);
  Values addSteered(const Place &place, ValueRange sums);
  void addComplemented(const Place &place, MutableArrayRef<Value> sums);
  /// What `addComplemented` leaves out of each of a pixel's sums in so many steps.
  Value debtOf(const Place &place, int64_t pixel, int64_t steps);
  /// Of signed bytes: their sizes, and all ones where they are negative.
  std::pair<Value, Value> sizesAndSigns(Value bytes);
  /// Adds both halves of each lane of `halves` to that of `sum`.
  Value addHalves(Value halves, Value sum);
  void addByLane(const Place &place, int64_t steps, MutableArrayRef<Value> sums);
  void addOuterProducts(const Place &place, int64_t steps, MutableArrayRef<Value> sums);
  void addBlocks(const Place &place, int64_t steps, MutableArrayRef<Value> sums);

  /// A pixel's inputs for `steps` steps, each step's in one of `lanes` lanes; zeros if it is
  /// absent.
  Value loadSteps(const Place &place, int64_t pixel, int64_t steps, int64_t lanes);
  /// Undoes `loadSteps`' joining of each group into one lane.
  Value asGroups(Value vector) {
    return kernel.reinterpret(vector, graph::scalarTypeFor(kernel.inputs[0].element));
  }
  Value create(Meaning meaning, ValueRange operands, int64_t lane = 0) {
    return targets::create(kernel, kernel.target, meaning, operands, lane);
  }
  /// The set of sums that `step` adds to.
  MutableArrayRef<Value> copyFor(int64_t step, MutableArrayRef<Value> sums) const {
    int64_t size = sums.size() / copies;
    return sums.slice(step % copies * size, size);
  }

  Method method;
  bool isDotProduct;
  /// Steps in one pass of the innermost loop.
  int64_t unroll;
  /// A tile with too few sums to hide the multiplier's latency keeps several sets of them.
  int64_t copies = 1;
};

} // namespace

VectorContraction::VectorContraction(Kernel &kernel, const Tile &tile)
    : Contraction(kernel, tile, kernel.layer.getTileAttr().getMethod() == Method::Plain),
      method(shape.getMethod()), isDotProduct(kernel.multiplier.dotProduct), unroll(kernel.lanes) {
  if (method == Method::Plain)
    unroll = std::min(kernel.multiplier.stepsToUnroll(tile.size()), mostStepsToStream());
  else if (method == Method::Doubled)
    unroll = 2 * kernel.multiplier.stepsToUnroll(tile.size());
  else if (method == Method::ShortSums)
    unroll = shape.getStretch();
  else if (method == Method::Steered || method == Method::Complemented)
    unroll = 1;
  else if (method == Method::Blocks)
    unroll = 2;
  else if (method == Method::ByLane)
    unroll *= schedule::vectorsPerLoad(kernel.layer, shape, 0, kernel.target);
  while (llvm::is_contained({Method::Plain, Method::ByLane, Method::Doubled}, method) &&
         copies < unroll / (method == Method::Doubled ? 2 : 1) &&
         2 * copies * tile.size() <= kernel.multiplier.sumsInFlight())
    copies *= 2;
}

/// Where one load of a loop strides far, a processor fetches too far ahead of it, and the lines are
/// gone again before they are used.
int64_t VectorContraction::mostStepsToStream() const {
  constexpr int64_t mostBytes = 1024;
  int64_t bytes = taps.layout->stepSize(tile.vectors) * graph::byteWidth(kernel.inputs[1].element);
  return std::max<int64_t>(llvm::bit_floor<uint64_t>(mostBytes / bytes), 1);
}

//===----------------------------------------------------------------------===//
// The sums, to and from the form that a method keeps them in
//===----------------------------------------------------------------------===//

/// Between a vector for each of two pixels, and a square of both pixels for each half of a vector.
Values VectorContraction::swapBlocks(Values vectors) {
  for (size_t first = 0; first < vectors.size(); first += 2 * tile.vectors)
    for (size_t index = first; index < first + tile.vectors; ++index) {
      Value a = vectors[index], b = vectors[index + tile.vectors];
      vectors[index] = vector::ShuffleOp::create(kernel, a, b, {0, 1, 4, 5});
      vectors[index + tile.vectors] = vector::ShuffleOp::create(kernel, a, b, {2, 3, 6, 7});
    }
  return vectors;
}

Values VectorContraction::begin() {
  if (method == Method::OuterProduct)
    return Values(llvm::divideCeil(tile.pixels, matrixOrder) * tile.vectors,
                  create(Meaning::ZeroMatrix, {}));
  if (method == Method::Doubled)
    return Values(copies * tile.size(), kernel.withLanes(2 * kernel.lanes).splat(element, {}));
  Values sums = kernel.initialSums(tile);
  if (method == Method::Blocks) {
    sums.resize(llvm::alignTo(tile.pixels, 2) * tile.vectors, kernel.splat(element, {}));
    return swapBlocks(sums);
  }
  sums.resize(copies * tile.size(), kernel.splat(element, {}));
  return sums;
}

Values VectorContraction::readMatrices(ValueRange matrices) {
  Values values = kernel.initialSums(tile);
  for (auto [index, matrix] : llvm::enumerate(matrices)) {
    Values rows;
    for (int64_t row = 0; row < matrixOrder; ++row)
      rows.push_back(kernel.reinterpret(create(Meaning::MatrixRow, matrix, row), element));
    // Only the columns' factors can be unsigned, so those are the pixels.
    if (isDotProduct)
      rows = kernel.transpose(rows);
    int64_t first = index / tile.vectors * matrixOrder;
    for (int64_t pixel = first; pixel < std::min(first + matrixOrder, tile.pixels); ++pixel) {
      Value &value = values[pixel * tile.vectors + index % tile.vectors];
      value = kernel.combine(graph::Combiner::Add, element, value, rows[pixel - first]);
    }
  }
  return values;
}

/// Adds the neighbouring lanes of each sum, for two sums at a time.
Values VectorContraction::joinSteps(ValueRange doubled) {
  Values values = kernel.initialSums(tile);
  for (size_t first = 0; first < values.size(); first += 2) {
    size_t last = std::min(first + 1, values.size() - 1);
    auto ofStep = [&](int64_t step) {
      return shuffle(kernel, doubled[first], doubled[last], 2 * kernel.lanes,
                     [&](int64_t lane) { return 2 * lane + step; });
    };
    Value sums =
        arith::AddFOp::create(kernel, join(kernel, {values[first], values[last]}), ofStep(0));
    Values halves = kernel.regroup({arith::AddFOp::create(kernel, sums, ofStep(1))}, 2);
    values[last] = halves[1];
    values[first] = halves[0];
  }
  return values;
}

Values VectorContraction::end(ValueRange sums) {
  if (method == Method::OuterProduct)
    return readMatrices(sums);
  Values values = method == Method::Blocks ? swapBlocks(sums) : Values(sums);
  for (int64_t half = copies * tile.size() / 2; half >= tile.size(); half /= 2)
    for (int64_t index = 0; index < half; ++index)
      values[index] =
          kernel.combine(graph::Combiner::Add, element, values[index], values[index + half]);
  values.truncate(tile.size());
  return method == Method::Doubled ? joinSteps(values) : values;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Values VectorContraction::addDepth(const Place &place, int64_t steps, ValueRange starts) {
  if (!tile.backlog || !tile.backlog->isWaiting())
    return addInLoop(place, steps, starts);
  // The first steps are straight code, as are all if a loop would have only one or two passes.
  int64_t rest = steps - tile.backlog->stepsLeft(),
          mixed = steps - (rest <= 2 * unroll ? 0 : rest - rest % unroll);
  taps.prefetchNext(place.filter, mixed);
  Values sums = starts;
  for (int64_t step = 0; step < mixed; ++step) {
    addByBroadcast(place, step, copyFor(step, sums));
    tile.backlog->follow(1);
    keepOrder(sums);
  }
  return addInLoop(after(place, kernel.index(1), mixed), steps - mixed, sums);
}

Values VectorContraction::addInLoop(const Place &place, int64_t steps, ValueRange sums) {
  int64_t passes = steps / unroll;
  Values debts(tile.pixels);
  if (method == Method::Complemented)
    for (int64_t pixel : place.pixels.set_bits())
      debts[pixel] = debtOf(place, pixel, steps);
  Values looped = kernel.loop(passes, sums, [&](Value pass, ValueRange carried) {
    Place here = after(place, pass, unroll);
    taps.prefetchNext(here.filter, unroll);
    return addSteps(here, unroll, carried);
  });
  if (passes == 1 || steps % unroll > 0)
    keepOrder(looped);
  // Three lanes would be loaded one by one.
  for (int64_t done = passes * unroll, count = 0; done < steps; done += count) {
    count = method == Method::ByLane ? llvm::bit_floor<uint64_t>(steps - done) : steps - done;
    looped = addSteps(after(place, kernel.index(1), done), count, looped);
    keepOrder(looped);
  }
  for (int64_t index = 0; index < tile.size(); ++index)
    if (Value debt = debts[index / tile.vectors])
      looped[index] = arith::AddIOp::create(kernel, looped[index], debt);
  return looped;
}

Values VectorContraction::addSteps(const Place &place, int64_t steps, Values sums) {
  if (method == Method::OuterProduct)
    addOuterProducts(place, steps, sums);
  else if (method == Method::Blocks)
    addBlocks(place, steps, sums);
  else if (method == Method::ShortSums)
    addInShortSums(place, steps, sums);
  else if (method == Method::Steered)
    sums = addSteered(place, sums);
  else if (method == Method::Complemented)
    addComplemented(place, sums);
  else if (method == Method::Doubled)
    for (int64_t step = 0; step < steps; step += 2)
      addDoubled(place, step, std::min<int64_t>(steps - step, 2), copyFor(step / 2, sums));
  else if (method == Method::ByLane && steps > 1)
    addByLane(place, steps, sums);
  else
    for (int64_t step = 0; step < steps; ++step) {
      beginStep(step, sums);
      addByBroadcast(place, step, copyFor(step, sums));
    }
  return sums;
}

void VectorContraction::keepOrder(ValueRange sums) {
  // A multiply-add by lane may be unfused, and LLVM splits it if its sum has a second use.
  if (isDotProduct || method != Method::ByLane)
    kernel.fence(sums);
}

/// Lets LLVM load for as many steps at once as there are registers to spare.
void VectorContraction::beginStep(int64_t step, ValueRange sums) {
  int64_t spare = kernel.multiplier.registers - sums.size(), each = tile.vectors;
  if (method == Method::ByLane)
    spare -= tile.pixels;
  else if (kernel.target.tuning().broadcastLoadCost > 0)
    each += tile.pixels;
  if (step > 0 && step % std::max<int64_t>(spare / each, 1) == 0)
    keepOrder(sums);
}

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

Value VectorContraction::loadSteps(const Place &place, int64_t pixel, int64_t steps,
                                   int64_t lanes) {
  Emitter e = kernel.withLanes(lanes);
  Type word = kernel.groupType();
  if (pixel >= tile.pixels || !place.pixels[pixel])
    return e.splat(word, {});
  return e.load(inputOf(place, pixel, 0).as(word), 1, steps);
}

void VectorContraction::addByBroadcast(const Place &place, int64_t step,
                                       MutableArrayRef<Value> sums,
                                       function_ref<void(int64_t)> then) {
  Values inputs(tile.pixels), weights(tile.vectors);
  for (int64_t index = 0; index < tile.size(); ++index) {
    auto [pixel, vector] = productAt(index, tile.vectors);
    if (!place.pixels[pixel])
      continue;
    if (!weights[vector])
      weights[vector] = taps.loadWeights(place.filter, step, vector);
    if (!inputs[pixel])
      inputs[pixel] = kernel.broadcastFactors(inputOf(place, pixel, step));
    Value &sum = sums[pixel * tile.vectors + vector];
    sum = kernel.addProducts(weights[vector], inputs[pixel], sum);
    if (then)
      then(pixel * tile.vectors + vector);
  }
}

/// Even lanes take the first of one or two `steps`, and odd lanes the second.
void VectorContraction::addDoubled(const Place &place, int64_t step, int64_t steps,
                                   MutableArrayRef<Value> sums) {
  Values weights = llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t vector) {
    Emitter both = kernel.withLanes(2 * kernel.lanes);
    if (shape.getPacking() == schedule::Packing::Interleaved)
      return both.load(both.advance(place.filter, step * taps.stepStride + vector * both.lanes), 1,
                       both.lanes);
    Value first = taps.loadWeights(place.filter, step, vector);
    Value second =
        steps == 2 ? taps.loadWeights(place.filter, step + 1, vector) : kernel.splat(element, {});
    return shuffle(kernel, first, second, 2 * kernel.lanes,
                   [&](int64_t lane) { return lane % 2 * kernel.lanes + lane / 2; });
  });
  for (int64_t pixel : place.pixels.set_bits()) {
    Cursor input = inputOf(place, pixel, step).as(kernel.getIntegerType(32 * steps));
    Value x = kernel.withLanes(2 * kernel.lanes / steps).load(input, 0, 1);
    x = kernel.reinterpret(x, element);
    for (auto [sum, weight] : llvm::zip(sums.drop_front(pixel * tile.vectors), weights))
      sum = kernel.multiplyAdd(weight, x, sum);
  }
  keepOrder(sums);
}

void VectorContraction::addInShortSums(const Place &place, int64_t steps,
                                       MutableArrayRef<Value> sums) {
  Values halves(sums.size(), kernel.splat(element, {}));
  for (int64_t step = 0; step + 1 < steps; ++step) {
    addByBroadcast(place, step, halves);
    kernel.fence(halves);
  }
  addByBroadcast(place, steps - 1, halves,
                 [&](int64_t index) { sums[index] = addHalves(halves[index], sums[index]); });
}

Value VectorContraction::addHalves(Value halves, Value sum) {
  Value ones = kernel.withLanes(2 * kernel.lanes).splat(kernel.getI16Type(), {.integer = 1});
  return create(Meaning::DotProduct, {kernel.reinterpret(halves, kernel.getI16Type()), ones, sum});
}

Values VectorContraction::addSteered(const Place &place, ValueRange starts) {
  using enum schedule::SteeredPart;
  Emitter bytes = kernel.withLanes(kernel.lanes * sizeof(int32_t));
  auto parts = llvm::map_to_vector(llvm::seq<int64_t>(SteeredParts), [&](int64_t part) {
    return bytes.load(bytes.advance(place.filter, part * bytes.lanes), 1, bytes.lanes);
  });
  Value firstIndex = kernel.loadScalar(place.filter);
  Value overflows = arith::CmpIOp::create(kernel, arith::CmpIPredicate::sgt, firstIndex,
                                          kernel.loadScalar(kernel.advance(place.filter, 1)));
  return kernel.choose(overflows, starts.getTypes(), [&](bool widensEachHalf) {
    Values sums = starts;
    Emitter table = kernel.withLanes(2 * group);
    Value zeros = kernel.splat(element, {});
    for (int64_t pixel : place.pixels.set_bits()) {
      Value inputs = table.load(inputOf(place, pixel, 0).as(kernel.getI8Type()), 1, table.lanes);
      Value halves = zeros;
      for (int64_t half : {0, 1}) {
        Value steered = create(Meaning::LookUp, {inputs, parts[FirstIndices + half]});
        halves = kernel.addProducts(steered, parts[FirstWeights + half], halves);
        if (widensEachHalf || half == 1)
          sums[pixel] = addHalves(std::exchange(halves, zeros), sums[pixel]);
      }
    }
    return sums;
  });
}

std::pair<Value, Value> VectorContraction::sizesAndSigns(Value bytes) {
  Value zeros = arith::ConstantOp::create(kernel, kernel.getZeroAttr(bytes.getType()));
  Value areNegative = arith::CmpIOp::create(kernel, arith::CmpIPredicate::slt, bytes, zeros);
  Value sizes = LLVM::AbsOp::create(kernel, bytes.getType(), bytes, /*is_int_min_poison=*/false);
  return {sizes, arith::ExtSIOp::create(kernel, bytes.getType(), areNegative)};
}

void VectorContraction::addComplemented(const Place &place, MutableArrayRef<Value> sums) {
  Value zeros = kernel.splat(element, {});
  for (int64_t pixel : place.pixels.set_bits()) {
    auto [sizes, signs] = sizesAndSigns(kernel.broadcastFactors(inputOf(place, pixel, 0)));
    for (int64_t vector = 0; vector < tile.vectors; ++vector) {
      Value weights =
          arith::XOrIOp::create(kernel, taps.loadWeights(place.filter, 0, vector), signs);
      Value &sum = sums[pixel * tile.vectors + vector];
      sum = addHalves(kernel.addProducts(weights, sizes, zeros), sum);
    }
  }
}

/// A complement is one less than the negative, so each negative input owes its size.
Value VectorContraction::debtOf(const Place &place, int64_t pixel, int64_t steps) {
  Value zeros = kernel.splat(element, {});
  auto add = [&](Value number, int64_t count, Value sum) {
    Value inputs = loadSteps(after(place, number, kernel.lanes), pixel, count, kernel.lanes);
    auto [sizes, signs] = sizesAndSigns(asGroups(kernel.blend(inputs, zeros, count)));
    return addHalves(kernel.addProducts(signs, sizes, zeros), sum);
  };
  int64_t whole = steps / kernel.lanes, rest = steps % kernel.lanes;
  Value sum = kernel.loop(whole, zeros, [&](Value number, ValueRange carried) {
    return Values{add(number, kernel.lanes, carried[0])};
  })[0];
  sum = arith::SubIOp::create(kernel, zeros, rest ? add(kernel.index(whole), rest, sum) : sum);
  return kernel.splat(vector::ReductionOp::create(kernel, vector::CombiningKind::ADD, sum));
}

void VectorContraction::addByLane(const Place &place, int64_t steps, MutableArrayRef<Value> sums) {
  // Few registers can supply narrow lanes, and LLVM would give those to values that live longer.
  if (isDotProduct && group == 1 && steps == unroll)
    kernel.fence({}, place.pixels.count());
  Values inputs(tile.pixels);
  for (int64_t pixel : place.pixels.set_bits())
    inputs[pixel] = loadSteps(place, pixel, steps, llvm::alignTo(steps, kernel.lanes));
  for (int64_t step = 0; step < steps; ++step) {
    beginStep(step, sums);
    for (auto [vector, weights] :
         llvm::enumerate(taps.loadWeights(place.filter, step, 0, tile.vectors))) {
      for (int64_t pixel : place.pixels.set_bits()) {
        Value &sum = copyFor(step, sums)[pixel * tile.vectors + vector], x = inputs[pixel];
        if (isDotProduct)
          sum = kernel.addProducts(
              weights, asGroups(vector::ShuffleOp::create(kernel, x, x, Shape(kernel.lanes, step))),
              sum);
        else
          sum = create(Meaning::MultiplyAddByLane, {weights, x, sum}, step);
      }
    }
  }
}

void VectorContraction::addOuterProducts(const Place &place, int64_t steps,
                                         MutableArrayRef<Value> sums) {
  // For each square of pixels and each step: a vector of the pixels' inputs.
  SmallVector<Values> columns;
  for (int64_t first = 0; first < tile.pixels; first += matrixOrder)
    columns.push_back(kernel.transpose(
        llvm::map_to_vector(llvm::seq(first, first + matrixOrder), [&](int64_t pixel) {
          return loadSteps(place, pixel, steps, matrixOrder);
        })));
  for (int64_t step = 0; step < steps; ++step)
    for (int64_t vector = 0; vector < tile.vectors; ++vector) {
      Value weights = taps.loadWeights(place.filter, step, vector);
      for (auto [square, column] : llvm::enumerate(columns)) {
        Value &sum = sums[square * tile.vectors + vector];
        sum = isDotProduct ? kernel.addProducts(weights, asGroups(column[step]), sum)
                           : create(Meaning::OuterProductAdd, {column[step], weights, sum});
      }
    }
}

void VectorContraction::addBlocks(const Place &place, int64_t steps, MutableArrayRef<Value> sums) {
  SmallVector<Values> pairs;
  for (int64_t pixel = 0; pixel < tile.pixels; pixel += 2)
    pairs.push_back(kernel.transpose(
        {loadSteps(place, pixel, steps, 2), loadSteps(place, pixel + 1, steps, 2)}));
  Values held;
  for (const Values &pair : pairs)
    held.append(pair);
  for (int64_t step = 0; step < steps; ++step)
    for (int64_t vector = 0; vector < tile.vectors; ++vector) {
      kernel.fence(std::exchange(held, {}));
      for (auto [half, weights] :
           llvm::enumerate(kernel.regroup({taps.loadWeights(place.filter, step, vector)}, 2)))
        for (auto [number, pair] : llvm::enumerate(pairs)) {
          Value &sum = sums[(2 * number + half) * tile.vectors + vector];
          sum = create(Meaning::BlockProduct, {asGroups(pair[step]), weights, sum});
          held.push_back(sum);
        }
    }
}

Values kernels::contractInVectors(Kernel &kernel, const Tile &tile) {
  return VectorContraction(kernel, tile).compute();
}
