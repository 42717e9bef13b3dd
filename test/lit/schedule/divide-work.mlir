// RUN: aotc-opt %s --build-layers --choose-tiles --divide-work --max-threads 4 | FileCheck %s
// RUN: aotc-opt %s --build-layers --choose-tiles --divide-work | FileCheck %s --check-prefix SERIAL
// SERIAL-NOT: parts

// CHECK-LABEL: @many_pixels
// CHECK: parts = array<i64: 1, 4, 1>
func.func @many_pixels(%x: tensor<3000x32xf32>, %w: tensor<32x96xf32>) -> tensor<3000x96xf32> {
  %0 = graph.matmul %x, %w : (tensor<3000x32xf32>, tensor<32x96xf32>) -> tensor<3000x96xf32>
  return %0 : tensor<3000x96xf32>
}

// CHECK-LABEL: @many_weights
// CHECK: parts = array<i64: 1, 1, 4>
func.func @many_weights(%x: tensor<6x512xf32>, %w: tensor<512x2048xf32>) -> tensor<6x2048xf32> {
  %0 = graph.matmul %x, %w : (tensor<6x512xf32>, tensor<512x2048xf32>) -> tensor<6x2048xf32>
  return %0 : tensor<6x2048xf32>
}

// CHECK-LABEL: @short
// CHECK-NOT: parts
func.func @short(%x: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %0 = graph.matmul %x, %x : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
  return %0 : tensor<32x32xf32>
}
