"""Masks on Intel's real runtime, without the shim and with it."""

import json
import shlex
import socket
from pathlib import Path

import pytest

from e2e.api import evaluate
from e2e.cli.doctoring import variables
from e2e.launchers.jobs import visshim_run
from fakes.standins import STANDINS
from support.harness import VISSHIM, run
from support.level_zero import CL_JOB, DRIVER, INTEL_NODES, ZE_JOB, LevelZero

MASK = "ZE_AFFINITY_MASK"
CARDS, TILED = LevelZero(), LevelZero(tiled=True)
ALL, DIES, REFUSED = "0,1,2,3", None, "exit 123"
RECORD = f"1;host={socket.gethostname()};job=;"


def unshimmed(runtime, env, arguments=()):
    result = runtime.run([ZE_JOB, *arguments], env)
    return result.values["devices"] if result.status >= 0 else DIES


def outcome(result):
    devices = result.values["devices"] if result.status == 0 else f"exit {result.status}"
    return devices, " ".join(result.findings)


def fix_of(result):
    return dict([shlex.split(result.stderr.split("; export ")[1])[0].split("=", 1)])


@pytest.mark.parametrize(
    ("mask", "without", "devices", "codes"),
    [
        (None, ALL, ALL, ""),
        ("", ALL, ALL, ""),
        ("default", ALL, ALL, ""),
        ("1,3", "1,3", "1,3", ""),
        ("-1", "", "", ""),
        ("0,1,2,3,4,5", ALL, ALL, ""),
        ("none", DIES, "", "mask-spelling"),
        ("all", DIES, ALL, "mask-spelling"),
        ('"1,3"', DIES, "1,3", "mask-spelling"),
        ('""', DIES, ALL, "mask-spelling"),
        ("0-2", "0", "0,1,2", "mask-spelling"),
        ("1,,2", DIES, "1,2", "mask-invalid"),
        ("GPU-1212", DIES, "", "mask-invalid"),
        ("1,-1,2", "1,2", "1,2", "mask-invalid"),
        ("0x2", "2", "2", "mask-invalid"),
        ("1,9,2", "1,2", "1,2", "mask-out-of-range"),
        ("9", "", "", "mask-out-of-range"),
        ("3,1", "1,3", "1,3", "order-ignored"),
        ("1.1,2", "2", "2", "tile-dropped"),
    ],
)
def test_no_mask_crashes_a_program_and_one_that_works_keeps_its_devices(
    mask, without, devices, codes
):
    assert unshimmed(CARDS, {MASK: mask}) == without
    result = CARDS.job({MASK: mask}, shim=True)
    assert outcome(result) == (devices, codes)
    assert codes or result.stderr == ""


def test_a_mask_that_the_program_sets_is_repaired_too():
    assert unshimmed(CARDS, {}, [f"{MASK}=[2]"]) is DIES
    assert outcome(CARDS.job({}, True, [f"{MASK}=[2]"])) == ("2", "mask-spelling")


@pytest.mark.parametrize(
    ("mask", "tiles"), [("1.1", "0"), ("1.0,1.1", "2"), ("0.1,2", "0,2"), ("1.0.0", "0")]
)
def test_tiles_are_kept_in_silence(mask, tiles):
    plain, shimmed = (TILED.job({MASK: mask}, shim) for shim in (False, True))
    assert (shimmed, plain.values["tiles"]) == (plain, tiles)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"{MASK}=3,1", "order-ignored"),
        (f"{MASK}=1.1 & ZE_FLAT_DEVICE_HIERARCHY=FLAT", "tile-dropped"),
        (f"{MASK}=2,3 & ONEAPI_DEVICE_SELECTOR=level_zero:3;opencl:*", "double-mask"),
    ],
)
def test_the_fix_ends_the_finding_and_keeps_the_devices(text, code):
    faulty = TILED.job(variables(text), shim=True)
    fixed = TILED.job(variables(text) | fix_of(faulty), shim=True)
    assert (faulty.findings, fixed.stderr, fixed.values) == ([code], "", faulty.values)


@pytest.mark.parametrize(
    ("mask", "rank", "devices", "codes"),
    [
        ("1,3", 1, "3", ""),
        ("1,3", 2, "1", "shared-device"),
        ("1.0,1.1,2.0", 1, "1", ""),
        (None, 2, "2", ""),
        (None, 5, "1", "shared-device"),
    ],
)
def test_a_rank_sees_its_own_device_alone(mask, rank, devices, codes):
    argv = [*visshim_run("--device", "rank"), "env", ZE_JOB]
    result = TILED.run(argv, {MASK: mask, "LOCAL_RANK": rank})
    assert outcome(result) == (devices, codes)
    assert result.values["tiles"] == ("0" if mask and "." in mask else "2")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("visible", "change", "devices", "codes"),
    [
        ("", [], "", ""),
        ("3,1", [], "1,3", "order-ignored"),
        ("1", [f"{MASK}=1.1"], "1", ""),
        ("1.0", [f"{MASK}=1"], REFUSED, "outside-allocation"),
    ],
)
def test_an_allocation_of_tiles_holds(visible, change, devices, codes):
    result = TILED.run([*visshim_run("--visible", visible), "env", *change, ZE_JOB])
    assert outcome(result) == (devices, codes)


SLOW_DRIVERS = ["level_zero-22.43", "opencl-newest", "level_zero-newest", "level_zero-26.31"]


@pytest.fixture(
    scope="module",
    params=["opencl-22.43", *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_DRIVERS)],
)
def driver(request):
    """A release of one of Intel's drivers, and the program that lists its devices."""
    interface, release = request.param.split("-")
    runtime = CARDS if release == "22.43" else LevelZero.newest(tables_only=release == "26.31")
    return runtime, CL_JOB if interface == "opencl" else ZE_JOB


@pytest.mark.parametrize(
    ("options", "change", "without", "devices", "codes"),
    [
        ("--visible 2,3", [], "2,3", "2,3", ""),
        ("--visible 2,3", [f"{MASK}=3"], "3", "3", ""),
        ("--visible 2,3 --relative", [f"{MASK}=0"], "0", "2", ""),
        ("--visible 2,3", [MASK], ALL, "2,3", "outside-allocation"),
        ("--visible 2,3", [f"{MASK}="], ALL, "2,3", "outside-allocation"),
        ("--visible 2,3", [f"{MASK}=[3]"], DIES, "3", "mask-spelling"),
        ("--visible 2,3 --device rank", [], "2,3", "3", ""),
        ("--visible 1,2", [f"{MASK}=0"], "0", REFUSED, "outside-allocation"),
        ("--visible 1,2 --refusal fail", [f"{MASK}=0"], "0", "", "outside-allocation"),
        ("--visible 1,2", [f"{MASK}=1,2,3"], "1,2,3", "1,2", "outside-allocation"),
    ],
)
def test_a_job_stays_in_its_allocation(driver, options, change, without, devices, codes):
    runtime, job = driver
    plain = runtime.run([job, *change], {MASK: options.split()[1]})
    assert (outcome(plain)[0] if plain.status >= 0 else DIES) == without
    result = runtime.run([*visshim_run(*options.split()), job, *change], {"LOCAL_RANK": 1})
    assert outcome(result) == (devices, codes)


def test_a_record_from_before_intel_was_known_limits_nothing_there():
    env = variables(f"CUDA=2,3 & {MASK}=0,1 & VISSHIM_ALLOCATION={RECORD}CUDA_VISIBLE_DEVICES=2,3")
    for argv in ([ZE_JOB], [*visshim_run(), ZE_JOB]):
        assert outcome(CARDS.run(argv, env, shim=True)) == ("0,1", "")


def test_slurms_variable_is_no_fault_on_another_vendors_node():
    env = variables(f"CUDA=3,2 & {MASK}=3,2")
    plain, shimmed = (LevelZero(gpus=0).job(env, shim) for shim in (False, True))
    assert (shimmed, plain.values["devices"]) == (plain, "")

    other, job = STANDINS["enflame"], {MASK: "2", "SLURM_JOB_ID": "7"}
    assert run(other.command("devices"), other.environment() | job, True).stderr == ""


def test_list_describes_each_gpu():
    listed = CARDS.run([VISSHIM, "list", "--json"], {MASK: "2"})
    [device] = json.loads(listed.stdout)["devices"]
    assert (device["physical"], device["pci_address"]) == (2, "0000:12:00.0")
    assert "Iris" in device["name"]


def test_python_has_a_platform_and_leaves_the_environment_as_it_was():
    code = f"""
        from visshim import current_platform as chosen
        chosen.set_device(1)
        worker = {{}}
        chosen.update_env_vars_for_visible_devices(worker, [])
        libc = CDLL(None)
        libc.getenv.restype = c_char_p
        [chosen.device_type, chosen.device_count(), worker, libc.getenv(b"{MASK}").decode()]
    """
    flags = [f"RAY_EXPERIMENTAL_NOSET_{name}" for name in (MASK, "ONEAPI_DEVICE_SELECTOR")]
    worker = {MASK: "-1"} | dict.fromkeys(flags, "1")
    env = CARDS.environment() | {MASK: "[1,3]"}
    assert evaluate(code, env, nodes=INTEL_NODES) == ["xpu", 2, worker, "[1,3]"]


@pytest.mark.slow
@pytest.mark.parametrize("change", [f"{MASK}=0", MASK])
def test_a_driver_that_is_not_recognised_cannot_leave_the_allocation(tmp_path, change):
    (driver,) = Path("/usr/lib").glob(f"*/{DRIVER}")
    copy = tmp_path / "libze_other.so"
    copy.write_bytes(driver.read_bytes().replace(DRIVER.encode(), DRIVER.upper().encode()))
    job = ["env", f"ZE_ENABLE_ALT_DRIVERS={copy}", ZE_JOB, change]
    result = CARDS.run([*visshim_run("--visible", "2,3"), *job])
    assert outcome(result) == (REFUSED, "outside-allocation")
