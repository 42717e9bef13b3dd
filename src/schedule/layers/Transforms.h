// Products with a small constant matrix on the left, such as those of Winograd's algorithm. Their
// kernel leaves out the zeros, and does two along different dimensions in one pass.

#ifndef AOTC_SCHEDULE_LAYERS_TRANSFORMS_H
#define AOTC_SCHEDULE_LAYERS_TRANSFORMS_H

#include "graph/Ops.h"

namespace aotc::schedule {

struct Transform {
  /// Nothing for any other op.
  static std::optional<Transform> of(mlir::Operation *op);

  /// The one that is done in the same pass, before this.
  graph::MatMulOp earlier;
  /// What is between the two.
  graph::TransposeOp turn;
  /// The dimension of the result along which `earlier` works.
  int64_t earlierDimension = 0;
};

/// Whether `op` is some transform's `earlier` or `turn`.
bool isWithinTransform(mlir::Operation *op);

/// A transform's matrix, for a `schedule.layer`.
mlir::Attribute matrixOf(graph::MatMulOp op);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_LAYERS_TRANSFORMS_H
