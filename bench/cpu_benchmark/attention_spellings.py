"""The branches in PyTorch, for one sequence and one key head.

`q` is [T, H, D], `k` is [rows, D] and `v` is [rows, Dv]. A spelling returns a call to time, which
gives `out` in pieces along the tokens, or the three gradients. What it does before is not timed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import flex_attention

from .attention_workloads import BLOCK_SIZE, SELECT_COUNT, SELECT_SIZE, STRIDE, WINDOW

Call = Callable[[], Any]
Spelling = Callable[..., Call]

# Tokens to a product: enough for BLAS, and few enough for the caches.
TILE, GATHERED_TILE, BLOCK_TILE = 128, 8, 512
# A finite mask keeps a query that sees nothing free of NaN.
MASKED = -1e30


def _tiles(q: Any, size: int) -> Iterator[tuple[Any, Any]]:
    """Positions, as a column, and their queries."""
    return zip(torch.arange(len(q))[:, None].split(size), q.split(size), strict=True)


def _softmax(q: Any, k: Any, visible: Any) -> Any:
    bias = torch.where(visible, 0.0, MASKED)[:, None]
    return torch.softmax(torch.add(bias, q @ k.mT, alpha=q.shape[-1] ** -0.5), -1)


def _sdpa(q: Any, k: Any, v: Any, **mask: Any) -> Any:
    """The fused kernel takes only values of the keys' size."""
    wide = functional.pad(v, (0, k.shape[-1] - v.shape[-1]))
    operands = q.transpose(0, 1)[None], k[None, None], wide[None, None]
    out = functional.scaled_dot_product_attention(*operands, enable_gqa=True, **mask)
    return out[0, :, :, : v.shape[-1]].transpose(0, 1)


def compress_by_products(q: Any, k: Any, v: Any) -> Call:
    last_tokens = torch.arange(len(k)) * STRIDE + BLOCK_SIZE - 1
    tokens = last_tokens[:, None] - torch.arange(BLOCK_SIZE)
    weights = torch.zeros(len(k), len(q) // SELECT_SIZE + SELECT_COUNT)
    weights.scatter_add_(1, tokens // SELECT_SIZE, torch.full(tokens.shape, 1 / STRIDE))

    def call() -> Any:
        pieces = []
        for t, tile in _tiles(q, TILE):
            rows = int((last_tokens <= t[-1]).sum())
            p = _softmax(tile, k[:rows], last_tokens[:rows] <= t)
            torch.topk(p.detach().sum(1) @ weights[:rows], SELECT_COUNT)
            out = p @ v[:rows]
            pieces.append(out * (t >= BLOCK_SIZE - 1)[:, None] if t[0] < BLOCK_SIZE else out)
        return pieces

    return call


def _window_tiles(q: Any, k: Any, v: Any) -> Iterator[tuple[Any, Any, Any, Any]]:
    for t, tile in _tiles(q, TILE):
        begin, end = max(int(t[0]) + 1 - WINDOW, 0), int(t[-1]) + 1
        keys = torch.arange(begin, end)
        yield tile, k[begin:end], v[begin:end], (keys <= t) & (keys > t - WINDOW)


def window_by_products(*qkv: Any) -> Call:
    return lambda: [_softmax(q, k, visible) @ v for q, k, v, visible in _window_tiles(*qkv)]


def window_by_sdpa(*qkv: Any) -> Call:
    return lambda: [_sdpa(q, k, v, attn_mask=visible) for q, k, v, visible in _window_tiles(*qkv)]


def window_by_flex(q: Any, k: Any, v: Any) -> Call:
    def visible(_batch: Any, _head: Any, t: Any, key: Any) -> Any:
        return (key <= t) & (key > t - WINDOW)

    mask = flex_attention.create_block_mask(visible, None, None, len(q), len(k), device="cpu")
    operands = q.transpose(0, 1).contiguous()[None], k[None, None], v[None, None]
    compiled = torch.compile(flex_attention.flex_attention, dynamic=False)
    return lambda: [compiled(*operands, block_mask=mask, enable_gqa=True)[0].transpose(0, 1)]


def dense(q: Any, k: Any, v: Any) -> Call:
    return lambda: [_sdpa(q, k, v, is_causal=True)]


def selected_by_gathering(q: Any, k: Any, v: Any, blocks: Any) -> Call:
    keys = (SELECT_SIZE * blocks.long()[..., None] + torch.arange(SELECT_SIZE)).flatten(1)

    def call() -> Any:
        pieces = []
        for (t, tile), own in zip(_tiles(q, GATHERED_TILE), keys.split(GATHERED_TILE), strict=True):
            rows = own.clamp(0, len(k) - 1)
            p = _softmax(tile, functional.embedding(rows, k), (own >= 0) & (own <= t))
            pieces.append(p @ functional.embedding(rows, v))
        return pieces

    return call


def _readers(blocks: Any) -> list[tuple[slice, Any, Any]]:
    """Tiles of a block's keys, tokens that chose it, and which of the keys each of those sees."""
    tiles = []
    for begin in range(0, len(blocks), SELECT_SIZE):
        end = min(begin + SELECT_SIZE, len(blocks))
        (tokens,) = torch.where((blocks == begin // SELECT_SIZE).any(1))
        for t in tokens.split(BLOCK_TILE):
            tiles.append((slice(begin, end), t, torch.arange(begin, end) <= t[:, None, None]))
    return tiles


def selected_by_blocks(q: Any, k: Any, v: Any, blocks: Any) -> Call:
    """Subtracts no maximum, which inputs of unit variance allow."""
    tiles = _readers(blocks)

    def call() -> Any:
        scaled = k * k.shape[-1] ** -0.5
        sums, totals = torch.zeros(*q.shape[:2], v.shape[-1]), torch.zeros(*q.shape[:2], 1)
        for keys, t, visible in tiles:
            terms = (torch.index_select(q, 0, t) @ scaled[keys].T).exp_().mul_(visible)
            sums.index_add_(0, t, terms @ v[keys])
            totals.index_add_(0, t, terms.sum(-1, keepdim=True))
        return [sums.div_(totals)]

    return call


def selected_grad_by_blocks(
    dy: Any, q: Any, k: Any, v: Any, out: Any, lse: Any, blocks: Any
) -> Call:
    """Written out, because autograd would keep a copy of the queries for each block."""
    tiles, scale = _readers(blocks), k.shape[-1] ** -0.5

    def call() -> Any:
        dq, dk, dv = (torch.zeros_like(x) for x in (q, k, v))
        scaled, mean = k * scale, torch.linalg.vecdot(dy, out)
        for keys, t, visible in tiles:
            own_q, own_dy = torch.index_select(q, 0, t), torch.index_select(dy, 0, t)
            p = (own_q @ scaled[keys].T).sub_(lse[t, :, None]).exp_().mul_(visible)
            dlogits = (own_dy @ v[keys].T).sub_(mean[t, :, None]).mul_(p)
            dq.index_add_(0, t, dlogits @ scaled[keys])
            dk[keys].addmm_(dlogits.flatten(0, 1).T, own_q.flatten(0, 1), alpha=scale)
            dv[keys].addmm_(p.flatten(0, 1).T, own_dy.flatten(0, 1))
        return dq, dk, dv

    return call


def by_autograd(forward: Spelling) -> Spelling:
    """The backward pass alone, with all that the forward pass has kept."""

    def spelling(dy: Any, q: Any, k: Any, v: Any, *_: Any) -> Call:
        leaves = [x.detach().requires_grad_() for x in (q, k, v)]
        pieces = forward(*leaves)()
        upstream = dy.split([len(piece) for piece in pieces])
        return lambda: torch.autograd.grad(pieces, leaves, upstream, retain_graph=True)

    return spelling


SPELLINGS: dict[str, dict[str, Spelling]] = {
    "compress": {"products": compress_by_products},
    "selected": {"gathering": selected_by_gathering, "blocks": selected_by_blocks},
    "window": {"products": window_by_products, "sdpa": window_by_sdpa, "flex": window_by_flex},
    "compress_grad": {"products": by_autograd(compress_by_products)},
    "selected_grad": {"blocks": selected_grad_by_blocks},
    "window_grad": {
        "products": by_autograd(window_by_products),
        "sdpa": by_autograd(window_by_sdpa),
    },
}
