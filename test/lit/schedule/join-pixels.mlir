// RUN: aotc-opt %s --join-pixels --simplify --cpu znver5 | FileCheck %s
// RUN: aotc-opt %s --join-pixels --simplify --triple aarch64-linux-gnu | FileCheck %s --check-prefix NEON

// Two pixels fill a vector, and the bias is repeated for them.
// CHECK-LABEL: @few_channels
// CHECK: graph.frames
// CHECK: graph.conv {{.*}} strides = array<i64: 2>} : (tensor<1x13x16xf32>, tensor<3x1x16xf32>) -> tensor<1x6x16xf32>
// CHECK: graph.map {{.*}} -> tensor<1x6x16xf32>
// NEON-LABEL: @few_channels
// NEON-NOT: graph.frames
// NEON: return
func.func @few_channels(%x: tensor<1x12x8xf32>) -> tensor<1x12x8xf32> {
  %w = graph.constant dense<2.0> : tensor<3x1x8xf32>
  %bias = graph.constant dense<[[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]]]> : tensor<1x1x8xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 1>}
      : (tensor<1x12x8xf32>, tensor<3x1x8xf32>) -> tensor<1x12x8xf32>
  %1 = graph.map %0, %bias : (tensor<1x12x8xf32>, tensor<1x1x8xf32>) -> tensor<1x12x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return %1 : tensor<1x12x8xf32>
}

// CHECK-LABEL: @odd_length_and_stride
// CHECK-NOT: graph.frames
func.func @odd_length_and_stride(%x: tensor<1x13x8xf32>) -> (tensor<1x11x8xf32>, tensor<1x6x8xf32>) {
  %w = graph.constant dense<2.0> : tensor<3x1x8xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x13x8xf32>, tensor<3x1x8xf32>) -> tensor<1x11x8xf32>
  %1 = graph.conv %x, %w {strides = array<i64: 2>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x13x8xf32>, tensor<3x1x8xf32>) -> tensor<1x6x8xf32>
  return %0, %1 : tensor<1x11x8xf32>, tensor<1x6x8xf32>
}

// CHECK-LABEL: @pool_of_one_channel
// CHECK: dense<0xFF800000>
// CHECK: graph.pool {{.*}} : (tensor<1x19x16xf32>) -> tensor<1x2x16xf32>
func.func @pool_of_one_channel(%x: tensor<1x32x1xf32>) -> tensor<1x32x1xf32> {
  %0 = graph.pool maximum %x {sizes = array<i64: 3>, strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 1>}
      : (tensor<1x32x1xf32>) -> tensor<1x32x1xf32>
  return %0 : tensor<1x32x1xf32>
}
