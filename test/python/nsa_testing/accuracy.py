"""The contract's accuracy bound."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .tensors import F16, I32, Array, ElementType, Tensor, tensor_type


def _report(wrong: Array, actual: Array, expected: Array) -> None:
    if wrong.any():
        index = tuple(int(i) for i in np.argwhere(np.atleast_1d(wrong))[0])
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} elements are wrong; at {index} found "
            f"{np.atleast_1d(actual)[index]!r}, "
            f"expected {np.atleast_1d(expected)[index]!r}"
        )


def _check_type(actual: Tensor, expected: str) -> None:
    if actual.type != expected:
        raise AssertionError(f"found {actual.type}, expected {expected}")


@dataclass(frozen=True)
class Bits:
    """A result that must match bit for bit."""

    nearest: Tensor

    def check(self, actual: Tensor) -> None:
        _check_type(actual, self.nearest.type)
        bits = f"u{actual.element.size}"
        wrong = actual.stored.view(bits) != self.nearest.stored.view(bits)
        _report(np.asarray(wrong), actual.values, self.nearest.values)


@dataclass(frozen=True)
class Rounded:
    """A result within one ulp, plus 2^-18 of `scale`, of `exact`."""

    element: ElementType
    exact: Array
    scale: Array

    @property
    def nearest(self) -> Tensor:
        return Tensor.of(self.element, self.exact)

    @property
    def bound(self) -> Array:
        finite = np.where(np.isfinite(self.exact), self.exact, 0)
        return self.element.ulp(finite) + self.scale * 2.0**-18

    def check(self, actual: Tensor) -> None:
        element, exact, found, bound = self.element, self.exact, actual.values, self.bound
        _check_type(actual, tensor_type(exact.shape, element))
        finite = np.isfinite(exact)
        with np.errstate(invalid="ignore"):
            close = np.abs(found - exact) <= bound
            overflowed = (found == np.copysign(np.inf, exact)) & (
                np.abs(exact) + bound > element.largest
            )
            flushed = (found == 0) & (np.abs(exact) - bound < element.smallest_normal)
        same = (found == exact) | (np.isnan(found) & np.isnan(exact))
        right = same | finite & (close | overflowed | flushed & (element != F16))
        # A sum of no terms has no rounding error to excuse.
        right &= (self.scale != 0) | same
        _report(np.asarray(~right), found, exact)


@dataclass(frozen=True)
class Near:
    """A result within `bound` of `exact`, and equal to it where that is not finite."""

    element: ElementType
    exact: Array
    bound: float

    @property
    def nearest(self) -> Tensor:
        return Tensor.of(self.element, self.exact)

    def check(self, actual: Tensor) -> None:
        exact, found = self.exact, actual.values
        _check_type(actual, tensor_type(exact.shape, self.element))
        right = np.isclose(found, exact, rtol=0, atol=self.bound, equal_nan=True)
        _report(np.asarray(~right), found, exact)


@dataclass(frozen=True)
class Chosen:
    """Lists of blocks like `best`, in which ranks within a share `tie` may change places.

    A rank is a score, +inf for a block that is always chosen, or -inf for no candidate.
    """

    best: Array
    ranks: Array
    tie: float

    @property
    def nearest(self) -> Tensor:
        return Tensor.of(I32, self.best)

    def _allows(self, found: Array, best: Array, ranks: Array) -> bool:
        count = int((best >= 0).sum())
        listed = found[:count].tolist()
        if (found[count:] != -1).any() or listed != sorted(set(listed) & set(range(len(ranks)))):
            return False
        lost = ranks[np.setdiff1d(best[:count], listed)].max()
        taken = ranks[np.setdiff1d(listed, best[:count])].min()
        return bool(np.isfinite([lost, taken]).all() and lost - taken < self.tie * lost)

    def check(self, actual: Tensor) -> None:
        _check_type(actual, self.nearest.type)
        found = actual.values
        wrong = np.asarray((found != self.best).any(axis=2))
        for index in map(tuple, np.argwhere(wrong)):
            wrong[index] = not self._allows(found[index], self.best[index], self.ranks[index])
        _report(wrong, found, self.best)


Expectation = Bits | Rounded | Near | Chosen
