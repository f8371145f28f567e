"""Refusals, VISSHIM_EXPECT and VISSHIM_WAIT: a job that lacks its devices stops."""

import pytest

from e2e.api import evaluate
from e2e.cli.doctoring import DOCTOR, Report
from e2e.launchers.jobs import ALIASES, job_for, on_enflame, seen, visshim_run
from fakes.standins import STANDINS
from support.harness import VISSHIM, run

TOPS = STANDINS["enflame"]
EXITS = visshim_run("--visible", "4,5")


@pytest.mark.parametrize("vendor", ["amd", "ascend", "nvidia"])
def test_a_refused_process_ends_unless_it_asked_for_failing_calls(vendor):
    job = job_for(vendor)
    strays = job.command({ALIASES[vendor][0]: "3"})
    ended = job.run([*EXITS, *strays])
    assert (ended.status, ended.values, ended.findings) == (123, {}, ["outside-allocation"])
    assert "VISSHIM_REFUSAL=fail" in ended.stderr

    failing = job.run([*visshim_run("--visible", "4,5", "--refusal", "fail"), *strays])
    assert (failing.status, failing.values["count"]) == (0, job.refusal)

    healthy = job.run([*EXITS, *job.command({ALIASES[vendor][0]: "5"})])
    assert (seen(healthy), healthy.stderr) == ((1, 5), "")


@pytest.mark.parametrize("vendor", ["enflame", "nvidia"])
@pytest.mark.parametrize(
    ("mode", "mask", "status"),
    [("strict", "4,9", 123), ("strict", "9", 123), ("strict", "", 0), ("enforce", "4,9", 0)],
)
def test_the_preload_alone_ends_on_a_refusal_and_on_no_other_fault(vendor, mode, mask, status):
    job = job_for(vendor)
    env = {ALIASES[vendor][0]: mask, "VISSHIM_MODE": mode}
    assert job.run(job.command(), env, shim=True).status == status


def test_the_api_returns_an_error_and_the_programs_own_call_then_ends_it():
    env = on_enflame() | {TOPS.variable: "4,9", "VISSHIM_MODE": "strict"}
    code = f"""
        count = call("device_count", platform())
        if not os.fork():
            ctypes.CDLL({str(TOPS.library)!r}).topsGetDeviceCount(ctypes.byref(ctypes.c_int()))
            os._exit(0)
        [count, os.waitstatus_to_exitcode(os.wait()[1])]
    """
    assert evaluate(code, env, shim=True) == ["EPERM", 123]


def test_a_process_that_calls_no_runtime_is_never_ended():
    result = run([*EXITS, "env", f"{TOPS.variable}=0", "sh", "-c", "echo ran"], on_enflame())
    assert (result.status, result.stdout, result.stderr) == (0, "ran\n", "")


@pytest.mark.parametrize("mask", ["3", "4,6"])
def test_doctor_still_explains_the_refusal(mask):
    report = Report(run([*EXITS, "env", f"{TOPS.variable}={mask}", *DOCTOR], on_enflame()))
    assert report.codes == ["outside-allocation"]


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
