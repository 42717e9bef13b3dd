// The order that data and control edges demand of a function's ops, while they move between blocks.

#ifndef AOTC_TF_NODEORDER_H
#define AOTC_TF_NODEORDER_H

#include "tf/Dialect.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

namespace aotc::tf {

class NodeOrder {
public:
  /// `block` holds the ops as they were imported, with `afterAttribute` for their control edges.
  explicit NodeOrder(mlir::Block &block);

  /// The op whose name `name` holds, or null.
  mlir::Operation *find(mlir::Attribute name) const;
  /// The ops at the other ends of the control edges of `op`.
  llvm::SmallVector<mlir::Operation *> controlInputsOf(mlir::Operation *op) const;
  /// The ops in the block of `op` that it, or an op in its regions, has to follow.
  llvm::SetVector<mlir::Operation *> predecessorsOf(mlir::Operation *op) const;
  /// Puts each op after its predecessors, and reports a cycle. The last op stays the last.
  mlir::LogicalResult sort(mlir::Block &block) const;

private:
  llvm::StringMap<mlir::Operation *> byName;
};

} // namespace aotc::tf

#endif // AOTC_TF_NODEORDER_H
