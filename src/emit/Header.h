// The C header of a compiled model.

#ifndef AOTC_EMIT_HEADER_H
#define AOTC_EMIT_HEADER_H

#include "emit/Interface.h"
#include "targets/Target.h"

namespace aotc::emit {

struct Arena {
  int64_t size, alignment;
};

std::string writeHeader(const Interface &interface, Arena arena, const targets::Target &target);

} // namespace aotc::emit

#endif // AOTC_EMIT_HEADER_H
