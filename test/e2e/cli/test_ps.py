"""`visshim ps` on real HIP, and on records that the test writes."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from e2e.cli import private_dev
from e2e.cli.watching import AS_NOBODY, Listing, go_on, hip_job, ps, slot, waiting
from e2e.launchers.private import only_child, require, unshare_command
from fakes import cuda
from fakes.standins import INTERFACES
from support.cuda_job import SHARED, STATIC
from support.harness import HIP_JOB, SHIM, SIMULATOR, VISSHIM, open_folder, run

MASK = {"HIP_VISIBLE_DEVICES": "4,6"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")


def test_a_process_shows_its_job_devices_and_findings(hip):
    env = MASK | {"SLURM_JOB_ID": "4711", "VISSHIM_LOG": "quiet"}
    with hip_job(hip, "set:1 alloc setenv:HIP_VISIBLE_DEVICES=0 count worker", env) as job:
        row = ps().row(job.pid)
        text = run([VISSHIM, "ps", job.pid]).stdout
    assert row == {
        "pid": job.pid,
        "user": run(["id", "-un"]).stdout.strip(),
        "job": "4711",
        "command": "hip-job",
        "vendor": "amd",
        "source": "shim",
        "visible": [4, 6],
        "used": [6],
        "used_pci_addresses": ["0000:16:00.0"],
        "findings": ["late-mask"],
    }
    assert " ".join(text.splitlines()[1].split()[2:]) == "4711 hip-job amd shim 4,6 6 late-mask"


@pytest.mark.parametrize(
    ("steps", "env", "used"),
    [
        ("devices set:0 set:1 get", {}, []),
        ("alloc", {}, [4]),
        ("guard:1 [ alloc ] guard:1 [ alloc ]", {}, [6]),
        ("set:0 set:1 set:0 set:1 alloc set:0 set:1 alloc set:0", {}, [6]),
        ("set:0 set:1 set:0 set:1 alloc set:0 set:1 alloc set:0 alloc", {}, [4, 6]),
        ("set:1 alloc set:0 alloc", {"VISSHIM_RENUMBER": "always"}, [4, 6]),
        ("set:1 worker", {"VISSHIM_MODE": "warn"}, [4]),
        ("worker", {"VISSHIM_DEVICE": "1"}, [6]),
    ],
)
def test_a_device_is_used_once_something_is_put_on_it(hip, steps, env, used):
    with hip_job(hip, steps, MASK | env) as job:
        assert ps(job.pid).devices(job.pid) == ("shim", [4, 6], used)


@pytest.mark.parametrize("program", [SHARED, STATIC])
def test_on_cuda_a_context_is_a_use(program):
    env = cuda.environment() | {"CUDA_VISIBLE_DEVICES": "4,6"}
    with waiting([program, "devices", "pid", "wait", "set:1", "pid", "wait"], env) as job:
        assert ps(job.pid).devices(job.pid) == ("shim", [4, 6], [])
        go_on(job)
        assert ps(job.pid).devices(job.pid) == ("shim", [4, 6], [6])


def test_an_index_that_the_runtime_may_have_misread_is_not_shown(hip):
    env = {"ROCR_VISIBLE_DEVICES": "1,2", "CUDA_VISIBLE_DEVICES": "1,2", "VISSHIM_MODE": "warn"}
    with hip_job(hip, "alloc", env) as job:
        row = ps(job.pid).row(job.pid)
    assert (row["used"], row["used_pci_addresses"]) == ([None], ["0000:12:00.0"])


@pytest.mark.parametrize(("mode", "used"), [("enforce", [4]), ("warn", [None])])
def test_a_variable_that_the_runtime_ignores_names_its_devices_only_if_it_is_obeyed(mode, used):
    ascend = INTERFACES["ascend"]
    env = ascend.environment() | {"NPU_VISIBLE_DEVICES": "4,6", "VISSHIM_MODE": mode}
    with waiting(ascend.command("set:0 alloc pid wait"), env) as job:
        assert ps(job.pid).row(job.pid)["used"] == used


def test_a_child_never_shows_its_parent_s_record(hip):
    steps = "alloc fork [ pid wait set:1 alloc pid wait exec [ pid wait ] ]"
    with hip_job(hip, steps, MASK) as job:
        child = job.said
        assert ps(child).row(child)["source"] == "environment"
        assert "visshim-record" not in run(["ls", "-l", f"/proc/{child}/fd"]).stdout
        go_on(job)
        listing = ps(job.pid, child)
        assert (listing.row(child)["used"], listing.row(child)["findings"]) == ([6], ["forked"])
        assert (listing.row(job.pid)["used"], listing.row(job.pid)["findings"]) == ([4], [])
        go_on(job)
        assert ps(child).devices(child) == ("environment", [4, 6], None)


REPLACES_ITS_DESCRIPTOR = """
import ctypes, os, sys
hip = ctypes.CDLL(sys.argv[1])
def use(device):
    assert hip.hipSetDevice(device) == hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), 8) == 0
def pause():
    print("pid=", os.getpid(), flush=True)
    input()
use(0)
(number,) = [n for n in range(256) if "visshim-record" in os.path.realpath(f"/proc/self/fd/{n}")]
os.dup2(os.open(sys.argv[2], os.O_RDWR), number)
pause()
use(1)
if os.fork() == 0:
    os._exit(os.write(number, b"mine"))
os.wait()
pause()
"""


def test_a_program_may_put_its_own_file_in_the_record_s_place(hip, tmp_path):
    own = tmp_path / "own"
    own.touch()
    argv = [sys.executable, "-c", REPLACES_ITS_DESCRIPTOR, hip.library, own]
    with waiting(argv, hip.environment() | MASK) as job:
        assert ps(job.pid).devices(job.pid) == ("environment", [4, 6], None)
        go_on(job)
        assert ps(job.pid).devices(job.pid) == ("shim", [4, 6], [4, 6])
    assert own.read_text() == "mine"


@pytest.mark.parametrize(
    "before", [["prlimit", "--nofile=40"], ["prlimit", "--fsize=0"], ["env", "VISSHIM_RECORD=off"]]
)
def test_a_program_runs_on_where_no_record_can_be_made(hip, before):
    with hip_job(hip, "set:1 worker", MASK, before=before) as job:
        assert ps(job.pid).devices(job.pid) == ("environment", [4, 6], None)
    assert job.returncode == 0


def test_the_record_takes_no_standard_descriptor_and_cannot_be_cut_short(hip):
    before = ["sh", "-c", 'exec "$@" 2>&-', "sh"]
    with hip_job(hip, "alloc pid wait set:1 alloc pid wait", MASK, before=before) as job:
        links = Path(f"/proc/{job.pid}/fd").iterdir()
        (record,) = [link for link in links if "visshim-record" in os.readlink(link)]
        assert int(record.name) > 9
        with pytest.raises(PermissionError):
            os.truncate(record, 0)
        record_file = os.open(record, os.O_WRONLY)
        os.write(record_file, b"x" * 131072)
        os.close(record_file)
        assert "damaged" in " ".join(ps(job.pid)["notes"])
        go_on(job)
        assert ps(job.pid).row(job.pid)["used"] == [4, 6]


def test_only_a_device_that_two_jobs_use_is_an_overlap(hip):
    def job(name, steps):
        return hip_job(hip, steps, {"HIP_VISIBLE_DEVICES": "3,5", "SLURM_JOB_ID": name})

    with job("1", "alloc") as one, job("2", "set:1 alloc pid wait set:0 alloc pid wait") as other:
        assert ps(one.pid, other.pid).overlaps(one.pid, other.pid) == []
        go_on(other)
        assert ps(one.pid).overlaps(one.pid, other.pid) == [(3, {one.pid, other.pid})]
        result = run([VISSHIM, "ps", one.pid])
    assert result.status == 1
    assert "0000:13:00.0" in result.stdout and "job 2" in result.stdout


@as_root
def test_a_user_sees_their_own_processes_and_root_sees_all(hip):
    require("setpriv")
    if hip.search_path:
        pytest.skip("another user cannot read this runtime")
    with open_folder() as folder:
        job, visshim, *preloads = (
            shutil.copy(path, folder) for path in (HIP_JOB, VISSHIM, SHIM, SIMULATOR)
        )
        env = hip.environment() | {"HIP_VISIBLE_DEVICES": "7", "LD_PRELOAD": ":".join(preloads)}
        with (
            waiting([*AS_NOBODY, job, "alloc", "pid", "wait"], env, shim=False) as theirs,
            hip_job(hip, "alloc", {"HIP_VISIBLE_DEVICES": "7"}) as ours,
        ):
            seen = Listing(run([*AS_NOBODY, visshim, "ps", "--json"]))
            assert seen.devices(theirs.pid) == ("shim", [7], [7])
            assert ours.pid not in [row["pid"] for row in seen["processes"]]
            assert "root" in seen["notes"][-1]
            assert run([*AS_NOBODY, visshim, "ps", ours.pid]).status == 2
            doctor = run([*AS_NOBODY, visshim, "doctor", "--json", "--pid", theirs.pid])
            assert "could not be read" in doctor.stdout
            assert ps().overlaps(theirs.pid, ours.pid) == [(7, {theirs.pid, ours.pid})]


def test_a_container_s_device_0_is_matched_by_its_pci_address(hip):
    def container(job, hidden):
        env = {"SIM_REFUSED": hidden, "SLURM_JOB_ID": job}
        return hip_job(hip, "alloc", env, before=unshare_command())

    with (
        container("1", "0") as first,
        container("2", "0,1") as second,
        hip_job(hip, "alloc", {"HIP_VISIBLE_DEVICES": "2"}) as host,
    ):
        pids = [only_child(first.pid), only_child(second.pid), host.pid]
        listing = ps(*pids, env=hip.environment())
    assert first.said == 1
    assert [listing.row(pid)["used"] for pid in pids] == [[1], [2], [2]]
    assert listing.overlaps(*pids) == [(2, set(pids[1:]))]


def jobs_then_ps(machine, folder, launches, env=None, program=HIP_JOB, before=""):
    """Starts `program` after each of `launches`, as a job of its own, and gives root's `ps`."""
    script = f"cd {folder}; mkfifo input; exec 3<>input\n"
    for job, launch in enumerate(launches):
        script += f"""
            SLURM_JOB_ID={job} {launch} {program} alloc pid wait <&3 >{job} & pids="$pids $!"
            until grep -qs pid= {job}; do kill -0 $! || exit; sleep 0.02; done"""
    script += f"\n{VISSHIM} ps --json $pids; status=$?; kill $pids; exit $status"
    listing = Listing(machine.run(script, env, before, as_root=True))
    rows = sorted(listing["processes"], key=lambda row: row["job"])
    return rows, listing.overlaps(*(row["pid"] for row in rows))


def test_jobs_under_isolate_have_the_host_s_numbers(hip, tmp_path):
    launches = [f"{VISSHIM} run --isolate --visible {gpus} --" for gpus in ("1", "2", "3,0")]
    rows, overlaps = jobs_then_ps(private_dev.amd(hip), tmp_path, launches)
    assert [row["visible"] for row in rows] == [[1], [2], [3, 0]]
    assert ([row["used"] for row in rows], overlaps) == ([[1], [2], [3]], [])


@pytest.mark.slow
def test_the_partitions_of_a_card_are_devices_of_their_own(hip, tmp_path):
    flags = ["--visible 0", "--visible 1", "--isolate --visible 2", "--visible 2"]
    launches = [f"{VISSHIM} run {each} --" for each in flags]
    rows, overlaps = jobs_then_ps(private_dev.amd(hip), tmp_path, launches, {"SIM_PARTITIONS": 1})
    assert [row["used"] for row in rows] == [[0], [1], [2], [2]]
    assert overlaps == [(2, {rows[2]["pid"], rows[3]["pid"]})]


@pytest.mark.parametrize("program", [SHARED, STATIC])
def test_containers_that_have_a_mig_slice_each_and_no_mask_share_nothing(program):
    def job(name, sliced):
        env = cuda.environment(devices=1, sliced=sliced) | {"SLURM_JOB_ID": name}
        return waiting([program, "alloc", "pid", "wait"], env)

    with job("1", "0.0") as first, job("2", "0.1") as second, job("3", "0.1") as third:
        pids = (first.pid, second.pid, third.pid)
        assert ps(*pids).overlaps(*pids) == [(0, {second.pid, third.pid})]


def test_on_nvidia_a_card_with_slices_is_not_called_shared_on_its_address_alone(tmp_path):
    launches = [f"{VISSHIM} run --isolate --visible {gpu} --" for gpu in (1, 1, 2, 2)]
    slices = "mkdir -p /proc/driver/nvidia/capabilities/gpu1/mig/gi1"
    rows, overlaps = jobs_then_ps(private_dev.nvidia(), tmp_path, launches, {}, STATIC, slices)
    assert [row["used"] for row in rows] == [[1], [1], [2], [2]]
    assert overlaps == [(1, {rows[0]["pid"], rows[1]["pid"]})]


def test_without_the_kernel_s_list_two_partitions_are_no_overlap(hip):
    def job(name):
        env = {"SIM_PARTITIONS": "1", "HIP_VISIBLE_DEVICES": name, "SLURM_JOB_ID": name}
        return hip_job(hip, "alloc", env)

    with job("1") as one, job("2") as other:
        assert ps(one.pid, other.pid).overlaps(one.pid, other.pid) == []


ENDS_ITS_MAIN_THREAD = """
import ctypes, os, sys, threading, time
hip = ctypes.CDLL(sys.argv[1])
assert hip.hipSetDevice(1) == hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), 8) == 0
def go_on():
    while "zombie" not in open("/proc/self/status").read():
        time.sleep(0.01)
    print("pid=", os.getpid(), flush=True)
    sys.stdin.read()
    os._exit(0)
threading.Thread(target=go_on).start()
ctypes.CDLL(None).pthread_exit(None)
"""


def test_a_process_is_shown_after_its_main_thread_has_exited(hip):
    argv = [sys.executable, "-c", ENDS_ITS_MAIN_THREAD, hip.library]
    with waiting(argv, hip.environment() | MASK) as job:
        assert ps().devices(job.pid) == ps(job.pid).devices(job.pid) == ("shim", [4, 6], [6])
        assert "(physical 6)" in hip.run([VISSHIM, "doctor", "--pid", job.pid]).stdout


@contextlib.contextmanager
def own_record(contents):
    """Gives this process a record."""
    with open(os.memfd_create("visshim-record"), "wb", buffering=0) as file:
        file.write(contents)
        yield os.getpid()


def whole(*lines, serial=1, pid=None, **options):
    first = b"process\t%d\t%d\tjob%%1b[2J" % (serial, pid or os.getpid())
    return slot(first, b"runtime\tamd\tnative\t\t1", *lines, **options)


def test_a_reader_takes_the_newer_whole_slot_and_skips_what_it_does_not_know():
    older = whole(b"device\t0\t1").ljust(65536, b"\0")
    newer = whole(b"device\t0\t2\t\t\tmore", b"news\t1", b"use\t0", b"use\t9", serial=2)
    with own_record(older + newer) as pid:
        assert ps(pid).devices(pid) == ("shim", [2], [2])
    with own_record(older + newer.replace(b"news", b"torn")) as pid:
        assert ps(pid).devices(pid) == ("shim", [1], [])


@pytest.mark.parametrize(
    ("make", "note"),
    [
        (lambda: b"", "damaged"),
        (lambda: whole()[:-1], "damaged"),
        (lambda: whole(version=2), "version"),
        (lambda: whole(pid=os.getpid() + 1), "no accelerator"),
    ],
)
def test_a_record_that_cannot_be_believed_gives_no_devices(make, note):
    with own_record(make()) as pid:
        listing = ps(pid)
    assert all(row["used"] is None for row in listing["processes"])
    assert note in listing["notes"][0]


def test_no_control_byte_of_a_record_reaches_the_terminal():
    bad = b"%1b]0;x%07\x9b\r"
    lines = [b"device\t0\t\t" + bad, b"use\t0\t%s\t%s" % (bad, bad), b"initialiser\t" + bad]
    lines += [b"finding\t%s\t0\t%s\t%s" % (bad, bad, bad), b"variable\tHIP_VISIBLE_DEVICES=" + bad]
    with own_record(whole(*lines)) as pid:
        results = [
            run([VISSHIM, *words, pid]) for words in (["ps"], ["doctor", "--assume=amd:1", "--pid"])
        ]
    for result in results:
        assert "]0;x" in result.stdout
        assert all(" " <= c <= "~" or c == "\n" for c in result.stdout + result.stderr)
