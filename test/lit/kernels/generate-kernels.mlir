// RUN: aotc-opt %s --build-layers --choose-tiles --pack-weights --plan-arena --generate-kernels \
// RUN:   --triple aarch64-linux-gnu | FileCheck %s

!t = tensor<16x16xf32>

// Equal layers share a kernel, and equal weights their bytes.
// CHECK-LABEL: llvm.func @twice(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32
// CHECK: llvm.mlir.addressof @[[WEIGHTS:weights.[0-9]+]]
// CHECK: llvm.call @[[KERNEL:contract_16x16_depth16.[0-9]+]]
// CHECK: llvm.mlir.addressof @[[WEIGHTS]]
// CHECK: llvm.call @[[KERNEL]]
// CHECK: llvm.func internal @[[KERNEL]]
// CHECK: isa.a64_fmla_lane
// CHECK-NOT: llvm.func internal @contract
func.func @twice(%x: !t) -> !t {
  %w = graph.constant dense<0.5> : !t
  %0 = graph.matmul %x, %w : (!t, !t) -> !t
  %1 = graph.matmul %0, %w : (!t, !t) -> !t
  return %1 : !t
}
