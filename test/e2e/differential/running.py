"""Runs a case. Starting processes is most of the test's cost, so this does without harness.run."""

import atexit
import functools
import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from e2e.differential.oracle import parse, predict
from e2e.differential.script import as_run, script
from fakes import cuda
from fakes.standins import STANDINS
from support import cuda_job, harness

PROGRAMS = harness.BUILD / "test/e2e/differential"
TIME_LIMIT = 120

# Neither a locale nor a search for libraries tuned to this processor is worth its time.
_FRUGAL = {"LC_ALL": None, "GLIBC_TUNABLES": "glibc.cpu.hwcap_mask=0"}
_JOBS = {"cuda": cuda_job.SHARED, "cuda-static": cuda_job.STATIC}
_find = functools.cache(shutil.which)


@dataclass(frozen=True)
class Product:
    """What is on trial."""

    preload: tuple[Path, ...] = (harness.SHIM,)
    command: Path = harness.VISSHIM


@functools.cache
def _machine(runtime, installed, preload=()):
    if runtime == "hip-6.3":
        variables = harness.Hip.from_conda().environment(installed)
    elif runtime == "hip-5.2":
        variables = harness.Hip.from_debian().environment(installed)
        variables["LD_PRELOAD"] += f":{PROGRAMS / 'libhaste.so'}"
    else:
        fake = STANDINS["ascend"] if runtime == "ascend" else cuda
        variables = fake.environment(devices=installed)
    return harness.environment(variables | _FRUGAL, preload=preload)


def _job(runtime, steps):
    if runtime == "ascend":
        return list(map(str, STANDINS["ascend"].command(steps)))
    return [str(_JOBS.get(runtime, harness.HIP_JOB)), *steps]


def _invocation(case, product, would_crash, keys):
    """The variables and the words that run `case`, without visshim if `product` is None."""
    spelled = script(case, bool(product), would_crash, keys)
    launchers = [str(product.command) if word == "visshim" else word for word in spelled.launchers]
    preload = product.preload if product and case.preloaded else ()
    variables = _machine(case.runtime, case.installed, preload) | spelled.variables
    return variables, launchers + _job(case.runtime, spelled.steps)


def _output(status, file):
    file.seek(0)
    return os.waitstatus_to_exitcode(status), file.read().decode(errors="replace")


def _spawn(variables, argv):
    with open(os.memfd_create("output"), "rb", buffering=0) as file:
        streams = [(os.POSIX_SPAWN_DUP2, file.fileno(), stream) for stream in (1, 2)]
        pid = os.posix_spawn(_find(argv[0]), argv, variables, file_actions=streams, setpgroup=0)
        with open(os.pidfd_open(pid), "rb", buffering=0) as end:
            if not select.select([end], [], [], TIME_LIMIT)[0]:
                os.killpg(pid, signal.SIGKILL)
        return _output(os.waitpid(pid, 0)[1], file)


def run(case, product, would_crash=()):
    return parse(*_spawn(*_invocation(case, product, would_crash, keys=True)))


class _Server:
    """A job that has loaded its runtime and not started it, and forks for each script.

    The shim acts while a process loads, so only the runs without it can be served.
    """

    def __init__(self, runtime, installed):
        self.runtime = runtime
        self.file = os.fdopen(os.memfd_create("output"), "r+b", buffering=0)
        self.socket, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.socket.settimeout(TIME_LIMIT)
        loads = ["cu-version"] if runtime in _JOBS else []
        with far_end:
            self.process = subprocess.Popen(
                _job(runtime, [*loads, "serve"]),
                env=_machine(runtime, installed),
                stdin=far_end,
                stdout=self.file,
                stderr=self.file,
                start_new_session=True,
            )
        self.run(["pid"])

    def stop(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.socket.close()
        self.file.close()

    def run(self, steps):
        self.file.seek(0)
        self.file.truncate()
        words = _job(self.runtime, steps)[len(_job(self.runtime, [])) :]
        self.socket.send("".join(f"{word}\0" for word in words).encode())
        status = self.socket.recv(4)
        assert status, f"the server of {self.runtime} has ended"
        return _output(int.from_bytes(status, sys.byteorder), self.file)


_servers = {}


@atexit.register
def stop_servers():
    """Their CPU time counts as this process's only after this."""
    while _servers:
        _servers.popitem()[1].stop()


def run_plain(case, would_crash=()):
    """The same as run(case, None)."""
    spelled = script(case, False, would_crash)
    variables = [f"setenv:{name}={text}" for name, text in spelled.variables.items()]
    machine = case.runtime, case.installed
    if machine not in _servers:
        _servers[machine] = _Server(*machine)
    return parse(*_servers[machine].run(variables + spelled.steps))


def describe(case, harm, product):
    """Text for a shell: the two commands, with the harm and their output as comments."""
    case = as_run(case)
    lines = [f"# {harm}"]
    for title, under in (("Without visshim", None), ("With it", product)):
        variables, argv = _invocation(case, under, predict(case).would_crash, keys=False)
        wanted = [f"{name}={text}" for name, text in variables.items() if name not in _FRUGAL]
        # A terminal would turn a pasted carriage return into a line feed.
        command = shlex.join(["env", "-i", *wanted, *argv]).replace("\r", "'\"$(printf '\\r')\"'")
        lines += [f"# {title}:", command]
        lines += [f"#   {line}" for line in _spawn(variables, argv)[1].splitlines()]
    return "\n".join(lines)
