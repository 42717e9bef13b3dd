// Reads a SavedModel's variables folder: an index, which is a LevelDB table, and shards of data.

#ifndef AOTC_IMPORT_TENSORFLOW_CHECKPOINT_H
#define AOTC_IMPORT_TENSORFLOW_CHECKPOINT_H

#include "mlir/IR/Attributes.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace aotc::import {

class Checkpoint {
public:
  /// `folder` is the SavedModel's.
  static llvm::Expected<Checkpoint> open(llvm::StringRef folder);

  /// Verifies the tensor's checksum. A tensor that holds no numbers gives a unit attribute.
  llvm::Expected<mlir::Attribute> read(mlir::MLIRContext *context, llvm::StringRef key);

private:
  std::string pathOf(llvm::StringRef file) const;
  llvm::Error readIndex();

  std::string folder;
  llvm::StringMap<std::string> entries;
  int shardCount = 0;
  std::map<int, std::unique_ptr<llvm::MemoryBuffer>> shards;
};

} // namespace aotc::import

#endif // AOTC_IMPORT_TENSORFLOW_CHECKPOINT_H
