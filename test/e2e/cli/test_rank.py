"""VISSHIM_DEVICE=rank: each process of a launcher gets its own device, and sees all its peers."""

import pytest

from e2e.launchers.jobs import job_on_hip, visshim_run
from fakes.standins import STANDINS
from support.harness import HIP_JOB

#: In order of precedence.
RANK_VARIABLES = [
    "LOCAL_RANK",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MVP_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "PMI_LOCAL_RANK",
    "FLUX_TASK_LOCAL_ID",
    "JSM_NAMESPACE_LOCAL_RANK",
    "SLURM_LOCALID",
]
TOPS = STANDINS["enflame"]
STEPS = "count main=alloc pthread [ worker=alloc ]"


def by_rank(variables, standin=TOPS, mask="4,5,6,7", steps=STEPS):
    return standin.job(steps, {"VISSHIM_DEVICE": "rank", standin.variable: mask} | variables, True)


def test_without_the_shim_every_rank_lands_on_the_first_device(hip):
    variables = {"HIP_VISIBLE_DEVICES": "4,5,6,7", "VISSHIM_DEVICE": "rank", "LOCAL_RANK": "2"}
    assert hip.job("main=alloc worker", variables).values == {"main": "4", "worker": "4"}


@pytest.mark.parametrize("renumber", ["auto", "always"])
def test_a_rank_s_threads_land_on_its_device_and_its_peers_stay_visible(hip, renumber):
    launch = visshim_run("--visible", "4-7", "--device", "rank")
    command = [*launch, HIP_JOB, "worker", "get", "main=alloc", "devices"]
    result = job_on_hip(hip).run(command, {"LOCAL_RANK": "2", "VISSHIM_RENUMBER": renumber})
    assert result.values == {"worker": "6", "get": "2", "main": "6", "devices": "4,5,6,7"}
    assert result.stderr == ""


@pytest.mark.parametrize("vendor", STANDINS)
def test_ranks_work_on_every_stand_in(vendor):
    result = by_rank({"LOCAL_RANK": "1"}, STANDINS[vendor])
    assert (result.values, result.stderr) == ({"count": "4", "main": "5", "worker": "5"}, "")


@pytest.mark.parametrize("variable", RANK_VARIABLES)
def test_a_variable_overrules_all_after_it_and_info_names_it(variable):
    later = RANK_VARIABLES[RANK_VARIABLES.index(variable) + 1 :]
    result = by_rank({variable: "3", "VISSHIM_LOG": "info"} | dict.fromkeys(later, "1"))
    assert result.values == {"count": "4", "main": "7", "worker": "7"}
    assert f' {variable}="3"' in result.stderr.replace("(", " ")
    assert result.findings == []


@pytest.mark.parametrize(
    "variables",
    [{"LOCAL_RANK": " 2\r"}, {"LOCAL_RANK": "02"}, {"LOCAL_RANK": "", "SLURM_LOCALID": "2"}],
)
def test_a_rank_is_read_as_people_type_it(variables):
    result = by_rank(variables)
    assert (result.values["main"], result.stderr) == ("6", "")


@pytest.mark.parametrize("variables", [{}, {"LOCAL_RANK": "two"}, {"LOCAL_RANK": "-1"}])
def test_with_no_usable_rank_the_default_applies(variables):
    result = by_rank(variables)
    assert result.values == {"count": "4", "main": "4", "worker": "4"}
    assert result.findings == ["bad-setting"]


def test_a_rank_past_the_devices_wraps_and_says_so():
    result = by_rank({"LOCAL_RANK": "5"})
    assert result.values == {"count": "4", "main": "5", "worker": "5"}
    assert result.findings == ["shared-device"]


def test_a_rank_with_one_device_of_its_own_is_no_fault():
    result = by_rank({"SLURM_LOCALID": "3"}, mask="6")
    assert (result.values, result.stderr) == ({"count": "1", "main": "6", "worker": "6"}, "")


def test_a_thread_s_own_selection_wins_over_the_rank():
    result = by_rank(
        {"LOCAL_RANK": "1"}, steps="pthread [ set:3 own=alloc ] pthread [ worker=alloc ]"
    )
    assert result.values == {"set": "ok", "own": "7", "worker": "5"}


def test_the_launcher_that_sets_the_rank_may_come_after_run(hip):
    command = [*visshim_run("--device", "rank"), "env", "LOCAL_RANK=3", HIP_JOB, "worker"]
    result = job_on_hip(hip).run(command)
    assert (result.values, result.stderr) == ({"worker": "3"}, "")
