# RUN: %python %s
""".npy files as people save them, and files that are something else."""

import io
import unittest
from pathlib import Path

import numpy as np
from nsa_testing.tensors import ALL_TYPES, BF16, Tensor
from nsa_testing.workspace import WorkspaceTest

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


class NpyTest(WorkspaceTest):
    def round_trip(self, cases, *flags):
        """Each case is a file's name, its bytes, the argument's type and the result."""
        command = self.identity(*(f"tensor<*x{element}>" for _, _, element, _ in cases))
        for name, contents, _, _ in cases:
            Path(name).write_bytes(contents)
            command += ["--input", name, "--output", f"out {name}"]
        self.succeeds(*command, *flags)
        for name, _, _, expected in cases:
            self.assertEqual(npy(np.load(f"out {name}")), npy(expected), name)

    def test_every_element_type(self):
        rng = np.random.default_rng(0)
        cases = []
        for element in ALL_TYPES:
            bits = Tensor.random_bits(rng, element, (3, 5)).stored
            bits = bits.view("V2") if element == BF16 else bits
            cases.append((f"{element}.npy", npy(bits), element, bits))
        self.round_trip(cases)

    def test_ways_of_saving(self):
        large = np.arange(200 * 301, dtype=np.float32).reshape(200, 301)
        python2 = '{"shape": (2L, 3L, 4L), "fortran_order": False, "descr": "<f4"}'
        saved = {
            "version2.npy": (npy(CUBE, (2, 0)), CUBE),
            "version3.npy": (npy(CUBE, (3, 0)), CUBE),
            "big-endian.npy": (npy(CUBE.astype(">f4")), CUBE),
            "column-major.npy": (npy(np.asfortranarray(CUBE.astype(">f4"))), CUBE),
            "transposed.npy": (npy(large.T), large.T.copy()),
            "python2.npy": (with_header(python2, CUBE.tobytes()), CUBE),
            "rank0.npy": (npy(np.float32(2.5)), np.float32(2.5)),
            "empty.npy": (npy(CUBE[:, :0]), CUBE[:, :0]),
            "größe = 张量, 100%.NPY": (npy(CUBE), CUBE),
            "no suffix": (npy(CUBE), CUBE),
        }
        self.round_trip([(name, data, "f32", array) for name, (data, array) in saved.items()])

    def test_pipe(self):
        command = [*self.identity("tensor<?xf32>"), "--input=/dev/stdin"]
        self.assertIn("[0, 1, 2, 3]", self.succeeds(*command, input=npy(CUBE[0, 0])))
        self.fails(command, "truncated", input=npy(CUBE[0, 0])[:-1])

    def test_cast_rounds_to_nearest_even(self):
        halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
        ties = (halves[:-1].astype(np.float64) + halves[1:]) / 2
        wide = np.concatenate([ties, np.nextafter(ties, 0), -ties, [65520, np.inf, 1e-300]])
        spread = np.ldexp(np.arange(512.0, 1024.0)[:, None], np.arange(-146, 122, 7))
        with np.errstate(over="ignore"):
            cases = [
                ("narrow.npy", npy(wide), "f16", wide.astype(np.float16)),
                ("widen.npy", npy(halves), "f32", halves.astype(np.float32)),
                ("bf16.npy", npy(spread), "bf16", BF16.encode(spread).view("V2")),
                ("lengths.npy", npy([3, -(2**31)]), "i32", np.int32([3, -(2**31)])),
            ]
        self.round_trip(cases, "--cast")

    def test_wrong_type_or_shape(self):
        matrix = np.zeros((2, 3), np.float32)
        for argument, array, flags, *phrases in (
            ("2x3xf32", matrix.ravel(), [], "is 6xf32"),
            ("2x3xf32", matrix.reshape(3, 2), ["--dynamic"], "is 3x2xf32"),
            ("2x3xf32", matrix.astype("f8"), [], "is 2x3xf64", "--cast"),
            ("2x3xbf16", matrix.astype("f2"), [], "is 2x3xf16", "--cast"),
            ("2x3xbf16", matrix.astype("u2"), [], "never reinterpreted", "view('V2')"),
            ("2x3xbf16", matrix.astype("i2"), ["--cast"], "never reinterpreted"),
            ("2xi32", [1, 2**31], ["--cast"], "element [1] is 2147483648"),
            ("2xi32", [1.5, 2], ["--cast"], "element [0] is 1.5"),
        ):
            np.save("x.npy", array)
            command = [*self.identity(f"tensor<{argument}>"), "--input=x.npy", *flags]
            self.fails(command, "argument 0", "'x.npy'", f"tensor<{argument}>", *phrases)

    def test_files_that_are_no_tensor(self):
        archive = io.BytesIO()
        np.savez(archive, x=CUBE)
        command = [*self.identity("tensor<*xf32>"), "--input=x.npy"]
        self.fails(command, "'x.npy'", "No such file")
        for contents, cause in (
            (b"", "empty"),
            (archive.getvalue(), ".npz"),
            (b"1,2,3\n4,5,6\n", "not an .npy file"),
            (npy(np.array([{}, None])), "Python objects"),
            (npy(np.zeros(2, "i4,f4")), "structured"),
            (npy(np.zeros(2, "c8")), "'<c8'"),
            (npy(["text"]), "'<U4'"),
            (npy(CUBE)[:4], "truncated"),
            (npy(CUBE)[:40], "truncated"),
            (npy(CUBE)[:-1], "it has 223 bytes, but the data of 2x3x4xf32 ends at byte 224"),
            (b"\x93NUMPY\x09\x00", "version 9"),
            (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "header is too long"),
            (with_header("{'descr': '<f4'}"), "header"),
            (with_shape((2**40,)), "truncated"),
            (with_shape((2**40, 2**40)), "overflows"),
            (with_shape((2**64,)), "bad 'shape'"),
            (with_shape((-1,)), "bad 'shape'"),
            (with_shape((1,) * 65), "rank is 65"),
        ):
            Path("x.npy").write_bytes(contents)
            self.fails(command, "'x.npy'", "argument 0", cause)


unittest.main()
