"""NVIDIA's own cudart gets hooked, and answers as it does without the shim.

It stops soon after cuInit on the stand-in driver.
"""

import subprocess

import pytest

from fakes.cuda import LIBCUDA
from support.cuda_clients import toolkit
from support.harness import BUILD, SANITIZED, run

pytestmark = pytest.mark.slow

RUNTIME_STEPS = """version error-name count get set:1 alloc pthread [ alloc-ptsz copy-ptds ]
    peek-error last-error last-error reset"""
REFUSED = {"CUDA_VISIBLE_DEVICES": "0-3", "VISSHIM_MODE": "strict", "VISSHIM_REFUSAL": "fail"}


@pytest.fixture(scope="module", params=["12.9 shared", "12.9 static", "13.2 shared", "13.2 static"])
def job(request, tmp_path_factory):
    version, linkage = request.param.split()
    libraries = toolkit(version)
    cudart = f"libcudart.so.{version[:2]}" if linkage == "shared" else "libcudart_static.a"
    program = tmp_path_factory.mktemp("job") / "cuda-job"
    sanitizers = ["-fsanitize=address,undefined"] if SANITIZED else []
    inputs = [BUILD / "test/job/cuda/libcuda-job.a", libraries / cudart, "-ldl", "-lrt"]
    command = ["cc", "-o", program, *sanitizers, "-fopenmp", *inputs, f"-Wl,-rpath,{libraries}"]
    subprocess.run(command, check=True)
    return program


@pytest.fixture
def on_driver(tmp_path):
    """Runs a job with `library` as its libcuda.so.1: first without the shim, then with it."""

    def both(library, job, steps, env):
        (tmp_path / "libcuda.so.1").unlink(missing_ok=True)
        (tmp_path / "libcuda.so.1").symlink_to(library)
        env = {"LD_LIBRARY_PATH": tmp_path, **env}
        results = [run([job, *steps.split()], env, shim) for shim in (False, True)]
        assert [result.status for result in results] == [0, 0]
        return results

    return both


def test_cudart_on_the_toolkits_stub_returns_the_same_codes(job, on_driver):
    plain, shimmed = on_driver(toolkit("13.2") / "stubs/libcuda.so", job, RUNTIME_STEPS, {})
    assert plain.values["count"] == "error 34"
    assert shimmed.stdout == plain.stdout


@pytest.mark.parametrize("error", [3, 100, 101, 803])
def test_cudart_passes_on_the_error_of_cuinit(job, on_driver, error):
    plain, shimmed = on_driver(LIBCUDA, job, RUNTIME_STEPS, {"FAKE_ERROR": error})
    assert plain.values["count"] == f"error {error}"
    assert shimmed.stdout == plain.stdout


@pytest.mark.parametrize("first_call", ["count", "error-name", "last-error"])
def test_cudart_initialises_the_driver_with_the_planned_mask(job, on_driver, first_call):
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
