"""`visshim run --gpus`: holds, the queue and the lock folder, with several users on real HIP."""

import calendar
import fcntl
import json
import os
import random
import select
import signal
import statistics
import time
from pathlib import Path

import pytest

from e2e.cli.shared_server import IS_ROOT, PATIENCE, SHOWS_ITS_MASK, USERS, shared_server, until
from e2e.launchers.private import unshare_command
from e2e.launchers.recipes import recipe, write_program

WAIT = "--wait 600"
PYTHON = "/usr/bin/python3"
ON_HIP = ["hip-job", "devices", "alloc", "wait"]


@pytest.fixture
def server():
    with shared_server() as made:
        yield made


def test_jobs_get_other_devices_and_are_told_who_has_them(server):
    first = server.hold("--gpus 3", *ON_HIP)
    second = server.hold("--gpus 4", user=1)
    assert (first.held, sorted(second.held)) == ([0, 1, 2], [3, 4, 5, 6])

    refused = server.take("--gpus 2", "echo", "ran", user=2)
    assert (refused.status, refused.stdout) == (122, "")
    assert f"pid {first.pid}" in refused.stderr and "hip-job devices" in refused.stderr

    devices = server.survey(user=2)["devices"]
    assert [each["state"] for each in devices] == ["held"] * 7 + ["unknown"]
    assert devices[2]["pci_address"] == "0000:12:00.0"
    (holder,) = devices[2]["holders"]
    assert (holder["pid"], holder["command"]) == (first.pid, " ".join(ON_HIP))
    assert holder["user"] == str(USERS[0]) or not IS_ROOT
    since = calendar.timegm(time.strptime(holder["since"], "%Y-%m-%dT%H:%M:%SZ"))
    assert abs(since - time.time()) < 10 * PATIENCE

    first.kill_all()
    assert server.take("--gpus 4", "hip-job", "devices", user=2).values == {"devices": "0,1,2,7"}


def test_run_becomes_its_command_and_leaves_low_descriptors_alone(server):
    script = "exec 3>&- 4>&- 5>&- 9>&-; echo devices=$$; read line; exit 7"
    job = server.hold("--gpus 1", "sh", "-c", script)
    assert (job.held, server.held(), job.finish(), server.held()) == ([job.pid], [0], 7, [])
    assert not list(server.locks.iterdir())


@pytest.mark.parametrize(
    ("flags", "env", "devices"),
    [
        ("--gpus 2", {"HIP_VISIBLE_DEVICES": "4-7"}, "4,5"),
        ("--gpus 1", {"ROCR_VISIBLE_DEVICES": "5,6", "HIP_VISIBLE_DEVICES": "1"}, "6"),
        ("--gpus 1", {"ROCR_VISIBLE_DEVICES": "GPU-" + "13" * 8}, "3"),
        ("--gpus 1 --visible 6,7", {}, "6"),
        ("--gpus 2 --expect 2", {"VISSHIM_WAIT": "5"}, "0,1"),
        ("--gpus 1", {"SIM_REFUSED": "0,1"}, "2"),
    ],
)
def test_it_chooses_among_the_devices_that_it_was_given(server, flags, env, devices):
    result = server.take(flags, "hip-job", "devices", env=env)
    assert (result.values, result.findings) == ({"devices": devices}, [])


@pytest.mark.parametrize("pool", ["3", "1,2", "1,2,5"])
@pytest.mark.parametrize("variable", ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"])
def test_a_script_that_sets_0_runs_on_its_own_device(server, pool, variable):
    flags = f"--visible {pool} --gpus {len(pool.split(','))}"
    result = server.take(flags, "hip-job", f"setenv:{variable}=0", "count", "alloc")
    assert result.values["count"] == "1" and result.values["alloc"] in pool.split(",")


def test_a_launcher_may_hand_out_the_job_s_physical_numbers(server):
    script = "for each in 1 2; do HIP_VISIBLE_DEVICES=$each hip-job $each=alloc; done"
    result = server.take("--visible 1,2 --gpus 2", "sh", "-c", script)
    assert (result.values, result.findings) == ({"1": "1", "2": "2"}, [])


def test_a_job_cannot_leave_its_devices(server):
    result = server.take("--gpus 2", "hip-job", "setenv:HIP_VISIBLE_DEVICES=5", "alloc")
    assert (result.status, result.findings) == (123, ["outside-allocation"])


def test_a_container_s_device_0_is_held_by_its_identity(server):
    container = [*unshare_command(), "env", "SIM_REFUSED=0,1,2"]
    job = server.hold("--gpus 1", *ON_HIP, before=container)
    assert (job.held, server.held()) == ([3], [3])
    assert server.survey()["devices"][3]["holders"][0]["pid"] is None
    assert server.take("--gpus 1 --visible 3", user=1).status == 122


NESTS = """
import ctypes, subprocess, sys
hip = ctypes.CDLL("libamdhip64.so.5")
assert hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), 8) == 0
def inner(*flags):
    job = ["hip-job", "setenv:CUDA_VISIBLE_DEVICES=0", "devices", "wait"]
    return subprocess.Popen(["visshim", "run", *flags, "--", *job], stdin=-1, stdout=-1, text=True)
print("devices=0", flush=True)
input()
jobs = [inner("--gpus=1"), inner("--gpus=1")]
seen = sorted(job.stdout.readline().strip() for job in jobs)
print(*seen, inner("--gpus=1").wait(), inner("--gpus=3", "--wait=600").wait(), flush=True)
"""


def test_a_job_inside_another_takes_from_that_one_s_devices(server):
    outer = server.hold("--gpus 2 --visible 4,6", PYTHON, "-c", NESTS)
    server.start(f"--gpus 8 {WAIT}", user=1).queued()
    outer.stdin.write(b"\n")
    assert outer.line().split() == ["devices=4", "devices=6", "122", "122"]


def test_a_program_that_closes_all_its_descriptors_keeps_its_hold(server):
    script = "import os; os.closerange(3, 1024); print('devices=0', flush=True); input()"
    job = server.hold("--gpus 8", PYTHON, "-c", script)
    assert server.take("--gpus 1", user=1).status == 122
    job.kill()
    # Its parent has not waited for it yet.
    until(lambda: not server.held())


@pytest.mark.parametrize(("close_fds", "held"), [(False, [0]), (True, [])])
def test_a_daemon_keeps_the_hold_if_it_keeps_the_descriptor(server, close_fds, held):
    script = f"import subprocess as s; s.Popen('cat', close_fds={close_fds}); print('devices=0')"
    job = server.hold("--gpus 1", PYTHON, "-c", script)
    assert (job.wait(), server.held()) == (0, held)
    assert ("fuser" in server.run("visshim", "ps", "--devices").stdout) == bool(held)
    job.finish()
    until(lambda: not server.held())


def test_a_process_without_gpus_that_the_shim_shows_makes_its_device_busy(server):
    job = server.hold("--visible 0", "hip-job", "devices=alloc", "wait")
    device = server.survey()["devices"][0]
    assert (device["state"], device["holders"][0]["pid"]) == ("busy", job.pid)
    assert server.take("--gpus 1", "hip-job", "alloc").values == {"alloc": "1"}
    waiter = server.start(f"--gpus 8 {WAIT}").queued()
    job.finish()
    assert len(waiter.devices()) == 8


def test_a_held_device_shows_an_outsider_but_not_the_job_s_own_child(server):
    job = server.hold("--gpus 1", "sh", "-c", "hip-job devices=alloc wait; true")
    outsider = server.hold("--visible 0", "hip-job", "devices=alloc", "wait")
    device = server.survey()["devices"][0]
    pids = [holder["pid"] for holder in device["holders"]]
    assert (device["state"], pids) == ("held", [job.pid, outsider.pid])


def test_of_many_jobs_that_start_at_once_as_many_run_as_there_are_devices(server):
    jobs = [server.start("--gpus 1", user=n % 4) for n in range(20)]
    lines = sorted(job.line() for job in jobs)
    assert lines == [""] * 12 + [f"devices={physical}\n" for physical in range(8)]


def test_a_job_for_4_is_not_starved_by_jobs_for_1(server):
    holders = [server.hold("--gpus 1", user=n % 2) for n in range(8)]
    large = server.start(f"--gpus 4 {WAIT}", user=2).queued()
    small = []
    for holder in holders[:3]:
        holder.finish()
        small.append(server.start(f"--gpus 1 {WAIT}", user=3).queued())
    assert f"pid {large.pid}" in server.take("--gpus 1").stderr
    assert [job["pid"] for job in server.survey()["waiting"]] == [j.pid for j in [large, *small]]
    holders[3].finish()
    assert large.devices() == [0, 1, 2, 3]
    holders[7].finish()
    assert small[0].devices() == [7]


def test_a_waiter_speaks_once_and_ctrl_c_ends_it(server):
    holder = server.hold("--gpus 8")
    # Tests that run in a shell's background start with SIGINT ignored.
    first = server.start(f"--gpus 8 {WAIT}", user=1, before=["env", "--default-signal"]).queued()
    second = server.start(f"--gpus 8 {WAIT}", user=2).queued()
    late = server.take("--gpus 1 --wait 1.2")
    assert (late.status, late.stderr.count("waiting up to")) == (122, 1)
    first.send_signal(signal.SIGINT)
    assert (first.wait(PATIENCE), first.stdout.read()) == (-signal.SIGINT, b"")
    holder.finish()
    assert len(second.devices()) == 8


@pytest.mark.slow
def test_a_stopped_waiter_is_passed_over_and_goes_on_later(server):
    holder = server.hold("--gpus 8")
    stopped, behind = (server.start(f"--gpus 8 {WAIT}", user=n).queued() for n in (1, 2))
    stopped.send_signal(signal.SIGSTOP)
    holder.finish()
    assert len(behind.devices()) == 8
    stopped.send_signal(signal.SIGCONT)
    until(lambda: server.survey()["waiting"])
    behind.finish()
    assert len(stopped.devices()) == 8


@pytest.mark.slow
@pytest.mark.parametrize("kill_chance", [0, 0.3])
def test_50_jobs_of_mixed_sizes_never_share_a_device_and_all_end(server, kill_chance):
    """A job surely holds its devices from its first line of output until the test ends it."""
    chance = random.Random(24)
    sizes = [chance.choice([1, 1, 1, 2, 2, 4]) for _ in range(50)]
    waiting = {
        server.start(f"--gpus {size} {WAIT}", *ON_HIP, user=n % 4): size
        for n, size in enumerate(sizes)
    }
    running = {}
    while waiting or running:
        streams = [job.stdout for job in waiting]
        ready = select.select(streams, [], [], 0.3 if running else PATIENCE)[0]
        assert ready or running, "every device is free, and no job starts"
        for job in [job for job in waiting if job.stdout in ready]:
            devices = set(job.devices())
            assert len(devices) == waiting.pop(job)
            assert not devices & set().union(*running.values())
            running[job] = devices
        if waiting and chance.random() < kill_chance:
            victim = chance.choice(list(waiting))
            victim.kill_all()
            del waiting[victim]
        for job in [job for job in running if not ready and chance.random() < 0.7]:
            del running[job]
            if chance.random() < kill_chance:
                job.kill_all()
            else:
                assert job.finish() == 0
    assert server.held() == []


@pytest.mark.parametrize(
    ("flags", "folder", "status", "cause"),
    [
        ("--gpus 0", None, 125, "1 or more"),
        ("--gpus two", None, 125, '"two"'),
        ("--gpus 0,1", None, 125, "--visible"),
        (f"--gpus 9 {WAIT}", None, 122, "8 amd devices"),
        (f"--gpus 3 --visible 4,6,9 {WAIT}", None, 122, "the mask leaves 2"),
        ("--gpus 1 --visible 4x", None, 123, "4x"),
        ("--gpus 1 --expect 2", None, 122, "expected 2"),
        ("--gpus 1", "{}/missing", 125, "No such file"),
        ("--gpus 1", "{}/read-only", 125, "Permission denied"),
        ("--gpus 1", "{}/bin/visshim", 125, "Not a directory"),
        ("--gpus 1", "locks", 125, "absolute"),
    ],
)
def test_bad_input_is_named_and_nothing_runs(server, flags, folder, status, cause):
    (server.folder / "read-only").mkdir(0o555)
    env = {"VISSHIM_LOCK_DIR": folder.format(server.folder)} if folder else {}
    result = server.take(flags, "echo", "ran", env=env)
    assert (result.status, result.stdout, server.held()) == (status, "", [])
    assert cause in result.stderr and ("VISSHIM_LOCK_DIR" in result.stderr) == bool(folder)


def test_links_pipes_and_junk_in_the_folder_are_left_alone(server):
    precious = server.folder / "precious"
    precious.write_text("mine")
    precious.chmod(0o666)
    names = iter(server.locks / f"visshim-job-{n:06}" for n in range(99))
    next(names).symlink_to(precious)
    next(names).symlink_to(server.locks / "nowhere")
    next(names).symlink_to("/dev/zero")
    os.link(precious, next(names))
    os.mkfifo(next(names))
    next(names).mkdir()
    for junk in [b"", b"\0\xff" * 99, b"[" * 9999 + b"\n", b'{"version":1}\n{"held":7}\n']:
        next(names).write_bytes(junk)
    with open(next(names), "w") as huge:
        huge.truncate(2**32)
        fcntl.flock(huge, fcntl.LOCK_EX)
        before = sorted(server.locks.iterdir())
        assert (server.take("--gpus 8").status, server.held()) == (0, [])
    assert (sorted(server.locks.iterdir()), precious.read_text()) == (before, "mine")


def test_a_file_in_the_documented_format_is_a_hold_while_it_is_locked(server):
    device = ["amd/0000:15:00.0"]
    request = {"version": 1, "id": "abcdef", "arrival": 2**62, "pid": -1, "pid_space": "other"}
    request |= {"start": 0, "command": "x" * 9999, "count": 1, "devices": device, "news": 1}
    with open(server.locks / "visshim-job-abcdef", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        for line in (request, {"held": device, "since": 2**62}):
            print(json.dumps(line), file=file, flush=True)
        assert server.held() == [5]
    assert server.held() == []


def test_another_user_s_command_line_stays_text(server):
    word = b'\x1b]0;x\x07\n"\xff%s' + b"y" * 300
    server.hold("--gpus 8", *SHOWS_ITS_MASK, word, user=1)
    for text in (server.take("--gpus 1").stderr, server.run("visshim", "ps", "--devices").stdout):
        assert len(text.splitlines()) == 9 and "]0;x" in text and "y" * 300 in text
        assert all(" " <= c <= "~" or c == "\n" for c in text)
    command = server.survey()["devices"][0]["holders"][0]["command"]
    assert command.endswith(word.decode(errors="replace"))


def test_the_recipe_for_a_shared_server_runs_every_job(server):
    app = '#!/bin/sh\necho "$1" $(hip-job setenv:CUDA_VISIBLE_DEVICES=0 count alloc)\n'
    write_program(server.folder / "app", app)
    server.hold("--gpus 6", user=1)
    result = server.run("sh", "-ec", recipe("shared-server", server.folder))
    lines = sorted(line.split() for line in result.stdout.splitlines() if "alloc=" in line)
    assert (result.status, [line[0] for line in lines]) == (0, ["0.001", "0.01", "0.1"])
    assert {line[2] for line in lines} <= {"alloc=6", "alloc=7"}
    assert result.stdout.count(" held ") >= 6


@pytest.mark.large
def test_the_cost_of_taking_a_device_and_of_waiting(server):
    """Add -rP to see the figures."""

    def milliseconds(flags):
        usages = [os.wait4(server.start(flags, "true").pid, 0)[2] for _ in range(40)]
        return statistics.median(1000 * (each.ru_utime + each.ru_stime) for each in usages)

    def seconds_on_cpu(jobs):
        files = [Path(f"/proc/{job.pid}/schedstat") for job in jobs]
        return statistics.mean(int(file.read_text().split()[0]) for file in files) / 1e9

    added = milliseconds("--gpus 1") - milliseconds("")
    queue = [server.hold("--gpus 1") for _ in range(8)]
    queue += [server.start(f"--gpus 1 {WAIT}", user=1).queued() for _ in range(50)]
    before = seconds_on_cpu(queue[8:])
    time.sleep(10)
    share = (seconds_on_cpu(queue[8:]) - before) / 10
    delays = []
    for holder, waiter in zip(queue[:16], queue[8:24], strict=True):
        start = time.monotonic()
        holder.finish()
        waiter.devices()
        delays.append(time.monotonic() - start)
    print(f"taking: {added:.1f} ms; waiting: {share:.2%} of a core; start: {max(delays):.2f} s")
    assert added <= 20 and share <= 0.002 and max(delays) <= 1
