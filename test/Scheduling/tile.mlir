// A stock mlir-opt with the plugin follows the same schedules.
// RUN: nsa-opt %s --split-input-file --transform-interpreter --canonicalize --cse -o %t
// RUN: FileCheck %s < %t
// RUN: %if !sanitizers %{ mlir-opt %s --load-dialect-plugin=%nsa_binary_dir/lib/NSAPlugin.so \
// RUN:   --split-input-file --transform-interpreter --canonicalize --cse | diff - %t %}

// CHECK-LABEL: func @heads_and_head_size
// CHECK: scf.forall ({{.*}}) in (2, 4)
// CHECK: nsa.compress {{.*}} : (tensor<100x?x16xbf16>, tensor<32x?xbf16>) -> tensor<5x?x16xbf16>
func.func @heads_and_head_size(%x: tensor<100x4x64xbf16>, %w: tensor<32x4xbf16>)
    -> tensor<5x4x64xbf16> {
  %y = nsa.compress %x, %w block_size(32) stride(16)
      : (tensor<100x4x64xbf16>, tensor<32x4xbf16>) -> tensor<5x4x64xbf16>
  return %y : tensor<5x4x64xbf16>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["nsa.compress"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %op tile_sizes [0, 3, 16]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Four query heads lie in one group of eight, and take its key head.
// CHECK: #[[GROUP:.*]] = affine_map<(d0) -> (d0 floordiv 2)>
// CHECK: func @within_a_group(%{{.*}}: tensor<?x16x8xf32>, %[[K:.*]]: tensor<?x2x8xf32>)
// CHECK: scf.forall (%[[TILE:.*]]) in (4)
// CHECK: %[[HEAD:.*]] = affine.apply #[[GROUP]](%[[TILE]])
// CHECK: tensor.extract_slice %[[K]][0, %[[HEAD]], 0]
// CHECK: nsa.window_attention {{.*}} : (tensor<?x4x8xf32>, tensor<?x1x8xf32>, tensor<?x1x8xf32>)
func.func @within_a_group(%q: tensor<?x16x8xf32>, %k: tensor<?x2x8xf32>) -> tensor<?x16x8xf32> {
  %out, %lse = nsa.window_attention %q, %k, %k window(4)
      : (tensor<?x16x8xf32>, tensor<?x2x8xf32>, tensor<?x2x8xf32>)
      -> (tensor<?x16x8xf32>, tensor<?x16xf32>)
  return %out : tensor<?x16x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["nsa.window_attention"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %op tile_sizes [0, 4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// The whole chain moves into the loop. The choice of blocks needs all of a group, although the
// last op's tile is half of one.
// CHECK-LABEL: func @chain
// CHECK-NOT: nsa.
// CHECK: scf.for
// CHECK: nsa.compress {{.*}} : (tensor<64x1x8xf32>, tensor<4x1xf32>) -> tensor<31x1x8xf32>
// CHECK: nsa.compress_attention {{.*}} : (tensor<64x4x8xf32>, tensor<31x1x8xf32>,
// CHECK: nsa.selected_attention {{.*}} : (tensor<64x2x8xf32>, tensor<64x1x8xf32>,
func.func @chain(%q: tensor<64x8x8xf32>, %k: tensor<64x2x8xf32>, %w: tensor<4x2xf32>)
    -> tensor<64x8x8xf32> {
  %kc = nsa.compress %k, %w block_size(4) stride(2)
      : (tensor<64x2x8xf32>, tensor<4x2xf32>) -> tensor<31x2x8xf32>
  %coarse:2, %blocks = nsa.compress_attention %q, %kc, %kc
      block_size(4) stride(2) select_size(4) select_count(4)
      : (tensor<64x8x8xf32>, tensor<31x2x8xf32>, tensor<31x2x8xf32>)
      -> (tensor<64x8x8xf32>, tensor<64x8xf32>, tensor<64x2x4xi32>)
  %out, %lse = nsa.selected_attention %q, %k, %k, %blocks select_size(4)
      : (tensor<64x8x8xf32>, tensor<64x2x8xf32>, tensor<64x2x8xf32>, tensor<64x2x4xi32>)
      -> (tensor<64x8x8xf32>, tensor<64x8xf32>)
  return %out : tensor<64x8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["nsa.selected_attention"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.fuse %op tile_sizes [0, 2]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// A linalg op fuses on either side of ours. With `dw` unused, the head size can be cut.
// CHECK-LABEL: func @between_linalg_ops
// CHECK-NOT: {{nsa\.|linalg\.}}
// CHECK: scf.for
// CHECK: linalg.exp {{.*}} -> tensor<5x4x16xf32>
// CHECK: nsa.compress_grad {{.*}} -> (tensor<100x4x16xf32>, tensor<32x4xf32>)
// CHECK: linalg.abs {{.*}} -> tensor<100x4x16xf32>
func.func @between_linalg_ops(%d: tensor<5x4x64xf32>, %x: tensor<100x4x64xf32>,
                              %w: tensor<32x4xf32>) -> tensor<100x4x64xf32> {
  %dy = linalg.exp ins(%d : tensor<5x4x64xf32>) outs(%d : tensor<5x4x64xf32>) -> tensor<5x4x64xf32>
  %dx, %dw = nsa.compress_grad %dy, %x, %w block_size(32) stride(16)
      : (tensor<5x4x64xf32>, tensor<100x4x64xf32>, tensor<32x4xf32>)
      -> (tensor<100x4x64xf32>, tensor<32x4xf32>)
  %size = linalg.abs ins(%dx : tensor<100x4x64xf32>) outs(%x : tensor<100x4x64xf32>)
      -> tensor<100x4x64xf32>
  return %size : tensor<100x4x64xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.fuse %op tile_sizes [0, 0, 16]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
