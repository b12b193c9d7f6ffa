"""Calls compiled code on NumPy arrays, through the C API and DLPack.

Usage: python3 numpy_host.py PREFIX/lib/libNSACAPI.so
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint64, c_void_p, py_object
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy 2 needs DLPack's versioned struct to know that a result may be written.
IS_VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
CAPSULE_NAME = b"dltensor_versioned" if IS_VERSIONED else b"dltensor"
# Where the DLTensor lies in the struct that a capsule holds.
TENSOR_OFFSET = 32 if IS_VERSIONED else 0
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
    """Hands a managed tensor to NumPy, which then calls its deleter."""

    def __init__(self, address: int | None) -> None:
        self.address = address

    def __dlpack__(self, **_: object) -> Any:
        return make_capsule(self.address, CAPSULE_NAME, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


def tie_to_owner(result: NDArray[Any], arguments: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    """A result that is a view of a donated argument must keep that array alive."""
    for argument in arguments:
        if np.may_share_memory(result, argument):
            return np.ndarray(result.shape, result.dtype, buffer=argument)
    return result


class Executable:
    """A compiled module."""

    def __init__(self, library: str, source: bytes) -> None:
        self.api = ctypes.CDLL(library)
        self.api.nsaStatusGetMessage.restype = c_char_p
        self.handle = c_void_p()
        size = c_size_t(len(source))
        self.check(self.api.nsaExecutableCompile, source, size, None, byref(self.handle))

    def __del__(self) -> None:
        self.api.nsaExecutableDestroy(self.handle)

    def check(self, function: Any, *arguments: object) -> None:
        function.restype = c_void_p
        if status := c_void_p(function(*arguments)):
            message = self.api.nsaStatusGetMessage(status).decode(errors="replace")
            self.api.nsaStatusDestroy(status)
            raise RuntimeError(message)

    def __call__(self, *arrays: NDArray[Any], function: str = "") -> list[NDArray[Any]]:
        """Calls `function`, or else `main` or the only one."""
        name, count = function.encode() or None, c_size_t()
        self.check(self.api.nsaExecutableGetArity, self.handle, name, None, byref(count))
        options: dict[str, Any] = {"max_version": (1, 0)} if IS_VERSIONED else {}
        # The call may write to a donated argument, and NumPy 1 exports nothing read-only.
        arrays = tuple(a if a.flags.writeable else a.copy() for a in arrays)
        capsules = [array.__dlpack__(**options) for array in arrays]
        addresses = [open_capsule(capsule, CAPSULE_NAME) + TENSOR_OFFSET for capsule in capsules]
        arguments = (DLTensor * len(arrays))(*map(DLTensor.from_address, addresses))
        results = (c_void_p * count.value)()
        self.check(
            self.api.nsaExecutableCallVersioned if IS_VERSIONED else self.api.nsaExecutableCall,
            *(self.handle, name, arguments, c_size_t(len(arrays)), results, count),
        )
        return [tie_to_owner(np.from_dlpack(Result(address)), arrays) for address in results]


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
