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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmark import meters, rows, table

METERS = {
    "instructions": meters.instructions,
    "memory": meters.kibibytes,
    "time": meters.nanoseconds,
}


def runs_of(row):
    """The jobs that a row reads, each with its preload."""
    runs = []

    def read(job, preload, _span):
        runs.append((job, preload))
        return random.random()

    row.result(read)
    for preload in row.preloads:
        row.cost(read, preload)
    return list(dict.fromkeys(runs))


def take_readings(meter, runs):
    """A list of readings for each run. Runs alternate, so that a disturbance meets them alike."""
    if meter == "instructions":
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            readings = pool.map(lambda run: [METERS[meter](*run)], runs)
            return dict(zip(runs, readings, strict=True))
    readings = {run: [] for run in runs}
    for number in range(max(job.rounds for job, _ in runs)):
        for job, preload in random.sample(runs, len(runs)):
            if number < job.rounds:
                readings[job, preload].append(METERS[meter](job, preload))
    return readings


def line_of(row, meter, readings):
    def reader(number):
        return lambda job, preload, span: readings[job, preload][number][span]

    rounds = [reader(n) for n in range(min(len(readings[run]) for run in runs_of(row)))]
    costs = {
        preload: statistics.median(row.cost(read, preload) for read in rounds)
        for preload in row.preloads
    }
    return table.Line(row, meter, costs, [row.result(read) for read in rounds])


def measure(groups, meter):
    for group in groups:
        suited = [row for row in group if meter in row.targets]
        if suited:
            runs = list(dict.fromkeys(run for row in suited for run in runs_of(row)))
            readings = take_readings(meter, runs)
            yield from (line_of(row, meter, readings) for row in suited)


def describe_machine():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    command = ["readelf", "-p", ".comment", meters.PRELOADS["shim"]]
    comments = re.findall(
        r"\] +(.*)", subprocess.run(command, capture_output=True, text=True).stdout
    )
    compiler = comments[-1] if comments else "an unknown compiler"
    return (
        f"{datetime.date.today()}: {os.cpu_count()} cores of {model[1] if model else 'a CPU'}"
        f" ({platform.machine()}), load average {os.getloadavg()[0]:.1f} at the start,\n"
        f"Linux {platform.release()}, {' '.join(platform.libc_ver())}, {compiler}."
    )


def parse_arguments():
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


def main():
    arguments = parse_arguments()
    meters.PRELOADS["shim"] = arguments.shim.resolve()
    print(describe_machine(), flush=True)
    groups = [rows.GROUPS[name]() for name in arguments.groups]
    failures = []
    for meter in METERS:
        lines = [] if arguments.instructions and meter == "time" else list(measure(groups, meter))
        if lines:
            print(f"\n{table.render(lines, arguments.markdown)}", flush=True)
        failures += [line.row.label for line in lines if line.fails]
    if failures:
        print(f"bench: missed: {'; '.join(failures)}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except meters.BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
