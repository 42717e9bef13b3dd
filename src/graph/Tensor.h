// The value of a tensor at compile time.

#ifndef AOTC_GRAPH_TENSOR_H
#define AOTC_GRAPH_TENSOR_H

#include "graph/Scalar.h"
#include "support/Shape.h"

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

#include <memory>

namespace aotc::graph {

/// The bytes that an element of `type` takes. A boolean is a byte that holds 0 or 1.
inline int64_t byteWidth(mlir::Type type) { return (type.getIntOrFloatBitWidth() + 7) / 8; }

/// Dense row-major elements in the host's byte order. Copies share the elements.
class Tensor {
public:
  /// All zeros.
  Tensor(ShapeRef shape, mlir::Type elementType);
  /// A copy of `bytes`, whose size must be right.
  Tensor(ShapeRef shape, mlir::Type elementType, llvm::ArrayRef<char> bytes);
  /// Borrows the attribute's blob, until `releaseUnusedBlobs` frees it.
  explicit Tensor(mlir::ElementsAttr attribute);

  /// The value of a `graph.constant`, or nothing for any other value.
  static std::optional<Tensor> ofConstant(mlir::Value value);

  /// Small tensors become readable attributes, and the others blobs.
  mlir::ElementsAttr toAttribute() const;

  mlir::RankedTensorType type() const { return tensorType; }
  ShapeRef shape() const { return tensorType.getShape(); }
  mlir::Type elementType() const { return tensorType.getElementType(); }
  int64_t size() const { return elementCount(shape()); }

  llvm::MutableArrayRef<char> bytes() const { return {storage.get(), size_t(size() * width)}; }
  template <typename Element>
  llvm::MutableArrayRef<Element> elements() const {
    return {reinterpret_cast<Element *>(storage.get()), size_t(size())};
  }

  Scalar get(int64_t index) const;
  void set(int64_t index, Scalar value);
  void copyElement(int64_t index, const Tensor &source, int64_t sourceIndex) {
    std::memcpy(&storage[index * width], &source.storage[sourceIndex * width], width);
  }

  /// The elements of an integer tensor.
  Shape integers() const;
  /// Whether there are elements, and all have the same bits.
  bool isSplat() const;

private:
  llvm::APInt getBits(int64_t index) const;
  void setBits(int64_t index, const llvm::APInt &bits);

  mlir::RankedTensorType tensorType;
  int64_t width;
  std::shared_ptr<char[]> storage;
};

/// Frees the blobs that no op in `module` uses any longer. MLIR keeps them for ever otherwise.
void releaseUnusedBlobs(mlir::ModuleOp module);

} // namespace aotc::graph

#endif // AOTC_GRAPH_TENSOR_H
