// RUN: aotc-opt %s --measure-live-tensors --split-input-file | FileCheck %s

// The input, which is needed again, and the two narrow results. Neither the weights nor the sums count.
// CHECK: schedule.live_bytes = 480 :
func.func @branch(%x: tensor<10x8xi8>) -> (tensor<10x20xi8>, tensor<10x8xi8>) {
  %w = graph.constant dense<1> : tensor<8x20xi8>
  %0 = graph.matmul %x, %w : (tensor<10x8xi8>, tensor<8x20xi8>) -> tensor<10x20xi32>
  %1 = graph.map %0 : (tensor<10x20xi32>) -> tensor<10x20xi8> {
  ^bb0(%a: i32):
    %r = arith.trunci %a : i32 to i8
    graph.yield %r : i8
  }
  %2 = graph.map %1 : (tensor<10x20xi8>) -> tensor<10x20xi8> {
  ^bb0(%a: i8):
    %r = arith.muli %a, %a : i8
    graph.yield %r : i8
  }
  return %2, %x : tensor<10x20xi8>, tensor<10x8xi8>
}

// -----
// A reduction widens its input as it goes.
// CHECK: schedule.live_bytes = 104 :
func.func @sum(%x: tensor<100xi8>) -> tensor<8xi32> {
  %0 = graph.map %x : (tensor<100xi8>) -> tensor<100xi32> {
  ^bb0(%a: i8):
    %r = arith.extsi %a : i8 to i32
    graph.yield %r : i32
  }
  %1 = graph.reduce add %0 {dimensions = array<i64: 0>} : (tensor<100xi32>) -> tensor<1xi32>
  %2 = graph.broadcast %1 : (tensor<1xi32>) -> tensor<8xi32>
  return %2 : tensor<8xi32>
}
