"""The driver API and its contexts, on the stand-in driver."""

import pytest

from e2e.shim.scenario import ON_DEVICE_1, STRICT, Scenario, compare, scenarios
from fakes.cuda import pci_address
from support.cuda_job import DEAF_COPY, LINKED, SHARED, Cuda

LOOKUPS = ["lookup", "lookup-v2", "looked-up-lookup", "looked-up-lookup-v2"]


# fmt: off
@pytest.mark.parametrize("route", ["link", "dlsym", *LOOKUPS, "runtime"])
@scenarios(
    Scenario("mask", "setenv:CUDA_VISIBLE_DEVICES=4-6 cu-init ?=cu-devices", "4", "4,5,6",
             "mask-spelling", mask=None),
    Scenario("threads", "cu-init cu-set:1 pthread [ ?=cu-alloc ] pthread [ ?=cu-alloc-ptsz ] "
             "pthread [ ?=cu-copy-ptds ] pthread [ ?=cu-get ] pthread [ ?=cu-get-v2 ]",
             " | ".join(["error 201"] * 5), "6 | 6 | 6 | 1 | 1"),
    Scenario("ordinals", f"cu-init ?=cu-count cu-set:0 ?=cu-alloc ?=cu-get-v2 ?=cu-holder "
             f"?=cu-prefetch:1 ?=cu-find:{pci_address(2)} ?=cu-find:{pci_address(0)}",
             "8 | 0 | 0 | 0 | 1 | 2 | 0", "2 | 1 | 0 | 0 | 2 | 1 | error 101", findings=None,
             mask="1,2", **DEAF_COPY),
    Scenario("create", "cu-init cu-create:0 ?=cu-alloc cu-create-v3:1 ?=cu-alloc cu-create-v4:2 "
             "?=cu-alloc ?=created", "0 | 1 | 2 | 0,1,2", "1 | 2 | 3 | 1,2,3", "mask-ignored",
             mask="1,2,3", **DEAF_COPY),
)
def test_every_route_to_a_driver_function_is_hooked(route, scenario):
    scenario.check(Cuda(LINKED if route == "link" else SHARED, f"via:{route}"))


@pytest.mark.parametrize("route", LOOKUPS)
def test_a_lookup_keeps_its_answer_and_initialises_nothing(route):
    absent = "absent 1" if route.endswith("v2") else "error 500"
    steps = "?=cu-lookup:cuMemAlloc ?=cu-lookup:cuNothing ?=cu-lookup: ?=cu-version ?=initialised"
    expected = f"found 0 | {absent} | {absent} | 13020 | no"
    compare(Cuda(SHARED, f"via:{route}"), steps, ON_DEVICE_1, expected)


@scenarios(
    Scenario("count", "?=cu-count ?=initialised", "error 3 | no", env=ON_DEVICE_1),
    Scenario("use", "?=cu-alloc ?=cu-current ?=initialised", "error 3 | error 3 | no",
             env=ON_DEVICE_1),
    Scenario("mask set after an early call",
             "cu-count cu-current setenv:CUDA_VISIBLE_DEVICES=4-5 cu-init ?=cu-devices", "4", "4,5",
             "mask-spelling", mask=None),
    Scenario("binding after an early call", "cu-alloc cu-init ?=cu-alloc", "error 201", "6",
             env=ON_DEVICE_1),
    Scenario("refusal", "?=cu-init ?=cu-init ?=initialised", "ok | ok | yes",
             "error 101 | error 101 | no", "mask-spelling", mask="0-3",
             env=STRICT),
    Scenario("no device", "?=cu-init ?=cu-count", "error 100 | error 3", mask=""),
    Scenario("another mask after no device",
             "?=cu-init setenv:CUDA_VISIBLE_DEVICES=6,4 ?=cu-init ?=cu-devices",
             "error 100 | ok | 6,4", mask=""),
    Scenario("fork", "cu-init cu-set:1 fork [ ?=cu-init pthread [ ?=cu-alloc ] ]",
             "error 3 | error 3", "error 3 | error 3", "forked"),
)
def test_only_the_program_initialises_the_driver(scenario):
    scenario.check(Cuda(SHARED))


@scenarios(
    Scenario("none by default", "?=cu-current pthread [ ?=cu-alloc ] ?=created",
             "none | error 201 | -"),
    Scenario("none for a query", "cu-count cu-devices ?=created", "-", env=ON_DEVICE_1),
    Scenario("pushed by main", "cu-push:1 pthread [ ?=cu-alloc ]", "error 201"),
    Scenario("the same under follow", "cu-push:1 pthread [ ?=cu-alloc ]", "error 201", "6",
             env={"VISSHIM_DEVICE": "follow"}),
    Scenario("set on top of a pushed one", "cu-push:0 cu-set:1 pthread [ ?=cu-current ]", "none"),
    Scenario("a guard of contexts", "cu-current cu-set:1 pthread [ ?=cu-current ]", "none"),
    Scenario("main has dropped its own", "cu-set:1 cu-unset pthread [ ?=cu-current ]", "none"),
    Scenario("index", "?=cu-alloc ?=created", "error 201 | -", "6 | 6", env=ON_DEVICE_1),
    Scenario("no primary beside a created one", "cu-create:1 pthread [ cu-current ] ?=references:6",
             "0"),
    Scenario("own set", "cu-set:1 pthread [ cu-set:0 ?=cu-alloc ]", "4"),
    Scenario("own push", "cu-set:1 pthread [ cu-push:0 ?=cu-alloc ]", "4"),
    Scenario("own create", "cu-create:0 ?=cu-alloc ?=created", "4 | 4", findings="stray-context",
             env=ON_DEVICE_1),
    Scenario("push and pop", "cu-set:1 pthread [ cu-current cu-push:0 ?=cu-alloc cu-pop "
             "?=cu-alloc ]", "4 | error 201", "4 | 6"),
    Scenario("main pushes and pops", "cu-push:1 cu-pop pthread [ ?=cu-current ]", "none"),
    Scenario("a worker does", "cu-set:1 pthread [ cu-push:0 cu-pop ?=cu-alloc ] "
             "pthread [ ?=cu-alloc ]", "error 201 | error 201", "6 | 6"),
    Scenario("own unset", "cu-set:1 cu-unset ?=cu-current", "none"),
    Scenario("a worker after a destroy", "cu-create:1 cu-destroy pthread [ ?=cu-current ]", "none"),
    Scenario("a worker after a pop", "cu-create:1 cu-pop pthread [ ?=cu-current ]", "none"),
    Scenario("destroyed", "cu-create:1 cu-destroy ?=cu-current ?=live", "none | -"),
    Scenario("release", "cu-set:1 pthread [ ?=cu-alloc ] pool [ cu-alloc ] cu-release:1 ?=live "
             "?=references:6", "error 201 | - | 0", "6 | - | 0"),
    Scenario("worker after a release", "cu-set:1 cu-release:1 pthread [ ?=cu-current ] ?=live",
             "none | -"),
    Scenario("reset", "cu-set:1 pthread [ cu-alloc ] cu-reset:1 pthread [ ?=cu-current ] ?=live",
             "none | -"),
    Scenario("retained again", "cu-set:1 cu-release:1 pool [ cu-current ] cu-set:1 "
             "pthread [ ?=cu-alloc ]", "error 201", "6"),
    Scenario("bad ordinal", "?=cu-retain:4", "error 101", "error 101", "bad-ordinal"),
)
def test_a_thread_gets_the_chosen_context_and_no_context_outlives_its_owner(scenario):
    scenario.check(Cuda(SHARED, "cu-init"))
# fmt: on
