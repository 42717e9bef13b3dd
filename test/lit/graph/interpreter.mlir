// The interpreter is the oracle for the kernels, so its own answers are worked out by hand here.
// RUN: aotc-opt %s --simplify | FileCheck %s

// CHECK-LABEL: @matmul
// CHECK: dense<{{\[\[}}19, 22], [43, 50]]>
func.func @matmul() -> tensor<2x2xi32> {
  %a = graph.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = graph.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %0 = graph.matmul %a, %b : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// The windows are (padding, 2) and (2, 4).
// CHECK-LABEL: @conv
// CHECK: dense<{{\[\[\[}}2], [24]]]>
func.func @conv() -> tensor<1x2x1xi32> {
  %x = graph.constant dense<[[[1], [2], [3], [4]]]> : tensor<1x4x1xi32>
  %w = graph.constant dense<[[[10]], [[1]]]> : tensor<2x1x1xi32>
  %0 = graph.conv %x, %w {strides = array<i64: 2>, dilations = array<i64: 2>, low = array<i64: 1>, high = array<i64: 0>}
      : (tensor<1x4x1xi32>, tensor<2x1x1xi32>) -> tensor<1x2x1xi32>
  return %0 : tensor<1x2x1xi32>
}

// CHECK-LABEL: @groups
// CHECK: dense<{{\[\[}}2, 20, 300, 3000]]>
func.func @groups() -> tensor<1x4xi32> {
  %x = graph.constant dense<[[2, 3]]> : tensor<1x2xi32>
  %w = graph.constant dense<[[1, 10, 100, 1000]]> : tensor<1x4xi32>
  %0 = graph.conv %x, %w {strides = array<i64>, dilations = array<i64>, low = array<i64>, high = array<i64>}
      : (tensor<1x2xi32>, tensor<1x4xi32>) -> tensor<1x4xi32>
  return %0 : tensor<1x4xi32>
}

// CHECK-LABEL: @pool
// CHECK: dense<{{\[\[\[}}-3], [-1]]]>
func.func @pool() -> tensor<1x2x1xi32> {
  %x = graph.constant dense<[[[-3], [-1], [-2]]]> : tensor<1x3x1xi32>
  %0 = graph.pool maximum %x {sizes = array<i64: 2>, strides = array<i64: 2>, dilations = array<i64: 1>, low = array<i64: 1>, high = array<i64: 0>}
      : (tensor<1x3x1xi32>) -> tensor<1x2x1xi32>
  return %0 : tensor<1x2x1xi32>
}

// CHECK-LABEL: @unsigned
// CHECK: dense<200>
// CHECK: dense<44>
func.func @unsigned() -> (tensor<1xui8>, tensor<1xui8>) {
  %x = graph.constant dense<[100, 200]> : tensor<2xui8>
  %0 = graph.reduce maximum %x {dimensions = array<i64: 0>} : (tensor<2xui8>) -> tensor<1xui8>
  %1 = graph.reduce add %x {dimensions = array<i64: 0>} : (tensor<2xui8>) -> tensor<1xui8>
  return %0, %1 : tensor<1xui8>, tensor<1xui8>
}

// CHECK-LABEL: @movement
// CHECK: dense<[3, 1, 9, 9, 1]>
func.func @movement() -> tensor<5xi32> {
  %x = graph.constant dense<[1, 2, 3]> : tensor<3xi32>
  %nine = graph.constant dense<9> : tensor<i32>
  %indices = graph.constant dense<[7, -1]> : tensor<2xi32>
  %0 = graph.slice %x {starts = array<i64: 2>, steps = array<i64: -2>} : (tensor<3xi32>) -> tensor<2xi32>
  %1 = graph.pad %0, %nine {low = array<i64: 0>, high = array<i64: 1>} : (tensor<2xi32>, tensor<i32>) -> tensor<3xi32>
  %2 = graph.slice %1 {starts = array<i64: 1>, steps = array<i64: 1>} : (tensor<3xi32>) -> tensor<2xi32>
  %3 = graph.gather %2, %indices {dimension = 0} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %4 = graph.concat %1, %3 {dimension = 0} : (tensor<3xi32>, tensor<2xi32>) -> tensor<5xi32>
  return %4 : tensor<5xi32>
}
