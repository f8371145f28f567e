"""Where each thread's memory lands on AMD's own runtime, without the shim and with it."""

import re
import sys

import pytest

from support.harness import ROOT
from support.masks import INVALID

# Logical 0, 1 and 2. No logical index is also a visible physical one.
MASK = {"HIP_VISIBLE_DEVICES": "4,6,7"}


def answers(result):
    """What the job printed, less its successful selections."""
    return " ".join(line for line in result.stdout.splitlines() if not line.endswith("=ok"))


def compare(hip, policy, steps, without, with_shim, findings=()):
    env = {**MASK, "VISSHIM_DEVICE": policy}
    assert answers(hip.job(steps, env)) == without
    result = hip.job(steps, env, shim=True)
    assert (answers(result), result.findings) == (with_shim, list(findings))


def cases(*rows):
    """A table of (sentence, steps, answers without the shim, answers with it)."""
    return pytest.mark.parametrize(
        ("steps", "without", "with_shim"), [pytest.param(*row[1:], id=row[0]) for row in rows]
    )


@pytest.mark.parametrize(
    ("policy", "physical"), [(None, "6"), ("2", "7"), ("follow", "6"), ("off", "4")]
)
def test_every_kind_of_thread_lands_on_the_chosen_device(hip, policy, physical):
    kinds = {
        "pthread": "pthread [ {} ]",
        "c11": "c11 [ {} ]",
        "openmp": "openmp [ {} ]",
        "pool": "pool [ {} ]",
        "nested": "pthread [ c11 [ pthread [ {} ] ] ]",
    }
    steps = "pool [ ] set:1 " + " ".join(kinds[kind].format(f"{kind}=alloc") for kind in kinds)
    without, with_shim = (" ".join(f"{kind}={gpu}" for kind in kinds) for gpu in ("4", physical))
    compare(hip, policy, steps, without, with_shim)


@cases(
    ("with none selected the default applies", "init a=worker", "a=4", "a=4"),
    ("get-device gives the chosen device", "set:1 pthread [ get ]", "get=0", "get=1"),
    ("selecting one device twice selects one", "set:1 set:1 a=worker", "a=4", "a=6"),
    ("a worker never moves the main thread", "pthread [ set:2 ] a=alloc", "a=4", "a=4"),
    ("a thread's own selection wins", "set:1 pthread [ set:2 a=alloc ]", "a=7", "a=7"),
    ("even of device 0", "set:1 pthread [ set:0 a=alloc ]", "a=4", "a=4"),
    ("even after a bind", "set:1 pool [ a=alloc set:2 b=alloc ]", "a=4 b=7", "a=6 b=7"),
    (
        "first use fixes a device",
        "set:1 pool [ a=alloc ] set:2 pool [ b=alloc ]",
        "a=4 b=4",
        "a=6 b=6",
    ),
    ("so does get-device", "pool [ get ] set:1 pool [ a=alloc ]", "get=0 a=4", "get=0 a=4"),
    (
        "a worker's selection does not count beside main's",
        "set:1 pthread [ set:2 ] a=worker",
        "a=4",
        "a=6",
    ),
    ("nor does main's use of the default", "sync set:1 a=worker", "a=4", "a=6"),
    (
        "a guard keeps a selection",
        "set:1 guard:0 [ ] guard:2 [ guard:0 [ ] ] a=worker",
        "a=4",
        "a=6",
    ),
    ("so does a worker's guard", "set:1 pthread [ guard:2 [ ] ] a=worker", "a=4", "a=6"),
    ("a worker that starts inside a guard follows it", "set:2 guard:1 [ a=worker ]", "a=4", "a=7"),
    (
        "a known function selects after a question",
        "guard:2 [ ] selecting:1 [ set:1 ] a=worker",
        "a=4",
        "a=6",
    ),
    (
        "even with nothing to set",
        "g=get set:1 selecting:1 [ g=get ] a=worker",
        "g=0 g=1 a=4",
        "g=0 g=1 a=6",
    ),
    ("a count fixes nothing", "init pool [ n=count ] set:1 pool [ a=alloc ]", "n=3 a=4", "n=3 a=6"),
    ("a current context is a selection", "context:2 a=worker", "a=4", "a=7"),
    ("a pushed context is not", "push:2 a=worker", "a=4", "a=4"),
    ("a thread's own context wins", "set:1 pthread [ context:2 a=alloc ]", "a=7", "a=7"),
    ("a thread's pushed context wins", "set:1 pthread [ push:0 a=alloc ]", "a=4", "a=4"),
    ("the runtime's own thread is left alone", "set:1 callback [ get ]", "get=0", "get=0"),
)
def test_auto_binds_to_the_one_device_that_was_selected(hip, steps, without, with_shim):
    compare(hip, None, steps, without, with_shim)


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
    assert not findings or "VISSHIM_DEVICE" in shimmed.finding("unbound-thread")


@cases(
    ("it asks first", "init pthread [ set:1 ] pthread [ get a=alloc ]", "get=0 a=4", "get=0 a=4"),
    (
        "it uses a guard",
        "init pthread [ set:2 ] pthread [ guard:1 [ a=alloc ] ] pthread [ guard:0 [ b=alloc ] ]",
        "a=6 b=4",
        "a=6 b=4",
    ),
    (
        "it was the first to call, as Java's main is",
        "pool [ n=count ] pthread [ set:1 ] pool [ a=alloc ]",
        "n=3 a=4",
        "n=3 a=4",
    ),
)
def test_another_workers_selection_does_not_move_a_thread_if(hip, steps, without, with_shim):
    compare(hip, None, steps, without, with_shim)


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
    compare(hip, None, f"{before} a=worker b=worker", "a=4 b=4", "a=6 b=6", ["thread-moved"])


def test_the_announcement_names_the_thread_and_each_bind_is_logged(hip):
    env = {**MASK, "VISSHIM_LOG": "info"}
    result = hip.job("pthread [ set:2 ] worker worker", env, shim=True)
    named = re.findall(r"thread (\d+)", result.finding("thread-moved"))
    bound = re.findall(r"bound thread (\d+) to device 2", result.stderr)
    assert (named, len(set(bound))) == (bound[:1], 2)


@cases(
    ("the main thread is bound too", "get a=alloc b=worker", "get=0 a=4 b=4", "get=2 a=7 b=7"),
    ("a worker may be first", "a=worker", "a=4", "a=7"),
    ("several selections do not matter", "set:0 set:1 a=worker", "a=4", "a=7"),
    ("the runtime's own thread is left alone", "callback [ get ]", "get=0", "get=0"),
)
def test_an_index_binds_each_thread_that_selects_nothing(hip, steps, without, with_shim):
    compare(hip, "2", steps, without, with_shim)


def test_under_an_index_a_selection_moves_only_its_own_thread(hip):
    compare(hip, "2", "set:1 a=alloc b=worker", "a=6 b=4", "a=6 b=7", ["stray-context"])


def test_an_index_out_of_range_fails_each_thread_until_it_selects_a_device(hip):
    compare(
        hip,
        "4",
        "count a=alloc last-error b=alloc c=worker set:1 d=alloc",
        "count=3 a=4 last-error=0 b=4 c=4 d=6",
        f"count=3 a={INVALID} last-error=101 b={INVALID} c={INVALID} d=6",
        ["bad-ordinal"],
    )


@cases(
    ("the latest of several counts", "set:0 set:2 set:1 a=worker", "a=4", "a=6"),
    ("a pool moves", "set:1 pool [ a=alloc ] set:2 pool [ b=alloc ]", "a=4 b=4", "a=6 b=7"),
    ("and moves back to 0", "set:1 pool [ a=alloc ] set:0 pool [ b=alloc ]", "a=4 b=4", "a=6 b=4"),
    (
        "a pool that came first moves",
        "pool [ a=alloc ] set:1 pool [ get ]",
        "a=4 get=0",
        "a=4 get=1",
    ),
    ("one after a question counts", "get set:1 a=worker", "get=0 a=4", "get=0 a=6"),
    ("a pushed context is followed", "push:2 a=worker", "a=4", "a=7"),
    ("a context is followed", "set:1 context:2 a=worker", "a=4", "a=7"),
    ("a thread's own selection wins", "pool [ set:2 ] set:1 pool [ a=alloc ]", "a=7", "a=7"),
    ("a worker is not followed", "set:1 pthread [ set:2 ] a=worker", "a=4", "a=6"),
)
def test_follow_tracks_the_main_threads_latest_selection(hip, steps, without, with_shim):
    compare(hip, "follow", steps, without, with_shim)


def test_off_still_repairs_the_mask(hip):
    env = {"HIP_VISIBLE_DEVICES": "4-6", "VISSHIM_DEVICE": "off"}
    assert answers(hip.job("set:1 set:2 a=alloc b=worker", env, shim=True)) == "a=6 b=4"


@pytest.mark.parametrize("policy", ["auto", "1", "follow"])
def test_no_hidden_call_erases_a_pending_error(hip, policy):
    steps = "set:1 pool [ bad=set:9 ] set:1 pool [ peek-error last-error again=last-error a=alloc ]"
    errors = f"bad={INVALID} peek-error=101 last-error=101 again=0"
    compare(hip, policy, steps, f"{errors} a=4", f"{errors} a=6", ["bad-ordinal"])


@pytest.mark.parametrize(("shim", "physical"), [(False, "4"), (True, "6")])
def test_a_python_pool_made_before_ctypes_loads_the_runtime_is_bound(hip, shim, physical):
    script = ROOT / "test/e2e/shim/ctypes_pool.py"
    result = hip.run([sys.executable, "-I", "-S", script, hip.library], MASK, shim)
    assert (result.status, result.stderr) == (0, "")
    assert result.values == {"main": "6", "pool": physical}


def test_a_worker_that_forks_is_still_a_worker_in_the_child(hip):
    # HIP 6.3 cannot allocate in a forked child.
    steps = "set:1 pthread [ fork [ a=get pthread [ b=get ] ] ]"
    compare(hip, None, steps, "a=0 b=0", "a=1 b=1", ["forked"])
