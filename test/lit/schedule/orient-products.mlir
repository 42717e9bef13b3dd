// RUN: aotc-opt %s --orient-products --simplify | FileCheck %s

// CHECK-LABEL: @one_query
// CHECK-NOT: graph.matmul
// CHECK: graph.reduce add {{.*}} : (tensor<1x256x64xf32>) -> tensor<1x256x1xf32>
func.func @one_query(%q: tensor<1x64xf32>, %k: tensor<256x64xf32>) -> tensor<1x256xf32> {
  %0 = graph.transpose %k {permutation = array<i64: 1, 0>} : (tensor<256x64xf32>) -> tensor<64x256xf32>
  %1 = graph.matmul %q, %0 : (tensor<1x64xf32>, tensor<64x256xf32>) -> tensor<1x256xf32>
  return %1 : tensor<1x256xf32>
}

// The queries and the scores are less to copy than the keys.
// CHECK-LABEL: @few_queries
// CHECK: graph.matmul %arg1, {{.*}} -> tensor<256x8xf32>
// CHECK-NEXT: graph.transpose
func.func @few_queries(%q: tensor<8x64xf32>, %k: tensor<256x64xf32>) -> tensor<8x256xf32> {
  %0 = graph.transpose %k {permutation = array<i64: 1, 0>} : (tensor<256x64xf32>) -> tensor<64x256xf32>
  %1 = graph.matmul %q, %0 : (tensor<8x64xf32>, tensor<64x256xf32>) -> tensor<8x256xf32>
  return %1 : tensor<8x256xf32>
}

// CHECK-LABEL: @many_queries
// CHECK: graph.matmul %arg0, {{.*}} -> tensor<256x256xf32>
func.func @many_queries(%q: tensor<256x64xf32>, %k: tensor<256x64xf32>) -> tensor<256x256xf32> {
  %0 = graph.transpose %k {permutation = array<i64: 1, 0>} : (tensor<256x64xf32>) -> tensor<64x256xf32>
  %1 = graph.matmul %q, %0 : (tensor<256x64xf32>, tensor<64x256xf32>) -> tensor<256x256xf32>
  return %1 : tensor<256x256xf32>
}

// CHECK-LABEL: @one_channel
// CHECK-NOT: graph.conv
// CHECK: graph.reduce add {{.*}} : (tensor<1x100x16xf32>) -> tensor<1x100x1xf32>
func.func @one_channel(%x: tensor<1x100x16xf32>, %w: tensor<1x16x1xf32>) -> tensor<1x100x1xf32> {
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x100x16xf32>, tensor<1x16x1xf32>) -> tensor<1x100x1xf32>
  return %0 : tensor<1x100x1xf32>
}

// CHECK-LABEL: @integers
// CHECK: graph.matmul %arg0, %arg1
func.func @integers(%x: tensor<4x64xi8>, %w: tensor<64x1xi8>) -> tensor<4x1xi32> {
  %0 = graph.matmul %x, %w : (tensor<4x64xi8>, tensor<64x1xi8>) -> tensor<4x1xi32>
  return %0 : tensor<4x1xi32>
}

// CHECK-LABEL: @deep
// CHECK: graph.matmul {{.*}} : (tensor<16x144x512xf32>, tensor<16x512x32xf32>)
// CHECK-NEXT: graph.reduce add
func.func @deep(%x: tensor<144x8192xf32>, %y: tensor<8192x32xf32>) -> tensor<144x32xf32> {
  %0 = graph.matmul %x, %y : (tensor<144x8192xf32>, tensor<8192x32xf32>) -> tensor<144x32xf32>
  return %0 : tensor<144x32xf32>
}

// CHECK-LABEL: @nibbles
// CHECK: graph.matmul {{.*}} : (tensor<2x256xi16>, tensor<256x128xi8>) -> tensor<2x128xi32>
// CHECK: graph.matmul %arg0, {{.*}} -> tensor<1x128xf32>
func.func @nibbles(%x: tensor<1x256xf32>) -> (tensor<1x128xf32>, tensor<1x128xf32>) {
  %nibbles = graph.constant dense<-8> : tensor<256x128xi8>
  %bytes = graph.constant dense<8> : tensor<256x128xi8>
  %0 = graph.matmul %x, %nibbles : (tensor<1x256xf32>, tensor<256x128xi8>) -> tensor<1x128xf32>
  %1 = graph.matmul %x, %bytes : (tensor<1x256xf32>, tensor<256x128xi8>) -> tensor<1x128xf32>
  return %0, %1 : tensor<1x128xf32>, tensor<1x128xf32>
}

// CHECK-LABEL: @gate_of_many_pixels
// CHECK: %[[SCALED:.*]] = graph.map %arg2, {{.*}} -> tensor<1x24x16xf32>
// CHECK: graph.conv %arg0, %[[SCALED]]
func.func @gate_of_many_pixels(%x: tensor<1x100x24xf32>, %gate: tensor<1x1x24xf32>, %w: tensor<1x24x16xf32>) -> tensor<1x100x16xf32> {
  %0 = graph.map %gate, %x : (tensor<1x1x24xf32>, tensor<1x100x24xf32>) -> tensor<1x100x24xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %1 = graph.conv %0, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x100x24xf32>, tensor<1x24x16xf32>) -> tensor<1x100x16xf32>
  return %1 : tensor<1x100x16xf32>
}

// CHECK-LABEL: @gate_of_few_pixels
// CHECK: graph.conv %0, %arg2
func.func @gate_of_few_pixels(%x: tensor<1x20x24xf32>, %gate: tensor<1x1x24xf32>, %w: tensor<1x24x16xf32>) -> tensor<1x20x16xf32> {
  %0 = graph.map %gate, %x : (tensor<1x1x24xf32>, tensor<1x20x24xf32>) -> tensor<1x20x24xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %1 = graph.conv %0, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x20x24xf32>, tensor<1x24x16xf32>) -> tensor<1x20x16xf32>
  return %1 : tensor<1x20x16xf32>
}
