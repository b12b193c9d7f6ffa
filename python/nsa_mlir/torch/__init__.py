"""Native Sparse Attention for PyTorch: the dialect's ops, the paper's layer, and export to MLIR.

Each op is a function here, and is registered as `torch.ops.nsa.NAME`.
"""

from . import _ops
from ._cache import PagedCache
from ._export import export
from ._layer import NativeSparseAttention
from ._ops import *  # noqa: F403
from ._registration import compress_with_cache_

__all__ = ["NativeSparseAttention", "PagedCache", "compress_with_cache_", "export"]
__all__ += _ops.__all__
