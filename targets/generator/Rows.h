// Reading a description's records, and complaining about them.

#ifndef AOTC_TARGETS_GENERATOR_ROWS_H
#define AOTC_TARGETS_GENERATOR_ROWS_H

#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"

#include <vector>

namespace aotc::tblgen {

using Rows = std::vector<const llvm::Record *>;

/// The defs of a class in the order in which they were written.
inline Rows defsOf(const llvm::RecordKeeper &records, llvm::StringRef className) {
  Rows defs = records.getAllDerivedDefinitions(className);
  llvm::sort(defs, llvm::LessRecordByID());
  return defs;
}

/// Those of them that belong to `architecture`.
inline Rows rowsOf(const llvm::Record &architecture, llvm::StringRef className) {
  Rows rows = defsOf(architecture.getRecords(), className);
  llvm::erase_if(rows, [&](const llvm::Record *row) {
    return row->getValueAsDef("architecture") != &architecture;
  });
  return rows;
}

/// Reports an error at the row's line.
template <typename... Arguments>
void reject(const llvm::Record *row, const char *format, Arguments &&...arguments) {
  llvm::PrintError(row, llvm::formatv(format, std::forward<Arguments>(arguments)...));
}

} // namespace aotc::tblgen

#endif // AOTC_TARGETS_GENERATOR_ROWS_H
