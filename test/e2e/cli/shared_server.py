"""A server with 8 simulated GPUs, a lock folder of its own, and users who start jobs on it.

Only root can be several users. Anyone else runs every job as themselves.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import time

from e2e.launchers.recipes import install
from support.harness import HIP_JOB, SIMULATOR, Hip, environment, open_folder, run

IS_ROOT = os.geteuid() == 0
# User ids with no account. Each test run has its own, so it cannot read another run's jobs.
USERS = [100_000 + os.getpid() * 4 + n for n in range(4)]
PATIENCE = 60

SHOWS_ITS_MASK = ["sh", "-c", "echo devices=$HIP_VISIBLE_DEVICES; exec cat"]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Job(subprocess.Popen):
    """Its command prints `devices=4,6`, and runs until its input ends."""

    def line(self, stream=None):
        stream = stream or self.stdout
        assert select.select([stream], [], [], PATIENCE)[0], "the job says nothing"
        return stream.readline().decode()

    def devices(self):
        """Waits until the command has started."""
        line = self.line()
        assert line.startswith("devices="), line or self.stderr.read()
        return [int(entry) for entry in line.split("=")[1].split(",")]

    def queued(self):
        """Waits until `run` has said that it waits."""
        while "waiting up to" not in (line := self.line(self.stderr)):
            assert line, "it ended without waiting"
        return self

    def finish(self):
        self.stdin.close()
        return self.wait(PATIENCE)

    def kill_all(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.jobs = []
        self.locks = folder / "locks"
        self.locks.mkdir()
        self.locks.chmod(0o1777)
        self.visshim, _ = install(folder)
        self.hip_job = shutil.copy(HIP_JOB, folder / "bin")
        self.variables = Hip.from_debian().environment() | {
            "LD_PRELOAD": shutil.copy(SIMULATOR, folder),
            "PATH": f"{folder}/bin:{environment()['PATH']}",
            "VISSHIM_LOCK_DIR": self.locks,
        }

    @staticmethod
    def become(user):
        uid = USERS[user]
        return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"] if IS_ROOT else []

    def run(self, *argv, user=0, env=None):
        return run([*self.become(user), *argv], self.variables | (env or {}), cwd=self.folder)

    def take(self, flags, *command, **options):
        """Runs `visshim run FLAGS -- COMMAND` to its end."""
        return self.run("visshim", "run", *flags.split(), "--", *command or ["true"], **options)

    def start(self, flags, *command, user=0, before=()):
        words = ["visshim", "run", *flags.split(), "--", *(command or SHOWS_ITS_MASK)]
        job = Job(
            [*before, *self.become(user), *words],
            env=environment(self.variables),
            cwd=self.folder,
            bufsize=0,
            start_new_session=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        self.jobs.append(job)
        return job

    def hold(self, flags, *command, **options):
        job = self.start(flags, *command, **options)
        job.held = job.devices()
        return job

    def survey(self, **options):
        result = self.run("visshim", "ps", "--devices", "--json", **options)
        assert (result.status, result.stderr) == (0, "")
        return json.loads(result.stdout)

    def held(self):
        return [each["physical"] for each in self.survey()["devices"] if each["state"] == "held"]


@contextlib.contextmanager
def shared_server():
    with open_folder() as folder:
        server = Server(folder)
        try:
            yield server
        finally:
            for job in server.jobs:
                with job:
                    job.kill_all()
