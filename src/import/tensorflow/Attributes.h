// Converts TensorFlow's types, shapes, tensors and attributes to MLIR's.

#ifndef AOTC_IMPORT_TENSORFLOW_ATTRIBUTES_H
#define AOTC_IMPORT_TENSORFLOW_ATTRIBUTES_H

#include "import/tensorflow/Model.pb.h"
#include "support/Shape.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/Error.h"

namespace aotc::import {

/// A type that is no number to aotc becomes an opaque one, such as !tf.string.
mlir::Type convertType(mlir::MLIRContext *context, pb::DataType type);

/// Nothing if the rank is unknown. An unknown size is -1.
std::optional<Shape> convertShape(const pb::ShapeValue &shape);

using FunctionResolver = llvm::function_ref<mlir::Attribute(llvm::StringRef name)>;

/// A value that no lowering could use becomes a unit attribute, which each of them refuses.
llvm::Expected<mlir::Attribute> convertAttribute(mlir::Builder &builder,
                                                 const pb::AttributeValue &value,
                                                 FunctionResolver resolveFunction);

/// Null if the node has no such attribute.
const pb::AttributeValue *findAttribute(const pb::Node &node, llvm::StringRef name);

} // namespace aotc::import

#endif // AOTC_IMPORT_TENSORFLOW_ATTRIBUTES_H
