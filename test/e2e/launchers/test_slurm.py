"""Real Slurm, on one node with four GPUs and no cgroups, runs a real HIP program."""

import contextlib
import json
import os
import subprocess

import pytest

from e2e.launchers.private import HOST, private_machine, require
from e2e.launchers.recipes import HELPERS, furnish, recipe, reports, without_visshim, write_program
from e2e.launchers.topology import mount_script, two_cpus
from support.harness import HIP_JOB, environment
from support.masks import CUDA, ROCR

pytestmark = pytest.mark.slow

CONFIGURATION = f"""
ClusterName=test
SlurmctldHost={HOST}(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
SlurmctldLogFile={{directory}}/slurmctld.log
SlurmdLogFile={{directory}}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName={HOST} NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES State=UP
"""

START = """
mkdir /run/munge /run/state /run/spool
for gpu in 0 1 2 3; do mknod /run/gpu$gpu c 1 3; done
(umask 077; head -c 128 /dev/urandom >/run/munge/key)
munged --force --key-file=/run/munge/key --seed-file=/run/munge/seed --log-file=/run/munge/log
slurmctld
slurmd
until [ "$(sinfo --noheader --format=%T)" = idle ]; do sleep 0.1; done
"""


class Cluster:
    def __init__(self, machine, variables):
        self.machine = machine
        self.directory = machine.directory
        self.variables = variables

    def shell(self, script):
        return self.machine.shell(script, self.variables)

    @contextlib.contextmanager
    def job(self, command, others=0):
        """Holds two GPUs, which must be free. Gives what `command` printed first."""
        argv = [*self.machine.enter(), "srun", "--gres=gpu:2", "sh", "-c", f"{command}; cat"]
        with subprocess.Popen(
            argv,
            env=environment(self.variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as job:
            yield job.stdout.readline().strip()
        self.shell(f"while [ $(squeue --noheader | wc -l) -gt {others} ]; do sleep 0.1; done")

    def batch(self, script, launch=""):
        """What a batch job prints. `launch` stands before the whole of its script."""
        write_program(self.directory / "job.sh", script)
        job = f"--gres=gpu:4 --ntasks=4 --wrap 'exec {launch} ./job.sh'" if launch else "job.sh"
        # sbatch --wait polls ever more slowly.
        return self.shell(f"""
            sbatch --quiet --output=job.out {job}
            while [ -n "$(squeue --noheader)" ]; do sleep 0.1; done
            cat job.out >&2
        """)


@contextlib.contextmanager
def started(directory, hip, gres_flags="", prolog=None, binds_cpus=False):
    require("slurmctld", "slurmd", "srun", "munged")
    if os.geteuid() != 0:
        pytest.skip("slurmd must run as root")
    configuration = CONFIGURATION.format(directory=directory)
    if binds_cpus:
        configuration = configuration.replace("task/none", "task/affinity")
        configuration = configuration.replace("CPUs=8", "CPUs=2")
    if prolog:
        configuration += f"TaskProlog={write_program(directory / 'prolog', prolog)}\n"
    (directory / "slurm.conf").write_text(configuration)
    (directory / "gres.conf").write_text(f"Name=gpu File=/run/gpu[0-3] {gres_flags}\n")
    (directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    variables = furnish(directory) | {"SLURM_CONF": directory / "slurm.conf"}
    with private_machine(directory) as machine:
        machine.shell(START, variables)
        yield Cluster(machine, variables | hip.environment(gpus=4))


@pytest.fixture(scope="module")
def slurm(hip, tmp_path_factory):
    """By default Slurm writes its list to both ROCR_ and CUDA_VISIBLE_DEVICES."""
    with started(tmp_path_factory.mktemp("slurm"), hip) as cluster:
        yield cluster


def on(*physicals, main=None):
    main = physicals[0] if main is None else main
    return f"devices={','.join(map(str, physicals))} main={main} worker={main}"


def test_two_jobs_at_once_each_get_exactly_their_gpus_though_slurm_masks_twice(slurm):
    script = recipe("srun", slurm.directory)
    with slurm.job("visshim run -- ./app") as first:
        plain = slurm.shell(without_visshim(script))
        second = slurm.shell(script)
    assert first == on(0, 1)
    assert "devices=2,3" not in plain.stdout
    assert (reports(second.stdout), second.findings) == ([on(2, 3)], ["double-mask"])


def test_ps_and_doctor_show_the_job_that_strays_and_whose_gpu_it_is_on(slurm):
    app = f"VISSHIM_MODE=warn visshim run -- {HIP_JOB}"
    stray = "setenv:ROCR_VISIBLE_DEVICES=0,1 setenv:CUDA_VISIBLE_DEVICES=0,1"
    with (
        slurm.job(f"{app} alloc wait") as first,
        slurm.job(f"{app} {stray} alloc wait", 1) as second,
    ):
        result = slurm.machine.run(["visshim", "ps", "--json"], slurm.variables)
        listing = json.loads(result.stdout)
        owner, strayed = listing["processes"]
        doctor = slurm.shell(f"visshim doctor --pid {strayed['pid']} || true").stdout
        jobs = slurm.shell("squeue --noheader --format=%i --sort=i").stdout.split()

    assert (first, second, result.status) == ("alloc=0", "alloc=0", 1)
    assert [owner["job"], strayed["job"]] == jobs
    assert (owner["used"], owner["findings"]) == ([0], [])
    assert (strayed["used"], strayed["findings"]) == ([0], ["outside-allocation"])
    assert [(each["physical"], each["pids"]) for each in listing["overlaps"]] == [
        (0, [owner["pid"], strayed["pid"]])
    ]
    assert "outside-allocation" in doctor and f"job {jobs[0]}" in " ".join(doctor.split())


def overwriting_job(slurm, variables, launch):
    """A job that holds GPUs 2 and 3 writes 0,1 to `variables`."""
    steps = " ".join(f"setenv:{name}_VISIBLE_DEVICES=0,1" for name in variables)
    with slurm.job("echo holding"):
        return slurm.shell(f"srun --gres=gpu:2 {launch} ./app {steps} devices main=alloc")


def assert_stays_on_its_own(result):
    assert result.stdout == "devices=2,3 main=2\n"
    assert "_VISIBLE_DEVICES=2,3" in result.finding("mask-relative")


def test_a_job_that_writes_0_1_while_holding_2_3_gets_its_own(slurm):
    assert overwriting_job(slurm, ["ROCR", "CUDA"], "").stdout == "devices=0,1 main=0\n"
    assert_stays_on_its_own(overwriting_job(slurm, ["ROCR", "CUDA"], "visshim run --"))


def test_such_a_job_also_gets_its_own_where_slurm_writes_one_variable(hip, tmp_path):
    with started(tmp_path, hip, gres_flags="Flags=nvidia_gpu_env") as slurm:
        assert overwriting_job(slurm, ["CUDA"], "").stdout == "devices=0,1 main=0\n"
        assert_stays_on_its_own(overwriting_job(slurm, ["CUDA"], "visshim run --"))


@pytest.mark.parametrize(
    ("options", "count"),
    [("--gres=gpu:2", 2), ("--ntasks=2 --gpus-per-task=1", 1), ("--ntasks=2 --gpus=4", 4)],
)
def test_the_defaults_end_no_helper_of_a_healthy_job(slurm, options, count):
    result = slurm.shell(f"srun {options} visshim run -- sh -ec '{HELPERS}'")
    assert set(result.stdout.splitlines()) == {"count=error 100", f"count={count}"}
    assert set(result.findings) <= {"double-mask"}


def test_a_job_that_has_lost_its_mask_gets_a_finding(slurm):
    lose = f"env -u {ROCR} -u {CUDA} -u GPU_DEVICE_ORDINAL -u ZE_AFFINITY_MASK"
    result = slurm.shell(f"srun --gres=gpu:1 {lose} visshim run -- ./app count")
    assert (result.stdout, result.findings) == ("count=4\n", ["grant-exceeded"])


def test_a_job_cannot_ask_run_for_another_job_s_gpus(slurm):
    with slurm.job("echo holding"):
        result = slurm.shell("srun --gres=gpu:2 visshim run --visible 0,1 -- ./app || echo $?")
    assert (result.stdout, result.findings) == ("123\n", ["outside-allocation"])


@pytest.mark.parametrize("launch", ["visshim run --", "visshim run --visible 0 --"])
def test_an_allocation_recorded_in_a_batch_step_does_not_limit_its_steps(slurm, launch):
    result = slurm.batch("#!/bin/sh\nsrun --gpus-per-task=1 ./app\n", launch)
    assert reports(result.stderr) == [on(0), on(1), on(2), on(3)]
    assert set(result.findings) == {"double-mask"}


def test_the_batch_recipe_gives_each_task_a_gpu_and_leaves_its_peers_visible(slurm):
    script = recipe("sbatch", slurm.directory)
    assert reports(slurm.batch(without_visshim(script)).stderr) == [on(0, 1, 2, 3)] * 4
    result = slurm.batch(script)
    assert reports(result.stderr) == [on(0, 1, 2, 3, main=physical) for physical in range(4)]
    assert result.findings == []


def test_the_task_prolog_protects_jobs_that_know_nothing_of_visshim(hip, tmp_path):
    with started(tmp_path, hip, prolog=recipe("task-prolog", tmp_path)) as slurm:
        with slurm.job("./app") as first:
            second = slurm.shell("srun --gres=gpu:2 ./app")
        assert (first, reports(second.stdout)) == (on(0, 1), [on(2, 3)])
        assert_stays_on_its_own(overwriting_job(slurm, ["ROCR", "CUDA"], ""))

        steps = slurm.batch("#!/bin/sh\n./app\nsrun --gpus-per-task=1 ./app\n", "env")
        assert reports(steps.stderr) == sorted([on(0, 1, 2, 3), on(0), on(1), on(2), on(3)])
        assert set(steps.findings) == {"double-mask"}

        without_gpus = slurm.shell("srun echo started")
        assert (without_gpus.stdout, without_gpus.stderr) == ("started\n", "")


@pytest.mark.parametrize(
    ("options", "physicals", "findings"),
    [
        ("--ntasks=4 --gres=gpu:4", [0, 1, 2, 3], set()),
        ("--ntasks=4 --gpus-per-task=1", [0, 1, 2, 3], {"double-mask"}),
        ("--ntasks=4 --ntasks-per-gpu=2", [0, 0, 1, 1], {"double-mask"}),
        ("--ntasks=2 --gres=gpu:1", [0, 0], {"shared-device"}),
    ],
)
def test_each_task_sees_one_gpu_and_keeps_one_that_it_has(slurm, options, physicals, findings):
    result = slurm.shell(f"srun {options} visshim run --visible rank -- ./app")
    assert (reports(result.stdout), set(result.findings)) == ([*map(on, physicals)], findings)


def test_the_readme_s_cluster_example_gives_each_rank_one_gpu(slurm):
    result = slurm.shell(recipe("readme-cluster", slurm.directory))
    assert (reports(result.stdout), result.findings) == ([on(0), on(1)], [])


def test_a_batch_script_is_not_taken_for_rank_0(slurm):
    result = slurm.batch("#!/bin/sh\nsrun ./app\n", "visshim run --visible rank --")
    assert (reports(result.stderr), "put the launcher first" in result.stderr) == ([], True)


def test_tasks_get_the_gpu_near_their_cpus_however_slurm_binds_them(hip, tmp_path):
    if two_cpus() != [0, 1]:
        pytest.skip("Slurm binds the tasks to CPUs 0 and 1")
    script, check = recipe("closest", tmp_path), recipe("closest-check", tmp_path)
    with started(tmp_path, hip, "Flags=amd_gpu_env", binds_cpus=True) as slurm:
        slurm.shell(mount_script([1, 1, 0, 0]))
        assert reports(slurm.shell(without_visshim(script)).stdout) == [on(0, 1, 2, 3)] * 2
        assert reports(slurm.shell(script).stdout) == [on(0), on(2)]
        in_order = slurm.shell(check)
        swapped = slurm.shell(check.replace("srun", "srun --cpu-bind=map_cpu:1,0"))
    assert in_order.stdout.splitlines() == [
        "node rank 000: cpus 0; physical 2 (0000:12:00.0, near)",
        "node rank 001: cpus 1; physical 0 (0000:10:00.0, near)",
    ]
    assert swapped.stdout.splitlines() == [
        "node rank 000: cpus 1; physical 0 (0000:10:00.0, near)",
        "node rank 001: cpus 0; physical 2 (0000:12:00.0, near)",
    ]
    assert in_order.stderr == swapped.stderr == ""
