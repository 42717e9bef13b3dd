// Every architecture that aotc compiles for.

include "Schema.td"

include "X86.td"
include "AArch64.td"
include "Arm.td"
include "Power.td"
