"""What `visshim ps` reads from the kernel about processes that run without the shim."""

import pytest

from e2e.cli import kernel_files as kernel
from e2e.cli.kernel_files import MIB, Link, kfd_process, process
from e2e.cli.watching import Listing

HIP_NODES = ["kfd", "dri/renderD128", "dri/renderD129", "dri/renderD130"]


def ps_on(folder, files):
    return Listing(kernel.visshim_on(folder, process(1) | files, ["ps", "--json"]))


def test_without_the_shim_it_says_what_the_kernel_tells(tmp_path):
    files = kernel.amd(buses=(0x30, 0x31, 0x32)) | kernel.nvidia()
    files |= process(100, environ="SLURM_JOB_ID=2\0")
    files |= process(101, HIP_NODES, "SLURM_JOB_ID=1\0HIP_VISIBLE_DEVICES=1,2\0")
    files |= process(102, HIP_NODES, "\0\0\0\0", parent=100)
    files |= kfd_process(101, [0, 0, 64 * MIB]) | kfd_process(102, [0, 0, 0], queues=[2])
    files |= process(103, ["nvidia0"])
    files |= kernel.intel_process(104, "xe 6.12", [5], library="libgallium.so")
    files |= process(105, ["davinci_manager"], "ASCEND_RT_VISIBLE_DEVICES=3\0")
    listing = ps_on(tmp_path, files)

    keys = ["vendor", "job", "source", "visible", "used"]
    assert {row["pid"]: [row[key] for key in keys] for row in listing["processes"]} == {
        101: ["amd", "1", "kernel", [1, 2], [2]],
        102: ["amd", "2", "kernel", None, [2]],
        103: ["nvidia", None, "kernel", [2], None],
        105: ["ascend", None, "environment", [3], None],
    }
    assert listing["overlaps"] == [
        {"vendor": "amd", "physical": 2, "pci_address": "0000:32:00.0", "pids": [101, 102]}
    ]
    assert "102" in listing["notes"][0]


def test_the_memory_that_hip_takes_as_it_starts_is_no_use(tmp_path):
    files = kernel.amd() | process(101, HIP_NODES, uid=1) | process(102, HIP_NODES, uid=2)
    files |= kfd_process(101, [4 * MIB, 2 * MIB, 2 * MIB]) | kfd_process(102, [2 * MIB] * 3, [1])
    listing = ps_on(tmp_path, files)
    assert ([row["used"] for row in listing["processes"]], listing["overlaps"]) == ([[0], [1]], [])


def test_a_mask_under_isolate_is_shown_with_the_host_s_numbers(tmp_path):
    files = process(101, ["kfd", "dri/renderD130"], "HIP_VISIBLE_DEVICES=0\0")
    listing = ps_on(tmp_path, kernel.amd() | files | kfd_process(101, [0, 0, 0], [2]))
    assert listing.devices(101) == ("kernel", [2], [2])


def test_in_a_container_amdkfd_s_pids_are_not_taken_for_ours(tmp_path):
    files = kernel.amd() | process(101, HIP_NODES) | kfd_process(101, [0, 0, 0], [2])
    listing = ps_on(tmp_path, files | {"proc/self/ns/pid": Link("pid:[4026532301]")})
    assert listing.row(101)["used"] is None
    assert "container" in listing["notes"][-1]


@pytest.mark.parametrize(
    ("version", "used"),
    [
        ("i915 6.1", ["0000:21:00.0"]),
        ("i915 6.12", ["0000:21:00.0"]),
        ("xe 6.12", ["0000:21:00.0"]),
        ("xe 6.8", None),
    ],
)
def test_an_intel_gpu_is_used_where_an_engine_has_run(tmp_path, version, used):
    listing = ps_on(tmp_path, kernel.intel_process(101, version, [0, 28257900, 0]))
    assert (listing.row(101)["vendor"], listing.row(101)["used_pci_addresses"]) == ("intel", used)


@pytest.mark.parametrize(
    ("cgroup", "one", "other", "jobs"),
    [
        ("/slurm_node7/uid_0/job_{}/step_0/task_0", "41", "42", ["41", "41", "42"]),
        ("/system.slice/slurmstepd.scope/job_{}/step_batch/user", "41", "42", ["41", "41", "42"]),
        (
            "/system.slice/node7_slurmstepd.scope/{}/step_0/user/task_0",
            "s5K1KKYAYG5D00",
            "sEKNKTV3WPV500",
            ["41", "41", "sEKNKTV3WPV500"],
        ),
    ],
)
def test_the_processes_in_a_slurm_job_s_cgroup_are_one_job(tmp_path, cgroup, one, other, jobs):
    files = kernel.amd() | process(101, HIP_NODES, "A=1\0", cgroup.format(one))
    files |= process(102, HIP_NODES, "SLURM_JOB_ID=41\0", cgroup.format(one))
    files |= kfd_process(101, [], [0, 1]) | kfd_process(102, [], [0])
    files |= process(103, HIP_NODES, "A=1\0", cgroup.format(other)) | kfd_process(103, [], [1])
    listing = ps_on(tmp_path, files)
    assert [row["job"] for row in listing["processes"]] == jobs
    assert listing.overlaps(101, 102, 103) == [(1, {101, 103})]
