# RUN: %python %s
"""What cannot be scheduled is refused with its reason, and a tile hides no fault."""

import unittest
from pathlib import Path

from nsa_testing.program import one_op_module
from nsa_testing.schedules import tile, with_script
from nsa_testing.workspace import WorkspaceTest

Q, K, LSE = "tensor<20x8x4xf32>", "tensor<20x2x4xf32>", "tensor<20x8xf32>"
WINDOWS, W = "tensor<9x2x4xf32>", "tensor<4x2xf32>"
WINDOWING = "block_size(4) stride(2)"
COMPRESS_GRAD = one_op_module(f"compress_grad {WINDOWING}", [WINDOWS, K, W], [K, W])
GRADIENT = one_op_module("window_attention_grad window(4)", [Q, Q, K, K, Q, LSE], [Q, K, K])
CHOICE = one_op_module(
    f"compress_attention {WINDOWING} select_size(4) select_count(3)",
    [Q, WINDOWS, WINDOWS],
    [Q, LSE, "tensor<20x2x3xi32>"],
)
MATCH = "%op0 = transform.structured.match interface{TilingInterface} in %root : (!any) -> !any"


class Refusals(WorkspaceTest):
    def opt(self, module, flag):
        Path("model.mlir").write_text(module)
        return ["nsa-opt", "model.mlir", flag, "-o", "out.mlir"]

    def tiling(self, module, sizes):
        script = [MATCH, tile(0, sizes, "forall")]
        return self.opt(with_script(module, script), "--transform-interpreter")

    def test_tiles(self):
        unranked = one_op_module("gelu_grad_v2", [K, "tensor<*xf32>"], [K])
        empty = "tensor<0x4xf32>"
        for module, sizes, reason in (
            (COMPRESS_GRAD, [4], "axis 0 (tokens): windows span them"),
            (COMPRESS_GRAD, [0, 0, 2], "axis 2 (head size): 'dw' sums over it"),
            (GRADIENT, [5], "axis 0 (queries): 'dk' and 'dv' sum over them"),
            (GRADIENT, [0, 2], "may cut a group of 4 heads: 'dk' and 'dv' sum"),
            (GRADIENT, [0, 0, 2], "axis 2 (head size): each logit sums over it"),
            (CHOICE, [0, 6], "may cut a group of 4 heads: the heads of a group choose 'blocks'"),
            (one_op_module("gelu_grad_v2", [empty] * 2, [empty]), [0, 2], "known to be empty"),
            (unranked, [2], "cannot be tiled with an unranked operand"),
        ):
            self.fails(self.tiling(module, sizes), "layer.py:41:7: error", reason)

    def test_a_tile_as_large_as_its_axis_cuts_nothing(self):
        self.succeeds(*self.tiling(GRADIENT, [20, 4, 64]))

    def test_an_operand_may_be_empty(self):
        self.succeeds(*self.tiling(CHOICE.replace("<20x", "<3x").replace("<9x", "<0x"), [2, 4]))

    def test_tiles_keep_the_checks(self):
        dynamic = "tensor<?x?x4xf32>"
        operands = [dynamic, "tensor<4x?xf32>", "tensor<2xi64>"]
        module = one_op_module(f"compress {WINDOWING}", operands, [dynamic])
        self.succeeds(*self.tiling(module, [2, 1]))
        for weights, lens, fault in (
            ("4x3xf32=1", "2xi64=8,20", "of 'w' to be 2 (the heads of 'x'), but found 3"),
            ("4x2xf32=1", "2xi64=8,21", "at most the 20 tokens of 'x', but found a total of 21"),
        ):
            inputs = [f"--input={value}" for value in ("20x2x4xf32=1", weights, lens)]
            self.fails(["nsa-run", "out.mlir", "--dynamic", *inputs], fault)

    def test_unranked_buffers(self):
        module = one_op_module("gelu_grad_v2", [K, "tensor<*xf32>"], [K])
        self.fails(self.opt(module, "--one-shot-bufferize"), "bufferized with an unranked operand")

    def test_annotations_that_no_propagation_has_settled(self):
        for x, y, reason in (
            ("[[0]]", "[[]]", "each rank needs all of a dimension that is split"),
            ("[[], [0]]", "[[], [0]]", "operand #1 is not split as the other tensors are"),
        ):
            module = f"""
              shard.grid @grid(shape = 2)
              func.func @main(%x: {K}, %w: {W}) -> {WINDOWS} {{
                %how_x = shard.sharding @grid split_axes = {x} : !shard.sharding
                %how_y = shard.sharding @grid split_axes = {y} : !shard.sharding
                %whole = shard.sharding @grid split_axes = [[]] : !shard.sharding
                %own_x = shard.shard %x to %how_x : {K}
                %own_w = shard.shard %w to %whole : {W}
                %y = nsa.compress %own_x, %own_w {WINDOWING} : ({K}, {W}) -> {WINDOWS}
                %own_y = shard.shard %y to %how_y : {WINDOWS}
                return %own_y : {WINDOWS}
              }}"""
            passes = "--pass-pipeline=builtin.module(func.func(shard-partition))"
            self.fails(self.opt(module, passes), reason)


unittest.main()
