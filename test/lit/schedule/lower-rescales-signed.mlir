// RUN: aotc-opt %s --build-layers --choose-tiles --lower-rescales | FileCheck %s

// Negative sums are on a line of their own.
// CHECK-LABEL: @two_lines
// CHECK: arith.select {{.*}} : f32
// CHECK-NEXT: math.fma
// CHECK-NEXT: arith.fptosi {{.*}} {schedule.fits}
func.func @two_lines(%x: tensor<32xi32>) -> tensor<32xi8> {
  %0 = graph.map %x : (tensor<32xi32>) -> tensor<32xi8> {
  ^bb0(%a: i32):
    %multiplier = arith.constant 1100000001 : i32
    %shift = arith.constant -11 : i32
    %eight = arith.constant 8 : i32
    %least = arith.constant -128 : i32
    %most = arith.constant 127 : i32
    %sum = arith.shrsi %a, %eight : i32
    %scaled = graph.rescale %sum, %multiplier, %shift
    %low = arith.maxsi %scaled, %least : i32
    %high = arith.minsi %low, %most : i32
    %byte = arith.trunci %high : i32 to i8
    graph.yield %byte : i8
  }
  return %0 : tensor<32xi8>
}

// These steps leave no room for the rounding of such a line.
// CHECK-LABEL: @mirrored
// CHECK: math.absi
// CHECK: math.fma
// CHECK: arith.select {{.*}} : i32
func.func @mirrored(%x: tensor<32xi32>) -> tensor<32xi8> {
  %0 = graph.map %x : (tensor<32xi32>) -> tensor<32xi8> {
  ^bb0(%a: i32):
    %multiplier = arith.constant 1230123458 : i32
    %shift = arith.constant -11 : i32
    %eight = arith.constant 8 : i32
    %least = arith.constant -128 : i32
    %most = arith.constant 127 : i32
    %sum = arith.shrsi %a, %eight : i32
    %scaled = graph.rescale %sum, %multiplier, %shift
    %low = arith.maxsi %scaled, %least : i32
    %high = arith.minsi %low, %most : i32
    %byte = arith.trunci %high : i32 to i8
    graph.yield %byte : i8
  }
  return %0 : tensor<32xi8>
}

// The zero point is added to halves, and what follows a lookup goes into its table.
// CHECK-LABEL: @offsets
// CHECK: schedule.narrow {{.*}} -> i16
// CHECK: arith.addi {{.*}} : i16
// CHECK-NEXT: schedule.narrow {{.*}} -> i8
// CHECK-NEXT: graph.lookup {{.*}}dense<12>
// CHECK-NEXT: graph.yield
func.func @offsets(%x: tensor<32xi32>) -> tensor<32xi8> {
  %0 = graph.map %x : (tensor<32xi32>) -> tensor<32xi8> {
  ^bb0(%a: i32):
    %multiplier = arith.constant 1100000001 : i32
    %shift = arith.constant -11 : i32
    %eight = arith.constant 8 : i32
    %least = arith.constant -128 : i32
    %most = arith.constant 127 : i32
    %five = arith.constant 5 : i8
    %sum = arith.shrsi %a, %eight : i32
    %scaled = graph.rescale %sum, %multiplier, %shift
    %moved = arith.addi %scaled, %eight : i32
    %low = arith.maxsi %moved, %least : i32
    %high = arith.minsi %low, %most : i32
    %byte = arith.trunci %high : i32 to i8
    %found = graph.lookup %byte in dense<7> : tensor<256xi8> -> i8
    %last = arith.addi %found, %five : i8
    graph.yield %last : i8
  }
  return %0 : tensor<32xi8>
}
