"""Processes that stay alive to be looked at, and what `visshim ps --json` says of them."""

import contextlib
import json
import shlex
import subprocess

from support.harness import HIP_JOB, VISSHIM, environment, run

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@contextlib.contextmanager
def waiting(argv, env=None, shim=True):
    """Starts a program that prints `pid=... N` and waits for input. `said` of its Popen is N."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, env=environment(env, shim), text=True, **streams) as child:
        child.said = next_pid(child)
        yield child


def next_pid(child):
    return int(next(line for line in child.stdout if line.startswith("pid=")).split()[-1])


def go_on(child):
    """Lets it run to its next `pid` step."""
    print(file=child.stdin, flush=True)
    return next_pid(child)


def hip_job(hip, steps, env=None, shim=True, before=()):
    """The steps, and then `pid wait`, unless they have a wait of their own."""
    words = shlex.split(steps if "wait" in steps else f"{steps} pid wait")
    return waiting([*before, HIP_JOB, *words], hip.environment() | (env or {}), shim)


class Listing(dict):
    def __init__(self, result):
        super().__init__(json.loads(result.stdout))
        assert (result.status, result.stderr) == (1 if self["overlaps"] else 0, "")

    def row(self, pid):
        (row,) = [row for row in self["processes"] if row["pid"] == pid]
        return row

    def devices(self, pid):
        row = self.row(pid)
        return row["source"], row["visible"], row["used"]

    def overlaps(self, *pids):
        """Those among `pids`. Other tests may have processes on the same simulated GPUs."""
        found = [(each["physical"], set(each["pids"]) & set(pids)) for each in self["overlaps"]]
        return [(physical, among) for physical, among in found if len(among) > 1]


def ps(*pids, env=None):
    return Listing(run([VISSHIM, "ps", "--json", *pids], env))


def slot(*lines, version=1):
    """One slot of a record, as visshim-ps(1) describes it."""
    body = b"".join(line + b"\n" for line in lines)
    checksum = 2166136261
    for byte in body:
        checksum = (checksum ^ byte) * 16777619 % 2**32
    return b"visshim-record %d %08x %08x\n%s" % (version, len(body), checksum, body)
