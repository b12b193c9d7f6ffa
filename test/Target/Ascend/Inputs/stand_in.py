"""Calls the stand-in's aclnn operators with NumPy arrays."""

import ctypes as c
import sys
from dataclasses import dataclass

import numpy as np

acl = c.CDLL(sys.argv.pop(1) + "/lib64/libascendcl.so")
for kind in ("Tensor", "Scalar", "IntArray", "TensorList"):
    getattr(acl, f"aclCreate{kind}").restype = c.c_void_p
acl.aclGetRecentErrMsg.restype = c.c_char_p
assert acl.aclInit(None) == 0 and acl.aclrtSetDevice(0) == 0

# NumPy has no bf16, so uint16 holds its bits.
BF16 = np.uint16
CODES = {
    "float32": 0,
    "float16": 1,
    "int8": 2,
    "int32": 3,
    "uint8": 4,
    "int64": 9,
    "float64": 11,
    "bool": 12,
    "uint16": 27,
}
INVALID, TILING, NO_KERNEL, FAULT = 161002, 561103, 561003, 507000


class RefusalError(Exception):
    """Has the status and the message."""


@dataclass
class Out:
    """An array that the operator writes."""

    array: np.ndarray


def out(dtype, *shape):
    return Out(np.zeros(shape, dtype))


def narrow(values, dtype):
    if dtype != BF16:
        return values.astype(dtype)
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(BF16)


def widen(array):
    if array.dtype == BF16:
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float64)


def check(status):
    if status:
        raise RefusalError(status, acl.aclGetRecentErrMsg().decode())


def integers(values):
    return (c.c_int64 * len(values))(*values), c.c_uint64(len(values))


def allocate(size):
    address = c.c_void_p()
    check(acl.aclrtMalloc(c.byref(address), c.c_size_t(max(size, 1)), 0))
    return address


def copy(target, source, size):
    check(acl.aclrtMemcpy(target, c.c_size_t(size), source, c.c_size_t(size), 4))


def run(name, *arguments):
    """Runs an operator, and returns the arrays that it wrote.

    A NumPy view keeps its strides and offset. A list is an aclIntArray, a tuple an aclTensorList,
    and a NumPy scalar an aclScalar.
    """
    memory, written = [], []

    def describe(value):
        if isinstance(value, Out | np.ndarray):
            view = value.array if isinstance(value, Out) else value
            base = view if view.base is None else view.base
            memory.append(allocate(base.nbytes))
            copy(memory[-1], c.c_void_p(base.ctypes.data), base.nbytes)
            if isinstance(value, Out):
                written.append((view, base, memory[-1]))
            strides, _ = integers([step // view.itemsize for step in view.strides])
            offset = c.c_int64((view.ctypes.data - base.ctypes.data) // view.itemsize)
            layout = (*integers(view.shape), CODES[view.dtype.name], strides, offset, 2)
            return c.c_void_p(acl.aclCreateTensor(*layout, *integers([base.size]), memory[-1]))
        if isinstance(value, np.generic):
            return c.c_void_p(acl.aclCreateScalar(value.tobytes(), CODES[value.dtype.name]))
        if isinstance(value, list):
            return c.c_void_p(acl.aclCreateIntArray(*integers(value)))
        if isinstance(value, tuple):
            handles = [describe(part).value for part in value]
            return c.c_void_p(acl.aclCreateTensorList(*integers(handles)))
        if isinstance(value, str):
            return value.encode()
        return c.c_double(value) if isinstance(value, float) else c.c_int64(value or 0)

    size, executor = c.c_uint64(), c.c_void_p()
    plan = getattr(acl, f"aclnn{name}GetWorkspaceSize")
    check(plan(*map(describe, arguments), c.byref(size), c.byref(executor)))
    memory.append(allocate(size.value))
    check(getattr(acl, f"aclnn{name}")(memory[-1], size, executor, None))
    check(acl.aclrtSynchronizeStream(None))
    for _, base, address in written:
        copy(c.c_void_p(base.ctypes.data), address, base.nbytes)
    for address in memory:
        check(acl.aclrtFree(address))
    results = [view for view, _, _ in written]
    return results[0] if len(results) == 1 else results


def get_status(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except RefusalError as refusal:
        return refusal.args[0]
    return 0
