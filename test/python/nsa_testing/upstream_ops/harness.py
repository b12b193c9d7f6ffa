"""Runs cases, many to a module, and gives one line for each that goes wrong."""

from __future__ import annotations

import argparse
import contextlib
import re
import signal
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..tensors import Tensor
from ..thinning import thinned
from ..tools import ToolError, nsa_run
from .case import Case, Mode

CASES_IN_A_MODULE = 12
# A wrong step makes an endless loop.
SECONDS_FOR_A_MODULE = 90


def in_one_mode(case: Case) -> Case:
    """The name picks the mode, so that a new case moves no other."""
    mode = case.modes[zlib.crc32(case.name.encode()) % len(case.modes)]
    return thinned(case.but(modes=(mode,)), case)


def module_text(cases: Sequence[Case], mode: Mode) -> str:
    """One case is `@main` itself. Of several, `@main` calls each."""
    blobs = ", ".join(f'{key}: "{blob}"' for c in cases for key, blob in c.blobs.items())
    tail = f"{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}\n" if blobs else ""
    if len(cases) == 1:
        return cases[0].function("@main", mode) + tail

    text, calls, all_arguments, all_results = "", "", {}, {}
    for i, case in enumerate(cases):
        arguments = {f"%a{i}_{name}": v.type(mode) for name, v in case.arguments(mode).items()}
        results = {f"%r{i}_{name}": v.type(mode) for name, v in case.results.items()}
        text += case.function(f"private @case{i}", mode)
        calls += (
            f"{', '.join(results)} = call @case{i}({', '.join(arguments)})"
            f" : ({', '.join(arguments.values())}) -> ({', '.join(results.values())})\n"
        )
        all_arguments |= arguments
        all_results |= results
    signature = ", ".join(f"{name}: {of}" for name, of in all_arguments.items())
    types = ", ".join(all_results.values())
    text += f"func.func @main({signature}) -> ({types}) {{\n{calls}"
    return f"{text}return {', '.join(all_results)} : {types}\n}}\n{tail}"


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise ToolError(["nsa-run"], -signal.SIGALRM, "error: it does not end")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(SECONDS_FOR_A_MODULE)
    try:
        yield
    finally:
        signal.alarm(0)


def _run(cases: Sequence[Case], mode: Mode) -> list[Tensor]:
    inputs = [value.tensor for case in cases for value in case.arguments(mode).values()]
    results = [value.tensor.element for case in cases for value in case.results.values()]
    with _time_limit():
        return nsa_run(module_text(cases, mode), inputs, results, *mode.flags)


def summary(error: ToolError) -> str:
    lines = error.stderr.splitlines() or [""]
    line = next((line for line in lines if "error" in line.lower()), lines[0])
    return f"status {error.status}: {re.sub(r'^[^ ]*/', '', line)[:240]}"


def _brief(tensor: Tensor) -> str:
    return f"{tensor.type} {tensor.values.ravel()[:8].tolist()}"


def difference(found: Tensor, expected: Tensor, tolerance: float) -> str | None:
    if found.same_bits(expected):
        return None
    if found.type != expected.type or not (tolerance and expected.element.is_float):
        return f"is {_brief(found)}, not {_brief(expected)}"
    close = np.isclose(found.values, expected.values, tolerance, tolerance, equal_nan=True)
    if close.all():
        return None
    at = tuple(np.argwhere(~close)[0])
    return f"has {found.values[at]} at {list(at)}, not {expected.values[at]}"


def _check_results(cases: Sequence[Case], mode: Mode) -> Iterator[str]:
    try:
        outputs = iter(_run(cases, mode))
    except ToolError as error:
        if len(cases) == 1:
            yield f"{cases[0].name} [{mode.value}]: {summary(error)}"
            return
        any_fails = False
        for case in cases:
            for line in _check_results([case], mode):
                any_fails = True
                yield line
        if not any_fails:
            yield f"{cases[0].name} to {cases[-1].name}, together [{mode.value}]: {summary(error)}"
        return
    for case in cases:
        for name, expected in case.results.items():
            if problem := difference(next(outputs), expected.tensor, case.tolerance):
                yield f"{case.name} [{mode.value}]: %{name} {problem}"


def located_error(case: Case, mode: Mode) -> str:
    """The message of the error at the op of `case`. Any other outcome is an AssertionError."""
    try:
        outputs = _run([case], mode)
    except ToolError as error:
        lines = module_text([case], mode).splitlines()
        at = [str(n) for n, line in enumerate(lines, 1) if re.search(rf"{case.op}(?![\w.])", line)]
        found = re.search(rf"model\.mlir:(?:{'|'.join(at)}):\d+: error: (.*)", error.stderr)
        if error.status != 1 or not found or "leak" in error.stderr:
            raise AssertionError(f"no clean error at the op, but {summary(error)}") from None
        return found[1]
    raise AssertionError(f"no error, but {_brief(outputs[0])}")


def _check_error(case: Case, mode: Mode) -> Iterator[str]:
    try:
        message = located_error(case, mode)
    except AssertionError as error:
        yield f"{case.name} [{mode.value}]: {error}"
        return
    # A constant is in the source, and the op's verifier may refuse it in its own words.
    if mode == Mode.CONSTANT:
        return
    words = re.sub(r"'\w+\.[\w.]+'|#\d+|[fi]\d+\b", "", message)
    numbers = set(map(int, re.findall(r"-?\d+", words)))
    for wanted in case.shown or ():
        if numbers.isdisjoint(wanted if isinstance(wanted, tuple) else [wanted]):
            yield f"{case.name} [{mode.value}]: {wanted} is not shown in: {message[:240]}"
            return


def check(cases: Sequence[Case], modes: Iterable[Mode] = Mode) -> Iterator[str]:
    for mode in modes:
        chosen = [case for case in cases if mode in case.modes]
        valid = [case for case in chosen if not case.must_fail]
        for start in range(0, len(valid), CASES_IN_A_MODULE):
            yield from _check_results(valid[start : start + CASES_IN_A_MODULE], mode)
        for case in chosen:
            if case.must_fail:
                yield from _check_error(case, mode)


def main(description: str, cases: Sequence[Case], **others: Iterable[str]) -> None:
    """Runs the cases that the command line selects. `others` are more checks, by name."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="only the cases whose name has one of these")
    parser.add_argument("--mode", type=Mode, help=", ".join(mode.value for mode in Mode))
    parser.add_argument("--print", action="store_true", help="print the modules, and run nothing")
    options = parser.parse_args()

    def is_selected(name: str) -> bool:
        return not options.words or any(word in name for word in options.words)

    cases = [case for case in cases if is_selected(case.name)]
    more = [faults for name, faults in others.items() if is_selected(name)]
    modes = [options.mode] if options.mode else list(Mode)
    if not cases and not more:
        parser.error("no case has such a name")
    if options.print:
        for case in cases:
            for mode in (mode for mode in modes if mode in case.modes):
                print(f"// {case.name} [{mode.value}]\n{module_text([case], mode)}// -----")
        return

    count = 0
    for faults in (check(cases, modes), *more):
        for fault in faults:
            print(fault, flush=True)
            count += 1
    print(f"{len(cases)} cases, {count} faults")
    sys.exit(1 if count else 0)
