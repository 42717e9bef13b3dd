// Where a tensor's elements are in memory.

#ifndef AOTC_SCHEDULE_VIEW_H
#define AOTC_SCHEDULE_VIEW_H

#include "support/Shape.h"

#include "mlir/IR/Builders.h"

#include <optional>

namespace aotc::graph {
class Tensor;
} // namespace aotc::graph

namespace aotc::schedule {

/// The element at `index` is the (`offset + index . strides`)th of `base`.
struct View {
  mlir::Value base;
  int64_t offset = 0;
  Shape shape, strides;

  static View dense(mlir::Value base, ShapeRef shape);
  /// Creates the `schedule.constant`.
  static View constant(mlir::ImplicitLocOpBuilder &builder, const graph::Tensor &value);
  /// What a `schedule.view` says.
  static View of(mlir::Value view);
  /// Creates the `schedule.view`.
  mlir::Value materialize(mlir::ImplicitLocOpBuilder &builder) const;

  int64_t rank() const { return shape.size(); }
  /// The shape, with size 1 along the dimensions where the elements repeat.
  Shape distinctShape() const;

  /// Nothing if no strides can express it.
  std::optional<View> reshape(ShapeRef newShape) const;
  View transpose(llvm::ArrayRef<int64_t> permutation) const;
  View broadcast(ShapeRef newShape) const;
  /// Keeps `size` elements of one dimension.
  View slice(int64_t dim, int64_t start, int64_t size, int64_t step = 1) const;
  /// Makes two dimensions of one: [`outerSize`, the rest].
  View split(int64_t dim, int64_t outerSize) const;
  /// Adds dimensions, before `dim`, along which the elements repeat.
  View insert(int64_t dim, ShapeRef sizes) const;
  /// Keeps the first element along `dim`, and drops the dimension.
  View erase(int64_t dim) const;
  View move(int64_t from, int64_t to) const;

  /// Whether `dim` and the one after it can be walked as one.
  bool canMerge(int64_t dim) const { return strides[dim] == strides[dim + 1] * shape[dim + 1]; }
  View merge(int64_t dim) const;

  /// Whether both name the same elements in the same order.
  bool operator==(const View &other) const;
};

/// Erases a `schedule.view` that nothing uses, and then likewise a constant under it.
void eraseIfUnused(mlir::Value view);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_VIEW_H
