# RUN: %python %s
"""Opens a file in nsa-lsp-server as an editor does, and reads the diagnostics."""

import json
import re
import subprocess
import unittest

MODULE = """func.func @main(%dy: tensor<3xf32>, %x: tensor<{size}xf32>) {{
  %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<3xf32>, tensor<{size}xf32>) -> tensor<?xf32>
  return
}}
"""


def diagnose(text):
    document = {"uri": "file:///model.mlir", "languageId": "mlir", "version": 1, "text": text}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    requests = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
    output = subprocess.run("nsa-lsp-server", input=requests, capture_output=True, check=True)
    replies = map(json.loads, re.split(rb"Content-Length: \d+\r\n\r\n", output.stdout)[1:])
    (published,) = (r for r in replies if r.get("method") == "textDocument/publishDiagnostics")
    return published["params"]["diagnostics"]


class LanguageServerTest(unittest.TestCase):
    def test_valid_module(self):
        self.assertEqual(diagnose(MODULE.format(size=3)), [])
        self.assertEqual(diagnose(MODULE.format(size=3).replace("\n", "\r\n")), [])

    def test_shape_error(self):
        (diagnostic,) = diagnose(MODULE.format(size=4))
        self.assertIn("broadcastable", diagnostic["message"])
        self.assertEqual(diagnostic["range"]["start"], {"line": 1, "character": 8})


unittest.main()
