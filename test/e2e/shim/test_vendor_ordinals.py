"""Functions that no installed header describes answer alike, whoever applies the mask."""

import pytest

from e2e.shim.scenario import ALWAYS, compare
from fakes.standins import STANDINS

DEVICE_1 = 1 << 32 | 1  # A location, as it fills a register: its type, then its ordinal.
MODEL = "call:rtSetDeviceIdByGeModelIdx(7,1)"


@pytest.mark.parametrize(
    ("vendor", "steps", "answer"),
    [
        ("ascend", "?=call:rtDeviceGetHostAtomicCapabilities(&,0,0,1)", "6"),
        ("ascend", f"{MODEL} ?=call:standin_model_device(&)", "6"),
        ("ascend", f"{MODEL} ?=call:rtGetDeviceIdByGeModelIdx(7,&)", "1"),
        ("cambricon", "?=call:cnrtDeviceGetDefaultMemPool(@,1)", "6"),
        ("thead", f"?=call:hggcMemAdvise(&,4,1,{DEVICE_1})", "6"),
    ],
)
def test_an_ordinal_means_the_same_device_when_visshim_renumbers(vendor, steps, answer):
    standin = STANDINS[vendor]
    compare(standin, steps, {standin.variable: "4,6"} | ALWAYS, answer)
