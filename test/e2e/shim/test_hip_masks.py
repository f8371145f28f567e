"""Masks on AMD's own runtime: what the program gets without the shim, and with it."""

import pytest

from support.harness import BUILD, HIP_JOB
from support.masks import CUDA, EVERY, HIP, INVALID, NONE, ROCR


def compare(hip, env, without, devices, findings, steps="devices"):
    """Runs the job both ways, and returns the run with the shim.

    `without` is one list of devices, or one for HIP 5.2 and one for 6.3 and later.
    """
    expected = without.get(hip.version, without["6.3"]) if isinstance(without, dict) else without
    assert hip.job(steps, env).values["devices"] == expected
    result = hip.job(steps, env, shim=True)
    assert (result.values["devices"], result.findings) == (devices, findings)
    assert len(result.stderr.splitlines()) == len(findings)
    return result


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
    steps = f"getenv:{HIP} devices"
    env = {HIP: typed, "VISSHIM_REFUSAL": "fail"}
    result = compare(hip, env, without, devices, ["mask-spelling"], steps)
    assert result.values["getenv"] == variable


@pytest.mark.parametrize(
    ("typed", "without", "devices", "findings"),
    [
        ("4,6", "4,6", "4,6", []),
        ("6,4", "6,4", "6,4", []),
        ("", {"5.2": EVERY, "6.3": NONE}, NONE, []),
        ("-1", NONE, NONE, []),
        ("none", NONE, NONE, []),
        ("void", NONE, NONE, []),
        ("NoDevFiles", NONE, NONE, []),
        ("4,-1,6", "4", "4", []),
        ("4,two,6", "4", "4", ["mask-invalid"]),
        ("4,,6", "4", "4", ["mask-invalid"]),
        ("3-1", NONE, NONE, ["mask-invalid"]),
        ("4, 6,two", "4", "4,6", ["mask-invalid"]),
        ("4,9,6", "4", "4", ["mask-out-of-range"]),
        pytest.param("4," * 1025, "4", INVALID, ["mask-invalid"], id="1025 entries"),
        pytest.param("4," + " " * 65536, "4", INVALID, ["mask-invalid"], id="over 64 KiB"),
    ],
)
def test_any_other_mask_is_left_as_typed(hip, typed, without, devices, findings):
    env = {HIP: typed, "VISSHIM_REFUSAL": "fail"}
    result = compare(hip, env, without, devices, findings, f"devices getenv:{HIP}")
    assert result.values["getenv"] == typed
    assert len(result.stderr) < 1000


def test_a_mask_that_names_no_device_of_the_machine_is_reported(hip):
    assert hip.job("count", {HIP: "9"}).values == {"count": NONE}
    result = hip.job("count", {HIP: "9"}, shim=True)
    assert result.values == {"count": NONE}
    assert f'{HIP}="9"' in result.finding("mask-out-of-range")


def test_a_uuid_is_passed_on_for_the_runtime_to_resolve(hip):
    compare(hip, {ROCR: "GPU-1616161616161616,GPU-1414141414141414"}, "6,4", "6,4", [])


@pytest.mark.parametrize(
    ("env", "without", "devices", "findings"),
    [
        ({HIP: "4,4,6"}, "4,6", "4,6", ["mask-duplicate"]),
        ({ROCR: "4,4,6"}, "4", "4,6", ["mask-duplicate"]),
        ({CUDA: "2-3"}, NONE, "2,3", ["mask-spelling"]),
        ({ROCR: "2-3"}, NONE, "2,3", ["mask-spelling"]),
        ({HIP: "3", CUDA: "2,3"}, "3", "3", []),
        ({HIP: "1", CUDA: "2,3"}, "1", "1", ["alias-conflict"]),
        ({ROCR: "3,1,2", HIP: "2,0"}, "2,3", "2,3", []),
        ({ROCR: "0,1", CUDA: "0,1"}, "0,1", "0,1", []),
        ({ROCR: "2,3", CUDA: "2,3", "GPU_DEVICE_ORDINAL": "2,3"}, NONE, "2,3", ["double-mask"]),
        ({ROCR: "1,2", HIP: "1,2"}, "2", "1,2", ["double-mask"]),
        ({ROCR: "1,0", HIP: "1,0"}, "0,1", "1,0", ["double-mask"]),
        ({"AMD_VISIBLE_DEVICES": "4,6"}, EVERY, EVERY, ["wrong-variable"]),
        ({"AMD_VISIBLE_DEVICES": "all"}, EVERY, EVERY, []),
        ({"AMD_VISIBLE_DEVICES": "4,6", HIP: "1"}, "1", "1", []),
    ],
    ids=str,
)
def test_aliases_and_layers_give_the_devices_that_were_meant(hip, env, without, devices, findings):
    compare(hip, env, without, devices, findings)


def test_a_container_variable_with_host_numbers_is_no_fault_where_the_count_agrees(hip):
    container = {"SIM_REFUSED": "0,1,2,3,5,7", "AMD_VISIBLE_DEVICES": "4,6"}
    compare(hip, container, "4,6", "4,6", [])


def test_indices_count_only_the_devices_that_a_container_can_open(hip):
    compare(hip, {"SIM_REFUSED": "0,1", HIP: "0-1"}, NONE, "2,3", ["mask-spelling"])


def test_a_range_covers_64_devices(hip):
    result = hip.job("devices set:63 worker", {HIP: "0-63"}, shim=True, gpus=64)
    assert result.values["devices"] == ",".join(map(str, range(64)))
    assert result.values["worker"] == "63"


@pytest.mark.parametrize(
    ("env", "steps", "code", "words"),
    [
        ({HIP: "0-3"}, "count", "mask-spelling", [f'{HIP}="0-3"', f"export {HIP}=0,1,2,3"]),
        ({HIP: "4,4,6"}, "count", "mask-duplicate", [f'{HIP}="4,4,6"', f"export {HIP}=4,6"]),
        ({HIP: "4,two,6"}, "count", "mask-invalid", [f'{HIP}="4,two,6"', '"two"']),
        ({HIP: "4,9,6"}, "count", "mask-out-of-range", [f'{HIP}="4,9,6"', "container"]),
        ({HIP: "1", CUDA: "2"}, "count", "alias-conflict", [f'{HIP}="1"', f'{CUDA}="2"']),
        ({ROCR: "2,3", CUDA: "2,3"}, "count", "double-mask", [ROCR, f"{CUDA}=0,1"]),
        ({"HIP_VISIBLE_DEVICE": "4"}, "count", "wrong-variable", [f"export {HIP}=4"]),
        ({"hip_visible_devices": "4"}, "count", "wrong-variable", [f"export {HIP}=4"]),
        ({"MUSA_VISIBLE_DEVICES": "4"}, "count", "wrong-variable", ["MUSA_", f"export {HIP}=4"]),
        ({HIP: "4,6"}, f"setenv:{HIP}=0 count", "mask-widened", [f'{HIP}="0"', "4,6"]),
        ({}, f"init setenv:{HIP}=5 count", "late-mask", [f'{HIP}="5"', "hip-job", "hipInit"]),
        ({HIP: "4,6"}, "set:4", "bad-ordinal", ["hipSetDevice(4)", "physical 4 is device 0 here"]),
        ({}, "count fork [ get ]", "forked", ["hipGetDevice"]),
        ({HIP: "0", "SIM_DRIVER": "broken"}, "count", "no-device", [f'{HIP}="0"']),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_finding_speaks_in_the_users_own_values(hip, env, steps, code, words):
    result = hip.job(steps, env, shim=True)
    assert result.findings == [code]
    assert [word for word in words if word not in result.finding(code)] == []


@pytest.mark.parametrize("typed", ["4,\x1b[2J", "4,x\nvisshim[a:1] forked: y", b"4,\xff", "4,%n%s"])
def test_control_bytes_in_a_mask_stay_text(hip, typed):
    result = hip.job("devices", {HIP: typed}, shim=True)
    assert (result.values["devices"], result.findings) == ("4", ["mask-invalid"])
    assert result.stderr.isascii()
    assert result.stderr.removesuffix("\n").isprintable()


@pytest.mark.parametrize(
    ("change", "without", "devices", "findings"),
    [
        (f"setenv:{HIP}=6", "6", "6", []),
        (f"setenv:{HIP}=6;4", NONE, "6,4", ["mask-spelling"]),
        (f"setenv:{HIP}=", {"5.2": EVERY, "6.3": NONE}, NONE, []),
        (f"setenv:{HIP}=0,1", "0,1", "0,1", ["mask-widened"]),
        (f"unsetenv:{HIP}", EVERY, EVERY, ["mask-widened"]),
        (f"error-name setenv:{HIP}=6", "6", "6", []),
    ],
)
def test_a_mask_set_before_the_runtime_starts_is_obeyed(hip, change, without, devices, findings):
    compare(hip, {HIP: "4,6"}, without, devices, findings, f"{change} devices")


def test_what_is_planned_for_the_runtime_is_not_written_to_the_environment(hip):
    steps = f"setenv:{ROCR}=2,3 setenv:{CUDA}=2,3 devices getenv:{CUDA}"
    assert compare(hip, {}, NONE, "2,3", ["double-mask"], steps).values["getenv"] == "2,3"


@pytest.mark.parametrize("next_call", ["count", "set:0", "worker"])
def test_a_late_mask_is_reported_at_the_next_count_selection_or_bind(hip, next_call):
    result = hip.job(f"set:1 setenv:{HIP}=2 {next_call}", {HIP: "4,6"}, shim=True)
    assert result.findings == ["late-mask"]


def test_a_late_mask_changes_nothing_and_is_reported_once(hip):
    steps = f"count setenv:{HIP}=2 count setenv:{HIP}=3 devices"
    compare(hip, {HIP: "4,6"}, "4,6", "4,6", ["late-mask"], steps)


def test_writing_the_same_mask_again_is_not_late(hip):
    compare(hip, {HIP: "4,6"}, "4,6", "4,6", [], f"count setenv:{HIP}=4,6 devices")


@pytest.mark.parametrize("logical", [2, 4, -1])
def test_an_index_out_of_range_fails_as_it_would_without_the_shim(hip, logical):
    steps = f"set:1 bad=set:{logical} last-error again=set:{logical} alloc worker"
    expected = {"set": "ok", "bad": INVALID, "last-error": "101", "again": INVALID, "alloc": "6"}
    assert hip.job(steps, {HIP: "4,6"}).values == {**expected, "worker": "4"}
    result = hip.job(steps, {HIP: "4,6"}, shim=True)
    assert (result.values, result.findings) == ({**expected, "worker": "6"}, ["bad-ordinal"])


def test_a_broken_driver_gives_the_runtimes_own_errors(hip):
    steps, env = "init count get set:0", {"SIM_DRIVER": "broken"}
    result = hip.job(steps, env, shim=True)
    assert result.values == hip.job(steps, env).values
    # Only 5.2's hipInit tells a broken driver from a machine without GPUs.
    assert result.findings == ["runtime-error"] * (hip.version == "5.2") + ["bad-ordinal"]


def test_an_error_from_the_count_is_passed_on_and_reported(hip):
    # HIP's count answers "no device" for a broken driver, so a stand-in gives the error.
    env = {"LD_PRELOAD": BUILD / "test/job/libbroken-hip.so", HIP: "4,6"}
    assert hip.job("count", env).values == {"count": "error 35"}
    result = hip.job("count again=count", env, shim=True)
    assert result.values == {"count": "error 35", "again": "error 35"}
    assert result.findings == ["runtime-error"]
    assert "35" in result.finding("runtime-error")


def test_a_child_forked_before_the_runtime_started_is_healthy(hip):
    result = hip.job("fork [ set:1 worker ] devices", {HIP: "4,6"}, shim=True)
    assert (result.values, result.stderr) == ({"set": "ok", "worker": "6", "devices": "4,6"}, "")


def test_a_child_that_never_calls_the_runtime_is_not_reported_as_forked(hip):
    assert hip.job("count fork [ getenv:PATH ] count", shim=True).stderr == ""


@pytest.mark.parametrize(
    ("env", "devices", "code", "typed"),
    [
        ({HIP: "4-5"}, "4,5", "mask-spelling", '"4-5"'),
        ({HIP: "all"}, EVERY, "mask-spelling", '"all"'),
        ({ROCR: "2,3", CUDA: "2,3"}, "2,3", "double-mask", '"2,3"'),
    ],
)
def test_a_grandchild_inherits_a_repair_and_names_it(hip, env, devices, code, typed):
    result = compare(hip, env, NONE, devices, [code], "spawn [ spawn [ devices ] ]")
    assert typed in result.finding(code)


def test_a_child_without_the_shim_inherits_a_repair_too(hip):
    preload = "LD_PRELOAD=" + hip.environment()["LD_PRELOAD"]
    result = hip.run(["nice", "env", preload, HIP_JOB, "devices"], {HIP: "4-5"}, shim=True)
    assert (result.values, result.stderr) == ({"devices": "4,5"}, "")


def test_a_child_with_a_mask_of_its_own_is_not_told_of_its_parents_repair(hip):
    compare(hip, {HIP: "4-5"}, "5", "5", [], f"setenv:{HIP}=5 spawn [ devices ]")


def test_an_allocation_with_no_device_fails_and_does_not_crash(hip):
    # HIP 5.2 on its own dereferences NULL here.
    assert hip.job("alloc", {HIP: "-1"}, shim=True).values == {"alloc": NONE}
