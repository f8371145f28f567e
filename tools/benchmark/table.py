"""Turns readings into verdicts, and prints them."""

import math
import statistics
from dataclasses import dataclass

from benchmark.meters import COLUMNS
from benchmark.row import Row

TITLES = {
    "instructions": "Instructions",
    "faults": "Page faults",
    "memory": "Memory",
    "time": "Time",
}


def median_interval(values: list[float]) -> tuple[float, float]:
    """The 95% confidence interval of the median, which assumes no distribution."""
    ordered = sorted(values)
    outside = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))) - 1)
    return ordered[outside], ordered[-1 - outside]


@dataclass(frozen=True)
class Line:
    """One row on one meter: the median cost under each preload, and the result of each round."""

    row: Row
    meter: str
    costs: dict[str, float]
    results: list[float]

    @property
    def result(self) -> float:
        # Rounded, so that the error of a division cannot carry an exact count past its limit.
        return round(statistics.median(self.results), 6)

    @property
    def verdict(self) -> str:
        """How the result stands to the target. It decides nothing."""
        target = self.row.limits[self.meter].target
        if target is None:
            return ""
        low, high = median_interval(self.results)
        if self.meter != "time":
            low = high = self.result
        return "held" if high <= target else "MISSED" if low > target else "unclear"

    @property
    def fails(self) -> bool:
        ceiling = self.row.limits[self.meter].ceiling
        return ceiling is not None and self.result > ceiling

    def _amount(self, value: float, form: str = "added", sign: str = "") -> str:
        if form != "added":
            return f"{value:{sign}.2f}%" if form == "percent" else f"{value:.3f}x"
        if self.meter == "faults":
            return f"{value:{sign}.1f}"
        if self.meter != "time":
            return f"{value:{sign},.0f}" + (" KiB" if self.meter == "memory" else "")
        size, unit = next(
            (size, unit)
            for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns"))
            if abs(value) >= size or size == 1
        )
        value /= size
        return f"{value:{sign}.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {unit}"

    def cells(self) -> list[str]:
        form, limits = self.row.form, self.row.limits[self.meter]
        result = self._amount(self.result, form, "+")
        if self.meter == "time":
            low, high = median_interval(self.results)
            result += f" ± {self._amount((high - low) / 2, form)}"
        costs = [self._amount(self.costs[name]) if name in self.costs else "" for name in COLUMNS]
        bounds = [limits.target] if self.meter == "time" else [limits.target, limits.ceiling]
        shown = ["" if bound is None else self._amount(bound, form) for bound in bounds]
        verdicts = [self.verdict, "OVER THE CEILING" if self.fails else ""]
        return [self.row.label, *costs, result, *shown, ", ".join(filter(None, verdicts))]


def render(lines: list[Line], as_markdown: bool) -> str:
    """The table of `lines`, which are all of one meter."""
    meter = lines[0].meter
    bounds = ["Target"] if meter == "time" else ["Target", "Ceiling"]
    heading = [TITLES[meter], *map(str.title, COLUMNS), "Result", *bounds, "Verdict"]
    table = [heading, *(line.cells() for line in lines)]
    if as_markdown:
        table.insert(1, ["---", *["--:"] * (len(heading) - 2), "---"])
        return "\n".join(f"| {' | '.join(map(str.strip, cells))} |" for cells in table)
    first, *widths, _ = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, middle, widths), verdict]).rstrip()
        for label, *middle, verdict in table
    )
