// Plans the steps in which neighbouring layers take turns, by playing them through.
//
// The last layers ask for their next slices, and each layer before makes just what is asked of it.
// A layer never runs ahead of an earlier one in memory that either of them writes, so any views and
// any branches come out right; at worst nothing is saved.

#ifndef AOTC_SCHEDULE_MEMORY_STEPPING_H
#define AOTC_SCHEDULE_MEMORY_STEPPING_H

#include "schedule/memory/Lifetimes.h"
#include "schedule/memory/Slices.h"

namespace aotc::schedule {

/// The contents of a `schedule.steps`.
struct StepPlan {
  struct Step {
    int64_t op, begin, end;
  };
  /// A buffer that only these layers use, and the bytes of it that are needed at once.
  struct Slide {
    mlir::Value view;
    int64_t size;
    /// See `SlideOp`.
    bool isBrief;
  };
  struct Trail {
    mlir::Value output, input;
    int64_t gap;
  };

  llvm::SmallVector<const SlicedLayer *> layers;
  llvm::SmallVector<Slide> slides;
  llvm::SmallVector<Trail> trails;
  std::vector<Step> steps;
  int64_t movedBytes = 0;
  /// The most that the slides take together.
  int64_t slidingBytes = 0;

  /// Puts the layers in a `schedule.steps`. `mapping` leads from the planned function to the one to
  /// change, if that is a copy.
  void apply(const mlir::IRMapping &mapping) const;
};

/// No step of a layer is more than one of `parts` equal parts of it. Buffers slide by multiples of
/// `granule` bytes.
StepPlan planSteps(llvm::ArrayRef<const SlicedLayer *> layers, int64_t parts,
                   const Lifetimes &lifetimes, int64_t granule);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_MEMORY_STEPPING_H
