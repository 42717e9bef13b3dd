// RUN: aotc-opt %s --tabulate --fuse-maps | FileCheck %s

// x * (x / 16), rescaled twice, is one function of x.
// CHECK-LABEL: @chain
// CHECK-NEXT: graph.map %arg0 :
// CHECK-NOT: graph.rescale
// CHECK: graph.lookup %{{.*}} in dense<"0x000000000000000708090A{{.*}}"> : tensor<256xi8>
// CHECK-NOT: graph.map
// CHECK: return
func.func @chain(%x: tensor<9xi8>) -> tensor<9xi8> {
  %shift = graph.constant dense<-3> : tensor<1xi32>
  %0 = graph.map %x, %shift : (tensor<9xi8>, tensor<1xi32>) -> tensor<9xi32> {
  ^bb0(%a: i8, %s: i32):
    %half = arith.constant 1073741824 : i32
    %wide = arith.extsi %a : i8 to i32
    %r = graph.rescale %wide, %half, %s
    graph.yield %r : i32
  }
  %1 = graph.map %x, %0 : (tensor<9xi8>, tensor<9xi32>) -> tensor<9xi8> {
  ^bb0(%a: i8, %b: i32):
    %narrow = arith.trunci %b : i32 to i8
    %r = arith.muli %a, %narrow : i8
    graph.yield %r : i8
  }
  return %1 : tensor<9xi8>
}

// A factor of 1 leaves only the change of zero point, which needs no table.
// CHECK-LABEL: @shift_only
// CHECK-NOT: graph.{{rescale|lookup}}
// CHECK: arith.constant 128 : i32
// CHECK-NOT: graph.{{rescale|lookup}}
// CHECK: return
func.func @shift_only(%x: tensor<9xi8>) -> tensor<9xui8> {
  %0 = graph.map %x : (tensor<9xi8>) -> tensor<9xui8> {
  ^bb0(%a: i8):
    %half = arith.constant 1073741824 : i32
    %one = arith.constant 1 : i32
    %sign = arith.constant -128 : i8
    %wide = arith.extsi %a : i8 to i32
    %same = graph.rescale %wide, %half, %one
    %narrow = arith.trunci %same : i32 to i8
    %r = arith.xori %narrow, %sign : i8
    graph.yield %r : i8
  }
  return %0 : tensor<9xui8>
}

// CHECK-LABEL: @two_bytes
// CHECK-NOT: graph.lookup
// CHECK: graph.rescale
func.func @two_bytes(%x: tensor<9xi8>, %y: tensor<9xi8>) -> tensor<9xi8> {
  %0 = graph.map %x, %y : (tensor<9xi8>, tensor<9xi8>) -> tensor<9xi8> {
  ^bb0(%a: i8, %b: i8):
    %half = arith.constant 1073741824 : i32
    %zero = arith.constant 0 : i32
    %sum = arith.addi %a, %b : i8
    %wide = arith.extsi %sum : i8 to i32
    %r = graph.rescale %wide, %half, %zero
    %narrow = arith.trunci %r : i32 to i8
    graph.yield %narrow : i8
  }
  return %0 : tensor<9xi8>
}

// Bytes are widened inside the reduction, so the matmul's result stays narrow.
// CHECK-LABEL: @widened_for_a_sum
// CHECK: graph.matmul
// CHECK: graph.map {{.*}} -> tensor<4x4xi8>
// CHECK: graph.map {{.*}} -> tensor<4x4xi32>
// CHECK: graph.reduce
func.func @widened_for_a_sum(%x: tensor<4x4xi8>) -> tensor<1x4xi32> {
  %0 = graph.matmul %x, %x : (tensor<4x4xi8>, tensor<4x4xi8>) -> tensor<4x4xi32>
  %1 = graph.map %0 : (tensor<4x4xi32>) -> tensor<4x4xi8> {
  ^bb0(%a: i32):
    %r = arith.trunci %a : i32 to i8
    graph.yield %r : i8
  }
  %2 = graph.map %1 : (tensor<4x4xi8>) -> tensor<4x4xi32> {
  ^bb0(%a: i8):
    %r = arith.extsi %a : i8 to i32
    graph.yield %r : i32
  }
  %3 = graph.reduce add %2 {dimensions = array<i64: 0>} : (tensor<4x4xi32>) -> tensor<1x4xi32>
  return %3 : tensor<1x4xi32>
}

// CHECK-LABEL: @long_and_by_channel
// CHECK: graph.gather {{.*}} : (tensor<768xi8>, tensor<300x3xi32>)
func.func @long_and_by_channel(%x: tensor<300x3xi8>) -> tensor<300x3xi8> {
  %factors = graph.constant dense<[[2000000000, 2100000000, 1900000000]]> : tensor<1x3xi32>
  %0 = graph.map %x, %factors : (tensor<300x3xi8>, tensor<1x3xi32>) -> tensor<300x3xi8> {
  ^bb0(%a: i8, %factor: i32):
    %zero = arith.constant 0 : i32
    %r0 = arith.extsi %a : i8 to i32
    %r1 = graph.rescale %r0, %factor, %zero
    %r2 = graph.rescale %r1, %factor, %zero
    %r3 = graph.rescale %r2, %factor, %zero
    %r4 = graph.rescale %r3, %factor, %zero
    %r5 = graph.rescale %r4, %factor, %zero
    %r6 = graph.rescale %r5, %factor, %zero
    %narrow = arith.trunci %r6 : i32 to i8
    graph.yield %narrow : i8
  }
  return %0 : tensor<300x3xi8>
}

// One element does not repay a table.
// CHECK-LABEL: @long_scalar
// CHECK-NOT: graph.gather
func.func @long_scalar(%x: tensor<i8>) -> tensor<i32> {
  %0 = graph.map %x : (tensor<i8>) -> tensor<i32> {
  ^bb0(%a: i8):
    %factor = arith.constant 2000000000 : i32
    %zero = arith.constant 0 : i32
    %r0 = arith.extsi %a : i8 to i32
    %r1 = graph.rescale %r0, %factor, %zero
    %r2 = graph.rescale %r1, %factor, %zero
    %r3 = graph.rescale %r2, %factor, %zero
    %r4 = graph.rescale %r3, %factor, %zero
    %r5 = graph.rescale %r4, %factor, %zero
    %r6 = graph.rescale %r5, %factor, %zero
    graph.yield %r6 : i32
  }
  return %0 : tensor<i32>
}
