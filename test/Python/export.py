# RUN: %pytest %s
"""Exported modules agree with eager PyTorch, at token counts that the trace has not seen."""

import subprocess

import numpy as np
import pytest
import torch
from blocks import HIDDEN, WINDOWS, Block, small_layer
from torch import nn
from torch.export import Dim
from torch.nn import functional

import nsa_mlir
import nsa_mlir.torch as nsa


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *operands):
        return self.function(*operands)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_block_with_lengths(tmp_path):
    block = Block()
    dims = {"x": {0: Dim("tokens", min=1, max=512)}, "lens": {0: Dim("sequences")}}
    text = nsa.export(block, (torch.randn(40, HIDDEN), torch.tensor([10, 30, 40])), dims)
    assert "dense_resource" in text

    run = nsa_mlir.compile(text)
    for ends in ([1], [3, 3], [20, 75], [100, 101, 300, 512]):
        x, lens = torch.randn(ends[-1], HIDDEN), torch.tensor(ends)
        torch.testing.assert_close(run(x, lens), block(x, lens), atol=1e-4, rtol=1e-4)

    report = nsa_mlir.sizes(text)["functions"]["main"]
    assert report["arguments"] == [["tokens", str(HIDDEN)], ["sequences"]]
    assert report["results"] == [["tokens", str(HIDDEN)]]
    assert "tokens <= 512" in report["requires"]
    assert all("blocks.py" in size["location"] for size in report["data_dependent"].values())
    with pytest.raises(nsa_mlir.Error, match="513"):
        run(torch.randn(513, HIDDEN), torch.tensor([513]))


def test_bf16_layer_in_nsa_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layer = small_layer(dtype=torch.bfloat16)
    example = torch.randn(40, HIDDEN).bfloat16()
    (tmp_path / "layer.mlir").write_text(nsa.export(layer, (example,), ({0: Dim("T", max=99)},)))
    x = torch.randn(13, HIDDEN).bfloat16()
    np.save("x.npy", x.float().numpy())
    np.save("y.npy", layer(x).detach().float().numpy())
    flags = "--dynamic --cast --input x.npy --expect y.npy --atol 0.01 --rtol 0.02"
    subprocess.run(["nsa-run", "layer.mlir", *flags.split()], check=True)


def test_each_aten_op():
    table, weight = torch.randn(64, 6), torch.randn(6, 6)

    def results(x, positions):
        tokens = x.shape[0]
        pairs = x.unflatten(-1, (3, 2))
        arithmetic = [
            torch.relu(x) + functional.leaky_relu(x, 0.3) - functional.gelu(x),
            functional.gelu(x, approximate="tanh") / (2 - x.tanh()) + x.erf() * x.sigmoid(),
            torch.add(x.square(), x**3, alpha=0.5) + 2**x + (x.exp() + 1).log().sqrt().reciprocal(),
            x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * tokens,
            functional.normalize(x, dim=-1) + x.var(-1, keepdim=True, correction=0) + x.softmax(-1),
            x.sum(0) + x.sum() + x.mean(dim=(0, 1)) + functional.glu(x).repeat(1, 1, 2),
            x.half().bfloat16().double().float() + torch.ones_like(x) + torch.full((6,), 2.5),
            x @ weight + torch.addmm(weight[0], x[:, 0], weight)[:, None],
            x.mT @ x[0] + (x @ weight[0]).sum() + torch.einsum("thd,the->tde", x, x),
        ]
        views = [
            torch.stack((-pairs[..., 1], pairs[..., 0]), dim=-1).flatten(-2),
            torch.cat((x[..., 1::2], x[..., -3:], x[..., :1].expand(-1, -1, 2)), -1),
            x.permute(2, 0, 1).contiguous().view(3, -1).t(),
            x.repeat_interleave(2, dim=1).unbind(1)[2].unsqueeze(0).squeeze(0)[-1],
            table[:tokens] + table[positions] + table[64 - tokens :],
            torch.arange(3, 3 + 2 * tokens, 2) * positions + positions // 2,
        ]
        return arithmetic + views

    def inputs(tokens):
        return torch.randn(tokens, 2, 6), torch.randint(-64, 64, (tokens,))

    dim = {0: Dim("T", min=3, max=60)}
    run = nsa_mlir.compile(nsa.export(Function(results), inputs(7), ((dim, dim),)))
    for operands in (inputs(3), inputs(60)):
        torch.testing.assert_close(list(run(*operands)), results(*operands), atol=1e-4, rtol=1e-4)


def test_derived_dimensions_and_constant_lengths():
    def function(x, y, k):
        return y.view(-1, 2).sum(1) + x, nsa.compress(k, torch.ones(4, 2), [5, 12], **WINDOWS)

    n = Dim("n", min=2)
    args = torch.ones(4), torch.ones(8), torch.ones(12, 2, 3)
    text = nsa.export(Function(function), args, (({0: n}, {0: 2 * n}, None),))
    assert '"2*n"' in text
    assert "tensor<3x2x3xf32>) attributes" in nsa_mlir.infer(text)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.cumsum(0), r"export.py:\d+: cannot export aten.cumsum.*torch-mlir"),
        (lambda x: functional.scaled_dot_product_attention(x, x, x), "scaled_dot_product"),
        (lambda x: x.view(torch.int32), "aten.view.dtype"),
        (lambda x: x.mul_(2), "writes to"),
        (lambda x: x if x.sum() > 0 else -x, "cannot trace"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(nsa_mlir.Error, match=message):
        nsa.export(Function(function), (torch.ones(1, 2, 2),))
