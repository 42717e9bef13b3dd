// Features are spelt as LLVM spells them.
// RUN: not aotc-tblgen -I %{source}/targets/descriptions %s 2>&1 \
// RUN:   | FileCheck %s

include "All.td"

let architecture = X86 in {

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: LLVM knows no feature 'avx3' for x86_64
def : FloatRegisters<"zmm", 32, 512, ["avx3"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: LLVM knows no feature 'neon' for x86_64
def : Bit<["neon"], Hwcap, 12>;

}
