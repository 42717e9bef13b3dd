// RUN: aotc-opt %s --split-input-file --verify-diagnostics

func.func @rank(%x: memref<4xf32>) {
  // expected-error @+1 {{must have pixels and channels}}
  schedule.layer map extras(%x : memref<4xf32>) output(%x : memref<4xf32>) {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}

// -----
func.func @extras(%x: memref<1x4xf32>, %y: memref<2x4xf32>) {
  // expected-error @+1 {{must have extras of the output's shape}}
  schedule.layer map extras(%x : memref<1x4xf32>) output(%y : memref<2x4xf32>) {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}

// -----
func.func @epilogue(%y: memref<2x4xf32>) {
  // expected-error @+1 {{must pass its value and its extras to the epilogue}}
  schedule.layer map output(%y : memref<2x4xf32>) {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}

// -----
func.func @windows(%y: memref<2x4xf32>) {
  // expected-error @+1 {{must have one window for each position}}
  schedule.layer map extras(%y : memref<2x4xf32>) output(%y : memref<2x4xf32>)
      attributes {windows = []} {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}

// -----
func.func @filter(%x: memref<2x3xf32>, %w: memref<2x3x4xf32>, %y: memref<2x4xf32>) {
  // expected-error @+1 {{must have the same filter for all pixels}}
  schedule.layer contract inputs(%x, %w : memref<2x3xf32>, memref<2x3x4xf32>)
      output(%y : memref<2x4xf32>) {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}

// -----
func.func @matrices(%x: memref<1x2x4xf32>, %y: memref<1x2x4xf32>) {
  // expected-error @+1 {{must have two matrices if it is a transform}}
  schedule.layer transform inputs(%x : memref<1x2x4xf32>) output(%y : memref<1x2x4xf32>) {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}
