// RUN: aotc-opt %s --batch-steps --simplify | FileCheck %s
// RUN: aotc-opt %s --batch-steps --simplify --triple thumbv7em-none-eabihf | FileCheck %s --check-prefix MICRO

// CHECK-LABEL: @steps
// CHECK: %[[ALL:.*]] = graph.matmul {{.*}} -> tensor<9x1x9000xf32>
// CHECK: graph.while
// CHECK: graph.gather %[[ALL]]
// CHECK-NOT: graph.matmul
// MICRO: graph.while
// MICRO: graph.matmul
func.func @steps(%x: tensor<9x1x3xf32>, %w: tensor<3x9000xf32>, %first: tensor<i32>, %y: tensor<1x9000xf32>, %again: tensor<i1>) -> tensor<1x9000xf32> {
  %0:2 = graph.while %first, %y : tensor<i32>, tensor<1x9000xf32> {
  ^bb0(%i: tensor<i32>, %last: tensor<1x9000xf32>):
    graph.yield %again : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %last: tensor<1x9000xf32>):
    %step = graph.gather %x, %i {dimension = 0} : (tensor<9x1x3xf32>, tensor<i32>) -> tensor<1x3xf32>
    %product = graph.matmul %step, %w : (tensor<1x3xf32>, tensor<3x9000xf32>) -> tensor<1x9000xf32>
    %next = graph.map %i : (tensor<i32>) -> tensor<i32> {
    ^bb0(%a: i32):
      %one = arith.constant 1 : i32
      %r = arith.addi %a, %one : i32
      graph.yield %r : i32
    }
    graph.yield %next, %product : tensor<i32>, tensor<1x9000xf32>
  }
  return %0#1 : tensor<1x9000xf32>
}

// CHECK-LABEL: @weights_stay_near
// CHECK: graph.while
// CHECK: graph.matmul
func.func @weights_stay_near(%x: tensor<9x1x3xf32>, %w: tensor<3x4xf32>, %first: tensor<i32>, %y: tensor<1x4xf32>, %again: tensor<i1>) -> tensor<1x4xf32> {
  %0:2 = graph.while %first, %y : tensor<i32>, tensor<1x4xf32> {
  ^bb0(%i: tensor<i32>, %last: tensor<1x4xf32>):
    graph.yield %again : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %last: tensor<1x4xf32>):
    %step = graph.gather %x, %i {dimension = 0} : (tensor<9x1x3xf32>, tensor<i32>) -> tensor<1x3xf32>
    %product = graph.matmul %step, %w : (tensor<1x3xf32>, tensor<3x4xf32>) -> tensor<1x4xf32>
    %next = graph.map %i : (tensor<i32>) -> tensor<i32> {
    ^bb0(%a: i32):
      %one = arith.constant 1 : i32
      %r = arith.addi %a, %one : i32
      graph.yield %r : i32
    }
    graph.yield %next, %product : tensor<i32>, tensor<1x4xf32>
  }
  return %0#1 : tensor<1x4xf32>
}
