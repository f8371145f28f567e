"""The command line of tools/check-programs, whose header is its help."""

import os
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from e2e.guest import catalogue
from e2e.guest.comparison import UNTRACED, compare
from e2e.guest.sandbox import obstacle
from support.harness import SHIM


def stop(reason):
    print(f"check-programs: {reason}", file=sys.stderr)
    sys.exit(2)


def select(names):
    commands = catalogue.choose()
    if unknown := set(names) - {command.name for command in commands}:
        stop(f"not among the programs chosen: {' '.join(sorted(unknown))}")
    count = len({command.file for command in commands} - {None})
    if count < catalogue.PROGRAM_COUNT and not names:
        stop(f"only {count} programs are installed; add to tools/lib/packages-guest.txt")
    return [command for command in commands if command.name in names or not names]


def summarise(results):
    def line(label, names):
        print(f"{len(names):5} {label}{': ' if names else ''}{' '.join(sorted(names))}")

    alike = {command: result for command, result in results.items() if not result.differences}
    varying = {command: result.varying for command, result in alike.items() if result.varying}
    untraced = [each.name for each in alike if each.name in UNTRACED and each not in varying]
    in_calls = [command.name for command, what in varying.items() if what == ["calls"]]
    in_output = [command.name for command, what in varying.items() if what != ["calls"]]
    programs = {command.file for command in results} - {None}
    successes = sum(result.status == 0 for result in results.values())
    print(f"{len(results)} commands ran {len(programs)} programs, and {successes} exited 0")
    print(f"{len(alike) - len(varying) - len(untraced):5} are the same in every respect")
    line("are the same, and are not traced", untraced)
    line("vary in the number of their system calls, and are the same otherwise", in_calls)
    line("vary by themselves in output, status or files, and are the same otherwise", in_output)
    line("differ", [command.name for command in results if command not in alike])
    repair_calls = set().union(*(result.repair_calls for result in results.values()))
    print(f"System calls that a repair added: {' '.join(sorted(repair_calls)) or 'none'}")
    return len(alike) < len(results)


def main():
    if reason := obstacle():
        stop(reason)
    commands = select(sys.argv[1:])
    results = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        files = catalogue.write_sample_files(Path(folder))
        pairs = pool.map(lambda command: (command, compare(command, SHIM, files)), commands)
        for command, result in pairs:
            results[command] = result
            for difference in result.differences:
                print(f"{shlex.join(command.argv)}: {difference}", flush=True)
    return summarise(results)


if __name__ == "__main__":
    sys.exit(main())
