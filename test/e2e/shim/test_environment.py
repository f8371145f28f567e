"""Job scripts save their environment and start again from it. visshim's variables survive that."""

import random
import re
import socket

import pytest

from e2e.launchers.jobs import PRINT_ENVIRONMENT, variables_of, visshim_run
from e2e.launchers.recipes import write_program
from support.harness import HIP_JOB, Hip, run
from support.masks import CUDA, EVERY, HIP, ROCR

RUN = visshim_run("--vendor", "amd")[:-1]
#: A program that is no shell, so that the shim repairs its environment.
PROGRAM = ["timeout", "60"]

# "$@" is the job. It runs as it is, and then from each kind of copy. The last lines list what the
# sourced copy did to the shell, and visshim's own variables.
DUMP_AND_RESTORE = r"""
"$@"
printenv | sort >saved
env -i sh -c 'set -a; . ./saved; exec "$@"' sh "$@"
env -i $(env | xargs) "$@"
mapfile -d '' copy </proc/$$/environ
env -i "${copy[@]}" "$@"
env -i sh -c 'host=mine job=mine; . ./saved; echo "kept=$host,$job"'
grep ^VISSHIM_ saved
exit 0
"""


def respell(rng, devices):
    """Arguments for env that set a mask for `devices`, in some spelling."""
    name = rng.choice([HIP, CUDA])
    plain = ",".join(map(str, devices))
    if rng.random() < 0.5:
        return [f"{name}={rng.choice([plain, plain + ',', f'{plain},{devices[0]}'])}"]
    # These would break the dump by themselves, so a program repairs them first.
    typed = rng.choice([str(devices), plain.replace(",", ";"), f'"{plain}"', f" {plain}\n"])
    return [f"{name}={typed}", *PROGRAM]


def nesting(rng):
    """A command of up to six steps, each of which narrows the devices or leaves them."""
    devices, command = list(range(8)), []
    for _ in range(rng.randint(1, 6)):
        step = rng.choice(["mask", "mask", "visible", "visible", "run", "shell", "program"])
        if step in ("mask", "visible"):
            devices = rng.sample(devices, rng.randint(max(1, len(devices) - 3), len(devices)))
        if step == "mask":
            command += ["env", "-u", HIP, "-u", CUDA, *respell(rng, devices)]
        elif step == "visible":
            command += [*RUN, "--visible", ",".join(map(str, devices)), "--"]
        elif step == "shell":
            command += [rng.choice(["sh", "bash"]), "-c", '"$@"; exit', "sh"]
        else:
            command += [*RUN, "--"] if step == "run" else PROGRAM
    return command, ",".join(map(str, devices))


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 48))]
)
def test_an_environment_that_is_dumped_and_restored_gives_the_same_devices(seed, tmp_path):
    rng = random.Random(seed)
    command, devices = nesting(rng)
    env = rng.choice([{}, {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0"}, {"PBS_JOBID": "7.head"}])
    script = ["bash", "-c", DUMP_AND_RESTORE, "bash", HIP_JOB, "devices"]
    result = Hip.from_debian().run([*command, *script], env, shim=True, cwd=tmp_path)

    lines = result.stdout.splitlines()
    assert lines[:5] == [f"devices={devices}"] * 4 + ["kept=mine,mine"]
    ours = [line.split("=", 1) for line in lines[5:]]
    names = [name for name, _ in ours]
    assert len(names) == len(set(names))
    assert set(names) <= {"VISSHIM_ALLOCATION", "VISSHIM_VENDOR", "VISSHIM_WRITTEN"}
    assert all(re.fullmatch(r"[A-Za-z0-9_.,:%+@/-]+", value) for _, value in ours)
    assert all(line.startswith("visshim") for line in result.stderr.splitlines())


@pytest.mark.parametrize("typed", ["4,6,", "0-3", "all", "[4, 6]"])
def test_proc_shows_the_environment_as_it_was_given(typed):
    command = ["env", f"{CUDA}={typed}", "cat", "/proc/self/environ"]
    given = variables_of(run(command, shim=True))
    assert given[CUDA] == typed
    assert not [name for name in given if name.startswith("VISSHIM_")]


@pytest.mark.parametrize(
    ("command", "shown"),
    [("printenv", "4,5"), ("env", "4,5"), ("env bash -c export", '"4-5"')],
)
def test_env_alone_prints_the_repair_but_passes_none_to_a_shell(command, shown):
    assert f"{CUDA}={shown}\n" in run(command.split(), {CUDA: "4-5"}, shim=True).stdout


def test_nested_repairs_leave_one_note_for_each_variable():
    command = []
    for typed in ("0-3", "1-3", "2-3"):
        command += ["env", f"{CUDA}={typed}", f"{ROCR}={typed}", *PROGRAM]
    lines = run([*command, "printenv"], shim=True).stdout.splitlines()
    (ours,) = (line for line in lines if line.startswith("VISSHIM_"))
    assert sorted(ours.split("/")[1:]) == [f"{name}:repaired:2,3:2-3" for name in (CUDA, ROCR)]


@pytest.mark.parametrize("shell", ["bash", "sh", "script"])
@pytest.mark.parametrize(
    ("typed", "text", "output", "findings"),
    [
        ("all", f"set -u; echo mask=${CUDA}", {"mask": "all"}, []),
        ("all", "$JOB", {"devices": EVERY}, ["mask-spelling"]),
        ("all", f"unset {CUDA}; $JOB", {"devices": EVERY}, []),
        ("4-5", "$JOB", {"devices": "4,5"}, ["mask-spelling"]),
        ("4-5", f"export {CUDA}=4,5; $JOB", {"devices": "4,5"}, []),
    ],
)
def test_a_shell_is_left_alone_and_so_a_pasted_fix_works(
    shell, typed, text, output, findings, tmp_path
):
    script = write_program(tmp_path / "script", f"#!/bin/sh\n{text}\n")
    command = [script] if shell == "script" else [shell, "-c", text]
    result = Hip.from_debian().run(command, {CUDA: typed, "JOB": f"{HIP_JOB} devices"}, shim=True)
    assert (result.status, result.values, result.findings) == (0, output, findings)


@pytest.mark.parametrize("parent", [PROGRAM, [*RUN, "--"]], ids=["program", "run"])
def test_a_shell_gets_back_the_all_that_its_parent_removed(parent):
    script = f"echo mask=${CUDA}; $JOB; unset {CUDA}; $JOB"
    env = {CUDA: "all", "JOB": f"{HIP_JOB} devices"}
    result = Hip.from_debian().run([*parent, "bash", "-uc", script], env, shim=True)
    assert result.stdout.split() == ["mask=all", f"devices={EVERY}", f"devices={EVERY}"]
    assert result.findings == ["mask-spelling"]


@pytest.mark.parametrize("name", ["FLUX_ENCLOSING_ID", "FLUX_JOB_ID", "LSB_JOBID", "PBS_JOBID"])
@pytest.mark.parametrize("before", [None, "1"])
def test_a_new_job_voids_the_allocation(name, before):
    inner = ["env", f"{HIP}=7", *RUN, "--", HIP_JOB, "devices"]
    command = [*RUN, "--visible", "4,5", "--", "env"]
    hip = Hip.from_debian()
    assert hip.run([*command, *inner], {name: before}).status == 123
    result = hip.run([*command, f"{name}=2", *inner], {name: before})
    assert (result.values, result.stderr) == ({"devices": "7"}, "")


# As `visshim env` of each release printed them, on a host called HOST.
STEP = {"SLURM_JOB_ID": "4711", "SLURM_STEP_ID": "0"}
ARRAY = {"PBS_JOBID": "7[2].head_1"}
OLD_RECORDS = [
    ("0.1", {}, f"1;host=HOST;job=;{CUDA}=4,6;{HIP}=4,6", "4,6"),
    ("0.1", STEP, f"1;host=HOST;job=4711.0;{CUDA}=0,1;{HIP}=0,1;{ROCR}=4,6", "4,6"),
    ("0.1", ARRAY, f"1;host=HOST;job=7_2_.head_1;{CUDA}=-1;{HIP}=-1", "error 100"),
    ("0.2", {}, f"1;host=HOST;job=;{CUDA}=4,6", "4,6"),
    ("0.2", STEP, f"1;host=HOST;job=4711.0;{HIP}=0,1;{ROCR}=4,6", "4,6"),
    ("0.2", ARRAY, f"1;host=HOST;job=7_2_.head_1;{CUDA}=-1", "error 100"),
]


@pytest.mark.parametrize(("release", "job", "record", "devices"), OLD_RECORDS)
def test_a_record_of_version_1_still_holds_where_it_was_made(release, job, record, devices):
    def devices_on(host, changes):
        env = job | changes | {"VISSHIM_ALLOCATION": record.replace("HOST", host)}
        return Hip.from_debian().job("devices", env, shim=True).values["devices"]

    assert devices_on(socket.gethostname(), {}) == devices, release
    assert devices_on("elsewhere", {}) == EVERY
    assert devices_on(socket.gethostname(), {"LSB_JOBID": "9"}) == EVERY


def test_the_record_has_the_documented_form():
    given = variables_of(run([*RUN, "--visible", "4,6", "--", *PRINT_ENVIRONMENT], ARRAY))
    host = socket.gethostname()
    assert given["VISSHIM_ALLOCATION"] == f"2/host:{host}/job:7%5b2%5d.head_1/{HIP}:4,6"
