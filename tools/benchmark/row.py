"""A row of the benchmark: how its result comes from readings, and what the result is held to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from benchmark.meters import COLUMNS, WHOLE, Job

# One reading, given a job, a preload and a span.
Read = Callable[[Job, str, str], float]
# What something costs under a preload.
Cost = Callable[[Read, str], float]


@dataclass(frozen=True)
class Limits:
    """The target is what the project aims at. The ceiling is what it has reached, with a margin."""

    target: float | None = None
    ceiling: float | None = None


@dataclass(frozen=True)
class Row:
    """`costs` fills the columns, and `result` is held to the limits of each meter that suits it."""

    label: str
    costs: Callable[[Read], dict[str, float]]
    result: Callable[[Read], float]
    limits: Mapping[str, Limits]
    form: str = "added"  # Or "percent" or "ratio".

    def __post_init__(self) -> None:
        for meter, limits in self.limits.items():
            if (limits.ceiling is None) != (meter == "time"):
                raise ValueError(f"{self.label}: a count needs a ceiling, and time can have none")


def counted(ceiling: float, target: float | None = None) -> dict[str, Limits]:
    return {"instructions": Limits(target, ceiling)}


def timed(target: float | None = None) -> dict[str, Limits]:
    return {"time": Limits(target)}


def span(job: Job, name: str = WHOLE) -> Cost:
    return lambda read, preload: read(job, preload, name)


def columns(cost: Cost, preloads: Sequence[str] = COLUMNS) -> Callable[[Read], dict[str, float]]:
    return lambda read: {preload: cost(read, preload) for preload in preloads}


def added(
    label: str, cost: Cost, limits: Mapping[str, Limits], preloads: Sequence[str] = COLUMNS
) -> Row:
    def result(read: Read) -> float:
        return cost(read, "shim") - cost(read, "empty")

    return Row(label, columns(cost, preloads), result, limits)


def ratio(label: str, cost: Cost, limits: Mapping[str, Limits]) -> Row:
    def result(read: Read) -> float:
        return cost(read, "shim") / cost(read, "empty")

    return Row(label, columns(cost), result, limits, "ratio")


def percent(label: str, cost: Cost, limits: Mapping[str, Limits]) -> Row:
    times = ratio(label, cost, limits).result
    return Row(label, columns(cost), lambda read: 100 * (times(read) - 1), limits, "percent")
