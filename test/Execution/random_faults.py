# RUN: %python %s
"""Upstream ops with random sizes, offsets, strides and steps give NumPy's result, or a located
error where their definition is broken."""

import contextlib
import random

from nsa_testing.campaign import run_campaign
from nsa_testing.thinning import thinned
from nsa_testing.upstream_ops import sized
from nsa_testing.upstream_ops.case import LARGEST, LOWEST, RUN_TIME_SIZES
from nsa_testing.upstream_ops.harness import check

VALID_IN_A_SEED, FAULTY_IN_A_SEED = 12, 8
EXTREMES = (LARGEST, LARGEST - 1, LOWEST, LOWEST + 1, 2**62, 2**62 + 1, -(2**62), 2**32, 2**61)


class Draw(random.Random):
    """Each of `MAKERS` draws valid numbers, and then spoils a few."""

    def shape(self, rank=None):
        sizes = (0, 1, 1, 2, 3, 3, 4, 5, 7, 9, 17)
        return tuple(self.choice(sizes) for _ in range(rank or self.randint(1, 3)))

    def near(self, number):
        return number + self.choice((-2, -1, 1, 2)) if self.random() < 0.1 else number

    def spoil(self, numbers):
        return [self.choice(EXTREMES) if self.random() < 0.04 else self.near(n) for n in numbers]

    def spoil_shape(self, shape):
        return tuple(max(self.near(size), 0) for size in shape)

    def indices(self, shape):
        return self.spoil(self.randrange(size or 1) for size in shape)

    def slice(self, shape):
        axes = []
        for extent in shape:
            offset, stride = self.randint(0, extent), self.choice((1, 1, 2, 3, -1, -2))
            most = len(range(offset, extent if stride > 0 else -1, stride)) * (offset < extent)
            axes.append((offset, self.choice((most, self.randint(0, most))), stride))
        return list(zip(*axes, strict=True))

    def extract_slice(self):
        shape = self.shape()
        return sized.extract_slice(shape, *map(self.spoil, self.slice(shape)))

    def insert_slice(self):
        shape = self.shape()
        numbers = self.slice(shape)
        source, in_parallel = self.spoil_shape(numbers[1]), self.random() < 0.3
        return sized.insert_slice(source, shape, *map(self.spoil, numbers), in_parallel)

    def element(self):
        shape = self.shape()
        return self.choice((sized.extract, sized.insert))(shape, self.indices(shape))

    def filled(self):
        op = self.choice(("tensor.empty", "tensor.splat", "tensor.generate"))
        return sized.filled(op, self.spoil(self.shape()))

    def pad(self):
        shape = self.shape()
        low, high = (self.spoil(self.randint(0, 3) for _ in shape) for _ in range(2))
        return sized.pad(shape, low, high)

    def concat(self):
        shape = self.shape()
        axis = self.randrange(len(shape))
        parts = [shape[:axis] + self.shape(1) + shape[axis + 1 :] for _ in range(3)]
        return sized.concat(axis, *map(self.spoil_shape, parts))

    def reshape(self):
        a, b, c = self.shape(3)
        if self.random() < 0.5:
            return sized.expand_shape(a * b * c, self.spoil([a, b, c]))
        return sized.reshape((a, b * c), self.spoil([c, a * b]))

    def rows(self):
        shape = self.shape(2)
        rows = self.spoil(self.sample(range(shape[0]), self.randint(0, shape[0])))
        if self.random() < 0.5:
            return sized.gather(shape, rows)
        return sized.scatter(self.spoil_shape((len(rows), shape[1])), shape, rows)

    def relayout(self):
        shape, tile = self.shape(2), self.randint(1, 5)
        tiled, (tile,) = (
            self.spoil_shape((shape[0], -(-shape[1] // tile), tile)),
            self.spoil([tile]),
        )
        if self.random() < 0.5:
            return sized.pack(shape, tile, tiled, pads=self.random() < 0.7)
        return sized.unpack(tiled, tile, shape)

    def strided_read(self):
        shape = self.shape(1)
        (offset,), (count,), (stride,) = self.slice(shape)
        return sized.strided_read(*self.spoil_shape((*shape, count)), stride, self.near(offset))

    def window(self):
        width, count, stride, dilation = (self.randint(1, 4) for _ in range(4))
        size = (count - 1) * stride + (width - 1) * dilation + 1
        return sized.window(*self.spoil_shape((size, width, count)), stride, dilation)

    def loop(self):
        low = self.choice((0, 0, 3, -5, LOWEST, LARGEST - 16))
        high = max(low + self.randint(-2, 16), LOWEST)
        op = self.choice(("scf.for", "scf.forall", "scf.parallel"))
        return sized.loop(op, low, high, *self.spoil([self.randint(0, 5)]))

    MAKERS = (
        *(extract_slice, insert_slice) * 2,
        *(element, filled, pad, concat, reshape, rows, relayout, strided_read, window, loop),
    )


def find_faults(seed):
    draw, valid, faulty = Draw(seed), [], []
    while len(valid) < VALID_IN_A_SEED or len(faulty) < FAULTY_IN_A_SEED:
        with contextlib.suppress(sized.Undefined):
            built = draw.choice(Draw.MAKERS)(draw).but(modes=RUN_TIME_SIZES)
            (faulty if built.must_fail else valid).append(built)
    mode = RUN_TIME_SIZES[seed % len(RUN_TIME_SIZES)]
    return check(valid[:VALID_IN_A_SEED] + faulty[:FAULTY_IN_A_SEED], [mode])


run_campaign(__doc__, find_faults, seeds=thinned(3, 6))
