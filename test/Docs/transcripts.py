# The tutorial's host does not link the sanitizers.
# RUN: %if !sanitizers %{ %python %s %nsa_source_dir %nsa_binary_dir docs/tutorial.md %}
# RUN: %python %s %nsa_source_dir %nsa_binary_dir docs/shape-inference.md
# RUN: %python %s %nsa_source_dir %nsa_binary_dir docs/sizes.md
# RUN: %python %s %nsa_source_dir %nsa_binary_dir docs/attention.md
# RUN: %python %s %nsa_source_dir %nsa_binary_dir docs/cpu.md
# RUN: %python %s %nsa_source_dir %nsa_binary_dir docs/nsa-run.md
"""Follows a page as its reader would, and compares what each command prints.

A block after the words "as `NAME`:" is saved as that file. In a `console` block,
commands follow "$ ", and a line "..." stands for any lines of output.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"(?:as\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXCHANGE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def check(command, expected, directory):
    output = subprocess.run(
        ["bash", "-c", command],
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + "\n"
        for line in expected.splitlines()
    )
    if not re.fullmatch(pattern, output.rstrip() + "\n" if output else ""):
        sys.exit(f"$ {command}\n{output}--- but the page shows\n{expected}")


def main(source, binary, page):
    commands = 0
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "examples").symlink_to(source / "examples")
        Path(directory, "build").symlink_to(binary)
        for name, language, text in BLOCK.findall((source / page).read_text()):
            if name:
                Path(directory, name).parent.mkdir(exist_ok=True)
                Path(directory, name).write_text(text)
            elif language == "console":
                for command, expected in EXCHANGE.findall(text):
                    check(command, expected, directory)
                    commands += 1
    assert commands, f"{page} shows no command"


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
