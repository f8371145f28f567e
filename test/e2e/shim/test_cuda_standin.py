"""The stand-in driver and cudart behave as NVIDIA's do; the other tests rest on that."""

import pytest

from fakes.cuda import run_on_cuda, uuid
from support.cuda_job import SHARED, STATIC
from support.masks import NONE

GRAMMAR = {
    NONE: ["", "-1", "4", ",0", "all", "NoDevFiles", '"0,1"', "[0,1]", "GPU-1"],
    "error 101": ["0,0", "0,1,2,1"],
    "2,1": ["2,1", f"{uuid(2)},GPU-11", "GPU-12,GPU-11,GPU-99,GPU-10"],
    "0,2": ["0,2,-1,1"],
    "1,2": [" 1, 2", "1 ,2", "1gpu2,2ampere"],
    "1": ["1,5,0", "+1", "01", "1 2", "1;2", "1.5", "GPU-11,2", "1,GPU-12"],
    "0": ["0-3", "0x1", "0,", "0,,1", "0,-1,0"],
    "3": ["3,two,1"],
}


@pytest.mark.parametrize("devices", GRAMMAR)
def test_the_stand_in_reads_a_mask_as_documented(devices):
    for mask in GRAMMAR[devices]:
        result = run_on_cuda([SHARED, "devices"], {"CUDA_VISIBLE_DEVICES": mask}, devices=4)
        assert result.values["devices"] == devices, mask


@pytest.mark.parametrize(
    "order, mask, devices",
    [(None, None, "2,0,1,3"), (None, "1,0", "0,2"), ("PCI_BUS_ID", "1,0", "1,0")]
    + [(typed, None, "error 101") for typed in ("", "pci_bus_id", "PCI_BUS_ID ")],
)
def test_the_fastest_gpu_comes_first_unless_the_order_is_by_bus(order, mask, devices):
    env = {"FAKE_FASTEST": 2, "CUDA_DEVICE_ORDER": order, "CUDA_VISIBLE_DEVICES": mask}
    assert run_on_cuda([SHARED, "devices"], env, devices=4).values["devices"] == devices


@pytest.mark.parametrize("job", [SHARED, STATIC], ids=["shared", "static"])
@pytest.mark.parametrize(
    ("steps", "answers"),
    [
        ("?=alloc ?=references:0 ?=cu-current", "0 1 some"),
        ("init-device:1 ?=live ?=cu-current ?=alloc", "1 none 0"),
        ("set:0 pthread [ ?=reset ] ?=live", "ok 0"),
        ("guard:1 [ ?=alloc ] ?=get ?=created guard [ ?=alloc ]", "1 1 1 0"),
        ("alloc guard:1 [ ?=alloc ] ?=get", "1 0"),
        ("guard:0 [ ] ?=created", ""),
    ],
)
def test_a_thread_gets_a_context_as_under_cudart_and_pytorch(job, steps, answers):
    lines = run_on_cuda([job, *steps.split()]).stdout.splitlines()
    assert " ".join(line[2:] for line in lines if line.startswith("?=")) == answers


def test_after_a_failure_cuinit_reads_the_mask_again():
    steps = ["first=cu-init", "setenv:CUDA_VISIBLE_DEVICES=2", "cu-init", "cu-devices"]
    result = run_on_cuda([SHARED, *steps], {"CUDA_VISIBLE_DEVICES": ""})
    assert result.values == {"first": "error 100", "cu-init": "ok", "cu-devices": "2"}
