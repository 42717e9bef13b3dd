// RUN: aotc-opt %s --hoist-invariants | FileCheck %s

!t = tensor<2x2xf32>
graph.variable @v = dense<0.0> : !t

// CHECK: graph.matmul %arg0, %arg0
// CHECK-NEXT: graph.while
// CHECK: graph.read
// CHECK-COUNT-2: graph.matmul
func.func @loop(%x: !t, %again: tensor<i1>) -> !t {
  %0 = graph.while %x : !t {
  ^bb0(%carried: !t):
    graph.yield %again : tensor<i1>
  } do {
  ^bb0(%carried: !t):
    %square = graph.matmul %x, %x : (!t, !t) -> !t
    %v = graph.read @v : !t
    %product = graph.matmul %square, %v : (!t, !t) -> !t
    %next = graph.matmul %carried, %product : (!t, !t) -> !t
    graph.write @v, %next : !t
    graph.yield %next : !t
  }
  return %0 : !t
}
