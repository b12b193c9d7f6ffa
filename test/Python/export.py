# RUN: %pytest %s
"""Exported modules agree with eager PyTorch, at token counts that the trace has not seen."""

import pytest
import torch
from blocks import HIDDEN, WINDOWS, Block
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


def test_block_with_lengths():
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


def test_bf16_rounds_as_pytorch_does():
    def function(x):
        return functional.silu(functional.rms_norm(x, [6])) * 0.3 + x * x

    x = torch.randn(50, 6).bfloat16()
    assert torch.equal(nsa_mlir.compile(nsa.export(Function(function), (x,)))(x), function(x))


def agrees(function, inputs, counts=(3, 60)):
    """`inputs` gives the operands for a number of tokens, which is the first size of each."""
    example = inputs(7)
    dims = ({0: Dim("T", min=3, max=60)},) * len(example)
    run = nsa_mlir.compile(nsa.export(Function(function), example, (dims,)))
    for operands in map(inputs, counts):
        real = (torch.view_as_real(x) if x.is_complex() else x for x in operands)
        expected = function(*operands)
        torch.testing.assert_close(list(run(*real)), expected, atol=1e-4, rtol=1e-4, equal_nan=True)


def tokens_and_positions(tokens):
    return torch.randn(tokens, 2, 6), torch.randint(-64, 64, (tokens,))


def test_arithmetic():
    weight = torch.randn(6, 6)

    def results(x, positions):
        large = positions + 2**60
        return [
            torch.relu(x) + functional.leaky_relu(x, 0.3) - functional.gelu(x),
            functional.gelu(x, approximate="tanh") / (2 - x.tanh()) + x.erf() * x.sigmoid(),
            functional.elu(x) + functional.softplus(x) + functional.logsigmoid(x) + x.abs(),
            torch.add(x.square(), x**3, alpha=0.5) + 2**x + (x.exp() + 1).log().sqrt().reciprocal(),
            x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * x.shape[0],
            functional.normalize(x, dim=-1) + x.var(-1, keepdim=True, correction=0) + x.softmax(-1),
            x.var(False) + x.std(-1) + x.max(-1).values + x.amin((0, 2)) + x.logsumexp(2),
            x.sum(0) + x.sum() + x.mean(dim=(0, 1)) + functional.glu(x).repeat(1, 1, 2),
            functional.group_norm(x.mT, 3, weight[0], weight[1]),
            x.half().bfloat16().double().float() + torch.ones_like(x) + torch.full((6,), 2.5),
            x @ weight + torch.addmm(weight[0], x[:, 0], weight)[:, None],
            x.mT @ x[0] + (x @ weight[0]).sum() + torch.einsum("thd,the->tde", x, x),
            torch.where((x > 0.5) | ~(x >= -1), x.clamp(-2, 2), 0.25) * (x != x[:, :1]),
            torch.ones_like(x) // 0.1 + (4 * x).floor() % -3,
            # Integers stay exact beyond the 53 bits of f64.
            (large // -3 + large.relu() + large % 7 + positions.abs() ** 4 - large.max()) % 1000,
        ]

    agrees(results, tokens_and_positions)


def test_views():
    table = torch.randn(64, 6)

    def results(x, positions):
        tokens, pairs, written = x.shape[0], x.unflatten(-1, (3, 2)), torch.empty_like(x)
        written[..., 0::2], written[..., 1::2] = x[..., 1::2], 2
        written[:, -1] *= x[:, 0]
        return [
            torch.stack((-pairs[..., 1], pairs[..., 0]), dim=-1).flatten(-2),
            torch.cat((x[..., 1::2], x[..., -3:], x[..., 6:], x[..., :1].expand(-1, -1, 2)), -1),
            x.permute(2, 0, 1).contiguous().view(3, -1).t(),
            x.repeat_interleave(2, dim=1).unbind(1)[2].unsqueeze(0).squeeze(0)[-1],
            table[:tokens] + table[positions] + table[64 - tokens :],
            torch.arange(3, 3 + 2 * tokens, 2) * positions,
            written + x.flip(0, 2) + x.roll(2, -1) + x[..., [5, 0, 1, 1, -2, 3]] + x.triu(1),
            functional.pad(x, (-1, 2, 0, 0, 1, -1), value=0.5),
        ]

    agrees(results, tokens_and_positions)


def test_dense_attention():
    encoder = nn.TransformerEncoderLayer(6, 2, 16, batch_first=True, norm_first=True).eval()
    encoder.requires_grad_(False)
    causal = torch.ones(64, 64, dtype=torch.bool).tril()

    def results(x, positions):
        q, tokens = x.transpose(0, 1), x.shape[0]
        attend = functional.scaled_dot_product_attention
        return [
            (q @ q.mT).masked_fill(~causal[:tokens, :tokens], -torch.inf).softmax(-1) @ q,
            attend(q.repeat(2, 1, 1), q, q.flip(2), is_causal=True, enable_gqa=True),
            # The first position sees nothing.
            attend(q, q, q, positions < positions[:, None], scale=0.1),
            encoder(x.flatten(1)[None, :, :6]),
        ]

    agrees(results, tokens_and_positions)


def test_rotary_embedding_on_complex_numbers():
    """As DeepSeek's and Meta's own models spell it."""
    table = torch.polar(torch.ones(64, 3), torch.randn(64, 3))

    def results(x, given):
        pairs = torch.view_as_complex(x.view(*x.shape[:-1], -1, 2))
        computed = torch.polar(torch.ones(3), x[:, 0, :3])
        turns = given, table[: x.shape[0]], computed
        return [torch.view_as_real(pairs * turn[:, None]).flatten(2) for turn in turns]

    agrees(results, lambda tokens: (torch.randn(tokens, 2, 6), torch.randn(tokens, 3) * 1j + 1))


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
        (lambda x: functional.dropout(x, 0.1), r"call module.eval\(\)"),
        (lambda x: x.max(0).indices, "only the values"),
        (lambda x: torch.view_as_complex(x).exp(), "aten.exp.*complex tensors may only"),
        (lambda x: x + torch.ones(2, dtype=torch.uint8), "cannot compute in torch.uint8"),
        (lambda x: x.view(torch.int32), "aten.view.dtype"),
        (lambda x: x.mul_(2), "writes to"),
        (lambda x: x if x.sum() > 0 else -x, "cannot trace"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(nsa_mlir.Error, match=message):
        nsa.export(Function(function), (torch.ones(1, 2, 2),))
