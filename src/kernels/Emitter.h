// The vocabulary of the kernel generators: loops, addresses and vectors.

#ifndef AOTC_KERNELS_EMITTER_H
#define AOTC_KERNELS_EMITTER_H

#include "graph/Ops.h"
#include "graph/Tensor.h"
#include "targets/Target.h"

namespace aotc::kernels {

using Values = llvm::SmallVector<mlir::Value>;

/// Gives the address of a constant in the object.
using ConstantPool = std::function<mlir::Value(mlir::ImplicitLocOpBuilder &, mlir::ElementsAttr)>;

/// A place in a strided view, as a pointer at run time.
struct Cursor {
  mlir::Value pointer;
  mlir::Type element;
  Shape shape, strides;
  /// In bytes, of each place that is read; 0 for that of an element.
  int64_t alignment = 0;

  /// The same place, to be read as larger elements.
  Cursor as(mlir::Type type) const { return {pointer, type, {}, {}, getAlignment()}; }
  int64_t getAlignment() const { return alignment ? alignment : graph::byteWidth(element); }
};

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;
  using LoopBody = llvm::function_ref<Values(Value index, mlir::ValueRange carried)>;

  /// Vectors have `lanes` elements. With one lane they are scalars.
  Emitter(const ImplicitLocOpBuilder &builder, const targets::Target &target,
          ConstantPool addressOf, int64_t lanes = 1)
      : ImplicitLocOpBuilder(builder), target(target), addressOf(std::move(addressOf)),
        lanes(lanes) {}

  const targets::Target &target;
  const ConstantPool addressOf;
  const int64_t lanes;

  /// At the same place, for vectors of another length.
  Emitter withLanes(int64_t count) const { return {*this, target, addressOf, count}; }

  /// Indices are signed integers as wide as a pointer.
  Type indexType() { return getIntegerType(target.pointerBits()); }
  Value index(int64_t value);
  /// `value * scale + offset`.
  Value affine(Value value, int64_t scale, int64_t offset = 0);
  Value clamp(Value value, Value low, Value high);
  /// The index along each dimension of the `number`th element of `shape`.
  Values delinearize(Value number, ShapeRef shape);

  /// Counts from `begin` up to `end`, and returns the values that the last pass carries on.
  Values loop(Value begin, Value end, mlir::ValueRange carried, LoopBody body);
  Values loop(int64_t count, mlir::ValueRange carried, LoopBody body) {
    return loop(index(0), index(count), carried, body);
  }
  void loop(Value begin, Value end, llvm::function_ref<void(Value index)> body);

  /// Emits `body` for each value that `condition` may have.
  void branch(Value condition, llvm::function_ref<void(bool)> body);
  /// The same, for a `body` with results.
  Values choose(Value condition, mlir::TypeRange types, llvm::function_ref<Values(bool)> body);

  Type pointerType();
  /// Scratch memory in the function's frame, aligned for any vector. Each call gives the same.
  Value allocateOnStack(int64_t bytes);
  /// Moves by `count * stride` elements.
  Cursor advance(Cursor cursor, Value count, int64_t stride);
  Cursor advance(const Cursor &cursor, int64_t elements) {
    return advance(cursor, index(elements), 1);
  }

  Type vectorOf(Type element) const;
  Value splat(Value scalar);
  Value splat(Type element, graph::Scalar value);
  /// A vector of `scalars`, then zeros. Null ones are zeros too.
  Value assemble(Type element, mlir::ValueRange scalars);
  /// The first `count` lanes of `first`, and the others of `second`.
  Value blend(Value first, Value second, int64_t count);

  Value slice(Value vector, int64_t first, int64_t count);
  /// The same lanes in `count` vectors. Both numbers of vectors are powers of two.
  Values regroup(Values parts, size_t count);
  /// The same bytes as a vector of `element`.
  Value reinterpret(Value value, Type element);
  /// The lanes of one `half` of two vectors, in turns.
  Value zip(Value first, Value second, int64_t half);
  /// Of as many vectors as there are lanes.
  Values transpose(Values rows);

  /// Renews two or more values of a word each. Each must be in its own general register here, and
  /// no access to memory moves past, so LLVM cannot load far ahead and then run out of registers.
  void pin(llvm::ArrayRef<Value *> slots);

  /// Those of `vectors` that fill a register must be computed by here, no access to memory moves
  /// past, and the first `vacant` of the named float registers hold nothing. Left to itself, LLVM
  /// loads for many steps at once, and spills.
  void fence(mlir::ValueRange vectors, int64_t vacant = 0);

  Value loadScalar(const Cursor &cursor);
  /// Fills the first `count` lanes from elements that are `stride` apart, and touches no others.
  Value load(const Cursor &cursor, int64_t stride, int64_t count);
  void store(Value vector, const Cursor &cursor, int64_t stride, int64_t count);
  int64_t elementsInALine(const Cursor &cursor) const;
  /// Asks that `level` of the caches for `count` elements that will be read later. Any address
  /// will do.
  void prefetch(const Cursor &cursor, int64_t count, int level = 2);

  /// Of a scalar or a vector whose element type with its signedness is `from`.
  Value widen(Value value, Type from, Type to);
  Value multiplyAdd(Value a, Value b, Value sum);
  /// `type` is the element type with its signedness.
  Value combine(graph::Combiner combiner, Type type, Value a, Value b);

  /// The vector form of one op of a scalar function.
  Value vectorize(mlir::Operation *op, mlir::ValueRange operands);

private:
  Value read(const Cursor &cursor, int64_t count);
  void write(Value value, const Cursor &cursor);
};

} // namespace aotc::kernels

#endif // AOTC_KERNELS_EMITTER_H
