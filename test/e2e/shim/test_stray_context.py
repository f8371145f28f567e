"""A process that was given one device, by name or by its rank, and opens another."""

import pytest

from fakes.cuda import run_on_cuda
from support.cuda_job import SHARED, STATIC

RANK = {"VISSHIM_DEVICE": "rank", "LOCAL_RANK": "3"}
RANK_1 = {"LOCAL_RANK": "1"}
STRAY = ["stray-context"]


@pytest.mark.parametrize("steps", ["alloc guard:0 [ zero=alloc ]", "guard:0 [ zero=alloc ] alloc"])
def test_it_names_the_call_and_the_file_that_opened_device_0(hip, steps):
    assert hip.job(steps, RANK).findings == []
    result = hip.job(f"{steps} set:1 one=alloc", RANK, shim=True)
    assert (result.values["alloc"], result.values["zero"]) == ("3", "0")
    assert result.findings == ["stray-context"]
    for word in ('LOCAL_RANK="3"', "device 0", "hipMalloc", "/hip-job"):
        assert word in result.finding("stray-context")


@pytest.mark.parametrize(
    ("steps", "env", "findings"),
    [
        ("set:0 alloc", RANK, STRAY),
        ("set:0 alloc", RANK | {"VISSHIM_MODE": "strict"}, STRAY),
        ("set:1 alloc set:0 alloc", RANK_1, STRAY),
        ("set:1 alloc guard:0 [ alloc ]", {"OMPI_COMM_WORLD_LOCAL_RANK": "1"}, STRAY),
        ("alloc get selecting:1 [ set:1 ]", RANK_1, STRAY),
        # These only look at another device, or choose one on purpose, or have another fault.
        ("devices alloc worker", RANK, []),
        ("alloc set:0 get set:1 last-error set:3 alloc", RANK, []),
        ("alloc guard:0 [ get ] guard:0 [ get ] alloc context:0", RANK, []),
        ("set:1 alloc worker guard:0 [ get ] set:2 alloc", RANK_1, []),
        ("set:0 alloc", RANK_1, []),
        ("alloc guard:1 [ alloc ]", RANK_1, []),
        ("set:0 alloc set:1 alloc", {"LOCAL_RANK": "0"}, []),
        ("set:0 alloc set:1 alloc", {"SLURM_LOCALID": "1", "SLURM_GPUS_PER_TASK": "2"}, []),
        ("alloc set:1 alloc", {}, []),
        ("set:3 alloc worker", RANK | {"VISSHIM_MODE": "warn"}, ["unbound-thread"]),
    ],
)
def test_a_rank_that_strays_to_gpu_0_is_reported_and_not_moved(hip, steps, env, findings):
    result = hip.job(steps, env, shim=True)
    assert result.findings == findings
    if findings == STRAY:
        assert result.stdout == hip.job(steps, env).stdout
        assert all(name in result.stderr for name in ("hipMalloc", "/hip-job"))


@pytest.mark.parametrize("program", [SHARED, STATIC])
@pytest.mark.parametrize(
    ("steps", "strays"),
    [
        ("alloc set:0 set:3", True),
        ("alloc cu-retain:0", True),
        ("alloc cu-create:0", True),
        ("devices alloc cu-active:0 guard:3 [ alloc ] pthread [ get alloc ]", False),
    ],
)
def test_on_cuda_it_is_reported_exactly_where_a_context_appears(program, steps, strays):
    result = run_on_cuda([program, *steps.split(), "live"], RANK, shim=True)
    assert result.values["live"] == ("0,3" if strays else "3")
    assert result.findings == (["stray-context"] if strays else [])
