"""The allocation: what a program, its children and nested runs may do with the mask."""

import re
import socket
import sys

import pytest

from e2e.launchers.jobs import (
    ALIASES,
    PRINT_ENVIRONMENT,
    job_for,
    job_on_hip,
    seen,
    variables_of,
    visshim_run,
)
from fakes.cuda import uuid
from support.cuda_job import SHARED
from support.harness import HIP_JOB, assert_stopped, run
from support.masks import CUDA, HIP, ROCR

SLURM_STEP = {"SLURM_JOB_ID": "41", "SLURM_STEP_ID": "0", "SLURM_GPUS_ON_NODE": "2"}

UUIDS = f"{uuid(4)},{uuid(6)}"
REFUSED = (None, ["outside-allocation"])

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


def outcome(result):
    """The job's count and first device, or None if it was ended. Then its findings."""
    if (result.status, result.stdout) == (123, ""):
        return None, result.findings
    assert len(result.stderr.splitlines()) == len(result.findings)
    return seen(result), result.findings


@every_vendor
@every_place
def test_a_later_mask_is_kept_counted_within_the_allocation_or_refused(job, place):
    pair, first = ("4,7", 4) if job.vendor == "ascend" else ("7,4", 7)
    # The mask, the outcome, and the list that the fix offers.
    for mask, expected, offered in [
        ("5", ((1, 5), []), None),
        (pair, ((2, first), []), None),
        ("1,2", ((2, 5), ["mask-relative"]), "5,6"),
        ("3,4", REFUSED, "4,5,6,7"),
    ]:
        result = allocated(job, sets_mask(job, place, mask))
        assert outcome(result) == expected, mask
        assert not offered or re.search(f"[= ]{offered}  # ", result.stderr)


@every_vendor
@every_place
def test_a_launcher_may_widen_again_after_narrowing(job, place):
    narrow = ["env", f"{ALIASES[job.vendor][0]}=5"]
    if place == "nested run":
        narrow = visshim_run("--visible", "5")
    assert outcome(allocated(job, [*narrow, *sets_mask(job, place, "4,5,6,7")])) == ((4, 4), [])


@every_vendor
@every_place
def test_no_device_is_inside_every_allocation(job, place):
    result = allocated(job, sets_mask(job, place, "-1"))
    assert result.values["count"].split()[0] in ("0", "error")
    # The job selects device 0 whatever the count.
    assert result.findings == ["bad-ordinal"]


@every_vendor
@every_place
@pytest.mark.parametrize("mask", [None, "all"])
def test_a_removed_mask_gives_the_allocation(job, place, mask):
    result = allocated(job, sets_mask(job, place, mask))
    assert seen(result) == (4, 4)
    # Where one alias becomes `all`, another still holds the allocation, and nothing is amiss.
    if mask is None or len(ALIASES[job.vendor]) == 1 or place == "nested run":
        assert result.findings.count("outside-allocation") == 1


@every_vendor
def test_without_visshim_an_overwritten_mask_lands_on_another_job_s_device(job):
    variable = ALIASES[job.vendor][0]
    assert seen(job.run(job.command({variable: "0,1"}), {variable: "4,5,6,7"})) == (2, 0)


@every_vendor
def test_the_inherited_mask_is_the_allocation(job):
    variable = ALIASES[job.vendor][0]
    command = [*visshim_run(), *job.command({variable: "3,4"})]
    assert_stopped(job.run(command, {variable: "4-7"}), 123, "outside-allocation")


@every_place
def test_each_release_of_hip_keeps_to_the_allocation(hip, place):
    job = job_on_hip(hip)
    assert seen(allocated(job, sets_mask(job, place, "7,4"))) == (2, 7)
    assert seen(allocated(job, sets_mask(job, place, None))) == (4, 4)
    assert seen(allocated(job, sets_mask(job, place, "1,0"))) == (2, 5)
    assert outcome(allocated(job, sets_mask(job, place, "3,4"))) == REFUSED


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
        (f"unsetenv:{ROCR} setenv:{CUDA}=0,1", "2,3"),
        (f"setenv:{ROCR}=0,1 setenv:{CUDA}=0,1", "2,3"),
        (f"unsetenv:{ROCR} setenv:{CUDA}=4", None),
        (f"setenv:{ROCR}=4,5 setenv:{CUDA}=0,1", None),
    ],
)
def test_on_amd_devices_are_compared_after_both_layers(hip, changes, devices):
    command = [*visshim_run(), HIP_JOB, *changes.split(), "devices", "set:0"]
    result = job_on_hip(hip).run(command, {ROCR: "2,3", CUDA: "2,3"})
    if devices:
        assert result.values == {"devices": devices, "set": "ok"}
    else:
        assert_stopped(result, 123, "outside-allocation")


@every_place
@pytest.mark.parametrize(
    ("granted", "mode", "mask", "expected"),
    [
        ("4,5,6,7", "enforce", uuid(5)[:14], ((1, 5), [])),
        ("4,5,6,7", "strict", uuid(5)[:14], ((1, 5), [])),
        ("4,5,6,7", "enforce", uuid(0), REFUSED),
        ("4,5,6,7", "strict", uuid(0), REFUSED),
        (UUIDS, "enforce", "6", ((1, 6), [])),
        (UUIDS, "enforce", "1", ((1, 6), ["mask-relative"])),
        (UUIDS, "enforce", "5", REFUSED),
        (UUIDS, "enforce", uuid(6), ((1, 6), [])),
        (UUIDS, "enforce", uuid(1), REFUSED),
    ],
)
def test_a_uuid_is_compared_as_the_device_that_it_names(place, granted, mode, mask, expected):
    job = job_for("nvidia")
    command = [*visshim_run("--mode", mode), *sets_mask(job, place, mask)]
    assert outcome(job.run(command, {CUDA: granted})) == expected


def test_a_uuid_that_hsa_reads_is_compared_too(hip):
    job = job_on_hip(hip)
    assert outcome(allocated(job, job.command({ROCR: "GPU-" + "15" * 8}))) == ((1, 5), [])
    assert outcome(allocated(job, job.command({ROCR: "GPU-" + "10" * 8}))) == REFUSED


@pytest.mark.parametrize(
    ("steps", "findings"),
    [
        (f"setenv:{CUDA}=GPU-1", ["mask-out-of-range"]),
        (f"setenv:{CUDA}= cu-init setenv:{CUDA}={uuid(0)}", ["allocation-unchecked"]),
    ],
    ids=["the beginning of several UUIDs", "after the driver has read a mask"],
)
def test_a_uuid_that_cannot_be_looked_up_gets_one_finding_and_strict_refuses_it(steps, findings):
    command = [SHARED, *steps.split(), "cu-init"]
    for mode, status in [("enforce", 0), ("strict", 123)]:
        result = allocated(job_for("nvidia"), command, "--mode", mode)
        assert (result.status, result.findings) == (status, findings)


def test_the_child_that_lists_the_uuids_sends_no_signal_and_leaves_no_zombie():
    script = f"""if True:
        import ctypes, os, signal
        signal.signal(signal.SIGCHLD, lambda *_: print("signalled=yes"))
        os.environ[{CUDA!r}] = {uuid(5)!r}
        print(f"init={{ctypes.CDLL('libcuda.so.1').cuInit(0)}}")
        try:
            os.waitpid(-1, os.WNOHANG | 0x40000000)  # __WALL
        except ChildProcessError:
            print("children=none")
    """
    result = allocated(job_for("nvidia"), [sys.executable, "-S", "-c", script])
    assert (result.values, result.stderr) == ({"init": "0", "children": "none"}, "")


def test_finding_out_a_uuid_leaves_the_start_of_the_driver_to_the_program():
    steps = f"setenv:{CUDA}={uuid(5)} cu-version before=initialised cu-init cu-devices"
    result = allocated(job_for("nvidia"), [SHARED, *steps.split()])
    assert (result.values["before"], result.values["cu-devices"], result.stderr) == ("no", "5", "")


@pytest.mark.parametrize(
    ("between", "mask", "physical"),
    [
        ([*visshim_run("--visible", "6")], "0", 6),
        ([*visshim_run("--visible", "6")], "4", 4),
        ([*visshim_run("--visible", "6")], "1", None),
        ([*visshim_run("--visible", uuid(6))], "0", 6),
        (["env", f"{CUDA}=7,6", *visshim_run()], "1", 6),
        (["env", f"{CUDA}=3", *visshim_run(), *visshim_run()], "0", 7),
        ([*visshim_run("--visible", "3,2"), *visshim_run("--visible", "1")], "0", 6),
        ([*visshim_run("--visible", "6"), *visshim_run("--visible", "4-7")], "1", 5),
    ],
)
def test_a_mask_counts_within_the_devices_of_the_innermost_run(between, mask, physical):
    job = job_for("nvidia")
    result = allocated(job, [*between, *job.command({CUDA: mask})])
    assert seen(result) == (1, physical) if physical else result.status == 123
    assert "allocation-unchecked" not in result.findings


def test_children_keep_the_text_and_so_never_count_it_twice():
    job = job_for("nvidia")
    script = f'echo text=${CUDA}; exec sh -c \'exec "$@"\' - "$@"'
    result = allocated(job, ["env", f"{CUDA}=1", "sh", "-c", script, "-", *job.command()])
    assert (seen(result), result.values["text"]) == ((1, 5), "1")


def test_where_a_number_could_mean_two_devices_the_fix_is_relative_masks():
    job = job_for("nvidia")
    launch = visshim_run("--visible", "1,2")
    refused = job.run([*launch, *job.command({CUDA: "0"})])
    assert outcome(refused) == REFUSED
    fix = refused.finding("outside-allocation").split("; ", 1)[1]
    assert "--relative" in fix
    fixed = job.run([*launch, "sh", "-c", f'{fix}\n"$@"', "-", *job.command({CUDA: "0"})])
    assert (seen(fixed), fixed.stderr) == ((1, 1), "")


@pytest.mark.parametrize("launch", [[], visshim_run()], ids=["preloaded", "run"])
def test_a_job_that_has_lost_its_mask_gets_a_finding(launch):
    job = job_for("nvidia")
    result = job.run([*launch, *job.command()], SLURM_STEP, shim=True)
    assert outcome(result) == ((8, 0), ["grant-exceeded"])


def test_a_job_without_a_stated_grant_is_not_held_to_the_first_mask_that_it_had():
    job = job_for("nvidia")
    command = ["sh", "-c", f'{CUDA}=1 "$@"', "-", *job.command()]
    assert outcome(job.run(command, {"SLURM_JOB_ID": "7", CUDA: "0"}, shim=True)) == ((1, 1), [])


@pytest.mark.parametrize("granted", ["0,1", "2,3", "5"])
def test_an_amd_job_that_was_submitted_under_run_gets_what_its_scheduler_gives(hip, granted):
    submitted = ["env", "SLURM_JOB_ID=7", f"{ROCR}={granted}", "sh", "-c", '"$@"', "-"]
    result = allocated(job_on_hip(hip), [*submitted, HIP_JOB, "devices"])
    assert (result.values, result.stderr) == ({"devices": granted}, "")


@pytest.mark.parametrize("vendor", ["amd", "ascend", "nvidia"])
@pytest.mark.parametrize("mask", ["-1", ""])
def test_a_program_that_hides_every_device_gets_a_finding_only_if_it_needs_one(vendor, mask):
    def findings(steps):
        job = job_for(vendor)
        steps = f"setenv:{ALIASES[vendor][0]}={mask} {steps}"
        result = allocated(job, job.with_steps(steps.split()))
        assert result.status == 0
        return result.findings

    assert findings("count count") == []
    assert findings("count alloc alloc set:0") == ["devices-hidden"]


@every_place
@pytest.mark.parametrize(
    ("change", "mask", "devices", "findings"),
    [
        ("VISSHIM_MODE=warn", "0,1", (2, 0), {"outside-allocation"}),
        ("VISSHIM_MODE=off", "0,1", (2, 0), set()),
        ("VISSHIM_LOG=quiet", "3,4", None, {"outside-allocation"}),
    ],
)
def test_a_mode_lifts_the_limit_and_quiet_hides_no_refusal(place, change, mask, devices, findings):
    job = job_for("enflame")
    got, codes = outcome(allocated(job, ["env", change, *sets_mask(job, place, mask)]))
    assert (got, set(codes)) == (devices, findings)


@every_place
def test_unsetting_the_record_lifts_the_limit(place):
    job = job_for("enflame")
    result = allocated(job, ["env", "--unset=VISSHIM_ALLOCATION", *sets_mask(job, place, "0,1")])
    assert seen(result) == (2, 0)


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
    here["TOPS_VISIBLE_DEVICES"] = "2,3"
    assert outcome(job.run(job.command(), here)) == REFUSED

    assert outcome(job.run(job.command(), move(here))) == ((2, 2), [])
    command = [*visshim_run(), *job.command({"TOPS_VISIBLE_DEVICES": "4,5"})]
    assert outcome(job.run(command, move(here))) == REFUSED


@pytest.mark.parametrize("record", ["rubbish", "1;host=elsewhere;job=;TOPS_VISIBLE_DEVICES=4"])
def test_a_void_record_is_dropped_where_there_is_no_mask(record):
    assert "VISSHIM_ALLOCATION" not in launched({"VISSHIM_ALLOCATION": record})


@pytest.mark.parametrize("inherited", [{ROCR: "2,3", CUDA: "2,3"}, {CUDA: "2,3"}])
def test_in_a_job_the_scheduler_s_mask_limits_the_first_run_too(hip, inherited):
    def launch(*options):
        return job_on_hip(hip).run(
            [*visshim_run(*options), HIP_JOB, "devices"], SLURM_STEP | inherited
        )

    refused = launch("--visible", "0,1")
    assert (refused.status, refused.findings) == (123, ["outside-allocation"])
    assert "; --visible 2,3 " in refused.stderr
    narrowed = launch("--visible", "3")
    assert (narrowed.values, narrowed.stderr) == ({"devices": "3"}, "")
    assert launch("--visible", "all").values == {"devices": "2,3"}
    assert launch("--visible", "0,1", "--mode", "warn").values == {"devices": "0,1"}


def test_a_fix_does_not_unset_the_mask_that_run_wrote():
    job = job_for("amd")
    launch = visshim_run("--visible", "4,6")

    counted = job.run([*launch, *job.command({CUDA: "0"})])
    assert counted.findings == ["mask-relative"]
    assert f"; export {CUDA}=4 " in counted.stderr
    assert "unset" not in counted.stderr

    fixed = job.run([*launch, *job.command({CUDA: "4"})])
    assert (fixed.stdout, fixed.findings) == (counted.stdout, [])
