"""Ascend's own rules: no default device, counted references, and masks that ascend."""

from dataclasses import replace

import pytest

from e2e.shim.scenario import ALWAYS, ON_DEVICE_1, Scenario, compare, scenarios
from fakes.standins import INTERFACES

ACL = INTERFACES["ascend"]
MASK = {ACL.variable: "4,6"}
ID_1 = {"ASCEND_DEVICE_ID": "1"}
NO_CONTEXT = "error 107002"
NOT_SELECTED = "error 507033"
WORKERS = "worker worker worker"


@pytest.fixture(params=["ascend", "ascend-old", "ascend-rt"])
def ascend(request):
    return INTERFACES[request.param]


@pytest.fixture(params=["auto", "always"])
def renumber(request):
    return {"VISSHIM_RENUMBER": request.param}


# fmt: off
@scenarios(
    Scenario("with none selected it has none", "count ?=get ?=alloc ?=worker ?=references:4",
             f"{NO_CONTEXT} | {NO_CONTEXT} | {NO_CONTEXT} | 0"),
    Scenario("ASCEND_DEVICE_ID is its logical device", "?=alloc ?=worker",
             f"{NO_CONTEXT} | {NO_CONTEXT}", "6 | 6", env=ID_1),
    Scenario("a selection outranks that", "set:0 ?=worker", NO_CONTEXT, "4", env=ID_1),
    # Before CANN 8.3, torch_npu selects its own device only if get-device fails.
    Scenario("that does not answer get-device", "?=get set:1 ?=alloc", f"{NO_CONTEXT} | 6",
             env={"ASCEND_DEVICE_ID": "0"}),
    Scenario("a context that main created selects", "context:1 ?=worker", NO_CONTEXT, "6"),
    Scenario("a context that it created stays", "set:1 pthread [ context:0 ?=alloc ]", "4"),
    Scenario("one that it was handed stays", "context:0 set:1 pthread [ set-context ?=alloc ]",
             "4"),
    Scenario("a device that was reset is not selected", "set:1 reset:1 set:0 ?=worker",
             NO_CONTEXT, "4"),
)
def test_a_thread_gets_a_device_only_if_one_was_chosen(ascend, renumber, scenario):
    scenario.check(ascend, renumber)


@scenarios(
    Scenario("a reset", f"set:1 {WORKERS} ?=worker ?=reset:1 ?=references:6",
             f"{NO_CONTEXT} | ok | 0", "6 | ok | 0"),
    Scenario("a forced reset", f"set:1 {WORKERS} ?=worker ?=force-reset:1 ?=references:6",
             f"{NO_CONTEXT} | ok | 0", "6 | ok | 0"),
    Scenario("two selections need two resets",
             f"set:1 set:1 {WORKERS} reset:1 ?=alloc ?=reset:1 ?=references:6", "6 | ok | 0"),
    Scenario("a reset on another thread", "set:1 pthread [ ?=alloc ?=reset:1 ] ?=references:6",
             f"{NO_CONTEXT} | ok | 0", "6 | ok | 0"),
    Scenario("a reset of another device",
             "set:1 pthread [ alloc set:0 reset:0 ] ?=references:4 ?=alloc", "0 | 6"),
    Scenario("a call after the reset", f"set:1 {WORKERS} reset:1 ?=alloc ?=worker ?=references:6",
             f"{NO_CONTEXT} | {NO_CONTEXT} | 0"),
    Scenario("the same under ASCEND_DEVICE_ID", f"set:1 {WORKERS} reset:1 ?=alloc ?=references:6",
             f"{NO_CONTEXT} | 0", env=ID_1),
    Scenario("the same under VISSHIM_DEVICE", f"set:1 {WORKERS} reset:1 ?=alloc ?=references:6",
             f"{NO_CONTEXT} | 0", env=ON_DEVICE_1),
    Scenario("selected again", f"set:1 {WORKERS} reset:1 set:1 ?=worker reset:1 ?=references:6",
             f"{NO_CONTEXT} | 0", "6 | 0"),
    Scenario("selected again while a worker lives",
             "set:1 pthread [ alloc pthread [ reset:1 set:1 ] ?=alloc ] reset:1 ?=references:6",
             f"{NO_CONTEXT} | 0", "6 | 0"),
    Scenario("selected by visshim alone", f"?=alloc {WORKERS} ?=worker ?=reset:1 ?=references:6",
             f"{NO_CONTEXT} | {NO_CONTEXT} | {NOT_SELECTED} | 0", "6 | 6 | ok | 0", env=ID_1),
    Scenario("one reset too many", f"set:1 {WORKERS} reset:1 ?=reset:1", NOT_SELECTED),
)
def test_no_reference_of_the_shim_outlives_the_programs_own(ascend, renumber, scenario):
    scenario.check(ascend, renumber)


@scenarios(
    Scenario("a reset in the lower layer",
             f"set:1 {WORKERS} ?=call:rtDeviceReset(1) ?=references:6", "ok | 0"),
    Scenario("get-device takes no reference, and the lower layer is still bound",
             "set:1 pthread [ ?=get ?=references:6 ?=call:rtMalloc(@,16) ]",
             f"{NO_CONTEXT} | 1 | {NO_CONTEXT}", "1 | 1 | 6"),
    Scenario("a device that is opened without its daemon",
             f"call:aclrtSetDeviceWithoutTsdVXX(1) {WORKERS} ?=worker "
             "call:aclrtResetDeviceWithoutTsdVXX(1) ?=references:6", f"{NO_CONTEXT} | 0", "6 | 0"),
)
def test_every_function_of_both_layers_shares_one_count_of_references(renumber, scenario):
    scenario.check(ACL, renumber)


@scenarios(
    Scenario("a worker", "set:1 pthread [ ?=alloc ]", "4", "6"),
    Scenario("a worker that asks", "set:1 pthread [ ?=get ?=alloc ] ?=references:4", "0 | 4 | 1",
             "1 | 6 | 0"),
    Scenario("a rank", "?=get ?=alloc", "0 | 4", "1 | 6",
             env={"VISSHIM_DEVICE": "rank", "LOCAL_RANK": "1"}),
    Scenario("an index", "get pthread [ ?=get ?=alloc ]", "0 | 4", "1 | 6", env=ON_DEVICE_1),
    Scenario("nothing selected", "pthread [ ?=get ?=alloc ]", "0 | 4"),
    Scenario("a worker's own selection", "set:1 pthread [ set:0 ?=alloc ]", "4"),
    Scenario("ASCEND_DEVICE_ID", "?=get ?=alloc", "0 | 4", env=ID_1),
)
def test_a_default_device_is_no_selection(renumber, scenario, tmp_path):
    """torch_npu names one in the file that it gives to aclInit, from CANN 8.3 on."""
    (tmp_path / "acl.json").write_text('{"defaultDevice":{"default_device":"0"}}')
    steps = f"call:aclInit({tmp_path}/acl.json) {scenario.steps}"
    replace(scenario, steps=steps).check(ACL, renumber)
# fmt: on


def test_a_worker_that_only_runs_a_model_is_bound():
    steps = "set:1 pthread [ ?=call:aclmdlExecute(1,0,@) ]"
    compare(INTERFACES["ascend-old"], steps, MASK, NO_CONTEXT, "6")


@pytest.mark.parametrize("name", ["ascend", "ascend-old"])
def test_the_programs_initialisation_is_the_first(name):
    steps, inits = "count ?=init ?=init set:1 ?=worker", "ok | error 100002"
    compare(INTERFACES[name], steps, MASK, f"{inits} | {NO_CONTEXT}", f"{inits} | 6")


def test_a_descending_mask_keeps_the_runtimes_error(ascend):
    compare(ascend, "?=count", {ascend.variable: "6,4"}, "error 207004", findings="mask-order")


@pytest.mark.parametrize(("typed", "count"), [("0-3", "4"), ("1, 2", "2")])
def test_a_mask_that_the_runtime_would_silently_cut_to_one_device_is_read_whole(typed, count):
    compare(ACL, "?=count", {ACL.variable: typed}, "1", count, "mask-spelling")


@pytest.mark.parametrize(("mask", "devices"), [("4,6", "4,6"), ("1,2", "1,2"), ("1-3", "1,2,3")])
def test_the_chips_library_does_not_apply_a_hidden_mask_again(mask, devices):
    steps = f"setenv:{ACL.variable}={mask} devices"
    assert ACL.job(steps, ALWAYS, shim=True).values["devices"] == devices
