"""Where each thread's memory lands on AMD's own runtime, without the shim and with it."""

import re
import sys

import pytest

from e2e.shim.scenario import Scenario, compare, scenarios
from support.harness import ROOT
from support.masks import INVALID

# Logical 0, 1 and 2. No logical index is also a visible physical one.
MASK = {"HIP_VISIBLE_DEVICES": "4,6,7"}


@pytest.mark.parametrize(
    ("policy", "physical"), [(None, "6"), ("2", "7"), ("follow", "6"), ("off", "4")]
)
def test_every_kind_of_thread_lands_on_the_chosen_device(hip, policy, physical):
    steps = """pool [ ] set:1 pthread [ ?=alloc ] c11 [ ?=alloc ] openmp [ ?=alloc ]
        pool [ ?=alloc ] pthread [ c11 [ pthread [ ?=alloc ] ] ]"""
    without, with_shim = (" | ".join([gpu] * 5) for gpu in ("4", physical))
    compare(hip, steps, MASK | {"VISSHIM_DEVICE": policy}, without, with_shim)


# fmt: off
@scenarios(
    Scenario("with none selected the default applies", "init ?=worker", "4"),
    Scenario("get-device gives the chosen device", "set:1 pthread [ ?=get ]", "0", "1"),
    Scenario("selecting one device twice selects one", "set:1 set:1 ?=worker", "4", "6"),
    Scenario("a worker never moves the main thread", "pthread [ set:2 ] ?=alloc", "4"),
    Scenario("a thread's own selection wins", "set:1 pthread [ set:2 ?=alloc ]", "7"),
    Scenario("even of device 0", "set:1 pthread [ set:0 ?=alloc ]", "4"),
    Scenario("even after a bind", "set:1 pool [ ?=alloc set:2 ?=alloc ]", "4 | 7", "6 | 7"),
    Scenario("first use fixes a device", "set:1 pool [ ?=alloc ] set:2 pool [ ?=alloc ]",
             "4 | 4", "6 | 6"),
    Scenario("so does get-device", "pool [ ?=get ] set:1 pool [ ?=alloc ]", "0 | 4"),
    Scenario("a worker's selection does not count beside main's",
             "set:1 pthread [ set:2 ] ?=worker", "4", "6"),
    Scenario("nor does main's use of the default", "sync set:1 ?=worker", "4", "6"),
    Scenario("a guard keeps a selection", "set:1 guard:0 [ ] guard:2 [ guard:0 [ ] ] ?=worker",
             "4", "6"),
    Scenario("so does a worker's guard", "set:1 pthread [ guard:2 [ ] ] ?=worker", "4", "6"),
    Scenario("a worker that starts inside a guard follows it", "set:2 guard:1 [ ?=worker ]",
             "4", "7"),
    Scenario("a known function selects after a question",
             "guard:2 [ ] selecting:1 [ set:1 ] ?=worker", "4", "6"),
    Scenario("even with nothing to set", "?=get set:1 selecting:1 [ ?=get ] ?=worker",
             "0 | 1 | 4", "0 | 1 | 6"),
    Scenario("a count fixes nothing", "init pool [ ?=count ] set:1 pool [ ?=alloc ]",
             "3 | 4", "3 | 6"),
    Scenario("a current context is a selection", "context:2 ?=worker", "4", "7"),
    Scenario("a pushed context is not", "push:2 ?=worker", "4"),
    Scenario("a thread's own context wins", "set:1 pthread [ context:2 ?=alloc ]", "7"),
    Scenario("a thread's pushed context wins", "set:1 pthread [ push:0 ?=alloc ]", "4"),
    Scenario("the runtime's own thread is left alone", "set:1 callback [ ?=get ]", "0"),
    # HIP 6.3 cannot allocate in a forked child.
    Scenario("a worker that forks is still a worker in the child",
             "set:1 pthread [ fork [ ?=get pthread [ ?=get ] ] ]", "0 | 0", "1 | 1", "forked"),
)
def test_auto_binds_to_the_one_device_that_was_selected(hip, scenario):
    scenario.check(hip, MASK)


# WORKER stands for the steps of a thread that sets no device.
@pytest.mark.parametrize(
    "program",
    [
        "guard:1 [ pthread [ WORKER ] ]",
        "guard:1 [ sync ] pthread [ WORKER ]",
        "guard:1 [ pool [ WORKER ] ] pool [ WORKER ]",
        "init pool [ guard:1 [ pause ] ] pthread [ WORKER ] resume:0",
        "init pthread [ guard:1 [ sync ] ] pthread [ WORKER ]",
        "get set:1 pthread [ WORKER ]",
        "set:1 set:2 pthread [ WORKER ]",
        "set:0 set:1 set:2 set:0 pthread [ WORKER ]",
        "init pthread [ set:1 ] pthread [ set:2 ] pthread [ WORKER ]",
        "pool [ count ] set:1 pool [ WORKER ]",
    ],
)
@pytest.mark.parametrize(
    ("worker", "findings"), [("get a=alloc", []), ("a=alloc", ["unbound-thread"])]
)
def test_without_one_selection_a_worker_stays_on_the_default(hip, program, worker, findings):
    steps = program.replace("WORKER", worker)
    plain, shimmed = (hip.job(steps, MASK, shim) for shim in (False, True))
    assert (plain.values["a"], shimmed.stdout, shimmed.findings) == ("4", plain.stdout, findings)


@scenarios(
    Scenario("it asks first", "init pthread [ set:1 ] pthread [ ?=get ?=alloc ]", "0 | 4"),
    Scenario("it uses a guard", "init pthread [ set:2 ] pthread [ guard:1 [ ?=alloc ] ] "
             "pthread [ guard:0 [ ?=alloc ] ]", "6 | 4"),
    Scenario("it was the first to call, as Java's main is",
             "pool [ ?=count ] pthread [ set:1 ] pool [ ?=alloc ]", "3 | 4"),
)
def test_another_workers_selection_does_not_move_a_thread_if(hip, scenario):
    scenario.check(hip, MASK)


@pytest.mark.parametrize(
    "before",
    [
        "pthread [ set:1 ]",
        "pool [ set:1 guard:2 [ pause ] ]",
        "pthread [ set:1 ] pthread [ guard:2 [ ] ]",
        "guard:2 [ ] pthread [ set:1 ]",
    ],
)
def test_a_move_to_another_workers_device_is_announced_once(hip, before):
    compare(hip, f"{before} ?=worker ?=worker", MASK, "4 | 4", "6 | 6", "thread-moved")


def test_the_announcement_names_the_thread_and_each_bind_is_logged(hip):
    env = {**MASK, "VISSHIM_LOG": "info"}
    result = hip.job("pthread [ set:2 ] worker worker", env, shim=True)
    named = re.findall(r"thread (\d+)", result.finding("thread-moved"))
    bound = re.findall(r"bound thread (\d+) to device 2", result.stderr)
    assert (named, len(set(bound))) == (bound[:1], 2)


@scenarios(
    Scenario("the main thread is bound too", "?=get ?=alloc ?=worker", "0 | 4 | 4", "2 | 7 | 7"),
    Scenario("a worker may be first", "?=worker", "4", "7"),
    Scenario("several selections do not matter", "set:0 set:1 ?=worker", "4", "7"),
    Scenario("the runtime's own thread is left alone", "callback [ ?=get ]", "0"),
    Scenario("a selection moves only its own thread", "set:1 ?=alloc ?=worker", "6 | 4", "6 | 7",
             "stray-context"),
)
def test_an_index_binds_each_thread_that_selects_nothing(hip, scenario):
    scenario.check(hip, MASK | {"VISSHIM_DEVICE": "2"})






@scenarios(
    Scenario("the latest of several counts", "set:0 set:2 set:1 ?=worker", "4", "6"),
    Scenario("a pool moves", "set:1 pool [ ?=alloc ] set:2 pool [ ?=alloc ]", "4 | 4", "6 | 7"),
    Scenario("and moves back to 0", "set:1 pool [ ?=alloc ] set:0 pool [ ?=alloc ]",
             "4 | 4", "6 | 4"),
    Scenario("a pool that came first moves", "pool [ ?=alloc ] set:1 pool [ ?=get ]",
             "4 | 0", "4 | 1"),
    Scenario("one after a question counts", "?=get set:1 ?=worker", "0 | 4", "0 | 6"),
    Scenario("a pushed context is followed", "push:2 ?=worker", "4", "7"),
    Scenario("a context is followed", "set:1 context:2 ?=worker", "4", "7"),
    Scenario("a thread's own selection wins", "pool [ set:2 ] set:1 pool [ ?=alloc ]", "7"),
    Scenario("a worker is not followed", "set:1 pthread [ set:2 ] ?=worker", "4", "6"),
)
def test_follow_tracks_the_main_threads_latest_selection(hip, scenario):
    scenario.check(hip, MASK | {"VISSHIM_DEVICE": "follow"})
# fmt: on


def test_an_index_out_of_range_fails_each_thread_until_it_selects_a_device(hip):
    steps = "?=count ?=alloc ?=last-error ?=alloc ?=worker set:1 ?=alloc"
    failed = f"3 | {INVALID} | 101 | {INVALID} | {INVALID} | 6"
    env = MASK | {"VISSHIM_DEVICE": "4"}
    compare(hip, steps, env, "3 | 4 | 0 | 4 | 4 | 6", failed, "bad-ordinal")


@pytest.mark.parametrize("policy", ["auto", "1", "follow"])
def test_no_hidden_call_erases_a_pending_error(hip, policy):
    steps = "set:1 pool [ ?=set:9 ] set:1 pool [ ?=peek-error ?=last-error ?=last-error ?=alloc ]"
    errors, env = f"{INVALID} | 101 | 101 | 0", MASK | {"VISSHIM_DEVICE": policy}
    compare(hip, steps, env, f"{errors} | 4", f"{errors} | 6", "bad-ordinal")


@pytest.mark.parametrize(("shim", "physical"), [(False, "4"), (True, "6")])
def test_a_python_pool_made_before_ctypes_loads_the_runtime_is_bound(hip, shim, physical):
    script = ROOT / "test/e2e/shim/ctypes_pool.py"
    result = hip.run([sys.executable, "-I", "-S", script, hip.library], MASK, shim)
    assert (result.status, result.stderr) == (0, "")
    assert result.values == {"main": "6", "pool": physical}
