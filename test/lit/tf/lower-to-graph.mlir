// The forms that make a lowering fast. test/models checks the values.
// RUN: aotc-opt %s --tf-lower-to-graph | FileCheck %s

!any = tensor<*x!tf.any>

// CHECK-LABEL: @shape_arithmetic_folds
// CHECK-SAME: -> tensor<3x2xf32>
// CHECK-NEXT: graph.reshape
// CHECK-NEXT: return
func.func @shape_arithmetic_folds(%x: tensor<2x3xf32>) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> !any
  %0 = "tf.Shape"(%x) : (tensor<2x3xf32>) -> !any
  %1 = "tf.ReverseV2"(%0, %axis) : (!any, !any) -> !any
  %2 = "tf.Reshape"(%x, %1) : (tensor<2x3xf32>, !any) -> !any
  return %2 : !any
}

// CHECK-LABEL: @depthwise
// CHECK: graph.conv {{.*}} tensor<3x3x1x8xf32>) -> tensor<1x5x5x8xf32>
func.func @depthwise(%x: tensor<1x5x5x4xf32>) -> !any {
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x4x2xf32>} : () -> !any
  %0 = "tf.DepthwiseConv2dNative"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x5x5x4xf32>, !any) -> !any
  return %0 : !any
}

// CHECK-LABEL: @dilated_1d
// CHECK-NOT: graph.transpose
// CHECK: graph.conv {{.*}}dilations = array<i64: 1, 4>, high = array<i64: 0, 0>, low = array<i64: 0, 8>
// CHECK-NEXT: graph.reshape {{.*}} -> tensor<1x10x5xf32>
// CHECK-NEXT: return
func.func @dilated_1d(%x: tensor<1x10x2xf32>) -> !any {
  %w = "tf.Const"() {value = dense<1.0> : tensor<1x3x2x5xf32>} : () -> !any
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !any
  %block = "tf.Const"() {value = dense<4> : tensor<1xi32>} : () -> !any
  %pads = "tf.Const"() {value = dense<[[8, 2]]> : tensor<1x2xi32>} : () -> !any
  %crops = "tf.Const"() {value = dense<[[0, 2]]> : tensor<1x2xi32>} : () -> !any
  %0 = "tf.SpaceToBatchND"(%x, %block, %pads) : (tensor<1x10x2xf32>, !any, !any) -> !any
  %1 = "tf.ExpandDims"(%0, %one) : (!any, !any) -> !any
  %2 = "tf.Conv2D"(%1, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (!any, !any) -> !any
  %3 = "tf.Squeeze"(%2) {squeeze_dims = [1]} : (!any) -> !any
  %4 = "tf.BatchToSpaceND"(%3, %block, %crops) : (!any, !any, !any) -> !any
  return %4 : !any
}

// CHECK-LABEL: @transposed
// CHECK: graph.conv %arg0, {{.*}} tensor<2x2x5x12xf32>)
// CHECK-NOT: graph.conv
// CHECK: return {{.*}} tensor<1x8x8x3xf32>
func.func @transposed(%x: tensor<1x4x4x5xf32>) -> !any {
  %shape = "tf.Const"() {value = dense<[1, 8, 8, 3]> : tensor<4xi32>} : () -> !any
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x3x5xf32>} : () -> !any
  %0 = "tf.Conv2DBackpropInput"(%shape, %w, %x) {padding = "SAME", strides = [1, 2, 2, 1]}
      : (!any, !any, tensor<1x4x4x5xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @average_pool
// CHECK: graph.pool add
// CHECK: graph.constant dense<2.500000e-01> : tensor<1x1x1x1xf32>
// CHECK: arith.mulf
func.func @average_pool(%x: tensor<1x4x4x3xf32>) -> !any {
  %0 = "tf.AvgPool"(%x) {ksize = [1, 2, 2, 1], padding = "SAME", strides = [1, 2, 2, 1]}
      : (tensor<1x4x4x3xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @upsampling
// CHECK-NOT: graph.gather
// CHECK-COUNT-2: graph.broadcast
func.func @upsampling(%x: tensor<1x2x2x3xf32>) -> !any {
  %size = "tf.Const"() {value = dense<[4, 6]> : tensor<2xi32>} : () -> !any
  %0 = "tf.ResizeNearestNeighbor"(%x, %size) {half_pixel_centers = true}
      : (tensor<1x2x2x3xf32>, !any) -> !any
  return %0 : !any
}

// CHECK-LABEL: @einsum_as_dense_layer
// CHECK-NOT: graph.transpose
// CHECK: graph.matmul {{.*}} (tensor<6x4xf32>, tensor<4x10xf32>)
// CHECK-NOT: graph.transpose
// CHECK: return
func.func @einsum_as_dense_layer(%x: tensor<2x3x4xf32>, %w: tensor<4x5x2xf32>) -> !any {
  %0 = "tf.Einsum"(%x, %w) {equation = "abc,cde->abde"}
      : (tensor<2x3x4xf32>, tensor<4x5x2xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @known_indices_need_no_check
// CHECK-NOT: graph.check
// CHECK: graph.gather
func.func @known_indices_need_no_check(%x: tensor<3xf32>) -> !any {
  %indices = "tf.Const"() {value = dense<[2, 0]> : tensor<2xi32>} : () -> !any
  %0 = "tf.Gather"(%x, %indices) : (tensor<3xf32>, !any) -> !any
  return %0 : !any
}
