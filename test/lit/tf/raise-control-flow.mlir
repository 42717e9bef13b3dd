// RUN: aotc-opt %s --tf-raise-control-flow --split-input-file --verify-diagnostics | FileCheck %s

!any = tensor<*x!tf.any>

// The constant is in the branch only because of its control edge.
// CHECK-LABEL: @branch
// CHECK: %[[IF:.*]] = "tf.IfRegion"(%arg0) ({
// CHECK-NEXT: tf.Neg
// CHECK-NEXT: tf.Yield
// CHECK-NEXT: }, {
// CHECK-NEXT: tf.Identity
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.Yield
// CHECK: "tf.Identity"(%[[IF]])
func.func @branch(%p: !any, %x: !any) -> !any {
  %0:2 = "tf.Switch"(%x, %p) : (!any, !any) -> (!any, !any)
  %1 = "tf.Identity"(%0#0) : (!any) -> !any loc("pivot")
  %2 = "tf.Const"() {_after = ["pivot"]} : () -> !any
  %3 = "tf.Neg"(%0#1) : (!any) -> !any
  %4 = "tf.Merge"(%2, %3) : (!any, !any) -> !any
  return %4 : !any
}

// CHECK-LABEL: @loop
// CHECK: tf.WhileRegion
// CHECK-NOT: tf.Neg
// CHECK: tf.IsFinite
// CHECK-NOT: tf.Neg
// CHECK: }, {
// CHECK: %[[NEXT:.*]] = "tf.Neg"
// CHECK: "tf.Yield"(%[[NEXT]])
func.func @loop(%x: !any) -> !any {
  %0 = "tf.Enter"(%x) {frame_name = "f"} : (!any) -> !any
  %1 = "tf.Merge"(%0) {_next_iteration = "next"} : (!any) -> !any
  %2 = "tf.IsFinite"(%1) : (!any) -> !any
  %3 = "tf.LoopCond"(%2) : (!any) -> !any
  %4:2 = "tf.Switch"(%1, %3) : (!any, !any) -> (!any, !any)
  %5 = "tf.Exit"(%4#0) : (!any) -> !any
  %6 = "tf.Neg"(%4#1) : (!any) -> !any
  %7 = "tf.NextIteration"(%6) : (!any) -> !any loc("next")
  return %5 : !any
}

// -----

!any = tensor<*x!tf.any>

func.func @both_sides(%p: !any, %x: !any) {
  %0:2 = "tf.Switch"(%x, %p) : (!any, !any) -> (!any, !any)
  // expected-error @+1 {{its control flow is not that of a tf.cond or a tf.while_loop}}
  %1 = "tf.Add"(%0#0, %0#1) : (!any, !any) -> !any
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @dead_output(%p: !any, %x: !any) -> !any {
  // expected-error @+1 {{it is inside a loop or a branch, and cannot be an output}}
  %0:2 = "tf.Switch"(%x, %p) : (!any, !any) -> (!any, !any)
  return %0#1 : !any
}

// -----

!any = tensor<*x!tf.any>

func.func @side_taken(%p: !any, %x: !any) -> !any {
  %0:2 = "tf.Switch"(%x, %p) : (!any, !any) -> (!any, !any)
  // expected-error @+1 {{output 1 of the op 'Merge' is not supported}}
  %1:2 = "tf.Merge"(%0#0, %0#1) : (!any, !any) -> (!any, !any)
  return %1#1 : !any
}

// -----

!any = tensor<*x!tf.any>

func.func @needs_own_result(%p: !any, %x: !any) -> !any {
  %0:2 = "tf.Switch"(%x, %p) : (!any, !any) -> (!any, !any)
  %1 = "tf.Neg"(%0#1) : (!any) -> !any
  // expected-error @+1 {{it is both before and after a loop or a branch}}
  %2 = "tf.Merge"(%0#0, %1) : (!any, !any) -> !any
  %3 = "tf.Add"(%1, %2) : (!any, !any) -> !any
  %4 = "tf.Merge"(%0#0, %3) : (!any, !any) -> !any
  return %4 : !any
}

// -----

!any = tensor<*x!tf.any>

func.func @effect_in_condition(%x: !any) {
  %0 = "tf.Enter"(%x) {frame_name = "f"} : (!any) -> !any
  // expected-error @+1 {{the condition of a TensorFlow 1 loop cannot have effects}}
  %1 = "tf.AssignAdd"(%0, %0) : (!any, !any) -> !any
  %2 = "tf.LoopCond"(%1) : (!any) -> !any
  return
}
