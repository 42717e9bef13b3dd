// Ops that are set aside, to be emitted a few at a time among others. A processor looks ahead too
// little to overlap two long stretches of code that use different pipes, unless they are mixed.

#ifndef AOTC_KERNELS_LAYERS_BACKLOG_H
#define AOTC_KERNELS_LAYERS_BACKLOG_H

#include "mlir/IR/Builders.h"

namespace aotc::kernels {

class Backlog {
public:
  /// Sets aside what `emit` appends to the builder's block, for the first of so many `steps`.
  Backlog(mlir::OpBuilder &builder, int64_t steps, llvm::function_ref<void()> emit)
      : builder(builder), home(builder.getBlock()), steps(std::min(steps, mostSteps)) {
    auto end = builder.getInsertionPoint();
    mlir::Operation *before = end == home->begin() ? nullptr : &*std::prev(end);
    emit();
    auto first = before ? std::next(before->getIterator()) : home->begin();
    ops.getOperations().splice(ops.end(), home->getOperations(), first, end);
  }

  /// Whether there are ops left that the builder could take where it is, outside any new loop.
  bool isWaiting() { return !ops.empty() && builder.getBlock() == home; }

  int64_t stepsLeft() const { return steps; }

  /// Emits the share of the ops that follows `count` more steps.
  void follow(int64_t count) {
    for (; count > 0 && steps > 0; --count)
      release(steps--);
  }

  /// Emits the first of so many equal `parts` of the ops that are left.
  void release(int64_t parts = 1) {
    auto count = llvm::divideCeil(ops.getOperations().size(), parts);
    home->getOperations().splice(builder.getInsertionPoint(), ops.getOperations(), ops.begin(),
                                 std::next(ops.begin(), count));
  }

private:
  /// So many hide even a long epilogue.
  static constexpr int64_t mostSteps = 12;

  mlir::OpBuilder &builder;
  mlir::Block *home;
  mlir::Block ops;
  int64_t steps;
};

} // namespace aotc::kernels

#endif // AOTC_KERNELS_LAYERS_BACKLOG_H
