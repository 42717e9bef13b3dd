// The TF layer: TensorFlow's nodes as ops such as "tf.Conv2D", with the nodes' own attributes.
//
// There is no class for any op. A result has the type tensor<*x!tf.any>, since types and shapes are
// found while lowering, and an op's location is the name of its node. Ops run in the block's order.

#ifndef AOTC_TF_DIALECT_H
#define AOTC_TF_DIALECT_H

#include "support/Shape.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"

namespace aotc::tf {

class TfDialect : public mlir::Dialect {
public:
  explicit TfDialect(mlir::MLIRContext *context);
  static constexpr llvm::StringLiteral getDialectNamespace() { return "tf"; }
};

/// The most outputs that one op can have.
inline constexpr int64_t mostOutputs = 1 << 16;

/// On an op that runs even if nothing uses its results, as a control edge demands.
inline constexpr llvm::StringLiteral mustRunAttribute = "_must_run";
/// On a variable: its value once the model is loaded. On a hash table: its keys and its values.
inline constexpr llvm::StringLiteral savedValueAttribute = "_saved_value";
/// On a public function without parameters: it is no entry point, but runs at compile time to give
/// variables and hash tables their saved values.
inline constexpr llvm::StringLiteral initializerAttribute = "tf.initializer";
/// In a graph with TensorFlow 1's control flow: the names of the nodes of an op's control edges.
inline constexpr llvm::StringLiteral afterAttribute = "_after";
/// On the Merge of a loop: the name of its NextIteration, which comes later and so is no operand.
inline constexpr llvm::StringLiteral nextIterationAttribute = "_next_iteration";

/// tensor<*x!tf.any>
mlir::Type unknownTensorType(mlir::MLIRContext *context);
/// An element type as TensorFlow's users know it: "float32", "bool", "string".
std::string formatType(mlir::Type type);
/// The reverse. A type that is no number to aotc becomes an opaque one, such as !tf.string.
mlir::Type parseType(mlir::MLIRContext *context, llvm::StringRef name);

/// A pattern is a shape in which a negative size is unknown. A shape attribute holds one as an
/// array, or is a unit attribute if even the rank is unknown.
bool fitsPattern(ShapeRef shape, ShapeRef pattern);
/// As messages show it: "[?, 49, 10]".
std::string formatPattern(ShapeRef pattern);

/// `kind` is TensorFlow's name for the op, such as "Conv2D".
mlir::Operation *createOp(mlir::OpBuilder &builder, mlir::Location location, llvm::StringRef kind,
                          mlir::ValueRange inputs, llvm::ArrayRef<mlir::NamedAttribute> attributes,
                          size_t resultCount = 1);
/// Empty for null, and for an op of another dialect.
llvm::StringRef kindOf(mlir::Operation *op);
llvm::StringRef nodeNameOf(mlir::Location location);
/// The end of a message that holds for `others` too: " (also at 'b', 'c' and 9 more)".
std::string describeOtherNodes(llvm::ArrayRef<mlir::Location> others);

bool isCall(llvm::StringRef kind);
bool isVariable(llvm::StringRef kind);
bool writesVariable(llvm::StringRef kind);
bool isTable(llvm::StringRef kind);
bool fillsTable(llvm::StringRef kind);
/// Whether the op matters even if nothing uses its results.
bool hasEffects(llvm::StringRef kind);

/// The value that reaches `value` through identity ops.
mlir::Value skipIdentities(mlir::Value value);
/// The name of the storage behind a variable or a table. Several nodes can share one.
std::string storageNameOf(mlir::Operation *variable);

} // namespace aotc::tf

MLIR_DECLARE_EXPLICIT_TYPE_ID(aotc::tf::TfDialect)

#endif // AOTC_TF_DIALECT_H
