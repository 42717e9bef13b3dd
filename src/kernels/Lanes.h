// More of the generators' vocabulary, for kernels that move data between lanes or branch on it.

#ifndef AOTC_KERNELS_LANES_H
#define AOTC_KERNELS_LANES_H

#include "kernels/Emitter.h"

namespace aotc::kernels {

/// A vector of `count` lanes. `source` numbers those of `first` and then those of `second`.
mlir::Value shuffle(Emitter &e, mlir::Value first, mlir::Value second, int64_t count,
                    llvm::function_ref<int64_t(int64_t lane)> source);
/// The lanes of all `parts`, which have one type, in one vector.
mlir::Value join(Emitter &e, mlir::ValueRange parts);
/// A constant vector of integers.
mlir::Value tabulateLanes(Emitter &e, mlir::Type element,
                          llvm::function_ref<int64_t(int64_t lane)> value);

/// Reads or writes a whole vector of any length, with the cursor's alignment.
mlir::Value readVector(Emitter &e, const Cursor &cursor, int64_t count);
void writeVector(Emitter &e, mlir::Value vector, const Cursor &cursor);

/// Wide registers consist of segments of this many lanes, within which shuffles are cheapest.
int64_t segmentLanes(const Emitter &e, mlir::Type element);
/// A vector for each of `count` columns, which are a segment's worth or a vector's. Lane `i` comes
/// from the row at `rowAt(i)`.
Values loadColumns(Emitter &e, int64_t count, llvm::function_ref<Cursor(int64_t lane)> rowAt);
/// A vector whose each lane has all lanes of one of the `totals` combined.
mlir::Value joinLanes(Emitter &e, Values totals,
                      llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine);

/// Covers [0, `size`) with strips of `width`, or with one narrower. The last may overlap the one
/// before it, so `body` must be free to do work twice.
void forEachStrip(Emitter &e, int64_t size, int64_t width,
                  llvm::function_ref<void(mlir::Value number, mlir::Value start)> body);

void onlyIf(Emitter &e, mlir::Value condition, llvm::function_ref<void()> body);
/// Takes `count` set bits at a time out of each of the `words`, the lowest first, and calls `body`
/// with their numbers, until one has none left. Each must have a multiple of that many.
Values
forEachBits(Emitter &e, llvm::MutableArrayRef<mlir::Value> words, int64_t count,
            mlir::ValueRange carried,
            llvm::function_ref<Values(mlir::ValueRange bits, mlir::ValueRange carried)> body);
/// Replaces values by what `next` makes of them while `holds`, and returns the last.
Values repeatWhile(Emitter &e, mlir::ValueRange first,
                   llvm::function_ref<mlir::Value(mlir::ValueRange)> holds,
                   llvm::function_ref<Values(mlir::ValueRange)> next);

} // namespace aotc::kernels

#endif // AOTC_KERNELS_LANES_H
