// What each layer of a scheduled module is, for reports.

#ifndef AOTC_DRIVER_LAYERS_H
#define AOTC_DRIVER_LAYERS_H

#include "emit/Interface.h"
#include "schedule/Ops.h"

namespace aotc::driver {

/// Sizes are those of one call of the layer.
struct LayerFacts {
  /// The symbol of the function that it is in.
  std::string function;
  /// Such as "contract".
  std::string kind;
  /// The nodes of the model whose work it does.
  std::vector<std::string> nodes;
  mlir::ShapedType output;
  int64_t multiplyAdds;
  /// For the type of their factors, those that a kernel must make: none of padding, and none with a
  /// zero that it knows of.
  std::vector<std::pair<mlir::Type, double>> neededMultiplyAdds;
  /// The bytes that its other arithmetic produces, such as requantization and activations.
  double computedBytes;
  /// The bytes that it looks up in tables.
  double lookups = 0;
  /// What it reads and writes, weights included.
  int64_t bytes;
  /// Those of them that are constants.
  int64_t weightBytes = 0;
  bool isInLoop;
};

/// The name of the node that `op` came from; empty if it has none.
llvm::StringRef nodeOf(mlir::Operation *op);

/// To a user a routine is a layer too. The output of either is its last operand.
bool isLayer(mlir::Operation *op);
/// The layers of the entry points. A layer's number is its place in this list.
std::vector<mlir::Operation *> listLayers(mlir::ModuleOp scheduled);
LayerFacts describeLayer(mlir::Operation *op);

/// Makes the model call `execute::probeFunction` before each layer, and before it returns.
/// Returns what each number's time is spent on. Layers that take turns a few rows at a time are
/// measured as one, under the number of the first.
std::vector<LayerFacts> addProbes(mlir::ModuleOp scheduled, emit::Interface &interface);

} // namespace aotc::driver

#endif // AOTC_DRIVER_LAYERS_H
