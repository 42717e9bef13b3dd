// Conversions that keep a tensor's bits.

#ifndef AOTC_TF_LOWERING_BITS_H
#define AOTC_TF_LOWERING_BITS_H

#include "tf/lowering/Node.h"

namespace aotc::tf {

/// The same bits as elements of `type`. Narrower elements get a last dimension, and wider ones use
/// it up. The least significant part comes first, on every target.
mlir::Value bitcast(Node &node, mlir::Value input, mlir::Type type);

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_BITS_H
