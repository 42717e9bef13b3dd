// RUN: aotc-opt %s --tf-prune | FileCheck %s

!any = tensor<*x!tf.any>

// CHECK-LABEL: @unused
// CHECK-NEXT: return
func.func @unused(%x: !any) {
  %0 = "tf.Frob"(%x) : (!any) -> !any
  %1 = "tf.Neg"(%0) : (!any) -> !any
  %2 = "tf.ReadVariableOp"(%x) {_must_run} : (!any) -> !any
  "tf.NoOp"() {_must_run} : () -> ()
  return
}

// CHECK-LABEL: @effects
// CHECK-NEXT: tf.IsFinite
// CHECK-NEXT: tf.Assert
// CHECK-NEXT: tf.ResourceApplyAdam
// CHECK-NEXT: tf.Frob
func.func @effects(%x: !any) {
  %0 = "tf.IsFinite"(%x) : (!any) -> !any
  "tf.Assert"(%0) : (!any) -> ()
  "tf.ResourceApplyAdam"(%x) : (!any) -> ()
  "tf.Frob"() {_must_run} : () -> ()
  return
}
