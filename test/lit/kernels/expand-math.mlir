// RUN: aotc-opt %s --build-layers --expand-math | FileCheck %s

// A GELU needs no exponential, and a hard swish no division.
// CHECK-LABEL: @gates
// CHECK-NOT: {{math.erfc|arith.shli}}
// CHECK: arith.divf
// CHECK-NOT: {{arith.divf|arith.shli}}
// CHECK: graph.yield
func.func @gates(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = graph.map %x : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: f32):
    %scale = arith.constant -0.7071 : f32
    %six = arith.constant 6.0 : f32
    %scaled = arith.mulf %a, %scale : f32
    %tail = math.erfc %scaled : f32
    %gelu = arith.mulf %a, %tail : f32
    %gate = arith.minimumf %gelu, %six : f32
    %sixth = arith.divf %gate, %six : f32
    %r = arith.mulf %gelu, %sixth : f32
    graph.yield %r : f32
  }
  return %0 : tensor<8xf32>
}

// A quotient that is rounded down must be the nearest float.
// CHECK-LABEL: @exact_quotient
// CHECK: arith.divf
func.func @exact_quotient(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = graph.map %x : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: f32):
    %three = arith.constant 3.0 : f32
    %third = arith.divf %a, %three : f32
    %whole = arith.mulf %third, %three : f32
    %r = math.floor %whole : f32
    graph.yield %r : f32
  }
  return %0 : tensor<8xf32>
}

// A swish is one ratio of quadratics.
// CHECK-LABEL: @swish
// CHECK: ^bb0(%[[X:.*]]: f32)
// CHECK-NOT: {{math.exp|arith.negf}}
// CHECK-COUNT-6: math.fma
// CHECK-NEXT: %[[SIGMOID:.*]] = arith.divf
// CHECK-NEXT: arith.mulf %[[X]], %[[SIGMOID]]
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

// A general logarithm would take a division.
// CHECK-LABEL: @softplus
// CHECK-NOT: {{math.log1p|arith.divf}}
// CHECK: graph.yield
func.func @softplus(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = graph.map %x : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: f32):
    %size = math.absf %a : f32
    %below = arith.negf %size : f32
    %fraction = math.exp %below : f32
    %r = math.log1p %fraction : f32
    graph.yield %r : f32
  }
  return %0 : tensor<8xf32>
}
