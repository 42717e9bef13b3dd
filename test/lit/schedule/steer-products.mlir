// DEFINE: %{steer} = aotc-opt %s --build-layers --choose-tiles --steer-products --fold-zero-points
// RUN: %{steer} | FileCheck %s
// RUN: %{steer} --triple aarch64-linux-gnu | FileCheck %s --check-prefix OTHER
// RUN: %{steer} --triple x86_64-linux-gnu --cpu znver5 | FileCheck %s --check-prefix OTHER
// OTHER-NOT: steered

!bytes = tensor<32x128xi8>
!stored = tensor<32x128xi16>

// The writer adds the complement, and the reader that is no product takes it off again.
// CHECK-LABEL: @deep
// CHECK: schedule.layer map
// CHECK: arith.muli
// CHECK-NEXT: arith.constant -32641
// CHECK-NEXT: arith.xori
// CHECK: schedule.layer contract {{.*}} vectors = 1, {{.*}} method = steered, group = 8, packing = steered>
// CHECK: arith.extsi
// CHECK-NEXT: arith.constant 8
// CHECK-NEXT: arith.shrsi
func.func @deep(%x: !bytes) -> tensor<32x128xi32> {
  %0 = graph.map %x : (!bytes) -> !stored {
  ^bb0(%a: i8):
    %five = arith.constant 5 : i16
    %wide = arith.extsi %a : i8 to i16
    %r = arith.addi %wide, %five : i16
    graph.yield %r : i16
  }
  %w = graph.constant dense<-3> : tensor<128x128xi8>
  %1 = graph.matmul %0, %w : (!stored, tensor<128x128xi8>) -> tensor<32x128xi32>
  %2 = graph.map %1, %0 : (tensor<32x128xi32>, !stored) -> tensor<32x128xi32> {
  ^bb0(%a: i32, %b: i16):
    %wide = arith.extsi %b : i16 to i32
    %r = arith.addi %a, %wide : i32
    graph.yield %r : i32
  }
  return %2 : tensor<32x128xi32>
}

// Each of the 128 products lacks 3, since a complement is one less than the negative.
// CHECK-LABEL: @starts
// CHECK: schedule.constant dense<384>
func.func @starts(%x: !bytes) -> tensor<32x16xi32> {
  %0 = graph.map %x : (!bytes) -> !stored {
  ^bb0(%a: i8):
    %r = arith.extsi %a : i8 to i16
    graph.yield %r : i16
  }
  %w = graph.constant dense<-3> : tensor<128x16xi8>
  %1 = graph.matmul %0, %w : (!stored, tensor<128x16xi8>) -> tensor<32x16xi32>
  return %1 : tensor<32x16xi32>
}

// CHECK-LABEL: @shallow
// CHECK-NOT: steered
func.func @shallow(%x: tensor<32x16xi8>) -> tensor<32x128xi32> {
  %0 = graph.map %x : (tensor<32x16xi8>) -> tensor<32x16xi16> {
  ^bb0(%a: i8):
    %r = arith.extsi %a : i8 to i16
    graph.yield %r : i16
  }
  %w = graph.constant dense<100> : tensor<16x128xi8>
  %1 = graph.matmul %0, %w : (tensor<32x16xi16>, tensor<16x128xi8>) -> tensor<32x128xi32>
  return %1 : tensor<32x128xi32>
}

// CHECK-LABEL: @more_than_a_byte
// CHECK-NOT: steered
func.func @more_than_a_byte(%x: !bytes) -> tensor<32x128xi32> {
  %0 = graph.map %x : (!bytes) -> !stored {
  ^bb0(%a: i8):
    %wide = arith.extsi %a : i8 to i16
    %r = arith.addi %wide, %wide : i16
    graph.yield %r : i16
  }
  %w = graph.constant dense<100> : tensor<128x128xi8>
  %1 = graph.matmul %0, %w : (!stored, tensor<128x128xi8>) -> tensor<32x128xi32>
  return %1 : tensor<32x128xi32>
}
