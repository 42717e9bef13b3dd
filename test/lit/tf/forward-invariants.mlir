// RUN: aotc-opt %s --tf-inline-calls --tf-forward-invariants --tf-prune | FileCheck %s

!any = tensor<*x!tf.any>

// The weights come from outside, and the value that nothing needs is gone with its op.
// CHECK-LABEL: @loop
// CHECK-NEXT: "tf.WhileRegion"(%arg0) ({
// CHECK-NOT: tf.Frob
// CHECK: "tf.MatMul"(%arg2, %arg1)
// CHECK-NEXT: tf.Yield
// CHECK: return %0, %arg1
func.func @loop(%x: !any, %w: !any) -> (!any, !any) {
  %0:2 = "tf.StatelessWhile"(%x, %w, %x) {cond = @condition, body = @body}
      : (!any, !any, !any) -> (!any, !any)
  return %0#0, %0#1 : !any, !any
}

func.func private @condition(%x: !any, %w: !any, %unused: !any) -> !any {
  %0 = "tf.IsFinite"(%x) : (!any) -> !any
  return %0 : !any
}

func.func private @body(%x: !any, %w: !any, %unused: !any) -> (!any, !any, !any) {
  %0 = "tf.Frob"(%unused) : (!any) -> !any
  %1 = "tf.MatMul"(%x, %w) : (!any, !any) -> !any
  %2 = "tf.Identity"(%w) : (!any) -> !any
  return %1, %2, %0 : !any, !any, !any
}

// The branch stays for its effect alone.
// CHECK-LABEL: @branch
// CHECK-NEXT: {{^ *}}"tf.IfRegion"(%arg0) ({
// CHECK-NEXT: "tf.Assert"(%arg1)
// CHECK: return %arg1
func.func @branch(%p: !any, %x: !any) -> !any {
  %0 = "tf.If"(%p, %x) {then_branch = @checks, else_branch = @checks} : (!any, !any) -> !any
  return %0 : !any
}

func.func private @checks(%x: !any) -> !any {
  "tf.Assert"(%x) : (!any) -> ()
  return %x : !any
}
