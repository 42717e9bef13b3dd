// A TF value that is not one tensor, such as a tensor list or a variable's handle.
//
// It travels as one `mlir::Value`, whose op only bundles the parts and is gone after lowering. So
// it passes through identities, calls, loops and branches, and `Node::input` refuses it by its
// kind.

#ifndef AOTC_TF_LOWERING_COMPOSITE_H
#define AOTC_TF_LOWERING_COMPOSITE_H

#include "mlir/IR/Builders.h"

namespace aotc::tf {

struct Composite {
  /// What messages call it: "a tensor list".
  llvm::StringRef kind;
  /// Graph tensors.
  llvm::SmallVector<mlir::Value> parts;
  /// What else is known about it at compile time, if anything.
  mlir::Attribute detail = {};

  /// Nothing for a plain tensor, and for null.
  static std::optional<Composite> of(mlir::Value value);
  /// Null if a part is.
  mlir::Value bundle(mlir::ImplicitLocOpBuilder &builder) const;
};

/// These two have no parts, and their detail is the symbol of a `graph.variable`.
inline constexpr llvm::StringLiteral handleKind = "a variable's handle";
inline constexpr llvm::StringLiteral referenceKind = "a reference variable";

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_COMPOSITE_H
