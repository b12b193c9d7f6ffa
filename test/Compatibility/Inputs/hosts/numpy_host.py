"""Calls compiled code on NumPy arrays, through the C API and DLPack.

Usage: python3 numpy_host.py PREFIX/lib/libNSACAPI.so
"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_uint64, c_void_p, py_object
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CAPSULE_NAME = b"dltensor"
open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
make_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_int32),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", c_uint64),
    )


class Result:
    """Hands a DLManagedTensor to NumPy, which then calls its deleter."""

    def __init__(self, address: int | None) -> None:
        self.address = address

    def __dlpack__(self, **_: object) -> Any:
        return make_capsule(self.address, CAPSULE_NAME, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


class Executable:
    """A compiled module with one function."""

    def __init__(self, library: str, source: bytes) -> None:
        self.api = ctypes.CDLL(library)
        self.api.nsaStatusGetMessage.restype = c_char_p
        self.handle = c_void_p()
        self.result_count = c_size_t()
        size = c_size_t(len(source))
        self.check(self.api.nsaExecutableCompile, source, size, None, byref(self.handle))
        self.check(
            self.api.nsaExecutableGetArity, self.handle, None, None, byref(self.result_count)
        )

    def __del__(self) -> None:
        self.api.nsaExecutableDestroy(self.handle)

    def check(self, function: Any, *arguments: object) -> None:
        function.restype = c_void_p
        if status := c_void_p(function(*arguments)):
            message = self.api.nsaStatusGetMessage(status).decode(errors="replace")
            self.api.nsaStatusDestroy(status)
            raise RuntimeError(message)

    def __call__(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        capsules = [array.__dlpack__() for array in arrays]
        tensors = [ctypes.cast(open_capsule(c, CAPSULE_NAME), POINTER(DLTensor)) for c in capsules]
        arguments = (DLTensor * len(arrays))(*(tensor.contents for tensor in tensors))
        results = (c_void_p * self.result_count.value)()
        self.check(
            self.api.nsaExecutableCall,
            *(self.handle, None, arguments, c_size_t(len(arrays)), results, self.result_count),
        )
        return [np.from_dlpack(Result(address)) for address in results]


def main(library: str) -> None:
    compress = Executable(library, Path(__file__).with_name("model.mlir").read_bytes())
    x = np.arange(1, 8, dtype=np.float32).reshape(7, 1, 1)
    w = np.array([[1], [10]], dtype=np.float32)
    for tokens, ends in ((x, [4, 7]), (x[::-1], [7]), (x, [4, 9])):
        try:
            (y,) = compress(tokens, w, np.array(ends))
            print(y.ravel())
        except RuntimeError as error:
            print(error)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
