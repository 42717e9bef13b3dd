// Finds the values that a SavedModel's variables have once it is loaded.

#ifndef AOTC_IMPORT_TENSORFLOW_VARIABLES_H
#define AOTC_IMPORT_TENSORFLOW_VARIABLES_H

#include "import/tensorflow/Graph.h"

#include "mlir/IR/BuiltinOps.h"

namespace aotc::import {

/// Sets `tf::savedValueAttribute` on each variable in `module` that the checkpoint restores.
llvm::Error attachSavedValues(mlir::ModuleOp module, const pb::MetaGraph &meta, const Graph &graph,
                              llvm::StringRef folder);

} // namespace aotc::import

#endif // AOTC_IMPORT_TENSORFLOW_VARIABLES_H
