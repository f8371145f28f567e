"""hipSetValidDevices moves a thread, unless that thread has called hipSetDevice."""

import pytest

from e2e.shim.scenario import compare
from support.hip7 import Hip7

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("renumber", ["auto", "always"])
@pytest.mark.parametrize(
    ("worker", "landing"),
    [
        ("prefer:2", "7"),
        ("get prefer:2", "7"),
        ("alloc prefer:0", "4"),
        ("get prefer:0 prefer:2", "7"),
        ("get set:0 prefer:2", "4"),
        ("get prefer:0 set:0 prefer:2", "4"),
    ],
)
def test_a_preference_holds_after_the_shim_has_bound_the_thread(worker, landing, renumber):
    env = {"HIP_VISIBLE_DEVICES": "4,6,7", "VISSHIM_RENUMBER": renumber}
    compare(Hip7.from_experimental(), f"set:1 pthread [ {worker} ?=alloc ]", env, landing)
