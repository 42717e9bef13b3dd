// Each CPU of an architecture must find a row of each kind.
// RUN: not aotc-tblgen -I %{source}/targets/descriptions %s 2>&1 \
// RUN:   | FileCheck %s

include "Schema.td"

// CHECK: .td:[[@LINE+4]]:{{.*}} error: 'Bare' needs a DefaultCpu row that always applies
// CHECK: .td:[[@LINE+3]]:{{.*}} error: 'Bare' needs a GeneralRegisters row that always applies
// CHECK: .td:[[@LINE+2]]:{{.*}} error: 'Bare' needs a FloatRegisters row that always applies
// CHECK: .td:[[@LINE+1]]:{{.*}} error: 'Bare' needs a Tuning row that always applies
def Bare : Architecture<"bare", ["x86_64"]> {
  let triples = [];
  let oldestCpu = "x86-64";
}

def : FloatRegisters<"ymm", 16, 256, ["avx"]> { let architecture = Bare; }
