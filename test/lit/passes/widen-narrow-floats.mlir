// RUN: aotc-opt %s --widen-narrow-floats | FileCheck %s --implicit-check-not f16

!t = tensor<2x2xf16>

// CHECK: graph.variable @v = dense<15360> : tensor<2x2xui16>
graph.variable @v = dense<1.0> : !t

// CHECK: func.func @product(%arg0: tensor<2x2xui16>) -> tensor<2x2xui16>
// CHECK: graph.read @v : tensor<2x2xui16>
// CHECK: %[[EXACT:.*]] = graph.matmul {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: graph.map %[[EXACT]] : (tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK: graph.write @v, {{.*}} : tensor<2x2xui16>
func.func @product(%x: !t) -> !t {
  %v = graph.read @v : !t
  %0 = graph.matmul %x, %v : (!t, !t) -> !t
  graph.write @v, %0 : !t
  return %0 : !t
}
