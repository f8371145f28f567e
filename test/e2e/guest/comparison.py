"""Whether a program can tell the shim from an empty preload."""

import subprocess
import zlib
from dataclasses import dataclass

from e2e.guest.catalogue import WORDS
from e2e.guest.sandbox import EMPTY, IN_NEED_OF_REPAIR, run_sandboxed

# Each program gets one of these. None of them needs a repair.
HEALTHY = [
    {},
    {"CUDA_VISIBLE_DEVICES": "4,6"},
    {"HIP_VISIBLE_DEVICES": "4,6"},
    {"ROCR_VISIBLE_DEVICES": "2,3", "HIP_VISIBLE_DEVICES": "1"},
    {"ASCEND_RT_VISIBLE_DEVICES": "0,1"},
]
# A process can have one tracer only, and valgrind reads the preload's file, whatever its size.
UNTRACED = ("gdb", "strace", "valgrind")
RETRIES = 6


@dataclass(frozen=True)
class Comparison:
    status: int | None
    """The exit status under the empty preload."""
    differences: list[str]
    varying: list[str]
    """What is not the same from run to run anyway. Varying calls are compared by name alone."""
    repair_calls: set[str]
    """The system calls that only the run with masks to repair made."""


def _judge(plain, healthy, repaired):
    differences, varying = [], []
    for aspect in ("status", "stdout", "stderr", "files"):
        usual, *others = (getattr(outcome, aspect) for outcome in plain)
        if any(other != usual for other in others):
            varying.append(aspect)
            continue
        for setting, outcomes in (("the shim", healthy), ("a repair", [repaired])):
            found = [value for each in outcomes if (value := getattr(each, aspect)) != usual]
            if found:
                differences.append(
                    f"{aspect} with {setting}: {found[0]!r:.300}, not {usual!r:.300}"
                )

    names = set().union(*(outcome.calls for outcome in plain))
    usual, shimmed = plain[0].calls, healthy[0].calls
    if any(each.calls != runs[0].calls for runs in (plain, healthy) for each in runs):
        varying.append("calls")
        if added := set.intersection(*(set(each.calls) for each in healthy)) - names:
            differences.append(f"the shim adds the calls {sorted(added)}")
    elif added := shimmed - usual:
        differences.append(f"the shim adds the calls {dict(added)}")
    elif shimmed != usual:
        varying.append("calls")
    repair_calls = set() if "calls" in varying else set(repaired.calls - usual)
    return Comparison(plain[0].status, differences, varying, repair_calls)


def _compare(command, shim, sample_files):
    masks = HEALTHY[zlib.crc32(command.name.encode()) % len(HEALTHY)]
    inputs = {"files": sample_files, "stdin": WORDS} if command.is_workload else {}

    def run(preload, env):
        traced = command.name not in UNTRACED
        return run_sandboxed(command.argv, env, preload, traced=traced, **inputs)

    plain = [run(EMPTY, masks), run(EMPTY, masks)]
    healthy, repaired = [run(shim, masks)], run(shim, IN_NEED_OF_REPAIR)
    # Two runs can agree by chance. Output that differed once under the shim stays a difference,
    # unless the program turns out to vary without it.
    for _ in range(RETRIES):
        if not _judge(plain, healthy, repaired).differences:
            break
        plain.append(run(EMPTY, masks))
        healthy.append(run(shim, masks))
    return _judge(plain, healthy, repaired)


def compare(command, shim, sample_files):
    """Runs `command` twice under an empty preload, then under `shim` without and with a repair."""
    try:
        return _compare(command, shim, sample_files)
    except subprocess.TimeoutExpired as expiry:
        preload = "the empty preload" if EMPTY in expiry.cmd else "the shim"
        return Comparison(None, [f"it did not end under {preload}"], [], set())
