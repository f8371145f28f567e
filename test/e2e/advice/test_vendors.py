"""Findings about one vendor's ways, each beside the nearest correct set-up."""

import pytest

from e2e.advice.faults import CUDA, HIP, ROCR
from e2e.cli import kernel_files as kernel
from e2e.cli import private_dev
from e2e.cli.doctoring import DOCTOR, Report, doctor, variables
from fakes import cuda
from support.harness import HIP_JOB, VISSHIM

SELECTOR = "ONEAPI_DEVICE_SELECTOR"
INVALID, EMPTY = ["selector-invalid"], ["selector-empty"]
# On two devices. test_sycl.py gives the same values to Intel's SYCL runtime.
SELECTORS = {
    **dict.fromkeys(["level_zero:gpu:0", "0,1", "", "level_zero", "level_zero:", ":0"], INVALID),
    **dict.fromkeys(["levelzero:0", " level_zero:1", '"level_zero:0"', "level_zero:gpus"], INVALID),
    **dict.fromkeys(["level_zero:0,level_zero:1", "!opencl:*;level_zero:*"], INVALID),
    **dict.fromkeys(["level_zero:5", "level_zero:2,3", "*:5", "level_zero:cpu"], EMPTY),
    **dict.fromkeys(["level_zero:1", "LEVEL_ZERO:GPU", "level_zero:0,5", "level_zero:0,,1;"], ()),
    **dict.fromkeys(["*:1", "!opencl:*", "level_zero:5;opencl:gpu"], ()),
}


@pytest.mark.parametrize(("value", "codes"), SELECTORS.items())
def test_a_selector_is_listed_and_judged(value, codes):
    report = doctor("--assume", "intel:2", env={SELECTOR: value})
    assert report.codes == list(codes)
    assert report["layers"][-1]["layer"] == "selector"


@pytest.mark.parametrize(
    ("machine", "text", "fix"),
    [
        ("nvidia:8", "ZE_AFFINITY_MASK=6,7", f"export {CUDA}=6,7"),
        ("amd:8", "ZE_AFFINITY_MASK=6,7", f"export {HIP}=6,7"),
        ("amd:8", "ZE_AFFINITY_MASK=6,7 & SLURM_JOB_ID=1", None),
        ("amd:8", "ZE_AFFINITY_MASK=6,7 & HIP=6,7", None),
    ],
)
def test_intels_mask_alone_is_the_wrong_variable_elsewhere(machine, text, fix):
    findings = doctor("--assume", machine, env=variables(text))["findings"]
    assert [(one["code"], one["fix"]) for one in findings] == [("wrong-variable", fix)] * bool(fix)


@pytest.mark.parametrize(
    ("nodes", "offer"), [("touch nvidiactl", f"export {HIP}=0"), ("", f"unset {CUDA}")]
)
def test_hiding_nvidias_card_need_not_hide_amds(hip, nodes, offer):
    def after(line):
        script = f"{line}\n{VISSHIM} doctor --json --vendor amd"
        return Report(private_dev.amd(hip).run(script, {CUDA: "-1"}, before=nodes))

    assert after("")["notes"][0].endswith(offer)
    assert (after(offer).devices[0], after(offer).codes) == (0, [])


def test_amds_numbers_can_be_made_those_of_rocm_smi(hip):
    """The job prints each device by its PCI bus, which is how rocm-smi counts."""
    env = {"SIM_DESCENDING": "1", HIP: "0"}
    assert hip.run([HIP_JOB, "devices"], env, gpus=3).values["devices"] == "2"

    fix = Report(hip.run(DOCTOR, env, gpus=3)).finding("device-order")["fix"]
    assert fix.startswith(f"export {ROCR}=2,1,0 ")
    assert hip.run(["sh", "-c", f"{fix}\n{HIP_JOB} devices"], env, gpus=3).values["devices"] == "0"
    for change in ({ROCR: "2,1,0"}, {HIP: "1"}, {HIP: None, ROCR: "GPU-" + "10" * 8}):
        assert Report(hip.run(DOCTOR, env | change, gpus=3)).codes == []


@pytest.mark.parametrize(
    ("buses", "visible", "offer"),
    [
        ((0x12, 0x11, 0x10), "0,1", "ask for 2,1"),
        ((0x12, 0x11, 0x10), "1", None),
        ((0x10, 0x11, 0x12), "0,1", None),
    ],
)
def test_run_compares_amds_numbers_with_no_runtime(tmp_path, buses, visible, offer):
    words = ["run", "--vendor", "amd", "--visible", visible, "--", "true"]
    result = kernel.visshim_on(tmp_path, kernel.amd(buses), words)
    assert (result.status, result.findings) == (0, ["device-order"] * bool(offer))
    assert not offer or offer in result.stderr


@pytest.mark.parametrize(
    ("models", "order", "visible", "codes"),
    [
        ("aab", None, "0", ["device-order"]),
        ("aab", "PCI_BUS_ID", "0", []),
        ("aab", None, cuda.uuid(0), []),
        # The stand-in would still put its device 2 first, so it was not asked.
        ("aaa", None, "0", []),
    ],
)
def test_run_asks_nvidias_runtime_only_about_unlike_cards(tmp_path, models, order, visible, codes):
    files = kernel.nvidia() | {
        f"sys/bus/pci/devices/0000:{0x10 + gpu:x}:00.0/device": f"0x27b{model}\n"
        for gpu, model in enumerate(models)
    }
    env = cuda.environment(devices=3) | {"FAKE_FASTEST": "2", "CUDA_DEVICE_ORDER": order}
    words = ["run", "--visible", visible, "--", "true"]
    result = kernel.visshim_on(tmp_path, files, words, env)
    assert (result.status, result.findings) == (0, codes)
