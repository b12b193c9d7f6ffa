# RUN: %python %s
"""Sizes, offsets, strides and steps that an upstream op's definition forbids give a located error
that shows them, and those at the edge of what it allows give the result."""

import numpy as np
from nsa_testing.tensors import Tensor
from nsa_testing.thinning import sample
from nsa_testing.upstream_ops import arith, control_flow, index, linalg, math, sized
from nsa_testing.upstream_ops.case import (
    LARGEST,
    LOWEST,
    Mode,
    case,
    fixed,
    floats,
    unknown,
)
from nsa_testing.upstream_ops.harness import in_one_mode, main


def fails(built, *shown):
    assert built.must_fail, built.name
    return in_one_mode(built.failing(*shown))


def runs(built):
    assert not built.must_fail, built.name
    return in_one_mode(built)


def once(built):
    """Only where nothing is known before the call."""
    return built.but(modes=(Mode.DYNAMIC,))


def declared(built, shape, *shown):
    """The result of `built` gets a static type that its operands contradict."""
    name = f"{built.name} declared as {shape}"
    return built.but(name=name, results={"r": fixed(np.zeros(shape))}).failing(*shown)


def resized(built, name, axis, change):
    """`built` with another size of one input. It must fail, and show that size."""
    tensor = built.inputs[name].tensor
    shape = list(tensor.shape)
    shape[axis] += change
    changed = Tensor(tensor.element, np.resize(tensor.stored, shape))
    label = f"with size {shape[axis]} in %{name}"
    return built.with_inputs(label, **{name: changed}).failing(shape[axis])


def slices():
    makers = (
        lambda *slice_: sized.extract_slice((10,), *slice_),
        lambda at, sizes, strides: sized.insert_slice(tuple(sizes), (10,), at, sizes, strides),
    )
    for make in makers:
        yield fails(make([7], [4], [1]), 10, 7)
        yield fails(make([-3], [2], [1]), -3)
        yield once(fails(make([12], [1], [1]), 12, 10))
        yield once(fails(make([2], [4], [3]), 10, (3, 11)))
        yield fails(make([5], [4], [-2]), (-2, -1))
        # The last index wraps round to one that is in bounds.
        yield fails(make([1], [5], [2**62]), (2**62, 5))
        yield once(fails(make([3], [3], [LARGEST]), LARGEST))
        yield once(fails(make([3], [3], [LOWEST]), LOWEST))
        yield once(fails(make([LARGEST], [2], [1]), LARGEST))
        for edge in ((10, 0, 1), (0, 0, -1), (9, 1, 1), (0, 4, 3), (9, 10, -1), (9, 4, -3)):
            yield runs(make(*([number] for number in edge)))
        yield runs(make([4], [1], [LARGEST]))

    yield fails(sized.extract_slice((10,), [5], [-2], [1]), -2)
    yield once(fails(sized.extract_slice((10,), [2], [2**62 + 1], [4]), 2**62 + 1))
    yield once(fails(sized.extract_slice((10,), [2], [LARGEST], [0])))
    yield once(fails(sized.extract_slice((0,), [0], [1], [1]), 0))
    yield once(fails(sized.extract_slice((5, 7), [0, 6], [2, 3], [1, 1]), 6, 7))
    yield runs(sized.extract_slice((10,), [3], [4], [0]))
    yield runs(sized.extract_slice((0, 3), [0, 0], [0, 3], [1, 1]))
    yield runs(sized.extract_slice((5, 7), [4, 7], [3, 0], [-2, 1]))

    for in_parallel in (False, True):
        yield fails(sized.insert_slice((5,), (8,), [0], [2], [1], in_parallel), 5, 2)
        yield once(fails(sized.insert_slice((2,), (8,), [0], [5], [1], in_parallel), 5, 2))
        yield once(fails(sized.insert_slice((0,), (8,), [4], [-2], [1], in_parallel), -2))
    yield fails(sized.insert_slice((4,), (10,), [7], [4], [1], True), 10, 7)
    yield once(fails(sized.insert_slice((5,), (10,), [1], [5], [2**62], True), (2**62, 5)))
    yield runs(sized.insert_slice((0,), (10,), [10], [0], [1], True))
    yield runs(sized.insert_slice((4,), (10,), [9], [4], [-3], True))

    yield case(
        "tensor.extract_slice of a row that is not there",
        "%r = tensor.extract_slice %x[6, 0] [1, 3] [1, 1] : $x to $r",
        {"x": floats(5, 3)},
        r=fixed(floats(3)),
    ).failing(6, 5)
    yield case(
        "tensor.insert_slice of a row that is too long",
        "%r = tensor.insert_slice %row into %x[1, 0] [1, %n] [1, 1] : $row into $x",
        {"row": floats(7), "x": floats(5, 9), "n": 4},
        r=unknown(2),
    ).failing(7, 4)


def elements():
    for make in (sized.extract, sized.insert):
        yield fails(make((5, 7), [1, 9]), 9, 7)
        yield once(fails(make((5, 7), [5, 0]), 5))
        yield once(fails(make((5, 7), [2, -3]), -3))
        yield once(fails(make((5,), [2**32 + 1]), 2**32 + 1))
    for axis in (3, -1):
        inputs = {"x": floats(5, 7), "axis": axis}
        built = case(f"tensor.dim {axis}", "%r = tensor.dim %x, %axis : $x", inputs, r=0)
        yield built.failing(axis)

    yield fails(sized.gather((5, 3), [1, 8]), 8, 5)
    yield once(fails(sized.gather((5, 3), [-2]), -2))
    yield fails(sized.scatter((2, 3), (5, 3), [1, 8]), 8, 5)
    yield once(fails(sized.scatter((2, 3), (5, 3), [1, -2]), -2))
    yield fails(sized.scatter((2, 7), (5, 3), [1, 2]), 7, 3)
    yield once(fails(sized.scatter((4, 3), (5, 3), [1, 2]), 4, 2))
    yield runs(sized.gather((5, 3), [4, 0, 4]))
    yield runs(sized.gather((0, 3), []))
    yield runs(sized.scatter((0, 3), (5, 3), []))


def shapes():
    for op in ("tensor.empty", "tensor.splat", "tensor.generate"):
        yield fails(sized.filled(op, [3, -4]), -4)
        yield once(fails(sized.filled(op, [2**32, 2**32])))
        yield once(fails(sized.filled(op, [2**62 + 1])))
        yield runs(sized.filled(op, [3, 0]))
    yield once(fails(sized.filled("tensor.empty", [-3, -4]), (-3, -4)))
    yield once(fails(sized.filled("tensor.empty", [0, -4]), -4))

    yield fails(sized.pad((5,), [-2], [3]), -2)
    yield once(fails(sized.pad((5,), [3], [-2]), -2))
    yield once(fails(sized.pad((5,), [LARGEST], [LARGEST]), LARGEST))
    yield once(fails(sized.pad((2, 2), [2**32 - 2, 0], [0, 2**32 - 2])))
    yield declared(sized.pad((5,), [1], [3]), (7,), 9, 7)
    yield once(declared(sized.pad((5,), [1], [3]), (12,), 9, 12))
    yield runs(sized.pad((0, 3), [2, 0], [1, 0]))
    yield runs(sized.pad((2, 3), [0, 0], [0, 0]))

    yield fails(sized.concat(0, (2, 5), (2, 5), (2, 7)), 5, 7)
    yield once(fails(sized.concat(1, (5, 0), (7, 2)), 5, 7))
    yield declared(sized.concat(0, (1,), (1,)), (4,), 2, 4)
    yield once(declared(sized.concat(0, (1000,), (1000,)), (4,), 2000, 4))
    yield once(declared(sized.concat(0, (2, 5), (1, 5)), (3, 7), 5, 7))
    yield runs(sized.concat(1, (3, 0), (3, 2), (3, 0)))

    for make in (sized.expand_shape, lambda size, sizes: sized.reshape((size,), sizes)):
        yield fails(make(12, [5, 3]), 12, (15, 5))
        yield once(fails(make(12, [-4, -3]), (-4, -3)))
        yield once(fails(make(12, [2**62 + 3, 4]), 2**62 + 3))
        yield once(fails(make(0, [2**32, 2**32]), 2**32))
        yield runs(make(0, [0, 7]))
    yield declared(sized.reshape((12,), [3, 4]), (2, 6), (3, 4), (2, 6))
    expansion = sized.expand_shape(12, [3, 4])
    partly_static = {"r": fixed(floats(2, 6), 0)}
    yield expansion.but(name=f"{expansion.name}, with 2 rows", results=partly_static).failing(3, 2)

    x = {"x": floats(3, 5)}
    collapse = "%r = tensor.collapse_shape %x [[0, 1]] : $x into $r"
    yield case("tensor.collapse_shape of nothing", collapse, {"x": floats(3, 0)}, r=floats(0))
    for op in ("cast", "bitcast"):
        built = case(f"tensor.{op}", f"%r = tensor.{op} %x : $x to $r", x, r=unknown(2))
        yield declared(built, (3, 8), 5, 8)
    yield case(
        "tensor.cast to another rank",
        """%any = tensor.cast %x : $x to tensor<*xf32>
        %r = tensor.cast %any : tensor<*xf32> to $r""",
        x,
        r=unknown(3),
    ).failing(2, 3)


def relayouts():
    yield fails(sized.pack((2, 7), 3, (2, 3, 3), pads=False), 7, 3)
    yield fails(sized.pack((2, 8), 0, (2, 2, 0), pads=True), 0)
    yield once(fails(sized.pack((2, 8), -4, (2, 2, 4), pads=True), -4))
    yield once(fails(sized.pack((2, 8), LARGEST, (2, 1, 8), pads=True), LARGEST))
    yield once(fails(sized.pack((2, 8), 4, (2, 2, 5), pads=False), 4, 5))
    yield fails(sized.pack((2, 20), 4, (2, 3, 4), pads=False), 3, (5, 20))
    yield once(fails(sized.pack((2, 9), 8, (2, 3, 8), pads=True), 3, (2, 9)))
    yield once(fails(sized.pack((5, 8), 4, (7, 2, 4), pads=False), 5, 7))
    yield fails(sized.unpack((2, 3, 4), 4, (2, 13)), (13, 4), (12, 3))
    yield fails(sized.unpack((2, 3, 4), 5, (2, 12)), 4, 5)
    yield once(fails(sized.unpack((2, 3, 0), 0, (2, 5)), 0))
    yield once(fails(sized.unpack((2, 3, 4), -4, (2, 12)), -4))
    yield once(fails(sized.unpack((5, 3, 4), 4, (7, 12)), 5, 7))
    yield runs(sized.pack((2, 0), 4, (2, 0, 4), pads=True))
    yield runs(sized.pack((2, 1), 9, (2, 1, 9), pads=True))
    yield runs(sized.unpack((0, 3, 4), 4, (0, 9)))


def indexing_maps():
    yield fails(sized.strided_read(7, 5, 2, 1), 7)
    yield once(fails(sized.strided_read(9, 5, 2, 1), 9))
    yield once(fails(sized.strided_read(9, 5, 1, -1), -1))
    yield once(fails(sized.strided_read(9, 5, -1, 3), -1))
    yield once(fails(sized.strided_read(9, 5, -1, 9), 9))
    yield once(fails(sized.strided_read(9, 5, 0, 11), 9))
    yield once(fails(sized.strided_read(9, 5, 2**62, 1)))
    yield runs(sized.strided_read(10, 5, 2, 1))
    yield runs(sized.strided_read(9, 5, -2, 8))
    yield runs(sized.strided_read(0, 0, 2, 1))

    # The first and the last iteration are in bounds, and one between them is not.
    read = sized.strided_read(3, 9, 0, 0)
    for label, expression in (("mod", "i mod 4"), ("floordiv", "i - (i floordiv 8) * 8")):
        body = read.body.replace("i * 0 + 0", expression)
        yield once(read.but(name=f"linalg.generic with {label}", body=body).failing(3))
    difference = """%r = linalg.generic {
          indexing_maps = [affine_map<(i, j) -> (i - j + 2)>, affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]} ins(%x : $x) outs(%y : $y) {
        ^bb0(%a: f32, %b: f32):
          linalg.yield %a : f32
        } -> $y"""
    x, (rows, columns) = floats(7), np.indices((5, 3))
    inputs = {"x": x, "y": floats(5, 3)}
    built = case("linalg.generic with i - j", difference, inputs, r=x[rows - columns + 2])
    yield built
    yield resized(built, "x", 0, -1)
    yield once(built.with_inputs("below 0", y=floats(5, 5)).failing(-2))

    yield fails(sized.window(9, 3, 8, 1, 1), 9)
    yield once(fails(sized.window(9, 3, 5, 2**62, 1)))
    yield runs(sized.window(13, 3, 4, 2, 3))
    yield runs(sized.window(20, 3, 4, 2, 3))
    yield runs(sized.window(2, 3, 0, 1, 1))
    yield runs(sized.window(0, 0, 3, 1, 1))


def named_ops():
    for number, built in enumerate(linalg.WINDOWS):
        of_x = linalg.window_layouts(built.op.removeprefix("linalg."))[0]
        space = [i for i, axis in enumerate(of_x) if axis in "dhw"]
        yield resized(built, "x", space[number % len(space)], -1)
        if number % 8 == 1 and "c" in of_x:
            yield resized(built, "x", of_x.index("c"), 4)
    for built in linalg.CONTRACTIONS:
        yield resized(built, "k", -1, 4)
    for built in linalg.ELEMENTWISE:
        yield resized(built, "out", 1, 2)
    for built in (*arith.CASES, *math.CASES):
        if "y" in built.inputs and not built.inputs["y"].is_scalar and built.name == built.op:
            yield resized(built, "y", 1, -2)


def operand_sizes():
    # Dynamic kernels are slow to compile, and these ops share their checks.
    for number, built in enumerate(sample(named_ops(), 5)):
        yield built.but(modes=(Mode.SPECIALISED,)) if number % 9 else built
    for built in linalg.REARRANGEMENTS:
        yield resized(built, "out", 0, 4)
    mask = next(built for built in arith.CASES if built.name == "arith.select")
    yield resized(mask, "c", 1, -6)


def divisions():
    lowest = np.full_like(arith.X, -(2**31))
    for built in (*arith.CASES, *index.CASES, *linalg.ELEMENTWISE):
        name = built.op.split(".")[1]
        if built.name != built.op or name in ("divf", "remf", "div"):
            continue
        if "div" in name or "rem" in name:
            is_index = built.op.startswith("index")
            zero = 0 if is_index else np.where(arith.X == 9, 0, arith.Y)
            yield once(built.with_inputs("by zero", y=zero).failing())
            if name.removesuffix("i").endswith("divs"):
                x, y = (LOWEST, -1) if is_index else (lowest, np.full_like(lowest, -1))
                yield once(built.with_inputs("of the lowest by -1", x=x, y=y).failing())


def steps():
    for op in ("scf.for", "scf.forall", "scf.parallel"):
        yield fails(sized.loop(op, 2, 9, 0), 0)
        yield once(fails(sized.loop(op, 2, 9, -3), -3))
        yield once(fails(sized.loop(op, 9, 2, -3), -3))
        yield runs(sized.loop(op, 9, 2, 3))
        yield runs(sized.loop(op, 2, 2, 1))
        yield runs(sized.loop(op, 2, 9, LARGEST))
        yield runs(sized.loop(op, LARGEST - 7, LARGEST, 3))
        yield runs(sized.loop(op, LOWEST, LOWEST + 7, 3))
    yield once(control_flow.ASSERT.with_inputs("of false", c=False).failing(17))


FAMILIES = (slices, elements, shapes, relayouts, indexing_maps, operand_sizes, divisions, steps)
main(__doc__, [built for family in FAMILIES for built in family()])
