"""`visshim ps` on real HIP, on records that the test writes, and on a made-up /proc and /sys."""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from e2e.cli.watching import AS_NOBODY, Listing, go_on, hip_job, ps, slot, waiting
from e2e.launchers.private import only_child, require, unshare_command
from fakes import cuda
from support.cuda_job import SHARED, STATIC
from support.harness import HIP_JOB, SANITIZED, SHIM, SIMULATOR, VISSHIM, run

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
    assert text.splitlines()[1].split()[2:] == [
        "4711",
        "hip-job",
        "amd",
        "shim",
        "4,6",
        "6",
        "late-mask",
    ]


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


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@as_root
def test_a_user_sees_their_own_processes_and_root_sees_all(hip, open_folder):
    require("setpriv")
    if hip.search_path:
        pytest.skip("another user cannot read this runtime")
    job, visshim, *preloads = (
        shutil.copy(path, open_folder) for path in (HIP_JOB, VISSHIM, SHIM, SIMULATOR)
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
        listing = ps(*pids)
    assert first.said == 1
    assert [listing.row(pid)["used"] for pid in pids] == [[0], [0], [2]]
    assert listing.overlaps(*pids) == [(2, set(pids[1:]))]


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


@pytest.mark.parametrize("word", ["two", "0", "", str(2**31 - 1)])
def test_a_pid_that_is_none_is_an_error(word):
    result = run([VISSHIM, "ps", word])
    assert (result.status, result.stdout) == (2, "")
    assert word in result.stderr


KFD = "sys/class/kfd/kfd"
DRM = "drm-driver:\txe\ndrm-pdev:\t0000:{}:00.0\ndrm-total-vram0:\t{} KiB\n"


def made_up_machine():
    """The files below /, where a text that starts with /dev is a link."""
    files = {f"{KFD}/topology/nodes/0/gpu_id": "0\n"}
    for gpu in range(3):
        node = f"{KFD}/topology/nodes/{gpu + 1}"
        files[f"{node}/gpu_id"] = f"{700 + gpu}\n"
        files[f"{node}/properties"] = f"location_id {(0x10 + gpu) << 8}\ndomain 0\n"
        files[f"proc/driver/nvidia/gpus/0000:8{gpu}:00.0/information"] = (
            f"Device Minor: \t {2 - gpu}\n"
        )
        for pid in (101, 102):
            files[f"{KFD}/proc/{pid}/vram_{700 + gpu}"] = "0\n"
    files[f"{KFD}/proc/101/vram_702"] = "4096\n"
    files[f"{KFD}/proc/102/queues/0/gpuid"] = "702\n"
    for pid, node, environ in [
        (100, "null", "SLURM_JOB_ID=2\0"),
        (101, "kfd", "SLURM_JOB_ID=1\0HIP_VISIBLE_DEVICES=1,2\0"),
        (102, "kfd", "\0\0\0\0"),
        (103, "nvidia0", ""),
        (104, "dri/renderD128", ""),
        (105, "dri/renderD128", ""),
        (106, "davinci_manager", "ASCEND_RT_VISIBLE_DEVICES=3\0"),
    ]:
        status = f"Name:\tapp\nState:\tS\nTgid:\t{pid}\nPPid:\t100\nUid:\t0\n"
        files |= {f"proc/{pid}/status": status, f"proc/{pid}/environ": environ}
        files |= {f"proc/{pid}/fd/3": f"/dev/{node}", f"proc/{pid}/fdinfo/3": DRM.format(20, 64)}
    files |= {"proc/104/fd/4": "/dev/dri/renderD129", "proc/104/fdinfo/4": DRM.format(21, 0)}
    return files | {"proc/104/maps": "0-1 r-xp 0 0:0 1 /usr/lib/libze_intel_gpu.so.1\n"}


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs /proc")
def test_without_the_shim_it_says_what_the_kernel_tells(tmp_path):
    for name, text in made_up_machine().items():
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(text) if text.startswith("/dev") else path.write_text(text)
    script = 'mount --bind sys/class /sys/class && mount -n --bind proc /proc && exec "$@"'
    listing = ps(before=["env", "-C", tmp_path, *unshare_command(), "sh", "-c", script, "sh"])

    keys = ["vendor", "job", "source", "visible", "used"]
    assert {row["pid"]: [row[key] for key in keys] for row in listing["processes"]} == {
        101: ["amd", "1", "kernel", [1, 2], [2]],
        102: ["amd", "2", "kernel", None, [2]],
        103: ["nvidia", None, "kernel", [2], None],
        104: ["intel", None, "kernel", None, [None]],
        106: ["ascend", None, "environment", [3], None],
    }
    assert listing.row(104)["used_pci_addresses"] == ["0000:20:00.0"]
    assert listing["overlaps"] == [
        {"vendor": "amd", "physical": 2, "pci_address": "0000:12:00.0", "pids": [101, 102]}
    ]
    assert "102" in listing["notes"][0]
