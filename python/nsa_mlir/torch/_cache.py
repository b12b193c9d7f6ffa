"""The keys and values that a layer keeps between the steps of decoding."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .._error import Error


@dataclass(frozen=True)
class Step:
    """Where the new tokens of one call lie. Each list has an entry for each of them."""

    lengths: list[int]
    """Those of all sequences, with their new tokens."""
    table: Tensor
    sequences: Tensor
    positions: Tensor

    def rows(self, sequences: Tensor, positions: Tensor, page_size: int) -> Tensor:
        """The places of these sequences' rows in a flattened pool."""
        return self.table[sequences, positions // page_size] * page_size + positions % page_size


class PagedCache:
    """Pools of pages that several sequences share. `NativeSparseAttention.new_cache` makes one.

    A sequence takes pages as it grows. One page table serves all pools.

    Attributes:
        pools: The keys and the values of each branch, and the compressed ones, by name. Each is
            [pages, rows of a page, key heads, size].
        lengths: The tokens that each sequence has.
    """

    def __init__(
        self, pools: dict[str, Tensor], sequences: int, pages: int, page_size: int
    ) -> None:
        self.pools = pools
        self.lengths = [0] * sequences
        self.page_size = page_size
        self._pages: list[list[int]] = [[] for _ in range(sequences)]
        self._free = list(reversed(range(pages)))

    def release(self, sequence: int) -> None:
        """Empties a sequence, and lets any other have its pages."""
        self._free += self._pages[sequence]
        self._pages[sequence], self.lengths[sequence] = [], 0

    def _plan(self, counts: Sequence[int]) -> Step:
        """Takes the pages for `counts` more tokens. The lengths stay until the step has run."""
        lengths = [length + count for length, count in zip(self.lengths, counts, strict=True)]
        missing = [
            max(-(length // -self.page_size) - len(pages), 0)
            for length, pages in zip(lengths, self._pages, strict=True)
        ]
        if sum(missing) > len(self._free):
            raise Error(
                f"the new tokens need {sum(missing)} more pages, but 'cache' has {len(self._free)}"
            )
        for pages, count in zip(self._pages, missing, strict=True):
            pages += [self._free.pop() for _ in range(count)]
        columns = max(map(len, self._pages))
        table = [pages + [-1] * (columns - len(pages)) for pages in self._pages]
        positions = [torch.arange(*span) for span in zip(self.lengths, lengths, strict=True)]
        sequences = torch.repeat_interleave(torch.tensor(counts))
        return Step(lengths, torch.tensor(table, dtype=torch.long), sequences, torch.cat(positions))
