// RUN: not aotc-opt %s --tf-lower-to-graph 2>&1 | FileCheck %s

func.func @all_at_once() {
  // CHECK: "a"{{.*}} the op 'Frob' is not supported (also at 'b', 'c', 'd' and 1 more)
  "tf.Frob"() : () -> () loc("a")
  "tf.Frob"() : () -> () loc("b")
  "tf.Frob"() : () -> () loc("c")
  "tf.Frob"() : () -> () loc("d")
  "tf.Frob"() : () -> () loc("e")
  // CHECK: "written"{{.*}} the model may write this variable
  "tf.VarHandleOp"() {_saved_value = dense<1> : tensor<i32>} : () -> () loc("written")
  // CHECK: "local"{{.*}} this variable has no saved value
  "tf.VariableV2"() : () -> () loc("local")
  // CHECK: "step"{{.*}} the op 'AssignAdd' writes a variable, which is not supported
  "tf.AssignAdd"() : () -> () loc("step")
  // CHECK: "unfed"{{.*}} this placeholder is needed, but is not among the signature's inputs
  "tf.Placeholder"() : () -> () loc("unfed")
  return
}
