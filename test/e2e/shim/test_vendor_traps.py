"""The mistakes that people make most, which a runtime accepts in silence or fails obscurely."""

import pytest

from e2e.launchers.jobs import visshim_run
from e2e.shim.scenario import compare
from fakes.standins import INTERFACES, STANDINS, THUNKED
from support.harness import run

ASCEND = STANDINS["ascend"]


@pytest.mark.parametrize(
    ("vendor", "wrong"),
    [
        ("enflame", "ENFLAME_VISIBLE_DEVICES"),
        ("ascend", "ASCEND_VISIBLE_DEVICES"),
        ("cambricon", "CAMBRICON_VISIBLE_DEVICES"),
        ("hygon", "DCU_VISIBLE_DEVICES"),
        ("iluvatar", "IX_VISIBLE_DEVICES"),
        ("kunlunxin", "CXPU_VISIBLE_DEVICES"),
        ("metax", "METAX_VISIBLE_DEVICES"),
        ("mthreads", "MTHREADS_VISIBLE_DEVICES"),
        ("sunrise", "tang_visible_devices"),
        ("thead", "NVIDIA_VISIBLE_DEVICES"),
        ("tsingmicro", "TSINGMICRO_VISIBLE_DEVICES"),
        *[
            (vendor, "CUDA_VISIBLE_DEVICES")
            for vendor, runtime in STANDINS.items()
            if runtime.variable != "CUDA_VISIBLE_DEVICES" and vendor != "metax"
        ],
    ],
)
def test_a_mask_in_a_variable_that_the_runtime_does_not_read_is_named_and_not_obeyed(vendor, wrong):
    runtime = STANDINS[vendor]
    result = compare(runtime, "?=count", {wrong: "4,6"}, "8", findings="wrong-variable")
    assert f"export {runtime.variable}=4,6" in result.finding("wrong-variable")


@pytest.mark.parametrize("typed", ["4,6", "all", "void"])
def test_a_container_runtimes_variable_that_did_its_job_is_no_mistake(typed):
    result = ASCEND.job("count", {"ASCEND_VISIBLE_DEVICES": typed}, shim=True, devices=2)
    assert (result.values, result.stderr) == ({"count": "2"}, "")


def test_ascend_device_id_given_a_list_hides_nothing_and_is_reported():
    env = {"ASCEND_DEVICE_ID": "4,6"}
    compare(ASCEND, "?=count set:0 ?=alloc", env, "8 | 0", findings="bad-setting")


def test_ascend_device_id_given_a_physical_number_fails_and_names_the_logical_one():
    result = ASCEND.job("alloc", {ASCEND.variable: "4,6", "ASCEND_DEVICE_ID": "6"}, shim=True)
    assert result.values == {"alloc": "error 107001"}
    assert "physical 6 is device 1" in result.finding("bad-ordinal")


@pytest.mark.parametrize("runtime", INTERFACES.values(), ids=INTERFACES)
@pytest.mark.parametrize("fault", [None, "ignore-mask"])
def test_selecting_a_physical_number_fails_and_names_the_logical_one(runtime, fault):
    env, failure = {runtime.variable: "4,6"}, f"error {runtime.invalid_device}"
    assert runtime.job("set:4", env, fault=fault).values["set"] == ("ok" if fault else failure)
    result = runtime.job("set:4", env, shim=True, fault=fault)
    assert result.values == {"set": failure}
    assert "physical 4 is device 0" in result.finding("bad-ordinal")


@pytest.mark.parametrize("runtime", STANDINS.values(), ids=STANDINS)
def test_a_mask_exported_after_the_first_call_is_reported_and_not_obeyed(runtime):
    steps = f"count setenv:{runtime.variable}=4,6 set:1 ?=alloc"
    result = compare(runtime, steps, {}, "1", findings="late-mask")
    assert runtime.function("count") in result.finding("late-mask")


@pytest.mark.parametrize("runtime", STANDINS.values(), ids=STANDINS)
def test_asking_for_an_errors_text_or_a_model_does_not_make_a_mask_late(runtime):
    compare(runtime, f"error-name:0 setenv:{runtime.variable}=4,6 ?=count", {}, "2")


@pytest.mark.parametrize(
    ("change", "status", "devices", "codes"),
    [
        ("setenv:{}=6", 0, "6", []),
        ("setenv:{}=0", 123, None, ["outside-allocation"]),
        ("unsetenv:{}", 0, "4,5,6", ["mask-ignored"]),
    ],
)
def test_a_mask_that_an_unknown_library_reads_stays_in_the_allocation(
    change, status, devices, codes
):
    job = THUNKED.command(f"{change.format(THUNKED.variable)} devices")
    options = visshim_run("--vendor", "iluvatar", "--visible", "4,5,6")
    result = run([*options, *job], THUNKED.environment())
    assert (result.status, result.values.get("devices")) == (status, devices)
    assert result.findings == codes


def test_a_mask_that_an_unknown_library_reads_is_not_said_to_be_corrected():
    job = THUNKED.command(f"setenv:{THUNKED.variable}=4-5 devices")
    result = run(job, THUNKED.environment(), shim=True)
    assert "cannot correct" in result.finding("mask-spelling")
