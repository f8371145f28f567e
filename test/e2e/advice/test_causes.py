"""Faults whose cause lies outside the mask's text, each beside the nearest correct program."""

import pytest

from e2e.advice.faults import CUDA, HIP, ROCR
from e2e.cli.doctoring import DOCTOR, Report, doctor, variables
from fakes import cuda
from fakes.standins import STANDINS, without_hardware
from support.harness import HIP_JOB, VISSHIM, run

TOPS = STANDINS["enflame"]


def on_cuda(text, shim=True, **switches):
    job = STANDINS["iluvatar"].command("devices", cuda.LIBCUDART[13])
    return cuda.run_on_cuda(job, variables(text), shim, **switches)


@pytest.mark.parametrize(
    ("count", "mask", "fix"),
    [
        (4, "0,1,3,4", f"export {TOPS.variable}=0,1,2,3"),
        (1, "1", f"export {TOPS.variable}=0  #"),
        (8, "4,9", f"export {TOPS.variable}=4"),
        (8, "9", "visshim doctor  #"),
        (8, "4,9,6", "visshim doctor  #"),
    ],
)
def test_the_shim_names_devices_only_if_every_possible_count_agrees(count, mask, fix):
    result = TOPS.job("count", {TOPS.variable: mask}, shim=True, devices=count)
    assert result.findings == ["mask-out-of-range"]
    assert f"; {fix}" in result.stderr


@pytest.mark.parametrize(
    ("mask", "codes"),
    [
        ("9", ["mask-out-of-range"]),
        ("first", ["mask-invalid"]),
        ("-1", ["bad-ordinal"]),
        ("4", []),
    ],
)
def test_a_call_that_fails_for_a_wrong_mask_gets_no_second_finding(mask, codes):
    without, shimmed = (TOPS.job("set:0", {TOPS.variable: mask}, shim=on) for on in (False, True))
    assert shimmed.findings == codes
    assert shimmed.values == without.values


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"CUDA={cuda.uuid(3)[:6]},1", "cannot be mixed"),
        (f"CUDA={cuda.uuid(3)[4:]}", f"export {CUDA}={cuda.uuid(3)}"),
    ],
)
def test_a_uuid_that_the_driver_drops_gets_its_own_cause(text, words):
    assert words in on_cuda(text).finding("mask-out-of-range")


def test_a_uuid_without_its_prefix_is_cured_on_every_release_of_hip(hip):
    fix = Report(hip.run(DOCTOR, {HIP: "16" * 8})).finding("mask-invalid")["fix"]
    assert hip.run(["sh", "-c", f"{fix}\n{HIP_JOB} devices"]).values["devices"] == "6"


@pytest.mark.parametrize("order", ["pci_bus_id", "", "PCI_BUS_ID "])
def test_a_device_order_that_stops_the_driver_is_repaired(order):
    text = f"CUDA=4,6 & CUDA_DEVICE_ORDER={order}"
    assert on_cuda(text, shim=False).values["devices"].startswith("error")
    result = on_cuda(text)
    assert (result.values["devices"], result.findings) == ("4,6", ["order-invalid"])


def test_a_device_order_that_cannot_be_repaired_is_not_blamed_on_the_driver():
    assert on_cuda("CUDA_DEVICE_ORDER=bus").findings == ["order-invalid"]
    assert on_cuda("CUDA_DEVICE_ORDER=PCI_BUS_ID").stderr == ""
    env = cuda.environment() | {"CUDA_DEVICE_ORDER": "bus"}
    assert doctor("--vendor", "nvidia", env=env).codes == ["order-invalid"]


def test_an_alias_that_a_rank_set_in_vain_is_the_one_to_keep(hip):
    result = hip.job(f"setenv:{CUDA}=3 count", {HIP: "2,3,4,5"}, shim=True)
    assert result.finding("alias-conflict").endswith(f"; unset {HIP}")


@pytest.mark.parametrize("text", ["ROCR=4,5 & HIP=4,5 & CUDA=0", "HIP=0-1 & CUDA=0"])
def test_the_fix_of_another_fault_keeps_the_alias_that_was_meant(text):
    report = doctor("--assume", "amd:8", env=variables(text))
    assert [finding["fix"] for finding in report["findings"]] == [f"unset {HIP}"] * 2


def test_leaving_the_allocation_through_another_alias_is_one_finding(hip):
    launch = [VISSHIM, "run", "--visible", "4,6", "--", HIP_JOB, f"setenv:{HIP}=2", "count"]
    assert hip.run(launch).findings == ["outside-allocation"]


def test_a_broken_driver_is_not_blamed_on_the_mask(hip):
    result = hip.run([VISSHIM, "list"], {HIP: "4,6", "SIM_DRIVER": "broken"})
    assert (result.status, result.findings) == (2, ["no-device"])
    assert "driver" in result.finding("no-device")


@without_hardware
def test_a_container_without_its_devices_is_told_how_to_get_them():
    result = cuda.run_on_cuda([VISSHIM, "doctor", "--vendor", "nvidia"], {CUDA: "2"}, devices=0)
    assert result.stdout.startswith("A program would see no device, because none was passed in")
    assert "--gpus all" in result.stdout and "broken" not in result.stdout


@pytest.mark.parametrize(("name", "value"), [(CUDA, "-1"), (HIP, ""), (ROCR, "NoDevFiles")])
def test_doctor_says_why_a_deliberate_mask_leaves_no_device(name, value):
    report = doctor("--assume", "amd:8", env={name: value})
    assert report.codes == []
    assert f'{name}="{value}" hides every device' in report["notes"][0]


@pytest.mark.parametrize(("mask", "codes"), [(None, ["shared-device"]), ("0", [])])
def test_ranks_share_a_lone_device_unless_a_launcher_has_masked_it(mask, codes):
    env = {"VISSHIM_DEVICE": "rank", "LOCAL_RANK": "1", TOPS.variable: mask}
    assert TOPS.job("alloc", env, shim=True, devices=1).findings == codes


def test_a_range_set_by_the_program_is_said_to_stay_as_typed():
    result = TOPS.job(f"setenv:{TOPS.variable}=0-3 count", shim=True)
    assert "still sees the text as typed" in result.finding("mask-spelling")


def test_a_refused_0_is_taken_to_mean_the_innermost_run_s_first_device():
    runs = [[VISSHIM, "run", "--vendor=enflame", f"--visible={one}"] for one in ("1,2,3", "2,3")]
    job = TOPS.command(f"setenv:{TOPS.variable}=0 count")
    result = run([*runs[0], *runs[1], *job], TOPS.environment())
    assert result.status == 123
    assert f"export {TOPS.variable}=2 " in result.stderr


def test_a_counted_mask_is_not_blamed_for_a_missing_uuid():
    job = STANDINS["iluvatar"].command(f"setenv:{CUDA}=0 count", cuda.LIBCUDART[13])
    result = cuda.run_on_cuda([VISSHIM, "run", *job], variables("CUDA=GPU-dead"), False)
    assert "does not find GPU-dead" in result.finding("mask-out-of-range")
