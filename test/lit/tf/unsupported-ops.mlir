// RUN: not aotc-opt %s --tf-lower-to-graph 2>&1 | FileCheck %s

func.func @all_at_once() {
  // CHECK: "a"{{.*}} the op 'Frob' is not supported (also at 'b', 'c', 'd' and 1 more)
  "tf.Frob"() : () -> () loc("a")
  "tf.Frob"() : () -> () loc("b")
  "tf.Frob"() : () -> () loc("c")
  "tf.Frob"() : () -> () loc("d")
  "tf.Frob"() : () -> () loc("e")
  // CHECK: "unfed"{{.*}} this placeholder is needed, but is not among the signature's inputs
  "tf.Placeholder"() : () -> () loc("unfed")
  return
}
