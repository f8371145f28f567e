"""Runs one job under one preload, and reads its instructions, time or memory."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.harness import BUILD, SHIM

PROGRAMS = BUILD / "tools/benchmark"
PROFILES = PROGRAMS / "profiles"
PRELOADS = {
    "none": None,
    "empty": PROGRAMS / "libempty.so",
    "wrapper": PROGRAMS / "libwrapper.so",
    "shim": SHIM,
}
WHOLE = "whole"


class BenchError(Exception):
    pass


def filler_variables(count):
    return {
        f"{'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[n % 26]}_SETTING_{n}": "/some/path" for n in range(count)
    }


@dataclass(eq=False)
class Job:
    """A command. It reports its own spans (span.h), or else is measured as the span WHOLE."""

    name: str
    argv: list
    env: dict = field(default_factory=dict)
    has_spans: bool = True
    libraries: list = field(default_factory=list)  # Loaded at start-up, after the preload.
    variables: int = 20
    rounds: int = 41
    tries: int = 5  # In each round, if a whole process is timed: it often waits for a core.

    def command(self, preload):
        how = "preloaded" if preload in ("wrapper", "shim") else "by-hand"
        return [how if word == "HOW" else str(word) for word in self.argv]

    def environment(self):
        usual = {"PATH": "/usr/bin:/bin", "HIP_VISIBLE_DEVICES": "4,6"}
        merged = filler_variables(self.variables) | usual | self.env
        return {name: value for name, value in merged.items() if value is not None}

    def preloads(self, preload):
        return ":".join(str(path) for path in [PRELOADS[preload], *self.libraries] if path)


def _execute(argv, env):
    """The output of a command, and the nanoseconds from its spawning to its end."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        streams = [(os.POSIX_SPAWN_DUP2, out.fileno(), 1), (os.POSIX_SPAWN_DUP2, err.fileno(), 2)]
        start = time.perf_counter_ns()
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=streams), 0)
        elapsed = time.perf_counter_ns() - start
        out.seek(0)
        err.seek(0)
        # A preload that cannot be loaded is only a warning, and would measure as free.
        if (complaint := err.read()) or status:
            raise BenchError(f"{' '.join(argv)} gave wait status {status}: {complaint}")
        return out.read(), elapsed


def _run_natively(job, preload):
    preloads = job.preloads(preload)
    env = job.environment() | ({"LD_PRELOAD": preloads} if preloads else {})
    return _execute(job.command(preload), env)


def _spans(output):
    """The name, samples, items per sample and median nanoseconds of each."""
    return [(name, *map(int, rest)) for name, *rest in map(str.split, output.splitlines())]


def nanoseconds(job, preload):
    if not job.has_spans:
        return {WHOLE: min(_run_natively(job, preload)[1] for _ in range(job.tries))}
    output, _ = _run_natively(job, preload)
    return {name: median / items for name, _, items, median in _spans(output)}


def kibibytes(job, preload):
    """For a job that prints its /proc/self/smaps_rollup."""
    output, _ = _run_natively(job, preload)
    return {WHOLE: int(re.search(r"^Anonymous: +(\d+) kB", output, re.MULTILINE)[1])}


def _total(profile):
    total = int(re.search(r"^totals: (\d+)", Path(profile).read_text(), re.MULTILINE)[1])
    if not total:
        raise BenchError(f"callgrind counted nothing in {profile}")
    return total


@functools.cache
def _loader():
    listing = subprocess.check_output(["ldd", PROGRAMS / "idle"], text=True)
    return re.search(r"^\s*(/\S+) \(", listing, re.MULTILINE)[1]


def instructions(job, preload):
    if not (valgrind := shutil.which("valgrind")):
        raise BenchError("counting instructions needs valgrind; install it")
    PROFILES.mkdir(exist_ok=True)
    profile = PROFILES / f"{job.name}.{preload}"
    command = job.command(preload)
    options = ["--tool=callgrind", f"--log-file={profile}.log", f"--callgrind-out-file={profile}"]
    if job.has_spans:
        options += ["--toggle-collect=span_run", "--dump-before=span_report"]
    # LD_PRELOAD would reach valgrind's launcher too, where the shim would do the repair uncounted.
    loading = [_loader(), "--preload", job.preloads(preload)]
    output, _ = _execute([valgrind, *options, *loading, *command], job.environment())
    if not job.has_spans:
        return {WHOLE: _total(profile)}
    return {
        name: _total(f"{profile}.{number}") / (samples * items)
        for number, (name, samples, items, _) in enumerate(_spans(output), 1)
    }
