"""Small programs of MLIR's own ops, with what NumPy says of each, and a harness that runs them."""
