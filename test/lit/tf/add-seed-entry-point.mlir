// RUN: aotc-opt %s --tf-add-seed-entry-point --split-input-file | FileCheck %s

// CHECK: func.func @seed(%[[SEED:.*]]: tensor<ui64> {aotc.name = "seed"})
// CHECK-SAME: aotc.signature = "seed"
// CHECK: %[[VECTOR:.*]] = graph.reshape %[[SEED]]
// CHECK: %[[FRESH:.*]] = graph.pad %[[VECTOR]]
// CHECK-NEXT: graph.write @first, %[[FRESH]]
// CHECK-NEXT: graph.write @second, %[[FRESH]]
// CHECK-NEXT: return
graph.variable @first = dense<0> : tensor<2xui64> {aotc.random_state}
graph.variable @weights = dense<0> : tensor<2xui64>
graph.variable @second = dense<0> : tensor<2xui64> {aotc.random_state}

// -----

// CHECK: graph.variable @no_random_state
// CHECK-NOT: func.func
graph.variable @no_random_state = dense<0> : tensor<2xui64>
