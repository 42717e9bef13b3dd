// RUN: aotc-opt %s --fit-dot-products --simplify | FileCheck %s --check-prefix X86
// RUN: aotc-opt %s --fit-dot-products --simplify --triple aarch64-linux-gnu --cpu cortex-a76 | FileCheck %s --check-prefix SDOT
// RUN: aotc-opt %s --fit-dot-products --simplify --triple powerpc64le-linux-gnu | FileCheck %s --check-prefix POWER

// In i16 the zero point is taken off. Bytes keep it, moved if they must be unsigned.
// X86: graph.matmul %{{.*}}, %{{[0-9]+}} : (tensor<5x6xi16>, tensor<6x96xi8>)
// SDOT: graph.matmul {{.*}} {zero_point = -3 : i32} : (tensor<5x8xi8>, tensor<8x96xi8>)
// POWER: graph.matmul {{.*}} {zero_point = 125 : i32} : (tensor<5x8xui8>, tensor<8x96xi8>)
func.func @matmul(%x: tensor<5x6xi8>) -> tensor<5x96xi32> {
  %w = graph.constant dense<77> : tensor<6x96xi8>
  %0 = graph.matmul %x, %w {zero_point = -3 : i32} : (tensor<5x6xi8>, tensor<6x96xi8>) -> tensor<5x96xi32>
  return %0 : tensor<5x96xi32>
}

// Three taps of three channels become one of ten.
// X86: graph.conv {{.*}} : (tensor<1x9x7x10xi16>, tensor<3x1x10x8xi8>)
func.func @few_channels(%x: tensor<1x9x9x3xi8>) -> tensor<1x7x7x8xi32> {
  %w = graph.constant dense<77> : tensor<3x3x3x8xi8>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
      : (tensor<1x9x9x3xi8>, tensor<3x3x3x8xi8>) -> tensor<1x7x7x8xi32>
  return %0 : tensor<1x7x7x8xi32>
}

// X86: graph.conv {{.*}} : (tensor<1x9x16xi16>, tensor<3x1x16xi8>)
// SDOT: graph.conv {{.*}} : (tensor<1x9x16xi8>, tensor<3x1x16xi8>)
func.func @depthwise(%x: tensor<1x9x16xi8>) -> tensor<1x7x16xi32> {
  %w = graph.constant dense<77> : tensor<3x1x16xi8>
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x9x16xi8>, tensor<3x1x16xi8>) -> tensor<1x7x16xi32>
  return %0 : tensor<1x7x16xi32>
}

// One vector of channels cannot be woven.
// X86: graph.conv {{.*}} : (tensor<1x9x8xf32>, tensor<3x1x8xf32>)
func.func @thin_depthwise(%x: tensor<1x9x8xi8>) -> tensor<1x7x8xi32> {
  %w = graph.constant dense<77> : tensor<3x1x8xi8>
  %0 = graph.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, low = array<i64: 0>, high = array<i64: 0>}
      : (tensor<1x9x8xi8>, tensor<3x1x8xi8>) -> tensor<1x7x8xi32>
  return %0 : tensor<1x7x8xi32>
}

// The weights prove that 32 bits are enough.
// X86: graph.matmul {{.*}} -> tensor<1x8xi32>
func.func @wide_sums(%x: tensor<1x6xi16>) -> tensor<1x8xi64> {
  %w = graph.constant dense<77> : tensor<6x8xi8>
  %0 = graph.matmul %x, %w : (tensor<1x6xi16>, tensor<6x8xi8>) -> tensor<1x8xi64>
  return %0 : tensor<1x8xi64>
}

// Small weights prove that bytes can be multiplied as they are, with sums of 16 bits.
// X86: graph.matmul {{.*}} {zero_point = 128 : i32} : (tensor<5x64xui8>, tensor<64x96xi8>)
// X86: graph.matmul {{.*}} : (tensor<5x64xi16>, tensor<64x96xi8>)
func.func @short_sums(%x: tensor<5x64xi8>) -> (tensor<5x96xi32>, tensor<5x96xi32>) {
  %small = graph.constant dense<-64> : tensor<64x96xi8>
  %0 = graph.matmul %x, %small : (tensor<5x64xi8>, tensor<64x96xi8>) -> tensor<5x96xi32>
  %large = graph.constant dense<65> : tensor<64x96xi8>
  %1 = graph.matmul %x, %large : (tensor<5x64xi8>, tensor<64x96xi8>) -> tensor<5x96xi32>
  return %0, %1 : tensor<5x96xi32>, tensor<5x96xi32>
}

// One row stays in signed bytes, so that its weights need not be widened.
// X86-LABEL: @one_row
// X86: graph.matmul %arg0, {{.*}} {zero_point = -3 : i32} : (tensor<1x64xi8>, tensor<64x96xi8>)
func.func @one_row(%x: tensor<1x64xi8>) -> tensor<1x96xi32> {
  %w = graph.constant dense<127> : tensor<64x96xi8>
  %0 = graph.matmul %x, %w {zero_point = -3 : i32} : (tensor<1x64xi8>, tensor<64x96xi8>) -> tensor<1x96xi32>
  return %0 : tensor<1x96xi32>
}

// A slice of a tensor that is converted anyway needs no conversion of its own.
// X86-LABEL: @slice
// X86: graph.slice {{.*}} : (tensor<6x64xi16>) -> tensor<3x64xi16>
// X86-NOT: graph.map
func.func @slice(%x: tensor<6x64xi8>) -> (tensor<6x96xi32>, tensor<3x96xi32>) {
  %w = graph.constant dense<127> : tensor<64x96xi8>
  %0 = graph.matmul %x, %w : (tensor<6x64xi8>, tensor<64x96xi8>) -> tensor<6x96xi32>
  %1 = graph.slice %x {starts = array<i64: 0, 0>, steps = array<i64: 2, 1>} : (tensor<6x64xi8>) -> tensor<3x64xi8>
  %2 = graph.matmul %1, %w : (tensor<3x64xi8>, tensor<64x96xi8>) -> tensor<3x96xi32>
  return %0, %2 : tensor<6x96xi32>, tensor<3x96xi32>
}
