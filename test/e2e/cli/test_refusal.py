"""--refusal exit, VISSHIM_EXPECT and VISSHIM_WAIT: a job that lacks its devices stops."""

import pytest

from e2e.cli.doctoring import DOCTOR, Report
from e2e.launchers.jobs import ALIASES, job_for, on_enflame, visshim_run
from fakes.standins import STANDINS
from support.harness import VISSHIM, run
from support.level_zero import ZE_JOB, LevelZero

TOPS = STANDINS["enflame"]
EXITS = visshim_run("--visible", "4,5", "--refusal", "exit")


@pytest.mark.parametrize("vendor", ["amd", "ascend", "nvidia"])
def test_a_refused_process_ends_only_if_that_was_asked_for(vendor):
    job = job_for(vendor)
    strays = job.command({ALIASES[vendor][0]: "0"})
    failing = job.run([*visshim_run("--visible", "4,5"), *strays])
    assert (failing.status, failing.values["count"]) == (0, job.refusal)

    ended = job.run([*EXITS, *strays])
    assert (ended.status, ended.values, ended.findings) == (123, {}, ["outside-allocation"])
    assert "VISSHIM_REFUSAL=exit" in ended.stderr

    healthy = job.run([*EXITS, *job.command({ALIASES[vendor][0]: "5"})])
    assert (healthy.status, job.first_device(healthy), healthy.stderr) == (0, 5, "")


def test_level_zero_is_ended_too():
    launch = visshim_run("--vendor=intel", "--visible=2,3", "--refusal=exit")
    assert LevelZero().run([*launch, "env", "ZE_AFFINITY_MASK=0", ZE_JOB]).status == 123


@pytest.mark.parametrize(
    ("mode", "mask", "status"), [("strict", "4,9", 123), ("enforce", "4,9", 0), ("enforce", "", 0)]
)
def test_the_preload_alone_ends_on_a_refusal_and_on_no_other_fault(mode, mask, status):
    env = {TOPS.variable: mask, "VISSHIM_MODE": mode, "VISSHIM_REFUSAL": " Exit"}
    assert run(TOPS.command("count"), on_enflame() | env, shim=True).status == status


def test_a_process_that_calls_no_runtime_is_never_ended():
    result = run([*EXITS, "env", f"{TOPS.variable}=0", "sh", "-c", "echo ran"], on_enflame())
    assert (result.status, result.stdout, result.stderr) == (0, "ran\n", "")


@pytest.mark.parametrize("mask", ["0", "4,6"])
def test_doctor_still_explains_the_refusal(mask):
    report = Report(run([*EXITS, "env", f"{TOPS.variable}={mask}", *DOCTOR], on_enflame()))
    assert report.codes == ["outside-allocation"]


def test_a_bad_action_stops_the_launch():
    result = run([*visshim_run("--refusal", "abort"), "true"])
    assert result.status == 125
    assert "fail or exit" in result.stderr


@pytest.mark.parametrize(
    ("env", "flags", "status", "words"),
    [
        ({"VISSHIM_EXPECT": " 8"}, [], 0, ""),
        ({"VISSHIM_EXPECT": "", "VISSHIM_WAIT": ""}, [], 0, ""),
        ({"VISSHIM_EXPECT": "2"}, [], 122, "expected 2 devices"),
        ({"VISSHIM_EXPECT": "2"}, ["--expect", "8"], 0, ""),
        ({"VISSHIM_EXPECT": "two"}, [], 125, "VISSHIM_EXPECT takes"),
        ({"VISSHIM_WAIT": "soon"}, [], 125, "VISSHIM_WAIT takes"),
        ({"VISSHIM_EXPECT": "9", "VISSHIM_WAIT": "0.01"}, [], 122, "expected 9 devices"),
    ],
)
def test_the_variables_stand_for_the_flags(env, flags, status, words):
    result = run([*visshim_run(*flags), "true"], on_enflame() | env)
    assert result.status == status
    assert words in result.stderr if words else result.stderr == ""


def test_an_expectation_is_not_passed_on_to_a_launch_that_narrows():
    env = on_enflame() | {"VISSHIM_EXPECT": "8", "VISSHIM_WAIT": "5"}
    assert run([*visshim_run(), *visshim_run("--visible", "4"), "true"], env).status == 0
    assert "unset VISSHIM_EXPECT;" in run([VISSHIM, "env"], env).stdout
