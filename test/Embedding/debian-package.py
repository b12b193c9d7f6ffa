# REQUIRES: dpkg
# RUN: rm -rf %t && %cpack --config %nsa_binary_dir/CPackConfig.cmake -B %t
# RUN: %python %s %t
# UNSUPPORTED: sanitizers
"""The .deb holds working tools, and depends on the package of each library they need."""

import re
import subprocess
import sys
from pathlib import Path


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


(package,) = Path(sys.argv[1]).glob("nsa-mlir_*.deb")
root = package.with_name("root")
output("dpkg-deb", "--extract", package, root)
assert "nsa-mlir version" in output(root / "usr/bin/nsa-run", "--version")
assert (root / "usr/lib/cmake/NSA/NSAConfig.cmake").exists()

binaries = [*root.glob("usr/bin/*"), *root.glob("usr/lib/**/*.so*")]
needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", output("llvm-readelf", "--dynamic", *binaries)))
needed -= {binary.name for binary in binaries}
assert any("MLIR" in library for library in needed)

depends = set(re.findall(r"[\w+.-]+", output("dpkg-deb", "--field", package, "Depends")))
for library in needed:
    owners = re.findall(r"^[\w+.-]+", output("dpkg", "--search", f"*/{library}"), re.MULTILINE)
    assert depends.intersection(owners), f"{library} comes from {owners}"
