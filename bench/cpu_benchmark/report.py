"""Turns measurements into Markdown tables and an SVG chart."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

TEXT_COLUMNS = ("Workload", "Shape", "Path")


class Row(Protocol):
    def cells(self) -> dict[str, str]:
        """The text under each heading."""


@dataclass
class Times:
    """Median milliseconds of one workload."""

    name: str
    description: str
    ours: float
    floor: float
    dynamic: float | None = None
    peers: dict[str, float] = field(default_factory=dict)

    @property
    def speedup(self) -> float:
        return min(self.peers.values()) / self.ours

    def cells(self) -> dict[str, str]:
        cells = {"Workload": f"`{self.name}`"}
        times = {"nsa": self.ours, **self.peers, "Floor": self.floor}
        cells |= {contestant: f"{ms:.1f}" for contestant, ms in times.items()}
        if self.peers:
            cells["Best peer / nsa"] = f"{self.speedup:.2f}"
        cells["nsa / floor"] = f"{self.ours / self.floor:.2f}"
        if self.dynamic:
            cells["`--dynamic` / nsa"] = f"{self.dynamic / self.ours:.2f}"
        return cells | {"Shape": self.description}


@dataclass
class Scaling:
    """How one workload responds to threads and to size, and what else it costs."""

    name: str
    thread_speedups: dict[int, tuple[float, float]]
    tenfold: tuple[float, float]
    data_bytes: int
    bytes_per_data_byte: float
    seconds_to_result: float

    def cells(self) -> dict[str, str]:
        pairs = {f"Gain of {n} threads": v for n, v in self.thread_speedups.items()}
        pairs["Time at 10x the size"] = self.tenfold
        return {
            "Workload": f"`{self.name}`",
            **{key: f"{us:.1f}x ({floor:.1f}x)" for key, (us, floor) in pairs.items()},
            "Data, MB": f"{self.data_bytes / 1e6:.0f}",
            "Peak memory / data": f"{self.bytes_per_data_byte:.2f}",
            "Start to result, s": f"{self.seconds_to_result:.2f}",
        }


def table(measurements: Iterable[Row]) -> str:
    rows = [measurement.cells() for measurement in measurements]
    columns = [[head, *(row[head] for row in rows)] for head in rows[0]]
    for column in columns:
        width, is_text = max(map(len, column)), column[0] in TEXT_COLUMNS
        column[:] = [c.ljust(width) if is_text else c.rjust(width) for c in column]
        column.insert(1, "-" * (width - 1) + ("-" if is_text else ":"))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))


def mean_slowdown(times: Sequence[Times]) -> str:
    mean = statistics.geometric_mean(row.ours / row.floor for row in times)
    return f"Over {len(times)} workloads, the geometric mean of nsa / floor is {mean:.2f}."


def headline(times: Sequence[Times]) -> str:
    speedups = [row.speedup for row in times]
    slowdowns = [row.ours / row.floor for row in times]
    return (
        f"On {len(times)} workloads that cover the five ops, the CPU code runs at "
        f"{min(speedups):.1f} to {max(speedups):.1f} times the speed\n"
        "of the best of PyTorch, Inductor and XLA, and takes "
        f"{min(slowdowns):.1f} to {max(slowdowns):.1f} times as long as just\n"
        "reading its inputs and writing its results."
    )


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def _begin_svg(height: int, left: int, title: str) -> list[str]:
    return [
        '<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" '
        f'font-size="12" viewBox="0 0 740 {height}" width="740">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(left, 20, title),
    ]


def chart(times: Sequence[Times]) -> str:
    """Bars for us and the best peer, in multiples of the floor."""
    left, span, top, pitch = 130, 480, 36, 44
    bottom = top + pitch * len(times)
    longest = max(max(t.ours, min(t.peers.values())) / t.floor for t in times)
    unit = span / math.ceil(longest)

    parts = _begin_svg(
        bottom + 24, left, "Time in multiples of the memory floor (shorter is better)"
    )
    for multiple in range(1, math.ceil(longest) + 1):
        x, label = left + multiple * unit, "floor" if multiple == 1 else f"{multiple}x"
        parts.append(f'<path d="M{x:.0f} {top - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(_text(x, bottom + 14, label, "middle"))
    for i, row in enumerate(times):
        y, peer = top + i * pitch, min(row.peers, key=row.peers.__getitem__)
        parts.append(_text(left - 8, y + 21, row.name, "end"))
        for who, ms, colour in ("nsa", row.ours, "#1f6fb2"), (peer, row.peers[peer], "#aaa"):
            width = unit * ms / row.floor
            parts.append(
                f'<rect x="{left}" y="{y}" width="{width:.0f}" height="16" fill="{colour}"/>'
            )
            parts.append(_text(left + width + 6, y + 12, f"{who}, {ms:.1f} ms"))
            y += 17
    return "\n".join([*parts, "</svg>\n"])


def length_chart(times: dict[int, dict[str, float]]) -> str:
    """A line for each series, given its milliseconds at each length. Both axes are logarithmic."""
    left, right, top, bottom = 70, 570, 40, 340
    powers = [math.log10(ms) for series in times.values() for ms in series.values()]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    shortest, longest = min(times), max(times)

    def x(tokens: int) -> float:
        return left + (right - left) * math.log2(tokens / shortest) / (
            math.log2(longest / shortest) or 1
        )

    def y(ms: float) -> float:
        return bottom - (bottom - top) * (math.log10(ms) - low) / (high - low)

    parts = _begin_svg(bottom + 44, left, "Time against sequence length (lower is better)")
    for ms in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{left} {y(ms):.0f}H{right}" stroke="#ddd"/>')
        parts.append(_text(left - 8, y(ms) + 4, f"{ms / 1000:g} s", "end"))
    parts += [_text(x(tokens), bottom + 18, f"{tokens:,}", "middle") for tokens in times]
    parts.append(_text((left + right) / 2, bottom + 36, "tokens", "middle"))
    label = 0.0
    for name, last in sorted(times[longest].items(), key=lambda series: -series[1]):
        points = " ".join(f"{x(n):.0f},{y(series[name]):.0f}" for n, series in times.items())
        colour = "#1f6fb2" if name.startswith("nsa") else "#aaa"
        dashes = ' stroke-dasharray="6 4"' * name.endswith("backward")
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>'
        )
        label = max(y(last) + 4, label + 14)
        parts.append(_text(right + 8, label, f"{name}, {last / 1000:.1f} s"))
    return "\n".join([*parts, "</svg>\n"])


def rewrite(page: Path, sections: dict[str, str]) -> None:
    """Replaces what stands between `<!-- NAME -->` and `<!-- end -->`."""
    text = page.read_text()
    for name, contents in sections.items():
        old = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not old:
            raise ValueError(f"{page} has no section marked <!-- {name} -->")
        text = f"{text[: old.start(1)]}{contents}\n{text[old.end(1) :]}"
    page.write_text(text)
