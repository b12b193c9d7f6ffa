# RUN: %python %s
"""nsa.compress_grad on the CPU."""

import unittest

import numpy as np
from nsa_testing.cases import compress_case, compress_grad_cases, gradient_case
from nsa_testing.ops import Compress, CompressGrad
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import BF16, F16, F32, I64, Tensor
from nsa_testing.thinning import sample
from nsa_testing.tools import check_program, run_program


class CompressGradTest(unittest.TestCase):
    def test_specialised(self):
        check_program(Program(compress_grad_cases()), Typing.UNRANKED)

    def test_dynamic(self):
        check_program(Program(sample(compress_grad_cases(), 4)), Typing.DYNAMIC)

    def test_each_result_alone(self):
        """Only both results together come from one pass over the tokens."""
        for kept, typing in ((0, Typing.STATIC), (1, Typing.MIXED)):
            program = Program(sample(compress_grad_cases(), 6, first=kept))
            program.outputs = program.outputs[kept::2]
            check_program(program, typing)

    def test_finite_differences_of_the_compiled_forward_op(self):
        """The loss sum(dy * y) is linear in x and in w, so any step is exact."""
        rng = np.random.default_rng(0)
        x, w = Tensor.normal(rng, F32, (11, 2, 2)), Tensor.normal(rng, F32, (3, 2))
        dy, lens = Tensor.normal(rng, F32, (3, 2, 2)), Tensor.of(I64, [6, 1, 3])

        def stepped(tensor):
            for step in np.eye(tensor.stored.size):
                yield Tensor.of(F32, tensor.values + step.reshape(tensor.shape))

        forward = Compress(3, 2, "lengths")
        program = Program()
        program.add(CompressGrad(3, 2, "lengths"), dy, x, w, lens)
        program.add(forward, x, w, lens)
        for other_x in stepped(x):
            program.add(forward, other_x, w, lens)
        for other_w in stepped(w):
            program.add(forward, x, other_w, lens)
        dx, dw, y, *others = run_program(program, Typing.DYNAMIC)
        np.testing.assert_allclose(
            np.concatenate([dx.values.ravel(), dw.values.ravel()]),
            [(dy.values * (other.values - y.values)).sum() for other in others],
            atol=1e-5,
        )

    def test_tokens_in_no_window_get_zero_in_dirty_memory(self):
        rng = np.random.default_rng(0)
        forward = compress_case(rng, Compress(4, 2, "lengths"), F32, (10, 2, 3), [5, 3])
        program = Program([gradient_case(rng, forward)])
        for typing in (Typing.STATIC, Typing.DYNAMIC):
            dx, _ = check_program(program, typing)
            np.testing.assert_array_equal(dx.values[4:], 0)

    def test_long_sums_keep_their_accuracy(self):
        """Equal terms make the errors of a running f32 sum add up."""
        program = Program()
        for element, tokens, size, block in (
            (F32, 16_384, 128, 2),  # dw sums two million terms.
            (F32, 200_000, 1, 2),
            (F32, 3, 300_001, 2),
            (F32, 6_000, 1, 3_000),  # A token lies in up to 3,000 windows.
            (BF16, 16_384, 48, 2),
        ):
            shapes = (tokens - block + 1, 1, size), (tokens, 1, size), (block, 1)
            operands = [Tensor.of(element, np.full(shape, 0.3)) for shape in shapes]
            program.add(CompressGrad(block, 1), *operands)
        for typing in (Typing.STATIC, Typing.DYNAMIC):
            check_program(program, typing)

    def test_infinite_gradient_stays_in_its_window(self):
        rng = np.random.default_rng(0)
        dy = rng.standard_normal((4, 2, 5))
        dy[1, 0, 2] = np.inf
        x, w = Tensor.normal(rng, F32, (17, 2, 5)), Tensor.normal(rng, F32, (5, 2))
        operands = [Tensor.of(F32, dy), x, w, Tensor.of(I64, [9, 17])]
        check_program(Program([(CompressGrad(5, 3), operands)]), Typing.STATIC)

    def test_infinite_token_reaches_only_its_own_weights(self):
        """The first and last tokens of a sequence lie in fewer windows than the others."""
        rng = np.random.default_rng(0)
        program = Program()
        for token in (0, 4, 14, 15, 16, 20, 29):
            x = rng.standard_normal((31, 2, 20))
            x[token, 1, 17] = np.inf
            dy, w = Tensor.normal(rng, F32, (6, 2, 20)), Tensor.normal(rng, F32, (8, 2))
            program.add(CompressGrad(8, 3), dy, Tensor.of(F32, x), w, Tensor.of(I64, [15, 31]))
        check_program(program, Typing.DYNAMIC)

    def test_many_overlaps(self):
        """Eight windows to a token are the most that one pass takes."""
        rng = np.random.default_rng(0)
        forward = [
            compress_case(rng, Compress(block, 2), F16, (90, 2, 37), [40, 15, 16, 17])
            for block in (15, 16, 17)
        ]
        check_program(Program(gradient_case(rng, case) for case in forward), Typing.MIXED)

    def test_results_that_bypass_the_cache(self):
        rng = np.random.default_rng(0)
        for element, size, typing in ((BF16, 112, Typing.DYNAMIC), (F16, 80, Typing.STATIC)):
            shape = (2**23 // size + 9, 1, size)
            forward = compress_case(rng, Compress(24, 16), element, shape, [30_001, 23, 44_000])
            check_program(Program([gradient_case(rng, forward)]), typing)

    def test_thousands_of_short_sequences(self):
        rng = np.random.default_rng(0)
        lengths = rng.integers(0, 9, 3000).tolist()
        forward = compress_case(rng, Compress(4, 2), BF16, (25_000, 1, 5), lengths)
        check_program(Program([gradient_case(rng, forward)]), Typing.STATIC)


unittest.main()
