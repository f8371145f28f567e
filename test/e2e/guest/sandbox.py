"""Runs a command where it can reach nothing, and records everything that it did there.

It is unprivileged, and has namespaces of its own: a loopback network, no other process, a minimal
/dev and an empty /tmp. Of the machine it sees /usr, /etc and dpkg's database, read-only, so it
finds no daemon's socket either.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from support.harness import BUILD

EMPTY = BUILD / "tools/benchmark/libempty.so"
PATH = "/usr/bin:/bin"
# With all of these the shim has work to do as each process starts.
IN_NEED_OF_REPAIR = {
    "HIP_VISIBLE_DEVICES": "[4, 6]",
    "CUDA_VISIBLE_DEVICES": "0-3",
    "ROCR_VISIBLE_DEVICES": "0-3",
    "NPU_VISIBLE_DEVICES": "1",
}

# Every preload gets this one name, so that no program can tell them apart by its environment.
_PRELOAD = "/run/libvisshim.so"
_NOBODY = 65534
_IS_ROOT = os.geteuid() == 0
_WALLS = """
    bwrap --unshare-net --unshare-pid --unshare-ipc --unshare-uts --hostname sandbox
    --die-with-parent --new-session --ro-bind /usr /usr --ro-bind /etc /etc
    --symlink usr/bin /bin --symlink usr/sbin /sbin --symlink usr/lib /lib
    --symlink usr/lib64 /lib64 --dir /var/lib --ro-bind-try /var/lib/dpkg /var/lib/dpkg
    --dir /run --dir /opt --proc /proc --dev /dev --perms 1777 --tmpfs /dev/shm
    --perms 1777 --tmpfs /tmp
"""
_AS_NOBODY = f"setpriv --reuid={_NOBODY} --regid={_NOBODY} --clear-groups --inh-caps=-all"
_LIMITS = f"prlimit --core=0 --fsize={64 << 20}"
_STRACE = "strace --follow-forks -qq -e raw=all -e signal=none --output=/run/trace/calls"


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str
    files: dict[str, bytes]
    calls: Counter[str]


def count_calls(trace):
    """The system calls in strace's log, but for the loader's mappings as it starts a program.

    Those depend on the sizes and segments of the preload's file. No constructor has run by the
    time that glibc reads the stack's limit, which ends them. Reads of one descriptor in a row count
    once, since grep, diff and cmp read /proc/self/maps, whose length depends on the preload too.
    """
    calls = Counter()
    loading = set()
    latest = {}
    for pid, name, first in re.findall(r"(?m)^(\d+) +(\w+)\((\w*)", trace):
        goes_on = name == "read" and latest.get(pid) == (name, first)
        latest[pid] = name, first
        if goes_on:
            continue
        if name == "execve":
            loading.add(pid)
        elif name == "prlimit64":
            loading.discard(pid)
        if pid not in loading or name not in ("mmap", "mprotect"):
            calls[name] += 1
    return calls


def _hand_over(*folders):
    for folder in folders if _IS_ROOT else ():
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, _NOBODY, _NOBODY)


def run_sandboxed(argv, env, preload, *, files=None, stdin="", traced=False, mounts=None):
    """Runs `argv` in a folder that holds a copy of the folder `files`.

    `mounts` maps further read-only paths to their places inside. Two minutes are an error.
    """
    with tempfile.TemporaryDirectory(prefix="visshim-sandbox-") as name:
        work, trace, out, err = (Path(name, part) for part in ("work", "trace", "out", "err"))
        work.mkdir()
        trace.mkdir()
        if files:
            shutil.copytree(files, work, dirs_exist_ok=True)
        _hand_over(work, trace)

        command = [*_WALLS.split(), "--bind", work, "/tmp/work", "--bind", trace, "/run/trace"]
        for source, place in {preload: _PRELOAD, **(mounts or {})}.items():
            command += ["--ro-bind", source, place]
        command += ["--remount-ro", "/", "--chdir", "/tmp/work"]
        command += [*(_AS_NOBODY.split() if _IS_ROOT else []), *_LIMITS.split()]
        command += [*_STRACE.split(), "-E"] if traced else ["env"]
        with out.open("w") as stdout, err.open("w") as stderr:
            status = subprocess.run(
                [*command, f"LD_PRELOAD={_PRELOAD}", *argv],
                env={"PATH": PATH, "LC_ALL": "C.UTF-8", "HOME": "/tmp", **env},
                input=stdin.encode(),
                stdout=stdout,
                stderr=stderr,
                timeout=120,
            ).returncode
        log = trace / "calls"
        return Outcome(
            status,
            os.fsdecode(out.read_bytes()),
            os.fsdecode(err.read_bytes()),
            {
                str(path.relative_to(work)): path.read_bytes() if path.is_file() else b""
                for path in work.rglob("*")
            },
            count_calls(log.read_text()) if log.exists() else Counter(),
        )


def obstacle():
    """Why there can be no sandbox here, or None."""
    if missing := [name for name in ("bwrap", "strace") if not shutil.which(name, path=PATH)]:
        return f"not installed: {', '.join(missing)}"
    if not EMPTY.exists():
        return "there is no empty preload, which needs a build with no sanitizer"
    trial = run_sandboxed(["true"], {}, EMPTY, traced=True)
    return f"no sandbox: {trial.stderr.strip()}" if trial.status or trial.stderr else None
