"""A case: the body of a function, its inputs, and its results or the error that it must give."""

from __future__ import annotations

import enum
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from string import Template

import numpy as np

from ..tensors import ALL_TYPES, BF16, F32, I1, Array, ElementType, Tensor, tensor_type

INDEX = ElementType("index", "i8")
LARGEST, LOWEST = 2**63 - 1, -(2**63)

# Plain NumPy floats mean f32. A `Tensor` gives any other float type.
_ELEMENTS = {np.dtype(e.storage): e for e in ALL_TYPES if e != BF16} | {np.dtype("f8"): F32}


class Mode(enum.Enum):
    """How much the compiler knows."""

    STATIC = "static"  # The types state every size.
    SPECIALISED = "specialised"  # The types have `?`, and nsa-run knows the inputs' shapes.
    CONSTANT = "constant"  # The same, and the integer scalars are constants.
    DYNAMIC = "dynamic"  # The types have `?`, and nsa-run has --dynamic.
    ASCEND = "ascend"  # As STATIC, on the stand-in.

    @property
    def flags(self) -> tuple[str, ...]:
        return {"dynamic": ("--dynamic",), "ascend": ("--target=ascend910b",)}.get(self.value, ())


ANY_TYPES = (Mode.STATIC, Mode.SPECIALISED, Mode.DYNAMIC)
RUN_TIME_SIZES = (Mode.SPECIALISED, Mode.CONSTANT, Mode.DYNAMIC)


@dataclass(frozen=True)
class Value:
    """An argument or a result."""

    tensor: Tensor
    is_scalar: bool = False
    static_axes: tuple[int, ...] = ()

    def type(self, mode: Mode) -> str:
        if self.is_scalar:
            return self.tensor.element.name
        if mode in (Mode.STATIC, Mode.ASCEND):
            return self.tensor.type
        sizes = [n if i in self.static_axes else "?" for i, n in enumerate(self.tensor.shape)]
        return tensor_type(sizes, self.tensor.element)


def as_value(given: object) -> Value:
    """A Python int is an index, a NumPy scalar a scalar, and an array a tensor."""
    if isinstance(given, Value):
        return given
    if isinstance(given, Tensor):
        return Value(given)
    if isinstance(given, int):
        return scalar(I1 if isinstance(given, bool) else INDEX, given)
    array = np.asarray(given)
    return Value(Tensor.of(_ELEMENTS[array.dtype], array), not isinstance(given, np.ndarray))


def scalar(element: ElementType, number: object) -> Value:
    return Value(Tensor.of(element, number), is_scalar=True)


def fixed(given: object, *axes: int) -> Value:
    """A tensor whose type states the sizes of `axes` in every mode; with no axes, all sizes."""
    value = as_value(given)
    return replace(value, static_axes=axes or tuple(range(len(value.tensor.shape))))


def floats(*shape: int, seed: int = 0) -> Array:
    """Multiples of 1/8, whose sums and products are exact in f32."""
    return integers(*shape, seed=seed, bound=32) / 8


def integers(*shape: int, seed: int = 0, bound: int = 100) -> Array:
    rng = np.random.default_rng(zlib.crc32(repr((shape, seed)).encode()))
    return np.array(rng.integers(-bound, bound, shape), np.int32)


def unknown(rank: int) -> Array:
    """Stands for the f32 result of a case that must fail."""
    return np.zeros((0,) * rank)


@dataclass(frozen=True)
class Case:
    """The name starts with the op under test.

    In `body`, `$x` is the type of the input or result `%x`. `%x_dim0` is a size of the input `%x`,
    and `%c0` an index constant. With `shown`, the case must fail at the op, and the message must
    have each of these numbers; a tuple among them lists alternatives.
    """

    name: str
    body: str
    inputs: Mapping[str, Value]
    results: Mapping[str, Value]
    modes: tuple[Mode, ...] = ANY_TYPES
    shown: tuple[int | tuple[int, ...], ...] | None = None
    tolerance: float = 1e-5  # 0 compares bits.
    blobs: Mapping[str, str] = field(default_factory=dict)

    @property
    def op(self) -> str:
        return self.name.split()[0]

    @property
    def must_fail(self) -> bool:
        return self.shown is not None

    def but(self, **changes: object) -> Case:
        return replace(self, **changes)

    def with_inputs(self, label: str, **inputs: object) -> Case:
        changed = {name: as_value(given) for name, given in inputs.items()}
        return self.but(name=f"{self.name} {label}", inputs={**self.inputs, **changed})

    def failing(self, *shown: int | tuple[int, ...]) -> Case:
        known = Mode.CONSTANT if self.constants(Mode.CONSTANT) else Mode.SPECIALISED
        return self.but(shown=shown, modes=(Mode.DYNAMIC, known))

    def constants(self, mode: Mode) -> dict[str, Value]:
        return {
            name: value
            for name, value in self.inputs.items()
            if mode == Mode.CONSTANT and value.is_scalar and not value.tensor.element.is_float
        }

    def arguments(self, mode: Mode) -> dict[str, Value]:
        constants = self.constants(mode)
        return {name: value for name, value in self.inputs.items() if name not in constants}

    def function(self, symbol: str, mode: Mode) -> str:
        types = {name: value.type(mode) for name, value in {**self.inputs, **self.results}.items()}
        lines = [
            f"%{name} = arith.constant {int(value.tensor.stored)} : {types[name]}"
            for name, value in self.constants(mode).items()
        ]
        dims = sorted(set(re.findall(r"%(\w+)_dim(\d)", self.body)))
        numbers = {*re.findall(r"%c(\d+)\b", self.body), *(axis for _, axis in dims)}
        lines += [f"%c{n} = arith.constant {n} : index" for n in sorted(numbers)]
        lines += [f"%{x}_dim{n} = tensor.dim %{x}, %c{n} : {types[x]}" for x, n in dims]
        lines.append(Template(self.body).substitute(types))
        arguments = ", ".join(f"%{name}: {types[name]}" for name in self.arguments(mode))
        results = ", ".join(types[name] for name in self.results)
        lines.append(f"return {', '.join(f'%{name}' for name in self.results)} : {results}")
        return f"func.func {symbol}({arguments}) -> ({results}) {{\n" + "\n".join(lines) + "\n}\n"


def case(name: str, body: str, inputs: Mapping[str, object], **results: object) -> Case:
    return Case(
        name,
        body,
        {key: as_value(given) for key, given in inputs.items()},
        {key: as_value(given) for key, given in results.items()},
    )
