// RUN: aotc-opt %s --tf-inline-calls --split-input-file --verify-diagnostics | FileCheck %s

!any = tensor<*x!tf.any>

// CHECK-LABEL: @nested
// CHECK-NEXT: %[[ONCE:.*]] = "tf.Neg"(%arg0)
// CHECK-NEXT: %[[TWICE:.*]] = "tf.Neg"(%[[ONCE]])
// CHECK-NEXT: return %[[TWICE]]
// CHECK-NOT: func.func private
func.func @nested(%x: tensor<2xf32>) -> !any {
  %0:2 = "tf.StatefulPartitionedCall"(%x) {f = @outer} : (tensor<2xf32>) -> (!any, !any)
  return %0#1 : !any
}
func.func private @outer(%x: !any) -> (!any, !any) {
  %0 = "tf.PartitionedCall"(%x) {f = @inner} : (!any) -> !any
  %1 = "tf.LegacyCall"(%0) {f = @inner} : (!any) -> !any
  return %x, %1 : !any, !any
}
func.func private @inner(%x: !any) -> !any {
  %0 = "tf.Neg"(%x) : (!any) -> !any
  return %0 : !any
}

// -----

func.func @recursion() {
  "tf.PartitionedCall"() {f = @again} : () -> ()
  return
}
func.func private @again() {
  // expected-error @+1 {{the function 'again' calls itself, which is not supported}}
  "tf.PartitionedCall"() {f = @again} : () -> ()
  return
}

// -----

func.func @undefined() {
  // expected-error @+1 {{it calls a function that the model does not define}}
  "tf.PartitionedCall"() {f} : () -> ()
  return
}

// -----

func.func @extra_input(%x: tensor<f32>) {
  // expected-error @+1 {{its inputs and outputs do not match those of the function 'none'}}
  "tf.PartitionedCall"(%x) {f = @none} : (tensor<f32>) -> ()
  return
}
func.func private @none() {
  return
}

// -----

func.func @loop_without_functions() {
  // expected-error @+1 {{it lacks a function or an input}}
  "tf.While"() : () -> ()
  return
}
