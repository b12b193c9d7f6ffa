# RUN: %python %s
# REQUIRES: mpich
"""Reshapes, slices and concatenations stay split where they can, and are gathered elsewhere."""

import unittest
from pathlib import Path

import numpy as np
from nsa_testing.ranks import mpirun
from nsa_testing.workspace import WorkspaceTest

MODEL = """
shard.grid @grid(shape = ?)
func.func @main(%x: tensor<4x24xi32>, %at: index) -> tensor<4x32xi32> {
  %how = shard.sharding @grid split_axes = SPLITS : !shard.sharding
  %own = shard.shard %x to %how : tensor<4x24xi32>
  %twice = arith.addi %own, %own : tensor<4x24xi32>
  %heads = tensor.expand_shape %twice [[0], [1, 2, 3]] output_shape [4, 1, 4, 6]
      : tensor<4x24xi32> into tensor<4x1x4x6xi32>
  %odd = tensor.extract_slice %heads[0, 0, 0, 1] [4, 1, 4, 3] [1, 1, 1, 2]
      : tensor<4x1x4x6xi32> to tensor<4x4x3xi32>
  %written = tensor.insert_slice %odd into %heads[0, 0, 0, %at] [4, 1, 4, 3] [1, 1, 1, 1]
      : tensor<4x4x3xi32> into tensor<4x1x4x6xi32>
  %cut = tensor.extract_slice %heads[0, 0, 0, 0] [4, 1, 4, 2] [1, 1, 1, 1]
      : tensor<4x1x4x6xi32> to tensor<4x1x4x2xi32>
  %joined = tensor.concat dim(3) %written, %cut
      : (tensor<4x1x4x6xi32>, tensor<4x1x4x2xi32>) -> tensor<4x1x4x8xi32>
  %y = tensor.collapse_shape %joined [[0], [1, 2, 3]] : tensor<4x1x4x8xi32> into tensor<4x32xi32>
  return %y : tensor<4x32xi32>
}
"""
X = np.arange(96, dtype=np.int32).reshape(4, 24)


class Views(WorkspaceTest):
    def warnings(self, ranks, splits, model=MODEL, rows=slice(None)):
        heads = 2 * X.reshape(4, 4, 6)
        written = heads.copy()
        written[..., 2:5] = heads[rows, :, 1::2]
        np.save("x.npy", X)
        np.save("y.npy", np.concatenate([written, heads[..., :2]], 2).reshape(4, 32))
        Path("model.mlir").write_text(model.replace("SPLITS", splits))
        flags = "model.mlir", "--input=x.npy", "--input=index=2", "--expect=y.npy"
        return self.run_command([*mpirun(ranks), "nsa-run", *flags], 0)[1]

    def test_heads_stay_split(self):
        self.assertEqual(self.warnings(2, "[[], [0]]"), "")

    def test_ranks_that_would_cut_a_head(self):
        self.assertIn("3 ranks do not divide loop 2, of size 4", self.warnings(3, "[[], [0]]"))

    def test_a_slice_that_reorders_the_split_rows(self):
        model = MODEL.replace(
            "[0, 0, 0, 1] [4, 1, 4, 3] [1, 1, 1, 2]", "[3, 0, 0, 1] [4, 1, 4, 3] [-1, 1, 1, 2]"
        )
        found = self.warnings(2, "[[0]]", model, rows=slice(None, None, -1))
        self.assertIn("'tensor.extract_slice': it moves elements along dimension 0", found)


unittest.main()
