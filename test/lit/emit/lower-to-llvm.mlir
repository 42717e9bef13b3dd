// RUN: aotc-opt %s --lower-to-llvm | FileCheck %s

// CHECK-LABEL: llvm.func @functions
// CHECK: llvm.intr.sqrt
// CHECK: llvm.call @expm1
// CHECK: llvm.call @sin
func.func @functions(%x: f64) -> f64 {
  %0 = math.sqrt %x : f64
  %1 = math.expm1 %0 : f64
  %2 = math.sin %1 : f64
  return %2 : f64
}
