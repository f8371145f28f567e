"""doctor must foretell what a program then meets, with the shim and without it."""

import socket

import pytest

from e2e.cli.doctoring import DOCTOR, Report, doctor, machine, physical, variables
from fakes.standins import STANDINS

ALLOCATION = f"VISSHIM_ALLOCATION=1;host={socket.gethostname()};job=;HIP_VISIBLE_DEVICES=4,5,6,7"
ALL = list(range(8))

# The environment, the physical devices, and the findings.
ON_HIP = [
    ("", ALL, ""),
    ("HIP=6,4", [6, 4], ""),
    ("HIP=", [], ""),
    ("HIP=0-3", [0, 1, 2, 3], "mask-spelling"),
    ("HIP=[4, 6]\r", [4, 6], "mask-spelling"),
    ("HIP=all", ALL, "mask-spelling"),
    ("ROCR=4,4,6", [4, 6], "mask-duplicate"),
    ("HIP=4,two,6", [4], "mask-invalid"),
    ("HIP=4,9,6", [4], "mask-out-of-range"),
    ("HIP=9", [], "mask-out-of-range no-device"),
    ("HIP=1 & CUDA=2,3", [1], "alias-conflict"),
    ("ROCR=2,3 & CUDA=2,3", [2, 3], "double-mask"),
    ("ROCR=3,1,2 & HIP=2,0", [2, 3], ""),
    ("TOPS=4,6", ALL, "wrong-variable"),
    ("HIP=6,4 & VISSHIM_RENUMBER=always", [6, 4], ""),
    ("HIP=0-3 & VISSHIM_MODE=strict", [], "mask-spelling"),
    ("HIP=4 & VISSHIM_MODE=strcit", [4], "bad-setting"),
    ("HIP=4,6 & VISSHIM_DEVICE=4", [4, 6], "bad-ordinal"),
    ("HIP=4,6 & VISSHIM_DEVICE=rank & LOCAL_RANK=3", [4, 6], "shared-device"),
    (f"HIP=7,4 & {ALLOCATION}", [7, 4], ""),
    (f"HIP=0,1 & {ALLOCATION}", [], "outside-allocation"),
    (ALLOCATION, [4, 5, 6, 7], "outside-allocation"),
]
# Only the runtime knows what these mean to it.
ON_REAL_HIP = [
    ("ROCR=GPU-1515151515151515", [5], ""),
    ("HIP=4, 6 & VISSHIM_MODE=warn", [4], "mask-spelling"),
    ("HIP=4, 6 & VISSHIM_MODE=off", [4], ""),
]


def devices_of(job):
    return [int(entry) for entry in job.values["devices"].split(",") if entry.isdigit()]


@pytest.mark.parametrize(("text", "devices", "codes"), ON_HIP + ON_REAL_HIP)
def test_doctor_and_the_shim_agree_on_real_hip(hip, text, devices, codes):
    env = variables(text)
    job = hip.job("devices alloc" if devices else "devices", env, shim=True)
    report = Report(hip.run(DOCTOR, env))

    assert (devices_of(job), sorted(set(job.findings))) == (devices, codes.split())
    assert (report.devices, report.codes) == (devices, codes.split())
    for finding in report["findings"]:
        assert finding["message"] in job.stderr

    without_shim = report["without_shim"] or report
    assert physical(without_shim["devices"]) == devices_of(hip.job("devices", env))


@pytest.mark.parametrize(("text", "devices", "codes"), ON_HIP)
def test_an_assumed_machine_gives_what_the_real_one_does(text, devices, codes):
    report = doctor("--assume", "AMD:8", env=variables(text))
    assert (report.devices, report.codes) == (devices, codes.split())


@pytest.mark.parametrize(
    "text", ["HIP=all", "ROCR=2,3 & CUDA=2,3", "HIP=6,4 & VISSHIM_RENUMBER=always"]
)
def test_the_report_is_the_same_with_the_shim_preloaded_into_doctor_or_its_parent(hip, text):
    plain = Report(hip.run(DOCTOR, variables(text)))
    for argv in (DOCTOR, ["env", *DOCTOR]):
        shimmed = Report(hip.run(argv, variables(text), shim=True))
        assert shimmed == plain | {"shim": {"preloaded": True, "mode": "enforce"}}
        assert shimmed.stderr == ""


@pytest.mark.parametrize(
    ("vendor", "text", "fault", "devices", "codes"),
    [
        ("enflame", "TOPS=6,4", "ignore-mask", [6, 4], "mask-ignored"),
        ("enflame", "ENFLAME=4,6", None, ALL, "wrong-variable"),
        ("ascend", "NPU=4,6", None, [4, 6], ""),
        ("ascend", "ASCEND_RT_VISIBLE_DEVICES=6,4", None, [], "mask-order"),
        ("cambricon", "MLU=4,6 & CN=5", None, [5], "alias-conflict"),
    ],
)
def test_doctor_and_the_shim_agree_on_standins(vendor, text, fault, devices, codes):
    standin = STANDINS[vendor]
    steps = " ".join(f"set:{logical} on{logical}=alloc" for logical in range(len(devices)))
    job = standin.job(f"count {steps}", variables(text), shim=True, fault=fault)
    report = doctor(env=machine(vendor, text, fault=fault), shim=True)

    assert [int(value) for key, value in job.values.items() if key.startswith("on")] == devices
    assert report.devices == devices
    assert report.codes == sorted(set(job.findings)) == codes.split()
    if not fault:
        assumed = doctor("--assume", f"{vendor}:8", env=variables(text))
        assert (assumed.devices, assumed["findings"]) == (devices, report["findings"])
