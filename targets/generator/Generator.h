// The parts of aotc-tblgen.

#ifndef AOTC_TARGETS_GENERATOR_GENERATOR_H
#define AOTC_TARGETS_GENERATOR_GENERATOR_H

#include "llvm/Support/raw_ostream.h"
#include "llvm/TableGen/Record.h"

namespace aotc::tblgen {

/// Reports each incomplete or contradictory row at its line. The emitters rely on a true result.
bool checkDescriptions(const llvm::RecordKeeper &records);

/// The part of that which concerns atomic sequences.
void checkAtomics(const llvm::RecordKeeper &records);

/// An initializer for each targets::Architecture.
void emitTables(const llvm::RecordKeeper &records, llvm::raw_ostream &out);

/// The runtime's aotc_atomics.h.
void emitAtomics(const llvm::RecordKeeper &records, llvm::raw_ostream &out);

/// The Markdown page docs/target-tables.md.
void emitDocs(const llvm::RecordKeeper &records, llvm::raw_ostream &out);

} // namespace aotc::tblgen

#endif // AOTC_TARGETS_GENERATOR_GENERATOR_H
