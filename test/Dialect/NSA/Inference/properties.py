# RUN: %python %s
"""On random programs, inference is sound, accepts all that runs, and is done in one run."""

import re
import subprocess

from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.flow_programs import FlowProgram, Observer, Stopped

PROGRAMS_PER_SEED = 40
SEPARATOR = "// -----\n"
GENERIC = "--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-local-scope"
OP = re.compile(r': \((?P<operands>[^()]*)\) -> (?P<result>\S+) loc\("(?P<name>%v\d+)"\)$')


class TypeChecker(Observer):
    """Holds the types of an inferred module against the shapes of a run."""

    def __init__(self, module):
        self.ops, self.callees = {}, {}
        for line in module.splitlines():
            if head := re.search(r'sym_name = "(\w+)"', line):
                function = head[1]
            # The pass adds casts and constants, at the locations of other ops.
            if not (op := OP.search(line)) or re.search('"(tensor.cast|arith.constant)"', line):
                continue
            self.ops[function, op["name"]] = op["operands"].split(", "), op["result"]
            if callee := re.search(r"callee = @(\w+)", line):
                self.callees[function, op["name"]] = callee[1]

    def see(self, function, op, operands, result):
        if types := self.ops.get((function, op)):
            for type_, value in [*zip(types[0], operands, strict=False), (types[1], result)]:
                if type_.startswith("tensor<") and "*" not in type_:
                    sizes = "".join(f"(\\?|{size})x" for size in value.shape)
                    assert re.fullmatch(f"tensor<{sizes}[fi]32>", type_), (
                        f"{op} in @{function} has {type_}, but saw {value.shape}"
                    )

    def enter(self, function, call):
        return self.callees[function, call]


def infer(modules, cap):
    """Each module after inference; empty where that found an error."""
    flags = f"--nsa-infer-shapes=max-specializations={cap}", "--split-input-file", *GENERIC
    done = subprocess.run(
        ["nsa-opt", *flags], input=SEPARATOR.join(modules), capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stderr[-2000:]
    assert "see current operation" not in done.stderr, f"invalid IR:\n{done.stderr[-2000:]}"
    return [output.strip() for output in done.stdout.split(SEPARATOR)]


def check(program, once, twice):
    assert once == twice or not once, "a second run changes the module"
    try:
        program.run(TypeChecker(once) if once else Observer())
    except Stopped:
        TALLY["programs that stop in NumPy, checked up to there"] += 1
        return
    TALLY["programs that run"] += 1
    assert once, "inference refuses a program that runs"


def find_faults(seed):
    first, cap = seed * PROGRAMS_PER_SEED, (16, 0, 1, 3)[seed % 4]
    programs = [FlowProgram(first + i, tame=i % 2 == 0) for i in range(PROGRAMS_PER_SEED)]
    once = infer(map(str, programs), cap)
    assert sum(map(bool, once)) > PROGRAMS_PER_SEED / 2, "too few programs pass inference"
    for program, *outputs in zip(programs, once, infer(once, cap), strict=True):
        try:
            check(program, *outputs)
        except AssertionError as fault:
            yield f"{fault} (max-specializations={cap})\n{program}"


run_campaign(__doc__, find_faults, seeds=4)
