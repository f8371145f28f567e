"""Threads on every interface of every vendor that has a stand-in."""

import pytest

from e2e.shim.scenario import ON_DEVICE_1, compare
from fakes.standins import INTERFACES, STANDINS

every_interface = pytest.mark.parametrize("runtime", INTERFACES.values(), ids=INTERFACES)


def unbound(runtime, first_device):
    """Where a thread that selects nothing allocates, by the runtime's own rule."""
    return "error 107002" if runtime.vendor == "ascend" else first_device


@every_interface
def test_a_worker_lands_on_the_device_that_main_selected(runtime):
    steps, env = "set:1 pthread [ get worker=alloc ]", {runtime.variable: "4,6"}
    assert runtime.job(steps, env).values["worker"] == unbound(runtime, "4")
    result = runtime.job(steps, env, shim=True)
    assert (result.values, result.stderr) == ({"set": "ok", "get": "1", "worker": "6"}, "")


@every_interface
def test_a_worker_stays_inside_a_mask_that_the_runtime_ignores(runtime):
    steps, env = "set:1 pthread [ worker=alloc get ]", {runtime.variable: "4,6"}
    assert runtime.job(steps, env, fault="ignore-mask").values["worker"] == unbound(runtime, "0")
    result = runtime.job(steps, env, shim=True, fault="ignore-mask")
    assert result.values == {"set": "ok", "worker": "6", "get": "1"}


@every_interface
def test_a_threads_own_selection_wins(runtime):
    steps = "set:1 pthread [ set:0 ?=alloc ] ?=alloc"
    compare(runtime, steps, {runtime.variable: "4,6"}, "4 | 6")


@every_interface
def test_an_index_binds_every_thread(runtime):
    env, without = {runtime.variable: "4,6"} | ON_DEVICE_1, unbound(runtime, "4")
    compare(runtime, "?=alloc ?=worker", env, f"{without} | {without}", "6 | 6")


@every_interface
def test_with_several_devices_selected_a_worker_is_reported_and_not_moved(runtime):
    steps, env = "set:1 set:2 ?=worker", {runtime.variable: "4,5,6"}
    compare(runtime, steps, env, unbound(runtime, "4"), findings="unbound-thread")


@pytest.mark.parametrize("runtime", STANDINS.values(), ids=STANDINS)
def test_under_follow_a_worker_takes_the_main_threads_latest_device(runtime):
    env, without = {runtime.variable: "4,5,6", "VISSHIM_DEVICE": "follow"}, unbound(runtime, "4")
    compare(runtime, "set:1 ?=worker set:2 ?=worker", env, f"{without} | {without}", "5 | 6")


LAYERS = [
    ("ascend", "ascend-rt"),
    ("hygon-cuda", "hygon"),
    ("kunlunxin-cuda", "kunlunxin"),
    ("metax-cuda", "metax"),
    ("metax-cuda", "metax-wcuda"),
    ("thead-cuda", "thead"),
]


@pytest.mark.parametrize(("upper", "lower"), LAYERS)
@pytest.mark.parametrize("fault", [None, "ignore-mask"])
def test_the_layers_of_one_vendor_share_one_numbering_and_one_chosen_device(upper, lower, fault):
    upper, lower = INTERFACES[upper], INTERFACES[lower]
    for selecting, using in ((upper, lower), (lower, upper)):
        steps = selecting.steps("set:1") + using.steps("count get pthread [ worker=alloc ]")
        result = upper.job(" ".join(steps), {upper.variable: "1,2"}, shim=True, fault=fault)
        assert result.values == {"set": "ok", "count": "2", "get": "1", "worker": "2"}
        assert result.findings == (["mask-ignored"] if fault else [])


@pytest.mark.parametrize(
    ("one", "other"), [("enflame", "cambricon"), ("ascend", "iluvatar"), ("hygon", "thead-cuda")]
)
@pytest.mark.parametrize("fault", [None, "ignore-mask"])
def test_two_vendors_in_one_process_keep_their_own_masks_and_devices(one, other, fault):
    one, other = INTERFACES[one], INTERFACES[other]
    steps = [
        f"load:{other.library}",
        *one.steps("one_count=count set:1"),
        *other.steps("other_count=count set:2"),
        *("pthread [", *one.steps("one=alloc"), *other.steps("other=alloc"), "]"),
    ]
    env = {one.variable: "4,6", other.variable: "1,2,3"}
    meant = {"one_count": "2", "other_count": "3", "set": "ok", "one": "6", "other": "3"}
    assert one.job(" ".join(steps), env, fault=fault).values != meant
    result = one.job(" ".join(steps), env, shim=True, fault=fault)
    assert result.values == meant
    assert result.findings == (["mask-ignored"] * 2 if fault else [])


def test_a_neighbours_variable_is_no_mistake():
    tops, cnrt = STANDINS["enflame"], STANDINS["cambricon"]
    compare(tops, f"load:{cnrt.library} ?=count", {cnrt.variable: "4,6"}, "8")
