"""NVIDIA's own cudart and driver library get hooked, and answer as they do without the shim.

With no GPU they stop at cuInit, and real cudart stops soon after it on the stand-in driver.
"""

import re
import subprocess
from pathlib import Path

import pytest

from fakes.cuda import LIBCUDA
from support import cuda_clients
from support.cuda_clients import LEAVING_DEV_ALONE, toolkit
from support.harness import BUILD, SANITIZED, run

pytestmark = pytest.mark.slow

RUNTIME_STEPS = """version error-name count get set:1 alloc pthread [ alloc-ptsz copy-ptds ]
    peek-error last-error last-error reset"""
DRIVER_STEPS = """cu-version cu-count cu-current cu-init cu-init cu-count cu-set:0 cu-create-v4:0
    pthread [ cu-alloc cu-alloc-ptsz cu-copy-ptds cu-get cu-get-v2 ] cu-release:0"""
REFUSED = {"CUDA_VISIBLE_DEVICES": "0-3", "VISSHIM_MODE": "strict"}
NO_DEVICE = {"CUDA_VISIBLE_DEVICES": ""}
ROUTES = ["dlsym", "lookup", "lookup-v2", "looked-up-lookup", "looked-up-lookup-v2"]


@pytest.fixture(scope="module")
def driver():
    return cuda_clients.driver()


def link_job(directory, *libraries):
    job = directory / "cuda-job"
    sanitizers = ["-fsanitize=address,undefined"] if SANITIZED else []
    archive = BUILD / "test/job/cuda/libcuda-job.a"
    command = ["cc", "-o", job, *sanitizers, "-fopenmp", archive, *libraries, "-ldl", "-lrt"]
    subprocess.run(command, check=True)
    return job


@pytest.fixture(scope="module", params=["12.9 shared", "12.9 static", "13.2 shared", "13.2 static"])
def job(request, tmp_path_factory):
    version, linkage = request.param.split()
    libraries = toolkit(version)
    cudart = f"libcudart.so.{version[:2]}" if linkage == "shared" else "libcudart_static.a"
    return link_job(tmp_path_factory.mktemp("job"), libraries / cudart, f"-Wl,-rpath,{libraries}")


@pytest.fixture
def on_driver(tmp_path):
    """Runs a job with `library` as its libcuda.so.1: first without the shim, then with it."""

    def both(library, job, steps, env):
        (tmp_path / "libcuda.so.1").unlink(missing_ok=True)
        (tmp_path / "libcuda.so.1").symlink_to(library)
        env = {"LD_LIBRARY_PATH": tmp_path, **env}
        nodes = set(Path("/dev").glob("nvidia*"))
        command = [*LEAVING_DEV_ALONE, job, *steps.split()]
        results = [run(command, env, shim) for shim in (False, True)]
        assert set(Path("/dev").glob("nvidia*")) == nodes
        assert [result.status for result in results] == [0, 0]
        return results

    return both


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


def test_cudart_on_the_toolkits_stub_returns_the_same_codes(job, on_driver):
    plain, shimmed = on_driver(toolkit("13.2") / "stubs/libcuda.so", job, RUNTIME_STEPS, {})
    assert plain.values["count"] == "error 34"
    assert shimmed.stdout == plain.stdout


@pytest.mark.parametrize("error", [3, 100, 101, 803])
def test_cudart_passes_on_the_error_of_cuinit(job, on_driver, error):
    plain, shimmed = on_driver(LIBCUDA, job, RUNTIME_STEPS, {"STANDIN_CUDA_ERROR": error})
    assert plain.values["count"] == f"error {error}"
    assert shimmed.stdout == plain.stdout


@pytest.mark.parametrize("first_call", ["count", "error-name", "last-error"])
def test_cudart_initialises_the_driver_with_the_settled_mask(job, on_driver, first_call):
    # cudart unloads a driver that fails it; the first step keeps it loaded to be asked.
    steps = f"cu-version version initialised setenv:CUDA_VISIBLE_DEVICES=4-6 {first_call}"
    plain, shimmed = on_driver(LIBCUDA, job, f"{steps} cu-devices count", {})
    assert (plain.values["cu-devices"], shimmed.values["cu-devices"]) == ("4", "4,5,6")
    assert plain.values["initialised"] == shimmed.values["initialised"] == "no"
    assert plain.values["count"] == shimmed.values["count"] == "error 36"


def test_a_refused_cudart_never_initialises_the_driver(job, on_driver):
    plain, shimmed = on_driver(LIBCUDA, job, "cu-version count initialised", REFUSED)
    assert plain.values["initialised"] == "yes"
    assert (shimmed.values["count"], shimmed.values["initialised"]) == ("error 101", "no")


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
