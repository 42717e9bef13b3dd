// What the graph's ops mean, written to be obvious rather than fast. It folds constants, and it is
// the oracle for generated code.

#ifndef AOTC_GRAPH_INTERPRETER_H
#define AOTC_GRAPH_INTERPRETER_H

#include "graph/Ops.h"
#include "graph/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

namespace aotc::graph {

/// The result of `op` for the given values of its operands.
Tensor evaluate(ShapedOp op, llvm::ArrayRef<Tensor> operands);

struct Outcome {
  /// Empty after a failure.
  llvm::SmallVector<Tensor> results;
  /// Set if a check failed.
  std::optional<Status> failure;
};

/// The state between calls. A variable that is not in it has its initial value.
using Variables = llvm::StringMap<Tensor>;

Outcome interpret(mlir::func::FuncOp function, llvm::ArrayRef<Tensor> arguments,
                  Variables &variables);

/// The element that leaves others of `type` unchanged when combined with them.
Scalar identityOf(Combiner combiner, mlir::Type type);

} // namespace aotc::graph

#endif // AOTC_GRAPH_INTERPRETER_H
