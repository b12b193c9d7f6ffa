from collections.abc import Sequence
from typing import Any

version: str

class Executable:
    def __init__(
        self,
        source: bytes,
        source_name: str,
        function: str,
        threads: int,
        cache_directory: bytes,
        max_cache_bytes: int,
        /,
    ) -> None: ...
    @property
    def parameters(self) -> list[tuple[int, int, bool]]:
        """Each argument's DLPack type code and bits, and whether it is donated."""

    def call(self, arguments: list[Any], bfloat16_bits: Sequence[int], /) -> list[Any]:
        """Takes arrays, DLPack capsules and the bytes of scalars, and gives DLPack arrays.

        The arrays at the positions `bfloat16_bits` hold bf16 values as 16-bit integers.
        """

def bfloat16_bits(result: Any, /) -> Any | None:
    """A bf16 result as 16-bit integers, or None for a result of another type."""

def infer(source: bytes, source_name: str, types: str, /) -> str: ...
def sizes(source: bytes, source_name: str, /) -> str: ...
