# RUN: %python %s
"""A signal during the build of host code ends the compiler, and leaves no files."""

import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from nsa_testing.workspace import WorkspaceTest

# It leaves a temporary file, says who it is and then waits.
COMPILER = f"""#!{sys.executable}
import os, pathlib, time
pathlib.Path(os.environ["TMPDIR"], "half-written.o").touch()
pathlib.Path("started").write_text(str(os.getpid()))
time.sleep(600)
"""


class InterruptTest(WorkspaceTest):
    def check(self, send, number):
        Path("compiler").write_text(COMPILER)
        Path("compiler").chmod(0o700)
        Path("tmp").mkdir()
        os.mkfifo("started")
        runner = subprocess.Popen(
            [*self.identity("tensor<2xf32>"), "--input=2xf32=1", "--target=ascend950"],
            env=os.environ | {"CXX": os.path.abspath("compiler"), "TMPDIR": os.path.abspath("tmp")},
            start_new_session=True,
            # A test that runs in the background inherits an order to ignore some signals.
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        )
        self.addCleanup(runner.kill)
        compiler = int(self.succeeds("cat", "started"))
        self.assertTrue(list(Path("tmp").glob("*/half-written.o")))
        send(runner.pid, number)
        self.assertEqual(runner.wait(timeout=300), -number)
        self.assertEqual(os.listdir("tmp"), [])
        self.assertFalse(Path(f"/proc/{compiler}").exists())

    def test_ctrl_c_reaches_the_whole_group(self):
        self.check(os.killpg, signal.SIGINT)

    def test_termination_reaches_only_the_runner(self):
        self.check(os.kill, signal.SIGTERM)

    def test_hangup(self):
        self.check(os.killpg, signal.SIGHUP)


unittest.main()
