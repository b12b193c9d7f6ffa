"""A test case that runs command lines in a folder of its own."""

import contextlib
import subprocess
import tempfile
import unittest
from pathlib import Path


class WorkspaceTest(unittest.TestCase):
    def setUp(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(contextlib.chdir(directory))

    def run_command(self, command, status, **options):
        done = subprocess.run(command, capture_output=True, timeout=300, check=False, **options)
        stderr = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, f"{command}\n{stderr}")
        return done.stdout.decode(), stderr

    def succeeds(self, *command, **options):
        """Gives the standard output."""
        return self.run_command(command, 0, **options)[0]

    def fails(self, command, *phrases, **options):
        """The status must be 1, and the message must have each phrase."""
        _, stderr = self.run_command(command, 1, **options)
        for phrase in phrases:
            self.assertIn(phrase, stderr)

    def assert_files(self, others, **contents):
        """The folder holds files with these contents, the `others`, and nothing else."""
        self.assertCountEqual([path.name for path in Path().iterdir()], [*others, *contents])
        for name, text in contents.items():
            self.assertEqual(Path(name).read_text(), text)

    def identity(self, *types):
        """The command that runs a function which returns its arguments."""
        names = [f"%a{position}" for position in range(len(types))]
        arguments = ", ".join(map("{}: {}".format, names, types))
        results = ", ".join(types)
        Path("model.mlir").write_text(
            f"func.func @main({arguments}) -> ({results}) {{\n"
            f"  return {', '.join(names)} : {results}\n}}\n"
        )
        return ["nsa-run", "model.mlir"]
