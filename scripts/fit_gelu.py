#!/usr/bin/python3
"""Prints the coefficients that lib/Target/CPU/Kernels/GeluGrad.cpp holds.

That file explains the forms. Each fit minimises the largest error as a share of
what the contract allows, and prints that share.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Tail = Callable[[Array], Array]

ABSOLUTE_ERROR = 2.0**-19
# Half a unit in the last place, at its smallest. Rounding takes the other half.
F16_ERROR, BF16_ERROR = 2.0**-12, 2.0**-9
POWER = 8


def exact_tail(a: Array) -> Array:
    below = np.vectorize(math.erfc)(a / math.sqrt(2)) / 2
    return np.asarray(below - a * np.exp(-a * a / 2) / math.sqrt(2 * math.pi))


def tanh_tail(a: Array) -> Array:
    scale, cubic = math.sqrt(8 / math.pi), 0.044715
    sigmoid = 1 / (1 + np.exp(scale * (a + cubic * a**3)))
    growth = scale * (1 + 3 * cubic * a * a)
    return np.asarray(sigmoid * (1 - a * (1 - sigmoid) * growth))


def find_zero(function: Tail, low: float, high: float) -> float:
    """Bisects a function that is positive at `low` and negative at `high`."""
    for _ in range(60):
        middle = (low + high) / 2
        if function(np.array([middle]))[0] > 0:
            low = middle
        else:
            high = middle
    return low


def minimax(basis: Array, target: Array, allowed: Array) -> tuple[Array, float]:
    """Lawson's iteration: least squares, reweighted towards the worst points."""
    basis, target = basis / allowed[:, None], target / allowed
    norms, weights = np.abs(basis).max(axis=0), np.ones_like(target)
    for _ in range(300):
        root = np.sqrt(weights)
        scaled = np.linalg.lstsq(basis / norms * root[:, None], target * root, -1)[0]
        errors = np.abs(basis @ (scaled / norms) - target)
        weights = weights * errors / (weights * errors).sum() + 1e-18
    return scaled / norms, float(errors.max())


def describe(fit: Array, share: float) -> str:
    return "{" + ", ".join(f"{value:.9g}" for value in fit) + f"}} // {share:.2f}"


def fit_exp2(terms: int) -> str:
    """2^f = 1 + f * P(f)."""
    f = np.linspace(-0.5, 0.5, 1000)
    powers = np.vander(f, terms + 1)[:, :-1]
    return describe(*minimax(powers, 2**f - 1, 2**f * ABSOLUTE_ERROR))


def fit_mills_ratio(terms: int, pole: float) -> str:
    """Phi(-a) * exp(a^2 / 2) = 1/2 + u * P(u), where u = a / (a + pole)."""
    a = np.linspace(0, 13.3, 1500)
    gauss = np.exp(-a * a / 2)
    ratio = exact_tail(a) / gauss + a / math.sqrt(2 * math.pi)
    powers = np.vander(a / (a + pole), terms + 1)[:, :-1].astype(np.float64)
    allowed = np.minimum(ABSOLUTE_ERROR / gauss, 3e-5)
    return describe(*minimax(powers, ratio - 0.5, allowed))


def fit_power_form(tail: Tail, relative_error: float, terms: int, limit: float) -> str:
    """tail = (1/2 - slope * a) * (1 + a * P(a))^8, made to be 0 at `limit`."""
    slope = 0.5 / find_zero(tail, 0.5, 1.0)
    a = np.linspace(0.001, limit, 1500, endpoint=False)
    line = 0.5 - slope * a
    decay = tail(a) / line
    slack = decay * relative_error + ABSOLUTE_ERROR / np.abs(line)
    base = decay ** (1 / POWER)
    ramp = 1 - a / limit
    powers = np.vander(a, terms)[:, :-1] * ramp[:, None]
    factor, _ = minimax(powers, base - ramp, (decay + slack) ** (1 / POWER) - base)
    fit = np.convolve(np.append(factor, 1), [-1 / limit, 1])
    share = (np.abs(np.polyval(fit, a) ** POWER - decay) / slack).max()
    return f"{slope:.9g}, {limit}, {describe(fit[:-1], float(share))}"


def main() -> None:
    print("exp2:", fit_exp2(5))
    print("Mills ratio:", fit_mills_ratio(5, 3.0))
    print("f16, none:", fit_power_form(exact_tail, F16_ERROR, 6, 6.75))
    print("f16, tanh:", fit_power_form(tanh_tail, F16_ERROR, 7, 7.25))
    print("bf16, none:", fit_power_form(exact_tail, BF16_ERROR, 5, 6.5))
    print("bf16, tanh:", fit_power_form(tanh_tail, BF16_ERROR, 5, 7.25))


if __name__ == "__main__":
    main()
