// RUN: aotc-opt %s --fuse-maps | FileCheck %s

// CHECK-LABEL: @diamond
// CHECK-NEXT: graph.map %arg0 :
// CHECK: arith.constant 2.0
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK: %[[POWER:.*]] = math.exp %[[SUM]]
// CHECK: arith.mulf %[[SUM]], %[[POWER]]
// CHECK-NOT: graph.map
func.func @diamond(%x: tensor<4xf32>) -> tensor<4xf32> {
  %two = graph.constant dense<2.0> : tensor<4xf32>
  %0 = graph.map %x, %two : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  %1 = graph.map %0 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %2 = graph.map %0, %1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @nothing_is_computed_twice
// CHECK-COUNT-3: graph.map
func.func @nothing_is_computed_twice(%x: tensor<4xf32>, %y: tensor<1xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %returned = graph.map %x : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %repeated = graph.map %y : (tensor<1xf32>) -> tensor<1xf32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %0 = graph.map %returned, %repeated : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  return %returned, %0 : tensor<4xf32>, tensor<4xf32>
}
