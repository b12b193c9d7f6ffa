// Each result comes from something that upstream's sharding passes crash on or miscompile.

shard.grid @grid(shape = 2x2)

!matrix = tensor<4x8xf32>
!column = tensor<4xf32>
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#none = affine_map<(i, j) -> ()>

func.func @main(%a: !matrix, %scale: f32, %unused: !column, %lens: tensor<2xi64>)
    -> (!matrix, !column, !column, f32, !matrix, tensor<8x4xf32>, tensor<4x8xi1>,
        tensor<?x2xbf16>, tensor<1x2x4xf32>) {
  %blocks = shard.sharding @grid split_axes = [[0], [1]] : !shard.sharding
  %columns = shard.sharding @grid split_axes = [[], [1, 0]] : !shard.sharding
  %last = shard.sharding @grid split_axes = [[], [], [1]] : !shard.sharding
  %x = shard.shard %a to %blocks : !matrix

  // The index of a split loop.
  %numbered = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]}
      outs(%x : !matrix) {
  ^bb0(%old: f32):
    %j = linalg.index 1 : index
    %integer = arith.index_cast %j : index to i32
    %number = arith.sitofp %integer : i32 to f32
    %new = arith.addf %old, %number : f32
    linalg.yield %new : f32
  } -> !matrix

  // A reduction that is no sum, from a scalar that is no constant.
  %empty = tensor.empty() : !column
  %start = linalg.fill ins(%scale : f32) outs(%empty : !column) -> !column
  %largest = linalg.reduce {arith.maxnumf} ins(%x : !matrix) outs(%start : !column) dimensions = [1]

  // A sum that starts from a value, with a constant from outside its body.
  %two = arith.constant 2.0 : f32
  %sums = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !matrix) outs(%start : !column) {
  ^bb0(%term: f32, %sum: f32):
    %twice = arith.mulf %term, %two : f32
    %next = arith.addf %sum, %twice : f32
    linalg.yield %next : f32
  } -> !column

  // A tensor of rank 0.
  %zero = arith.constant dense<0.0> : tensor<f32>
  %squares = linalg.contract indexing_maps = [#each, #each, #none]
      ins(%x, %x : !matrix, !matrix) outs(%zero : tensor<f32>) -> tensor<f32>
  %total = tensor.extract %squares[] : tensor<f32>

  // A loop, and a change of several grid axes at once.
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %width = tensor.dim %x, %c1 : !matrix
  %added = scf.for %i = %c0 to %width step %c1 iter_args(%so_far = %numbered) -> !matrix {
    %next = arith.addf %so_far, %x : !matrix
    scf.yield %next : !matrix
  }
  %moved = shard.shard %numbered to %columns annotate_for_users : !matrix
  %turned_empty = tensor.empty() : tensor<8x4xf32>
  %turned = linalg.transpose ins(%moved : !matrix) outs(%turned_empty : tensor<8x4xf32>)
      permutation = [1, 0]
  %signs = arith.cmpf olt, %x, %numbered : !matrix

  // An all-reduce of 16-bit floats, whose size follows from values.
  %tokens = tensor.expand_shape %a [[0], [1, 2]] output_shape [4, 2, 4]
      : !matrix into tensor<4x2x4xf32>
  %own = shard.shard %tokens to %last : tensor<4x2x4xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %y = nsa.compress %own, %w, %lens block_size(2) stride(1)
      : (tensor<4x2x4xf32>, tensor<2x2xf32>, tensor<2xi64>) -> tensor<?x2x4xf32>
  %narrow = arith.truncf %y : tensor<?x2x4xf32> to tensor<?x2x4xbf16>
  %rows = tensor.dim %y, %c0 : tensor<?x2x4xf32>
  %nought = arith.constant 0.0 : bf16
  %zeros = tensor.splat %nought[%rows] : tensor<?x2xbf16>
  %ragged = linalg.reduce {arith.addf} ins(%narrow : tensor<?x2x4xbf16>)
      outs(%zeros : tensor<?x2xbf16>) dimensions = [2]

  // A constant whose elements differ.
  %ends = arith.constant dense<[1, 3]> : tensor<2xi64>
  %one = nsa.compress %own, %w, %ends block_size(2) stride(1)
      : (tensor<4x2x4xf32>, tensor<2x2xf32>, tensor<2xi64>) -> tensor<1x2x4xf32>

  return %numbered, %largest, %sums, %total, %added, %turned, %signs, %ragged, %one
      : !matrix, !column, !column, f32, !matrix, tensor<8x4xf32>, tensor<4x8xi1>,
        tensor<?x2xbf16>, tensor<1x2x4xf32>
}
