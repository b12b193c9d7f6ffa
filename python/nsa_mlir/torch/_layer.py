"""The attention layer of the paper (arXiv 2502.11089)."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import torch
from torch import Tensor, nn
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Shard, distribute_tensor, parallel

from .._error import Error
from . import _ops as ops
from ._cache import PagedCache, Step
from ._operator import as_tensor
from ._registration import compress_with_cache_

_BRANCHES = ("compress", "selected", "window")


def _local(tensor: Tensor) -> Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


class NativeSparseAttention(nn.Module):
    """Causal attention in three gated branches, each with keys and values of its own.

    The branches attend to compressed keys, to the blocks that the first ranks highest, and to a
    window. The defaults are the paper's. The keywords are the attributes of the ops.

    Args:
        hidden: The width of a token.
        heads: The query heads.
        kv_heads: The heads of keys and values. It divides `heads`.
        size: The size of a query and of a key.
        value_size: The size of a value.
    """

    def __init__(
        self,
        hidden: int = 2560,
        heads: int = 64,
        kv_heads: int = 4,
        size: int = 192,
        value_size: int = 128,
        *,
        block_size: int = 32,
        stride: int = 16,
        select_size: int = 64,
        select_count: int = 16,
        window: int = 512,
        keep_first: int = 1,
        keep_last: int = 2,
        scores: Literal["overlap", "shifted"] = "overlap",
        scale: float | None = None,
        seq_len_type: Literal["cumsum", "lengths"] = "cumsum",
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        positive = {"hidden": hidden, "heads": heads, "kv_heads": kv_heads, "size": size}
        positive |= {"value_size": value_size, "block_size": block_size, "stride": stride}
        for name, value in positive.items():
            if value < 1:
                raise Error(f"expected '{name}' to be at least 1, but found {value}")
        if heads % kv_heads:
            raise Error(
                f"expected 'heads' to be a multiple of {kv_heads} (kv_heads), but found {heads}"
            )
        self.hidden, self.heads, self.kv_heads = hidden, heads, kv_heads
        self.size, self.value_size = size, value_size
        self.block_size, self.stride, self.window = block_size, stride, window
        self.select_size, self.select_count = select_size, select_count
        self.keep_first, self.keep_last, self.scores = keep_first, keep_last, scores
        self.scale, self.seq_len_type = scale, seq_len_type

        def linear(inputs: int, outputs: int) -> nn.Linear:
            return nn.Linear(inputs, outputs, bias=False, device=device, dtype=dtype)

        self.query = linear(hidden, heads * size)
        self.keys = nn.ModuleDict({b: linear(hidden, kv_heads * size) for b in _BRANCHES})
        self.values = nn.ModuleDict({b: linear(hidden, kv_heads * value_size) for b in _BRANCHES})
        self.gates = linear(hidden, heads * len(_BRANCHES))
        self.output = linear(heads * value_size, hidden)
        weights = torch.empty(block_size, kv_heads, device=device, dtype=dtype)
        self.key_weights, self.value_weights = nn.Parameter(weights), nn.Parameter(weights.clone())
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Lets compression start as the mean of each window."""
        for weights in (self.key_weights, self.value_weights):
            nn.init.constant_(weights, 1 / self.block_size)

    def extra_repr(self) -> str:
        names = "heads kv_heads block_size stride select_size select_count window seq_len_type"
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names.split())

    def forward(self, x: Tensor, lens: Tensor | Sequence[int] | None = None) -> Tensor:
        """Maps [T, hidden] to [T, hidden]. `lens` cuts the tokens into sequences.

        Without `lens`, `x` may be a batch of sequences, [B, T, hidden].
        """
        if x.ndim == 3 and lens is None:
            lengths = torch.full(x.shape[:1], x.shape[1])
            ends = (torch.arange(x.shape[0]) + 1) * lengths
            y = self.forward(x.flatten(0, 1), lengths if self.seq_len_type == "lengths" else ends)
            return y.view(x.shape)
        q, rows, gates = self._project(x)
        cut: dict[str, Any] = {"lens": as_tensor("lens", lens), "seq_len_type": self.seq_len_type}
        for name, weights in (("keys", self.key_weights), ("values", self.value_weights)):
            rows[f"compressed.{name}"] = ops.compress(
                rows[f"compress.{name}"],
                weights,
                block_size=self.block_size,
                stride=self.stride,
                **cut,
            )
        output: Tensor = self.output(self._attend(q, rows, gates, cut))
        return output

    def new_cache(
        self, sequences: int, pages: int, page_size: int = 64, dtype: torch.dtype | None = None
    ) -> PagedCache:
        """A cache for this layer alone. Its sequences share `pages` pages of `page_size` tokens."""
        if min(sequences, pages, page_size) < 1:
            raise Error(
                "expected 'sequences', 'pages' and 'page_size' to be at least 1, "
                f"but found {sequences}, {pages} and {page_size}"
            )
        weights = _local(self.key_weights)
        # A page of compressed rows holds the windows that begin in a page of tokens.
        rows = dict.fromkeys(_BRANCHES, page_size) | {"compressed": -(page_size // -self.stride)}
        pools = {
            f"{kind}.{name}": weights.new_zeros((pages, count, weights.shape[1], size), dtype=dtype)
            for kind, count in rows.items()
            for name, size in (("keys", self.size), ("values", self.value_size))
        }
        return PagedCache(pools, sequences, pages, page_size)

    @torch.no_grad()
    def decode(self, x: Tensor, cache: PagedCache, counts: Sequence[int] | None = None) -> Tensor:
        """Appends tokens to the sequences of `cache`, and gives what `forward` would for them.

        `x` is [T, hidden], and holds `counts[b]` tokens for each sequence b in turn; by default
        one for each. So a prompt goes in whole or in chunks. Without `counts`, `x` may be
        [B, T, hidden], with T tokens for each sequence.
        """
        if x.ndim == 3 and counts is None:
            return self.decode(x.flatten(0, 1), cache, [x.shape[1]] * len(x)).view(x.shape)
        counts = [1] * len(cache.lengths) if counts is None else [int(count) for count in counts]
        if len(counts) != len(cache.lengths) or min(counts) < 0 or sum(counts) != len(x):
            raise Error(
                f"expected 'counts' to share the {len(x)} tokens of 'x' among the "
                f"{len(cache.lengths)} sequences of 'cache', but found {counts}"
            )
        q, rows, gates = self._project(x)
        step = cache._plan(counts)
        dtype = cache.pools["window.keys"].dtype
        sequences = {"lens": step.lengths, "queries": counts, "pages": step.table}
        # Autocast would convert the pools whole.
        with torch.autocast("cpu", enabled=False):
            places = step.rows(step.sequences, step.positions, cache.page_size)
            for name, new in rows.items():
                cache.pools[name].flatten(0, 1)[places] = _local(new).to(dtype)
            self._compress_new_windows(cache.pools, step)
            cut = sequences | {"seq_len_type": "lengths"}
            mixed = self._attend(_local(q).to(dtype), cache.pools, _local(gates), cut)
        cache.lengths = step.lengths
        y: Tensor = self.output(mixed.to(q.dtype))
        return y

    def shard_heads(self, mesh: DeviceMesh) -> Self:
        """Makes the layer tensor-parallel: each rank of a 1-D mesh keeps a share of the heads.

        Its input and its output stay plain tensors, which are the same on every rank.
        """
        if self.kv_heads % mesh.size():
            raise Error(
                f"expected 'kv_heads' to be a multiple of the mesh's {mesh.size()} ranks, "
                f"but found {self.kv_heads}"
            )
        plan: dict[str, parallel.ParallelStyle] = {"output": parallel.RowwiseParallel()}
        for projection in ("query", "keys.*", "values.*", "gates"):
            plan[projection] = parallel.ColwiseParallel(use_local_output=False)
        parallel.parallelize_module(self, mesh, plan)
        for name in ("key_weights", "value_weights"):
            weights = getattr(self, name)
            shard = distribute_tensor(weights.detach(), mesh, [Shard(1)])
            setattr(self, name, nn.Parameter(shard, weights.requires_grad))
        return self

    def _project(self, x: Tensor) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        """The queries, each branch's keys and values, and the gates. All are [T, heads, ...]."""
        if x.ndim != 2 or x.shape[1] != self.hidden:
            raise Error(f"expected 'x' to be [T, {self.hidden}], but found {list(x.shape)}")
        rows = {}
        for branch in _BRANCHES:
            rows[f"{branch}.keys"] = self.keys[branch](x).unflatten(1, (-1, self.size))
            rows[f"{branch}.values"] = self.values[branch](x).unflatten(1, (-1, self.value_size))
        gates = torch.sigmoid(self.gates(x)).unflatten(1, (-1, len(_BRANCHES)))
        return self.query(x).unflatten(1, (-1, self.size)), rows, gates

    def _attend(
        self, q: Tensor, rows: Mapping[str, Tensor], gates: Tensor, cut: Mapping[str, Any]
    ) -> Tensor:
        """The gated sum of the branches. `cut` says which rows belong to which sequence."""

        def inputs(kind: str) -> tuple[Tensor, Tensor, Tensor]:
            return q, rows[f"{kind}.keys"], rows[f"{kind}.values"]

        shared: dict[str, Any] = {"scale": self.scale, **cut}
        compressed, _, blocks = ops.compress_attention(
            *inputs("compressed"),
            block_size=self.block_size,
            stride=self.stride,
            select_size=self.select_size,
            select_count=self.select_count,
            keep_first=self.keep_first,
            keep_last=self.keep_last,
            scores=self.scores,
            **shared,
        )
        selected, _ = ops.selected_attention(
            *inputs("selected"), blocks, select_size=self.select_size, **shared
        )
        window, _ = ops.window_attention(*inputs("window"), window=self.window, **shared)
        first, second, third = gates.split(1, dim=2)
        return torch.flatten(first * compressed + second * selected + third * window, 1)

    def _compress_new_windows(self, pools: Mapping[str, Tensor], step: Step) -> None:
        """The op sums a sequence's newest window. So each new one counts as a sequence's end."""
        starts = step.positions + 1 - self.block_size
        completes = (starts >= 0) & (starts % self.stride == 0)
        sequences, starts = step.sequences[completes], starts[completes]
        if not len(sequences):
            return
        slots = step.rows(sequences, starts // self.stride, pools["compressed.keys"].shape[1])
        for name, weights in (("keys", self.key_weights), ("values", self.value_weights)):
            tokens = pools[f"compress.{name}"]
            compress_with_cache_(
                tokens,
                _local(weights).to(tokens.dtype),
                pools[f"compressed.{name}"],
                slots,
                starts + self.block_size,
                step.table[sequences],
                block_size=self.block_size,
                stride=self.stride,
                seq_len_type="lengths",
            )
