// RUN: aotc-opt %s --tf-lower-to-graph --split-input-file --verify-diagnostics | FileCheck %s

!any = tensor<*x!tf.any>

// As Keras writes a recurrent layer: two counters and two limits, and a list of unknown elements.
// CHECK-LABEL: @counted
// CHECK: graph.while {{.*}} : tensor<5x3xf32>, tensor<i32> {
// CHECK-NOT: graph.check
// CHECK: ^bb0(%[[ROWS:.*]]: tensor<5x3xf32>, %[[I:.*]]: tensor<i32>)
// CHECK: } do {
// CHECK-NOT: graph.check
// CHECK: graph.gather %arg0, %[[I]]
// CHECK-NOT: graph.check
// CHECK: graph.scatter %[[ROWS]]
func.func @counted(%x: tensor<5x3xf32>) -> !any {
  %unknown = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !any
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !any
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !any
  %five = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> !any
  %in = "tf.TensorListFromTensor"(%x, %unknown) : (tensor<5x3xf32>, !any) -> !any
  %out = "tf.TensorListReserve"(%unknown, %five) {element_dtype = f32} : (!any, !any) -> !any
  %0:3 = "tf.WhileRegion"(%zero, %zero, %out) ({
  ^bb0(%pass: !any, %time: !any, %list: !any):
    %1 = "tf.Less"(%pass, %five) : (!any, !any) -> !any
    %2 = "tf.Less"(%time, %five) : (!any, !any) -> !any
    %3 = "tf.LogicalAnd"(%1, %2) : (!any, !any) -> !any
    "tf.Yield"(%3) : (!any) -> ()
  }, {
  ^bb0(%pass: !any, %time: !any, %list: !any):
    %1 = "tf.TensorListGetItem"(%in, %time, %unknown) {element_dtype = f32} : (!any, !any, !any) -> !any
    %2 = "tf.TensorListSetItem"(%list, %time, %1) : (!any, !any, !any) -> !any
    %3 = "tf.AddV2"(%pass, %one) : (!any, !any) -> !any
    %4 = "tf.AddV2"(%time, %one) : (!any, !any) -> !any
    "tf.Yield"(%3, %4, %2) : (!any, !any, !any) -> ()
  }) : (!any, !any, !any) -> (!any, !any, !any)
  %5 = "tf.TensorListStack"(%0#2, %unknown) {element_dtype = f32} : (!any, !any) -> !any
  return %5 : !any
}

// -----

!any = tensor<*x!tf.any>

func.func @branches_differ(%p: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{one branch gives bool [] where another gives float32 [2]}}
  %0 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x) : (tensor<2xf32>) -> ()
  }, {
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> !any
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @shape_changes(%p: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{a value of the loop changes from float32 [2] to float32 [1, 2]}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%y: !any):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: !any):
    %1 = "tf.Pack"(%y) : (!any) -> !any
    "tf.Yield"(%1) : (!any) -> ()
  }) : (tensor<2xf32>) -> !any
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @no_bound(%p: tensor<i1>, %x: tensor<2xf32>) {
  %list = "tf.TensorListFromTensor"(%x, %p) : (tensor<2xf32>, tensor<i1>) -> !any
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> !any
  // expected-error @+1 {{a list grows in this loop, and nothing limits how often that runs}}
  %0 = "tf.WhileRegion"(%list) ({
  ^bb0(%y: !any):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: !any):
    %1 = "tf.TensorListPushBack"(%y, %one) : (!any, !any) -> !any
    "tf.Yield"(%1) : (!any) -> ()
  }) : (!any) -> !any
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @length_from_data(%p: tensor<i1>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %0 = "tf.IfRegion"(%p) ({
    %1 = "tf.TensorListFromTensor"(%x, %p) : (tensor<2xf32>, tensor<i1>) -> !any
    "tf.Yield"(%1) : (!any) -> ()
  }, {
    %1 = "tf.TensorListFromTensor"(%y, %p) : (tensor<3xf32>, tensor<i1>) -> !any
    "tf.Yield"(%1) : (!any) -> ()
  }) : (tensor<i1>) -> !any
  // expected-error @+1 {{the length of the list depends on the data}}
  %2 = "tf.TensorListConcatV2"(%0, %p, %p) : (!any, tensor<i1>, tensor<i1>) -> !any
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @lists(%i: tensor<i32>, %x: tensor<2xf32>) {
  %unknown = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !any
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> !any
  %one = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> !any
  %uneven = "tf.Const"() {value = dense<[0, 2]> : tensor<2xi64>} : () -> !any
  %list = "tf.TensorListFromTensor"(%x, %unknown) : (tensor<2xf32>, !any) -> !any
  %unset = "tf.TensorListReserve"(%unknown, %two) {element_dtype = f32} : (!any, !any) -> !any
  // expected-error @+1 {{input 0 is a tensor list, which the op 'Neg' does not support}}
  "tf.Neg"(%list) : (!any) -> ()
  // expected-error @+1 {{input 0 of the op 'TensorListLength' must be a tensor list}}
  "tf.TensorListLength"(%x) : (tensor<2xf32>) -> ()
  // expected-error @+1 {{a list cannot have -1 elements}}
  "tf.TensorListResize"(%list, %unknown) : (!any, !any) -> ()
  // expected-error @+1 {{the shape of the list's elements is not known here}}
  "tf.TensorListStack"(%unset, %unknown) {element_dtype = f32} : (!any, !any) -> ()
  // expected-error @+1 {{all elements of a list must have one shape, but [] and [2] differ}}
  "tf.TensorListPushBack"(%list, %x) : (!any, tensor<2xf32>) -> ()
  // expected-error @+1 {{all elements of a list must have one shape}}
  "tf.TensorListSplit"(%x, %unknown, %uneven) : (tensor<2xf32>, !any, !any) -> ()
  // expected-error @+1 {{it needs one index for each element}}
  "tf.TensorListScatter"(%x, %one, %unknown) : (tensor<2xf32>, !any, !any) -> ()
  // expected-error @+1 {{its indices must be of the type int32}}
  "tf.TensorListGather"(%list, %x, %unknown) {element_dtype = f32} : (!any, tensor<2xf32>, !any) -> ()
  // expected-error @+1 {{the length of the list depends on the data; give it a fixed size}}
  "tf.TensorListSetItem"(%unset, %i, %x) {resize_if_index_out_of_bounds = true}
      : (!any, tensor<i32>, tensor<2xf32>) -> ()
  // expected-error @+1 {{nothing uses the flow of this write to a tensor array}}
  "tf.TensorArrayWriteV3"(%i, %i, %x, %unset) : (tensor<i32>, tensor<i32>, tensor<2xf32>, !any) -> ()
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @tables() {
  // expected-error @+1 {{the model's initializer does not fill this table}}
  "tf.HashTableV2"() {key_dtype = i32, value_dtype = i32} : () -> ()
  // expected-error @+1 {{the table has two values for the key 4}}
  "tf.HashTableV2"() {key_dtype = i32, value_dtype = i32,
      _saved_value = [dense<4> : tensor<2xi32>, dense<[1, 2]> : tensor<2xi32>]} : () -> ()
  // expected-error @+1 {{a table needs integer keys, and one value of its type for each}}
  "tf.HashTableV2"() {key_dtype = i32, value_dtype = i32,
      _saved_value = [dense<4> : tensor<2xi32>, dense<1> : tensor<3xi32>]} : () -> ()
  return
}

// -----

func.func @malformed(%p: tensor<i1>) {
  // expected-error @+1 {{its branches do not match its inputs and outputs}}
  "tf.IfRegion"(%p) : (tensor<i1>) -> ()
  // expected-error @+1 {{its condition and its body do not match its inputs and outputs}}
  "tf.WhileRegion"(%p) : (tensor<i1>) -> ()
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @grows_anywhere(%p: tensor<i1>, %i: tensor<i32>, %x: tensor<2xi32>) {
  %list = "tf.TensorListFromTensor"(%x, %p) : (tensor<2xi32>, tensor<i1>) -> !any
  "tf.WhileRegion"() ({
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
    // expected-error @+1 {{no counter gives the index at which this list grows}}
    "tf.TensorListSetItem"(%list, %i, %i) {resize_if_index_out_of_bounds = true}
        : (!any, tensor<i32>, tensor<i32>) -> ()
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @empty_optional() {
  %0 = "tf.OptionalNone"() : () -> !any
  // expected-error @+1 {{its input never holds a value}}
  %1 = "tf.OptionalGetValue"(%0) : (!any) -> !any
  return
}

// -----

!any = tensor<*x!tf.any>

func.func @condition_is_no_tensor() {
  %0 = "tf.OptionalNone"() : () -> !any
  // expected-error @+1 {{its condition is an optional value}}
  "tf.WhileRegion"() ({
    "tf.Yield"(%0) : (!any) -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}
