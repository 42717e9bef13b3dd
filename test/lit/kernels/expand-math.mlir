// RUN: aotc-opt %s --build-layers --expand-math | FileCheck %s

// A swish is one polynomial and one division.
// CHECK-LABEL: @swish
// CHECK: ^bb0(%[[X:.*]]: f32)
// CHECK-NOT: {{math.exp|arith.negf}}
// CHECK-COUNT-7: math.fma
// CHECK-NOT: math.fma
// CHECK: %[[RESULT:.*]] = arith.divf %[[X]],
// CHECK-NEXT: graph.yield %[[RESULT]]
func.func @swish(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = graph.map %x : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: f32):
    %one = arith.constant 1.0 : f32
    %negated = arith.negf %a : f32
    %power = math.exp %negated : f32
    %sum = arith.addf %one, %power : f32
    %sigmoid = arith.divf %one, %sum : f32
    %r = arith.mulf %a, %sigmoid : f32
    graph.yield %r : f32
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @rare_functions_stay
// CHECK-NOT: {{math.tanh|math.powf}}
// CHECK: math.sin
func.func @rare_functions_stay(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = graph.map %x : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: f32):
    %three = arith.constant 3.0 : f32
    %cube = math.powf %a, %three : f32
    %tanh = math.tanh %cube : f32
    %r = math.sin %tanh : f32
    graph.yield %r : f32
  }
  return %0 : tensor<8xf32>
}
