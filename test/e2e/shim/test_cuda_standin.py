"""The stand-in driver follows NVIDIA's mask grammar; the other tests rest on that."""

import pytest

from fakes.cuda import run_on_cuda, uuid
from support.cuda_job import SHARED

NONE = "error 100"
GRAMMAR = {
    NONE: ["", "-1", "4", ",0", "all", "NoDevFiles", '"0,1"', "[0,1]", "0,0", "0,1,2,1", "GPU-1"],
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
        result = run_on_cuda([SHARED, "devices"], {"CUDA_VISIBLE_DEVICES": mask}, gpus=4)
        assert result.values["devices"] == devices, mask


@pytest.mark.parametrize(
    "order, mask, devices",
    [(None, None, "2,0,1,3"), (None, "1,0", "0,2"), ("PCI_BUS_ID", "1,0", "1,0")],
)
def test_the_fastest_gpu_comes_first_unless_the_order_is_by_bus(order, mask, devices):
    env = {"STANDIN_CUDA_FASTEST": 2, "CUDA_DEVICE_ORDER": order, "CUDA_VISIBLE_DEVICES": mask}
    assert run_on_cuda([SHARED, "devices"], env, gpus=4).values["devices"] == devices
