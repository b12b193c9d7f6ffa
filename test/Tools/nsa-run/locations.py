# RUN: %python %s
"""A run-time error shows each name and position of its op, on both targets."""

import unittest
from pathlib import Path

from nsa_testing.workspace import WorkspaceTest

MODULE = """!t = tensor<?xf32>
func.func @main(%x: !t, %y: !t) -> !t {{
  %g = nsa.gelu_grad_v2 %x, %y : (!t, !t) -> !t loc({})
  return %g : !t
}}
"""
# A location, and what stands before the message.
LOCATIONS = {
    '"layer3/gelu"': "layer3/gelu: error: ",
    'callsite(fused["gelu"("act.py":3:4), "100%s{}\\00"] at "net"("net.py":5:6))': (
        "act.py:3:4: error: in gelu, in 100%s{}\\00, called from net, at net.py:5:6: "
    ),
    "unknown": "error: ",
}
MESSAGE = "'nsa.gelu_grad_v2' op expected 'dy' and 'x' to be broadcastable"


class LocationsTest(WorkspaceTest):
    def error(self, location, target):
        Path("model.mlir").write_text(MODULE.format(location))
        command = ["nsa-run", "model.mlir", "--dynamic", "--input=4xf32=1", "--input=3xf32=1"]
        _, stderr = self.run_command([*command, f"--target={target}"], 1)
        self.assertEqual(stderr.count("error:"), 1, stderr)
        return stderr.splitlines()[-1]

    def test_kinds(self):
        for target in ("cpu", "ascend950"):
            for location, prefix in LOCATIONS.items():
                with self.subTest(location, target=target):
                    expected = prefix + MESSAGE
                    self.assertEqual(self.error(location, target)[: len(expected)], expected)

    def test_long_location_leaves_room_for_the_message(self):
        names = ", ".join(f'"layer{index}"' for index in range(500))
        for location in (f"fused[{names}]", f'"{"layer0;" * 300}"'):
            with self.subTest(location[:20]):
                self.assertRegex(self.error(location, "cpu"), f"^layer0.*{MESSAGE}.* is 3$")


unittest.main()
