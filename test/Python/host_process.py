# Install as pip does, and use that copy, from outside the build.
# RUN: rm -rf %t && %cmake --install %nsa_binary_dir --component python --prefix %t
# RUN: llvm-readelf --dynamic %t/nsa_mlir/*.so* | grep RPATH | not grep -F %nsa_binary_dir
# RUN: env PYTHONPATH=%t %conda_python -S %s alone
# RUN: env PYTHONPATH=%t %conda_python %s before_torch
"""The package in someone else's process. The other tests import PyTorch before it."""

import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nsa_mlir

# Large enough to start threads.
TOTAL = """
func.func @main(%n: index) -> (tensor<?xf32>, f32) {
  %one = arith.constant 1.0 : f32
  %ones = tensor.splat %one[%n] : tensor<?xf32>
  %c0 = arith.constant 0 : index
  %first = tensor.extract %ones[%c0] : tensor<?xf32>
  return %ones, %first : tensor<?xf32>, f32
}"""


def openmp_runtimes():
    return set(re.findall(r"/\S*/lib[gi]?omp\S*", Path("/proc/self/maps").read_text()))


def alone():
    """With no other package at all."""
    ones, _ = nsa_mlir.compile(TOTAL, threads=2)(1 << 22)
    assert memoryview(ones)[-1] == 1
    assert "numpy" not in sys.modules and len(openmp_runtimes()) == 1


def before_torch():
    run = nsa_mlir.compile(TOTAL, threads=2)
    assert run(1 << 22)[0].sum() == 1 << 22
    assert "torch" not in sys.modules

    import torch

    import nsa_mlir.torch as nsa

    torch.set_num_threads(2)
    assert (torch.ones(512, 512) @ torch.ones(512, 512) == 512).all()
    assert len(openmp_runtimes()) == 1

    feeds = torch.arange(512.0)[:, None].expand(-1, 2048).contiguous()

    def repeat(times):
        return nsa.feeds_repeat(feeds, [times] * 512, output_size=1024).sum(0)[0].item()

    expected = [times * sum(range(512)) for times in (2, 1, 0, 2)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(repeat, (2, 1, 0, 2))) == expected
    # The workers are forked from a process whose OpenMP threads have run.
    assert repeat(2) == expected[0]
    loader = torch.utils.data.DataLoader((2, 1, 0, 2), None, num_workers=2, collate_fn=repeat)
    assert list(loader) == expected

    def threads_started(count):
        """By one call, on a new thread, which gets a team of its own."""
        torch.set_num_threads(count)
        tasks = [set(Path("/proc/self/task").iterdir())]

        def call():
            nsa.feeds_repeat(feeds, [2] * 512, output_size=1024)
            tasks.append(set(Path("/proc/self/task").iterdir()))

        thread = threading.Thread(target=call)
        thread.start()
        thread.join()
        return len(tasks[1] - tasks[0]) - 1

    assert threads_started(1) == 0 and threads_started(24) > 0


globals()[sys.argv[1]]()
