// RUN: aotc-opt %s --prepare-for-schedule | FileCheck %s

// CHECK-LABEL: @long_window
// CHECK: graph.constant dense<0xFF800000>
// CHECK: graph.pad {{.*}} -> tensor<1x48x3xf32>
// CHECK: graph.pool {{.*}} high = array<i64: 0>, low = array<i64: 0>
func.func @long_window(%x: tensor<1x30x3xf32>) -> tensor<1x30x3xf32> {
  %0 = graph.pool maximum %x {sizes = array<i64: 19>, strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 9>, high = array<i64: 9>}
      : (tensor<1x30x3xf32>) -> tensor<1x30x3xf32>
  return %0 : tensor<1x30x3xf32>
}

// CHECK-LABEL: @depth_multiplier
// CHECK: graph.broadcast {{.*}} -> tensor<1x9x3x2xf32>
// CHECK: graph.conv {{.*}} : (tensor<1x9x6xf32>, tensor<3x1x6xf32>)
func.func @depth_multiplier(%x: tensor<1x9x3xf32>, %w: tensor<3x1x6xf32>) -> tensor<1x7x6xf32> {
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x9x3xf32>, tensor<3x1x6xf32>) -> tensor<1x7x6xf32>
  return %0 : tensor<1x7x6xf32>
}

// CHECK-LABEL: func.func private @aotc.initialize
// CHECK: graph.constant dense<0.000000e+00> : tensor<1xf32>
// CHECK: graph.write @memory
graph.variable @memory = dense<0.0> : tensor<1000xf32>
