// Turns an entry point's inputs and outputs into the plain tensors that graph/EntryPoint.h
// describes.

#ifndef AOTC_TF_LOWERING_BOUNDARY_H
#define AOTC_TF_LOWERING_BOUNDARY_H

#include "tf/lowering/Node.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace aotc::tf {

/// What the function's ops see of `argument`, whose type may change. Null after an error.
mlir::Value lowerArgument(Node &node, mlir::func::FuncOp function, mlir::BlockArgument argument);

/// Makes the function return the lowered values. The node is its terminator.
mlir::LogicalResult lowerResults(Node &node, mlir::func::FuncOp function);

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_BOUNDARY_H
