// RUN: aotc-opt %s --part-lookups | FileCheck %s
// RUN: aotc-opt %s --part-lookups --triple thumbv7em-none-eabihf | FileCheck %s --check-prefix WHOLE
// RUN: aotc-opt %s --part-lookups --cpu znver5 | FileCheck %s --check-prefix WHOLE

// CHECK: graph.map %{{.*}} : (tensor<6x8xi32>) -> tensor<6x8xi8>
// CHECK: graph.map %{{.*}} : (tensor<6x8xi8>) -> tensor<6x8xi16>
// CHECK: graph.lookup
// WHOLE: graph.map %{{.*}} : (tensor<6x8xi32>) -> tensor<6x8xi16>
func.func @activation(%x: tensor<6x16xi8>, %w: tensor<16x8xi8>) -> tensor<6x8xi16> {
  %0 = graph.matmul %x, %w : (tensor<6x16xi8>, tensor<16x8xi8>) -> tensor<6x8xi32>
  %1 = graph.map %0 : (tensor<6x8xi32>) -> tensor<6x8xi16> {
  ^bb0(%sum: i32):
    %byte = arith.trunci %sum : i32 to i8
    %entry = graph.lookup %byte in dense<3> : tensor<256xi8> -> i8
    %wide = arith.extsi %entry : i8 to i16
    graph.yield %wide : i16
  }
  return %1 : tensor<6x8xi16>
}
