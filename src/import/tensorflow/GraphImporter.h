// Turns the needed part of a graph, and the functions that it calls, into TF ops.

#ifndef AOTC_IMPORT_TENSORFLOW_GRAPHIMPORTER_H
#define AOTC_IMPORT_TENSORFLOW_GRAPHIMPORTER_H

#include "import/Interface.h"
#include "import/tensorflow/Graph.h"

namespace aotc::import {

FunctionLibrary indexFunctions(const pb::Graph &source, const Options &options);

/// The tensors behind an entry point's ports, in their order.
struct Cut {
  llvm::SmallVector<Edge> inputs;
  llvm::SmallVector<mlir::Type> inputTypes;
  /// Control edges may follow the outputs.
  llvm::SmallVector<Edge> outputs;
};

class GraphImporter {
public:
  /// `graph` indexes the nodes of `source`.
  GraphImporter(mlir::ModuleOp module, const pb::Graph &source, const Graph &graph)
      : symbols(module), source(source), graph(graph) {}

  /// Adds `tensor` to the inputs of `cut`. `promised` is the shape that a signature states.
  llvm::Error addInput(Cut &cut, llvm::StringRef name, Edge tensor,
                       const std::optional<Shape> &promised, const Options &options);

  /// Makes inputs of the elements of iterators that the entry point reads but does not start.
  llvm::Error cutIterators(Signature &signature, Cut &cut, const Options &options);

  llvm::Error addEntryPoint(const Signature &signature, const Cut &cut);
  /// Adds the function that runs `nodes` at compile time, in their order.
  llvm::Error addInitializer(llvm::ArrayRef<llvm::StringRef> nodes);

private:
  llvm::Error importWithCallees(mlir::func::FuncOp entry, const Cut &cut);
  std::optional<Shape> declaredShape(Edge tensor, bool isShapeGiven) const;
  llvm::Error importBody(mlir::func::FuncOp function, const Graph &body, const Cut &cut);
  llvm::Expected<mlir::Operation *> importNode(mlir::OpBuilder &builder, const Step &step,
                                               mlir::ValueRange inputs);
  /// A reference to a library function, whose body is imported later.
  mlir::Attribute declareFunction(llvm::StringRef name);
  llvm::Error importFunction(mlir::func::FuncOp function, const pb::Function &definition);

  mlir::SymbolTable symbols;
  const pb::Graph &source;
  const Graph &graph;
  llvm::StringMap<mlir::func::FuncOp> declared;
  llvm::SmallVector<std::pair<mlir::func::FuncOp, const pb::Function *>> withoutBody;
};

} // namespace aotc::import

#endif // AOTC_IMPORT_TENSORFLOW_GRAPHIMPORTER_H
