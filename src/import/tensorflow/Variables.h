// Finds the values that a model's variables and hash tables have once it is loaded.

#ifndef AOTC_IMPORT_TENSORFLOW_VARIABLES_H
#define AOTC_IMPORT_TENSORFLOW_VARIABLES_H

#include "import/tensorflow/Graph.h"

#include "mlir/IR/BuiltinOps.h"

namespace aotc::import {

/// Adds the initializer for the variables and tables in `module`, of a graph without a checkpoint.
llvm::Error addDefaultInitializer(mlir::ModuleOp module, const pb::Graph &source,
                                  const Graph &graph);

/// Sets `tf::savedValueAttribute` on each variable in `module` that the checkpoint restores, and
/// adds the model's initializer.
llvm::Error attachSavedValues(mlir::ModuleOp module, const pb::MetaGraph &meta, const Graph &graph,
                              llvm::StringRef folder);

} // namespace aotc::import

#endif // AOTC_IMPORT_TENSORFLOW_VARIABLES_H
