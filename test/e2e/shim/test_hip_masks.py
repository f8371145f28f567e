"""Masks on AMD's own runtime: what the program gets without the shim, and with it."""

import pytest

from e2e.cli.doctoring import variables
from e2e.shim.scenario import Scenario, compare, scenarios
from support.harness import BUILD, HIP_JOB
from support.masks import CUDA, EVERY, HIP, INVALID, NONE, ROCR


@pytest.mark.parametrize(
    ("typed", "without", "devices", "variable"),
    [
        (" 4, 6", NONE, "4,6", "4,6"),
        ("4,6,", "4,6", "4,6", "4,6"),
        ("4,6\r", "4", "4,6", "4,6"),
        ('"4,6"', "4,6", "4,6", "4,6"),
        ("'4,6'", NONE, "4,6", "4,6"),
        ("[4, 6]", NONE, "4,6", "4,6"),
        ("4;6", NONE, "4,6", "4,6"),
        ("4 6", NONE, "4,6", "4,6"),
        ("04,+6", NONE, "4,6", "4,6"),
        ("4\N{FULLWIDTH COMMA}6", NONE, "4,6", "4,6"),
        ("0-3", NONE, "0,1,2,3", "0,1,2,3"),
        ("0-1,4", NONE, "0,1,4", "0,1,4"),
        ("all", NONE, EVERY, "unset"),
        ("ALL", NONE, EVERY, "unset"),
    ],
)
def test_a_misspelt_mask_is_repaired_for_the_runtime_and_the_program(
    hip, typed, without, devices, variable
):
    steps, env = f"getenv:{HIP} ?=devices", {HIP: typed, "VISSHIM_REFUSAL": "fail"}
    result = compare(hip, steps, env, without, devices, "mask-spelling")
    assert result.values["getenv"] == variable


@pytest.mark.parametrize(
    ("typed", "without", "devices", "findings"),
    [
        ("4,6", "4,6", "4,6", ""),
        ("6,4", "6,4", "6,4", ""),
        ("-1", NONE, NONE, ""),
        ("none", NONE, NONE, ""),
        ("void", NONE, NONE, ""),
        ("NoDevFiles", NONE, NONE, ""),
        ("4,-1,6", "4", "4", ""),
        ("4,two,6", "4", "4", "mask-invalid"),
        ("4,,6", "4", "4", "mask-invalid"),
        ("3-1", NONE, NONE, "mask-invalid"),
        ("4, 6,two", "4", "4,6", "mask-invalid"),
        ("4,9,6", "4", "4", "mask-out-of-range"),
        ("9", NONE, NONE, "mask-out-of-range"),
        pytest.param("4," * 1025, "4", INVALID, "mask-invalid", id="1025 entries"),
        pytest.param("4," + " " * 65536, "4", INVALID, "mask-invalid", id="over 64 KiB"),
    ],
)
def test_any_other_mask_is_left_as_typed(hip, typed, without, devices, findings):
    env = {HIP: typed, "VISSHIM_REFUSAL": "fail"}
    result = compare(hip, f"?=devices getenv:{HIP}", env, without, devices, findings)
    assert result.values["getenv"] == typed
    assert len(result.stderr) < 1000


@pytest.mark.parametrize(("mask", "change"), [("", ""), ("4,6", f"setenv:{HIP}=")])
def test_an_empty_mask_leaves_no_device_though_hip_5_2_reads_it_as_unset(hip, mask, change):
    without = EVERY if hip.version == "5.2" else NONE
    result = compare(hip, f"{change} ?=devices getenv:{HIP}", {HIP: mask}, without, NONE)
    assert result.values["getenv"] == ""


@pytest.mark.parametrize(
    ("text", "without", "devices", "findings"),
    [
        ("HIP=4,4,6", "4,6", "4,6", "mask-duplicate"),
        ("ROCR=4,4,6", "4", "4,6", "mask-duplicate"),
        ("CUDA=2-3", NONE, "2,3", "mask-spelling"),
        ("ROCR=2-3", NONE, "2,3", "mask-spelling"),
        ("ROCR=GPU-1616161616161616,GPU-1414141414141414", "6,4", "6,4", ""),
        ("HIP=3 & CUDA=2,3", "3", "3", ""),
        ("HIP=1 & CUDA=2,3", "1", "1", "alias-conflict"),
        ("ROCR=3,1,2 & HIP=2,0", "2,3", "2,3", ""),
        ("ROCR=0,1 & CUDA=0,1", "0,1", "0,1", ""),
        ("ROCR=2,3 & CUDA=2,3 & GPU_DEVICE_ORDINAL=2,3", NONE, "2,3", "double-mask"),
        ("ROCR=1,2 & HIP=1,2", "2", "1,2", "double-mask"),
        ("ROCR=1,0 & HIP=1,0", "0,1", "1,0", "double-mask"),
        ("HIP_VISIBLE_DEVICE=4", EVERY, EVERY, "wrong-variable"),
        ("hip_visible_devices=4", EVERY, EVERY, "wrong-variable"),
        ("MUSA=4", EVERY, EVERY, "wrong-variable"),
        ("AMD=4,6", EVERY, EVERY, "wrong-variable"),
        ("AMD=all", EVERY, EVERY, ""),
        ("AMD=4,6 & HIP=1", "1", "1", ""),
        # As in a container, the runtime cannot open the devices in SIM_REFUSED.
        ("AMD=4,6 & SIM_REFUSED=0,1,2,3,5,7", "4,6", "4,6", ""),
        ("HIP=0-1 & SIM_REFUSED=0,1", NONE, "2,3", "mask-spelling"),
        ("HIP=0 & SIM_DRIVER=broken", NONE, NONE, "no-device"),
    ],
)
def test_aliases_and_layers_give_the_devices_that_were_meant(hip, text, without, devices, findings):
    compare(hip, "?=devices", variables(text), without, devices, findings)


def test_a_range_covers_64_devices(hip):
    result = hip.job("devices set:63 worker", {HIP: "0-63"}, shim=True, gpus=64)
    assert result.values["devices"] == ",".join(map(str, range(64)))
    assert result.values["worker"] == "63"


@pytest.mark.parametrize("typed", ["4,\x1b[2J", "4,x\nvisshim[a:1] forked: y", b"4,\xff", "4,%n%s"])
def test_control_bytes_in_a_mask_stay_text(hip, typed):
    result = hip.job("devices", {HIP: typed}, shim=True)
    assert (result.values["devices"], result.findings) == ("4", ["mask-invalid"])
    assert result.stderr.isascii()
    assert result.stderr.removesuffix("\n").isprintable()


# fmt: off
@scenarios(
    Scenario("narrower", f"setenv:{HIP}=6 ?=devices", "6"),
    Scenario("misspelt", f"setenv:{HIP}=6;4 ?=devices", NONE, "6,4", "mask-spelling"),
    Scenario("wider", f"setenv:{HIP}=0,1 ?=devices", "0,1", findings="mask-widened"),
    Scenario("removed", f"unsetenv:{HIP} ?=devices", EVERY, findings="mask-widened"),
    Scenario("after an error's name", f"error-name setenv:{HIP}=6 ?=devices", "6"),
    Scenario("doubled, and corrected for the runtime only",
             f"setenv:{ROCR}=2,3 setenv:{CUDA}=2,3 ?=devices ?=getenv:{CUDA}", f"{NONE} | 2,3",
             "2,3 | 2,3", "double-mask", mask=None),
    Scenario("late for hipInit", f"init setenv:{HIP}=5 ?=count", "8", "8", "late-mask", mask=None),
    Scenario("late, then a count", f"set:1 setenv:{HIP}=2 ?=count", "2", "2", "late-mask"),
    Scenario("late, then a selection", f"set:1 setenv:{HIP}=2 ?=set:0", "ok", "ok", "late-mask"),
    Scenario("late, then a worker", f"set:1 setenv:{HIP}=2 ?=worker", "4", "6", "late-mask"),
    Scenario("late twice", f"count setenv:{HIP}=2 count setenv:{HIP}=3 ?=devices", "4,6",
             findings="late-mask"),
    Scenario("the same mask again", f"count setenv:{HIP}=4,6 ?=devices", "4,6"),
)
def test_a_mask_that_the_program_sets_holds_only_if_the_runtime_has_not_started(hip, scenario):
    scenario.check(hip)


@scenarios(
    Scenario("forked before the start", "fork [ set:1 ?=worker ] ?=devices", "4 | 4,6", "6 | 4,6"),
    Scenario("forked after it", "count fork [ ?=get ]", "0", findings="forked"),
    Scenario("the same with no call", "count fork [ getenv:PATH ] ?=count", "2"),
    Scenario("a mask of its own", f"setenv:{HIP}=5 spawn [ ?=devices ]", "5", mask="4-5"),
)
def test_a_child_reports_only_its_own_faults(hip, scenario):
    scenario.check(hip)
# fmt: on


@pytest.mark.parametrize(
    ("env", "devices", "code"),
    [
        ({HIP: "4-5"}, "4,5", "mask-spelling"),
        ({HIP: "all"}, EVERY, "mask-spelling"),
        ({ROCR: "2,3", CUDA: "2,3"}, "2,3", "double-mask"),
    ],
)
def test_a_grandchild_inherits_a_repair_and_names_the_text_as_typed(hip, env, devices, code):
    result = compare(hip, "spawn [ spawn [ ?=devices ] ]", env, NONE, devices, code)
    assert all(f'"{typed}"' in result.finding(code) for typed in env.values())


@pytest.mark.parametrize("logical", [2, 4, -1])
def test_an_index_out_of_range_fails_as_it_would_without_the_shim(hip, logical):
    steps = f"set:1 ?=set:{logical} ?=last-error ?=set:{logical} ?=alloc ?=worker"
    same = f"{INVALID} | 101 | {INVALID} | 6"
    compare(hip, steps, {HIP: "4,6"}, f"{same} | 4", f"{same} | 6", "bad-ordinal")


def test_an_error_from_the_count_is_passed_on_and_reported(hip):
    # HIP's count answers "no device" for a broken driver, so a stand-in gives the error.
    env = {"LD_PRELOAD": BUILD / "test/job/libbroken-hip.so", HIP: "4,6"}
    compare(hip, "?=count ?=count", env, "error 35 | error 35", findings="runtime-error")


def test_a_broken_driver_gives_the_runtimes_own_errors(hip):
    steps, env = "init count get set:0", {"SIM_DRIVER": "broken"}
    result = hip.job(steps, env, shim=True)
    assert result.values == hip.job(steps, env).values
    # Only 5.2's hipInit tells a broken driver from a machine without GPUs.
    assert result.findings == ["runtime-error"] * (hip.version == "5.2") + ["bad-ordinal"]


def test_a_child_without_the_shim_inherits_a_repair_too(hip):
    preload = "LD_PRELOAD=" + hip.environment()["LD_PRELOAD"]
    result = hip.run(["nice", "env", preload, HIP_JOB, "devices"], {HIP: "4-5"}, shim=True)
    assert (result.values, result.stderr) == ({"devices": "4,5"}, "")


def test_an_allocation_with_no_device_fails_and_does_not_crash(hip):
    # HIP 5.2 on its own dereferences NULL here.
    assert hip.job("alloc", {HIP: "-1"}, shim=True).values == {"alloc": NONE}
