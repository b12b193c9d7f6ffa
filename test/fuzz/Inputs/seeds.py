"""Writes each fuzzer's first inputs into a folder of DIRECTORY.

Usage: seeds.py DIRECTORY
"""

import io
import sys
from pathlib import Path

import numpy as np


def npy(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


MATRIX = np.arange(6).reshape(2, 3)
SEEDS = {
    "npy": [
        npy(MATRIX.astype("<f4"), (1, 0)),
        npy(np.asfortranarray(MATRIX.astype(">i8")), (2, 0)),
        npy(MATRIX.astype("u2").view("V2"), (3, 0)),
        npy(np.array(True), (1, 0)),
        npy(np.zeros((0, 3), "f2"), (1, 0)),
        npy(np.zeros(2, "i4,f8"), (1, 0)),
    ],
    "inline-value": [
        b"2x3xf32=1,2,3,4,5,6",
        b"tensor<2x2xbf16> = [[1e-3, -inf], [nan, 3e38]]",
        b"3xf16=random",
        b"2xi1=true,0",
        b"ui64=18446744073709551615",
        b"0x4xindex=",
    ],
    "formula": [
        b"T, 64 * N;T <= 8192",
        b"_, (T + 15) // 16;T % 64 == 0",
        b"M, max(T - M, 0) * -N % 7;1 <= M * N < T // N",
        b"T * T * T, min(T, N, 3);T != N",
    ],
    "pass-options": [
        b"nsa-refine-arguments{function=main types=tensor<1x8xf32>,tensor<4x8xf32>}",
        b"nsa-refine-arguments{types={tensor<*xf32>, tensor<?x8xf32, [1, 2]>}}",
        b"nsa-set-target{soc=Ascend910B3}",
        b"nsa-infer-shapes{keep-signatures max-specializations=2}",
        b"nsa-solve-sizes{keep-signatures}",
        b"convert-nsa-to-linalg{runtime-checks=false}",
        b"nsa-to-llvm-pipeline{cpu=x86-64-v3}",
        b"nsa-to-ascend-pipeline{soc=ascend950}",
    ],
}

for fuzzer, seeds in SEEDS.items():
    directory = Path(sys.argv[1], fuzzer)
    directory.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (directory / f"seed{number}").write_bytes(seed)
