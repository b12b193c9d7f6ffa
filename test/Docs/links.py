# RUN: %python %s %nsa_source_dir
"""Every link in the manual leads to a file, and the README lists every page."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
readme, pages = root / "README.md", sorted(root.glob("docs/*.md"))


def targets(page):
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    return [page.parent / link for link in links]


faults = [
    f"{page} links to {target}, which is missing"
    for page in [readme, *pages]
    for target in targets(page)
    if not target.exists()
]
faults += [f"the README does not list {page}" for page in pages if page not in targets(readme)]
sys.exit("\n".join(faults) or 0)
