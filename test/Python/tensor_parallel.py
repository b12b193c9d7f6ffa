# RUN: env GLOO_SOCKET_IFNAME=lo %conda_python -m torch.distributed.run --nproc-per-node=2 \
# RUN:   --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1 %s
"""Two processes, each with half of the heads, get the unsharded results and gradients."""

import copy
from datetime import timedelta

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
from torch import distributed
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor
from torch.testing import assert_close

import nsa_mlir.torch as nsa

LENS = [9, 30]


def attend(q, k, v, w):
    keys, values = (nsa.compress(x, w, LENS, **WINDOWS) for x in (k, v))
    out, _, blocks = nsa.compress_attention(q, keys, values, LENS, **WINDOWS, **SELECTION)
    out = out + nsa.selected_attention(q, k, v, blocks, LENS, select_size=4)[0]
    out = out + nsa.window_attention(q, k, v, LENS, window=WINDOW)[0]
    return out, blocks, *torch.autograd.grad(out, (q, k, v, w), out.detach())


def check_ops(mesh):
    shapes = (30, HEADS, SIZE), (30, KV_HEADS, SIZE), (30, KV_HEADS, VALUE_SIZE), (4, KV_HEADS)
    whole = [torch.randn(shape, requires_grad=True) for shape in shapes]
    by_heads = [distribute_tensor(x, mesh, [Shard(1)]) for x in whole]
    # One rank runs while the other waits, so the ops cannot communicate.
    for rank in range(2):
        if rank == distributed.get_rank():
            expected, found = attend(*whole), attend(*by_heads)
        distributed.barrier()
    assert all(x.placements == (Shard(1),) for x in found)
    assert_close([x.full_tensor() for x in found], expected)

    # Any other placement is gathered.
    mixed = Shard(0), Replicate(), Shard(2), Replicate()
    found = attend(*(distribute_tensor(x, mesh, [p]) for x, p in zip(whole, mixed, strict=True)))
    assert_close([x.full_tensor() for x in found], expected)

    dy, x = torch.randn(1, 5), torch.randn(4, 5)
    found = nsa.gelu_grad_v2(dy, distribute_tensor(x, mesh, [Shard(0)]), approximate="tanh")
    assert found.placements == (Shard(0),)
    assert_close(found.full_tensor(), nsa.gelu_grad_v2(dy, x, approximate="tanh"))

    feeds = distribute_tensor(torch.ones(4, 2, requires_grad=True), mesh, [Shard(1)])
    nsa.feeds_repeat(feeds, [1, 2, 0, 1], output_size=8).sum().backward()
    assert feeds.grad.full_tensor().tolist() == [[1, 1], [2, 2], [0, 0], [1, 1]]


def check_cache_update(mesh):
    pool, w = torch.randn(2, 4, KV_HEADS, SIZE), torch.randn(4, KV_HEADS)
    cache, indices = torch.zeros(3, 2, KV_HEADS, SIZE), ([1], [6], [[1, 0]])
    expected = nsa.compress_with_cache_(pool, w, cache.clone(), *indices, **WINDOWS)
    for placement in (Shard(2), Replicate()):
        found = distribute_tensor(cache.clone(), mesh, [placement])
        by_heads = distribute_tensor(pool, mesh, [Shard(2)])
        nsa.compress_with_cache_(by_heads, w, found, *indices, **WINDOWS)
        assert_close(found.full_tensor(), expected)


def check_layers(mesh):
    """Two layers of one shape, the first frozen."""
    whole = [small_layer().requires_grad_(False), small_layer()]
    sharded = [copy.deepcopy(layer).shard_heads(mesh) for layer in whole]
    x = torch.randn(30, HIDDEN)
    found, expected = (second(first(x, LENS), LENS) for first, second in (sharded, whole))
    assert_close(found, expected)
    found.square().sum().backward()
    expected.square().sum().backward()
    assert all(parameter.grad is None for parameter in sharded[0].parameters())
    assert_close(
        {name: p.grad.full_tensor() for name, p in sharded[1].named_parameters()},
        {name: p.grad for name, p in whole[1].named_parameters()},
    )
    cache = sharded[0].new_cache(sequences=2, pages=8, page_size=5)
    assert_close(sharded[0].decode(x, cache, [9, 21]), whole[0](x, LENS))


def check_compiled_layer(mesh):
    whole, x = small_layer(), torch.randn(30, HIDDEN, requires_grad=True)
    sharded = copy.deepcopy(whole).shard_heads(mesh)
    compiled = torch.compile(sharded, fullgraph=True, backend="aot_eager")
    found, expected = (layer(x, torch.tensor(LENS)) for layer in (compiled, whole))
    assert_close(found, expected)
    assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in (found, expected)))


torch.manual_seed(0)
distributed.init_process_group("gloo", timeout=timedelta(minutes=5))
ranks = init_device_mesh("cpu", (2,))
check_ops(ranks)
check_cache_update(ranks)
check_layers(ranks)
check_compiled_layer(ranks)
distributed.destroy_process_group()
