// Recognizes the loop of a recurrent layer: one that multiplies a row of state by constant weights,
// and makes each unit of the next state from that unit's own columns of the products.

#ifndef AOTC_SCHEDULE_REWRITES_RECURRENCE_H
#define AOTC_SCHEDULE_REWRITES_RECURRENCE_H

#include "graph/Ops.h"

#include "llvm/ADT/SetVector.h"

namespace aotc::schedule {

/// A carried integer that goes up by one in each pass, from `first` until it reaches `end`.
struct Counter {
  static std::optional<Counter> of(graph::WhileOp loop);

  /// Its place among the carried values.
  unsigned number;
  int64_t first, end;
};

/// As many columns of a row as the state has units, from `start` on.
struct Columns {
  mlir::Value row;
  int64_t start;

  std::pair<mlir::Value, int64_t> key() const { return {row, start}; }
};

struct Recurrence {
  static std::optional<Recurrence> of(graph::WhileOp loop, mlir::BlockArgument state);

  /// What a `cell` op's columns are made from. An operand of one element serves all of them.
  static llvm::SmallVector<Columns> sourcesOf(Columns columns);

  bool isInCell(mlir::Value value) const { return cell.contains(value.getDefiningOp()); }

  mlir::BlockArgument state;
  mlir::Value next;
  int64_t units;
  /// The columns of the products of the state that the next one is made from.
  llvm::SmallVector<Columns> gates;
  /// Those products, and the maps and views from them to `next`.
  llvm::SmallPtrSet<mlir::Operation *, 16> cell;
  /// The values of the cell that anything else uses. Each has a column for each unit.
  llvm::SetVector<mlir::Value> results;
  /// The other ops that depend on the cell. None has an effect.
  llvm::SetVector<mlir::Operation *> followers;
};

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_REWRITES_RECURRENCE_H
