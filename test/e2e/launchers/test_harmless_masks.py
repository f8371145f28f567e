"""Correct scripts and launchers keep their devices, and healthy ones get no finding."""

import shlex

import pytest

from e2e.api import machine
from e2e.cli.doctoring import variables
from e2e.launchers.jobs import PRINT_ENVIRONMENT, masks_of, variables_of, visshim_run
from fakes import cuda
from fakes.standins import STANDINS
from support.harness import HIP_JOB, SIMULATOR, VISSHIM, run
from support.masks import EVERY, NONE

NAMES = {name: f"{name}_VISIBLE_DEVICES" for name in ("HIP", "CUDA", "ROCR")}
SLURM = "ROCR=2,3 & CUDA=2,3"


def script(text, job):
    """In `text`, {HIP} and its like are the variables, and {job} prints the devices."""
    words = {"job": shlex.join(map(str, job)), "run": f"{VISSHIM} run"}
    return ["sh", "-c", text.format(**NAMES, **words, bare=f"LD_PRELOAD={SIMULATOR}")]


def on_hip(hip, env, text, shim=True):
    result = hip.run(script(text, [HIP_JOB]), variables(env), shim)
    return result.values.get("devices"), result.findings


def on_cuda(env, text, steps="", shim=True, nodes="/dev/nvidiactl", devices=8):
    job = STANDINS["iluvatar"].command(f"{steps.format(**NAMES)} devices", cuda.LIBCUDART[13])
    env = machine(cuda.environment(devices=devices) | variables(env), nodes)
    result = run(script(text, job), env, shim)
    return result.values.get("devices", result.status), result.findings


@pytest.mark.parametrize("launch", ["", "{run} "])
@pytest.mark.parametrize(
    ("text", "devices"),
    [
        ("unset {ROCR}; {job} devices", "2,3"),
        ("unset {CUDA}; {job} devices", "2,3"),
        ("unset {ROCR}; {bare} {job} devices", "2,3"),
        ("export {HIP}=${CUDA}; unset {ROCR} {CUDA}; {job} devices", "2,3"),
        ("{job} unsetenv:{ROCR} devices", "2,3"),
        ("{HIP}=1 {job} devices", "3"),
    ],
)
def test_a_scripts_own_workaround_for_slurms_double_mask_still_works(hip, launch, text, devices):
    assert on_hip(hip, SLURM, text, shim=False) == (devices, [])
    assert on_hip(hip, SLURM, f"{launch}sh -c '{text}'") == (devices, [])


@pytest.mark.parametrize(("vendor", "alias"), [("ascend", "NPU"), ("iluvatar", "ILUVATAR")])
def test_a_launchers_alias_is_obeyed_and_leaves_nothing_behind(vendor, alias):
    def devices(text, shim=True):
        env = variables(f"{alias}=4,6") | {runtime.variable: "4,5,6"}
        result = run(script(text, runtime.command("devices")), env, shim)
        return result.values["devices"], result.findings

    runtime = STANDINS[vendor]
    assert devices("{job}", shim=False) == ("4,5,6", [])
    assert devices("{job}") == ("4,6", ["alias-obeyed"])
    assert devices(f"unset {alias}_VISIBLE_DEVICES; {{job}}") == ("4,5,6", [])


@pytest.mark.parametrize("mode", ["enforce", "strict"])
@pytest.mark.parametrize(
    ("change", "devices"),
    [("{CUDA}=6", "6"), ("{CUDA}=-1", NONE), ("{HIP}=5", "5"), ("{ROCR}=7,5", "7,5")],
)
def test_after_visible_a_launcher_may_narrow_any_of_amds_variables(hip, mode, change, devices):
    launch = f"{{run}} --mode {mode} --visible 4-7 -- "
    assert on_hip(hip, "", f"{launch} env {change} {{job}} devices") == (devices, [])
    assert on_hip(hip, "", f"{launch} {{job}} setenv:{change} devices") == (devices, [])

    # Ray and vLLM raise on two aliases that differ, and PyTorch on one longer than the lower mask.
    name, value = change.format(**NAMES).split("=")
    command = [*visshim_run("--mode", mode, "--visible", "4-7"), "env", f"{name}={value}", "nice"]
    assert masks_of(variables_of(hip.run([*command, *PRINT_ENVIRONMENT]))) == {name: value}


def test_no_device_is_written_so_that_ray_and_a_bare_runtime_both_understand(hip):
    command = [*visshim_run("--visible", "none"), *PRINT_ENVIRONMENT]
    assert masks_of(variables_of(hip.run(command))) == {NAMES["HIP"]: "NoDevFiles"}
    assert on_hip(hip, "", "{run} --visible none -- env {bare} {job} devices") == (NONE, [])


@pytest.mark.parametrize("launch", ["", "{run} "])
def test_an_empty_alias_above_another_is_left_to_the_runtime(hip, launch):
    devices = {"5.2": "1", "6.3": NONE}[hip.version]
    assert on_hip(hip, "HIP= & CUDA=1", "{job} devices", shim=False) == (devices, [])
    assert on_hip(hip, "HIP= & CUDA=1", launch + "{job} devices") == (devices, [])


@pytest.mark.parametrize(
    ("env", "text", "without", "devices", "findings"),
    [
        ("CUDA=-1 & HIP=0", "{job}", "0", "0", []),
        ("HIP=4,6 & CUDA=0,1", "{job}", "4,6", "4,6", []),
        ("CUDA=0,1,2,3,4,5,6,7,8,9 & VISSHIM_MODE=strict", "{job}", EVERY, EVERY, []),
        ("VISSHIM_DEVICE=rank", "{job}", EVERY, EVERY, []),
        # A launcher hands out the second entry of a double mask.
        (SLURM, "{CUDA}=${{{CUDA}#*,}} {job}", NONE, "3", ["double-mask"]),
        # A program tries to hide the devices in the alias that HIP reads last.
        ("HIP=0", "{job} setenv:{CUDA}=", "0", "0", ["alias-conflict"]),
    ],
)
def test_on_amd_only_a_real_fault_draws_a_finding(hip, env, text, without, devices, findings):
    assert on_hip(hip, env, f"{text} devices", shim=False) == (without, [])
    assert on_hip(hip, env, f"{text} devices") == (devices, findings)


def test_one_uuid_in_both_layers_is_one_device(hip):
    uuid = "GPU-" + "15" * 8
    assert on_hip(hip, f"ROCR={uuid} & CUDA={uuid}", "{job} devices") == ("5", [])


REFUSED = (123, ["outside-allocation"])


@pytest.mark.parametrize(
    ("text", "steps", "on_four"),
    [
        ("{run} {job}", "setenv:{CUDA}=0,1,2,3", REFUSED),
        ("{run} env {CUDA}=0,1,2,3 {job}", "", REFUSED),
        ("{run} env {CUDA}=0,1,2,3 {run} {job}", "", REFUSED),
        ("{run} {run} --visible 0-3 {job}", "", REFUSED),
        ("{job}", "setenv:{CUDA}=0,1,2,3", ("0,1,2,3", ["mask-widened"])),
        ("{job}", "unsetenv:{CUDA}", ("0,1,2,3", ["mask-widened"])),
    ],
)
def test_masks_are_compared_by_the_devices_that_exist(text, steps, on_four):
    assert on_cuda("CUDA=0,1", text, steps, devices=2) == ("0,1", [])
    assert on_cuda("CUDA=0,1", text, steps, devices=4) == on_four


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("env -u {CUDA} {job}", ""),
        ("env {CUDA}=0,1 {job}", ""),
        ("{job}", "unsetenv:{CUDA}"),
        ("{run} --visible 0,1 {job}", ""),
    ],
)
def test_a_client_of_mps_may_count_from_0(text, steps):
    # The daemon has left it two devices.
    env = "CUDA=2,3 & CUDA_MPS_PIPE_DIRECTORY=/run/mps"
    assert on_cuda(env, "{run} " + text, steps, devices=2) == ("0,1", [])
    assert on_cuda("CUDA=2,3", "{run} " + text, steps)[0] == "2,3"


@pytest.mark.parametrize(("mask", "devices"), [("1.0", "1"), ("1gpu,2.0,x,3", "1,2")])
@pytest.mark.parametrize("launch", ["", "{run} "])
def test_nvidia_reads_the_number_that_an_entry_begins_with(launch, mask, devices):
    assert on_cuda(f"CUDA={mask}", "{job}", shim=False) == (devices, [])
    assert on_cuda(f"CUDA={mask}", launch + "{job}") == (devices, ["mask-invalid"])


@pytest.mark.parametrize(
    ("launcher", "findings"),
    [
        ('sh -c "{CUDA}=4,6 {job}"', []),
        ("timeout 60 env LOCAL_RANK=0 {CUDA}=4,6 {job}", []),
        ('sh -c "{job}"', ["outside-allocation"]),
        ("timeout 60 {job}", ["outside-allocation"]),
        ("LOCAL_RANK=0 {job}", ["outside-allocation"]),
    ],
)
def test_a_mask_that_was_deleted_and_written_again_is_not_missed(launcher, findings):
    assert on_cuda("CUDA=4,6", "{run} env -u {CUDA} " + launcher) == ("4,6", findings)


@pytest.mark.parametrize(
    ("env", "nodes", "findings"),
    [
        ("HIP=0", "/dev/nvidiactl /dev/kfd", []),
        ("HIP=0", "/dev/nvidiactl", ["wrong-variable"]),
        ("NPU=1", "/dev/nvidiactl", []),
    ],
)
def test_a_variable_for_another_card_is_no_mistake(env, nodes, findings):
    assert on_cuda(env, "{job}", nodes=nodes) == (EVERY, findings)
