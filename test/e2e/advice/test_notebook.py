"""`!visshim doctor` in a real ipykernel, which is reached through sockets in a private folder."""

import json
import shlex
import sys

import pytest

from e2e.advice.faults import HIP
from e2e.cli import private_dev
from support.harness import VISSHIM, Hip, environment

pytestmark = pytest.mark.slow

SET_MASK, USE_GPU = f"%env {HIP}=4", "hip.hipSetDevice(0)"


@pytest.fixture
def notebook(tmp_path):
    """Runs cells, and then doctor. Gives its report, the kernel's pid and the kernel's log."""
    client = pytest.importorskip("jupyter_client")
    manager = client.KernelManager(transport="ipc", connection_file=str(tmp_path / "k.json"))
    manager.ip = str(tmp_path / "k")
    manager.kernel_spec.argv[0] = sys.executable
    hip = Hip.from_debian()
    log, report = tmp_path / "log", tmp_path / "report"

    def run(cells, shim):
        env = environment(hip.environment() | {"HOME": tmp_path, "VISSHIM_LOG_FILE": log}, shim)
        manager.start_kernel(env=env)
        kernel = manager.blocking_client()
        kernel.start_channels()
        kernel.wait_for_ready(timeout=120)
        for cell in [f"import ctypes; hip = ctypes.CDLL({str(hip.library)!r})", *cells]:
            assert kernel.execute_interactive(cell, timeout=120)["content"]["status"] == "ok"
        kernel.execute_interactive(f"!{VISSHIM} doctor --json >{report}", timeout=120)
        kernel.stop_channels()
        logged = log.read_text() if log.exists() else ""
        return json.loads(report.read_text()), manager.provisioner.pid, logged

    yield run
    manager.shutdown_kernel(now=True)


def test_a_late_mask_says_to_restart_the_kernel(notebook):
    report, pid, logged = notebook([USE_GPU, SET_MASK, USE_GPU], shim=True)
    (finding,) = report["findings"]
    assert finding["code"] == "late-mask" and f"process {pid}" in finding["message"]
    assert "restart the kernel" in finding["fix"]
    assert "late-mask" in logged and "restart the kernel" in logged


@pytest.mark.parametrize("shim", [True, False])
def test_a_mask_in_the_first_cell_is_no_finding(notebook, shim):
    report, pid, logged = notebook([SET_MASK, USE_GPU], shim)
    note = " ".join(report["notes"])
    assert (report["findings"], logged) == ([], "")
    assert f"visshim doctor --pid {pid}" in note
    # With no record, doctor cannot tell this order of the cells from the other one.
    assert ("restart the kernel" in note) == (not shim)


# It has a kernel's command line and threads, and amdkfd shows a queue of its own on one GPU.
IMITATION = """
import os, subprocess, sys, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
node = open("/dev/kfd")
queue = f"/sys/class/kfd/kfd/proc/{os.getpid()}/queues/0"
os.makedirs(queue)
with open(f"{queue}/gpuid", "w") as file:
    file.write("1000")  # the simulator's GPU 0
os.environ["HIP_VISIBLE_DEVICES"] = sys.argv[1]
subprocess.run([sys.argv[2], "doctor", "--json"])
"""


@pytest.mark.parametrize(("mask", "codes"), [("2", ["late-mask"]), ("0", [])])
def test_without_the_shim_the_driver_shows_that_the_mask_came_late(mask, codes):
    argv = [sys.executable, "-c", IMITATION, mask, str(VISSHIM), "-m", "ipykernel_launcher"]
    result = private_dev.amd().run(shlex.join(argv), before="mount -t tmpfs none /sys/class")
    assert [finding["code"] for finding in json.loads(result.stdout)["findings"]] == codes
