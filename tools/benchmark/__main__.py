"""The command line of tools/bench, whose header is its help."""

import argparse
import datetime
import os
import platform
import random
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmark import meters, rows, table
from benchmark.meters import METERS, Job, Reading
from benchmark.row import Read, Row

COUNTED_ROUNDS = 9  # Page faults and memory vary far less than time does.

Run = tuple[Job, str]
Readings = dict[Run, list[Reading]]


def runs_of(row: Row) -> list[Run]:
    """The jobs that a row reads, each with its preload."""
    runs = []

    def read(job: Job, preload: str, _span: str) -> float:
        runs.append((job, preload))
        return random.random()

    row.result(read)
    row.costs(read)
    return list(dict.fromkeys(runs))


def take_readings(meter: str, runs: list[Run]) -> Readings:
    """A list of readings for each run. Runs alternate, so that a disturbance meets them alike."""
    if meter == "instructions":
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return dict(pool.map(lambda run: (run, [METERS[meter](*run)]), runs))
    readings: Readings = {run: [] for run in runs}
    rounds = max(job.rounds for job, _ in runs)
    for number in range(rounds if meter == "time" else min(rounds, COUNTED_ROUNDS)):
        for job, preload in random.sample(runs, len(runs)):
            if number < job.rounds:
                readings[job, preload].append(METERS[meter](job, preload))
    return readings


def line_of(row: Row, meter: str, readings: Readings) -> table.Line:
    def reader(number: int) -> Read:
        return lambda job, preload, span: readings[job, preload][number][span]

    rounds = [reader(n) for n in range(min(len(readings[run]) for run in runs_of(row)))]
    costs = {
        preload: statistics.median(row.costs(read)[preload] for read in rounds)
        for preload in row.costs(rounds[0])
    }
    return table.Line(row, meter, costs, [row.result(read) for read in rounds])


def measure(groups: list[list[Row]], meter: str) -> Iterator[table.Line]:
    for group in groups:
        suited = [row for row in group if meter in row.limits]
        if suited:
            runs = list(dict.fromkeys(run for row in suited for run in runs_of(row)))
            readings = take_readings(meter, runs)
            yield from (line_of(row, meter, readings) for row in suited)


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    command = ["readelf", "-p", ".comment", str(meters.PRELOADS["shim"])]
    comments = re.findall(
        r"\] +(.*)", subprocess.run(command, capture_output=True, text=True).stdout
    )
    compiler = comments[-1] if comments else "an unknown compiler"
    return (
        f"{datetime.date.today()}: {os.cpu_count()} cores of {model[1] if model else 'a CPU'}"
        f" ({platform.machine()}), load average {os.getloadavg()[0]:.1f} at the start,\n"
        f"Linux {platform.release()}, {' '.join(platform.libc_ver())}, {compiler}."
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench", add_help=False)
    parser.add_argument("groups", nargs="*", metavar="ROW")
    parser.add_argument("--instructions", action="store_true")
    parser.add_argument("--markdown", action="store_true")
    parser.add_argument("--shim", type=Path, default=meters.PRELOADS["shim"], metavar="FILE")
    arguments = parser.parse_intermixed_args()
    usual = [group.__name__ for group in rows.USUAL]
    spelled = {"all": list(rows.GROUPS)} | {name: [name] for name in rows.GROUPS}
    for name in arguments.groups:
        if name not in spelled:
            parser.error(f"there is no row {name!r}; choose from {', '.join(spelled)}")
    names = [each for name in arguments.groups for each in spelled[name]]
    arguments.groups = list(dict.fromkeys(names or usual))
    if not arguments.shim.is_file():
        parser.error(f"there is no {arguments.shim}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    meters.PRELOADS["shim"] = arguments.shim.resolve()
    print(describe_machine(), flush=True)
    groups = [rows.GROUPS[name]() for name in arguments.groups]
    failures = []
    for meter in METERS:
        lines = [] if arguments.instructions and meter == "time" else list(measure(groups, meter))
        if lines:
            print(f"\n{table.render(lines, arguments.markdown)}", flush=True)
        failures += [f"{line.row.label} ({meter})" for line in lines if line.fails]
    if failures:
        print(f"bench: over the ceiling: {'; '.join(failures)}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except meters.BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
