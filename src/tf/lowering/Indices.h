// The checks and the arithmetic on indices that gathers and scatters have in common.

#ifndef AOTC_TF_LOWERING_INDICES_H
#define AOTC_TF_LOWERING_INDICES_H

#include "tf/lowering/Node.h"

namespace aotc::tf {

/// `indices` in a type that can count to `most`.
mlir::Value widenIndices(Node &node, mlir::Value indices, int64_t most);

/// Makes the call fail unless every index is below `limit` and not negative. Returns the indices in
/// a type that can count to `most` as well.
mlir::Value checkIndices(Node &node, mlir::Value indices, int64_t limit, int64_t most = 0);

/// A tensor with its indexed dimensions made one, and checked positions in that dimension.
struct IndexedRows {
  mlir::Value rows, positions;
};

/// The last dimension of `tuples` holds an index for each leading dimension of `table`.
std::optional<IndexedRows> resolveTuples(Node &node, mlir::Value table, mlir::Value tuples);

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_INDICES_H
