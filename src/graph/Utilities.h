// Small questions about, and edits of, graph ops that several passes share.

#ifndef AOTC_GRAPH_UTILITIES_H
#define AOTC_GRAPH_UTILITIES_H

#include "graph/Ops.h"
#include "graph/Scalar.h"

namespace aotc::graph {

/// Whether `op` makes every use of `value`.
bool isOnlyUser(mlir::Operation *op, mlir::Value value);

inline bool isDefinedOutside(mlir::Operation *op, mlir::Value value) {
  return !op->isAncestor(value.getParentRegion()->getParentOp());
}

/// The value before any reshapes and transposes.
mlir::Value lookThroughViews(mlir::Value value);

/// An `arith.constant` for an element of `type`.
mlir::Value scalarConstant(mlir::ImplicitLocOpBuilder &builder, mlir::Type type, Scalar value);

/// Joins two scalars or vectors, whose element type with its signedness is `type`.
mlir::Value combineScalars(mlir::ImplicitLocOpBuilder &builder, Combiner combiner, mlir::Type type,
                           mlir::Value a, mlir::Value b);

/// Copies the ops of a scalar function to `builder`, and returns what it yields.
mlir::Value inlineScalarFunction(mlir::OpBuilder &builder, mlir::Block &body,
                                 mlir::ValueRange arguments);

} // namespace aotc::graph

#endif // AOTC_GRAPH_UTILITIES_H
