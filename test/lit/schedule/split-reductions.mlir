// RUN: aotc-opt %s --split-reductions | FileCheck %s
// RUN: aotc-opt %s --split-reductions --triple thumbv7em-none-eabihf | FileCheck %s --check-prefix MICRO

// CHECK-LABEL: @large_image
// CHECK: graph.reduce add {{.*}} -> tensor<1x56x1x96xf32>
// CHECK: graph.reduce add {{.*}} -> tensor<1x1x1x96xf32>
// MICRO-NOT: tensor<1x56x1x96xf32>
func.func @large_image(%x: tensor<1x56x56x96xf32>) -> tensor<1x1x1x96xf32> {
  %0 = graph.map %x : (tensor<1x56x56x96xf32>) -> tensor<1x56x56x96xf32> {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  %1 = graph.reduce add %0 {dimensions = array<i64: 1, 2>} : (tensor<1x56x56x96xf32>) -> tensor<1x1x1x96xf32>
  return %1 : tensor<1x1x1x96xf32>
}

// CHECK-LABEL: @stays_in_the_cache
// CHECK: graph.reduce add {{.*}} : (tensor<1x20x20x96xf32>) -> tensor<1x1x1x96xf32>
func.func @stays_in_the_cache(%x: tensor<1x20x20x96xf32>) -> tensor<1x1x1x96xf32> {
  %0 = graph.map %x : (tensor<1x20x20x96xf32>) -> tensor<1x20x20x96xf32> {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  %1 = graph.reduce add %0 {dimensions = array<i64: 1, 2>} : (tensor<1x20x20x96xf32>) -> tensor<1x1x1x96xf32>
  return %1 : tensor<1x1x1x96xf32>
}
