"""Threads on every interface of every vendor that has a stand-in."""

import pytest

from fakes.standins import INTERFACES, STANDINS

every_interface = pytest.mark.parametrize("runtime", INTERFACES.values(), ids=INTERFACES)


def unbound(runtime, first_device):
    """Where a thread that selects nothing allocates, by the runtime's own rule."""
    return "error 107002" if runtime.vendor == "ascend" else first_device


@every_interface
def test_a_worker_lands_on_the_device_that_main_selected(runtime):
    steps, env = "select:1 [ current worker=allocate ]", {runtime.variable: "4,6"}
    assert runtime.job(steps, env).values["worker"] == unbound(runtime, "4")
    result = runtime.job(steps, env, shim=True)
    assert (result.values, result.stderr) == ({"select": "ok", "current": "1", "worker": "6"}, "")


@every_interface
def test_a_worker_stays_inside_a_mask_that_the_runtime_ignores(runtime):
    steps, env = "select:1 [ worker=allocate current ]", {runtime.variable: "4,6"}
    assert runtime.job(steps, env, fault="ignore-mask").values["worker"] == unbound(runtime, "0")
    result = runtime.job(steps, env, shim=True, fault="ignore-mask")
    assert result.values == {"select": "ok", "worker": "6", "current": "1"}


@every_interface
def test_a_threads_own_selection_wins(runtime):
    steps = "select:1 [ select:0 worker=allocate ] main=allocate"
    values = runtime.job(steps, {runtime.variable: "4,6"}, shim=True).values
    assert (values["worker"], values["main"]) == ("4", "6")


@every_interface
def test_an_index_binds_every_thread(runtime):
    steps, env = "main=allocate [ worker=allocate ]", {runtime.variable: "4,6"}
    for shim, landing in ((False, unbound(runtime, "4")), (True, "6")):
        result = runtime.job(steps, env | {"VISSHIM_DEVICE": "1"}, shim)
        assert result.values == {"main": landing, "worker": landing}


@every_interface
def test_with_several_devices_in_play_a_worker_is_reported_and_not_moved(runtime):
    steps = "select:1 select:2 [ worker=allocate ]"
    result = runtime.job(steps, {runtime.variable: "4,5,6"}, shim=True)
    assert result.values["worker"] == unbound(runtime, "4")
    assert result.findings == ["unbound-thread"]
    assert f"called {runtime.function('allocate')} " in result.finding("unbound-thread")


@pytest.mark.parametrize("runtime", STANDINS.values(), ids=STANDINS)
def test_under_follow_a_worker_takes_the_main_threads_latest_device(runtime):
    steps = "select:1 [ one=allocate ] select:2 [ other=allocate ]"
    env = {runtime.variable: "4,5,6", "VISSHIM_DEVICE": "follow"}
    result = runtime.job(steps, env, shim=True)
    assert (result.values, result.stderr) == ({"select": "ok", "one": "5", "other": "6"}, "")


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
        steps = selecting.steps("select:1") + using.steps("count current [ worker=allocate ]")
        result = upper.job(" ".join(steps), {upper.variable: "1,2"}, shim=True, fault=fault)
        assert result.values == {"select": "ok", "count": "2", "current": "1", "worker": "2"}
        assert result.findings == (["mask-ignored"] if fault else [])


@pytest.mark.parametrize(
    ("one", "other"), [("enflame", "cambricon"), ("ascend", "iluvatar"), ("hygon", "thead-cuda")]
)
@pytest.mark.parametrize("fault", [None, "ignore-mask"])
def test_two_vendors_in_one_process_keep_their_own_masks_and_devices(one, other, fault):
    one, other = INTERFACES[one], INTERFACES[other]
    steps = [
        *("load", str(other.library)),
        *one.steps("one_count=count select:1"),
        *other.steps("other_count=count select:2"),
        *("[", *one.steps("one=allocate"), *other.steps("other=allocate"), "]"),
    ]
    env = {one.variable: "4,6", other.variable: "1,2,3"}
    meant = {"one_count": "2", "other_count": "3", "select": "ok", "one": "6", "other": "3"}
    assert one.job(" ".join(steps), env, fault=fault).values != meant
    result = one.job(" ".join(steps), env, shim=True, fault=fault)
    assert result.values == meant
    assert result.findings == (["mask-ignored"] * 2 if fault else [])


def test_a_neighbours_variable_is_no_mistake():
    tops, cnrt = STANDINS["enflame"], STANDINS["cambricon"]
    result = tops.job(f"load {cnrt.library} count", {cnrt.variable: "4,6"}, shim=True)
    assert (result.values, result.stderr) == ({"count": "8"}, "")
