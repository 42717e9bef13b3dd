// Nodes that do not depend on each other are all reported, each with its first error only.
// RUN: aotc-opt %s --tf-lower-to-graph --verify-diagnostics

!any = tensor<*x!tf.any>
!image = tensor<1x4x4x2xf32>
!matrix = tensor<2x3xf32>

func.func @refusals(%x: !image, %m: !matrix, %i: tensor<2xi32>, %e: tensor<0xf32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !any
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !any
  %nine = "tf.Const"() {value = dense<9> : tensor<i32>} : () -> !any
  %huge = "tf.Const"() {value = dense<2000000000> : tensor<i32>} : () -> !any
  %pair = "tf.Const"() {value = dense<[5, -1]> : tensor<2xi32>} : () -> !any
  %zeros = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> !any
  %ones = "tf.Const"() {value = dense<1> : tensor<3xi32>} : () -> !any
  %pads = "tf.Const"() {value = dense<2> : tensor<2x2xi32>} : () -> !any
  %rows = "tf.Const"() {value = dense<0> : tensor<3x1xi32>} : () -> !any
  %shape = "tf.Const"() {value = dense<[1, 9, 9, 2]> : tensor<4xi32>} : () -> !any
  %w = "tf.Const"() {value = dense<1.0> : tensor<1x1x2x2xf32>} : () -> !any
  %v = "tf.Const"() {value = dense<1.0> : tensor<3xf32>} : () -> !any

  // expected-error @+1 {{the op 'Neg' cannot take 2 inputs}}
  "tf.Neg"(%m, %m) : (!matrix, !matrix) -> ()
  // expected-error @+1 {{the attribute 'mode' of the op 'Neg' is not supported}}
  "tf.Neg"(%m) {mode = 1} : (!matrix) -> ()
  // expected-error @+1 {{the attribute 'T' says float64, but no input or output has that type}}
  "tf.Neg"(%m) {T = f64} : (!matrix) -> ()
  // expected-error @+1 {{the attribute 'alpha' has the wrong type}}
  "tf.LeakyRelu"(%m) {alpha = "big"} : (!matrix) -> ()
  // expected-error @+1 {{the attribute 'squeeze_dims' has the wrong type}}
  "tf.Squeeze"(%m) {squeeze_dims = ["a"]} : (!matrix) -> ()
  // expected-error @+1 {{the attribute 'DstT' is missing}}
  "tf.Cast"(%m) : (!matrix) -> ()
  // expected-error @+1 {{elements of type complex64 are not supported}}
  "tf.Cast"(%m) {DstT = !tf.complex64} : (!matrix) -> ()
  // expected-error @+1 {{Truncate=true is not supported}}
  "tf.Cast"(%m) {DstT = f16, Truncate = true} : (!matrix) -> ()
  // expected-error @+1 {{input 1 of the op 'Reshape' must be known at compile time, but depends on the data}}
  "tf.Reshape"(%m, %i) : (!matrix, tensor<2xi32>) -> ()
  // expected-error @+1 {{input 1 must hold integers}}
  "tf.Reshape"(%m, %v) : (!matrix, !any) -> ()
  // expected-error @+1 {{input 1 must be one integer}}
  "tf.ExpandDims"(%m, %pair) : (!matrix, !any) -> ()
  // expected-error @+1 {{input 1 must hold 2 pairs of sizes}}
  "tf.Pad"(%m, %pair) : (!matrix, !any) -> ()
  // expected-error @+1 {{the axis 9 is out of range for 2 dimensions}}
  "tf.Sum"(%m, %nine) : (!matrix, !any) -> ()
  // expected-error @+1 {{the shape [] has too few dimensions for the op 'Softmax'}}
  "tf.Softmax"(%one) : (!any) -> ()

  // expected-error @+1 {{its value is not a tensor of numbers}}
  "tf.Const"() {value} : () -> ()
  // expected-error @+1 {{its value is not of its type, float32}}
  "tf.Const"() {dtype = f32, value = dense<1> : tensor<i32>} : () -> ()
  // expected-error @+1 {{the shape [2, 3] is not the expected [?, 4]}}
  "tf.EnsureShape"(%m) {shape = array<i64: -1, 4>} : (!matrix) -> ()
  // expected-error @+1 {{the shapes [5, -1] and [0, 0] do not broadcast together}}
  "tf.BroadcastArgs"(%pair, %zeros) : (!any, !any) -> ()
  // expected-error @+1 {{its step never reaches its limit}}
  "tf.Range"(%one, %nine, %zero) : (!any, !any, !any) -> ()
  // expected-error @+1 {{it needs a table of 2000000000 elements, and the limit is 67108864}}
  "tf.Range"(%zero, %huge, %one) : (!any, !any, !any) -> ()
  // expected-error @+1 {{its input must hold floats}}
  "tf.IsInf"(%i) : (tensor<2xi32>) -> ()
  // expected-error @+1 {{a vector of 3 does not match the channels of the shape [1, 4, 4, 2]}}
  "tf.BiasAdd"(%x, %v) : (!image, !any) -> ()
  // expected-error @+1 {{the data format 'HWNC' is not supported}}
  "tf.BiasAdd"(%m, %v) {data_format = "HWNC"} : (!matrix, !any) -> ()

  // expected-error @+1 {{strides=[2, 1, 1, 1] is not supported: it needs 4 positive entries}}
  "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [2, 1, 1, 1]} : (!image, !any) -> ()
  // expected-error @+1 {{the padding 'FULL' is not supported}}
  "tf.Conv2D"(%x, %w) {padding = "FULL", strides = [1, 1, 1, 1]} : (!image, !any) -> ()
  // expected-error @+1 {{explicit_paddings must hold two sizes for each dimension}}
  "tf.Conv2D"(%x, %w) {padding = "EXPLICIT", strides = [1, 1, 1, 1]} : (!image, !any) -> ()
  // expected-error @+1 {{the filter [1, 4, 4, 2] does not fit the input [1, 1, 2, 2]}}
  "tf.DepthwiseConv2dNative"(%w, %x) : (!any, !image) -> ()
  // expected-error @+1 {{the result's shape must have 4 sizes}}
  "tf.Conv2DBackpropInput"(%pair, %w, %x) : (!any, !any, !image) -> ()
  // expected-error @+1 {{the filter [1, 1, 2, 2] cannot make the shape [1, 9, 9, 2] from the input [1, 4, 4, 2]}}
  "tf.Conv2DBackpropInput"(%shape, %w, %x) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (!any, !any, !image) -> ()
  // expected-error @+1 {{an average pool cannot be dilated}}
  "tf.AvgPool"(%x) {dilations = [1, 2, 2, 1], ksize = [1, 2, 2, 1], padding = "SAME", strides = [1, 1, 1, 1]}
      : (!image) -> ()
  // expected-error @+1 {{the block size 0 is out of range}}
  "tf.DepthToSpace"(%x) {block_size = 0} : (!image) -> ()
  // expected-error @+1 {{the block shape [0, 0] is out of range}}
  "tf.SpaceToBatchND"(%x, %zeros, %pads) : (!image, !any, !any) -> ()
  // expected-error @+1 {{the shape [1, 4, 4, 2] cannot be resized to [5, -1]}}
  "tf.ResizeBilinear"(%x, %pair) : (!image, !any) -> ()
  // expected-error @+1 {{align_corners and half_pixel_centers exclude each other}}
  "tf.ResizeBilinear"(%x, %pair) {align_corners = true, half_pixel_centers = true}
      : (!image, !any) -> ()

  // expected-error @+1 {{the shape [2, 3] has no such diagonal}}
  "tf.Einsum"(%m) {equation = "aa->a"} : (!matrix) -> ()
  // expected-error @+1 {{the equation 'ab->c' does not fit its inputs}}
  "tf.Einsum"(%m) {equation = "ab->c"} : (!matrix) -> ()
  // expected-error @+1 {{the sizes [3] and [2], which it sums over, differ}}
  "tf.Einsum"(%m, %m) {equation = "ab,bc->ac"} : (!matrix, !matrix) -> ()
  // expected-error @+1 {{the axis 0 of the shape [0] is empty}}
  "tf.ArgMax"(%e, %zero) : (tensor<0xf32>, !any) -> ()
  // expected-error @+1 {{the shape [2, 3] cannot be reshaped to [5, -1]}}
  "tf.Reshape"(%m, %pair) : (!matrix, !any) -> ()
  // expected-error @+1 {{dimension 0 of the shape [2, 3] is not 1}}
  "tf.Squeeze"(%m) {squeeze_dims = [0]} : (!matrix) -> ()
  // expected-error @+1 {{the multiples [1, 1, 1] do not fit the shape [2, 3]}}
  "tf.Tile"(%m, %ones) : (!matrix, !any) -> ()
  // expected-error @+1 {{the mode 'WRAP' is not supported}}
  "tf.MirrorPad"(%m, %pads) {mode = "WRAP"} : (!matrix, !any) -> ()
  // expected-error @+1 {{the shape [2, 3] is too small to mirror that far}}
  "tf.MirrorPad"(%m, %pads) {mode = "REFLECT"} : (!matrix, !any) -> ()
  // expected-error @+1 {{its begin, end and strides must be equally long, and no stride 0}}
  "tf.StridedSlice"(%m, %zeros, %zeros, %zeros) : (!matrix, !any, !any, !any) -> ()
  // expected-error @+1 {{it has too many indices for the shape [2, 3]}}
  "tf.StridedSlice"(%m, %ones, %ones, %ones) : (!matrix, !any, !any, !any) -> ()
  // expected-error @+1 {{dimension 1 of the shape [2, 3] cannot be split into [1, 1]}}
  "tf.Split"(%one, %m) {num_split = 2} : (!any, !matrix) -> ()
  // expected-error @+1 {{num_split=0 is out of range}}
  "tf.Split"(%one, %m) {num_split = 0} : (!any, !matrix) -> ()
  // expected-error @+1 {{it needs one shift for each axis}}
  "tf.Roll"(%m, %pair, %one) : (!matrix, !any, !any) -> ()
  // expected-error @+1 {{its indices must be integers}}
  "tf.Gather"(%m, %v) : (!matrix, !any) -> ()
  // expected-error @+1 {{batch_dims is out of range}}
  "tf.GatherV2"(%m, %i, %zero) {batch_dims = 1} : (!matrix, tensor<2xi32>, !any) -> ()
  // expected-error @+1 {{the shapes [2, 3] and [3, 1] differ in their batch dimensions}}
  "tf.GatherV2"(%m, %rows, %one) {batch_dims = 1} : (!matrix, !any, !any) -> ()
  // expected-error @+1 {{bad_indices_policy=IGNORE is not supported}}
  "tf.GatherNd"(%m, %i) {bad_indices_policy = "IGNORE"} : (!matrix, tensor<2xi32>) -> ()

  // expected-error @+1 {{output 1 of the op 'Relu' is not supported}}
  %0:2 = "tf.Relu"(%m) : (!matrix) -> (!any, !any)
  "tf.Neg"(%0#1, %0#1) : (!any, !any) -> ()
  return
}
