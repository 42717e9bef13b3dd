// An architecture is one that LLVM knows.
// RUN: not aotc-tblgen -I %{source}/targets/descriptions %s 2>&1 \
// RUN:   | FileCheck %s

include "Schema.td"

let triples = []<string>, oldestCpu = "generic" in {

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: LLVM has no back end for 'abacus'
def Abacus : Architecture<"abacus", ["abacus"]>;

// CHECK-DAG: .td:[[@LINE+1]]:{{.*}} error: 'tripleArchs' is empty
def Nameless : Architecture<"nameless", []>;

}
