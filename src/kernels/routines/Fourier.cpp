// Fourier transforms, as `schedule::FourierPlan` lays them out. The inverse is the forward one with
// the two parts of each number swapped, on the way in and on the way out.

#include "graph/RowOps.h"
#include "kernels/routines/Butterfly.h"
#include "kernels/routines/Routine.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

namespace {

/// Vectors of complex numbers in memory, a `stride` of numbers apart.
struct Sequence {
  /// Without an `imaginary` pointer, the parts alternate.
  Cursor real, imaginary;
  int64_t stride = 1;
  /// How many lanes are in use.
  int64_t count = 1;
  bool isSwapped = false;
  /// What is stored is first multiplied by this.
  double scale = 1;

  bool alternates() const { return !imaginary.pointer; }
  Sequence every(int64_t step) const { return with(stride * step, count); }
  Sequence with(int64_t newStride, int64_t newCount) const {
    return {real, imaginary, newStride, newCount, isSwapped, scale};
  }
};

class Fourier {
public:
  Fourier(Emitter &e, Routine &routine)
      : e(e), routine(routine), element(routine.output.element), math(e, element),
        plan(routine.op, e.target) {}

  void generate(Value row);

private:
  Sequence at(Sequence sequence, Value index);
  Sequence at(const Sequence &sequence, int64_t index) { return at(sequence, e.index(index)); }
  Complex load(const Sequence &sequence);
  void store(Complex z, const Sequence &sequence);

  Cursor scratchAt(int64_t offset) { return e.advance({routine.scratch.pointer, element}, offset); }
  Sequence vectorsAt(const Cursor &start, int64_t lanes);
  Sequence tabulate(int64_t count, int64_t lanes,
                    function_ref<std::complex<double>(int64_t index, int64_t lane)> number);

  void transformLanes(int64_t length, const Sequence &input, const Sequence &work,
                      const Sequence &output, std::optional<Sequence> factors = {});
  void transposeStrip(const Sequence &columns, const Sequence &matrix, int64_t count);
  void transformSplit(const Sequence &input, const Sequence &output);
  void transform(const Sequence &input, const Sequence &output);
  void mixMirrorImages(const Sequence &input, const Sequence &output, bool isInverse);
  void transformReal(const Cursor &signal, const Sequence &spectrum);
  void transformToReal(const Sequence &spectrum, const Cursor &signal);
  Sequence halfSpectrum() {
    return {scratchAt(plan.spectrum), scratchAt((plan.spectrum + plan.end) / 2)};
  }

  Emitter &e;
  Routine &routine;
  Type element;
  Butterfly math;
  schedule::FourierPlan plan;
};

} // namespace

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Sequence Fourier::at(Sequence sequence, Value index) {
  sequence.real = e.advance(sequence.real, index, sequence.stride * (1 + sequence.alternates()));
  if (!sequence.alternates())
    sequence.imaginary = e.advance(sequence.imaginary, index, sequence.stride);
  return sequence;
}

Complex Fourier::load(const Sequence &sequence) {
  Values parts;
  if (!sequence.alternates() || sequence.count == 1) {
    for (const Cursor &part :
         {sequence.real, sequence.alternates() ? e.advance(sequence.real, 1) : sequence.imaginary})
      parts.push_back(e.load(part, 1, sequence.count));
  } else {
    Value both = e.withLanes(2 * e.lanes).load(sequence.real, 1, 2 * sequence.count);
    for (int64_t part : {0, 1})
      parts.push_back(
          shuffle(e, both, both, e.lanes, [&](int64_t lane) { return 2 * lane + part; }));
  }
  return {parts[sequence.isSwapped], parts[!sequence.isSwapped]};
}

void Fourier::store(Complex z, const Sequence &sequence) {
  z = math.scale(z, sequence.scale);
  if (sequence.isSwapped)
    std::swap(z.real, z.imaginary);
  if (sequence.alternates() && sequence.count > 1)
    return writeVector(e,
                       shuffle(e, z.real, z.imaginary, 2 * sequence.count,
                               [&](int64_t lane) { return lane % 2 * e.lanes + lane / 2; }),
                       sequence.real);
  e.store(z.real, sequence.real, 1, sequence.count);
  e.store(z.imaginary, sequence.alternates() ? e.advance(sequence.real, 1) : sequence.imaginary, 1,
          sequence.count);
}

/// Each vector of real parts is followed by that of the imaginary ones.
Sequence Fourier::vectorsAt(const Cursor &start, int64_t lanes) {
  return {start, e.advance(start, lanes), 2 * lanes, lanes};
}

/// With one lane, a load fills all lanes with the number.
Sequence Fourier::tabulate(int64_t count, int64_t lanes,
                           function_ref<std::complex<double>(int64_t, int64_t)> number) {
  graph::Tensor table({count, 2, lanes}, element);
  forEachIndex({count, lanes}, [&](ShapeRef index) {
    std::complex<double> z = number(index[0], index[1]);
    table.set(2 * index[0] * lanes + index[1], {z.real()});
    table.set((2 * index[0] + 1) * lanes + index[1], {z.imag()});
  });
  return vectorsAt({e.addressOf(e, table.toAttribute()), element}, lanes);
}

/// What `forEachStrip` gives.
static int64_t startOfStrip(int64_t number, int64_t size, int64_t lanes) {
  return std::min(number * lanes, std::max<int64_t>(size - lanes, 0));
}

//===----------------------------------------------------------------------===//
// Complex transforms
//===----------------------------------------------------------------------===//

/// One pass leaves `radix` shorter transforms in `work`, which may be the input. Each is finished
/// before the next begins, and so soon fits any cache. The results are multiplied by `factors`.
void Fourier::transformLanes(int64_t length, const Sequence &input, const Sequence &work,
                             const Sequence &output, std::optional<Sequence> factors) {
  int64_t radix = schedule::firstRadixOf(length), rest = length / radix;
  auto butterfly = [&](const Sequence &first) {
    return math.transform(llvm::map_to_vector(
        llvm::seq(radix), [&](int64_t time) { return load(at(first, time * rest)); }));
  };
  if (rest == 1) {
    for (auto [frequency, z] : llvm::enumerate(butterfly(input)))
      store(factors ? math.multiply(z, load(at(*factors, frequency))) : z, at(output, frequency));
    return;
  }

  Sequence twiddles = tabulate(rest * (radix - 1), 1, [&](int64_t index, int64_t) {
    return graph::rootOfUnity(index / (radix - 1) * (index % (radix - 1) + 1), length);
  });
  e.loop(e.index(0), e.index(rest), [&](Value time) {
    Sequence own = at(twiddles, e.affine(time, radix - 1)), results = at(work, time);
    for (auto [frequency, z] : llvm::enumerate(butterfly(at(input, time))))
      store(frequency == 0 ? z : math.multiply(z, load(at(own, frequency - 1))),
            at(results, frequency * rest));
  });
  e.loop(e.index(0), e.index(radix), [&](Value frequency) {
    Sequence part = at(work, e.affine(frequency, rest));
    transformLanes(rest, part, part, at(output, frequency).every(radix),
                   factors ? std::optional(at(*factors, frequency).every(radix)) : std::nullopt);
  });
}

/// Makes rows of `count` columns, in each strip of the `matrix`.
void Fourier::transposeStrip(const Sequence &columns, const Sequence &matrix, int64_t count) {
  forEachStrip(e, plan.height, e.lanes, [&](Value strip, Value start) {
    Sequence from = at(columns, start), to = at(matrix, e.affine(strip, plan.length / plan.height));
    for (Cursor Sequence::*part : {&Sequence::real, &Sequence::imaginary})
      for (int64_t column = 0; column < count;) {
        Values rows = loadColumns(e, segmentLanes(e, (from.*part).element), [&](int64_t lane) {
          return e.advance(from.*part, std::min(lane, plan.height - 1) * from.stride + column);
        });
        for (Value row : ArrayRef(rows).take_front(count - column))
          writeVector(e, row, e.advance(to.*part, column++ * to.stride));
      }
  });
}

void Fourier::transformSplit(const Sequence &input, const Sequence &output) {
  int64_t height = plan.height, width = plan.length / height;
  Sequence work = vectorsAt(scratchAt(plan.work), e.lanes),
           columns = vectorsAt(scratchAt(plan.columns), e.lanes),
           matrix = vectorsAt(scratchAt(plan.matrix), e.lanes);
  Sequence twiddles = tabulate(
      llvm::divideCeil(width, e.lanes) * height, e.lanes, [&](int64_t index, int64_t lane) {
        int64_t column = startOfStrip(index / height, width, e.lanes) + lane;
        return graph::rootOfUnity(index % height * column, plan.length);
      });
  forEachStrip(e, width, e.lanes, [&](Value strip, Value start) {
    int64_t count = std::min(width, e.lanes);
    transformLanes(height, at(input, start).with(width, count), work, columns,
                   at(twiddles, e.affine(strip, height)));
    transposeStrip(columns, at(matrix, start), count);
  });
  forEachStrip(e, height, e.lanes, [&](Value strip, Value start) {
    Sequence rows = at(matrix, e.affine(strip, width));
    transformLanes(width, rows, rows, at(output, start).with(height, std::min(height, e.lanes)));
  });
}

/// Both sequences are of single numbers, in the order of memory.
void Fourier::transform(const Sequence &input, const Sequence &output) {
  if (plan.isSplit())
    return transformSplit(input, output);
  int64_t inner = routine.output.shape[2], count = std::min(inner, e.lanes);
  forEachStrip(e, inner, e.lanes, [&](Value, Value start) {
    transformLanes(plan.length, at(input, start).with(inner, count),
                   vectorsAt(scratchAt(plan.work), e.lanes), at(output, start).with(inner, count));
  });
}

//===----------------------------------------------------------------------===//
// Real transforms
//===----------------------------------------------------------------------===//

/// Goes between the spectrum of a real signal and that of its pairs. Either way, a frequency and
/// its mirror image depend on the same two numbers.
void Fourier::mixMirrorImages(const Sequence &input, const Sequence &output, bool isInverse) {
  int64_t length = plan.length, size = length / 2 + 1, count = std::min(size, e.lanes);
  Sequence factors =
      tabulate(llvm::divideCeil(size, e.lanes), e.lanes, [&](int64_t strip, int64_t lane) {
        int64_t frequency = startOfStrip(strip, size, e.lanes) + lane;
        std::complex<double> root = graph::rootOfUnity(2 * frequency + length, 4 * length);
        return 0.5 * (isInverse ? std::conj(root) : root);
      });
  auto mirror = [&](Complex z) {
    for (Value *part : {&z.real, &z.imaginary})
      if (count > 1)
        *part = shuffle(e, *part, *part, e.lanes,
                        [&](int64_t lane) { return lane < count ? count - 1 - lane : lane; });
    return math.conjugate(z);
  };
  forEachStrip(e, size, e.lanes, [&](Value strip, Value start) {
    Value opposite = e.affine(start, -1, length + 1 - count);
    Complex low = load(at(input, start).with(1, count)),
            high = mirror(load(at(input, opposite).with(1, count)));
    Complex even = math.scale(math.add(low, high), 0.5),
            odd = math.multiply(math.subtract(low, high), load(at(factors, strip)));
    store(math.add(even, odd), at(output, start).with(1, count));
    store(mirror(math.subtract(even, odd)), at(output, opposite).with(1, count));
  });
}

void Fourier::transformReal(const Cursor &signal, const Sequence &spectrum) {
  Sequence half = halfSpectrum();
  transform({signal}, half);
  store(load(half), at(half, plan.length));
  mixMirrorImages(half, spectrum, /*isInverse=*/false);
  // A negative zero there would turn a phase of pi into -pi.
  for (int64_t frequency : {int64_t(0), plan.length})
    e.store(e.splat(element, {}), e.advance(spectrum.real, 2 * frequency + 1), 1, 1);
}

void Fourier::transformToReal(const Sequence &spectrum, const Cursor &signal) {
  Sequence half = halfSpectrum();
  mixMirrorImages(spectrum, half, /*isInverse=*/true);
  // The imaginary parts of these two must not count.
  Value first = load(spectrum).real, last = load(at(spectrum, plan.length)).real;
  store(math.scale({arith::AddFOp::create(e, first, last), arith::SubFOp::create(e, first, last)},
                   0.5),
        half);
  half.isSwapped = true;
  transform(half, {.real = signal, .isSwapped = true, .scale = 1.0 / plan.length});
}

void Fourier::generate(Value row) {
  Sequence input = {atRow(e, routine.inputs[0], row)}, output = {atRow(e, routine.output, row)};
  if (routine.inputs.size() > 1)
    input.imaginary = atRow(e, routine.inputs[1], row);
  bool isInverse = routine.op.has("inverse");
  if (routine.op.has("real"))
    return isInverse ? transformToReal(input, output.real) : transformReal(input.real, output);
  input.isSwapped = output.isSwapped = isInverse;
  output.scale = isInverse ? 1.0 / plan.length : 1;
  transform(input, output);
}

void kernels::generateFourier(Emitter &e, Routine &routine) {
  Fourier fourier(e, routine);
  e.loop(routine.begin, routine.end, [&](Value row) { fourier.generate(row); });
}
