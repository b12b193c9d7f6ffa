# RUN: %python %s
"""The attention ops on the CPU, on inputs of many shapes and types."""

from functools import partial

from nsa_testing import attention_cases as cases
from nsa_testing.attention_ops import CompressAttention, SelectedAttention, WindowAttention
from nsa_testing.program import Typing
from nsa_testing.selection import Checks
from nsa_testing.tensors import F16
from nsa_testing.thinning import TEST_ALL
from nsa_testing.tools import check_program

checks = Checks(__doc__)
dynamic, unranked, static, mixed = (
    partial(check_program, typing=typing)
    for typing in (Typing.DYNAMIC, Typing.UNRANKED, Typing.STATIC, Typing.MIXED)
)
checks.together("dynamic", dynamic, cases.ragged_cases())
for kind in (cases.query_cases(), cases.paged_cases(), cases.cache_cases()):
    checks.together("dynamic", dynamic, kind)
checks.together("static", static, cases.choice_cases())

checks.together("unranked", unranked, [*cases.paper_cases(), next(cases.cache_cases())])
if TEST_ALL:
    checks.together("dynamic", dynamic, cases.paper_cases())
    checks.together("unranked", unranked, cases.paper_cases(F16))
    checks.together("static", static, cases.one_case_of_each_op())
    step = cases.Batch([200, 65], 1, 16, 32, 16, queries=[1, 1], page_size=64)
    checks.together("mixed", mixed, cases.labelled("pages", cases.PAPER, step))
extremes = CompressAttention(2, 2**40, 2**40, 3), SelectedAttention(2**62)
extremes += (WindowAttention(2**63 - 1),)
small = cases.Batch([9, 20], group=1)
checks.together("static", static, cases.labelled("huge_attributes", extremes, small))
checks.finish()
