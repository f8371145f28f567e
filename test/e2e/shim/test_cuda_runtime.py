"""The runtime API, on the stand-in cudart over the stand-in driver."""

import re

import pytest

from e2e.shim.scenario import ALWAYS, ON_DEVICE_1, STRICT, Scenario, compare, scenarios
from fakes import cuda
from fakes.cuda import uuid
from support.cuda_job import DEAF_COPY, SHARED, STATIC, Cuda
from support.harness import SANITIZED, environment, run
from support.masks import CUDA

CUDARTS = {
    "linked 13": Cuda(SHARED),
    "opened 12": Cuda(SHARED, "cudart:libcudart.so.12"),
    "static": Cuda(STATIC),
}
either_linkage = pytest.mark.parametrize("job", [SHARED, STATIC], ids=["shared", "static"])


@pytest.fixture(params=CUDARTS)
def cudart(request):
    return CUDARTS[request.param]


# fmt: off
@scenarios(
    Scenario("clean", "?=devices", "6,4", mask="6,4"),
    Scenario("unset", "?=count", "8", mask=None),
    Scenario("empty", "?=count", "error 100", mask=""),
    Scenario("UUIDs", "?=devices", "6,4", mask=f"{uuid(6)},{uuid(4)[:8]}"),
    Scenario("range", "?=devices", "4", "4,5,6", "mask-spelling", mask="4-6"),
    Scenario("quotes", "?=devices", "error 100", "4,6", "mask-spelling", mask='"4,6"'),
    Scenario("all", "?=count", "error 100", "8", "mask-spelling", mask="all"),
    Scenario("duplicate", "?=devices", "error 101", "4,6", "mask-duplicate", mask="4,4,6"),
    Scenario("out of range", "?=devices", "4", "4", "mask-out-of-range", mask="4,9,6"),
    Scenario("set in main", "setenv:CUDA_VISIBLE_DEVICES=4-5 ?=devices", "4", "4,5",
             "mask-spelling", mask=None),
    Scenario("set after a version call", "version setenv:CUDA_VISIBLE_DEVICES=4-5 ?=devices", "4",
             "4,5", "mask-spelling", mask=None),
    Scenario("read for an error text", "setenv:CUDA_VISIBLE_DEVICES=4-5 error-name ?=devices", "4",
             "4,5", "mask-spelling", mask=None),
    Scenario("set after an error string", "error-name setenv:CUDA_VISIBLE_DEVICES=4 set:0 ?=count",
             "8", "8", "late-mask", mask=None),
    Scenario("set too late", "count setenv:CUDA_VISIBLE_DEVICES=1 set:0 ?=count", "8", "8",
             "late-mask", mask=None),
    Scenario("broken driver", "?=count", "error 803", "error 803", "runtime-error",
             env={"FAKE_ERROR": 803}),
)
def test_the_driver_gets_the_mask_that_was_meant(cudart, scenario):
    scenario.check(cudart)


@scenarios(
    Scenario("worker", "set:1 pthread [ ?=alloc ] ?=created", "4 | 4,6", "6 | 6"),
    Scenario("ptsz", "set:1 pthread [ ?=alloc-ptsz ]", "4", "6"),
    Scenario("ptds", "set:1 pthread [ ?=copy-ptds ]", "4", "6"),
    Scenario("get-device", "set:1 pthread [ ?=get ?=alloc ]", "0 | 4", "1 | 6"),
    Scenario("earlier pool", "version pool [ version ] set:1 pool [ ?=alloc ]", "4", "6"),
    Scenario("own choice", "set:1 pthread [ set:0 ?=alloc ] ?=alloc", "4 | 6"),
    Scenario("own choice later", "set:1 pthread [ alloc set:0 ?=alloc ]", "4"),
    Scenario("own context", "set:1 pthread [ cu-create:0 ?=alloc ?=get ]", "4 | 0"),
    Scenario("chosen at the driver", "cu-init cu-set:1 pthread [ ?=alloc ]", "4", "6"),
    Scenario("main stays", "count pthread [ set:1 ] ?=alloc", "4"),
    Scenario("inside a guard", "guard:1 [ pthread [ get ?=alloc ] ]", "4"),
    Scenario("the same, without asking", "guard:1 [ pthread [ ?=alloc ] ]", "4", "4",
             "unbound-thread"),
    Scenario("the same after a selection", "set:1 guard:0 [ pthread [ ?=alloc ] ]", "4", "6"),
    Scenario("a guard that cannot go back", "guard:1 [ alloc ] pthread [ get ?=alloc ]", "4"),
    Scenario("on a worker", "count pthread [ guard:1 [ alloc ] ] pthread [ get ?=alloc ]", "4"),
    Scenario("a use is no question", "alloc alloc set:1 pthread [ ?=alloc ]", "4", "6"),
    Scenario("so two selections stay two", "set:1 alloc set:0 pthread [ get ?=alloc ]", "4"),
    Scenario("on a worker that has used the default",
             "count pthread [ alloc guard:1 [ ] ] set:1 pthread [ ?=alloc ]", "4", "6"),
    Scenario("a known function after a guard",
             "guard:1 [ ] selecting:1 [ get ] pthread [ ?=alloc ]", "4", "6"),
    Scenario("a look at a context", "set:1 alloc cu-active:0 pthread [ ?=alloc ]", "4", "6"),
    Scenario("init-device selects nothing", "init-device:1 pthread [ ?=alloc ]", "4"),
    Scenario("nor does it unbind", "set:1 pthread [ init-device:0 ?=alloc ]", "4", "6"),
    Scenario("nor the fall-back", "count pthread [ alloc ] set:1 pthread [ ?=alloc ]", "4", "6"),
    Scenario("a worker's selection", "count pthread [ set:1 ] pthread [ ?=alloc ]", "4", "6",
             "thread-moved"),
    Scenario("the same after init-device",
             "pthread [ set:1 ] pthread [ init-device:0 ?=alloc ]", "4", "6",
             "thread-moved"),
    Scenario("two selected, and it asks", "set:0 set:1 pthread [ get ?=alloc ]", "4"),
    Scenario("two selected", "set:0 set:1 pthread [ ?=alloc ]", "4", "4", "unbound-thread"),
    Scenario("index", "?=alloc pthread [ ?=alloc ] ?=created", "4 | 4 | 4", "6 | 6 | 6",
             env=ON_DEVICE_1),
    Scenario("index out of range", "?=alloc ?=created", "4 | 4", "error 101 | -", "bad-ordinal",
             env={"VISSHIM_DEVICE": "4"}),
    Scenario("follow", "set:0 pool [ ?=alloc ] set:1 pool [ ?=alloc ]", "4 | 4", "4 | 6",
             env={"VISSHIM_DEVICE": "follow"}),
    Scenario("off", "set:1 pthread [ ?=alloc ]", "4", env={"VISSHIM_DEVICE": "off"}),
    Scenario("pending error", "set:1 pthread [ set:-1 ?=alloc ?=last-error ?=last-error ]",
             "4 | 101 | 0", "6 | 101 | 0", findings=None),
    Scenario("no error invented", "set:1 pthread [ alloc ?=peek-error ]", "0"),
)
def test_a_thread_lands_on_the_chosen_device(cudart, scenario):
    scenario.check(cudart)


@scenarios(
    Scenario("loading", "?=initialised", "no", env=ON_DEVICE_1),
    Scenario("version", "version cu-version ?=initialised", "no", env=ON_DEVICE_1),
    Scenario("count", "count devices ?=created", "-", env=ON_DEVICE_1),
    Scenario("get-device", "count pthread [ ?=get ] ?=get ?=created", "0 | 0 | -"),
    Scenario("last error", "?=last-error ?=created", "0 | -", env=ON_DEVICE_1),
    Scenario("selection under an index", "set:0 ?=alloc ?=created", "4 | 4",
             findings="stray-context", env=ON_DEVICE_1),
    Scenario("reset", "set:1 pthread [ alloc ] reset ?=live", "4", "-"),
    Scenario("use after a reset", "set:1 pool [ alloc ] reset pool [ ?=alloc ]", "4", "6"),
    Scenario("fork before cuInit", "version fork [ set:1 pthread [ ?=alloc ] ] ?=initialised",
             "4 | no", "6 | no"),
    Scenario("fork after cuInit", "set:1 fork [ ?=alloc ] ?=alloc", "error 3 | 6", "error 3 | 6",
             "forked"),
)
def test_nothing_is_initialised_or_kept_that_the_program_did_not_ask_for(cudart, scenario):
    scenario.check(cudart)


@scenarios(
    Scenario("driver ignores the mask", "?=devices ?=cu-devices",
             "0,1,2,3,4,5,6,7 | 0,1,2,3,4,5,6,7", "6,4 | 6,4", "mask-ignored", mask="6,4",
             **DEAF_COPY),
    Scenario("error string first", "error-name ?=devices ?=alloc", "1,2 | 1", mask="1,2",
             env=ALWAYS),
    Scenario("default device", "?=alloc pthread [ ?=alloc ] ?=created", "0 | 0 | 0", "4 | 4 | 4",
             "mask-ignored", **DEAF_COPY),
    # 0 maps to 1 and 1 to 2, so a second renumbering would land on a valid, wrong device.
    Scenario("selection", "set:0 ?=alloc ?=get ?=cu-get ?=cu-alloc", "0 | 0 | 0 | 0",
             "1 | 0 | 0 | 1", "mask-ignored", mask="1,2", **DEAF_COPY),
    Scenario("driver first", "cu-init cu-set:0 ?=get ?=alloc", "0 | 0", "0 | 1", "mask-ignored",
             mask="1,2", **DEAF_COPY),
    Scenario("always", "?=devices set:1 pthread [ ?=alloc ?=get ] ?=created", "1,2 | 1 | 0 | 1,2",
             "1,2 | 2 | 1 | 2", mask="1,2", env=ALWAYS),
    Scenario("hidden device", "?=set:2 ?=last-error ?=created", "ok | 0 | 2", "error 101 | 101 | -",
             findings=None, **DEAF_COPY),
)
def test_cudart_over_the_driver_is_renumbered_once(cudart, scenario):
    scenario.check(cudart)


# Real cudart fails with error 103 if its driver's answers have been translated.
@scenarios(
    Scenario("mask ignored", "?=devices ?=cu-count set:1 ?=alloc", "0,1,2 | 3 | 1",
             findings="mask-ignored", mask="2", fault="ignore-mask", env={"FAKE_DEVICES": 3}),
    Scenario("always leaves the mask to the driver", "?=count", "8", findings="mask-ignored",
             fault="ignore-mask", env=ALWAYS),
    Scenario("always keeps order", "?=devices ?=cu-devices", "6,4 | 6,4", mask="6,4", env=ALWAYS),
)
def test_nothing_is_translated_on_nvidias_driver(cudart, scenario):
    scenario.check(cudart)


@scenarios(
    Scenario("strict", "?=count ?=alloc ?=last-error ?=cu-init ?=initialised",
             "1 | 0 | 0 | ok | yes", "error 101 | error 101 | 101 | error 101 | no",
             "mask-spelling", mask="0-3", env=STRICT),
    Scenario("error string first", "error-name ?=count ?=alloc ?=cu-count ?=created",
             "1 | 0 | 1 | 0", "error 101 | error 101 | error 101 | -",
             "mask-spelling", mask="0-3", env=STRICT),
    Scenario("strict, clean mask", "?=devices", "4,6", env=STRICT),
)
def test_a_refusal_fails_closed(cudart, scenario):
    scenario.check(cudart)


@either_linkage
@scenarios(
    Scenario("worker", "set:1 cudart:libcudart.so.12 ?=version pthread [ ?=alloc ]", "12000 | 4",
             "12000 | 6"),
    Scenario("back again", "cudart:libcudart.so.12 set:1 cudart: ?=version pthread [ ?=alloc ]",
             "13000 | 4", "13000 | 6"),
    Scenario("own choice", "set:1 pthread [ set:0 cudart:libcudart.so.12 ?=alloc ]", "4"),
    Scenario("one finding", "?=devices cudart:libcudart.so.12 ?=devices", "4 | 4", "4,5 | 4,5",
             "mask-spelling", mask="4-5"),
    Scenario("renumbered", "set:0 cudart:libcudart.so.12 ?=get ?=alloc ?=devices", "0 | 1 | 1,2",
             mask="1,2", env=ALWAYS),
)
def test_two_versions_of_cudart_share_one_mask_and_device(job, scenario):
    scenario.check(Cuda(job))
# fmt: on


@either_linkage
def test_get_device_under_an_index_creates_no_context(job):
    compare(
        Cuda(job), "?=get ?=created ?=alloc", {CUDA: "4,6"} | ON_DEVICE_1, "0 | - | 4", "1 | - | 6"
    )


def test_a_physical_index_given_to_set_device_is_reported():
    steps = "?=set:4 ?=last-error"
    compare(Cuda(SHARED), steps, {CUDA: "4,6"}, "error 101 | 101", findings="bad-ordinal")


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs a larger stack")
@either_linkage
def test_the_first_call_fits_on_the_smallest_stack_even_with_a_finding(job):
    steps = "setenv:CUDA_VISIBLE_DEVICES=4-5 pthread:16 [ ?=alloc ]"
    compare(Cuda(job), steps, {}, "4", findings="mask-spelling")


@pytest.mark.slow
@pytest.mark.parametrize("worker", ["get sync", "set:1"])
def test_binding_or_selecting_on_a_new_thread_makes_no_system_call(tmp_path, worker):
    def calls_between_two_looks(shim):
        # Only the job is to get the preload, and strace is not.
        preload = environment(cuda.environment(), shim).get("LD_PRELOAD", "")
        # The first worker binds the lazy symbols, and fills libc's cache of stacks.
        threads = f"pthread [ {worker} ] " * 20
        steps = f"set:1 pthread [ {worker} ] pid {threads} pid".split()
        trace = tmp_path / "trace"
        strace = ["strace", "-f", "-o", trace, "env", f"LD_PRELOAD={preload}"]
        assert run([*strace, SHARED, *steps], cuda.environment()).status == 0
        between = trace.read_text().split('"pid=')[1]
        return set(re.findall(r"(?m)^\d+ +(\w+)\(", between)) - {"futex"}

    assert calls_between_two_looks(shim=True) == calls_between_two_looks(shim=False) > {"write"}
