// The part of a scalar function that lies between some of its values.

#ifndef AOTC_PASSES_CONE_H
#define AOTC_PASSES_CONE_H

#include "graph/Builder.h"
#include "graph/Scalar.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace aotc::passes {

using Cone = llvm::SetVector<mlir::Operation *>;

/// The ops between `sources` and `result`, in their order. Nothing if it depends on other
/// arguments.
std::optional<Cone> coneOf(mlir::Value result, llvm::ArrayRef<mlir::Value> sources);

/// `result` as a function of `sources`, which must be all that it depends on.
graph::ScalarFunction functionOf(mlir::Value result, llvm::ArrayRef<mlir::Value> sources);

/// A map that computes `result`, a scalar of a map, from the tensors that `known` scalars stand
/// for.
mlir::Value mapOf(graph::Builder &b, mlir::Value result, mlir::Type type,
                  const llvm::MapVector<mlir::Value, mlir::Value> &known);

} // namespace aotc::passes

#endif // AOTC_PASSES_CONE_H
