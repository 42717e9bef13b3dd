// What the gradient, scatter, random and other rarer ops refuse.
// RUN: aotc-opt %s --tf-lower-to-graph --verify-diagnostics

!any = tensor<*x!tf.any>
!image = tensor<1x4x4x2xf32>
!matrix = tensor<2x3xf32>
!indices = tensor<2xi32>

func.func @refusals(%x: !image, %m: !matrix, %i: !indices, %n: tensor<1x4x4x2xi32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !any
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !any
  %minus = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !any
  %pair = "tf.Const"() {value = dense<[5, 2]> : tensor<2xi32>} : () -> !any
  %falling = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> !any
  %shape = "tf.Const"() {value = dense<[1, 9, 9, 2]> : tensor<4xi32>} : () -> !any
  %scales = "tf.Const"() {value = dense<0.0> : tensor<2xf32>} : () -> !any

  // expected-error @+1 {{the filter's shape must have 4 sizes}}
  "tf.Conv2DBackpropFilter"(%x, %pair, %x) : (!image, !any, !image) -> ()
  // expected-error @+1 {{the filter [1, 9, 9, 2] cannot make the shape [1, 4, 4, 2] from the input [1, 4, 4, 2]}}
  "tf.Conv2DBackpropFilter"(%x, %shape, %x) {padding = "SAME", strides = [1, 1, 1, 1]} : (!image, !any, !image) -> ()
  // expected-error @+1 {{the shape [1, 4, 4, 2] is not that of the pool's result}}
  "tf.AvgPoolGrad"(%shape, %x) {ksize = [1, 1, 1, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (!any, !image) -> ()
  // expected-error @+1 {{its input must hold floats}}
  "tf.MaxPoolGrad"(%n, %n, %n) {ksize = [1, 1, 1, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> ()
  // expected-error @+1 {{the shapes [5, 2] and [1, 0] do not broadcast together}}
  "tf.BroadcastGradientArgs"(%pair, %falling) : (!any, !any) -> ()
  // expected-error @+1 {{its shapes differ in rank}}
  "tf.ConcatOffset"(%zero, %pair, %shape) : (!any, !any, !any) -> ()
  // expected-error @+1 {{[5, 2] is not a permutation}}
  "tf.InvertPermutation"(%pair) : (!any) -> ()
  // expected-error @+1 {{its updates have the shape [2, 3], but its indices need [1, 4, 4]}}
  "tf.ScatterNd"(%n, %m, %pair) : (tensor<1x4x4x2xi32>, !matrix, !any) -> ()
  // expected-error @+1 {{it needs a tensor of data for each tensor of indices}}
  "tf.DynamicStitch"(%pair, %m) {N = 2} : (!any, !matrix) -> ()
  // expected-error @+1 {{its segment ids must be sorted, and not negative}}
  "tf.SegmentSum"(%m, %falling) : (!matrix, !any) -> ()
  // expected-error @+1 {{input 1 of the op 'SegmentSum' must be known at compile time}}
  "tf.SegmentSum"(%m, %i) : (!matrix, !indices) -> ()
  // expected-error @+1 {{it cannot have -1 bins}}
  "tf.Bincount"(%i, %minus, %m) : (!indices, !any, !matrix) -> ()
  // expected-error @+1 {{booleans have no bits to cast}}
  "tf.Bitcast"(%m) {type = i1} : (!matrix) -> ()
  // expected-error @+1 {{the shape [2, 3] must end in 2}}
  "tf.Bitcast"(%m) {type = f64} : (!matrix) -> ()
  // expected-error @+1 {{its input must hold integers}}
  "tf.PopulationCount"(%m) : (!matrix) -> ()
  // expected-error @+1 {{its boundaries must be a list of floats}}
  "tf.Bucketize"(%m) : (!matrix) -> ()
  // expected-error @+1 {{its boundaries must be sorted}}
  "tf.Bucketize"(%m) {boundaries = [2.0, 1.0]} : (!matrix) -> ()
  // expected-error @+1 {{the kernel 'sinc' is not supported}}
  "tf.ScaleAndTranslate"(%x, %pair, %scales, %scales) {kernel_type = "sinc"} : (!image, !any, !any, !any) -> ()
  // expected-error @+1 {{it needs two positive scales and two translations}}
  "tf.ScaleAndTranslate"(%x, %pair, %scales, %scales) : (!image, !any, !any, !any) -> ()
  // expected-error @+1 {{it cannot make elements of type int32}}
  "tf.StatelessRandomUniform"(%pair, %i) {dtype = i32} : (!any, !indices) -> ()
  // expected-error @+1 {{it cannot make elements of type int8}}
  "tf.StatelessRandomUniformFullInt"(%pair, %i) {dtype = i8} : (!any, !indices) -> ()
  // expected-error @+1 {{its seed must be two integers}}
  "tf.StatelessRandomUniform"(%pair, %shape) : (!any, !any) -> ()
  // expected-error @+1 {{the shape [-1] is negative or too large}}
  "tf.RandomUniform"(%minus) : (!any) -> ()
  // expected-error @+1 {{the only supported algorithm is Philox}}
  "tf.StatelessRandomUniformV2"(%pair, %i, %i, %zero) : (!any, !indices, !indices, !any) -> ()
  // expected-error @+1 {{the generator's state must be three integers of 64 bits}}
  "tf.RngReadAndSkip"(%i, %one, %one) : (!indices, !any, !any) -> ()
  // expected-error @+1 {{the shape [1, 4, 4, 2] must end in 3}}
  "tf.RGBToHSV"(%x) : (!image) -> ()
  // expected-error @+1 {{it needs 8 coefficients for each image or for all, and a positive size}}
  "tf.ImageProjectiveTransformV3"(%x, %m, %pair, %zero) : (!image, !matrix, !any, !any) -> ()
  %warp = "tf.Const"() {value = dense<1.0> : tensor<1x8xf32>} : () -> !any
  // expected-error @+1 {{the fill mode 'BLUR' is not supported}}
  "tf.ImageProjectiveTransformV3"(%x, %warp, %pair, %zero) {fill_mode = "BLUR"} : (!image, !any, !any, !any) -> ()
  // expected-error @+1 {{the interpolation 'CUBIC' is not supported}}
  "tf.ImageProjectiveTransformV3"(%x, %warp, %pair, %zero) {interpolation = "CUBIC"} : (!image, !any, !any, !any) -> ()
  return
}
