// RUN: aotc-opt %s --build-layers | FileCheck %s

// The positions of a 1x1 convolution merge, and the map after it needs no memory of its own.
// CHECK-LABEL: @epilogue
// CHECK-NOT: schedule.buffer
// CHECK: schedule.layer contract inputs({{.*}} : memref<20x3xf32, strided<[3, 1]>>, memref<20x3x8xf32, strided<[0, 8, 1]>>)
// CHECK-SAME: extras({{.*}} : memref<20x8xf32, strided<[0, 1]>>)
// CHECK-NEXT: ^bb0(%[[VALUE:.*]]: f32, %[[BIAS:.*]]: f32)
// CHECK-NEXT: arith.subf %[[BIAS]], %[[VALUE]]
// CHECK-NOT: schedule.layer
func.func @epilogue(%x: tensor<1x4x5x3xf32>, %w: tensor<1x1x3x8xf32>, %bias: tensor<1x1x1x8xf32>) -> tensor<1x4x5x8xf32> {
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x4x5x3xf32>, tensor<1x1x3x8xf32>) -> tensor<1x4x5x8xf32>
  %1 = graph.map %bias, %0 : (tensor<1x1x1x8xf32>, tensor<1x4x5x8xf32>) -> tensor<1x4x5x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.subf %a, %b : f32
    graph.yield %r : f32
  }
  return %1 : tensor<1x4x5x8xf32>
}

// CHECK-LABEL: @concatenation_is_free
// CHECK: schedule.view %arg2[0] : {{.*}} as memref<4x3xf32, strided<[6, 1]>>
// CHECK-NEXT: schedule.layer contract
// CHECK: schedule.view %arg2[3] : {{.*}} as memref<4x3xf32, strided<[6, 1]>>
// CHECK-NEXT: schedule.layer contract
// CHECK-NOT: schedule.layer
func.func @concatenation_is_free(%x: tensor<4x3xf32>, %w: tensor<3x3xf32>) -> tensor<4x6xf32> {
  %0 = graph.matmul %x, %w : (tensor<4x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  %1 = graph.matmul %0, %w : (tensor<4x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  %2 = graph.concat %0, %1 {dimension = 1} : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x6xf32>
  return %2 : tensor<4x6xf32>
}

// CHECK-LABEL: @prologue
// CHECK: schedule.layer reduce add inputs({{.*}} : memref<1x3x4xf32, strided<[0, 1, 3]>>)
// CHECK-SAME: prologue
// CHECK: math.exp
// CHECK-NOT: schedule.layer
func.func @prologue(%x: tensor<4x3xf32>) -> tensor<1x3xf32> {
  %0 = graph.map %x : (tensor<4x3xf32>) -> tensor<4x3xf32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %1 = graph.reduce add %0 {dimensions = array<i64: 0>} : (tensor<4x3xf32>) -> tensor<1x3xf32>
  return %1 : tensor<1x3xf32>
}

// CHECK-LABEL: @reshape_that_needs_a_copy
// CHECK: schedule.buffer
// CHECK: schedule.layer map extras({{.*}} : memref<3x4xf32, strided<[1, 3]>>)
// CHECK: schedule.layer contract
func.func @reshape_that_needs_a_copy(%x: tensor<4x3xf32>, %w: tensor<12x2xf32>) -> tensor<1x2xf32> {
  %0 = graph.transpose %x {permutation = array<i64: 1, 0>} : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %1 = graph.reshape %0 : (tensor<3x4xf32>) -> tensor<1x12xf32>
  %2 = graph.matmul %1, %w : (tensor<1x12xf32>, tensor<12x2xf32>) -> tensor<1x2xf32>
  return %2 : tensor<1x2xf32>
}

// Two small constants, along different dimensions, need no memory in between.
// CHECK-LABEL: @transforms
// CHECK-NOT: schedule.buffer
// CHECK: schedule.layer transform inputs({{.*}} : memref<5x2x3x8xf32, strided<[48, 8, 16, 1]>>)
// CHECK-SAME: output({{.*}} : memref<5x1x2x8xf32
// CHECK-SAME: matrices = [array<f64: 1.0{{.*}}, -1.0{{.*}}>, array<f64: 2.0
// CHECK-NOT: schedule.layer
func.func @transforms(%x: tensor<5x3x2x8xf32>) -> tensor<5x1x2x8xf32> {
  %first = graph.constant dense<[[[[1.0, -1.0]]]]> : tensor<1x1x1x2xf32>
  %second = graph.constant dense<2.0> : tensor<1x1x2x3xf32>
  %0 = graph.matmul %first, %x : (tensor<1x1x1x2xf32>, tensor<5x3x2x8xf32>) -> tensor<5x3x1x8xf32>
  %1 = graph.transpose %0 {permutation = array<i64: 0, 2, 1, 3>} : (tensor<5x3x1x8xf32>) -> tensor<5x1x3x8xf32>
  %2 = graph.matmul %second, %1 : (tensor<1x1x2x3xf32>, tensor<5x1x3x8xf32>) -> tensor<5x1x2x8xf32>
  return %2 : tensor<5x1x2x8xf32>
}

// CHECK-LABEL: @reshape_copies_into_place
// CHECK-NOT: schedule.buffer
// CHECK-COUNT-2: schedule.layer map
// CHECK-NOT: schedule.layer
func.func @reshape_copies_into_place(%x: tensor<2x3x4xf32>, %y: tensor<6x4xf32>) -> tensor<6x8xf32> {
  %0 = graph.transpose %x {permutation = array<i64: 1, 0, 2>} : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = graph.reshape %0 : (tensor<3x2x4xf32>) -> tensor<6x4xf32>
  %2 = graph.concat %1, %y {dimension = 1 : i64} : (tensor<6x4xf32>, tensor<6x4xf32>) -> tensor<6x8xf32>
  return %2 : tensor<6x8xf32>
}
