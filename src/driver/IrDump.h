// `--dump-ir`: the module after each pass, in numbered files.

#ifndef AOTC_DRIVER_IRDUMP_H
#define AOTC_DRIVER_IRDUMP_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>

namespace mlir {
class Operation;
class PassManager;
} // namespace mlir

namespace aotc::driver {

class IrDump {
public:
  /// The folder must exist. With an empty name, nothing is written.
  explicit IrDump(llvm::StringRef folder) : folder(folder) {}

  /// The next file, whose name ends in `name`; null if there is to be none.
  std::unique_ptr<llvm::raw_ostream> open(const llvm::Twine &name);
  void write(llvm::StringRef name, mlir::Operation *op);
  void follow(mlir::PassManager &manager);

private:
  std::string folder;
  int count = 0;
};

} // namespace aotc::driver

#endif // AOTC_DRIVER_IRDUMP_H
