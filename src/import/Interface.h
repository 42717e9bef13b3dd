// Applies the user's options to what a model offers, in the same way for every format.

#ifndef AOTC_IMPORT_INTERFACE_H
#define AOTC_IMPORT_INTERFACE_H

#include "import/Import.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace aotc::import {

/// Collects errors, so that the user learns of all at once.
class Problems {
public:
  void add(llvm::Error error) { all = llvm::joinErrors(std::move(all), std::move(error)); }
  /// Must be called before the end.
  llvm::Error take() { return std::move(all); }

private:
  llvm::Error all = llvm::Error::success();
};

/// Puts "PLACE: " before each message of `error`.
llvm::Error prefixed(const llvm::Twine &place, llvm::Error error);

inline llvm::Error atNode(llvm::StringRef name, llvm::Error error) {
  return prefixed("node '" + name + "'", std::move(error));
}

/// An input or an output of an entry point.
struct Port {
  std::string name;
  /// Tells the format's importer which tensor it is.
  size_t index;
};

struct Signature {
  /// Absent for the one entry point of a model without signatures.
  std::optional<std::string> key;
  std::vector<Port> inputs, outputs;
  bool isNumeric = true;
  /// Tells the format's importer which signature it is.
  size_t index = 0;
};

/// The signatures that `options` pick, with only the picked outputs. Refuses unknown names.
llvm::Expected<std::vector<Signature>> selectSignatures(std::vector<Signature> offered,
                                                        const Options &options);

/// The static type of an input. A negative size in `declared` is unknown, and so is an absent rank.
llvm::Expected<mlir::Type> resolveInputType(llvm::StringRef name, mlir::Type elementType,
                                            const std::optional<Shape> &declared,
                                            const Options &options);

/// Adds a public function with an empty block, whose results have unknown types.
mlir::func::FuncOp createEntryPoint(mlir::SymbolTable &symbols, const Signature &signature,
                                    mlir::TypeRange inputTypes);

/// Adds a function with an empty block, and with unknown types. Its name may change to be unique.
mlir::func::FuncOp createPrivateFunction(mlir::SymbolTable &symbols, llvm::StringRef name,
                                         size_t inputCount, size_t outputCount);

/// Ends the function's block by returning `results`, whose types become the function's.
void finishFunction(mlir::func::FuncOp function, mlir::ValueRange results);

} // namespace aotc::import

#endif // AOTC_IMPORT_INTERFACE_H
