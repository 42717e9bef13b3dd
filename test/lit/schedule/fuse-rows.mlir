// DEFINE: %{fuse} = aotc-opt %s --build-layers --choose-tiles --divide-work --fuse-rows --plan-arena --split-input-file
// RUN: %{fuse} --triple thumbv7em-none-eabihf | FileCheck %s --check-prefixes CHECK,SERIAL,MICRO
// RUN: %{fuse} | FileCheck %s --check-prefixes CHECK,SERIAL,CACHED
// RUN: %{fuse} --max-threads 2 | FileCheck %s --check-prefixes CHECK,THREADS

!narrow = tensor<1x32x32x8xf32>
!wide = tensor<1x32x32x32xf32>

// A wide tensor takes 131072 bytes, which a cache holds and a microcontroller should not.
// MICRO: schedule.full_arena_size = {{[3-6]....}} :
// CHECK-LABEL: @bottleneck
// MICRO: schedule.steps
// MICRO-COUNT-3: schedule.layer
// MICRO-COUNT-2: schedule.slide
// MICRO-NEXT: schedule.trail
// CACHED-NOT: schedule.steps
func.func @bottleneck(%x: !narrow) -> !narrow {
  %expand = graph.constant dense<1.0> : tensor<1x1x8x32xf32>
  %spread = graph.constant dense<1.0> : tensor<3x3x1x32xf32>
  %project = graph.constant dense<1.0> : tensor<1x1x32x8xf32>
  %0 = graph.conv %x, %expand {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
    : (!narrow, tensor<1x1x8x32xf32>) -> !wide
  %1 = graph.conv %0, %spread {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
    : (!wide, tensor<3x3x1x32xf32>) -> !wide
  %2 = graph.conv %1, %project {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 0, 0>, high = array<i64: 0, 0>}
    : (!wide, tensor<1x1x32x8xf32>) -> !narrow
  return %2 : !narrow
}

// -----
!narrow = tensor<8192x16xf32>
!wide = tensor<8192x128xf32>

// CHECK-LABEL: @overflows_the_cache
// CACHED: schedule.steps attributes {axes = array<i64: 1, 1>
// CACHED: schedule.slide
// THREADS-NOT: schedule.steps
// THREADS-COUNT-2: parts =
func.func @overflows_the_cache(%x: !narrow) -> !narrow {
  %up = graph.constant dense<1.0> : tensor<16x128xf32>
  %down = graph.constant dense<1.0> : tensor<128x16xf32>
  %0 = graph.matmul %x, %up : (!narrow, tensor<16x128xf32>) -> !wide
  %1 = graph.matmul %0, %down : (!wide, tensor<128x16xf32>) -> !narrow
  return %1 : !narrow
}

// -----

// Each step reads the weights again from afar, but that is little beside the 8 MiB that it saves.
// CHECK-LABEL: @costs_little
// CACHED: schedule.slide
func.func @costs_little(%x: tensor<1024x256xf32>) -> tensor<1024x16xf32> {
  %up = graph.constant dense<1.0> : tensor<256x2048xf32>
  %down = graph.constant dense<1.0> : tensor<2048x16xf32>
  %0 = graph.matmul %x, %up : (tensor<1024x256xf32>, tensor<256x2048xf32>) -> tensor<1024x2048xf32>
  %1 = graph.matmul %0, %down : (tensor<1024x2048xf32>, tensor<2048x16xf32>) -> tensor<1024x16xf32>
  return %1 : tensor<1024x16xf32>
}

// -----
!image = tensor<1x16x16x16xf32>

// Each row of the output goes where the row two before it was in the input.
// SERIAL: schedule.full_arena_size = 18432
// CHECK-LABEL: @overwrites
// SERIAL-SAME: schedule.parameter_offsets = array<i64: 2048, 0>
// CHECK: schedule.trail {{.*}} by 2048
module attributes {schedule.goal = "ram"} {
  func.func @overwrites(%x: !image) -> !image {
    %w = graph.constant dense<1.0> : tensor<3x3x1x16xf32>
    %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, low = array<i64: 1, 1>, high = array<i64: 1, 1>}
      : (!image, tensor<3x3x1x16xf32>) -> !image
    return %0 : !image
  }
}

// -----
!matrix = tensor<64x64xf32>

// SERIAL: schedule.full_arena_size = 32768
// CHECK-LABEL: @speed_comes_first
// CHECK-NOT: schedule.steps
module attributes {schedule.goal = "speed"} {
  func.func @speed_comes_first(%x: !matrix) -> !matrix {
    %w = graph.constant dense<1.0> : !matrix
    %0 = graph.matmul %x, %w : (!matrix, !matrix) -> !matrix
    return %0 : !matrix
  }
}

// -----
!matrix = tensor<64x64xf32>

// Every row of the output needs the whole input.
// SERIAL: schedule.full_arena_size = 32768
// CHECK-LABEL: @needs_all
// CHECK-NOT: schedule.steps
module attributes {schedule.goal = "ram"} {
  func.func @needs_all(%x: !matrix) -> !matrix {
    %0 = graph.matmul %x, %x : (!matrix, !matrix) -> !matrix
    return %0 : !matrix
  }
}

// -----
!narrow = tensor<512x64xf32>
!wide = tensor<512x128xf32>

// It all fits the cache, but takes far more than the model's own tensors did.
// CHECK-LABEL: @larger_than_expected
// CACHED: schedule.steps
module attributes {schedule.live_bytes = 150000} {
  func.func @larger_than_expected(%x: !narrow) -> !narrow {
    %up = graph.constant dense<1.0> : tensor<64x128xf32>
    %down = graph.constant dense<1.0> : tensor<128x64xf32>
    %0 = graph.matmul %x, %up : (!narrow, tensor<64x128xf32>) -> !wide
    %1 = graph.matmul %0, %down : (!wide, tensor<128x64xf32>) -> !narrow
    return %1 : !narrow
  }
}

// -----
!thin = tensor<96x4xf32>
!wide = tensor<96x64xf32>

// The first wide tensor's rows are spent before the third's are made, so they share their memory.
// CHECK-LABEL: @brief
// MICRO: schedule.buffer {offset = [[SHARED:[0-9]+]] : i64}
// MICRO: schedule.buffer
// MICRO: schedule.buffer {offset = [[SHARED]] : i64}
// MICRO-COUNT-3: schedule.slide brief
module attributes {schedule.goal = "ram"} {
  func.func @brief(%x: !thin) -> tensor<96x64xi8> {
    %up = graph.constant dense<1.0> : tensor<4x64xf32>
    %w = graph.constant dense<1.0> : tensor<64x64xf32>
    %0 = graph.matmul %x, %up : (!thin, tensor<4x64xf32>) -> !wide
    %1 = graph.matmul %0, %w : (!wide, tensor<64x64xf32>) -> !wide
    %2 = graph.matmul %1, %w : (!wide, tensor<64x64xf32>) -> !wide
    %3 = graph.matmul %2, %w : (!wide, tensor<64x64xf32>) -> !wide
    %4 = graph.map %3 : (!wide) -> tensor<96x64xi8> {
    ^bb0(%a: f32):
      %r = arith.fptosi %a : f32 to i8
      graph.yield %r : i8
    }
    return %4 : tensor<96x64xi8>
  }
}
