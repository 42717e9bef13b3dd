// Reading a description's records.

#ifndef AOTC_TARGETS_GENERATOR_ROWS_H
#define AOTC_TARGETS_GENERATOR_ROWS_H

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

} // namespace aotc::tblgen

#endif // AOTC_TARGETS_GENERATOR_ROWS_H
