# RUN: %python %s
"""Every form of a contraction agrees with NumPy's einsum in f64."""

import platform
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from nsa_testing.machines import check_machines
from nsa_testing.selection import Checks
from nsa_testing.tensors import BF16, F16, F32, F64, I8, I32, ElementType, Tensor, tensor_type
from nsa_testing.tools import nsa_run

PLAIN, TRANSPOSED_B, TRANSPOSED_A = "mk,kn->mn", "mk,nk->mn", "km,kn->mn"
ACTIVATIONS = {
    "math.tanh %biased": np.tanh,
    "arith.maximumf %biased, %zero": lambda x: np.maximum(x, 0),
}
TANH, RELU = ACTIVATIONS


def indexing_maps(loops, operands):
    maps = (f"affine_map<({', '.join(loops)}) -> ({', '.join(dims)})>" for dims in operands)
    return f"indexing_maps = [{', '.join(maps)}]"


def iterator_types(loops, kept):
    kinds = ('"parallel"' if loop in kept else '"reduction"' for loop in loops)
    return f"iterator_types = [{', '.join(kinds)}]"


@dataclass(frozen=True)
class Product:
    """`formula` is einsum's, and `sizes` are those of its letters, in alphabetical order.

    The sum starts from a random tensor, or `from_zero`. With an `activation`, a bias is
    added along the last dimension first.
    """

    formula: str
    sizes: tuple
    op: str = "matmul"
    factor: ElementType = F32
    result: ElementType = F32
    from_zero: bool = False
    activation: str = ""

    @property
    def dims(self):
        return self.formula.replace("->", ",").split(",")

    def operands(self, rng):
        """Both factors, the initial value and the bias."""
        sizes = dict(zip(sorted(set("".join(self.dims))), self.sizes, strict=True))

        def draw(element, dims):
            shape = [sizes[dim] for dim in dims]
            if element.is_float:
                return Tensor.normal(rng, element, shape)
            return Tensor.of(element, rng.integers(-128, 128, shape))

        lhs, rhs, out = self.dims
        factors = [draw(self.factor, lhs), draw(self.factor, rhs)]
        return [*factors, draw(self.result, out), draw(self.result, out[-1:])]

    def contraction(self, operands):
        lhs, rhs, out = self.dims
        loops = [*out, *sorted(set(lhs + rhs) - set(out))]
        maps = indexing_maps(loops, self.dims)
        if self.op in ("matmul", "batch_matmul", "contract"):
            return f"linalg.{self.op} {maps} {operands}"
        if self.op != "generic":
            return f"linalg.{self.op} {operands}"
        loops.reverse()
        return f"""linalg.generic
      {{{indexing_maps(loops, self.dims)}, {iterator_types(loops, out)}}} {operands} {{
  ^bb0(%x: f32, %y: f32, %old: f32):
    %term = arith.mulf %y, %x : f32
    %new = arith.addf %term, %old : f32
    linalg.yield %new : f32
  }}"""

    def function(self, name, types):
        a, b, c, bias = types
        out, scalar = self.dims[2], self.result
        start = "%zeros" if self.from_zero else "%c"
        text = f"""
func.func private @{name}(%a: {a}, %b: {b}, %c: {c}, %bias: {bias}) -> {c} {{
  %zero = arith.constant {"0.0" if scalar.is_float else "0"} : {scalar}
  %zeros = linalg.fill ins(%zero : {scalar}) outs(%c : {c}) -> {c}
  %sum = {self.contraction(f"ins(%a, %b : {a}, {b}) outs({start} : {c})")} -> {c}"""
        if not self.activation:
            return f"{text}\n  return %sum : {c}\n}}"
        return f"""{text}
  %y = linalg.generic {{{indexing_maps(out, [out, out[-1], out])}, {iterator_types(out, out)}}}
      ins(%sum, %bias : {c}, {bias}) outs(%c : {c}) {{
  ^bb0(%element: {scalar}, %offset: {scalar}, %unused: {scalar}):
    %biased = arith.addf %element, %offset : {scalar}
    %activated = {self.activation} : {scalar}
    linalg.yield %activated : {scalar}
  }} -> {c}
  return %y : {c}
}}"""

    def check(self, operands, found):
        a, b, start, bias = (tensor.values.astype(np.float64) for tensor in operands)
        lhs, rhs, out = self.dims
        named = "".join(dim for dim in out if dim in lhs + rhs)
        broadcast = [axis for axis, dim in enumerate(out) if dim not in named]

        def contract(x, y):
            return np.expand_dims(
                np.einsum(f"{lhs},{rhs}->{named}", x, y, optimize=True), broadcast
            )

        if self.from_zero:
            start = np.zeros_like(start)
        exact, scale = start + contract(a, b), abs(start) + contract(abs(a), abs(b))
        if self.activation:
            exact, scale = ACTIVATIONS[self.activation](exact + bias), scale + abs(bias)
        allowed = 0
        if self.result.is_float:
            # A sum in 16 bits would be thousands of times further off.
            allowed = scale * (2.0**-49 if self.result == F64 else 2.0**-20)
            allowed = allowed + self.result.ulp(exact)
        assert found.shape == exact.shape, f"{self}: the shape is {found.shape}"
        wrong = np.argwhere(~(abs(found.values - exact) <= allowed))
        assert len(wrong) == 0, (
            f"{self}: {len(wrong)} wrong; {wrong[0]} is {found.values[tuple(wrong[0])]}, "
            f"not {exact[tuple(wrong[0])]}"
        )


def run(products, *flags):
    """Checks `products` as one module, under guard pages, and gives their results."""
    rng = np.random.default_rng(0)
    operands = [product.operands(rng) for product in products]
    functions, arguments, calls, results = {}, [], [], []
    for i, (product, tensors) in enumerate(zip(products, operands, strict=True)):
        types = tuple(
            tensor_type("?" * len(t.shape) if "--dynamic" in flags else t.shape, t.element)
            for t in tensors
        )
        name = functions.setdefault((replace(product, sizes=()), types), f"product{i}")
        names = [f"%in{i}_{position}" for position in range(len(types))]
        arguments += map("{}: {}".format, names, types)
        results.append(types[2])
        calls.append(
            f"  %out{i} = call @{name}({', '.join(names)}) : ({', '.join(types)}) -> {types[2]}\n"
        )
    module = "".join(product.function(name, types) for (product, types), name in functions.items())
    module += f"""
func.func @main({", ".join(arguments)}) -> ({", ".join(results)}) {{
{"".join(calls)}  return {", ".join(f"%out{i}" for i in range(len(calls)))} : {", ".join(results)}
}}"""
    inputs = [tensor for tensors in operands for tensor in tensors]
    found = nsa_run(module, inputs, [product.result for product in products], *flags)
    for product, tensors, result in zip(products, operands, found, strict=True):
        product.check(tensors, result)
    return found


# As (k, m, n). The last ones cross the blocks of each loop.
ODD = (67, 29, 35)
EMPTY = [(0, 19, 21), (40, 0, 21), (40, 19, 0), (0, 0, 0), (0, 2, 40)]
SIZES = [ODD, (1, 1, 1), (1, 50, 33), (300, 70, 1), (33, 40, 7), (531, 101, 275), (9, 1030, 18)]
FEW_ROWS = [(275, rows, 83) for rows in range(1, 18)]

FORMS = [
    Product(TRANSPOSED_A, ODD),
    Product("km,nk->mn", ODD, from_zero=True),
    Product("k,kn->mn", ODD),
    Product("mk,k->mn", ODD),
    Product("bmk,bkn->bmn", (3, *ODD), "batch_matmul"),
    Product("bmk,kn->bmn", (3, *ODD), "batch_matmul"),
    Product("bkm,bnk->bmn", (3, *ODD), "batch_matmul"),
    Product("bmk,bkn->mn", (3, *ODD), "batch_reduce_matmul"),
    Product("mk,k->m", (67, 29), "matvec"),
    Product("k,kn->n", (67, 35), "vecmat"),
    Product("k,k->", (1031,), "dot"),
    Product("mk,kn->nm", ODD, "contract"),
    Product("mhk,nhk->hmn", (3, *ODD), "contract", from_zero=True),
    Product("hmk,khn->mhn", (3, *ODD), "contract"),
    Product("mjk,knj->mn", (5, *ODD), "contract"),
    Product(TRANSPOSED_B, ODD, "generic"),
]
TYPES = [
    Product(PLAIN, (531, 29, 35), factor=F16),
    Product(TRANSPOSED_B, (531, 29, 35), factor=BF16),
    Product(PLAIN, (531, 3, 35), factor=BF16, result=BF16, from_zero=True),
    Product(TRANSPOSED_B, (531, 19, 35), factor=F16, result=F16),
    Product(PLAIN, ODD, factor=F64, result=F64),
    Product(PLAIN, ODD, factor=I8, result=I32),
]
LAYERS = [
    Product(TRANSPOSED_B, (531, 53, 35), from_zero=True, activation=RELU),
    Product(PLAIN, (67, 2, 35), activation=TANH),
    Product(PLAIN, (0, 19, 35), activation=TANH),
    Product("bmk,kn->bmn", (3, *ODD), "contract", factor=BF16, activation=RELU),
]
# Loops that merge into M, N, K or the batch, in runs that straddle the blocks and tasks.
HEADS = [
    Product("te,ehd->thd", (43, 67, 7, 29), "contract", activation=RELU),
    Product("te,ehd->thd", (3, 300, 100, 2), "contract", from_zero=True),
    Product("bse,ehd->bhsd", (5, 24, 19, 3, 11), "contract", activation=TANH),
    Product("bse,hde->dhsb", (5, 6, 19, 3, 11), "contract"),
    Product("thd,hde->te", (43, 35, 7, 29), "contract", factor=BF16),
    Product("thd,dhe->te", (6, 35, 7, 29), "contract"),
    Product("abmk,abkn->bamn", (2, 3, *ODD), "contract"),
    Product("te,eghd->tghd", (5, 40, 3, 4, 20), "contract"),
    Product("te,ehd->thd", (0, 67, 7, 29), "contract"),
    Product("thd,hde->te", (43, 35, 0, 29), "contract"),
]

checks = Checks(__doc__)
for label, products in (("forms", FORMS), ("types", TYPES), ("layers", LAYERS), ("heads", HEADS)):
    checks.run(f"static {label}", partial(run, products))
    checks.run(f"dynamic {label}", partial(run, products[::2], "--dynamic"))


@checks.test
def static_sizes():
    run(
        [Product(PLAIN, sizes) for sizes in EMPTY + SIZES[1:6] + FEW_ROWS[::8]]
        + [Product(TRANSPOSED_B, sizes) for sizes in FEW_ROWS[::5]]
    )


@checks.test
def dynamic_sizes():
    sizes = EMPTY + SIZES + FEW_ROWS
    batches = [(0, *ODD), (1, *ODD), (5, 40, 1, 33), (2, 0, 3, 3)]
    run(
        [Product(formula, s) for formula in (PLAIN, TRANSPOSED_B, TRANSPOSED_A) for s in sizes]
        + [Product(TRANSPOSED_B, s, factor=BF16) for s in sizes]
        + [Product("bmk,bkn->bmn", s, "batch_matmul") for s in batches],
        "--dynamic",
    )


LARGE = [(300, 401, 270), (600, 3, 2100), (5000, 20, 20), (300, 17, 600)]
THREADED = [Product(formula, sizes) for formula in (PLAIN, TRANSPOSED_B) for sizes in LARGE]
THREADED += [Product(TRANSPOSED_B, sizes, factor=BF16) for sizes in LARGE[:2]]
check_machines(checks, "products", partial(run, THREADED, "--dynamic"), threads=3)

if platform.machine() == "x86_64":
    checks.run("sse2 static", lambda: run(TYPES[:3] + LAYERS[:1], "--cpu=x86-64"))
    older = [Product(TRANSPOSED_B, sizes) for sizes in SIZES + FEW_ROWS]
    checks.run("sse4 dynamic", lambda: run(older, "--cpu=x86-64-v2", "--dynamic"))
checks.finish()
