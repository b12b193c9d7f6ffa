"""Random programs about sizes, each with an interpreter of its shapes.

A value is a matrix's shape, an integer or a truth. The interpreter follows the ops'
definitions and knows nothing of our rules. A program is drawn to suit one input, its witness.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass, field

MATRIX = "tensor<?x?xf32>"
LIST = "tensor<?xi64>"
CUBE = "tensor<?x?x?xf32>"
NAMES = ("A", "B", "C", "D", "E", "F")
LARGEST = 600


class Failure(Exception):
    """The program must stop with an error."""


class TooLarge(Exception):
    """The run would take too much memory to be worth making."""


def need(condition):
    if not condition:
        raise Failure


def wrap(value):
    return (value + 2**63) % 2**64 - 2**63


def matrix(rows, columns):
    need(rows >= 0 and columns >= 0)
    if max(rows, columns) > LARGEST:
        raise TooLarge
    return rows, columns


def broadcast(a, b):
    need(all(x == y or 1 in (x, y) for x, y in zip(a, b, strict=True)))
    return tuple(y if x == 1 else x for x, y in zip(a, b, strict=True))


def same(a, b):
    need(a == b)
    return a


def divide(a, b):
    """Rounds towards zero."""
    return abs(a) // b * (1 if a >= 0 else -1)


def windows(length, block, stride):
    return max((length - block) // stride + 1, 0)


ARITHMETIC = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "minsi": min,
    "maxsi": max,
    "minui": lambda a, b: min(a % 2**64, b % 2**64),
}
DIVISIONS = {
    "divsi": divide,
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "remsi": lambda a, b: a - b * divide(a, b),
    "divui": lambda a, b: a % 2**64 // b,
    "remui": lambda a, b: a % 2**64 % b,
}
COMPARISONS = {
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "slt": lambda a, b: a < b,
    "sle": lambda a, b: a <= b,
    "sge": lambda a, b: a >= b,
    "ult": lambda a, b: a % 2**64 < b % 2**64,
}


@dataclass
class Input:
    sizes: list[int]
    """The rows and columns of three matrices."""
    lengths: list[int]
    flag: bool


@dataclass
class Block:
    """Statements, and the values that they may use, with the witness's for each."""

    values: dict
    lines: list[str] = field(default_factory=list)
    steps: list[Callable] = field(default_factory=list)
    may_fail: bool = False
    """Whether the witness passes it by."""

    def run(self, values):
        for step in self.steps:
            step(values)


class SizeProgram:
    def __init__(self, seed: int, name: str = "main", length: int = 14) -> None:
        self.random = random.Random(seed)
        self.name, self.count, self.callees = name, 0, []
        choices = self.random.sample([0, 1, 1, 2, 3, 4, 6, 8, 12], 3)
        sizes = self.random.choices(choices, k=6)
        self.witness = Input(sizes, self.cut(max(sizes[0::2])), self.random.random() < 0.5)
        self.declare()
        self.body = Block(self.bind(self.witness))
        self.fill(self.body, length, depth=0)
        fresh = [name for name in self.body.values if name[1:].isdigit()]
        self.results = fresh[-2:] + self.random.sample(fresh, min(len(fresh), 6))

    def cut(self, total):
        ends = sorted(self.random.randint(0, total) for _ in range(self.random.randint(0, 3)))
        return [end - begin for begin, end in zip([0, *ends], ends, strict=False)]

    def declare(self):
        """Names, formulas and assumptions, all of which the witness meets."""
        values = dict(zip(NAMES, self.witness.sizes, strict=True))
        self.entries = list(NAMES)
        for place in range(2, 6):
            a, b = self.random.choices(NAMES[:2], k=2)
            formulas = [a, f"{a} * {b}", f"{a} // 2", f"({a} - 3) % 4", f"2 * {a}", "_", "_"]
            formula = self.random.choice([*formulas, str(values[NAMES[place]])])
            if formula == "_" or eval(formula, {}, values) == values[NAMES[place]]:
                self.entries[place] = formula
        candidates = ["A <= 8", "B >= 1", "A % 2 == 0", "A != B", "A * B < 40", "B > A - 2"]
        drawn = self.random.sample(candidates, self.random.randint(0, 2))
        self.assumptions = [text for text in drawn if eval(text, {}, values)]

    def bind(self, given: Input) -> dict:
        values = dict(zip(NAMES, given.sizes, strict=True))
        need(all(eval(text, {}, values) for text in self.assumptions))
        for entry, size in zip(self.entries, given.sizes, strict=True):
            need(entry == "_" or eval(entry, {}, values) == size)
        shapes = {f"%m{i}": tuple(given.sizes[2 * i : 2 * i + 2]) for i in range(3)}
        return shapes | {"%lens": given.lengths, "%flag": given.flag}

    def run(self, given: Input) -> list:
        values = self.bind(given)
        self.body.run(values)
        return [values[name] for name in self.results]

    def vary(self) -> Input:
        """An input near the witness."""
        sizes = self.witness.sizes
        if self.random.random() < 0.7:
            other = {size: self.random.choice([size, size, 0, 1, 2 * size, 5]) for size in sizes}
            sizes = [other[size] for size in sizes]
        else:
            sizes = [self.random.choice([size] * 5 + [0, 1, size + 1]) for size in sizes]
        lengths = self.cut(self.random.choice([min(sizes[0::2]), max(sizes[0::2])]))
        if lengths and self.random.random() < 0.1:
            lengths[0] = -1
        return Input(sizes, lengths, self.random.random() < 0.5)

    # Drawing statements.

    def fill(self, block, length, depth):
        plain = [self.size, self.size, self.arithmetic, self.compare, self.create, self.unary]
        plain += [self.binary, self.binary, self.binary, self.compress, self.choose]
        nested = [self.branch, self.loop, self.call] if depth < 2 else []
        goal = len(block.steps) + length
        for _ in range(20 * length):
            if len(block.steps) >= goal:
                break
            self.random.choice(plain + nested)(block, depth)

    def pick(self, block, kind):
        names = [name for name, value in block.values.items() if type(value) is kind]
        return self.random.choice(names + names[-3:]) if names else self.constant(block, 2)

    def constant(self, block, value):
        return self.add(block, f"$ = arith.constant {value} : index", lambda: value)

    def add(self, block, text, compute, *operands):
        """In `text`, $ is the result and the start of any temporary's name."""
        return self.add_step(block, text, lambda values: compute(*(values[o] for o in operands)))

    def add_step(self, block, text, compute):
        try:
            value = compute(dict(block.values))
        except TooLarge:
            return None
        except Failure:
            if not block.may_fail or self.random.random() < 0.7:
                return None
            value = (2, 3)
        self.count += 1
        name = f"%{self.count}"
        block.values[name] = value
        block.lines.append(text.replace("$_", f"%t{self.count}_").replace("$", name))
        block.steps.append(lambda values: values.__setitem__(name, compute(values)))
        return name

    def size(self, block, depth=0):
        x, dim = self.pick(block, tuple), self.random.randrange(2)
        return self.add(block, f"$ = tensor.dim {x}, %c{dim} : {MATRIX}", lambda s: s[dim], x)

    def arithmetic(self, block, depth):
        a = self.pick(block, int)
        op, compute = self.random.choice([*ARITHMETIC.items(), *DIVISIONS.items()])
        if op in DIVISIONS:
            b = self.constant(block, self.random.choice([1, 2, 3, 4]))
        elif self.random.random() < 0.5:
            b = self.constant(block, self.random.choice([-3, 0, 1, 2, 5, 2**62, 2**63 - 1]))
        else:
            b = self.pick(block, int)
        self.add(block, f"$ = arith.{op} {a}, {b} : index", lambda *v: wrap(compute(*v)), a, b)

    def compare(self, block, depth):
        predicate, compute = self.random.choice(list(COMPARISONS.items()))
        a, b = self.pick(block, int), self.random.choice([self.size(block), self.pick(block, int)])
        self.add(block, f"$ = arith.cmpi {predicate}, {a}, {b} : index", compute, a, b)

    def create(self, block, depth):
        a, b = self.pick(block, int), self.pick(block, int)
        self.add(block, f"$ = tensor.splat %zero[{a}, {b}] : {MATRIX}", matrix, a, b)

    def choose(self, block, depth):
        kind = self.random.choice([tuple, int])
        c, a, b = self.pick(block, bool), self.pick(block, kind), self.pick(block, kind)
        text = f"$ = arith.select {c}, {a}, {b} : {MATRIX if kind is tuple else 'index'}"
        self.add(block, text, lambda c, a, b: a if c else b, c, a, b)

    def unary(self, block, depth):
        x, n = self.pick(block, tuple), self.pick(block, int)
        columns = f"$_c = tensor.dim {x}, %c1 : {MATRIX}\n"

        def cut(shape, rows):
            need(0 <= rows <= shape[0])
            return rows, shape[1]

        def pad(shape, rows):
            need(0 <= rows < 2**62)
            return matrix(shape[0] + rows, shape[1] + 1)

        def halve(shape, _):
            need(shape[0] * shape[1] % 2 == 0)
            return matrix(shape[0] * shape[1] // 2, 2)

        text, compute = self.random.choice(
            [
                (
                    f"{columns}$ = tensor.extract_slice {x}[0, 0] [{n}, $_c] [1, 1]"
                    f" : {MATRIX} to {MATRIX}",
                    cut,
                ),
                (
                    f"$ = tensor.pad {x} low[{n}, 0] high[0, 1] {{\n^bb0($_i: index, $_j: index):\n"
                    f"tensor.yield %zero : f32\n}} : {MATRIX} to {MATRIX}",
                    pad,
                ),
                (
                    f"$_f = tensor.collapse_shape {x} [[0, 1]] : {MATRIX} into tensor<?xf32>\n"
                    "$_n = tensor.dim $_f, %c0 : tensor<?xf32>\n"
                    "$_h = arith.divui $_n, %c2 : index\n"
                    "$ = tensor.expand_shape $_f [[0, 1]] output_shape [$_h, %c2]"
                    f" : tensor<?xf32> into {MATRIX}",
                    halve,
                ),
                (
                    f"$ = tosa.transpose {x} {{perms = array<i32: 1, 0>}} : ({MATRIX}) -> {MATRIX}",
                    lambda shape, _: shape[::-1],
                ),
            ]
        )
        self.add(block, text, compute, x, n)

    def binary(self, block, depth):
        a, b = self.pick(block, tuple), self.pick(block, tuple)
        types = f"({MATRIX}, {MATRIX}) -> {MATRIX}"
        text, compute = self.random.choice(
            [
                (f"$ = nsa.gelu_grad_v2 {a}, {b} : {types}", broadcast),
                (f"$ = arith.addf {a}, {b} : {MATRIX}", same),
                (
                    f"$ = tensor.concat dim(0) {a}, {b} : {types}",
                    lambda a, b: matrix(a[0] + b[0], same(a[1], b[1])),
                ),
                (
                    f"$_r = tensor.dim {a}, %c0 : {MATRIX}\n"
                    f"$_z = tensor.splat %zero[$_r] : tensor<?xf32>\n"
                    f"$_v = tensor.collapse_shape {b} [[0, 1]] : {MATRIX} into tensor<?xf32>\n"
                    f"$_p = linalg.matvec ins({a}, $_v : {MATRIX}, tensor<?xf32>)"
                    " outs($_z : tensor<?xf32>) -> tensor<?xf32>\n"
                    "$ = tensor.expand_shape $_p [[0, 1]] output_shape [$_r, %c1]"
                    f" : tensor<?xf32> into {MATRIX}",
                    lambda a, b: (a[0], 1) if same(a[1], b[0] * b[1]) >= 0 else None,
                ),
            ]
        )
        self.add(block, text, compute, a, b)

    def compress(self, block, depth):
        x, w = self.pick(block, tuple), self.pick(block, tuple)
        size, stride = max(block.values[w][0], 1), self.random.choice([1, 2, 3])
        is_ragged = self.random.random() < 0.7

        def compute(x, w, lengths):
            need(w == (size, x[1]))
            lengths = lengths if is_ragged else [x[0]]
            need(min(lengths, default=0) >= 0 and sum(lengths) <= x[0])
            return sum(windows(length, size, stride) for length in lengths), x[1]

        text = (
            f"$_t = tensor.dim {x}, %c0 : {MATRIX}\n$_n = tensor.dim {x}, %c1 : {MATRIX}\n"
            f"$_x = tensor.expand_shape {x} [[0], [1, 2]] output_shape [$_t, $_n, %c1]"
            f" : {MATRIX} into {CUBE}\n"
            f"$_y = nsa.compress $_x, {w}{', %lens' * is_ragged} block_size({size})"
            f" stride({stride}) seq_len_type(lengths)"
            f" : ({CUBE}, {MATRIX}{f', {LIST}' * is_ragged}) -> {CUBE}\n"
            f"$ = tensor.collapse_shape $_y [[0], [1, 2]] : {CUBE} into {MATRIX}"
        )
        self.add(block, text, compute, x, w, "%lens")

    def draw_block(self, values, may_fail, depth):
        """A block, its text, and the matrix that it gives."""
        inner = Block(dict(values), may_fail=may_fail)
        self.fill(inner, self.random.randint(1, 4), depth + 1)
        return inner, "\n".join(inner.lines), self.pick(inner, tuple)

    def branch(self, block, depth):
        c = self.pick(block, bool)
        sides = [
            self.draw_block(block.values, block.may_fail or block.values[c] != taken, depth)
            for taken in (True, False)
        ]

        def compute(values):
            inner, _, result = sides[not values[c]]
            inner.run(values)
            return values[result]

        then, otherwise = (f"{{\n{text}\nscf.yield {y} : {MATRIX}\n}}" for _, text, y in sides)
        self.add_step(block, f"$ = scf.if {c} -> {MATRIX} {then} else {otherwise}", compute)

    def loop(self, block, depth):
        trips, first = self.size(block), self.pick(block, tuple)
        self.count += 1
        position, carried = f"%i{self.count}", f"%x{self.count}"
        inner, text, last = self.draw_block(
            block.values | {position: 0, carried: block.values[first]},
            block.may_fail or block.values[trips] == 0,
            depth,
        )

        def compute(values):
            values[carried] = values[first]
            for trip in range(values[trips]):
                values[position] = trip
                inner.run(values)
                values[carried] = values[last]
            return values[carried]

        head = f"$ = scf.for {position} = %c0 to {trips} step %c1 iter_args({carried} = {first})"
        self.add_step(
            block, f"{head} -> {MATRIX} {{\n{text}\nscf.yield {last} : {MATRIX}\n}}", compute
        )

    def call(self, block, depth):
        a, b = self.pick(block, tuple), self.pick(block, tuple)
        passed = {"%m0": a, "%m1": b, "%lens": "%lens", "%flag": "%flag"}
        if not self.callees or self.random.random() < 0.6:
            arguments = {name: block.values[value] for name, value in passed.items()}
            self.callees.append(self.draw_block(arguments, block.may_fail, depth))
        number = self.random.randrange(len(self.callees))
        inner, _, result = self.callees[number]

        def compute(values):
            own = {name: values[value] for name, value in passed.items()}
            inner.run(own)
            return own[result]

        text = (
            f"$ = func.call @{self.name}_{number}({a}, {b}, %lens, %flag)"
            f" : ({MATRIX}, {MATRIX}, {LIST}, i1) -> {MATRIX}"
        )
        self.add_step(block, text, compute)

    def __str__(self) -> str:
        start = "%zero = arith.constant 0.0 : f32\n" + "".join(
            f"%c{i} = arith.constant {i} : index\n" for i in range(3)
        )
        spelling = {tuple: MATRIX, int: "index", bool: "i8"}
        kinds = [type(self.body.values[name]) for name in self.results]
        types = ", ".join(spelling[kind] for kind in kinds)
        # NumPy 1 cannot take a truth through DLPack.
        returned = [f"%b{i}" if kinds[i] is bool else name for i, name in enumerate(self.results)]
        widened = "".join(
            f"{byte} = arith.extui {name} : i1 to i8\n"
            for byte, name in zip(returned, self.results, strict=True)
            if byte != name
        )
        matrices = ", ".join(
            f'%m{i}: {MATRIX} {{nsa.sizes = "{", ".join(self.entries[2 * i : 2 * i + 2])}"}}'
            for i in range(3)
        )
        assumed = ", ".join(f'"{text}"' for text in self.assumptions)
        body = "\n".join(self.body.lines)
        text = (
            f"func.func @{self.name}({matrices}, %lens: {LIST}, %byte: i8) -> ({types})\n"
            f"attributes {{nsa.assume = [{assumed}]}} {{\n"
            f"{start}%flag = arith.trunci %byte : i8 to i1\n{body}\n"
            f"{widened}return {', '.join(returned)} : {types}\n}}\n"
        )
        for number, (_, body, result) in enumerate(self.callees):
            text += (
                f"func.func private @{self.name}_{number}(%m0: {MATRIX}, %m1: {MATRIX},"
                f" %lens: {LIST}, %flag: i1) -> {MATRIX} {{\n"
                f"{start}{body}\nreturn {result} : {MATRIX}\n}}\n"
            )
        return text
