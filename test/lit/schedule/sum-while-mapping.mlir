// RUN: aotc-opt %s --build-layers --sum-while-mapping --cpu znver5 | FileCheck %s
// RUN: aotc-opt %s --build-layers --sum-while-mapping --cpu znver3 | FileCheck %s --check-prefix NARROW

// NARROW-NOT: stores_terms

!long = tensor<3x20000xf32>

// CHECK-LABEL: @long_rows
// CHECK-NOT: schedule.layer map
// CHECK: schedule.layer reduce add inputs({{.*}}, {{.*}} : memref<3x1x20000xf32
// CHECK-SAME: stores_terms
// CHECK: math.exp
// CHECK-NOT: schedule.layer
func.func @long_rows(%x: !long) -> (!long, tensor<3x1xf32>) {
  %0 = graph.map %x : (!long) -> !long {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %1 = graph.reduce add %0 {dimensions = array<i64: 1>} : (!long) -> tensor<3x1xf32>
  return %0, %1 : !long, tensor<3x1xf32>
}

// The first row's sum needs a term of the last, so all must be stored before it.
// CHECK-LABEL: @later_term
// CHECK-NOT: stores_terms
func.func @later_term(%x: !long) -> (!long, tensor<3x1xf32>) {
  %0 = graph.map %x : (!long) -> !long {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %1 = graph.slice %0 {starts = array<i64: 2, 0>, steps = array<i64: 1, 1>} : (!long) -> tensor<1x1xf32>
  %2 = graph.reduce add %0 {dimensions = array<i64: 1>} : (!long) -> tensor<3x1xf32>
  %3 = graph.map %2, %1 : (tensor<3x1xf32>, tensor<1x1xf32>) -> tensor<3x1xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.divf %a, %b : f32
    graph.yield %r : f32
  }
  return %0, %3 : !long, tensor<3x1xf32>
}
