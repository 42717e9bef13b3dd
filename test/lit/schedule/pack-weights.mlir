// RUN: aotc-opt %s --pack-weights | FileCheck %s

// A panel of two channels, then one of the last channel, padded to a whole vector.
// CHECK: schedule.constant dense<{{\[\[}}1, 2, 4, 5, 3, 0, 6, 0]]>
// CHECK-NOT: schedule.constant
// CHECK: schedule.layer contract inputs({{.*}}, memref<7x8xi32, strided<[0, 1]>>)
func.func @panels(%x: memref<7x2xi32>, %y: memref<7x3xi32>) {
  %w = schedule.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32> as memref<2x3xi32>
  %input = schedule.view %x[0] : memref<7x2xi32> as memref<7x2xi32>
  %filter = schedule.view %w[0] : memref<2x3xi32> as memref<7x2x3xi32, strided<[0, 3, 1]>>
  %output = schedule.view %y[0] : memref<7x3xi32> as memref<7x3xi32>
  schedule.layer contract inputs(%input, %filter : memref<7x2xi32>, memref<7x2x3xi32, strided<[0, 3, 1]>>)
      output(%output : memref<7x3xi32>)
      attributes {tile = #schedule.tile<pixels = 4, vectors = 1, lanes = 2, block = 1>} {
  ^bb0(%value: i32):
    graph.yield %value : i32
  }
  return
}
