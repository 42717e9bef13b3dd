// Arithmetic on static shapes.

#ifndef AOTC_SUPPORT_SHAPE_H
#define AOTC_SUPPORT_SHAPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace aotc {

using Shape = llvm::SmallVector<int64_t, 6>;
using ShapeRef = llvm::ArrayRef<int64_t>;

int64_t elementCount(ShapeRef shape);

/// The distance in elements between neighbours along each dimension of a dense row-major array.
Shape rowMajorStrides(ShapeRef shape);

/// Calls `visit` with each index of `shape`, in row-major order.
void forEachIndex(ShapeRef shape, llvm::function_ref<void(ShapeRef)> visit);

/// As messages show it: "[1, 49, 10]".
std::string formatShape(ShapeRef shape);

/// How a convolution or pooling window slides along one dimension.
struct Window {
  int64_t size = 1, stride = 1, dilation = 1;
  /// Padding before and after the input.
  int64_t low = 0, high = 0;

  int64_t extent() const { return (size - 1) * dilation + 1; }
  int64_t outputSize(int64_t inputSize) const {
    int64_t room = low + inputSize + high - extent();
    return room < 0 ? 0 : room / stride + 1;
  }
  /// Where in the unpadded input the `tap`th element of the window of `output` lies.
  int64_t position(int64_t output, int64_t tap) const {
    return output * stride + tap * dilation - low;
  }
  bool operator==(const Window &) const = default;
};

/// One member of each window: `collect(windows, &Window::stride)`.
Shape collect(llvm::ArrayRef<Window> windows, int64_t Window::*member);

} // namespace aotc

#endif // AOTC_SUPPORT_SHAPE_H
