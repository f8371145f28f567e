"""The hardware check itself, on the stand-ins and on real HIP over simulated GPUs."""

import re
import shutil
import subprocess

import pytest

from e2e.cli import private_dev
from fakes.cuda import run_on_cuda
from support import cuda_clients
from support.harness import BUILD, ROOT, SANITIZED, SHIM, VISSHIM, conda_env, run

RUN = ROOT / "tools/hardware/run"


ISOLATION = "--isolate holds with no mask and no shim"
FRAMEWORKS = ("PyTorch", "JAX", "CuPy", "Numba")


def verdicts(result, kind):
    """Less the rows for `--isolate` and the frameworks, which have tests of their own."""
    lines = re.findall(rf"^  {kind} +(.*)$", result.stdout, re.MULTILINE)
    return [line for line in lines if not line.startswith((ISOLATION, *FRAMEWORKS))]


@pytest.fixture
def bundle(tmp_path):
    """A bundle whose probes have the stand-in cudart."""
    if SANITIZED:
        pytest.skip("the check preloads the shim first, which a sanitizer does not allow")
    directory = tmp_path / "a bundle"
    directory.mkdir()
    for name in ("probe-cuda-static", "probe-cuda-shared", "probe-hip"):
        (directory / name).symlink_to(BUILD / "tools/hardware" / name)
    (directory / "libvisshim.so").symlink_to(SHIM)
    (directory / "frameworks.py").symlink_to(RUN.parent / "frameworks.py")
    (directory / "revision").write_text("test\n")
    return directory


@pytest.mark.parametrize("mask", [None, "6,4"])
def test_every_assumption_holds_on_the_stand_in(bundle, mask):
    result = run_on_cuda([RUN, bundle], {"CUDA_VISIBLE_DEVICES": mask})
    assert (result.status, verdicts(result, "FAIL"), verdicts(result, "skip")) == (0, [], [])
    assert verdicts(result, "ok").count("kernels still run") == 2
    assert all(f"  skip  {name}: python3 cannot use it" in result.stdout for name in FRAMEWORKS)


def test_one_gpu_is_enough_for_most_and_the_rest_is_named(bundle):
    result = run_on_cuda([RUN, bundle], devices=1)
    skipped = verdicts(result, "skip")
    assert result.status == 0
    assert all(line.endswith("needs two GPUs") for line in skipped)
    assert 0 < len(skipped) < len(verdicts(result, "ok"))


def test_a_shim_that_does_nothing_fails_the_check(bundle):
    (bundle / "libvisshim.so").unlink()
    subprocess.run(
        ["cc", "-shared", "-xc", "/dev/null", "-o", bundle / "libvisshim.so"], check=True
    )
    result = run_on_cuda([RUN, bundle])
    assert result.status == 1
    assert set(verdicts(result, "FAIL")) >= {
        "a mask planned at the first call reaches the driver",
        "a new thread asks for its device before it takes device 0",
        "a worker lands on the device that main selected",
        "a worker leaves no stray context",
        "kernels still run",
        "a cuInit found by dlsym can be refused",
        "cudaGetDevice asks the driver",
        "the fall-back to device 0 selects nothing",
        "cudaInitDevice selects nothing",
    }


def test_a_driver_with_another_grammar_fails_the_check(bundle):
    result = run_on_cuda([RUN, bundle], devices=2, fault="ignore-mask")
    assert result.status == 1
    assert "the mask grammar" in verdicts(result, "FAIL")
    assert '"1,0": wanted "0000:11:00.0 0000:10:00.0", got' in result.stdout


@pytest.mark.parametrize(
    ("fault", "row"),
    [
        ("set-device-asks", "cudaSetDevice(0) does not ask for the thread's context first"),
        ("get-device-asks", "cudaGetDevice asks by cuCtxGetDevice, and so gets no context"),
        ("needs-retain", "cuCtxGetDevice answers before a context is retained"),
    ],
)
@pytest.mark.slow
def test_a_cuda_that_is_not_as_the_shim_assumes_fails_the_row_that_says_so(bundle, fault, row):
    assert row in verdicts(run_on_cuda([RUN, bundle], fault=fault), "FAIL")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "before", "verdict"),
    [
        (private_dev.nvidia, "", "ok"),
        (private_dev.amd, "", "ok"),
        (private_dev.nvidia, "rm -r /proc/driver/nvidia", "FAIL"),
        (private_dev.nvidia, "echo 1 >/proc/sys/user/max_user_namespaces", "skip"),
    ],
)
def test_isolation_is_checked_where_the_command_is_at_hand(bundle, make, before, verdict):
    (bundle / "visshim").symlink_to(VISSHIM)
    result = make().run(f"'{RUN}' '{bundle}'", before=before)
    assert f"  {verdict:5} {ISOLATION}" in result.stdout
    assert result.status == (verdict == "FAIL")


@pytest.mark.slow
def test_error_103_fails_the_check(bundle):
    probe = bundle / "probe-cuda-static"
    real = probe.resolve()
    probe.unlink()
    probe.write_text(f'#!/bin/sh\n[ "$VISSHIM_RENUMBER" ] && echo error 103 || exec {real} "$@"\n')
    probe.chmod(0o755)
    failed = verdicts(run_on_cuda([RUN, bundle]), "FAIL")
    assert "cudart does not fail with error 103 under VISSHIM_RENUMBER=always" in failed


@pytest.mark.parametrize(
    ("name", "client"),
    [
        pytest.param("Numba", cuda_clients.cuda_python, marks=pytest.mark.slow),
        pytest.param("PyTorch", cuda_clients.pytorch, marks=pytest.mark.large),
    ],
)
def test_a_framework_that_python_has_is_checked(bundle, name, client):
    """No kernel runs on the stand-ins. JAX and CuPy hold a real cudart, which needs a driver."""
    python = client()
    env = python.environment() | {"PATH": f"{python.program.parent}:/usr/bin:/bin"}
    result = run([RUN, bundle], env, timeout=300)
    rows = re.findall(rf"^  (\w+) +{name} (\w+)", result.stdout, re.MULTILINE)
    assert rows == [("ok", "counts"), ("ok", "gets"), ("ok", "keeps"), ("skip", "computes")]


def test_a_job_that_was_given_no_gpu_tests_nothing(bundle):
    result = run_on_cuda([RUN, bundle], {"CUDA_VISIBLE_DEVICES": ""})
    assert result.status == 2
    assert "nothing was tested" in result.stderr


def test_a_missing_bundle_is_explained(tmp_path):
    result = run([ROOT / "tools/check", "--hardware", tmp_path])
    assert result.status == 2
    assert "tools/check --hardware bundle" in result.stderr


def check_on_simulated_gpus(hip, command):
    result = hip.run(command, gpus=2, timeout=180)
    assert (result.status, verdicts(result, "FAIL")) == (0, [])
    assert "a worker lands on the device that main selected" in verdicts(result, "ok")
    skipped = [line.partition(":")[0] for line in verdicts(result, "skip")]
    assert skipped == ["kernels still run"]


def test_real_hip_passes_and_its_kernels_are_reported_as_not_run(hip, bundle):
    check_on_simulated_gpus(hip, [RUN, bundle])


@pytest.fixture(scope="module")
def real_bundle(tmp_path_factory):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is needed to build the bundle")
    directory = tmp_path_factory.mktemp("bundle")
    subprocess.run([RUN, "bundle", directory / "built"], check=True)
    return (directory / "built").rename(directory / "moved")


@pytest.mark.slow
def test_a_moved_bundle_runs_by_itself(hip, real_bundle):
    check_on_simulated_gpus(hip, [real_bundle / "run"])


@pytest.mark.slow
@pytest.mark.parametrize("linkage", ["static", "shared"])
def test_the_bundle_holds_real_cudart_and_loads_on_glibc_2_17(real_bundle, linkage):
    probe = real_bundle / f"probe-cuda-{linkage}"
    versions = re.findall(r"GLIBC_2\.(\d+)", run(["readelf", "--version-info", probe]).stdout)
    assert max(map(int, versions)) <= 17
    # Only the real cudart asks for the driver's private tables, which the stand-in lacks.
    assert run_on_cuda([probe, "devices"]).stdout == "error 36\n"


@pytest.mark.slow
def test_nvidias_assembler_accepts_the_kernel(tmp_path):
    ptxas = conda_env("ptxas", "cuda-nvcc-tools=12.9", options=["--no-deps"]) / "bin/ptxas"
    probe = (BUILD / "tools/hardware/probe-cuda-static").read_bytes()
    (tmp_path / "store.ptx").write_bytes(re.search(rb"\.version \d[^\0]*", probe)[0])
    for gpu in ("sm_60", "sm_90", "sm_120"):
        assert run([ptxas, f"--gpu-name={gpu}", "store.ptx"], cwd=tmp_path).status == 0
