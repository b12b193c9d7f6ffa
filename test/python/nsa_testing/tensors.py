"""Element types and tensors, bf16 included, on plain NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class ElementType:
    """An MLIR element type, and the NumPy type that stores it."""

    name: str
    storage: str
    fraction_bits: int = 0
    max_exponent: int = 0

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.fraction_bits > 0

    @property
    def size(self) -> int:
        return np.dtype(self.storage).itemsize

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.max_exponent)

    @property
    def largest(self) -> float:
        return (2 - 2.0**-self.fraction_bits) * 2.0**self.max_exponent

    def ulp(self, values: Array) -> Array:
        """The spacing of this float type at each of the finite `values`."""
        _, exponent = np.frexp(np.maximum(np.abs(values), self.smallest_normal))
        return np.asarray(np.ldexp(1.0, exponent - 1 - self.fraction_bits))

    def encode(self, values: ArrayLike) -> Array:
        """Rounds once, to nearest even, into the storage type."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self.name != "bf16":
                return np.array(values, dtype=self.storage, order="C")
            wide = np.asarray(values, dtype=np.float64)
            step = self.ulp(np.where(np.isfinite(wide), wide, 1))
            single = np.array(np.rint(wide / step) * step, dtype=np.float32)
        return np.array(single.view(np.uint32) >> 16, dtype=np.uint16, order="C")

    def decode(self, stored: Array) -> Array:
        """The exact values: float64 for a float type."""
        if self.name == "bf16":
            stored = np.array(stored.astype(np.uint32) << 16, np.uint32).view("f4")
        with np.errstate(invalid="ignore"):
            return stored.astype(np.float64) if self.is_float else stored


F16 = ElementType("f16", "f2", 10, 15)
BF16 = ElementType("bf16", "u2", 7, 127)
F32 = ElementType("f32", "f4", 23, 127)
F64 = ElementType("f64", "f8", 52, 1023)
I1 = ElementType("i1", "?")
I8 = ElementType("i8", "i1")
UI8 = ElementType("ui8", "u1")
I16 = ElementType("i16", "i2")
I32 = ElementType("i32", "i4")
I64 = ElementType("i64", "i8")

FLOATS = (F16, BF16, F32)
ALL_TYPES = (*FLOATS, F64, I1, I8, UI8, I16, I32, I64)


def tensor_type(sizes: Sequence[int | str] | None, element: object) -> str:
    """The MLIR type with these sizes, each a number or "?"; unranked for None."""
    prefix = "*x" if sizes is None else "".join(f"{size}x" for size in sizes)
    return f"tensor<{prefix}{element}>"


@dataclass(frozen=True, eq=False)
class Tensor:
    """Stored bits and the element type that gives them their meaning."""

    element: ElementType
    stored: Array

    @staticmethod
    def of(element: ElementType, values: ArrayLike) -> Tensor:
        return Tensor(element, element.encode(values))

    @staticmethod
    def normal(rng: np.random.Generator, element: ElementType, shape: Shape) -> Tensor:
        return Tensor.of(element, rng.standard_normal(shape))

    @staticmethod
    def random_bits(rng: np.random.Generator, element: ElementType, shape: Shape) -> Tensor:
        """Any bit pattern, so floats include subnormals and signalling NaNs."""
        count = int(np.prod(shape)) * element.size
        data = rng.integers(0, 2 if element == I1 else 256, count, dtype=np.uint8)
        return Tensor(element, data.view(element.storage).reshape(shape))

    @staticmethod
    def load(path: Path, element: ElementType) -> Tensor:
        array = np.load(path)
        expected = np.dtype("V2" if element == BF16 else element.storage)
        if array.dtype != expected:
            raise AssertionError(f"{path} holds {array.dtype}, not {element}")
        return Tensor(element, array.view(element.storage))

    def save(self, path: Path) -> None:
        np.save(path, self.stored.view("V2") if self.element == BF16 else self.stored)

    @property
    def shape(self) -> Shape:
        return self.stored.shape

    @property
    def values(self) -> Array:
        return self.element.decode(self.stored)

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.element)

    def same_bits(self, other: Tensor) -> bool:
        return self.type == other.type and self.stored.tobytes() == other.stored.tobytes()

    def literal(self) -> str:
        """The value as an MLIR `dense` attribute, without its type."""
        if self.stored.size == 0:
            return "dense<>"
        if self.element.is_float:
            return f'dense<"0x{self.stored.tobytes().hex()}">'
        return f"dense<{str(self.stored.tolist()).lower()}>"
