"""Chooses the programs that are tried, from two lists of what is safe to run.

workloads.txt has whole commands. tools/lib/packages-guest.txt has packages, any of whose programs
may be asked for its version.
"""

import itertools
import os
import shlex
import shutil
import stat
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from e2e.guest.sandbox import PATH
from support.harness import ROOT

PROGRAM_COUNT = 1000
WORDS = "apple\nbanana\npeach\npear\n"

_PT_INTERP = 3
_TOO_SLOW = ("llvm-PerfectShuffle-14",)  # It ignores its arguments, and computes for minutes.
_FILES = {
    "words.txt": WORDS,
    "hello.c": 'int puts(const char *);\nint main(int argc, char **argv) { return !puts("hi"); }\n',
    "hello.tcl": "puts [exec echo [expr 6 * 7]]\n",
    "Hello.java": "class Hello { public static void main(String[] words) throws Exception {"
    ' new ProcessBuilder("echo", "child").inheritIO().start().waitFor(); } }\n',
}


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    succeeds: bool | None = None
    """Known for a workload. A program that has no --version may do either."""

    @property
    def name(self):
        return self.argv[0]

    @property
    def is_workload(self):
        return self.succeeds is not None

    @property
    def file(self):
        """The ELF program that it starts, or None if that is missing or would ignore a preload."""
        found = shutil.which(self.name, path=PATH)
        return Path(found).resolve() if found and _loads_preloads(Path(found)) else None


def _loads_preloads(path):
    with path.open("rb") as file:
        head = file.read(4096)
    if not head.startswith(b"\x7fELF\x02") or path.stat().st_mode & (stat.S_ISUID | stat.S_ISGID):
        return False
    start, size, count = struct.unpack_from("=32xQ14xHH", head)
    return any(
        struct.unpack_from("=I", head, start + n * size) == (_PT_INTERP,) for n in range(count)
    )


def _entries(path):
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def write_sample_files(folder):
    """The files that the workloads work on."""
    for name, text in _FILES.items():
        (folder / name).write_text(text)
    subprocess.run("cc -g -c hello.c && cc hello.o -o hello", shell=True, cwd=folder, check=True)
    return folder


def workloads():
    return [
        Command(tuple(shlex.split(line.removeprefix("! "))), succeeds=not line.startswith("! "))
        for line in _entries(Path(__file__).with_name("workloads.txt"))
    ]


def _programs_of(package):
    listing = subprocess.run(["dpkg-query", "--listfiles", package], capture_output=True, text=True)
    places = map(os.path.split, listing.stdout.splitlines())
    return sorted(
        name for folder, name in places if folder in PATH.split(":") and name not in _TOO_SLOW
    )


def choose():
    """The workloads, and then other programs until PROGRAM_COUNT different files are run.

    The packages take turns, so the largest give only what the others cannot.
    """
    commands = [command for command in workloads() if shutil.which(command.name, path=PATH)]
    files = {command.file for command in commands} - {None}
    packages = _entries(ROOT / "tools/lib/packages-guest.txt")
    turns = itertools.chain(*itertools.zip_longest(*map(_programs_of, packages)))
    for name in filter(None, turns):
        command = Command((name, "--version"))
        if len(files) < PROGRAM_COUNT and (file := command.file) and file not in files:
            files.add(file)
            commands.append(command)
    return commands
