# RUN: %python %s
"""A long constant list in a resource is read in linear time, and gives its rows."""

import numpy as np
from nsa_testing.tools import nsa_opt

COUNT = 200_000
LENS = f"tensor<{COUNT}xi64>"
ends = 6 * np.arange(1, COUNT + 1, dtype="<i8")
module = f"""func.func @main(%x: tensor<?x1x8xf32>, %w: tensor<4x1xf32>) -> tensor<*xf32> {{
  %lens = arith.constant dense_resource<lens> : {LENS}
  %y = nsa.compress %x, %w, %lens block_size(4) stride(2)
      : (tensor<?x1x8xf32>, tensor<4x1xf32>, {LENS}) -> tensor<*xf32>
  return %y : tensor<*xf32>
}}
{{-# dialect_resources: {{builtin: {{lens: "0x08000000{ends.tobytes().hex()}"}}}} #-}}"""

# Six tokens have two windows.
assert f"-> tensor<{2 * COUNT}x1x8xf32>" in nsa_opt(module, "--nsa-infer-shapes")
