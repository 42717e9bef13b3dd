// How a module says that the caller chooses an entry point's batch size.
//
// The entry point has the shapes of the largest batch. Copies of it have those of a few fixed
// sizes, and the C function works through a batch by calling them.

#ifndef AOTC_GRAPH_BATCH_H
#define AOTC_GRAPH_BATCH_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace aotc::graph {

/// On the entry point: an array of the least and the most rows.
inline constexpr llvm::StringLiteral batchBoundsAttribute = "aotc.batch_bounds";
/// On an argument whose first dimension is the batch. That of every result is.
inline constexpr llvm::StringLiteral batchedAttribute = "aotc.batched";
/// On the entry point and its copies: a number that they share with no other function.
inline constexpr llvm::StringLiteral batchGroupAttribute = "aotc.batch_group";
/// On the entry point and its copies: the rows that their shapes have.
inline constexpr llvm::StringLiteral batchRowsAttribute = "aotc.batch_rows";
/// On a copy that is not compiled, but which the checks need.
inline constexpr llvm::StringLiteral batchProbeAttribute = "aotc.batch_probe";

/// The rows of the function that `op` is or is in, unless its batch is fixed.
inline std::optional<int64_t> runTimeBatchOf(mlir::Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto rows = op->getAttrOfType<mlir::IntegerAttr>(batchRowsAttribute))
      return rows.getInt();
  return std::nullopt;
}

/// The sizes of a batch share their weights only if each decides on their layout as for a single
/// row, and so divides its rows by this.
inline int64_t batchRowsOf(mlir::Operation *op) { return runTimeBatchOf(op).value_or(1); }

} // namespace aotc::graph

#endif // AOTC_GRAPH_BATCH_H
