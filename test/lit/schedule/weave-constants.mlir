// RUN: aotc-opt %s --weave-constants | FileCheck %s

// Each panel is two vectors of two blocks, the last one padded. An extra keeps the output's shape.
// CHECK-DAG: schedule.constant dense<{{\[\[\[}}0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 0, 10, 11, 0, 0]]]>
// CHECK-DAG: schedule.constant dense<{{\[\[}}20, 21, 24, 25, 22, 23, 26, 27, 28, 29, 32, 0, 30, 31, 0, 0]]>
// CHECK: schedule.layer contract inputs({{.*}}, memref<7x1x16xi32, strided<[0, 0, 1]>>) extras({{.*}} : memref<7x13xi32
func.func @panels(%x: memref<7x1xi32>, %y: memref<7x13xi32>) {
  %w = schedule.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]> : tensor<13xi32> as memref<13xi32>
  %b = schedule.constant dense<[20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32]> : tensor<13xi32> as memref<13xi32>
  %input = schedule.view %x[0] : memref<7x1xi32> as memref<7x1xi32>
  %filter = schedule.view %w[0] : memref<13xi32> as memref<7x1x13xi32, strided<[0, 0, 1]>>
  %bias = schedule.view %b[0] : memref<13xi32> as memref<7x13xi32, strided<[0, 1]>>
  %output = schedule.view %y[0] : memref<7x13xi32> as memref<7x13xi32>
  schedule.layer contract inputs(%input, %filter : memref<7x1xi32>, memref<7x1x13xi32, strided<[0, 0, 1]>>)
      extras(%bias : memref<7x13xi32, strided<[0, 1]>>) output(%output : memref<7x13xi32>)
      attributes {tile = #schedule.tile<pixels = 4, vectors = 2, lanes = 4, block = 1, weave = 2>} {
  ^bb0(%value: i32, %each: i32):
    %sum = arith.addi %value, %each : i32
    graph.yield %sum : i32
  }
  return
}
