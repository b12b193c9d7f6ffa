"""The package's one exception."""


class Error(RuntimeError):
    """Any failure. Where a module is at fault, the message starts with the place in it."""

    __module__ = "nsa_mlir"
