# RUN: %python %s
"""The plain lowering of the attention ops needs only upstream passes and mlir-runner."""

from nsa_testing import attention_cases as cases
from nsa_testing.program import Typing
from nsa_testing.selection import Checks
from nsa_testing.thinning import sample
from nsa_testing.upstream import run_upstream


def dynamic(program):
    program.check(run_upstream(program, Typing.DYNAMIC))


def static_and_fused(program):
    passes = "--canonicalize", "--linalg-fuse-elementwise-ops", "--cse"
    program.check(run_upstream(program, Typing.STATIC, *passes))


checks = Checks(__doc__)
# The definition has no tiles or vectors, for whose edges there are so many ragged cases.
for kind in (sample(cases.ragged_cases(), 5), cases.query_cases(), cases.paged_cases()):
    checks.by_op("dynamic", dynamic, kind)
checks.together("dynamic", dynamic, [*cases.choice_cases(), *cases.cache_cases()])
checks.together("static", static_and_fused, cases.one_case_of_each_op())
checks.together("static", static_and_fused, cases.labelled("no_lens", cases.SMALL, cases.Batch(21)))
checks.finish()
