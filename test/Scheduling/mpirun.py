# RUN: %python %s
# REQUIRES: mpich
"""nsa-run under mpirun: its results, its errors and the example layer."""

import os
import unittest
from pathlib import Path

import numpy as np
from nsa_testing.attention_ops import CompressAttention, SelectedAttention, WindowAttention
from nsa_testing.ops import Compress
from nsa_testing.program import Program
from nsa_testing.ranks import mpirun, run_on_ranks
from nsa_testing.tensors import BF16, F32, I1, I64, Tensor
from nsa_testing.tools import nsa_run
from nsa_testing.workspace import WorkspaceTest

TRAPS = Path(__file__).resolve().parent / "Inputs" / "upstream-traps.mlir"
LAYER = Path(os.environ["NSA_SOURCE_DIR"], "examples", "tensor_parallel_layer.mlir")

# A bad entry of `blocks` is seen only by the rank that has its key head.
MODEL = """
!q = tensor<2x2x1xf32>
shard.grid @grid(shape = 2)
func.func @main(%q: !q {nsa.sizes = "T, T, 1"}, %blocks: tensor<2x2x1xi32>) -> !q {
  %how = shard.sharding @grid split_axes = [[], [0]] : !shard.sharding
  %own = shard.shard %q to %how : !q
  %out, %lse = nsa.selected_attention %own, %q, %q, %blocks select_size(1)
      : (!q, !q, !q, tensor<2x2x1xi32>) -> (!q, tensor<2x2xf32>)
  nsa.expect_sizes(%out) ["T, T, _"] : !q
  return %out : !q
}
"""


def layer_reference(x, lens, wq, wk, wv, wg, ck, cv, wo):
    program, lengths = Program(), {"seq_len_type": "lengths"}
    q, k, v = (Tensor.of(F32, np.einsum("te,ehd->thd", x.values, w.values)) for w in (wq, wk, wv))
    (kc,), (vc,) = (program.add(Compress(32, 16, **lengths), *p, lens) for p in ((k, ck), (v, cv)))
    coarse, _, blocks = program.add(CompressAttention(32, 16, 64, 16, **lengths), q, kc, vc, lens)
    fine, _ = program.add(SelectedAttention(64, **lengths), q, k, v, blocks, lens)
    near, _ = program.add(WindowAttention(512, **lengths), q, k, v, lens)
    gates = 1 / (1 + np.exp(-np.einsum("te,beh->bth", x.values, wg.values)))
    branches = np.array([out.tensor.values for out in (coarse, fine, near)])
    return np.einsum("bth,bthd,hde->te", gates, branches, wo.values)


class UnderMPIRun(WorkspaceTest):
    def command(self, ranks, *flags, model=MODEL, blocks="0"):
        Path("model.mlir").write_text(model)
        inputs = "--input=2x2x1xf32=1,2,3,4", f"--input=2x2x1xi32={blocks}"
        return [*mpirun(ranks), "nsa-run", "model.mlir", *inputs, *flags]

    def fails_once(self, command, phrase):
        _, stderr = self.run_command(command, 1)
        self.assertEqual(stderr.count(phrase), 1, stderr)

    def test_one_rank_prints(self):
        alone = self.succeeds(*self.command(2)[3:])
        self.assertEqual(self.run_command(self.command(2), 0), (alone, ""))

    def test_more_calls_than_mpich_has_groups(self):
        model = MODEL.replace("shape = 2", "shape = 2x1")
        stdout = self.succeeds(*self.command(2, "--repeat=2100", "--threads=1", model=model))
        self.assertEqual(stdout.count("median_ms"), 1)

    def test_a_check_fails_on_the_second_rank(self):
        Path("old.npy").write_text("old")
        command = self.command(2, "--output=old.npy", blocks="0,0,0,-7")
        self.fails_once(command, "of 'blocks' to be at least -1, but found -7")
        self.assert_files(["model.mlir"], **{"old.npy": "old"})

    def test_ranks_that_do_not_fit(self):
        self.fails_once(self.command(3), "needs 2 ranks, but mpirun started 3")
        self.fails_once(self.command(1), "needs 2 ranks, but mpirun started 1")
        model = MODEL.replace("shape = 2", "shape = 2x?")
        self.fails_once(self.command(1, model=model), "a multiple of 2 ranks, but mpirun started 1")

    def test_annotations_that_cannot_run(self):
        for splits, phrase in (
            ("[[], [], [0]]", "2 ranks do not divide dimension 2, of size 1"),
            ("[[], [], [], [0]]", "splits dimension 3 of a tensor of rank 3"),
            ("[[1]]", "names axis 1 of a grid of rank 1"),
            ("[[0]] halo_sizes = [1, 1]", "cannot be run with halos or offsets"),
        ):
            self.fails_once(self.command(2, model=MODEL.replace("[[], [0]]", splits)), phrase)

    def test_what_ranks_cannot_share(self):
        self.fails_once(self.command(2, "--target=ascend910b"), "only --target cpu")
        self.fails_once([*mpirun(2), "nsa-run", "-"], "must be a regular file")
        model = MODEL.replace(
            "return", "%rank = shard.process_linear_index on @grid : index return"
        )
        self.fails(self.command(2, model=model)[3:], "is partitioned already")

    def test_a_gather_is_reported(self):
        _, stderr = self.run_command(self.command(2, model=MODEL.replace("[[], [0]]", "[[0]]")), 0)
        self.assertNotIn("gather", stderr, "a whole argument is at hand on each rank")
        model = MODEL.replace(
            "return %out",
            "%same = scf.execute_region -> !q { scf.yield %out : !q } return %same",
        )
        _, stderr = self.run_command(self.command(2, model=model), 0)
        self.assertEqual(stderr.count("warning: the ranks gather an operand"), 1)

    def test_empty_tensors(self):
        model = MODEL.replace("!q = tensor<2x2x1xf32>", "!q = tensor<2x2x0xf32>")
        command = self.command(2, model=model.replace("T, T, 1", "T, T, 0"))
        command[command.index("--input=2x2x1xf32=1,2,3,4")] = "--input=2x2x0xf32=0"
        self.assertIn("tensor<2x2x0xf32>", self.succeeds(*command))

    def test_upstream_traps(self):
        a = np.arange(32.0).reshape(4, 8) % 7 - 3
        inputs = [Tensor.of(F32, values) for values in (a, 2.5, np.zeros(4))]
        inputs.append(Tensor.of(I64, [1, 4]))
        numbered, tokens = a + np.arange(8), a.reshape(4, 2, 4)
        windows = tokens[1:3] * [[1], [2]] + tokens[2:4] * [[3], [4]]
        expected = (
            *(numbered, np.maximum(a.max(1), 2.5), 2.5 + 2 * a.sum(1), (a * a).sum()),
            *(numbered + 8 * a, numbered.T, a < numbered, windows.sum(2), windows[:1]),
        )
        elements = [F32] * 6 + [I1, BF16, F32]
        found = run_on_ranks(4, TRAPS.read_text(), inputs, elements)
        for result, values in zip(found, expected, strict=True):
            np.testing.assert_array_equal(result.values, values)

    def test_example_layer(self):
        rng = np.random.default_rng(0)
        shapes = (110, 8), (8, 4, 6), (8, 2, 6), (8, 2, 5), (3, 8, 4), (32, 2), (32, 2), (4, 5, 8)
        inputs = [Tensor.of(F32, rng.standard_normal(shape) / 2) for shape in shapes]
        inputs.insert(1, Tensor.of(I64, [70, 40]))
        expected, text = layer_reference(*inputs), LAYER.read_text()
        for (y,) in run_on_ranks(2, text, inputs, [F32]), nsa_run(text, inputs, [F32]):
            np.testing.assert_allclose(y.values, expected, atol=1e-4)


unittest.main()
