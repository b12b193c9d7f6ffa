"""Random whole programs: the nsa ops among upstream's, with aliases and control flow.

One tensor has many names, and writes go through some of them. NumPy runs a program too,
and copies at each write. Each module of this package adds a layer of op kinds to the last:
`builder`, `tensor_ops`, `control_flow`, `nsa_ops`.
"""

from .program import Recipe, WholeProgram

__all__ = ["Recipe", "WholeProgram"]
