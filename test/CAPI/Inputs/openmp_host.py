"""A host that takes the steps on its command line, and prints its OpenMP runtimes.

`nsa` loads the C API, `call` checks a call on three threads, and `team` checks calls
from the threads of the host's own parallel region. `fork` checks a call in a child. Any
other step is the path of an OpenMP runtime, to be loaded and started.
"""

import ctypes
import functools
import multiprocessing
import os
import re
import sys
from pathlib import Path

from nsa_testing.attention_cases import Batch, labelled
from nsa_testing.attention_ops import WindowAttention
from nsa_testing.ops import GeluGrad
from nsa_testing.program import Program, Typing
from nsa_testing.tensors import F32, Tensor
from numpy.random import default_rng

sys.path.append(f"{os.environ['NSA_SOURCE_DIR']}/examples/embedding")
from numpy_host import Executable

LIBRARY = f"{os.environ['NSA_BINARY_DIR']}/lib/libNSACAPI.so"
THREADS = 3

# The threads share out an elementwise loop in one way, and attention in another.
GELU = GeluGrad(), [Tensor.normal(default_rng(seed), F32, (300_007,)) for seed in (0, 1)]
_, ATTENTION = next(labelled("openmp", [WindowAttention(64)], Batch([300, 150], 2, 4, 16, 16)))
PROGRAM = Program([GELU, ATTENTION])


class Options(ctypes.Structure):
    _fields_ = (("defaults", ctypes.c_void_p * 5), ("threads", ctypes.c_uint))


class ThreadedExecutable(Executable):
    def check(self, function, *arguments):
        if function is self.api.nsaExecutableCompile:
            source, size, _, handle = arguments
            arguments = source, size, ctypes.byref(Options(threads=THREADS)), handle
        super().check(function, *arguments)


@functools.cache
def executable():
    return ThreadedExecutable(LIBRARY, PROGRAM.text(Typing.STATIC).encode())


def call():
    return [Tensor(F32, y) for y in executable()(*(x.tensor.stored for x in PROGRAM.inputs))]


def in_team(runtime, task):
    """What `task` gives on each of two threads."""
    results = []
    body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: results.append(task()))
    runtime.GOMP_parallel(body, None, 2, 0)
    assert len(results) == 2
    return results


def count_threads():
    return len(os.listdir("/proc/self/task"))


def main(steps):
    runtime, alone = None, count_threads()
    for step in steps:
        if step == "nsa":
            ctypes.CDLL(LIBRARY)
        elif step == "call":
            PROGRAM.check(call())
            assert count_threads() >= alone + THREADS - 1, "the call started no team"
        elif step == "team":
            executable()
            for results in in_team(runtime, call):
                PROGRAM.check(results)
        elif step == "fork":
            child = multiprocessing.get_context("fork").Process(
                target=lambda: PROGRAM.check(call()), daemon=True
            )
            child.start()
            child.join(timeout=240)
            assert child.exitcode == 0, "the child failed or hangs"
        else:
            runtime = ctypes.CDLL(step)
            runtime.omp_set_num_threads(5)
            assert sorted(in_team(runtime, runtime.omp_get_thread_num)) == [0, 1]
    assert runtime is None or runtime.omp_get_max_threads() == 5, "the host's limit changed"
    maps = Path("/proc/self/maps").read_text()
    print(*sorted(set(re.findall(r"/.*/lib[gi]?omp[-.5].*", maps))), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
