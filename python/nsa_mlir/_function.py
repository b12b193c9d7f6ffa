"""Calls of compiled code, on the arrays of any library."""

import contextlib
import importlib.util
import numbers
import struct
import sys
from collections.abc import Callable
from typing import Any

from ._compiler import Source, _native, load_executable
from ._error import Error

# DLPack's type codes.
_INT, _UINT, _FLOAT, _BFLOAT, _BOOL = 0, 1, 2, 4, 6
_TYPE_PREFIXES = {_INT: "i", _UINT: "ui", _FLOAT: "f", _BFLOAT: "bf"}
_FLOAT_FORMATS = {16: "e", 32: "f", 64: "d"}
_MAX_THREADS = 4096


def _pack_scalar(value: Any, code: int, bits: int) -> bytes:
    """Raises OverflowError or TypeError for a value that the type cannot hold."""
    if code == _FLOAT:
        return struct.pack("=" + _FLOAT_FORMATS[bits], float(value))
    if code == _BFLOAT:
        (single,) = struct.unpack("=I", struct.pack("=f", float(value)))
        return struct.pack("=H", (single + 0x7FFF + (single >> 16 & 1)) >> 16)
    if not isinstance(value, numbers.Integral) or (code == _BOOL and value not in (0, 1)):
        raise TypeError
    return int(value).to_bytes(bits // 8, sys.byteorder, signed=code == _INT)


def _is_instance(value: Any, library: str, class_name: str) -> bool:
    """Imports nothing: a library that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))


def _to_numpy(result: Any) -> Any:
    numpy = importlib.import_module("numpy")
    if (bits := _native.bfloat16_bits(result)) is None:
        return numpy.from_dlpack(result)
    with contextlib.suppress(ImportError):
        return numpy.from_dlpack(bits).view(importlib.import_module("ml_dtypes").bfloat16)
    raise Error("a result is bf16, which NumPy has only with the package ml_dtypes")


def _result_converter(arguments: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Makes arrays of the kind of the first array argument, or else NumPy's if it is installed."""
    first = next((argument for argument in arguments if hasattr(argument, "__dlpack__")), None)
    if hasattr(first, "__array_namespace__") and not _is_instance(first, "numpy", "ndarray"):
        libraries = [first.__array_namespace__()]  # type: ignore[union-attr]
    else:
        libraries = [sys.modules.get(c.__module__.partition(".")[0]) for c in type(first).__mro__]
    for library in libraries:
        if hasattr(library, "from_dlpack") and library.__name__ != "numpy":
            return library.from_dlpack  # type: ignore[no-any-return]
    return _to_numpy if importlib.util.find_spec("numpy") else lambda result: result


class CompiledFunction:
    """The machine code of one function. Several threads may call it at once."""

    def __init__(self, executable: _native.Executable) -> None:
        self._executable = executable
        self._parameters = executable.parameters

    def __call__(self, *arguments: Any) -> Any:
        """Takes an array or a scalar for each argument, and gives one array or a tuple of them."""
        if len(arguments) != len(self._parameters):
            raise Error(f"expected {len(self._parameters)} arguments, but found {len(arguments)}")
        passed, bfloat16_bits = [], []
        for position, argument in enumerate(arguments):
            if _is_instance(argument, "numpy", "generic"):
                argument = self._convert_scalar(position, argument.item())
            elif _is_instance(argument, "numpy", "ndarray"):
                # DLPack knows neither other byte orders nor strides of part of an element.
                argument = sys.modules["numpy"].require(
                    argument, argument.dtype.newbyteorder("="), "A"
                )
                if argument.dtype.name == "bfloat16":
                    argument = argument.view("uint16")
                    bfloat16_bits.append(position)
            elif _is_instance(argument, "torch", "Tensor"):
                argument = argument.detach().resolve_neg()
            elif not hasattr(argument, "__dlpack__"):
                argument = self._convert_scalar(position, argument)
            passed.append(argument)
        results = self._executable.call(passed, bfloat16_bits)
        converted = tuple(map(_result_converter(arguments), results))
        return converted[0] if len(converted) == 1 else converted

    def _convert_scalar(self, position: int, value: Any) -> bytes:
        code, bits, is_donated = self._parameters[position]
        if is_donated or not isinstance(value, numbers.Real):
            wanted = "an array" if is_donated else "an array or a number"
            found = type(value).__name__
            raise Error(f"expected argument {position} to be {wanted}, but found a {found}")
        try:
            return _pack_scalar(value, code, bits)
        except (OverflowError, TypeError, struct.error):
            type_ = "i1" if code == _BOOL else f"{_TYPE_PREFIXES[code]}{bits}"
            raise Error(f"expected argument {position} to fit {type_}, but found {value}") from None


def compile(
    source: Source, function: str | None = None, threads: int | None = None
) -> CompiledFunction:
    """Compiles a function for this CPU, or takes its code from the cache on disk.

    `source` is MLIR text, bytecode, or the `Path` of either. `function` defaults to `main`, or to
    the only public function. `threads` bounds the threads of a call; by default OpenMP decides.

    The result takes scalars and anything with DLPack, and gives writable arrays of the first array
    argument's kind. A call releases the GIL, and copies only the arguments that are strided.
    """
    if not isinstance(function, str | None):
        raise Error(f"expected 'function' to be a name, but found {function!r}")
    if threads is not None and threads not in range(1, _MAX_THREADS + 1):
        raise Error(f"expected 'threads' to be from 1 to {_MAX_THREADS}, but found {threads!r}")
    return CompiledFunction(
        load_executable(source, function=function or "", threads=int(threads or 0))
    )
