# RUN: %pytest %s
"""`infer`, `sizes` and `compile`, on NumPy's arrays, and the code cache."""

import ctypes
import os
import platform
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import nsa_mlir
from nsa_mlir import Error

DOUBLE = """
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = arith.addf %x, %x : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}"""
SQUARE = DOUBLE.replace("addf", "mulf")
LIBRARY = Path(os.environ["NSA_BINARY_DIR"], "lib/libNSACAPI.so.0.1")
X = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_infer_reads_text_bytecode_and_paths(tmp_path):
    text, bytecode = tmp_path / "double.mlir", tmp_path / "double.mlirbc"
    text.write_text(DOUBLE)
    subprocess.run(["nsa-opt", text, "--emit-bytecode", "-o", bytecode], check=True)
    for source in (DOUBLE, text, bytecode, bytecode.read_bytes()):
        assert "-> tensor<4x8xf32>" in nsa_mlir.infer(source, "tensor<4x8xf32>")
    assert "-> tensor<?x?xf32>" in nsa_mlir.infer(DOUBLE)


def test_version():
    printed = subprocess.check_output(["nsa-opt", "--version"], text=True)
    assert printed.startswith(f"nsa-mlir version {nsa_mlir.__version__}\n")


def test_sizes():
    named = DOUBLE.replace("xf32>)", 'xf32> {nsa.sizes = "T, N"})')
    assert nsa_mlir.sizes(named)["functions"]["main"]["results"] == [["T", "N"]]


@pytest.mark.parametrize("function", [nsa_mlir.infer, nsa_mlir.sizes, nsa_mlir.compile])
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (DOUBLE.replace("%x, %x", "%x, %z"), r"<source>:3:\d+: error: use of undeclared"),
        (b"func\xff\xfe", "error"),
        (b"ML\xefR\x07", "error"),
        ("module {" * 5000, "nest"),
        ("", "is empty"),
        (Path("missing.mlir"), "cannot read 'missing.mlir'"),
        ("model.mlir", r"pass Path\('model.mlir'\)"),
        (None, "but found a NoneType"),
    ],
    ids=["undeclared", "binary", "bytecode", "deep", "empty", "missing", "name", "none"],
)
def test_bad_sources(function, source, message):
    with pytest.raises(Error, match=message):
        function(source)


def test_arrays_of_any_layout():
    double = nsa_mlir.compile(DOUBLE)
    misaligned = np.frombuffer(b"-" + X.tobytes(), np.float32, offset=1).reshape(3, 4)
    field = np.zeros((3, 4), [("x", "f4"), ("pad", "i1")])["x"]
    broadcast = np.broadcast_to(X[0], (5, 4))
    for x in (X, X.T, X[::-1, ::2], X[:, 1:], X[:0], broadcast, misaligned, field, X.astype(">f4")):
        y = double(x)
        assert isinstance(y, np.ndarray) and y.flags.writeable
        np.testing.assert_array_equal(y, 2 * x)


def test_scalars_and_bfloat16():
    types = "tensor<?xbf16>, bf16, f16, f64, i1, i8, index"
    arguments = ", ".join(f"%a{n}: {type_}" for n, type_ in enumerate(types.split(", ")))
    names = ", ".join(f"%a{n}" for n in range(7))
    same = nsa_mlir.compile(
        f"func.func @f({arguments}) -> ({types}) {{ return {names} : {types} }}"
    )
    x = np.arange(6).astype(ml_dtypes.bfloat16)[::2]
    y, *scalars = same(x, 1.01, np.float64(2), 3, True, -128, 2**40)
    assert y.dtype == ml_dtypes.bfloat16 and y.flags.writeable and y.tolist() == [0, 2, 4]
    assert [scalar.item() for scalar in scalars] == [1.0078125, 2, 3, True, -128, 2**40]
    for value in (128, 0.5):
        with pytest.raises(Error, match=f"argument 5 to fit i8, but found {value}"):
            same(x, 1, 1, 1, True, value, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "expected 1 arguments, but found 0"),
        ((X[0],), r"argument 0 of @main must be tensor<\?x\?xf32>, but it is 4xf32"),
        ((X.astype(np.float64),), "but it is 3x4xf64"),
        (
            (X.astype(object),),
            "argument 0 is no array that DLPack can describe: its type is ndarray",
        ),
        (([[1.0]],), "an array or a number, but found a list"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(Error, match=message):
        nsa_mlir.compile(DOUBLE)(*arguments)


def test_donated_argument():
    put = nsa_mlir.compile("""
      func.func @main(%x: tensor<?xf32> {nsa.donated}, %i: index, %v: f32) -> tensor<?xf32> {
        %y = tensor.insert %v into %x[%i] : tensor<?xf32>
        return %y : tensor<?xf32>
      }""")
    x = np.zeros(3, np.float32)
    assert np.shares_memory(put(x, 1, 5), x) and x.tolist() == [0, 5, 0]
    # The result keeps the argument's memory alive.
    assert put(np.ones(1 << 24, np.float32), 0, 5)[:2].tolist() == [5, 1]
    with pytest.raises(Error, match=r"<source>:3:\d+: error: .*3"):
        put(x, 3, 5)
    x.flags.writeable = False
    with pytest.raises(Error, match="donated, but it is read-only"):
        put(x, 1, 5)


def test_an_empty_view_overlaps_nothing():
    first = nsa_mlir.compile("""
      func.func @main(%x: tensor<?xf32> {nsa.donated}, %y: tensor<?xf32>) -> tensor<?xf32> {
        return %x : tensor<?xf32>
      }""")
    x = np.ones(4, np.float32)
    assert first(x, x[2:][:0]).tolist() == [1] * 4
    with pytest.raises(Error, match="overlaps argument 1"):
        first(x, x[3:])


def test_schedules_and_sharding_are_ignored():
    scheduled = """
      shard.grid @grid(shape = 2)
      module attributes {transform.with_named_sequence} {
        transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield }
      }""" + DOUBLE.replace(
        "%y = arith.addf %x,",
        """%how = shard.sharding @grid split_axes = [[0]] : !shard.sharding
           %own = shard.shard %x to %how : tensor<?x?xf32>
           %y = arith.addf %own,""",
    )
    np.testing.assert_array_equal(nsa_mlir.compile(scheduled)(X), 2 * X)


def test_a_call_releases_the_gil():
    """The call ends only once another Python thread has run."""
    wait = nsa_mlir.compile("""
      llvm.func @read(i32, !llvm.ptr, i64) -> i64
      llvm.func @write(i32, !llvm.ptr, i64) -> i64
      func.func @main(%started: i32, %release: i32) -> i64 {
        %one = arith.constant 1 : i64
        %byte = llvm.alloca %one x i8 : (i64) -> !llvm.ptr
        %0 = llvm.call @write(%started, %byte, %one) : (i32, !llvm.ptr, i64) -> i64
        %1 = llvm.call @read(%release, %byte, %one) : (i32, !llvm.ptr, i64) -> i64
        return %1 : i64
      }""")
    started, release = os.pipe(), os.pipe()
    threading.Thread(target=lambda: os.write(release[1], os.read(started[0], 1))).start()
    assert wait(started[1], release[0]) == 1


def test_threads_compile_and_call():
    def work(n):
        x = np.full((300, 1000), n, np.float32)
        double = nsa_mlir.compile(DOUBLE, threads=2)
        return all((double(x) == 2 * n).all() for _ in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


class TestCodeCache:
    @pytest.fixture(autouse=True)
    def own_directory(self, tmp_path, monkeypatch):
        self.directory = tmp_path / "new/cache"
        monkeypatch.setenv("NSA_CACHE_DIR", str(self.directory))

    def entries(self):
        return {path: path.stat().st_mtime_ns for path in self.directory.iterdir()}

    def double(self):
        np.testing.assert_array_equal(nsa_mlir.compile(DOUBLE)(X), 2 * X)

    def test_processes_fill_it_at_once_and_the_next_compiles_nothing(self):
        script = f"import nsa_mlir; nsa_mlir.compile({DOUBLE!r})"
        processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
        assert [process.wait() for process in processes] == [0, 0, 0]
        filled = self.entries()
        self.double()
        assert self.entries() == filled
        assert [path.stat().st_mode & 0o777 for path in (self.directory, *filled)] == [0o700, 0o600]

    def test_a_bad_entry_is_replaced(self):
        nsa_mlir.compile(SQUARE)
        (other,) = self.entries()
        self.double()
        (entry,) = set(self.entries()) - {other}
        good = entry.read_bytes()
        flipped = good[:99] + bytes([good[99] ^ 1]) + good[100:]
        for contents in (b"", good[:-1], flipped, other.read_bytes()):
            entry.write_bytes(contents)
            self.double()
            assert entry.read_bytes() != contents
        entry.chmod(0o666)
        self.double()
        assert entry.stat().st_mode & 0o777 == 0o600

    def test_another_build_has_entries_of_its_own(self, tmp_path):
        self.double()
        library = Path(shutil.copy(LIBRARY, tmp_path))
        notes = subprocess.check_output(["llvm-readelf", "--notes", library], text=True)
        build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
        library.write_bytes(library.read_bytes().replace(build_id, build_id[::-1]))
        load = f"import ctypes; ctypes.CDLL({str(library)!r})"
        script = f"{load}; import nsa_mlir; nsa_mlir.compile({DOUBLE!r})"
        subprocess.run([sys.executable, "-c", script], check=True)
        assert len(self.entries()) == 2

    @pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86 processor")
    def test_another_cpu_has_entries_of_its_own(self):
        """Only the C API can name a CPU."""
        source, executable = DOUBLE.encode(), ctypes.c_void_p()
        for cpu in (b"x86-64", None):
            options = (ctypes.c_char_p * 6)(None, None, None, None, cpu, None)
            size, limit = ctypes.c_size_t(len(source)), ctypes.c_uint64(1 << 30)
            assert not ctypes.CDLL(LIBRARY).nsaExecutableCompileCached(
                source, size, options, bytes(self.directory), limit, ctypes.byref(executable)
            )
        assert len(self.entries()) == 2

    def test_a_directory_that_cannot_be_written(self):
        # Root ignores permissions, but cannot make a directory inside a file.
        self.directory.parent.touch()
        self.double()

    def test_its_size_is_bounded(self, monkeypatch):
        self.double()
        (old,) = self.entries()
        os.utime(old, (0, 0))
        bystander = self.directory / "notes.txt"
        bystander.write_bytes(bytes(1 << 20))
        monkeypatch.setenv("NSA_CACHE_BYTES", str(old.stat().st_size * 3 // 2))
        nsa_mlir.compile(SQUARE)
        assert len(self.entries()) == 2 and bystander.exists() and not old.exists()
