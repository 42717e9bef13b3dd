// The C header of a compiled model.

#ifndef AOTC_EMIT_HEADER_H
#define AOTC_EMIT_HEADER_H

#include "emit/Interface.h"
#include "support/Shape.h"
#include "targets/Target.h"

namespace aotc::emit {

struct Arena {
  int64_t size, alignment;
  /// In the order of the interface's variables.
  Shape variableOffsets;

  /// As `plan-arena` has laid it out.
  static Arena of(mlir::ModuleOp module);
};

std::string writeHeader(const Interface &interface, const Arena &arena,
                        const targets::Target &target);

} // namespace aotc::emit

#endif // AOTC_EMIT_HEADER_H
