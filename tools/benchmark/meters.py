"""Runs one job under one preload, and reads its instructions, page faults, memory or time."""

from __future__ import annotations

import functools
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from support.harness import BUILD, SHIM

PROGRAMS: Path = BUILD / "tools/benchmark"
PROFILES = PROGRAMS / "profiles"
PRELOADS: dict[str, Path] = {
    "empty": PROGRAMS / "libempty.so",
    "wrapper": PROGRAMS / "libwrapper.so",
    "shim": SHIM,
}
COLUMNS = ("none", *PRELOADS)
WHOLE = "whole"

# What one run of a job cost, for each of its spans.
Reading = Mapping[str, float]


class BenchError(Exception):
    pass


def filler_variables(count: int) -> dict[str, str]:
    return {
        f"{'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[n % 26]}_SETTING_{n}": "/some/path" for n in range(count)
    }


@dataclass(eq=False)
class Job:
    """A command. It reports its own spans (span.h), or else is measured as the span WHOLE."""

    name: str
    argv: Sequence[object]
    env: Mapping[str, str | None] = field(default_factory=dict)
    has_spans: bool = True
    libraries: Sequence[Path] = ()  # Loaded at start-up, after the preload.
    variables: int = 20
    threads: int = 0
    rounds: int = 41
    tries: int = 5  # In each round, for the time or the page faults of a whole process.

    def command(self, preload: str) -> list[str]:
        how = "preloaded" if preload in ("wrapper", "shim") else "by-hand"
        return [how if word == "HOW" else str(word) for word in self.argv]

    def environment(self) -> dict[str, str]:
        usual = {"PATH": "/usr/bin:/bin", "HIP_VISIBLE_DEVICES": "4,6"}
        merged = {**filler_variables(self.variables), **usual, **self.env}
        return {name: value for name, value in merged.items() if value is not None}

    def preloads(self, preload: str) -> str:
        return ":".join(str(path) for path in [PRELOADS.get(preload), *self.libraries] if path)


@dataclass(frozen=True)
class _Outcome:
    output: str
    nanoseconds: int  # From its spawning to its end.
    page_faults: int


def _execute(argv: list[str], env: dict[str, str]) -> _Outcome:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        streams = [(os.POSIX_SPAWN_DUP2, out.fileno(), 1), (os.POSIX_SPAWN_DUP2, err.fileno(), 2)]
        start = time.perf_counter_ns()
        _, status, usage = os.wait4(os.posix_spawn(argv[0], argv, env, file_actions=streams), 0)
        elapsed = time.perf_counter_ns() - start
        out.seek(0)
        err.seek(0)
        # A preload that cannot be loaded is only a warning, and would measure as free.
        if (complaint := err.read()) or status:
            raise BenchError(f"{' '.join(argv)} gave wait status {status}: {complaint}")
        return _Outcome(out.read(), elapsed, usage.ru_minflt + usage.ru_majflt)


def _run_natively(job: Job, preload: str) -> _Outcome:
    preloads = job.preloads(preload)
    env = job.environment() | ({"LD_PRELOAD": preloads} if preloads else {})
    return _execute(job.command(preload), env)


def _spans(output: str) -> list[tuple[str, int, int, int]]:
    """The name, samples, items per sample and median nanoseconds of each."""
    return [
        (name, int(samples), int(items), int(median))
        for name, samples, items, median in map(str.split, output.splitlines())
    ]


def nanoseconds(job: Job, preload: str) -> Reading:
    if not job.has_spans:
        # The best, since a process often waits for a core.
        return {WHOLE: min(_run_natively(job, preload).nanoseconds for _ in range(job.tries))}
    output = _run_natively(job, preload).output
    return {name: median / items for name, _, items, median in _spans(output)}


def page_faults(job: Job, preload: str) -> Reading:
    # The mean, since a fault maps an aligned run of pages and libraries land at random addresses.
    counts = [_run_natively(job, preload).page_faults for _ in range(job.tries)]
    return {WHOLE: statistics.mean(counts)}


def kibibytes(job: Job, preload: str) -> Reading:
    """For a job that prints its /proc/self/smaps_rollup, once or twice."""
    sizes = re.findall(r"(?m)^Anonymous: +(\d+) kB", _run_natively(job, preload).output)
    return {WHOLE: int(sizes[-1]), "growth": int(sizes[-1]) - int(sizes[0])}


def _total(profile: str) -> int:
    total = int(re.findall(r"(?m)^totals: (\d+)", Path(profile).read_text())[0])
    if not total:
        raise BenchError(f"callgrind counted nothing in {profile}")
    return total


@functools.cache
def _loader() -> str:
    listing = subprocess.check_output(["ldd", PROGRAMS / "idle"], text=True)
    return str(re.findall(r"(?m)^\s*(/\S+) \(", listing)[0])


def instructions(job: Job, preload: str) -> Reading:
    if not (valgrind := shutil.which("valgrind")):
        raise BenchError("counting instructions needs valgrind; install it")
    PROFILES.mkdir(exist_ok=True)
    profile = f"{PROFILES}/{job.name}.{preload}"
    command = job.command(preload)
    options = ["--tool=callgrind", f"--log-file={profile}.log", f"--callgrind-out-file={profile}"]
    options += [f"--max-threads={job.threads + 8}"]
    if job.has_spans:
        options += ["--toggle-collect=span_run", "--dump-before=span_report"]
    # LD_PRELOAD would reach valgrind's launcher too, where the shim would do the repair uncounted.
    loading = [_loader(), "--preload", job.preloads(preload)]
    output = _execute([valgrind, *options, *loading, *command], job.environment()).output
    if not job.has_spans:
        return {WHOLE: _total(profile)}
    return {
        name: _total(f"{profile}.{number}") / (samples * items)
        for number, (name, samples, items, _) in enumerate(_spans(output), 1)
    }


# Every meter but time counts something, so it is repeatable enough to fail a run.
METERS: dict[str, Callable[[Job, str], Reading]] = {
    "instructions": instructions,
    "faults": page_faults,
    "memory": kibibytes,
    "time": nanoseconds,
}
