// The schedule dialect, which Ops.td describes.

#ifndef AOTC_SCHEDULE_OPS_H
#define AOTC_SCHEDULE_OPS_H

#include "graph/Ops.h"

#include "schedule/Dialect.h.inc"
#include "schedule/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "schedule/Attributes.h.inc"
#define GET_OP_CLASSES
#include "schedule/Ops.h.inc"

namespace aotc::schedule {

/// On the module: the arena's size and alignment in bytes.
inline constexpr llvm::StringLiteral arenaSizeAttribute = "schedule.arena_size";
inline constexpr llvm::StringLiteral arenaAlignmentAttribute = "schedule.arena_alignment";

/// On a `graph.variable`: how many bytes into the arena it is.
inline constexpr llvm::StringLiteral variableOffsetAttribute = "schedule.offset";

/// The private function that gives the variables their initial values.
inline constexpr llvm::StringLiteral initializerFunction = "aotc.initialize";

/// Whether `op` reads or writes the views that are its operands.
bool usesMemory(mlir::Operation *op);
/// Whether nothing runs between the two.
bool areNeighbours(LayerOp earlier, LayerOp later);
inline mlir::Value baseOf(mlir::Value view) { return view.getDefiningOp<ViewOp>().getBase(); }
int64_t byteSizeOf(mlir::Value buffer);

/// In elements.
Shape stridesOf(mlir::Value view);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_OPS_H
