# RUN: %pytest %s
"""The custom ops: values and gradients against the references, tracing, autocast and errors."""

import numpy as np
import pytest
import torch
from blocks import (
    HEADS,
    HIDDEN,
    KV_HEADS,
    SELECTION,
    SIZE,
    VALUE_SIZE,
    WINDOW,
    WINDOWS,
    small_layer,
)
from nsa_testing import attention_reference as attention
from nsa_testing import reference
from torch.library import opcheck
from torch.testing import assert_close

import nsa_mlir.torch as nsa
from nsa_mlir import Error
from nsa_mlir.torch import _kernels

LENGTHS, TOKENS, ROWS = [9, 0, 21], 32, 12
LENS = torch.tensor(LENGTHS).cumsum(0)
SCALE = SIZE**-0.5


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def leaf(*shape):
    return torch.randn(shape, requires_grad=True)


def qkv(rows=TOKENS, tokens=TOKENS):
    return leaf(tokens, HEADS, SIZE), leaf(rows, KV_HEADS, SIZE), leaf(rows, KV_HEADS, VALUE_SIZE)


def exact(*tensors):
    return [tensor.detach().double().numpy() for tensor in tensors]


def agree(found, expected):
    for tensor, array in zip(found, expected, strict=True):
        np.testing.assert_allclose(tensor.detach(), array, atol=2e-5, rtol=1e-4)


def branch(name):
    """The op's operands and attributes, and which keys a query sees."""
    if name == "compress_attention":
        return (*qkv(ROWS), LENS), WINDOWS | SELECTION, attention.compress_sight(**WINDOWS)
    if name == "window_attention":
        return (*qkv(), LENS), {"window": WINDOW}, attention.window_sight(WINDOW)
    blocks = torch.randint(-1, 5, (TOKENS, KV_HEADS, 4), dtype=torch.int32)
    return (*qkv(), blocks, LENS), {"select_size": 4}, attention.selected_sight(blocks.numpy(), 4)


def cache_operands():
    pool, cache = torch.randn(4, 4, KV_HEADS, SIZE), torch.randn(4, 2, KV_HEADS, SIZE)
    indices = torch.tensor([5, 2]), torch.tensor([6, 5]), torch.tensor([[3, 1], [0, 2]])
    return pool, torch.randn(4, KV_HEADS), cache, *indices


BRANCHES = ["compress_attention", "selected_attention", "window_attention"]
BY_LENGTHS = WINDOWS | {"seq_len_type": "lengths"}


@pytest.mark.parametrize("name", BRANCHES)
def test_attention(name):
    operands, attributes, sight = branch(name)
    out, lse, *_ = getattr(nsa, name)(*operands[:-1], LENS.tolist(), **attributes)
    rows = [3, 0, 9] if name == "compress_attention" else LENGTHS
    spans = attention.spans(LENGTHS, LENGTHS, rows)
    expected = attention.Attention(*exact(*operands[:3]), spans, sight, SCALE)
    agree([out, lse], expected.forward())
    dy = torch.randn_like(out)
    agree(torch.autograd.grad(out, operands[:3], dy), expected.gradients(*exact(dy)))
    assert not lse.requires_grad

    opcheck(getattr(torch.ops.nsa, name), operands, attributes)
    plain = [x.detach() for x in (dy, *operands[:3], out, lse, *operands[3:])]
    own = WINDOWS if name == "compress_attention" else attributes
    opcheck(getattr(torch.ops.nsa, name + "_grad"), plain, own)


def test_compress():
    x, w = leaf(TOKENS, KV_HEADS, SIZE), leaf(4, KV_HEADS)
    starts = reference.window_starts(LENGTHS, **WINDOWS)
    y = nsa.compress(x, w, LENS, **WINDOWS)
    agree([y], [reference.compress(*exact(x, w), starts)])
    dy = torch.randn_like(y)
    agree(torch.autograd.grad(y, (x, w), dy), reference.compress_grad(*exact(dy, x, w), starts))
    opcheck(torch.ops.nsa.compress, (x, w, LENS), WINDOWS)
    opcheck(torch.ops.nsa.compress, (leaf(2, 9, KV_HEADS, SIZE), w), WINDOWS | {"layout": "BSND"})
    opcheck(torch.ops.nsa.compress_grad, (dy, x.detach(), w.detach(), LENS), WINDOWS)


def test_gelu_gradient():
    dy, x = torch.randn(1, 5), torch.randn(3, 5)
    found = nsa.gelu_grad_v2(dy, x, approximate="tanh")
    agree([found], [reference.gelu_grad(*exact(dy, x), "tanh")])
    opcheck(torch.ops.nsa.gelu_grad_v2, (dy, x), {"approximate": "tanh"})


def test_feeds_repeat():
    feeds, times, dy = leaf(4, 3), torch.tensor([2, 0, 3, 1]), torch.randn(8, 3)
    found = nsa.feeds_repeat(feeds, times.tolist(), output_size=8)
    expected = torch.cat([feeds.repeat_interleave(times, 0), torch.zeros(2, 3)])
    assert_close(found, expected)
    assert_close(torch.autograd.grad(found, feeds, dy), torch.autograd.grad(expected, feeds, dy))
    opcheck(torch.ops.nsa.feeds_repeat, (feeds, times), {"output_size": 8})


def test_fill_diagonal():
    x, value, dy = leaf(8, 3), leaf(), torch.randn(8, 3)
    found = nsa.fill_diagonal_v2(x, value, wrap=True)
    expected = torch.where(torch.zeros(8, 3).fill_diagonal_(1, wrap=True) > 0, value, x)
    assert_close(found, expected)
    assert_close(nsa.fill_diagonal_v2(x, value.item(), wrap=True), expected)
    assert_close(*(torch.autograd.grad(y, (x, value), dy) for y in (found, expected)))
    opcheck(torch.ops.nsa.fill_diagonal_v2, (x, value), {"wrap": True})


def test_cache_update():
    x, w, cache, slots, lens, table = operands = cache_operands()
    expected = attention.compress_with_cache(*exact(x, w, cache), slots, [6, 5], table.numpy(), 2)
    before, strided = cache.clone(), cache.mT.contiguous().mT
    agree([nsa.compress_with_cache(*operands, **BY_LENGTHS)], [expected])
    assert_close(cache, before)
    for target in (cache, strided):
        assert (
            nsa.compress_with_cache_(x, w, target, slots, lens, pages=table, **BY_LENGTHS) is target
        )
        agree([target], [expected])
        assert target._version > 0
    opcheck(torch.ops.nsa.compress_with_cache, operands, BY_LENGTHS)
    opcheck(torch.ops.nsa.compress_with_cache_, operands, BY_LENGTHS)


def test_a_view_of_the_first_keys():
    q, k, v = qkv(rows=6, tokens=4)
    copies = [x[:4].detach().clone().requires_grad_() for x in (k, v)]
    for keys, values in ((k[:4], v[:4]), copies):
        nsa.window_attention(q, keys, values, [4], window=WINDOW)[0].square().sum().backward()
    for whole, copy in zip((k, v), copies, strict=True):
        assert torch.equal(whole.grad[:4], copy.grad) and copy.grad.any()
        assert not whole.grad[4:].any()


def test_transposed_queries_under_inductor():
    def attend(q, k, v):
        return nsa.window_attention(q.transpose(0, 1), k, v, LENS, window=WINDOW)

    compiled = torch.compile(attend, dynamic=True, fullgraph=True)
    for tokens in (TOKENS, 45):
        q, k, v = (x.detach() for x in qkv(tokens, tokens))
        q = q.transpose(0, 1).contiguous()
        assert_close(compiled(q, k, v), attend(q, k, v), check_stride=True, atol=0, rtol=0)


@pytest.mark.parametrize("fullgraph", [True, False])
def test_compiled_layer_trains(fullgraph):
    layer = small_layer()
    compiled = torch.compile(layer, dynamic=True, fullgraph=fullgraph, backend="aot_eager")
    for tokens, lens in [(40, LENS), (50, LENS + 7)]:
        x = leaf(tokens, HIDDEN)
        inputs = [x, *layer.parameters()]
        assert_close(
            *(torch.autograd.grad(f(x, lens).square().sum(), inputs) for f in (compiled, layer))
        )


def test_autocast():
    q, k, v = qkv()
    with torch.autocast("cpu", torch.bfloat16):
        out, lse = nsa.window_attention(q, k.bfloat16(), v, LENS, window=WINDOW)
        assert nsa.gelu_grad_v2(q[0].bfloat16(), q[0], approximate="tanh").dtype == torch.float32
    assert lse.dtype == torch.float32
    narrow = nsa.window_attention(q.bfloat16(), k.bfloat16(), v.bfloat16(), LENS, window=WINDOW)[0]
    assert_close(out, narrow, atol=0, rtol=0)
    assert torch.autograd.grad(out.sum(), q)[0].dtype == torch.float32


def test_layer_decodes_as_it_trains():
    layer, lengths = small_layer(), [37, 21]
    x = torch.randn(sum(lengths), HIDDEN)
    tokens, expected = x.split(lengths), layer(x, [37, 58]).split(lengths)
    cache = layer.new_cache(sequences=2, pages=13, page_size=5)

    def step(counts):
        spans = [slice(start, start + n) for start, n in zip(cache.lengths, counts, strict=True)]
        new, wanted = (
            torch.cat(list(map(torch.Tensor.__getitem__, y, spans))) for y in (tokens, expected)
        )
        assert_close(layer.decode(new, cache, None if counts == [1, 1] else counts), wanted)

    for counts in [[11, 0], [6, 1]] + [[1, 1]] * 20:
        step(counts)
    with pytest.raises(Error, match="need 1 more pages, but 'cache' has 0"):
        layer.decode(x[:4], cache, [4, 0])
    cache.release(0)
    step([37, 0])


@pytest.mark.parametrize("seq_len_type", ["cumsum", "lengths"])
def test_layer_takes_a_batch(seq_len_type):
    layer, x = small_layer(seq_len_type=seq_len_type), torch.randn(3, 14, HIDDEN)
    y = layer(x)
    assert_close(y, torch.stack([layer(sequence) for sequence in x]))
    cache = layer.new_cache(sequences=3, pages=9, page_size=5)
    assert_close(torch.cat([layer.decode(part, cache) for part in x.split(13, 1)], 1), y)
    with pytest.raises(Error, match=r"'x' to be \[T, 24\], but found \[3, 14, 24\]"):
        layer(x, [14, 14, 14])


def test_new_token_counts_compile_nothing():
    layer = small_layer()
    layer(leaf(30, HIDDEN), [30]).sum().backward()
    loads = _kernels._load.cache_info().misses
    for ends in ([0], [1], [2, 2, 77]):
        layer(leaf(ends[-1], HIDDEN), ends).sum().backward()
    assert _kernels._load.cache_info().misses == loads


def test_meta_tensors():
    q, k, v = (x.to("meta") for x in qkv())
    out, lse = nsa.window_attention(q, k, v, [TOKENS], window=WINDOW)
    assert out.is_meta and (out.shape, lse.shape) == ((TOKENS, HEADS, VALUE_SIZE), (TOKENS, HEADS))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": torch.ones(TOKENS, KV_HEADS, 3)}, r"dimension 2 of 'k' to be 16 .* but found 3"),
        ({"v": torch.ones(7, KV_HEADS, VALUE_SIZE)}, r"'v' to be 32 .* but found 7"),
        ({"q": torch.ones(TOKENS, SIZE)}, "'q' to have rank 3, but found rank 2"),
        ({"k": torch.ones(TOKENS, KV_HEADS, SIZE).half()}, "'k' .* f32, but found f16"),
        ({"q": torch.ones(TOKENS, HEADS, SIZE).double()}, "'q' must be .* 32-bit float .*f64"),
        ({"q": torch.ones(TOKENS, HEADS, SIZE).cfloat()}, "'q' .* but found torch.complex64"),
        ({"k": torch.ones(TOKENS, KV_HEADS, SIZE, device="meta")}, "'k' on cpu, .* on meta"),
        ({"lens": [5, 33]}, "'lens' to hold at most the 32 tokens of 'q', but found a total of 33"),
        ({"lens": [0.5]}, "'lens' must be .* integer .*f32"),
        ({"lens": ["all"]}, "cannot make a tensor of 'lens'"),
        ({"window": 0}, "'window' .* 1, but found 0"),
        ({"scale": float("inf")}, "'scale' to be finite"),
        ({"seq_len_type": "ends"}, r"'seq_len_type' to be one of \('cumsum', 'lengths'\), but"),
    ],
)
def test_errors(change, message):
    arguments = dict(zip("qkv", qkv(), strict=True), lens=LENS, window=WINDOW)
    with pytest.raises(Error, match=message):
        nsa.window_attention(**arguments | change)


def test_missing_gradient_is_an_error():
    y = nsa.gelu_grad_v2(leaf(1, 5), leaf(3, 5), approximate="tanh")
    with pytest.raises(Error, match="gelu_grad_v2 has no gradient"):
        y.sum().backward()


def test_a_trace_shows_both_sizes():
    q, k, v = qkv()
    compiled = torch.compile(nsa.window_attention, dynamic=True, fullgraph=True, backend="eager")
    with pytest.raises(Exception, match="dimension 2 of 'k' to be 16, but found 3"):
        compiled(q, k.detach()[..., :3], v, window=WINDOW)
