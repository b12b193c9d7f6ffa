// RUN: nsa-test-opt %s --test-tile-from-operand --verify-diagnostics -o /dev/null

!q = tensor<20x8x4xf32>
!k = tensor<20x2x4xf32>

func.func @main(%q: !q, %k: !k, %v: !k) -> !q {
  %out, %lse = nsa.window_attention %q, %k, %v window(4)
      : (!q, !k, !k) -> (!q, tensor<20x8xf32>)
  // expected-remark @below {{'tensor<5x2x4xf32>', 'tensor<5x2xf32>'}}
  %queries = tensor.extract_slice %q[10, 2, 0] [5, 2, 4] [1, 1, 1] : !q to tensor<5x2x4xf32>
  // expected-remark @below {{'tensor<20x4x4xf32>', 'tensor<20x4xf32>'}}
  %group = tensor.extract_slice %k[0, 1, 0] [20, 1, 4] [1, 1, 1] : !k to tensor<20x1x4xf32>
  // These heads are not enough, as the tile would compute both of their groups.
  // expected-remark @below {{no tile}}
  %across = tensor.extract_slice %q[0, 3, 0] [20, 2, 4] [1, 1, 1] : !q to tensor<20x2x4xf32>
  // expected-remark @below {{no tile}}
  %tokens = tensor.extract_slice %v[0, 0, 0] [10, 2, 4] [1, 1, 1] : !k to tensor<10x2x4xf32>
  return %out : !q
}
