"""VISSHIM_DEVICE=rank: each process of a launcher gets its own device, and sees all its peers."""

import pytest

from e2e.launchers.jobs import job_on_hip, visshim_run
from e2e.shim.scenario import compare
from fakes.standins import STANDINS
from support.harness import HIP_JOB

TOPS = STANDINS["enflame"]
BY_RANK = {"VISSHIM_DEVICE": "rank"}
STEPS = "?=count ?=alloc ?=worker"


@pytest.mark.parametrize("renumber", ["auto", "always"])
def test_a_rank_s_threads_land_on_its_device_and_its_peers_stay_visible(hip, renumber):
    variables = {"LOCAL_RANK": "2", "VISSHIM_RENUMBER": renumber}
    plain = hip.job("main=alloc worker", variables | BY_RANK | {hip.variable: "4,5,6,7"})
    assert plain.values == {"main": "4", "worker": "4"}
    launch = visshim_run("--visible", "4-7", "--device", "rank")
    command = [*launch, HIP_JOB, "worker", "get", "main=alloc", "devices"]
    result = job_on_hip(hip).run(command, variables)
    assert result.values == {"worker": "6", "get": "2", "main": "6", "devices": "4,5,6,7"}
    assert result.stderr == ""


@pytest.mark.parametrize("standin", STANDINS.values(), ids=STANDINS)
def test_ranks_work_on_every_stand_in(standin):
    env = BY_RANK | {standin.variable: "4,5,6,7", "LOCAL_RANK": "1"}
    result = standin.job("count alloc worker", env, shim=True)
    assert (result.values, result.stderr) == ({"count": "4", "alloc": "5", "worker": "5"}, "")


@pytest.mark.parametrize(
    ("variables", "physical", "findings"),
    [
        ({"LOCAL_RANK": " 2\r"}, 6, ""),
        ({"LOCAL_RANK": "02"}, 6, ""),
        ({"LOCAL_RANK": "", "SLURM_LOCALID": "2"}, 6, ""),
        ({"LOCAL_RANK": "5"}, 5, "shared-device"),
        ({}, 4, "bad-setting"),
        ({"LOCAL_RANK": "two"}, 4, "bad-setting"),
        ({"LOCAL_RANK": "-1"}, 4, "bad-setting"),
    ],
)
def test_a_rank_is_read_as_people_type_it_and_wraps_around(variables, physical, findings):
    env = BY_RANK | {TOPS.variable: "4,5,6,7"} | variables
    compare(TOPS, STEPS, env, "4 | 4 | 4", f"4 | {physical} | {physical}", findings)


def test_info_names_the_variable_that_gave_the_rank():
    env = BY_RANK | {"MPI_LOCALRANKID": "3", "SLURM_LOCALID": "1", "VISSHIM_LOG": "info"}
    result = TOPS.job("alloc", env, shim=True)
    assert (result.values, result.findings) == ({"alloc": "3"}, [])
    assert 'MPI_LOCALRANKID="3"' in result.stderr


def test_a_rank_with_one_device_of_its_own_is_no_fault():
    compare(TOPS, STEPS, BY_RANK | {TOPS.variable: "6", "SLURM_LOCALID": "3"}, "1 | 6 | 6")


def test_a_thread_s_own_selection_wins_over_the_rank():
    env = BY_RANK | {"LOCAL_RANK": "1"}
    compare(TOPS, "pthread [ set:3 ?=alloc ] ?=worker", env, "3 | 0", "3 | 1", "stray-context")


def test_the_launcher_that_sets_the_rank_may_come_after_run(hip):
    command = [*visshim_run("--device", "rank"), "env", "LOCAL_RANK=3", HIP_JOB, "worker"]
    result = job_on_hip(hip).run(command)
    assert (result.values, result.stderr) == ({"worker": "3"}, "")
