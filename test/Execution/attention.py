# RUN: %python %s
"""The attention ops on the CPU, on inputs of many shapes and types."""

from functools import partial

from nsa_testing import attention_cases as cases
from nsa_testing.attention_ops import CompressAttention, SelectedAttention, WindowAttention
from nsa_testing.program import Typing
from nsa_testing.selection import Checks
from nsa_testing.tensors import F16
from nsa_testing.tools import check_program

checks = Checks(__doc__)
for kind in (
    cases.ragged_cases(),
    cases.query_cases(),
    cases.paged_cases(),
    cases.choice_cases(),
    cases.cache_cases(),
    cases.paper_cases(),
):
    checks.together("dynamic", partial(check_program, typing=Typing.DYNAMIC), kind)

checks.together("unranked", partial(check_program, typing=Typing.UNRANKED), cases.paper_cases(F16))
checks.together("static", partial(check_program, typing=Typing.STATIC), cases.one_case_of_each_op())
extremes = CompressAttention(2, 2**40, 2**40, 3), SelectedAttention(2**62)
extremes += (WindowAttention(2**63 - 1),)
checks.together(
    "static",
    partial(check_program, typing=Typing.STATIC),
    cases.labelled("huge_attributes", extremes, cases.Batch([9, 20], group=1)),
)
step = cases.Batch([200, 65], 1, 16, 32, 16, queries=[1, 1], page_size=64)
checks.together(
    "mixed", partial(check_program, typing=Typing.MIXED), cases.labelled("pages", cases.PAPER, step)
)
checks.finish()
