"""Turns readings into verdicts, and prints them."""

import math
import statistics
from dataclasses import dataclass

from benchmark.meters import PRELOADS
from benchmark.rows import Row

TITLES = {"instructions": "Instructions", "time": "Time", "memory": "Memory"}


def median_interval(values):
    """The 95% confidence interval of the median, which assumes no distribution."""
    ordered = sorted(values)
    outside = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))) - 1)
    return ordered[outside], ordered[-1 - outside]


@dataclass(frozen=True)
class Line:
    """One row on one meter: the median cost under each preload, and the result of each round."""

    row: Row
    meter: str
    costs: dict
    results: list

    @property
    def verdict(self):
        target = self.row.targets[self.meter]
        if target is None:
            return ""
        low, high = median_interval(self.results)
        if self.meter != "time":
            low = high = statistics.median(self.results)
        return "held" if high <= target else "MISSED" if low > target else "unclear"

    @property
    def fails(self):
        return self.verdict == "MISSED" and self.meter != "time" and self.row.is_gated

    def _amount(self, value, form="added", sign=""):
        if form != "added":
            return f"{value:{sign}.2f}%" if form == "percent" else f"{value:.2f}x"
        if self.meter != "time":
            return f"{value:{sign},.0f}" + (" KiB" if self.meter == "memory" else "")
        size, unit = next(
            (size, unit)
            for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns"))
            if abs(value) >= size or size == 1
        )
        value /= size
        return f"{value:{sign}.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {unit}"

    def cells(self):
        form, target = self.row.form, self.row.targets[self.meter]
        result = self._amount(statistics.median(self.results), form, "+")
        if self.meter == "time":
            low, high = median_interval(self.results)
            result += f" ± {self._amount((high - low) / 2, form)}"
        costs = [self._amount(self.costs[name]) if name in self.costs else "" for name in PRELOADS]
        limit = "" if target is None else self._amount(target, form)
        note = ", known" if self.verdict == "MISSED" and not self.row.is_gated else ""
        return [self.row.label, *costs, result, limit, self.verdict + note]


def render(lines, as_markdown):
    """The table of `lines`, which are all of one meter."""
    heading = [TITLES[lines[0].meter], *map(str.title, PRELOADS), "Result", "Target", "Verdict"]
    table = [heading, *(line.cells() for line in lines)]
    if as_markdown:
        table.insert(1, ["---", *["--:"] * (len(heading) - 2), "---"])
        return "\n".join(f"| {' | '.join(map(str.strip, cells))} |" for cells in table)
    first, *widths, _ = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, middle, widths), verdict]).rstrip()
        for label, *middle, verdict in table
    )
