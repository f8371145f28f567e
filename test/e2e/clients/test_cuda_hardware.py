"""NVIDIA's driver library gets hooked, and answers as it does without the shim.

Its licence allows it to be used only with NVIDIA's hardware. These tests therefore take the
machine's own driver, and only where that has a GPU.
"""

import re
from pathlib import Path

import pytest

from support.cuda_clients import toolkit
from support.cudart import REFUSED, RUNTIME_STEPS, link_job
from support.harness import VISSHIM, run

pytestmark = pytest.mark.hardware

DRIVER_STEPS = """cu-version cu-count cu-current cu-init cu-init cu-count cu-set:0 cu-create-v4:0
    pthread [ cu-alloc cu-alloc-ptsz cu-copy-ptds cu-get cu-get-v2 ] cu-release:0"""
NO_DEVICE = {"CUDA_VISIBLE_DEVICES": ""}
ROUTES = ["dlsym", "lookup", "lookup-v2", "looked-up-lookup", "looked-up-lookup-v2"]


@pytest.fixture(scope="module", autouse=True)
def driver():
    if not any(Path("/proc/driver/nvidia/gpus").glob("*")):
        pytest.skip("this machine has no NVIDIA GPU")
    return re.search(r"libcuda\.so\.1 .*=> (\S+)", run(["ldconfig", "-p"]).stdout)[1]


def test_inspect_recognises_the_driver(driver):
    assert "CUDA driver" in run([VISSHIM, "inspect", driver]).stdout


@pytest.mark.parametrize("setting", [{}, {"VISSHIM_DEVICE": "1"}, {"VISSHIM_RENUMBER": "always"}])
def test_cudart_on_the_real_driver_returns_the_same_codes(job, driver, on_driver, setting):
    plain, shimmed = on_driver(driver, job, RUNTIME_STEPS, {**NO_DEVICE, **setting})
    assert plain.values["count"] == "error 100"
    assert shimmed.stdout == plain.stdout


@pytest.mark.parametrize("first_call", ["", "first=error-name"])
def test_cudart_on_the_real_driver_can_be_refused(job, driver, on_driver, first_call):
    plain, shimmed = on_driver(driver, job, f"{first_call} count alloc last-error", REFUSED)
    answers = [shimmed.values[step] for step in ("count", "alloc", "last-error")]
    assert plain.values["count"] != "error 101"
    assert answers == ["error 101", "error 101", "101"]
    assert shimmed.findings == ["mask-spelling"]


def test_the_log_names_the_library_that_the_program_called(job, driver, on_driver):
    _, shimmed = on_driver(driver, job, "count", {**NO_DEVICE, "VISSHIM_LOG": "info"})
    is_shared = "libcudart.so" in run(["readelf", "--dynamic", job]).stdout
    hooked = re.findall(r"info: hooked \S*/(\w+)\.so", shimmed.stderr)
    assert hooked == ["libcudart" if is_shared else "libcuda"]


@pytest.fixture(scope="module")
def driver_job(tmp_path_factory):
    return link_job(tmp_path_factory.mktemp("job"), toolkit("13.2") / "libcudart_static.a")


@pytest.mark.parametrize("route", ROUTES)
def test_the_real_driver_is_hooked_and_returns_the_same_codes(driver_job, driver, on_driver, route):
    plain, shimmed = on_driver(driver, driver_job, f"via:{route} {DRIVER_STEPS}", NO_DEVICE)
    assert plain.values["cu-init"] == "error 100"
    assert shimmed.stdout == plain.stdout

    plain, shimmed = on_driver(driver, driver_job, f"via:{route} cu-init", REFUSED)
    assert plain.values["cu-init"] != shimmed.values["cu-init"] == "error 101"


@pytest.mark.parametrize("route", ROUTES[1:])
def test_every_lookup_in_the_real_driver_keeps_its_answer(driver_job, driver, on_driver, route):
    names = re.findall(r" T (cu\w+)", run(["nm", "-D", driver]).stdout)
    steps = " ".join(f"cu-lookup:{name}" for name in ["", *names])
    plain, shimmed = on_driver(driver, driver_job, f"via:{route} {steps}", {})
    assert plain.stdout.count("=found") > 300
    assert (shimmed.stdout, shimmed.stderr) == (plain.stdout, "")
