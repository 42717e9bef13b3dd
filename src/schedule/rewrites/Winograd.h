// What Winograd's algorithm would gain, for the passes that prepare a convolution for it.

#ifndef AOTC_SCHEDULE_REWRITES_WINOGRAD_H
#define AOTC_SCHEDULE_REWRITES_WINOGRAD_H

#include "graph/Ops.h"
#include "targets/Target.h"

namespace aotc::schedule {

/// How many times as fast it is estimated to make a convolution of bytes, once their input is i16.
/// `largestSum` bounds the size of the sums.
double gainOfWinograd(graph::ConvOp op, int64_t largestSum, const targets::Target &target);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_REWRITES_WINOGRAD_H
