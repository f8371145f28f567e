"""When the machine fails the shim, the program runs on, and `not-hooked` tells the truth."""

import os
import shutil

import pytest

from e2e.launchers.private import after_mounting
from e2e.loader.loader_platform import PROGRAMS, Platform
from e2e.loader.loader_scenarios import DEVICE_1, MASK, MISSPELLED
from support.harness import SANITIZED, run

BOUND = {"worker": "6", "signals": "0"}
UNBOUND = {"worker": "4", "signals": "0"}
MOMENTS = ["before", "after"]


def faulty(fault, moment, env, shim=True, **options):
    result = Platform().run(f"faults {fault} {moment}", env, ["shim"] if shim else [], **options)
    assert result.status == 0
    return result


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("fault", ["closed-stderr", "broken-pipe", "full-pipe"])
def test_a_finding_that_cannot_be_written_is_dropped(fault, moment):
    assert faulty(fault, moment, MASK, shim=False).values == UNBOUND
    assert faulty(fault, moment, {**MISSPELLED, "VISSHIM_LOG": "debug"}).values == BOUND


@pytest.mark.parametrize(
    ("fault", "path"),
    [
        ("nothing", "absent/log"),
        ("nothing", "."),
        ("nothing", "/dev/full"),
        ("nothing", "unread-fifo"),
        ("nothing", "long" * 2000),
        ("file-size-limit", "log"),
        ("no-descriptors", "log"),
    ],
    ids=lambda value: value[:16],
)
def test_a_log_file_that_cannot_be_written_gives_way_to_stderr(fault, path, tmp_path):
    os.mkfifo(tmp_path / "unread-fifo")
    result = faulty(fault, "after", {**MISSPELLED, "VISSHIM_LOG_FILE": path}, cwd=tmp_path)
    assert result.values == BOUND
    assert "mask-spelling" in result.findings


@pytest.mark.skipif(SANITIZED, reason="the sanitizer cannot run under these faults")
@pytest.mark.parametrize("toy", ["libamdhip64.so", "libtoy-bind-now.so", "libtoy-one-segment.so"])
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("fault", ["no-writable-pages", "no-executable-pages", "no-memory"])
def test_a_refused_system_call_gives_the_right_device_or_not_hooked(fault, moment, toy, tmp_path):
    (tmp_path / "libamdhip64.so").symlink_to(PROGRAMS / toy)
    assert faulty(fault, moment, MASK, shim=False, search=tmp_path).values == UNBOUND
    result = faulty(fault, moment, MASK, search=tmp_path)
    assert (result.values, result.findings) in [(BOUND, []), (UNBOUND, ["not-hooked"])]


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize(
    ("fault", "without", "shimmed"), [("clearenv", "0", "1"), ("own-environ", "4", "6")]
)
def test_a_program_may_replace_its_environment(fault, moment, without, shimmed):
    assert faulty(fault, moment, MASK, shim=False).values["worker"] == without
    assert faulty(fault, moment, MASK).values["worker"] == shimmed


def test_past_the_limit_on_runtimes_each_one_left_out_is_named(tmp_path):
    toy = PROGRAMS / "libtoy-second.so"
    copies = [str(shutil.copy(toy, tmp_path / f"copy-{number}.so")) for number in range(24)]
    result = run([PROGRAMS / "host", "each", *copies], {**MASK, **DEVICE_1}, shim=True)
    assert result.values == {copy: "4" if copy in result.stderr else "6" for copy in copies}
    assert set(result.findings) == {"not-hooked"}
    assert len(result.findings) == list(result.values.values()).count("4") == 24 - 16


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs /proc")
@pytest.mark.parametrize("command", ["host dlsym", "linked-lazy calls"])
def test_the_shim_needs_no_proc(command):
    hidden = after_mounting("mount -t tmpfs none /proc; test ! -e /proc/self")
    program, scenario = command.split()
    env = {**MISSPELLED, "LD_LIBRARY_PATH": PROGRAMS}
    assert run([*hidden, PROGRAMS / program, scenario], env).values == {"worker": "-100"}
    assert run([*hidden, PROGRAMS / program, scenario], env, shim=True).values == {"worker": "6"}


RELOADS = """
import ctypes, _ctypes, sys

def size_after(reloads):
    for _ in range(reloads):
        runtime = ctypes.CDLL(sys.argv[1])
        memory = ctypes.c_void_p()
        assert runtime.hipMalloc(ctypes.byref(memory), 1) == 0
        physical = runtime.toy_physical()
        _ctypes.dlclose(runtime._handle)
    return physical, int(open("/proc/self/statm").read().split()[0])

(_, before), (physical, after) = size_after(200), size_after(1000)
print(f"main={physical}")
print(f"pages={after - before}")
"""


@pytest.mark.skipif(SANITIZED, reason="the sanitizer holds on to freed memory")
@pytest.mark.parametrize(("shim", "physical"), [(False, "4"), (True, "6")])
def test_a_monitor_that_keeps_reloading_a_runtime_does_not_grow(shim, physical):
    command = ["/usr/bin/python3", "-c", RELOADS, PROGRAMS / "libamdhip64.so"]
    result = run(command, {**MASK, **DEVICE_1}, shim=shim)
    assert result.values["main"] == physical
    assert int(result.values["pages"]) < 500
