// A row must state all of its fields.
// RUN: not aotc-tblgen -I %{source}/targets/descriptions %s 2>&1 \
// RUN:   | FileCheck %s

include "All.td"

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: this row does not state its 'architecture'
def : DefaultCpu<"x86_64h", "haswell">;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: this row does not state its 'l1KiB'
def : Cpus<["znver5"]>, Pipeline<1, 100, 4, 100, 1> { let architecture = X86; }

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: this row does not state its 'latency'
def no_cost : Instruction<Maximum, f32x4, "llvm.maximum", "maxps", []> { let architecture = X86; }

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: this row does not state its 'oldestCpu'
def Ageless : Architecture<"ageless", ["riscv64"]> { let triples = []; }
