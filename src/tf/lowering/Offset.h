// An integer that is known only relative to another, such as `i + 4`.

#ifndef AOTC_TF_LOWERING_OFFSET_H
#define AOTC_TF_LOWERING_OFFSET_H

#include "mlir/IR/Value.h"

namespace aotc::tf {

struct Offset {
  /// One element of `integers`, followed back through stacking, reshapes and sums with constants.
  static Offset of(mlir::Value integers, int64_t element = 0);

  /// Null if the integer is a constant.
  mlir::Value base;
  /// Which element of `base` it is, in row-major order.
  int64_t element = 0;
  int64_t addend = 0;
};

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_OFFSET_H
