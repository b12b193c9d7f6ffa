# RUN: %python %s
"""What the report says of a random program holds in each of its runs."""

import itertools
import json

from nsa_testing.campaign import TALLY, run_campaign
from nsa_testing.size_programs import Failure, SizeProgram, TooLarge
from nsa_testing.tools import ToolError, run_tool

PROGRAMS, INPUTS, MAX_TRIES = 20, 60, 2000


def bind_arguments(report, given):
    """The value of each name, or None if the input breaks what the report asks."""
    formulas = [formula for shape in report["arguments"] for formula in shape]
    pairs = list(zip(formulas, [*given.sizes, len(given.lengths)], strict=True))
    names = {formula: size for formula, size in pairs if formula.isidentifier()}
    fits = all(eval(text, {}, names) for text in report["requires"]) and all(
        eval(formula, {}, names) == size for formula, size in pairs
    )
    return names if fits else None


def explains(report, names, results):
    """Whether some data-dependent sizes within their bounds give these results."""
    pairs = [
        pair
        for formulas, value in zip(report["results"], results, strict=True)
        if isinstance(value, tuple)
        for pair in zip(formulas, value, strict=True)
    ]
    choices = {}
    for name, bounds in report["data_dependent"].items():
        alone = [size for formula, size in pairs if formula == name]
        if any(name in compile(formula, "", "eval").co_names for formula, _ in pairs):
            low, high = (bounds[end] and eval(bounds[end], {}, names) for end in ("min", "max"))
            choices[name] = [
                value
                for value in alone[:1] or range(-8, 640)
                if (low is None or low <= value) and (high is None or value <= high)
            ]
    for tried, values in enumerate(itertools.product(*choices.values())):
        bound = names | dict(zip(choices, values, strict=True))
        if all(eval(formula, {}, bound) == size for formula, size in pairs):
            return True
        if tried == MAX_TRIES:
            TALLY["inputs that run, but have too many data-dependent sizes to check"] += 1
            return True
    return False


def check(program, report):
    for given in [program.witness] + [program.vary() for _ in range(INPUTS)]:
        names = bind_arguments(report, given)
        try:
            results = program.run(given)
        except (Failure, TooLarge):
            TALLY["inputs that fail or are too large, of which a report says nothing"] += 1
            continue
        TALLY["inputs that run"] += 1
        if names is None:
            return f"{given} runs, but breaks the requirements"
        if not explains(report, names, results):
            return f"{given} gives {results}"
    return None


def find_faults(seed):
    programs = [SizeProgram(seed * PROGRAMS + i, f"f{i}") for i in range(PROGRAMS)]
    try:
        text = run_tool(
            "nsa-translate", "--report-sizes", "--json", stdin="".join(map(str, programs))
        )
    except ToolError as error:
        errors = [line for line in error.stderr.splitlines() if "error" in line]
        yield f"status {error.status}: {errors or error.stderr}"
        return
    for program in programs:
        report = json.loads(text)["functions"][program.name]
        if fault := check(program, report):
            yield f"{fault}\n{report}\n{program}"


run_campaign(__doc__, find_faults, seeds=3)
