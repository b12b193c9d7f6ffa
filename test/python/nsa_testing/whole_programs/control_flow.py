"""Calls, branches and loops, which pass one tensor under several names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .blocks import Block, Frame, Value, bound, declared, join, read, typed, types
from .builder import OPAQUE, Recipe
from .tensor_ops import TensorOps, written


class ControlFlow(TensorOps):
    def __init__(self, seed: int, recipe: Recipe) -> None:
        super().__init__(seed, recipe)
        self.functions: dict[str, Block] = {}

    def region(self, models: Sequence[Value] | None, arguments: Sequence[Value] = ()) -> Block:
        """A few ops that give tensors like `models`, or any."""
        with self.nested(arguments) as block:
            self.fill(self.dice.randint(0, 2))
            block.results = self.like(models) if models else self.several()
        return block

    def trips(self) -> Value:
        return self.index(self.dice.choice((0, 1, 2, 2, 3)))

    # Calls

    def emit_call(self, name: str, body: Block, operands: Sequence[Value]) -> list[Value]:
        operands = [*operands, *OPAQUE]
        text = f"func.call {name}({join(operands)}) "
        text += f": ({types(operands)}) -> ({types(body.results)})"
        return self.emit(text, body.results, lambda f: body.run({}, read(f, operands)))

    def call(self) -> list[Value]:
        """Calls a new function, or one that has other callers."""
        known = [name for name in self.functions if name.startswith("@f")]
        if known and self.chance(0.4):
            body = self.functions[name := self.dice.choice(known)]
            return self.emit_call(name, body, self.like(body.arguments[: -len(OPAQUE)]))
        operands = self.several()
        with self.nested(self.renamed(operands), isolated=True) as body:
            self.fill(self.dice.randint(0, 3))
            body.results = self.several()
        body.arguments = [*body.arguments, *OPAQUE]
        self.functions[name := f"@f{len(self.functions)}"] = body
        return self.emit_call(name, body, operands)

    def recurse(self) -> list[Value]:
        operands, depth = self.several(), self.counter()
        name = f"@recursive_{depth.name[1:]}"
        with self.nested([*self.renamed(operands), depth], isolated=True) as body:
            body.results = operands  # Only their types, for the inner call.
            self.fill(self.dice.randint(0, 1))
            goes_on = self.below(self.literal(0, "index"), depth)
            with self.nested() as deeper:
                inner = [*self.like(operands), self.offset(depth, -1)]
                deeper.tensors += self.emit_call(name, body, inner)
                self.fill(self.dice.randint(0, 1))
                deeper.results = self.like(operands)
            body.results = self.emit_if(goes_on, deeper, self.region(operands))
        body.arguments = [*body.arguments, *OPAQUE]
        self.functions[name] = body
        return self.emit_call(name, body, [*operands, self.index(self.dice.randint(0, 2))])

    # Structured control flow

    def emit_if(self, condition: Value, then: Block, otherwise: Block) -> list[Value]:
        return self.emit(
            f"scf.if {condition} -> ({types(then.results)}) {then.ending()} "
            f"else {otherwise.ending()}",
            then.results,
            lambda f: (then if f[condition.name] else otherwise).run(f),
        )

    def if_(self) -> list[Value]:
        condition, then = self.condition(), self.region(None)
        return self.emit_if(condition, then, self.region(then.results))

    def switch(self) -> list[Value]:
        key = self.dice.choice([*self.block.counters, self.index(self.dice.randint(0, 2))])
        default = self.region(None)
        cases = {number: self.region(default.results) for number in range(2)}
        text = f"scf.index_switch {key} -> {types(default.results)}\n"
        text += "".join(f"case {number} {case.ending()}\n" for number, case in cases.items())
        text += f"default {default.ending()}"
        return self.emit(text, default.results, lambda f: cases.get(f[key.name], default).run(f))

    def for_(self) -> list[Value]:
        firsts, counter, trips = self.several(), self.counter(), self.trips()
        zero, one = (self.literal(n, "index") for n in (0, 1))
        carried = self.renamed(firsts)
        body = self.region(firsts, [counter, *carried])

        def evaluate(frame: Frame) -> list[Any]:
            values = read(frame, firsts)
            for i in range(frame[trips.name]):
                values = body.run(frame, [i, *values])
            return values

        text = f"scf.for {counter} = {zero} to {trips} step {one} "
        text += f"iter_args({bound(carried, firsts)}) -> ({types(firsts)}) {body.ending()}"
        return self.emit(text, firsts, evaluate)

    def while_(self) -> list[Value]:
        """Both regions do work, and the first forwards other tensors than it takes."""
        trips, firsts = self.trips(), [self.literal(0, "index"), *self.several()]
        with self.nested(self.renamed(firsts)) as before:
            self.fill(self.dice.randint(0, 1))
            goes_on = self.below(before.arguments[0], trips)
            before.results = [before.arguments[0], *self.several()]
        with self.nested(self.renamed(before.results)) as after:
            self.fill(self.dice.randint(0, 2))
            after.results = [self.offset(after.arguments[0], 1), *self.like(firsts[1:])]

        def evaluate(frame: Frame) -> list[Any]:
            values = before.run(frame, read(frame, firsts))
            while frame[goes_on.name]:
                values = before.run(frame, after.run(frame, values))
            return values

        text = (
            f"scf.while ({bound(before.arguments, firsts)}) "
            f": ({types(firsts)}) -> ({types(before.results)}) "
            f"{before.ending(f'scf.condition({goes_on})')} do {{\n"
            f"^bb0({declared(after.arguments)}):{after.ending()[1:]}"
        )
        return self.emit(text, before.results, evaluate)[1:]

    def execute_region(self, make: Callable[[], list[Value]] | None = None) -> list[Value]:
        with self.nested() as body:
            body.takes_labels = True
            if not make:
                self.fill(self.dice.randint(0, 2))
            body.results = make() if make else self.several()
        text = f"scf.execute_region -> ({types(body.results)}) {body.ending()}"
        return self.emit(text, body.results, body.run)

    def forall(self) -> list[Value]:
        """Each thread replaces one row of two results. The last rows may stay."""
        x = self.tensor(lambda x: x.is_matrix)
        firsts, counter = [x, x if self.chance(0.5) else self.like([x])[0]], self.counter()
        shared, columns = self.renamed(firsts), x.shape[1]
        rows = min(max(1, x.shape[0] - self.dice.randint(0, 1)), 4)
        row, count = self.static((1, columns)), self.index(rows)

        def place(i: Value) -> str:
            return f"[{i}, 0] [1, {columns}] [1, 1]"

        def take_row(source: Value, i: Value) -> Value:
            text = f"tensor.extract_slice {source}{place(i)} : {source.type} to {row.type}"
            return self.op(text, row, lambda x, i: x[i : i + 1], source, i)

        with self.nested([counter]) as body:
            last = self.literal(rows - 1, "index")
            text = f"arith.subi {last}, {counter} : index"
            opposite = self.op(text, counter, lambda a, b: a - b, last, counter)
            body.tensors += [take_row(shared[0], counter), take_row(self.like([x])[0], opposite)]
            self.fill(self.dice.randint(0, 2))
            body.results = self.like([row, row])

        def evaluate(frame: Frame) -> list[Any]:
            results = read(frame, firsts)
            frame.update(zip(map(str, shared), results, strict=True))
            for i in range(rows):
                pairs = zip(results, body.run(frame, [i]), strict=True)
                results = [written(result, i, new[0]) for result, new in pairs]
            return results

        inserts = "".join(
            f"    tensor.parallel_insert_slice {new} into {out}{place(counter)} "
            f": {new.type} into {out.type}\n"
            for new, out in zip(body.results, shared, strict=True)
        )
        text = (
            f"scf.forall ({counter}) in ({count}) shared_outs({bound(shared, firsts)}) "
            f"-> ({types(firsts)}) {{\n{body}  scf.forall.in_parallel {{\n{inserts}  }}\n}}"
        )
        return self.emit(text, firsts, evaluate)

    # Branches between blocks

    def diamond(self) -> list[Value]:
        if not self.block.takes_labels:
            return self.execute_region(self.diamond)
        condition, label = self.condition(), f"^{next(self.names)[1:]}"
        passed = self.several(), self.several()
        left = self.region(None, self.renamed(passed[0]))
        right = self.region(left.results, self.renamed(passed[1]))
        results = self.renamed(left.results)
        self.block.lines.append(
            f"cf.cond_br {condition}, {label}_left({typed(passed[0])}), "
            f"{label}_right({typed(passed[1])})"
        )
        for side, block in ("left", left), ("right", right):
            self.block.lines.append(
                f"{label}_{side}({declared(block.arguments)}):\n"
                f"{block}  cf.br {label}_join({typed(block.results)})"
            )
        self.block.lines.append(f"{label}_join({declared(results)}):")

        def evaluate(frame: Frame) -> list[Any]:
            side = 0 if frame[condition.name] else 1
            return (left, right)[side].run(frame, read(frame, passed[side]))

        self.bind(results, evaluate)
        return results

    def block_loop(self) -> list[Value]:
        if not self.block.takes_labels:
            return self.execute_region(self.block_loop)
        trips, label = self.trips(), f"^{next(self.names)[1:]}"
        firsts = [self.literal(0, "index"), *self.several()]
        with self.nested(self.renamed(firsts)) as body:
            self.fill(self.dice.randint(1, 2))
            body.results = [self.offset(body.arguments[0], 1), *self.like(firsts[1:])]
            goes_on, leaving = self.below(body.results[0], trips), self.several()
        results = self.renamed(leaving)
        self.block.lines.append(
            f"cf.br {label}_body({typed(firsts)})\n"
            f"{label}_body({declared(body.arguments)}):\n"
            f"{body}  cf.cond_br {goes_on}, {label}_body({typed(body.results)}), "
            f"{label}_exit({typed(leaving)})\n"
            f"{label}_exit({declared(results)}):"
        )

        def evaluate(frame: Frame) -> list[Any]:
            values = body.run(frame, read(frame, firsts))
            while frame[goes_on.name]:
                values = body.run(frame, values)
            return read(frame, leaving)

        self.bind(results, evaluate)
        return results
