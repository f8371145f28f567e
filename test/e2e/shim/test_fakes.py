"""Every fake obeys the same switches, and every job knows the same words."""

import pytest

from fakes import cuda
from fakes.standins import STANDINS, THUNKED
from support.cuda_job import SHARED
from support.harness import BUILD, run

TOPS = STANDINS["enflame"]
COUNTS = {
    "stand-in": TOPS.command("first=count second=count"),
    "thunked": THUNKED.command("first=count second=count"),
    "toy": STANDINS["hygon"].command(
        "first=count second=count", BUILD / "test/e2e/loader/libamdhip64.so"
    ),
    "cuda": [SHARED, "cu-init", "first=cu-count", "second=cu-count"],
}


@pytest.mark.parametrize("fake", COUNTS)
@pytest.mark.parametrize(
    ("fault", "first", "second"),
    [(None, "3", "3"), ("negative-count", "-1", "-1"), ("first-count-fails", "error 999", "3")],
)
def test_a_switch_means_the_same_to_every_fake(fake, fault, first, second):
    values = run(COUNTS[fake], cuda.environment(devices=3, fault=fault)).values
    assert (values["first"], values["second"]) == (first, second)


def test_one_script_gives_one_answer_on_every_job(hip):
    steps = "devices set:1 get worker pool:1 [ set:2 ] pool:1 [ alloc ] spawn [ count ]"
    meant = {"devices": "3,5,6", "set": "ok", "get": "1", "worker": "3", "alloc": "6", "count": "3"}
    env = {"CUDA_VISIBLE_DEVICES": "3,5,6", TOPS.variable: "3,5,6"}
    assert hip.job(steps, env).values == meant
    assert cuda.run_on_cuda([SHARED, *steps.split()], env).values == meant
    assert TOPS.job(steps, env).values == meant


def test_the_guard_on_hip_goes_there_and_back(hip):
    values = hip.job("set:2 guard:1 [ inside=alloc ] after=alloc").values
    assert values == {"set": "ok", "inside": "1", "after": "2"}
