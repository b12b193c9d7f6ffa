"""The ways into the compiler, and what it needs from the process around it."""

import ctypes
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any, TypeAlias

from ._error import Error

try:
    from . import _native as _native
except ImportError as error:
    raise ImportError(
        f"nsa_mlir needs the shared libraries of MLIR 22 and LLVM 22: {error}. "
        "On Debian they come with: apt-get install libmlir-22 libomp-22-dev"
    ) from error

Source: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str]

_DEFAULT_CACHE_BYTES = 1 << 30

# Compiled code takes the first OpenMP runtime that is loaded, or else LLVM's. A conda environment
# has its own under this name, which NumPy and PyTorch load. A second one would abort the process.
if (_openmp := Path(sys.base_prefix, "lib/libgomp.so.1")).exists():
    ctypes.CDLL(_openmp)

# A fork in the middle of a compilation would leave LLVM's locks taken in the child.
_compiling = threading.RLock()
os.register_at_fork(
    before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release
)


def _read(source: Source, name: str = "<source>") -> tuple[bytes, str]:
    """The bytes of a source, and the name that messages call it by."""
    if isinstance(source, str):
        if source.endswith((".mlir", ".mlirbc")) and not {"\n", "{"} & set(source):
            raise Error(f"a string is a module's text; for a file, pass Path({source!r})")
        return source.encode(errors="backslashreplace"), name
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source), name
    if not isinstance(source, os.PathLike):
        raise Error(f"expected text, bytecode or a Path, but found a {type(source).__name__}")
    name = os.fsencode(source).decode(errors="backslashreplace")
    try:
        return Path(source).read_bytes(), name
    except OSError as error:
        raise Error(f"cannot read '{name}': {error.strerror}") from error


def infer(source: Source, *types: str) -> str:
    """Gives the module as text, with the sharpest types that shape inference finds.

    `source` is MLIR text, bytecode, or the `Path` of either. `types`, such as "tensor<4x8xf32>",
    first refine the arguments of `@main`, or of the only public function.
    """
    if not all(isinstance(type_, str) for type_ in types):
        raise Error(f"expected each type as a string such as 'tensor<4x8xf32>', but found {types}")
    with _compiling:
        return _native.infer(*_read(source), ",".join(types))


def sizes(source: Source) -> dict[str, Any]:
    """Gives each public function's sizes as formulas, as `nsa-translate --report-sizes --json`."""
    return report_sizes(source)


def report_sizes(source: Source, name: str = "<source>") -> dict[str, Any]:
    with _compiling:
        return dict(json.loads(_native.sizes(*_read(source, name))))


def _code_cache() -> tuple[bytes, int]:
    """The cache's directory, which is empty if there is to be none, and its size."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    default = os.path.join(caches, "nsa-mlir") if os.path.isabs(caches) else ""
    size = os.environ.get("NSA_CACHE_BYTES") or str(_DEFAULT_CACHE_BYTES)
    if not size.isdecimal():
        raise Error(f"expected NSA_CACHE_BYTES to be a number of bytes, but found '{size}'")
    return os.fsencode(os.environ.get("NSA_CACHE_DIR", default)), min(int(size), sys.maxsize)


def load_executable(
    source: Source, name: str = "<source>", function: str = "", threads: int = 0
) -> _native.Executable:
    """Compiles one function, or takes its code from the cache."""
    with _compiling:
        return _native.Executable(*_read(source, name), function, threads, *_code_cache())
