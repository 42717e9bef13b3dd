// Which products can expect many zeros among their inputs, and pass over them.

#ifndef AOTC_SCHEDULE_TILES_ZEROS_H
#define AOTC_SCHEDULE_TILES_ZEROS_H

#include "schedule/Ops.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// Whether `Method::SkipZeros` is worth considering for a contraction.
bool canSkipZeros(LayerOp layer, int64_t lanes, const targets::Target &target);

/// Whether such a contraction is a single row that can have `Packing::Columns`. A processor follows
/// many streams that skip a line here and there far better than one that skips many.
bool canTakeColumns(LayerOp layer, const targets::Target &target);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_TILES_ZEROS_H
