"""visshim in new namespaces, as in a container. test_engines.py runs real ones."""

import json
import os
import re
import signal
import subprocess

import pytest

from e2e.launchers.jobs import on_enflame, visshim_run
from e2e.launchers.private import only_child, private_machine, unshare_command
from e2e.launchers.recipes import furnish, recipe
from support.harness import HIP_JOB, SANITIZED, environment

pytestmark = pytest.mark.slow

OVERWRITES = [HIP_JOB, "setenv:HIP_VISIBLE_DEVICES=0,2", "alloc"]


def entrypoint(directory):
    """The ENTRYPOINT of the manual's Dockerfile, without the base image's own at its end."""
    words = json.loads(re.search(r"^ENTRYPOINT (.*)", recipe("dockerfile", directory), re.M)[1])
    return words[:-1]


def test_the_entrypoint_leaves_the_command_as_pid_1_and_holds_it_to_the_mask(hip, tmp_path):
    furnish(tmp_path)

    def container(*command):
        variables = {"HIP_VISIBLE_DEVICES": "4;6", "VISSHIM_VENDOR": "amd"}
        argv = [*unshare_command(), *entrypoint(tmp_path), *command]
        return hip.run(argv, variables, cwd=tmp_path).stdout

    assert container("sh", "-c", "echo $$") == "1\n"
    assert container("./app") == "devices=4,6 main=4 worker=4\n"
    assert container(*OVERWRITES) == ""


def test_with_no_accelerator_the_command_just_runs_unless_one_is_expected(tmp_path):
    with private_machine(tmp_path) as machine:
        result = machine.run([*visshim_run(), "echo", "started"])
        assert (result.status, result.stdout, result.stderr) == (0, "started\n", "")
        assert machine.run([*visshim_run("--expect", "1"), "true"]).status == 122


def test_a_shim_on_a_noexec_mount_stops_the_launch(tmp_path):
    variables = furnish(tmp_path)
    with private_machine(tmp_path) as machine:
        machine.shell("mount --bind -o noexec lib lib")
        result = machine.run(["visshim", "run", "true"], variables)
    assert result.status == 125
    assert "mounted noexec" in result.stderr


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs /proc")
def test_the_shim_is_found_without_proc(tmp_path):
    variables = furnish(tmp_path)
    with private_machine(tmp_path) as machine:
        script = "mount -t tmpfs none /proc; visshim run printenv LD_PRELOAD"
        assert machine.shell(script, variables).stdout == f"{tmp_path}/lib/libvisshim.so\n"


def test_a_waiting_entrypoint_can_be_stopped_though_it_is_pid_1():
    with subprocess.Popen(
        [*unshare_command(), *visshim_run("--wait", "20"), "true"],
        env=environment(on_enflame(devices=0)),
        stderr=subprocess.PIPE,
    ) as container:
        assert b"waiting" in container.stderr.readline()
        os.kill(only_child(container.pid), signal.SIGTERM)
        assert container.wait() == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("host_name", "has_entrypoint", "limited"),
    [(None, False, True), ("container", False, False), ("container", True, True)],
)
def test_an_env_file_limits_a_container_with_the_host_s_name_or_the_entrypoint(
    hip, tmp_path, host_name, has_entrypoint, limited
):
    write, start = recipe("env-file", tmp_path).splitlines()
    assert "--env-file job.env --uts=host" in start
    with private_machine(tmp_path) as machine:
        machine.shell(write, furnish(tmp_path) | hip.environment())
        variables = hip.environment() | dict(
            line.split("=", 1) for line in (tmp_path / "job.env").read_text().splitlines()
        )
        if host_name:
            machine.shell(f"hostname {host_name}")
        launch = entrypoint(tmp_path) if has_entrypoint else []
        assert machine.run([*launch, "./app", "devices"], variables).values == {"devices": "4,6"}
        result = machine.run([*launch, *OVERWRITES], variables)
        assert (result.status, result.values) == ((123, {}) if limited else (0, {"alloc": "0"}))
