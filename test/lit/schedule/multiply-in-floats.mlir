// RUN: aotc-opt %s --multiply-in-floats --simplify | FileCheck %s
// RUN: aotc-opt %s --multiply-in-floats --triple thumbv7em-none-eabihf | FileCheck %s --check-prefix MICRO
// MICRO-NOT: f32

// 1,024 products of 128 by 128 are the most that a float adds exactly.
// CHECK-LABEL: @deep
// CHECK: graph.matmul {{.*}} : (tensor<8x512xf32>, tensor<512x16xf32>)
// CHECK: graph.matmul {{.*}} : (tensor<8x513xf32>, tensor<513x16xf32>)
func.func @deep(%x: tensor<8x1025xi8>, %y: tensor<1025x16xi8>) -> tensor<8x16xi32> {
  %0 = graph.matmul %x, %y : (tensor<8x1025xi8>, tensor<1025x16xi8>) -> tensor<8x16xi32>
  return %0 : tensor<8x16xi32>
}

// CHECK-LABEL: @one_row
// CHECK-NOT: f32
func.func @one_row(%x: tensor<1x32xi8>, %y: tensor<32x16xi8>) -> tensor<1x16xi32> {
  %0 = graph.matmul %x, %y : (tensor<1x32xi8>, tensor<32x16xi8>) -> tensor<1x16xi32>
  return %0 : tensor<1x16xi32>
}

// CHECK-LABEL: @not_bytes
// CHECK-NOT: f32
func.func @not_bytes(%x: tensor<8x32xi8>, %y: tensor<32x16xi16>) -> tensor<8x16xi32> {
  %0 = graph.matmul %x, %y : (tensor<8x32xi8>, tensor<32x16xi16>) -> tensor<8x16xi32>
  return %0 : tensor<8x16xi32>
}
