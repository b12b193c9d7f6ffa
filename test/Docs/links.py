# RUN: %python %s %nsa_source_dir
"""Every link in the manual leads to a file, and the index lists every page."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
index, pages = root / "docs/README.md", sorted(root.glob("docs/*.md"))


def targets(page):
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    return [page.parent / link for link in links]


faults = [
    f"{page} links to {target}, which is missing"
    for page in [root / "README.md", *pages]
    for target in targets(page)
    if not target.exists()
]
faults += [f"{index} does not list {page}" for page in set(pages) - {index, *targets(index)}]
sys.exit("\n".join(faults) or 0)
