// Bounds on the whole numbers that layers compute, as far as their code and weights prove them.

#ifndef AOTC_SCHEDULE_INTEGERS_RANGES_H
#define AOTC_SCHEDULE_INTEGERS_RANGES_H

#include "schedule/Ops.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace aotc::schedule {

/// Both ends are included.
struct Range {
  int64_t least, most;

  int64_t magnitude() const { return std::max(-least, most); }
  bool isWithin(Range other) const { return least >= other.least && most <= other.most; }
  Range operator+(int64_t offset) const { return {least + offset, most + offset}; }
  static Range ofSigned(unsigned bits) { return {llvm::minIntN(bits), llvm::maxIntN(bits)}; }
  static Range ofUnsigned(unsigned bits) { return {0, int64_t(llvm::maxUIntN(bits))}; }
};

class Ranges {
public:
  explicit Ranges(mlir::ModuleOp module);

  /// Of a value in an epilogue, read as signed. A float has one only if it is always whole.
  std::optional<Range> ofScalar(mlir::Value value) const;
  /// Of the elements of a layer's first input, as they are multiplied.
  std::optional<Range> ofInput(LayerOp layer) const;
  /// For each channel of a layer with a filter: of its sum, and of any part of that. May be empty.
  llvm::ArrayRef<Range> ofSums(LayerOp layer) const;

private:
  using Bounds = std::optional<mlir::ConstantIntRanges>;

  Bounds ofMemory(mlir::Value view) const;
  Bounds boundSums(LayerOp layer);
  Bounds boundResult(mlir::Operation *op) const;
  void visit(LayerOp layer);

  /// Of scalars, and of what has so far been written to buffers.
  llvm::DenseMap<mlir::Value, Bounds> bounds;
  llvm::DenseMap<mlir::Value, int64_t> writersToCome;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Range>> sums;
};

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_INTEGERS_RANGES_H
