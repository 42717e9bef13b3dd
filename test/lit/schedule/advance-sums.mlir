// RUN: aotc-opt %s --advance-sums --triple thumbv7em-none-eabihf | FileCheck %s
// RUN: aotc-opt %s --advance-sums | FileCheck %s --check-prefix CACHED

!rows = tensor<64x8xf32>
!weights = tensor<8x8xf32>

// Each sum follows the last other user of its terms. Where a cache holds them all, that gains nothing.
// CHECK-LABEL: @skips
// CHECK: %[[A:.*]] = graph.matmul
// CHECK-NEXT: %[[B:.*]] = graph.matmul
// CHECK-NEXT: %[[C:.*]] = graph.matmul
// CHECK-NEXT: %[[AB:.*]] = graph.map %[[A]], %[[B]] :
// CHECK: %[[D:.*]] = graph.matmul
// CHECK-NEXT: %[[ABC:.*]] = graph.map %[[C]], %[[AB]] :
// CHECK: %[[E:.*]] = graph.matmul
// CHECK-NEXT: graph.map %[[D]], %[[E]], %[[ABC]] :
// CACHED-COUNT-5: graph.matmul
// CACHED-NEXT: graph.map
// CACHED-NOT: graph.map
func.func @skips(%x: !rows, %w: !weights) -> !rows {
  %0 = graph.matmul %x, %w : (!rows, !weights) -> !rows
  %1 = graph.matmul %0, %w : (!rows, !weights) -> !rows
  %2 = graph.matmul %1, %w : (!rows, !weights) -> !rows
  %3 = graph.matmul %2, %w : (!rows, !weights) -> !rows
  %4 = graph.matmul %3, %w : (!rows, !weights) -> !rows
  %sum = graph.map %0, %1, %2, %3, %4 : (!rows, !rows, !rows, !rows, !rows) -> !rows {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32):
    %ab = arith.addf %a, %b : f32
    %abc = arith.addf %ab, %c : f32
    %abcd = arith.addf %abc, %d : f32
    %all = arith.addf %abcd, %e : f32
    graph.yield %all : f32
  }
  return %sum : !rows
}
