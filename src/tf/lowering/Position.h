// An integer that is known only relative to another.

#ifndef AOTC_TF_LOWERING_POSITION_H
#define AOTC_TF_LOWERING_POSITION_H

#include "mlir/IR/Value.h"

namespace aotc::tf {

/// An integer as `unknown * scale + offset`. That shows the distance from `i * n` to `(i + 1) * n`.
struct Position {
  static Position of(mlir::Value value);

  mlir::Value value;
  /// Null if the position is known, and so is `offset`.
  mlir::Value unknown;
  int64_t scale = 0, offset = 0;
};

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_POSITION_H
