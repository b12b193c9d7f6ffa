"""Infers, reports and compiles MLIR modules that use the nsa dialect.

`nsa_mlir.torch` has the dialect's ops for PyTorch.
"""

from ._compiler import Source, _native, infer, sizes
from ._error import Error
from ._function import CompiledFunction, compile

__all__ = ["CompiledFunction", "Error", "Source", "compile", "infer", "sizes"]
__version__ = _native.version
