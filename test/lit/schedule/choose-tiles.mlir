// The tile follows from the described registers and instructions.
// RUN: aotc-opt %s --build-layers --choose-tiles | FileCheck %s --check-prefixes AVX2,CHECK
// RUN: aotc-opt %s --build-layers --choose-tiles --cpu znver3 | FileCheck %s --check-prefixes ZEN3,CHECK
// RUN: aotc-opt %s --build-layers --choose-tiles --triple aarch64-linux-gnu | FileCheck %s --check-prefixes NEON,CHECK
// RUN: aotc-opt %s --build-layers --choose-tiles --triple powerpc64le-linux-gnu --cpu pwr10 | FileCheck %s --check-prefixes MMA,CHECK
// RUN: aotc-opt %s --build-layers --choose-tiles --triple thumbv7em-none-eabihf | FileCheck %s --check-prefixes FPU,CHECK

// CHECK-LABEL: @matmul
// AVX2: tile<pixels = 4, vectors = 3, lanes = 8, block = {{[0-9]+}}>
// NEON: tile<pixels = 10, vectors = 2, lanes = 4, block = {{[0-9]+}}, method = by_lane>
// MMA: tile<pixels = 8, vectors = 4, lanes = 4, block = {{[0-9]+}}, method = outer_product>
// FPU: tile<pixels = 6, vectors = 4, lanes = 1, block = {{[0-9]+}}>
func.func @matmul(%x: tensor<240x256xf32>, %w: tensor<256x480xf32>) -> tensor<240x480xf32> {
  %0 = graph.matmul %x, %w : (tensor<240x256xf32>, tensor<256x480xf32>) -> tensor<240x480xf32>
  return %0 : tensor<240x480xf32>
}

// Only the product after the ReLU has zeros to pass over, and only with caches does that pay.
// CHECK-LABEL: @rectified
// CHECK-NOT: skip_zeros
// CHECK: arith.maximumf
// AVX2: tile<pixels = 1, {{.*}} method = skip_zeros>
// FPU-NOT: skip_zeros
func.func @rectified(%x: tensor<1x256xf32>) -> tensor<1x256xf32> {
  %w = graph.constant dense<0.5> : tensor<256x256xf32>
  %0 = graph.matmul %x, %w : (tensor<1x256xf32>, tensor<256x256xf32>) -> tensor<1x256xf32>
  %1 = graph.map %0 : (tensor<1x256xf32>) -> tensor<1x256xf32> {
  ^bb0(%a: f32):
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %zero : f32
    graph.yield %r : f32
  }
  %2 = graph.matmul %1, %w : (tensor<1x256xf32>, tensor<256x256xf32>) -> tensor<1x256xf32>
  return %2 : tensor<1x256xf32>
}

// With many pixels, the weights for a part of the depth stay in the nearest cache. A residual
// block leaves too few zeros.
// CHECK-LABEL: @pieces
// AVX2: method = skip_zeros, prefetch = true, stretch = 64>
// ZEN3: method = skip_zeros, prefetch = true, stretch = 64>
// CHECK-NOT: skip_zeros
func.func @pieces(%x: tensor<196x256xf32>) -> tensor<196x256xf32> {
  %w = graph.constant dense<0.5> : tensor<256x256xf32>
  %0 = graph.map %x : (tensor<196x256xf32>) -> tensor<196x256xf32> {
  ^bb0(%a: f32):
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %zero : f32
    graph.yield %r : f32
  }
  %1 = graph.matmul %0, %w : (tensor<196x256xf32>, tensor<256x256xf32>) -> tensor<196x256xf32>
  %2 = graph.map %1, %0 : (tensor<196x256xf32>, tensor<196x256xf32>) -> tensor<196x256xf32> {
  ^bb0(%a: f32, %b: f32):
    %zero = arith.constant 0.0 : f32
    %s = arith.addf %a, %b : f32
    %r = arith.maximumf %s, %zero : f32
    graph.yield %r : f32
  }
  %3 = graph.matmul %2, %w : (tensor<196x256xf32>, tensor<256x256xf32>) -> tensor<196x256xf32>
  return %3 : tensor<196x256xf32>
}

// 2 * 255 * 16 fits an i16 four times.
// CHECK-LABEL: @short_sums
// AVX2: method = short_sums, group = 4, stretch = 4>
func.func @short_sums(%x: tensor<48x64xui8>) -> tensor<48x48xi32> {
  %w = graph.constant dense<-16> : tensor<64x48xi8>
  %0 = graph.matmul %x, %w : (tensor<48x64xui8>, tensor<64x48xi8>) -> tensor<48x48xi32>
  return %0 : tensor<48x48xi32>
}

// A core that waits after eight stores gets no more sums than that, where they are soon done.
// CHECK-LABEL: @shallow
// AVX2: tile<pixels = 6, vectors = 2,
// ZEN3: tile<pixels = 4, vectors = 2,
func.func @shallow(%x: tensor<240x16xf32>, %w: tensor<16x16xf32>) -> tensor<240x16xf32> {
  %0 = graph.matmul %x, %w : (tensor<240x16xf32>, tensor<16x16xf32>) -> tensor<240x16xf32>
  return %0 : tensor<240x16xf32>
}

// CHECK-LABEL: @complemented
// AVX2: tile<pixels = 1, {{.*}} method = complemented, group = 4
func.func @complemented(%x: tensor<1x64xi8>) -> tensor<1x128xi32> {
  %w = graph.constant dense<127> : tensor<64x128xi8>
  %0 = graph.matmul %x, %w : (tensor<1x64xi8>, tensor<64x128xi8>) -> tensor<1x128xi32>
  return %0 : tensor<1x128xi32>
}

// A residual comes in the channels' own order, so only the first layer is woven.
// CHECK-LABEL: @weave
// AVX2: group = 2, weave = 4>
// AVX2: group = 2>
// NEON-NOT: weave
func.func @weave(%x: tensor<48x64xi16>) -> tensor<48x64xi16> {
  %w = graph.constant dense<100> : tensor<64x64xi8>
  %0 = graph.matmul %x, %w : (tensor<48x64xi16>, tensor<64x64xi8>) -> tensor<48x64xi32>
  %1 = graph.map %0 : (tensor<48x64xi32>) -> tensor<48x64xi16> {
  ^bb0(%a: i32):
    %r = arith.trunci %a : i32 to i16
    graph.yield %r : i16
  }
  %2 = graph.matmul %1, %w : (tensor<48x64xi16>, tensor<64x64xi8>) -> tensor<48x64xi32>
  %3 = graph.map %2, %x : (tensor<48x64xi32>, tensor<48x64xi16>) -> tensor<48x64xi16> {
  ^bb0(%a: i32, %b: i16):
    %r = arith.trunci %a : i32 to i16
    %s = arith.addi %r, %b : i16
    graph.yield %s : i16
  }
  return %3 : tensor<48x64xi16>
}

// CHECK-LABEL: @reductions
// CHECK: schedule.layer reduce {{.*}} method = horizontal>
// CHECK-NOT: horizontal
func.func @reductions(%x: tensor<64x64xf32>) -> (tensor<64x1xf32>, tensor<1x64xf32>) {
  %0 = graph.reduce add %x {dimensions = array<i64: 1>} : (tensor<64x64xf32>) -> tensor<64x1xf32>
  %1 = graph.reduce add %x {dimensions = array<i64: 0>} : (tensor<64x64xf32>) -> tensor<1x64xf32>
  return %0, %1 : tensor<64x1xf32>, tensor<1x64xf32>
}
