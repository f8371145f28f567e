"""`doctor --pid` on processes whose environment in /proc no longer tells their devices."""

import os
import sys

import pytest

from e2e.cli.doctoring import DOCTOR, Report
from e2e.cli.watching import hip_job, waiting
from support.harness import HIP_JOB, VISSHIM

# As setproctitle does, it moves the environment away and then clears where it was.
SETS_ITS_TITLE = """
import ctypes, os, sys
for name, value in os.environ.items():
    os.putenv(name, value)
start, end = map(int, open("/proc/self/stat").read().split()[49:51])
ctypes.memset(start, 0, end - start)
ctypes.CDLL(sys.argv[1]).hipInit(0)
print("pid=", os.getpid(), flush=True)
sys.stdin.read()
"""


def examine(hip, pid, env=None):
    return Report(hip.run([*DOCTOR, "--pid", pid], env))


def own_codes(report):
    """Other tests may have jobs on the same simulated GPUs."""
    return [code for code in report.codes if code != "device-overlap"]


def test_a_job_that_rewrote_its_mask_is_shown_where_it_is_and_with_whom(hip):
    env = {"HIP_VISIBLE_DEVICES": "2,3", "SLURM_JOB_ID": "4711", "VISSHIM_LOG": "quiet"}
    with (
        hip_job(hip, "alloc", {"HIP_VISIBLE_DEVICES": "1", "SLURM_JOB_ID": "4700"}) as victim,
        hip_job(hip, "setenv:HIP_VISIBLE_DEVICES=0,1 set:1 worker", env) as job,
    ):
        report = examine(hip, job.pid)
        text = hip.run([VISSHIM, "doctor", "--pid", job.pid]).stdout

    assert (report.devices, report.codes) == ([0, 1], ["device-overlap", "mask-widened"])
    assert f"{victim.pid} " in report.finding("device-overlap")["message"]
    assert any('"2,3"' in note and '"0,1"' in note for note in report["notes"])
    (runtime,) = report["record"]["runtimes"]
    program = os.path.realpath(HIP_JOB)
    assert (report["record"]["job"], runtime["mask"]) == ("4711", "0,1")
    assert runtime["initialised_by"] == {"function": "hipSetDevice", "library": program}
    assert [(use["physical"], use["first_by"]) for use in runtime["used"]] == [
        (1, {"function": "hipMalloc", "library": program})
    ]
    assert [thread["logical"] for thread in runtime["threads_bound"]] == [1]
    assert all(word in text for word in ("hipSetDevice", "hipMalloc", program, "4700"))


def test_a_healthy_process_has_no_findings_though_doctor_has_no_runtime(hip):
    with hip_job(hip, "count", {"HIP_VISIBLE_DEVICES": "4,6"}) as job:
        report = examine(hip, job.pid, {"SIM_DRIVER": "absent"})
    assert (report.devices, report.codes) == ([4, 6], [])
    assert report["devices"][1]["pci_address"] == "0000:16:00.0"


@pytest.mark.parametrize(
    ("shim", "devices", "codes"), [(True, [4, 6], []), (False, [], ["process-unknown"])]
)
def test_a_process_that_set_its_title_is_cleared_only_by_its_record(hip, shim, devices, codes):
    argv = [sys.executable, "-c", SETS_ITS_TITLE, hip.library]
    with waiting(argv, hip.environment() | {"HIP_VISIBLE_DEVICES": "4,6"}, shim) as job:
        report = examine(hip, job.pid)
    assert (report.devices, own_codes(report)) == (devices, codes)


def test_a_mask_in_the_caller_s_shell_alone_is_noted(hip):
    mask = {"HIP_VISIBLE_DEVICES": "4,6"}
    with hip_job(hip, "count") as service, hip_job(hip, "count", mask) as masked:
        notes = [" ".join(examine(hip, job.pid, mask)["notes"]) for job in (service, masked)]
    assert ['HIP_VISIBLE_DEVICES="4,6"' in text for text in notes] == [True, False]
