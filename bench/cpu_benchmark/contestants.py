"""Starts and times each contestant: nsa-run, the hardware's limits and the peers."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from nsa_testing.tensors import Shape, Tensor

HERE = Path(__file__).resolve().parent
CALLS = 21
# For each of its ways.
FLOOR_CALLS = 9
PEER_PACKAGES = ("python=3.12", "pytorch-cpu", "jax", "ml_dtypes", "numpy")

# nsa-run reuses its memory and asks for huge pages, so glibc does that for the others.
WARM_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "-1",
    # XLA allocates on its own threads, whose arenas would ignore the settings above.
    "MALLOC_ARENA_MAX": "1",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}

# A child inherits its parent's peak memory, so a small process has to start it.
PRINT_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Problem(Protocol):
    @property
    def result_shapes(self) -> list[Shape]: ...
    @property
    def bytes_read(self) -> int: ...
    @property
    def bytes_written(self) -> int: ...
    def module(self) -> str: ...
    def make_inputs(self) -> list[Tensor]: ...


def _compile(name: str, directory: Path) -> Path:
    compiler = shutil.which("clang-22") or "clang"
    flags = ["-O3", "-march=native", "-fopenmp", "-o", str(directory / name)]
    subprocess.check_call([compiler, *flags, str(HERE / f"{name}.c")])
    return directory / name


def peak_gflops(directory: Path, threads: int) -> float:
    return _last_number([_compile("peak", directory)], OMP_NUM_THREADS=str(threads))


def _last_number(command: Sequence[str | Path], **environment: str) -> float:
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    return float(output.split()[-1])


class Ours:
    """nsa-run on one problem, whose files it keeps in `directory`."""

    def __init__(self, tool: Path, problem: Problem, directory: Path, *flags: str) -> None:
        # Overwriting a file would start a write to disk, in the middle of the timing.
        for old in directory.glob("*.npy"):
            old.unlink()
        model = directory / "model.mlir"
        model.write_text(problem.module())
        self.inputs: list[str] = []
        for i, tensor in enumerate(problem.make_inputs()):
            self.inputs.append(f"{directory}/in{i}.npy")
            tensor.save(Path(self.inputs[-1]))
        self.outputs = [f"{directory}/out{i}.npy" for i in range(len(problem.result_shapes))]
        self.command = [str(tool), str(model), *flags, *(f"--input={f}" for f in self.inputs)]

    def median_ms(self, *flags: str, calls: int = CALLS) -> float:
        return _last_number([*self.command, f"--repeat={calls}", *flags])

    def write_results(self) -> None:
        subprocess.check_call([*self.command, *(f"--output={f}" for f in self.outputs)])

    def run_once(self) -> tuple[float, float]:
        """The seconds from start to exit, and the peak resident bytes."""
        start = time.perf_counter()
        kib = _last_number([sys.executable, "-c", PRINT_PEAK_KIB, *self.command])
        return time.perf_counter() - start, 1024 * kib


class Floor:
    def __init__(self, directory: Path) -> None:
        self.program = _compile("floor", directory)

    def median_ms(self, problem: Problem, threads: int, calls: int = CALLS) -> float:
        arguments = map(str, (problem.bytes_read, problem.bytes_written, min(calls, FLOOR_CALLS)))
        return _last_number([self.program, *arguments], OMP_NUM_THREADS=str(threads), **WARM_MEMORY)


class Peers:
    """The peers of `worker`, in a process that lives as long as this object is entered."""

    def __init__(self, prefix: Path, worker: str = "peer_worker") -> None:
        python = prefix / "bin" / "python"
        if not python.exists():
            if not shutil.which("micromamba"):
                sys.exit("error: setting up the peers needs micromamba; see --help")
            print(f"Installing the peers in {prefix}", file=sys.stderr)
            create = ["micromamba", "create", "-y", "-c", "conda-forge", "-p", str(prefix)]
            subprocess.check_call([*create, *PEER_PACKAGES], stdout=sys.stderr)
        environment = os.environ | WARM_MEMORY | {"PYTHONPATH": str(HERE.parent)}
        # Without this, conda-forge's Inductor falls back to scalar code.
        if (sleef := prefix / "lib" / "libsleef.so").exists():
            environment["LD_PRELOAD"] = str(sleef)
        self.worker = subprocess.Popen(
            [python, "-B", "-m", f"cpu_benchmark.{worker}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
        )
        self.versions: str = self._receive()

    def __enter__(self) -> Peers:
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.communicate()

    def _receive(self) -> Any:
        assert self.worker.stdout
        return json.loads(self.worker.stdout.readline() or sys.exit("error: a peer failed"))

    def race(self, workload: str, ours: Ours, **settings: int) -> dict[str, float]:
        """Each peer's median milliseconds. Exits if its results differ from ours."""
        ours.write_results()
        return self.ask(workload, inputs=ours.inputs, ours=ours.outputs, **settings)

    def ask(self, workload: str, **settings: object) -> dict[str, float]:
        request = {"workload": workload, "calls": CALLS, **settings}
        print(json.dumps(request), file=self.worker.stdin, flush=True)
        return dict(self._receive())
