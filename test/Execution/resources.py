# RUN: %python %s
"""`dense_resource` constants keep their bits, on the CPU and on Ascend, or get a located error."""

import numpy as np
from nsa_testing import reference
from nsa_testing.tensors import ALL_TYPES, F32, F64, I1, I16, I64, Tensor
from nsa_testing.upstream_ops.case import INDEX, Mode, case, fixed, floats, scalar
from nsa_testing.upstream_ops.harness import main

TARGETS = (Mode.STATIC, Mode.ASCEND)
SHAPES = ((), (1,), (1, 1), (11,), (3, 5), (2, 3, 7), (0,), (2, 0, 3))
rng = np.random.default_rng(0)


def with_blob(built, data, alignment):
    """`built` calls its blob KEY. A blob starts with its alignment."""
    key = "".join(letter if letter.isalnum() else "_" for letter in built.name)
    blobs = {} if data is None else {key: "0x" + (alignment.to_bytes(4, "little") + data).hex()}
    return built.but(body=built.body.replace("KEY", key), blobs=blobs, modes=TARGETS, tolerance=0)


def constant(label, tensor):
    body = "%r = arith.constant dense_resource<KEY> : $r"
    return case(f"arith.constant {tensor.type} {label}".strip(), body, {}, r=fixed(tensor))


def returned():
    for element in (*ALL_TYPES, INDEX):
        for shape in SHAPES:
            tensor = Tensor.random_bits(rng, element, shape)
            yield with_blob(constant("", tensor), tensor.stored.tobytes(), element.size)
    for element, alignment in ((F32, 1), (F64, 1), (I64, 2), (I16, 64), (F32, 4096)):
        tensor = Tensor.random_bits(rng, element, (67,))
        built = constant(f"aligned to {alignment}", tensor)
        yield with_blob(built, tensor.stored.tobytes(), alignment)


def used():
    for element in (*ALL_TYPES, INDEX):
        if element.name in ("f16", "bf16", "ui8"):  # Ascend's host code has no such scalars.
            continue
        tensor = Tensor.of(element, [0, 0, 1, 0, 1])
        built = case(
            f"tensor.extract from a resource of {element}",
            f"""%w = arith.constant dense_resource<KEY> : {tensor.type}
            %r = tensor.extract %w[%i] : {tensor.type}
            %s = tensor.extract %w[%c3] : {tensor.type}""",
            {"i": 2},
            r=scalar(element, 1),
            s=scalar(element, 0),
        )
        yield with_blob(built, tensor.stored.tobytes(), element.size)

    x, nine = floats(4, 4), np.array(9.0)
    filled, data = reference.fill_diagonal(x, nine, wrap=False), F32.encode(x).tobytes()
    fill = "%r = nsa.fill_diagonal_v2 %x, %v : ($r, tensor<f32>) -> $r"
    body = f"%v = arith.constant dense_resource<KEY> : tensor<f32>\n{fill}"
    built = case("nsa.fill_diagonal_v2 with a resource", body, {"x": x}, r=filled)
    yield with_blob(built, F32.encode(nine).tobytes(), 4)
    body = f"%x = arith.constant dense_resource<KEY> : $r\n{fill}"
    built = case("nsa.fill_diagonal_v2 of a resource", body, {"v": nine}, r=filled, x=x)
    yield with_blob(built, data, 4)

    body = "\n".join(f"%{name} = arith.constant dense_resource<KEY> : ${name}" for name in "rs")
    bits = np.frombuffer(data, np.int32)
    yield with_blob(case("arith.constant twice from one blob", body, {}, r=x, s=bits), data, 4)

    w = floats(1000)
    body = "%w = arith.constant dense_resource<KEY> : $x\n%r = arith.addf %x, %w : $x"
    built = case("arith.addf of a resource aligned to 1", body, {"x": w[::-1]}, r=w + w[::-1])
    yield with_blob(built, F32.encode(w).tobytes(), 1).but(modes=(Mode.STATIC,))


def refused():
    for label, element, shape, size in (
        ("without a blob", F32, (6,), None),
        ("without a blob", F32, (), None),
        ("with an empty blob", F32, (6,), 0),
        ("with a short blob", F32, (6,), 20),
        ("with a long blob", F32, (6,), 28),
        ("with part of an element", F32, (6,), 23),
        ("with two elements", F32, (), 8),
        ("with an element", F32, (0,), 4),
        ("with packed bits", I1, (16,), 2),
        ("with elements of 32 bits", INDEX, (6,), 24),
    ):
        built = constant(label, Tensor.of(element, np.zeros(shape))).failing()
        yield with_blob(built, None if size is None else bytes(size), element.size)
    elided = constant("elided", Tensor.of(F32, np.zeros(6))).failing()
    yield elided.but(body=elided.body.replace("KEY", "__elided__"), modes=TARGETS)


main(__doc__, [*returned(), *used(), *refused()])
