// A `schedule.layer` in the making.

#ifndef AOTC_SCHEDULE_LAYERS_LAYER_H
#define AOTC_SCHEDULE_LAYERS_LAYER_H

#include "schedule/Ops.h"
#include "schedule/View.h"

namespace aotc::schedule {

/// On a gather: its indices are known to need no clamping.
inline constexpr llvm::StringLiteral inRangeAttribute = "schedule.in_range";

/// The views are as Ops.td says, but with any number of positions.
struct Layer {
  Kind kind = Kind::Map;
  llvm::SmallVector<View> inputs, extras;
  View output;
  std::optional<graph::Combiner> combiner;
  mlir::Type combinedType;
  int64_t zeroPoint = 0;
  /// One for each position, or none.
  llvm::SmallVector<Window> windows;
  llvm::SmallVector<mlir::Attribute, 2> matrices;
  /// Scalar functions; null for the identity.
  mlir::Block *prologue = nullptr, *epilogue = nullptr;
  /// Which of the epilogue's arguments is the layer's value. The others are the extras.
  unsigned valueArgument = 0;

  /// Changes the output and the extras, which keep one shape.
  void reshapeOutput(llvm::function_ref<View(const View &)> change);

  /// Creates the op, with as few dimensions as the strides allow. An empty layer creates nothing.
  void create(mlir::ImplicitLocOpBuilder &builder) &&;
};

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_LAYERS_LAYER_H
