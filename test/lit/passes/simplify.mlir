// RUN: aotc-opt %s --simplify | FileCheck %s

// CHECK-LABEL: @views_cancel
// CHECK-NEXT: return %arg0
func.func @views_cancel(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = graph.transpose %x {permutation = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = graph.transpose %0 {permutation = array<i64: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %2 = graph.reshape %1 : (tensor<2x3xf32>) -> tensor<1x6xf32>
  %3 = graph.transpose %2 {permutation = array<i64: 1, 0>} : (tensor<1x6xf32>) -> tensor<6x1xf32>
  %4 = graph.reshape %3 : (tensor<6x1xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @padding
// CHECK: graph.conv %arg0, %arg1 {{.*}} high = array<i64: 1>, low = array<i64: 2>
// CHECK: %[[ONES:.*]] = graph.pad
// CHECK: graph.conv %[[ONES]]
func.func @padding(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) -> (tensor<1x5x2xf32>, tensor<1x5x2xf32>) {
  %zero = graph.constant dense<0.0> : tensor<f32>
  %one = graph.constant dense<1.0> : tensor<f32>
  %0 = graph.pad %x, %zero {low = array<i64: 0, 1, 0>, high = array<i64: 0, 1, 0>} : (tensor<1x4x2xf32>, tensor<f32>) -> tensor<1x6x2xf32>
  %1 = graph.conv %0, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>}
      : (tensor<1x6x2xf32>, tensor<3x2x2xf32>) -> tensor<1x5x2xf32>
  %2 = graph.pad %x, %one {low = array<i64: 0, 1, 0>, high = array<i64: 0, 1, 0>} : (tensor<1x4x2xf32>, tensor<f32>) -> tensor<1x6x2xf32>
  %3 = graph.conv %2, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>}
      : (tensor<1x6x2xf32>, tensor<3x2x2xf32>) -> tensor<1x5x2xf32>
  return %1, %3 : tensor<1x5x2xf32>, tensor<1x5x2xf32>
}

// CHECK-LABEL: @broadcast_after_map
// CHECK-NEXT: graph.map %arg0 : (tensor<1xf32>) -> tensor<1xf32>
// CHECK: graph.broadcast
func.func @broadcast_after_map(%x: tensor<1xf32>) -> tensor<9xf32> {
  %0 = graph.broadcast %x : (tensor<1xf32>) -> tensor<9xf32>
  %1 = graph.map %0 : (tensor<9xf32>) -> tensor<9xf32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  return %1 : tensor<9xf32>
}

// CHECK-LABEL: @bias_moves_over_views
// CHECK: %[[PRODUCT:.*]] = graph.matmul
// CHECK: graph.map %[[PRODUCT]], {{.*}} : (tensor<6x2xf32>, tensor<1x2xf32>)
// CHECK: graph.reshape
// CHECK: graph.transpose
func.func @bias_moves_over_views(%x: tensor<6x4xf32>, %w: tensor<4x2xf32>) -> tensor<2x2x3xf32> {
  %bias = graph.constant dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>
  %0 = graph.matmul %x, %w : (tensor<6x4xf32>, tensor<4x2xf32>) -> tensor<6x2xf32>
  %1 = graph.reshape %0 : (tensor<6x2xf32>) -> tensor<2x3x2xf32>
  %2 = graph.transpose %1 {permutation = array<i64: 2, 0, 1>} : (tensor<2x3x2xf32>) -> tensor<2x2x3xf32>
  %3 = graph.map %2, %bias : (tensor<2x2x3xf32>, tensor<2x1x1xf32>) -> tensor<2x2x3xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return %3 : tensor<2x2x3xf32>
}

// No shape of the bias repeats it the same way before the reshape.
// CHECK-LABEL: @bias_stays
// CHECK: graph.reshape
// CHECK-NEXT: graph.map
func.func @bias_stays(%x: tensor<3x4xf32>, %w: tensor<4x4xf32>, %bias: tensor<1x3xf32>) -> tensor<4x3xf32> {
  %0 = graph.matmul %x, %w : (tensor<3x4xf32>, tensor<4x4xf32>) -> tensor<3x4xf32>
  %1 = graph.reshape %0 : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %2 = graph.map %1, %bias : (tensor<4x3xf32>, tensor<1x3xf32>) -> tensor<4x3xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return %2 : tensor<4x3xf32>
}

// The second convolution reads every other result of the first, so only those are computed.
// CHECK-LABEL: @skipped_positions
// CHECK: graph.conv %arg0, %arg1 {{.*}} strides = array<i64: 2>} : {{.*}} -> tensor<1x4x2xf32>
// CHECK-NEXT: graph.map
// CHECK: graph.conv {{.*}} strides = array<i64: 1>}
func.func @skipped_positions(%x: tensor<1x10x2xf32>, %w: tensor<3x2x2xf32>, %v: tensor<1x2x2xf32>) -> tensor<1x4x2xf32> {
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x10x2xf32>, tensor<3x2x2xf32>) -> tensor<1x8x2xf32>
  %1 = graph.map %0 : (tensor<1x8x2xf32>) -> tensor<1x8x2xf32> {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    graph.yield %r : f32
  }
  %2 = graph.conv %1, %v {strides = array<i64: 2>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x8x2xf32>, tensor<1x2x2xf32>) -> tensor<1x4x2xf32>
  return %2 : tensor<1x4x2xf32>
}

// CHECK-LABEL: @known_indices
// CHECK-NEXT: %[[ROWS:.*]] = graph.slice %arg0 {starts = array<i64: 1>
// CHECK-NEXT: return %[[ROWS]]
func.func @known_indices(%x: tensor<4xf32>, %old: tensor<2xf32>) -> tensor<2xf32> {
  %from = graph.constant dense<[1, 2]> : tensor<2xi32>
  %to = graph.constant dense<[0, 1]> : tensor<2xi32>
  %0 = graph.gather %x, %from {dimension = 0} : (tensor<4xf32>, tensor<2xi32>) -> tensor<2xf32>
  %1 = graph.scatter %old, %to, %0 : (tensor<2xf32>, tensor<2xi32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// The map goes to the later of two products, whichever of its inputs that is.
// CHECK-LABEL: @gate
// CHECK: %[[LATER:.*]] = graph.matmul %arg0, %arg2
// CHECK: graph.map {{.*}}, %[[LATER]] :
func.func @gate(%x: tensor<3x4xf32>, %v: tensor<4x4xf32>, %w: tensor<4x4xf32>) -> tensor<12xf32> {
  %0 = graph.matmul %x, %v : (tensor<3x4xf32>, tensor<4x4xf32>) -> tensor<3x4xf32>
  %1 = graph.reshape %0 : (tensor<3x4xf32>) -> tensor<12xf32>
  %2 = graph.matmul %x, %w : (tensor<3x4xf32>, tensor<4x4xf32>) -> tensor<3x4xf32>
  %3 = graph.reshape %2 : (tensor<3x4xf32>) -> tensor<12xf32>
  %4 = graph.map %1, %3 : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  return %4 : tensor<12xf32>
}

// CHECK-LABEL: @gate_moves_over_like_transposes
// CHECK: graph.matmul
// CHECK-NEXT: graph.matmul
// CHECK-NEXT: graph.map {{.*}} -> tensor<6x2xf32>
// CHECK: graph.transpose
// CHECK-NEXT: return
func.func @gate_moves_over_like_transposes(%x: tensor<6x4xf32>, %v: tensor<4x2xf32>, %w: tensor<4x2xf32>) -> tensor<2x6xf32> {
  %0 = graph.matmul %x, %v : (tensor<6x4xf32>, tensor<4x2xf32>) -> tensor<6x2xf32>
  %1 = graph.transpose %0 {permutation = array<i64: 1, 0>} : (tensor<6x2xf32>) -> tensor<2x6xf32>
  %2 = graph.matmul %x, %w : (tensor<6x4xf32>, tensor<4x2xf32>) -> tensor<6x2xf32>
  %3 = graph.transpose %2 {permutation = array<i64: 1, 0>} : (tensor<6x2xf32>) -> tensor<2x6xf32>
  %4 = graph.map %1, %3 : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  return %4 : tensor<2x6xf32>
}
