"""A host that calls both entries of emitted Ascend code, on the CANN stand-in."""

import ctypes
import os
import tempfile
from ctypes import byref, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from .tools import nsa_opt, run_tool

STAND_IN = Path(os.environ["NSA_BINARY_DIR"], "lib/nsa/ascend-stand-in")
TO_DEVICE, TO_HOST = 1, 2


class CTensor(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("rank", c_int64), ("sizes", c_int64 * 64))

    @property
    def shape(self):
        return tuple(self.sizes[: self.rank])


class Counters(ctypes.Structure):
    _fields_ = tuple(
        (name, c_int64)
        for name in ("launches", "copies", "waits", "allocations", "allocated_bytes", "peak_bytes")
    )


class EntryError(Exception):
    pass


class OnHost(np.ndarray):
    """Marks a scalar argument, which the queueing entry reads on the host."""


def describe(address, shape):
    return CTensor(address, len(shape), (c_int64 * 64)(*shape))


def is_on_host(array):
    return isinstance(array, OnHost) or (array.dtype in ("i4", "i8") and array.ndim <= 2)


class Host:
    """Owns the device, a stream and one compiled module, until `close`."""

    def __init__(self, module, chip="ascend910b"):
        library = STAND_IN / "lib64/libascendcl.so"
        self.acl = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        self.acl.nsaStandInGetCounters.restype = Counters
        ir = nsa_opt(module, f"--nsa-to-ascend-pipeline=soc={chip}", "--mlir-print-debuginfo")
        source = run_tool("nsa-translate", "--ascend-to-cpp", stdin=ir)
        with tempfile.TemporaryDirectory() as directory:
            flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared", "-xc++", "-"]
            output = f"{directory}/host.so"
            compiler = os.environ.get("CXX", "c++").split()
            run_tool(*compiler, *flags, f"-I{STAND_IN}/include", "-o", output, stdin=source)
            self.code = ctypes.CDLL(output)
        self.stream, self.cache, self.blocks = c_void_p(), c_void_p(), []
        self.workspace, self.capacity = None, 0
        self.error = ctypes.create_string_buffer(1024)
        self.invoke("aclInit", None)
        self.invoke("aclrtSetDevice", 0)
        self.invoke("aclrtCreateStream", byref(self.stream))

    def invoke(self, name, *arguments):
        status = getattr(self.acl, name)(*arguments)
        assert status == 0, f"{name} failed with status {status}"

    def enter(self, symbol, *arguments):
        if getattr(self.code, symbol)(*arguments, self.error) != 0:
            raise EntryError(self.error.value.decode())

    def allocate(self, size):
        block = c_void_p()
        if size:
            self.invoke("aclrtMalloc", byref(block), c_size_t(size), 0)
            self.blocks.append(block.value)
        return block.value

    def copy(self, target, source, size, kind):
        size = c_size_t(size)
        self.invoke("aclrtMemcpy", c_void_p(target), size, c_void_p(source), size, kind)

    def upload(self, array):
        if isinstance(array, CTensor):
            return array
        tensor = describe(self.allocate(array.nbytes), array.shape)
        self.copy(tensor.data, array.ctypes.data, array.nbytes, TO_DEVICE)
        return tensor

    def download(self, tensor, dtype):
        self.invoke("aclrtSynchronizeStream", self.stream)
        array = np.empty(tensor.shape, dtype)
        self.copy(array.ctypes.data, tensor.data, array.nbytes, TO_HOST)
        return array

    def measure(self, symbol, *arguments):
        """Calls an entry, and keeps what it has asked of the device in `counters`."""
        self.acl.nsaStandInResetCounters()
        before = self.acl.nsaStandInGetCounters().peak_bytes
        self.enter(symbol, *arguments)
        self.counters = self.acl.nsaStandInGetCounters()
        self.counters.peak_bytes -= before

    def call_blocking(self, function, arrays, dtypes):
        arguments = (CTensor * len(arrays))(*map(self.upload, arrays))
        results = (CTensor * len(dtypes))()
        self.measure(f"nsa_ascend_{function}", self.stream, arguments, results)
        self.blocks += [result.data for result in results if result.data]
        return list(map(self.download, results, dtypes))

    def enqueue(self, function, inputs, dtypes):
        """Takes arrays, or tensors that are on the device. Does not wait for the results."""

        def bind(value):
            if not isinstance(value, CTensor) and is_on_host(value):
                return describe(value.ctypes.data, value.shape)
            return self.upload(value)

        arguments = (CTensor * len(inputs))(*map(bind, inputs))
        self.function = function
        results, size = (CTensor * len(dtypes))(), c_uint64()
        self.enter(
            f"nsa_plan_ascend_{function}", byref(self.cache), arguments, results, byref(size)
        )
        for result, dtype in zip(results, dtypes, strict=True):
            result.data = result.data or self.allocate(np.empty(result.shape, dtype).nbytes)
        self.workspace_size = size.value
        if size.value > self.capacity:
            self.workspace, self.capacity = self.allocate(size.value + 65536), size.value + 65536
        memory = c_void_p(self.workspace), size
        self.measure(
            f"nsa_enqueue_ascend_{function}", self.cache, self.stream, arguments, results, *memory
        )
        return list(results)

    def call_queueing(self, function, arrays, dtypes):
        return list(map(self.download, self.enqueue(function, arrays, dtypes), dtypes))

    def close(self):
        """Fails if anything has leaked."""
        self.invoke("aclrtSynchronizeStream", self.stream)
        if self.cache:
            self.enter(f"nsa_release_ascend_{self.function}", self.cache)
        for block in self.blocks:
            self.invoke("aclrtFree", c_void_p(block))
        self.invoke("aclrtDestroyStream", self.stream)
        self.invoke("aclrtResetDevice", 0)
        self.invoke("aclFinalize")
