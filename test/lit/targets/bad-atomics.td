// A family has exactly one sequence for each operation and ordering.
// RUN: not aotc-tblgen -I %{source}/targets/descriptions %s 2>&1 \
// RUN:   | FileCheck %s

include "All.td"

let architecture = X86 in {

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: 'Partial' has no sequence for a seq_cst compare_exchange
def Partial : AtomicFamily<"partial", "0", "r", []>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: 'X86Lock' has more than one sequence for a relaxed load
def : Atomic<X86Lock, Load, Relaxed, ["mov (%[address]), %[old]"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: C11 has no release load
def : Atomic<Partial, Load, Release, ["mov (%[address]), %[old]"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: this add does not use %[old]
def : Atomic<Partial, Add, Relaxed, ["lock add %[value], (%[address])"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: store has no operand %[expected]
def : Atomic<Partial, Store, Relaxed, ["mov %[value], (%[address], %q[expected])"]>;

}
