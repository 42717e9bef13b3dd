// RUN: aotc-opt %s --turn-rows --cpu znver3 | FileCheck %s
// RUN: aotc-opt %s --turn-rows --triple thumbv8.1m.main-none-eabihf | FileCheck %s --check-prefix MICRO
// MICRO-NOT: graph.transpose

// The rows go in two blocks, and are copied once on their way in and once on their way out.
// CHECK-LABEL: @few_classes
// CHECK: graph.transpose {{.*}} -> tensor<2x3x4096xf32>
// CHECK-NOT: graph.transpose
// CHECK: graph.reduce {{.*}} -> tensor<2x1x4096xf32>
// CHECK-NOT: graph.transpose
// CHECK: graph.reduce {{.*}} -> tensor<2x1x4096xf32>
// CHECK: graph.transpose {{.*}} -> tensor<2x4096x3xf32>
// CHECK-NOT: graph.transpose
func.func @few_classes(%x: tensor<8192x3xf32>) -> tensor<8192x3xf32> {
  %most = graph.reduce maximum %x {dimensions = array<i64: 1>} : (tensor<8192x3xf32>) -> tensor<8192x1xf32>
  %below = graph.map %x, %most : (tensor<8192x3xf32>, tensor<8192x1xf32>) -> tensor<8192x3xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.subf %a, %b : f32
    graph.yield %r : f32
  }
  %sums = graph.reduce add %below {dimensions = array<i64: 1>} : (tensor<8192x3xf32>) -> tensor<8192x1xf32>
  %shares = graph.map %below, %sums : (tensor<8192x3xf32>, tensor<8192x1xf32>) -> tensor<8192x3xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.divf %a, %b : f32
    graph.yield %r : f32
  }
  return %shares : tensor<8192x3xf32>
}

// CHECK-LABEL: @one_reduction
// CHECK-NOT: graph.transpose
func.func @one_reduction(%x: tensor<8192x3xf32>) -> tensor<8192x1xf32> {
  %sums = graph.reduce add %x {dimensions = array<i64: 1>} : (tensor<8192x3xf32>) -> tensor<8192x1xf32>
  return %sums : tensor<8192x1xf32>
}

// CHECK-LABEL: @rows_fill_a_vector
// CHECK-NOT: graph.transpose
func.func @rows_fill_a_vector(%x: tensor<8192x8xf32>) -> tensor<8192x1xf32> {
  %most = graph.reduce maximum %x {dimensions = array<i64: 1>} : (tensor<8192x8xf32>) -> tensor<8192x1xf32>
  %below = graph.map %x, %most : (tensor<8192x8xf32>, tensor<8192x1xf32>) -> tensor<8192x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.subf %a, %b : f32
    graph.yield %r : f32
  }
  %sums = graph.reduce add %below {dimensions = array<i64: 1>} : (tensor<8192x8xf32>) -> tensor<8192x1xf32>
  return %sums : tensor<8192x1xf32>
}
