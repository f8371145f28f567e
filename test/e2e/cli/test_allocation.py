"""The allocation: what a program, its children and nested runs may do with the mask."""

import re
import socket

import pytest

from e2e.launchers.jobs import (
    ALIASES,
    PRINT_ENVIRONMENT,
    HipJob,
    job_for,
    masks_of,
    variables_of,
    visshim_run,
)
from fakes import cuda as cuda_standin
from support.harness import HIP_JOB, run

HIP, CUDA, ROCR = "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"
SLURM_STEP = {"SLURM_JOB_ID": "41", "SLURM_STEP_ID": "0"}

every_vendor = pytest.mark.parametrize("job", ALIASES, indirect=True)
every_place = pytest.mark.parametrize("place", ["process", "child", "nested run"])


@pytest.fixture
def job(request):
    return job_for(request.param)


def sets_mask(job, place, mask):
    """A command that sets `mask` as a launcher would, or removes every alias, and runs the job."""
    aliases = ALIASES[job.vendor]
    changes = dict.fromkeys(aliases) if mask is None else {aliases[0]: mask}
    if place == "process":
        return job.command(changes)
    if place == "nested run" and mask is not None:
        return [*visshim_run("--visible", mask), *job.command()]
    words = [f"--unset={name}" if mask is None else f"{name}={mask}" for name in changes]
    return ["env", *words, *(visshim_run() if place == "nested run" else []), *job.command()]


def allocated(job, command, *options):
    return job.run([*visshim_run("--visible", "4,5,6,7", *options), *command])


def seen(job, result):
    assert result.status == 0, result
    return int(result.values["count"]), job.first_device(result)


def assert_refused(result):
    assert (result.status, result.stdout) == (123, "")
    assert "outside-allocation" in result.findings


@every_vendor
@every_place
def test_a_mask_inside_the_allocation_holds_in_silence(job, place):
    pair, first = ("4,7", 4) if job.vendor == "ascend" else ("7,4", 7)
    for mask, expected in [("5", (1, 5)), (pair, (2, first))]:
        result = allocated(job, sets_mask(job, place, mask))
        assert (seen(job, result), result.stderr) == (expected, "")


@every_vendor
@every_place
def test_no_device_is_inside_every_allocation(job, place):
    result = allocated(job, sets_mask(job, place, "-1"))
    assert result.values["count"].split()[0] in ("0", "error")
    # The job selects device 0 whatever the count.
    assert result.findings == ["bad-ordinal"]


@every_vendor
@every_place
def test_a_launcher_may_widen_again_after_narrowing(job, place):
    narrow = ["env", f"{ALIASES[job.vendor][0]}=5"]
    if place == "nested run":
        narrow = visshim_run("--visible", "5")
    result = allocated(job, [*narrow, *sets_mask(job, place, "4,5,6,7")])
    assert (seen(job, result), result.stderr) == ((4, 4), "")


@every_vendor
@every_place
@pytest.mark.parametrize("mask", [None, "all"])
def test_a_removed_mask_gives_the_allocation(job, place, mask):
    result = allocated(job, sets_mask(job, place, mask))
    assert seen(job, result) == (4, 4)
    # Where one alias becomes `all`, another still holds the allocation, and nothing is amiss.
    if mask is None or len(ALIASES[job.vendor]) == 1 or place == "nested run":
        assert result.findings.count("outside-allocation") == 1


@every_vendor
@every_place
@pytest.mark.parametrize(("mask", "meant"), [("0,1", "4,5"), ("3,4", "4,5,6,7")])
def test_a_mask_outside_the_allocation_is_refused_with_the_likely_list(job, place, mask, meant):
    result = allocated(job, sets_mask(job, place, mask))
    assert_refused(result)
    fix = f"[= ]{meant}  # or .*lift the limit: unset VISSHIM_ALLOCATION$"
    assert re.search(fix, result.finding("outside-allocation"))


@every_vendor
def test_without_visshim_an_overwritten_mask_lands_on_another_job_s_device(job):
    variable = ALIASES[job.vendor][0]
    assert seen(job, job.run(job.command({variable: "0,1"}), {variable: "4,5,6,7"})) == (2, 0)


@every_vendor
def test_the_inherited_mask_is_the_allocation(job):
    variable = ALIASES[job.vendor][0]
    command = [*visshim_run(), *job.command({variable: "0,1"})]
    assert_refused(job.run(command, {variable: "4-7"}))


@every_place
def test_each_release_of_hip_keeps_to_the_allocation(hip, place):
    job = HipJob(hip)
    assert seen(job, allocated(job, sets_mask(job, place, "7,4"))) == (2, 7)
    assert seen(job, allocated(job, sets_mask(job, place, None))) == (4, 4)
    assert_refused(allocated(job, sets_mask(job, place, "0,1")))


@pytest.mark.parametrize(
    ("changes", "devices"),
    [
        ("", "2,3"),
        (f"setenv:{CUDA}=0,1", "2,3"),
        (f"setenv:{HIP}=1", "3"),
        (f"setenv:{ROCR}=3 setenv:{CUDA}=0", "3"),
        (f"unsetenv:{CUDA}", "2,3"),
        (f"unsetenv:{ROCR} setenv:{CUDA}=3,2", "3,2"),
        (f"unsetenv:{ROCR} unsetenv:{CUDA}", "2,3"),
        (f"unsetenv:{ROCR} setenv:{CUDA}=0,1", None),
        (f"setenv:{ROCR}=0,1 setenv:{CUDA}=0,1", None),
    ],
)
def test_on_amd_devices_are_compared_after_both_layers(hip, changes, devices):
    command = [*visshim_run(), HIP_JOB, *changes.split(), "devices", "set:0"]
    result = HipJob(hip).run(command, {ROCR: "2,3", CUDA: "2,3"})
    if devices:
        assert result.values == {"devices": devices, "set": "ok"}
    else:
        assert_refused(result)


@every_place
def test_uuids_against_indices_are_obeyed_unchecked(place):
    job = job_for("nvidia")
    result = allocated(job, sets_mask(job, place, cuda_standin.uuid(1)))
    assert seen(job, result) == (1, 1)
    assert set(result.findings) == {"allocation-unchecked"}


@every_place
def test_uuids_are_checked_against_uuids(place):
    job = job_for("nvidia")
    outer = visshim_run("--visible", f"{cuda_standin.uuid(4)},{cuda_standin.uuid(5)}")
    inside = job.run([*outer, *sets_mask(job, place, cuda_standin.uuid(5))])
    assert (seen(job, inside), inside.stderr) == ((1, 5), "")
    assert_refused(job.run([*outer, *sets_mask(job, place, cuda_standin.uuid(1))]))


@every_place
@pytest.mark.parametrize(("mode", "findings"), [("warn", {"outside-allocation"}), ("off", set())])
def test_warn_and_off_refuse_nothing(place, mode, findings):
    job = job_for("enflame")
    result = allocated(job, sets_mask(job, place, "0,1"), "--mode", mode)
    assert (seen(job, result), set(result.findings)) == ((2, 0), findings)


@every_place
def test_a_refusal_is_printed_even_under_quiet(place):
    job = job_for("enflame")
    result = allocated(job, ["env", "VISSHIM_LOG=quiet", *sets_mask(job, place, "0,1")])
    assert_refused(result)


@every_place
def test_unsetting_the_record_lifts_the_limit(place):
    job = job_for("enflame")
    result = allocated(job, ["env", "--unset=VISSHIM_ALLOCATION", *sets_mask(job, place, "0,1")])
    assert seen(job, result) == (2, 0)


def test_a_nested_run_refuses_an_inherited_mask_outside_the_allocation():
    job = job_for("enflame")
    command = ["env", "TOPS_VISIBLE_DEVICES=0,1", *visshim_run(), *job.command()]
    assert_refused(allocated(job, command))


def test_a_record_for_another_vendor_is_extended_and_not_lost():
    launches = [*visshim_run("--vendor", "sunrise", "--visible", "1,2"), "env"]
    launches += ["TANG_VISIBLE_DEVICES=2", *visshim_run("--vendor", "enflame", "--visible", "4,5")]
    record = variables_of(run([*launches, *PRINT_ENVIRONMENT]))["VISSHIM_ALLOCATION"]
    assert set(record.split("/")[3:]) == {"TANG_VISIBLE_DEVICES:1,2", "TOPS_VISIBLE_DEVICES:4,5"}


def launched(env):
    command = [*visshim_run("--vendor", "enflame"), *PRINT_ENVIRONMENT]
    return variables_of(run(command, env))


def moved_to_another_host(variables):
    record = variables["VISSHIM_ALLOCATION"]
    assert f"host:{socket.gethostname()}" in record
    return variables | {"VISSHIM_ALLOCATION": record.replace("host:", "host:other-")}


@pytest.mark.parametrize(
    "move",
    [
        pytest.param(moved_to_another_host, id="host"),
        pytest.param(lambda variables: variables | {"SLURM_JOB_ID": "42"}, id="job"),
        pytest.param(lambda variables: variables | {"SLURM_STEP_ID": "1"}, id="step"),
    ],
)
def test_the_record_is_void_elsewhere_and_a_run_there_replaces_it(move):
    job = job_for("enflame")
    here = launched(SLURM_STEP | {"TOPS_VISIBLE_DEVICES": "4,5"})
    here["TOPS_VISIBLE_DEVICES"] = "0,1"
    assert_refused(job.run(job.command(), here))

    result = job.run(job.command(), move(here))
    assert (seen(job, result), result.stderr) == ((2, 0), "")
    command = [*visshim_run(), *job.command({"TOPS_VISIBLE_DEVICES": "4,5"})]
    assert_refused(job.run(command, move(here)))


@pytest.mark.parametrize("record", ["rubbish", "1;host=elsewhere;job=;TOPS_VISIBLE_DEVICES=4"])
def test_a_void_record_is_dropped_where_there_is_no_mask(record):
    assert "VISSHIM_ALLOCATION" not in launched({"VISSHIM_ALLOCATION": record})


@pytest.mark.parametrize("inherited", [{ROCR: "2,3", CUDA: "2,3"}, {CUDA: "2,3"}])
def test_in_a_job_the_scheduler_s_mask_limits_the_first_run_too(hip, inherited):
    def launch(*options):
        return HipJob(hip).run([*visshim_run(*options), HIP_JOB, "devices"], SLURM_STEP | inherited)

    refused = launch("--visible", "0,1")
    assert (refused.status, refused.findings) == (123, ["outside-allocation"])
    assert "; --visible 2,3 " in refused.stderr
    narrowed = launch("--visible", "3")
    assert (narrowed.values, narrowed.stderr) == ({"devices": "3"}, "")
    assert launch("--visible", "all").values == {"devices": "2,3"}
    assert launch("--visible", "0,1", "--mode", "warn").values == {"devices": "0,1"}


def test_outside_a_job_the_first_run_may_leave_an_inherited_mask_and_says_so():
    command = [*visshim_run("--vendor", "enflame", "--visible", "0,1"), *PRINT_ENVIRONMENT]
    result = run(command, {"TOPS_VISIBLE_DEVICES": "2,3"})
    assert masks_of(variables_of(result)) == {"TOPS_VISIBLE_DEVICES": "0,1"}
    assert result.findings == ["mask-widened"]
