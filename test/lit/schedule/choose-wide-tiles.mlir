// What vectors of a whole cache line, and pipes to spare, make possible.
// RUN: aotc-opt %s --build-layers --choose-tiles --cpu znver5 | FileCheck %s
// RUN: aotc-opt %s --build-layers --choose-tiles --cpu sapphirerapids | FileCheck %s --check-prefix SHARED

// SHARED-NOT: {{traded|overlap}}

// A product by whole numbers stays exact.
// CHECK-LABEL: @trading
// CHECK: method = traded, {{.*}}packing = balanced, stretch = 256>
// CHECK-NOT: traded
func.func @trading(%x: tensor<56x512xf32>) -> (tensor<56x256xf32>, tensor<56x256xf32>) {
  %real = graph.constant dense<0.3> : tensor<512x256xf32>
  %whole = graph.constant dense<3.0> : tensor<512x256xf32>
  %0 = graph.matmul %x, %real : (tensor<56x512xf32>, tensor<512x256xf32>) -> tensor<56x256xf32>
  %1 = graph.matmul %x, %whole : (tensor<56x512xf32>, tensor<512x256xf32>) -> tensor<56x256xf32>
  return %0, %1 : tensor<56x256xf32>, tensor<56x256xf32>
}

// CHECK-LABEL: @half_a_vector
// CHECK: lanes = 8, {{.*}}method = doubled>
func.func @half_a_vector(%x: tensor<90x64xf32>, %w: tensor<64x8xf32>) -> tensor<90x8xf32> {
  %0 = graph.matmul %x, %w : (tensor<90x64xf32>, tensor<64x8xf32>) -> tensor<90x8xf32>
  return %0 : tensor<90x8xf32>
}

// CHECK-LABEL: @shallow_bytes
// CHECK: group = 4, weave = 4, {{.*}}overlap = true>
func.func @shallow_bytes(%x: tensor<300x16xui8>) -> tensor<300x64xi8> {
  %w = graph.constant dense<100> : tensor<16x64xi8>
  %0 = graph.matmul %x, %w : (tensor<300x16xui8>, tensor<16x64xi8>) -> tensor<300x64xi32>
  %1 = graph.map %0 : (tensor<300x64xi32>) -> tensor<300x64xi8> {
  ^bb0(%a: i32):
    %r = arith.trunci %a : i32 to i8
    graph.yield %r : i8
  }
  return %1 : tensor<300x64xi8>
}

// With another zero point, few bytes are zero.
// CHECK-LABEL: @rectified_bytes
// CHECK: method = skip_zeros, group = 4, packing = columns>
// CHECK-NOT: skip_zeros
func.func @rectified_bytes(%x: tensor<1x128xui8>) -> (tensor<1x128xi32>, tensor<1x128xi32>) {
  %w = graph.constant dense<100> : tensor<128x128xi8>
  %0 = graph.matmul %x, %w : (tensor<1x128xui8>, tensor<128x128xi8>) -> tensor<1x128xi32>
  %1 = graph.matmul %x, %w {zero_point = 90 : i32} : (tensor<1x128xui8>, tensor<128x128xi8>) -> tensor<1x128xi32>
  return %0, %1 : tensor<1x128xi32>, tensor<1x128xi32>
}

// CHECK-LABEL: @constant_halves
// CHECK: method = doubled, packing = interleaved>
func.func @constant_halves(%x: tensor<90x64xf32>) -> tensor<90x8xf32> {
  %w = graph.constant dense<0.3> : tensor<64x8xf32>
  %0 = graph.matmul %x, %w : (tensor<90x64xf32>, tensor<64x8xf32>) -> tensor<90x8xf32>
  return %0 : tensor<90x8xf32>
}

// CHECK-LABEL: @rectified_pixels
// CHECK: pixels = 2, vectors = 4, {{.*}}method = skip_zeros>
func.func @rectified_pixels(%x: tensor<90x64xf32>) -> tensor<90x64xf32> {
  %w = graph.constant dense<0.3> : tensor<64x64xf32>
  %0 = graph.map %x : (tensor<90x64xf32>) -> tensor<90x64xf32> {
  ^bb0(%a: f32):
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %zero : f32
    graph.yield %r : f32
  }
  %1 = graph.matmul %0, %w : (tensor<90x64xf32>, tensor<64x64xf32>) -> tensor<90x64xf32>
  return %1 : tensor<90x64xf32>
}

// CHECK-LABEL: @far_weights
// CHECK: packing = squeezed>
func.func @far_weights(%x: tensor<1x1024xf32>) -> tensor<1x600xf32> {
  %w = graph.constant dense<0.3> : tensor<1024x600xf32>
  %0 = graph.matmul %x, %w : (tensor<1x1024xf32>, tensor<1024x600xf32>) -> tensor<1x600xf32>
  return %0 : tensor<1x600xf32>
}

// CHECK-LABEL: @near_weights
// CHECK-NOT: squeezed
func.func @near_weights(%x: tensor<1x128xf32>) -> tensor<1x600xf32> {
  %w = graph.constant dense<0.3> : tensor<128x600xf32>
  %0 = graph.matmul %x, %w : (tensor<1x128xf32>, tensor<128x600xf32>) -> tensor<1x600xf32>
  return %0 : tensor<1x600xf32>
}
