"""Programs that reach AMD's GPUs through HSA alone: OpenMP offload, rocminfo and OpenCL."""

import json
import shutil

import pytest

from e2e.api import machine
from e2e.launchers.recipes import write_program
from support.harness import BUILD, HIP_JOB, SANITIZED, VISSHIM, Hip, run
from support.hip7 import Hip7
from support.masks import CUDA, HIP, ROCR, pairs

CLIENT = BUILD / "test/e2e/clients/hsa-client"
ORDINAL = "GPU_DEVICE_ORDINAL"


@pytest.fixture(scope="module")
def rocm():
    return Hip.from_debian()


def client(rocm, steps, env, shim=True, **options):
    env = {"LD_LIBRARY_PATH": CLIENT.parent} | env
    result = rocm.run([CLIENT, *steps.split()], env, shim, **options)
    assert result.status == 0
    return result


def fix_of(line):
    return pairs(line.rpartition("; export ")[2])


@pytest.mark.parametrize("step", ["hsa", pytest.param("openmp", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("env", "seen", "devices"),
    [
        ({HIP: "6,4"}, 8, "6,4"),
        ({CUDA: "5", ROCR: "4,5,6"}, 3, "5"),
        ({HIP: "-1"}, 8, "error 100"),
    ],
)
def test_a_mask_that_hsa_does_not_read_gets_a_fix_for_both(rocm, step, env, seen, devices):
    cpus = step == "hsa"
    plain, shimmed = (client(rocm, step, env, shim) for shim in (False, True))
    assert plain.values == shimmed.values == {step: str(seen + cpus)}
    assert shimmed.findings == ["mask-bypassed"]

    fixed = env | fix_of(shimmed.finding("mask-bypassed"))
    result = client(rocm, step, fixed)
    meant = 0 if "error" in devices else len(devices.split(","))
    assert (result.values, result.stderr) == ({step: str(meant + cpus)}, "")
    result = rocm.job("devices", fixed, shim=True)
    assert (result.values["devices"], result.stderr) == (devices, "")


@pytest.mark.parametrize(
    ("steps", "env"),
    [
        ("peers", {HIP: "4,6"}),
        ("peers hip", {HIP: "4,6"}),
        ("hip peers", {HIP: "4,6"}),
        ("hsa hip", {HIP: "4,6"}),
        ("hip hsa", {HIP: "4,6"}),
        (f"hsa {HIP}=5 hip", {HIP: "4,5,6"}),
        ("hsa", {}),
        ("hsa", {ROCR: "4,6"}),
        ("hsa", {ROCR: "4,6", CUDA: "4,6", ORDINAL: "4,6"}),
        ("hsa", {HIP: "0,1,2,3,4,5,6,7"}),
        ("hip", {ROCR: "4,6", ORDINAL: "4,6"}),
    ],
)
def test_a_healthy_program_keeps_its_devices_in_silence(rocm, steps, env):
    assert client(rocm, steps, env) == client(rocm, steps, env, shim=False)


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's access() comes first")
def test_a_mask_for_an_nvidia_card_is_not_meant_for_hsa(rocm):
    assert client(rocm, "hsa", machine({CUDA: "0"}, "/dev/kfd /dev/nvidiactl")).stderr == ""


@pytest.mark.slow
def test_rocminfo_gets_a_finding_for_the_mask_that_it_ignores(rocm, tmp_path):
    write_program(tmp_path / "lsmod", "#!/bin/sh\necho amdgpu\n")
    for mask, findings in ((HIP, ["mask-bypassed"]), (ROCR, [])):
        result = rocm.run(["rocminfo"], {mask: "4,6", "PATH": f"{tmp_path}:/usr/bin"}, shim=True)
        assert (result.status, result.findings) == (0, findings)
        assert result.stdout.count("Device Type:             GPU") == (8 if findings else 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "fix"),
    [
        ({HIP: "4,6"}, f"export {ROCR}=4,6 {HIP}=0,1"),
        ({}, f"list the devices that it may use in {ROCR}"),
        ({ROCR: "4"}, ""),
    ],
)
def test_inspect_names_the_variable_of_a_file_that_needs_only_hsa(env, fix):
    result = run([VISSHIM, "inspect", "--json", shutil.which("rocminfo")], env)
    findings = json.loads(result.stdout)["findings"]
    assert [one["code"] for one in findings] == ["mask-bypassed"] * bool(fix)
    assert all(one["fix"].startswith(fix) for one in findings)


def test_inspect_has_nothing_against_hip_or_its_programs(rocm):
    for path in (HIP_JOB, rocm.library):
        assert run([VISSHIM, "inspect", path], {HIP: "4,6"}).status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "without", "within", "findings"),
    [
        ({ROCR: "2,3", ORDINAL: "2,3"}, 0, 2, ["double-mask"]),
        ({ROCR: "1,2", ORDINAL: "1,2", CUDA: "1,2"}, 1, 2, ["double-mask"]),
        ({ROCR: "1,2", ORDINAL: "1,2", "VISSHIM_MODE": "warn"}, 1, 1, ["double-mask"]),
        ({ROCR: "1,2", ORDINAL: "1,2", "VISSHIM_MODE": "strict"}, 1, 0, ["double-mask"]),
        ({ROCR: "2,3", ORDINAL: "1"}, 1, 1, []),
        ({ORDINAL: "2,3", HIP: "1"}, 2, 2, []),
    ],
)
def test_opencl_gets_slurms_devices_once(env, without, within, findings):
    rocm = Hip7.from_experimental()
    assert client(rocm, "opencl", env, shim=False).values == {"opencl": str(without)}
    result = client(rocm, "opencl", env)
    assert (result.values, result.findings) == ({"opencl": str(within)}, findings)
