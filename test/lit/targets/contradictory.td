// Rows that contradict LLVM, an earlier row or themselves.
// RUN: not aotc-tblgen -I %{source}/targets/descriptions %s 2>&1 \
// RUN:   | FileCheck %s

include "All.td"

let architecture = X86 in {

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: LLVM knows no CPU 'zen3' for x86_64
def : Cpus<["zen3"]>, Caches<32, 512, 64>, Pipeline<1, 100, 4, 100, 1>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: an earlier Tuning row applies wherever this one does
def : Cpus<["znver3"], ["fma"]>, Caches<32, 512, 64>, Pipeline<1, 100, 4, 100, 1>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: the L2 cache is smaller than the L1 cache
def : Cpus<["btver1"]>, Caches<32, 16, 64>, Pipeline<1, 100, 4, 100, 1>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: there must be a cache line size exactly if there is a cache
def : Cpus<["btver2"]>, Caches<32, 512, 0>, Pipeline<1, 100, 4, 100, 1>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: 'issueWidth' must be positive
def : Cpus<["bdver1"]>, Caches<32, 512, 64>, Pipeline<0, 100, 4, 100, 1>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: an earlier DefaultCpu row applies wherever this one does
def : DefaultCpu<"x86_64h", "haswell">;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: an earlier GeneralRegisters row applies wherever this one does
def : GeneralRegisters<"r64", 31, 64, ["egpr"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: a register's width must be a power of two, and at least 32
def : FloatRegisters<"st", 8, 80, ["x87"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: matrix registers need a ZeroMatrix instruction with the same features
def : MatrixRegisters<"tmm", 8, 8192, ["amx-tile"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: an earlier Instruction row applies wherever this one does
def again : Instruction<MultiplyAdd, f32x8, "llvm.fma", "vfmadd", ["avx512f"]>, Cost<4, 200>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: no register that comes with these features holds an f32x8
def wide : Instruction<Maximum, f32x8, "llvm.maximum", "maxps", ["sse2"]>, Cost<4, 200>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: LLVM knows no intrinsic 'llvm.greatest'
def invented : Instruction<Maximum, f32x4, "llvm.greatest", "maxps", []>, Cost<4, 200>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: 'assembly' is no regular expression
def unclosed : Instruction<Minimum, f32x4, "llvm.minimum", "(minps", []>, Cost<4, 200>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: this probe gives the same answer on every CPU
def : Probe<["avx"], Xcr0, 0x06, 0x07>;

}
