# RUN: %python %s
"""What stands between a model's products: softmax, norms, row reductions and transposition."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from nsa_testing.machines import check_machines
from nsa_testing.selection import Checks
from nsa_testing.tensors import BF16, F32, F64, I8, I64, ElementType, Tensor, tensor_type
from nsa_testing.tools import nsa_run

RNG = np.random.default_rng(0)
EPSILON = 2.0**-23
ALL, ROW = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (i)>"


@dataclass(frozen=True)
class Case:
    """`body` makes `%y`, of type `!y`, from `%x`, of type `!x`.

    `%empty` is a tensor of type `!y`, whose sizes are those of `%x` along `axes`.
    `allowed` is the largest error; NaN and infinities must be met exactly.
    """

    name: str
    body: str
    axes: tuple
    x: Tensor
    exact: Callable
    allowed: Callable = lambda _: 0
    result: ElementType | None = None

    def function(self, name, dynamic):
        """Gives its text, and the types of `%x` and `%y`."""
        sizes = ["?" if dynamic else size for size in self.x.shape]
        x = tensor_type(sizes, self.x.element)
        y = tensor_type([sizes[axis] for axis in self.axes], self.result or self.x.element)
        dims = "".join(
            f"%c{axis} = arith.constant {axis} : index\n%d{axis} = tensor.dim %x, %c{axis} : !x\n"
            for axis in range(len(sizes))
        )
        unknown = ", ".join(f"%d{axis}" for axis in self.axes if dynamic)
        text = f"""func.func private @{name}(%x: !x) -> !y {{
            {dims}%empty = tensor.empty({unknown}) : !y
            {self.body}
            return %y : !y
        }}\n"""
        return text.replace("!x", x).replace("!y", y), x, y

    def check(self, found):
        with np.errstate(invalid="ignore"):
            exact, allowed = self.exact(self.x.values), self.allowed(self.x.values)
            label = f"{self.name} of {self.x.type}"
            assert found.shape == exact.shape, f"{label}: the shape is {found.shape}"
            close = np.isfinite(exact) & (abs(found.values - exact) <= allowed)
        np.testing.assert_array_equal(found.values[~close], exact[~close], label)


def run(cases, *flags):
    """Checks `cases` as one module, under guard pages, and gives their results."""
    names, arguments, calls, results = {}, [], "", []
    for i, case in enumerate(cases):
        text, x, y = case.function("NAME", "--dynamic" in flags)
        name = names.setdefault(text, f"{case.name}{i}")
        arguments.append(f"%x{i}: {x}")
        results.append(y)
        calls += f"%y{i} = call @{name}(%x{i}) : ({x}) -> {y}\n"
    module = "".join(text.replace("NAME", name) for text, name in names.items())
    module += f"""func.func @main({", ".join(arguments)}) -> ({", ".join(results)}) {{
        {calls}return {", ".join(f"%y{i}" for i in range(len(cases)))} : {", ".join(results)}
    }}"""
    elements = [case.result or case.x.element for case in cases]
    found = nsa_run(module, [case.x for case in cases], elements, *flags)
    for case, result in zip(cases, found, strict=True):
        case.check(result)
    return found


def normal(*shape, element=F32):
    return Tensor.normal(RNG, element, shape)


def reduce(x, axis, start, step, element=F32):
    """The body of a case. `step` makes `%new` from `%old` and `%term`."""
    return f"""%start = arith.constant {start} : {element}
        %filled = linalg.fill ins(%start : {element}) outs(%empty : !y) -> !y
        %y = linalg.reduce ins(%x : !x) outs(%filled : !y) dimensions = [{axis}]
            (%term: {x.element}, %old: {element}) {{
          {step}
          linalg.yield %new : {element}
        }}"""


def row_maximum(x, op="maximumf", reference=np.maximum):
    body = reduce(x, 1, "0xFF800000", f"%new = arith.{op} %old, %term : f32")
    return Case(op, body, (0,), x, lambda x: reference.reduce(x, 1, initial=-np.inf))


def sum_along(axis, x):
    body = reduce(x, axis, "1.5", "%new = arith.addf %old, %term : f32")

    def allowed(x):
        return EPSILON * (2 + np.sqrt(x.shape[axis])) * (1.5 + abs(x).sum(axis))

    return Case("sum", body, (1 - axis,), x, lambda x: 1.5 + x.sum(axis), allowed)


def fast_f64_sum(x):
    step = """%wide = arith.extf %term fastmath<reassoc,afn> : f32 to f64
        %new = arith.addf %old, %wide fastmath<reassoc,afn> : f64"""

    def allowed(x):
        return 2.0**-53 * x.shape[1] * abs(x).sum(1)

    body = reduce(x, 1, "0.0", step, F64)
    return Case("fast_sum", body, (0,), x, lambda x: x.sum(1), allowed, F64)


def softmax(axis, x):
    def exact(x):
        powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
        return powers / powers.sum(axis, keepdims=True)

    body = f"%y = linalg.softmax dimension({axis}) ins(%x : !x) outs(%empty : !y) -> !y"
    return Case("softmax", body, (0, 1), x, exact, lambda x: 1e-5 * exact(x) + 1e-30)


def rms_norm(x):
    def exact(x):
        return x / np.sqrt((x * x).sum(1, keepdims=True) / max(x.shape[1], 1) + 1e-6)

    body = f"""%zero = arith.constant 0.0 : f32
        %tiny = arith.constant 1.0e-6 : f32
        %columns = arith.index_cast %d1 : index to i64
        %count = arith.sitofp %columns : i64 to f32
        %rows = tensor.empty(%d0) : tensor<?xf32>
        %zeros = linalg.fill ins(%zero : f32) outs(%rows : tensor<?xf32>) -> tensor<?xf32>
        %squares = linalg.generic
            {{indexing_maps = [{ALL}, {ROW}], iterator_types = ["parallel", "reduction"]}}
            ins(%x : !x) outs(%zeros : tensor<?xf32>) {{
        ^bb0(%value: f32, %old: f32):
          %square = arith.mulf %value, %value : f32
          %new = arith.addf %old, %square : f32
          linalg.yield %new : f32
        }} -> tensor<?xf32>
        %y = linalg.generic
            {{indexing_maps = [{ALL}, {ROW}, {ALL}], iterator_types = ["parallel", "parallel"]}}
            ins(%x, %squares : !x, tensor<?xf32>) outs(%empty : !y) {{
        ^bb0(%value: f32, %total: f32, %unused: f32):
          %mean = arith.divf %total, %count : f32
          %safe = arith.addf %mean, %tiny : f32
          %factor = math.rsqrt %safe : f32
          %scaled = arith.mulf %value, %factor : f32
          linalg.yield %scaled : f32
        }} -> !y"""
    return Case("rms_norm", body, (0, 1), x, exact, lambda x: 1e-5 * abs(exact(x)))


def transposition(x, *axes):
    body = f"%y = linalg.transpose ins(%x : !x) outs(%empty : !y) permutation = {list(axes)}"
    return Case("transposition", body, axes, x, lambda x: x.transpose(axes))


def each_kind(x):
    return [row_maximum(x), sum_along(0, x), sum_along(1, x), softmax(1, x), rms_norm(x)]


def special_values():
    """Row i has its one NaN, infinity or large value in column i, so every lane meets it."""
    x = np.tile(RNG.standard_normal((77, 77)) - 9, (4, 1))
    for block, value in enumerate((np.nan, np.inf, -np.inf, 3000)):
        np.fill_diagonal(x[77 * block : 77 * (block + 1)], value)
    x = Tensor.of(F32, np.vstack([x, np.full(77, -np.inf)]))
    return [row_maximum(x), row_maximum(x, "maxnumf", np.fmax), sum_along(1, x), softmax(1, x)]


def fast_sums():
    """In f32, the first would overflow and the second lose its small terms."""
    uneven = RNG.standard_normal((3, 1001)) * 10.0 ** RNG.integers(-6, 6, (3, 1001))
    return [fast_f64_sum(Tensor.of(F32, x)) for x in (np.full((2, 64), 1e37), uneven)]


def transpositions():
    return [
        *(transposition(normal(67, 131, element=e), 1, 0) for e in (F32, BF16, F64)),
        transposition(Tensor.random_bits(RNG, I8, (33, 70)), 1, 0),
        transposition(normal(19, 3, 21), 1, 0, 2),
        transposition(normal(19, 3, 21), 2, 1, 0),
        transposition(normal(3, 19, 21), 0, 2, 1),
    ]


checks = Checks(__doc__)


@checks.test
def static():
    x = normal(37, 203)
    run([*each_kind(x), *each_kind(normal(5, 3)), softmax(0, x), *transpositions()])


@checks.test
def dynamic():
    shapes = [(0, 9), (9, 0), (1, 1), (70, 131), *((3, n) for n in (2, 7, 8, 9, 31, 32, 33, 65))]
    inputs = [normal(*shape) for shape in shapes]
    cases = [c for x in inputs for c in (*each_kind(x), softmax(0, x), transposition(x, 1, 0))]
    run(cases + transpositions(), "--dynamic")


@checks.test
def nan_and_infinities():
    run(special_values())
    run(special_values(), "--dynamic")


@checks.test
def fast_math_keeps_a_sum_in_f64():
    run(fast_sums())
    run(fast_sums(), "--dynamic")


@checks.test
def strided_slice_of_a_filled_diagonal():
    """A view that skips columns must not be taken for a dense buffer."""
    module = """!t = tensor<?x?xf32>
    func.func @main(%x: !t, %value: tensor<f32>, %three: index, %two: index, %one: index) -> !t {
      %view = tensor.extract_slice %x[0, 0] [%three, %two] [1, 2] : !t to !t
      %filled = nsa.fill_diagonal_v2 %view, %value : (!t, tensor<f32>) -> !t
      %column = tensor.extract_slice %filled[0, 0] [%three, %one] [1, 1] : !t to !t
      return %column : !t
    }"""
    inputs = [Tensor.of(F32, np.arange(1, 10).reshape(3, 3)), Tensor.of(F32, 0)]
    inputs += [Tensor.of(I64, size) for size in (3, 2, 1)]
    for flags in ((), ("--dynamic",)):
        (column,) = nsa_run(module, inputs, [F32], *flags)
        np.testing.assert_array_equal(column.values, [[0], [4], [7]])


LARGE = normal(401, 523)
THREADED = [*each_kind(LARGE), transposition(LARGE, 1, 0), sum_along(1, normal(2, 300_001))]
check_machines(checks, "reductions", partial(run, THREADED), threads=17)
checks.finish()
