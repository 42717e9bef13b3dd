// RUN: aotc-opt %s --winograd --simplify | FileCheck %s
// RUN: aotc-opt %s --winograd --simplify --triple x86_64-linux-gnu --cpu znver5 | FileCheck %s --check-prefix WIDE
// RUN: aotc-opt %s --winograd --simplify --triple thumbv7em-none-eabihf | FileCheck %s --check-prefix MICRO
// MICRO-NOT: graph.matmul
// WIDE: graph.matmul

// 4x4 tiles of 4x4 outputs, each from 36 products. The activation comes before the cut.
// CHECK-LABEL: @pays
// CHECK: graph.matmul {{.*}} : (tensor<36x16x64xf32>, tensor<36x64x64xf32>)
// CHECK: math.absf
// CHECK: graph.slice {{.*}} : (tensor<1x16x16x64xf32>) -> tensor<1x15x15x64xf32>
func.func @pays(%x: tensor<1x17x17x64xf32>) -> tensor<1x15x15x64xf32> {
  %w = graph.constant dense<1.0> : tensor<3x3x64x64xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x17x17x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x15x15x64xf32>
  %1 = graph.map %0 : (tensor<1x15x15x64xf32>) -> tensor<1x15x15x64xf32> {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    graph.yield %r : f32
  }
  return %1 : tensor<1x15x15x64xf32>
}

// CHECK-LABEL: @too_few_channels
// CHECK: graph.conv
func.func @too_few_channels(%x: tensor<1x18x18x3xf32>) -> tensor<1x16x16x16xf32> {
  %w = graph.constant dense<1.0> : tensor<3x3x3x16xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x18x18x3xf32>, tensor<3x3x3x16xf32>) -> tensor<1x16x16x16xf32>
  return %0 : tensor<1x16x16x16xf32>
}

// In integers the sums come out 576 times too large: times the inverse of 9, and over 64.
// CHECK-LABEL: @integers
// CHECK: graph.matmul {{.*}} : (tensor<36x16x64xi16>, tensor<36x64x64xi16>) -> tensor<36x16x64xi32>
// CHECK: dense<954437177>
// CHECK: arith.shrsi
func.func @integers(%x: tensor<1x18x18x64xi16>) -> tensor<1x16x16x64xi32> {
  %w = graph.constant dense<1> : tensor<3x3x64x64xi8>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>, schedule.largest_sum = 146880}
      : (tensor<1x18x18x64xi16>, tensor<3x3x64x64xi8>) -> tensor<1x16x16x64xi32>
  return %0 : tensor<1x16x16x64xi32>
}

// 64 times these sums would not fit, so the tiles are 2x2.
// CHECK-LABEL: @large_sums
// CHECK: graph.matmul {{.*}} : (tensor<16x64x128xi16>, tensor<16x128x64xi16>)
func.func @large_sums(%x: tensor<1x18x18x128xi16>) -> tensor<1x16x16x64xi32> {
  %w = graph.constant dense<127> : tensor<3x3x128x64xi8>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>, schedule.largest_sum = 37307520}
      : (tensor<1x18x18x128xi16>, tensor<3x3x128x64xi8>) -> tensor<1x16x16x64xi32>
  return %0 : tensor<1x16x16x64xi32>
}

// Each of 5 rows has 9 tiles of 2 outputs.
// CHECK-LABEL: @long_row
// CHECK: graph.matmul {{.*}} : (tensor<8x45x128xf32>, tensor<8x128x128xf32>)
func.func @long_row(%x: tensor<1x5x17x128xf32>) -> tensor<1x5x17x128xf32> {
  %w = graph.constant dense<1.0> : tensor<1x7x128x128xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 3>, high = array<i64: 0, 3>}
      : (tensor<1x5x17x128xf32>, tensor<1x7x128x128xf32>) -> tensor<1x5x17x128xf32>
  return %0 : tensor<1x5x17x128xf32>
}

// Each of 8 phases has 4 tiles of 4 outputs.
// CHECK-LABEL: @dilated
// CHECK: graph.matmul {{.*}} : (tensor<6x32x64xf32>, tensor<6x64x64xf32>)
func.func @dilated(%x: tensor<1x128x64xf32>) -> tensor<1x128x64xf32> {
  %w = graph.constant dense<1.0> : tensor<3x64x64xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 8>, low = array<i64: 16>, high = array<i64: 0>}
      : (tensor<1x128x64xf32>, tensor<3x64x64xf32>) -> tensor<1x128x64xf32>
  return %0 : tensor<1x128x64xf32>
}

// Two thirds of these taps fall on padding, which the convolution skips as it is.
// CHECK-LABEL: @mostly_padding
// CHECK: graph.conv
func.func @mostly_padding(%x: tensor<1x16x64xf32>) -> tensor<1x16x64xf32> {
  %w = graph.constant dense<1.0> : tensor<3x64x64xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 16>, low = array<i64: 16>, high = array<i64: 16>}
      : (tensor<1x16x64xf32>, tensor<3x64x64xf32>) -> tensor<1x16x64xf32>
  return %0 : tensor<1x16x64xf32>
}

// CHECK-LABEL: @joined_input
// CHECK-NOT: graph.concat
// CHECK-COUNT-4: graph.matmul
// CHECK-NEXT: graph.concat {{.*}} -> tensor<1x4x1x4x1x6x6x64xf32>
func.func @joined_input(%early: tensor<1x18x18x16xf32>, %late: tensor<1x18x18x48xf32>) -> tensor<1x16x16x64xf32> {
  %w = graph.constant dense<1.0> : tensor<3x3x64x64xf32>
  %x = graph.concat %early, %late {dimension = 3 : i64} : (tensor<1x18x18x16xf32>, tensor<1x18x18x48xf32>) -> tensor<1x18x18x64xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x18x18x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x16x16x64xf32>
  return %0 : tensor<1x16x16x64xf32>
}
