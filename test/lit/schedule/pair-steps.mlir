// RUN: aotc-opt %s --pair-steps --simplify | FileCheck %s
// RUN: aotc-opt %s --pair-steps --simplify --triple thumbv7em-none-eabihf | FileCheck %s --check-prefix MICRO

// Each block of weights off the diagonal serves two rows, and the ninth step follows the loop.
// CHECK-LABEL: @nine_steps
// CHECK: graph.while
// CHECK: graph.constant dense<8> : tensor<i32>
// CHECK: graph.matmul {{.*}} (tensor<2x3xf32>, tensor<3x256xf32>)
// CHECK-COUNT-2: graph.matmul {{.*}} (tensor<1x64xf32>, tensor<64x64xf32>)
// CHECK: graph.matmul {{.*}} (tensor<2x64xf32>, tensor<64x192xf32>)
// CHECK-COUNT-2: graph.matmul {{.*}} (tensor<1x64xf32>, tensor<64x64xf32>)
// CHECK: graph.matmul {{.*}} (tensor<2x64xf32>, tensor<64x128xf32>)
// CHECK: graph.yield {{.*}} tensor<1x256xf32>, tensor<2x64xf32>, tensor<2x64xf32>, tensor<2x64xf32>
// CHECK-COUNT-4: graph.matmul {{.*}} (tensor<1x64xf32>, tensor<64x64xf32>)
// CHECK-NOT: graph.matmul
// MICRO-NOT: tensor<64x64xf32>
func.func @nine_steps(%x: tensor<9x1x3xf32>, %first: tensor<1x256xf32>, %u: tensor<3x256xf32>) -> tensor<1x256xf32> {
  %zero = graph.constant dense<0> : tensor<i32>
  %w = graph.constant dense<0.5> : tensor<256x256xf32>
  %0:2 = graph.while %zero, %first : tensor<i32>, tensor<1x256xf32> {
  ^bb0(%i: tensor<i32>, %state: tensor<1x256xf32>):
    %again = graph.map %i : (tensor<i32>) -> tensor<i1> {
    ^bb0(%a: i32):
      %end = arith.constant 9 : i32
      %r = arith.cmpi slt, %a, %end : i32
      graph.yield %r : i1
    }
    graph.yield %again : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %state: tensor<1x256xf32>):
    %step = graph.gather %x, %i {dimension = 0} : (tensor<9x1x3xf32>, tensor<i32>) -> tensor<1x3xf32>
    %given = graph.matmul %step, %u : (tensor<1x3xf32>, tensor<3x256xf32>) -> tensor<1x256xf32>
    %product = graph.matmul %state, %w : (tensor<1x256xf32>, tensor<256x256xf32>) -> tensor<1x256xf32>
    %new = graph.map %given, %product : (tensor<1x256xf32>, tensor<1x256xf32>) -> tensor<1x256xf32> {
    ^bb0(%a: f32, %b: f32):
      %r = arith.mulf %a, %b : f32
      graph.yield %r : f32
    }
    %next = graph.map %i : (tensor<i32>) -> tensor<i32> {
    ^bb0(%a: i32):
      %one = arith.constant 1 : i32
      %r = arith.addi %a, %one : i32
      graph.yield %r : i32
    }
    graph.yield %next, %new : tensor<i32>, tensor<1x256xf32>
  }
  return %0#1 : tensor<1x256xf32>
}

// Each unit needs the products of all the others.
// CHECK-LABEL: @normalized
// CHECK: graph.matmul {{.*}} (tensor<1x256xf32>, tensor<256x256xf32>)
func.func @normalized(%x: tensor<9x1x3xf32>, %first: tensor<1x256xf32>, %u: tensor<3x256xf32>) -> tensor<1x256xf32> {
  %zero = graph.constant dense<0> : tensor<i32>
  %w = graph.constant dense<0.5> : tensor<256x256xf32>
  %0:2 = graph.while %zero, %first : tensor<i32>, tensor<1x256xf32> {
  ^bb0(%i: tensor<i32>, %state: tensor<1x256xf32>):
    %again = graph.map %i : (tensor<i32>) -> tensor<i1> {
    ^bb0(%a: i32):
      %end = arith.constant 9 : i32
      %r = arith.cmpi slt, %a, %end : i32
      graph.yield %r : i1
    }
    graph.yield %again : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %state: tensor<1x256xf32>):
    %step = graph.gather %x, %i {dimension = 0} : (tensor<9x1x3xf32>, tensor<i32>) -> tensor<1x3xf32>
    %given = graph.matmul %step, %u : (tensor<1x3xf32>, tensor<3x256xf32>) -> tensor<1x256xf32>
    %product = graph.matmul %state, %w : (tensor<1x256xf32>, tensor<256x256xf32>) -> tensor<1x256xf32>
    %sum = graph.reduce add %product {dimensions = array<i64: 1>} : (tensor<1x256xf32>) -> tensor<1x1xf32>
    %new = graph.map %sum, %product : (tensor<1x1xf32>, tensor<1x256xf32>) -> tensor<1x256xf32> {
    ^bb0(%a: f32, %b: f32):
      %r = arith.mulf %a, %b : f32
      graph.yield %r : f32
    }
    %next = graph.map %i : (tensor<i32>) -> tensor<i32> {
    ^bb0(%a: i32):
      %one = arith.constant 1 : i32
      %r = arith.addi %a, %one : i32
      graph.yield %r : i32
    }
    graph.yield %next, %new : tensor<i32>, tensor<1x256xf32>
  }
  return %0#1 : tensor<1x256xf32>
}
