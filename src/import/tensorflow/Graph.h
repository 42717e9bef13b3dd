// The nodes of a GraphDef or of a function's body, and the edges between them.

#ifndef AOTC_IMPORT_TENSORFLOW_GRAPH_H
#define AOTC_IMPORT_TENSORFLOW_GRAPH_H

#include "import/tensorflow/Model.pb.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace aotc::import {

/// A node's name and one of its outputs. A function's argument is output 0 of its name.
using Edge = std::pair<llvm::StringRef, int64_t>;
/// The output that means "after the node has run".
inline constexpr int64_t controlOutput = -1;

struct Options;

/// The model's functions by name.
struct FunctionLibrary : llvm::StringMap<const pb::Function *> {
  /// For the ops that the user defines.
  const Options *options;
};

/// A node that has to be imported.
struct Step {
  const pb::Node *node;
  /// Without the control edges.
  llvm::SmallVector<Edge> inputs;
  llvm::SmallVector<llvm::StringRef> controlInputs;
  /// Of the Merge of a loop. That node comes later, and is not among the inputs.
  llvm::StringRef nextIteration;
  int64_t outputCount = 0;
  bool mustRun = false;
};

class Graph {
public:
  using Nodes = google::protobuf::RepeatedPtrField<pb::Node>;

  /// Refuses two nodes of one name.
  static llvm::Expected<Graph> create(const Nodes &nodes, const FunctionLibrary &library);

  const Nodes &nodes() const { return *all; }
  const FunctionLibrary &functions() const { return *library; }
  /// Null if there is none.
  const pb::Node *find(llvm::StringRef name) const { return byName.lookup(name); }

  /// Reads "node", "node:1", "^node", and a function's "node:output:1".
  llvm::Expected<Edge> parseEdge(llvm::StringRef text) const;
  /// As `parseEdge`, for an output that must exist. `role` is what the error calls it.
  llvm::Expected<Edge> findTensor(llvm::StringRef text, llvm::StringRef role) const;

  /// The nodes that `wanted` need when `fed` are given, each after its inputs.
  llvm::Expected<std::vector<Step>> schedule(llvm::ArrayRef<Edge> wanted,
                                             llvm::ArrayRef<Edge> fed) const;

  /// The type of a tensor, from the attributes of its node or of one that uses it.
  pb::DataType typeOf(Edge tensor) const;

private:
  Graph(const Nodes &nodes, const FunctionLibrary &library) : all(&nodes), library(&library) {}
  std::optional<int64_t> positionOfOutput(const pb::Node &node, llvm::StringRef name) const;

  const Nodes *all;
  const FunctionLibrary *library;
  llvm::StringMap<const pb::Node *> byName;
};

} // namespace aotc::import

#endif // AOTC_IMPORT_TENSORFLOW_GRAPH_H
