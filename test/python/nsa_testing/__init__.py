"""An independent NumPy reference for the nsa ops, and a harness that runs them."""
