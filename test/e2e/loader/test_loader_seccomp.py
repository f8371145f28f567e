"""A seccomp filter that lets a program run also lets it run under the shim."""

import re
import signal
import socket

import pytest

from e2e.cli.watching import hip_job, ps
from e2e.launchers.private import require
from e2e.loader.loader_platform import PROGRAMS
from fakes.standins import STANDINS
from support.harness import SANITIZED, Hip, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizer makes system calls of its own")

TOPS = STANDINS["enflame"]
MASK = "TOPS_VISIBLE_DEVICES"
CONFINED = [PROGRAMS / "faults", "few-calls"]
ALLOCATION = {"VISSHIM_ALLOCATION": f"2/host:{socket.gethostname()}/job/{MASK}:4,6"}


def calls_of(argv, env, folder):
    """The number of each system call that `argv` makes without the shim, by name."""
    require("strace")
    run(["strace", "-f", "-n", "-o", folder / "calls", *argv], env)
    found = re.findall(r"\[ *(\d+)\] (\w+)\(", (folder / "calls").read_text())
    return {name: number for number, name in found}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "findings"),
    [
        ({MASK: "4,6"}, []),
        ({MASK: "4,6", "VISSHIM_MODE": "warn"}, []),
        ({MASK: "4,6", "VISSHIM_MODE": "strict", **ALLOCATION}, []),
        ({MASK: "4,6", "VISSHIM_RENUMBER": "always", "VISSHIM_DEVICE": "0"}, []),
        (ALLOCATION, ["outside-allocation"]),
        ({MASK: "[4, 6]", "VISSHIM_LOG": "debug"}, ["mask-spelling"]),
        ({MASK: "[4, 6]", "VISSHIM_LOG_FORMAT": "json", "VISSHIM_LOG_FILE": "%h-%p-%u"}, []),
    ],
)
def test_the_shim_makes_no_call_that_the_program_does_not(env, findings, tmp_path):
    job = TOPS.command("devices alloc")
    plain = TOPS.environment() | {MASK: "4,6"}
    allowed = set(calls_of(job, plain, tmp_path).values())
    if env.get(MASK) != "4,6":
        # To print a line, the shim must block SIGPIPE.
        allowed.add(calls_of(["bash", "-c", ":"], {}, tmp_path)["rt_sigprocmask"])
    filtered = {"ALLOWED_CALLS": " ".join(allowed)}
    expected = run([*CONFINED, "exec", *job], plain | filtered)
    assert (expected.status, expected.values["devices"]) == (0, "4,6")
    assert run([*CONFINED, "exec", "uname"], filtered).status == -signal.SIGSYS

    variables = TOPS.environment() | env | filtered
    result = run([*CONFINED, "exec", *job], variables, shim=True, cwd=tmp_path)
    assert (result.status, result.stdout, result.findings) == (0, expected.stdout, findings)
    if "VISSHIM_LOG_FILE" in env:
        (log,) = tmp_path.glob(f"{socket.gethostname()}-*")
        assert "mask-spelling" in log.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after"])
def test_the_program_may_install_the_filter_itself(moment, tmp_path):
    env = {"HIP_VISIBLE_DEVICES": "4,6", "LD_LIBRARY_PATH": PROGRAMS}
    calls = calls_of([PROGRAMS / "faults", "nothing", moment], env, tmp_path)
    env["ALLOWED_CALLS"] = " ".join(calls.values())
    assert "memfd_create" not in calls
    result = run([*CONFINED, moment], env, shim=True)
    assert (result.status, result.values["worker"], result.stderr) == (0, "6", "")


def test_ps_reads_the_record_under_a_harmless_filter_such_as_dockers():
    env = {"HIP_VISIBLE_DEVICES": "4,6", "ALLOWED_CALLS": " ".join(map(str, range(600)))}
    with hip_job(Hip.from_debian(), "set:1 alloc", env, before=[*CONFINED, "exec"]) as job:
        assert ps(job.pid).devices(job.pid) == ps().devices(job.pid) == ("shim", [4, 6], [6])
