// RUN: aotc-opt %s --tf-freeze-variables | FileCheck %s

!any = tensor<*x!tf.any>

// CHECK-LABEL: @only_read
// CHECK-NEXT: "tf.Const"() {value = dense<1> : tensor<i32>}
// CHECK: "tf.Const"() {value = dense<2> : tensor<i32>}
func.func @only_read() -> !any {
  %0 = "tf.VarHandleOp"() {_saved_value = dense<1> : tensor<i32>} : () -> !any loc("handle")
  %1 = "tf.ReadVariableOp"(%0) : (!any) -> !any
  %2 = "tf.VariableV2"() {_saved_value = dense<2> : tensor<i32>} : () -> !any loc("reference")
  %3 = "tf.Mul"(%1, %2) : (!any, !any) -> !any
  return %3 : !any
}

// The next function writes the same storage, through another node.
// CHECK-LABEL: @reads_shared
// CHECK-NOT: tf.Const
func.func @reads_shared() -> !any {
  %0 = "tf.VarHandleOp"() {_saved_value = dense<1> : tensor<i32>, shared_name = "v"} : () -> !any
  %1 = "tf.ReadVariableOp"(%0) : (!any) -> !any
  return %1 : !any
}

func.func @may_write(%x: !any) {
  %0 = "tf.VarHandleOp"() {_saved_value = dense<1> : tensor<i32>, shared_name = "v"} : () -> !any
  %1:2 = "tf.IdentityN"(%x, %0) : (!any, !any) -> (!any, !any)
  "tf.AssignVariableOp"(%1#1, %x) : (!any, !any) -> ()
  %2 = "tf.VariableV2"() {_saved_value = dense<2> : tensor<i32>} : () -> !any loc("counter")
  "tf.AssignAdd"(%2, %x) : (!any, !any) -> ()
  %3 = "tf.VarHandleOp"() {_saved_value = dense<3> : tensor<i32>} : () -> !any loc("escapes")
  "tf.While"(%3) : (!any) -> ()
  return
}
