"""The attention workloads of bench/scaling.py, each made in any size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .growing_modules import Module, Workload, spell_function

HEADS, SIZE, LISTED = 4, 16, 4
STRIDE, BLOCK, SELECT, PAGE = 16, 32, 32, 16
LENGTHS = "seq_len_type(lengths)"
WINDOWS = f"block_size({BLOCK}) stride({STRIDE}) {LENGTHS}"
CLAUSES = {
    "compress": WINDOWS,
    "compress_with_cache": WINDOWS,
    "compress_attention": f"{WINDOWS} select_size({SELECT}) select_count({LISTED})",
    "compress_attention_grad": WINDOWS,
    "selected_attention": f"select_size({SELECT}) {LENGTHS}",
    "window_attention": f"window(64) {LENGTHS}",
}
ROWS, MATRIX, BLOCKS = "tensor<?x?x?xf16>", "tensor<?x?xf32>", "tensor<?x?x?xi32>"


class _Main:
    """Builds a `@main` whose sizes are all dynamic."""

    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self.inputs: dict[str, str | NDArray[np.int32]] = {}
        self.body: list[str] = []

    def _name(self, type_: str) -> str:
        self.types[name := f"%v{len(self.types)}"] = type_
        return name

    def floats(self, *shape: int) -> str:
        name = self._name(f"tensor<{'?x' * len(shape)}f16>")
        self.inputs[name] = "".join(f"{size}x" for size in shape) + "f16=random"
        return name

    def integers(self, values: Sequence[int] | NDArray[np.int64]) -> str:
        name = self._name(f"tensor<{'?x' * np.ndim(values)}i32>")
        self.inputs[name] = np.asarray(values, np.int32)
        return name

    def op(
        self, name: str, operands: Sequence[str], results: Sequence[str], **named: str
    ) -> list[str]:
        names = [self._name(type_) for type_ in results]
        types = ", ".join(self.types[operand] for operand in (*operands, *named.values()))
        keywords = "".join(f" {keyword}({operand})" for keyword, operand in named.items())
        clauses = CLAUSES.get(name) or CLAUSES[name.removesuffix("_grad")]
        self.body.append(
            f"{', '.join(names)} = nsa.{name} {', '.join(operands)}{keywords} {clauses} "
            f": ({types}) -> ({', '.join(results)})"
        )
        return names

    def attend(self, branch: str, *operands: str, **named: str) -> list[str]:
        results = [ROWS, MATRIX] + [BLOCKS] * (branch == "compress")
        return self.op(f"{branch}_attention", operands, results, **named)

    def train(self, branch: str, q: str, k: str, *rest: str) -> list[str]:
        """The gradients by `q`, `k` and `v`, and then any blocks."""
        out, lse, *blocks = self.attend(branch, q, k, k, *rest)
        operands = [q, q, k, k, out, lse, *rest]
        return self.op(f"{branch}_attention_grad", operands, [ROWS] * 3) + blocks

    def train_layer(self, q: str, k: str, w: str, lens: str) -> list[str]:
        """Gives the gradients of each branch by `q` and `k`."""
        (kc,) = self.op("compress", [k, w, lens], [ROWS])
        dq, dkc, _, blocks = self.train("compress", q, kc, lens)
        dk, _ = self.op("compress_grad", [dkc, k, w, lens], [ROWS, self.types[w]])
        selected = self.train("selected", q, k, blocks, lens)
        return [dq, dk, *selected[:2], *self.train("window", q, k, lens)[:2]]

    def tokens(self, count: int) -> tuple[str, str, str]:
        """`q`, `k` and the weights of a window."""
        return self.floats(count, HEADS, SIZE), self.floats(count, 1, SIZE), self.floats(BLOCK, 1)

    def module(self, results: Sequence[str]) -> Module:
        arguments = {name: self.types[name] for name in self.inputs}
        text = spell_function("@main", arguments, self.body, {r: self.types[r] for r in results})
        return Module(text, list(self.inputs.values()), dynamic=True)


def tokens(count: int) -> Module:
    """One sequence trains the two branches whose work is linear in its length."""
    main = _Main()
    (q, k, _), lens = main.tokens(count), main.integers([count])
    own = np.arange(count)[:, None, None] // SELECT
    blocks = main.integers(own * np.arange(LISTED) // (LISTED - 1))
    return main.module(
        [*main.train("selected", q, k, blocks, lens), *main.train("window", q, k, lens)]
    )


def _training(lengths: Sequence[int]) -> Module:
    main = _Main()
    return main.module(main.train_layer(*main.tokens(sum(lengths)), main.integers(lengths)))


def _decoding(sequences: int, pages: int) -> Module:
    """One step, in which each sequence of that many pages completes a window."""
    main = _Main()
    table = np.random.default_rng(0).permutation(sequences * pages).reshape(sequences, pages)
    lens, ones = (main.integers([count] * sequences) for count in (pages * PAGE, 1))
    q, w = main.floats(sequences, HEADS, SIZE), main.floats(BLOCK, 1)
    pool, cache = (main.floats(table.size, PAGE, 1, SIZE) for _ in range(2))
    slots, paged = main.integers(table[:, 0] * PAGE), main.integers(table)
    operands = [pool, w, cache, slots, lens]
    (cache,) = main.op("compress_with_cache", operands, [main.types[cache]], pages=paged)
    out, _, blocks = main.attend("compress", q, cache, cache, lens, queries=ones, pages=paged)
    selected, _ = main.attend("selected", q, pool, pool, blocks, lens, queries=ones, pages=paged)
    window, _ = main.attend("window", q, pool, pool, lens, queries=ones, pages=paged)
    return main.module([out, selected, window])


def layers(count: int) -> Module:
    """Each trains all three branches, on the gradients of the one before."""
    main = _Main()
    (q, k, _), lens, results = main.tokens(80), main.integers([48, 32]), []
    for _ in range(count):
        *others, q, k = main.train_layer(q, k, main.floats(BLOCK, 1), lens)
        results += others
    return main.module([*results, q, k])


def attention_calls(count: int) -> Module:
    """No two have an argument in common."""
    main, results = _Main(), []
    for _ in range(count):
        q, k, _ = main.tokens(8)
        results += main.attend("window", q, k, k, main.integers([5, 3]))
    return main.module(results)


ATTENTION_WORKLOADS = {
    "layers": Workload(layers, 4, "layers"),
    "attention_calls": Workload(attention_calls, 20, "calls"),
    "tokens": Workload(tokens, 20_000, "tokens", grows_data=True),
    # Each query of the first branch sees all windows before it.
    "tokens_ranked": Workload(
        lambda count: _training([count]), 4000, "tokens", grows_data=True, work_exponent=2
    ),
    "sequences": Workload(
        lambda n: _training([33, 1, 0, 2] * (n // 4)), 4000, "sequences", grows_data=True
    ),
    "decoded_sequences": Workload(lambda n: _decoding(n, 2), 10_000, "sequences", grows_data=True),
    "pages": Workload(lambda pages: _decoding(4, pages), 10_000, "pages", grows_data=True),
}
