"""Real libraries that resemble a runtime are left alone, and the driver behind them is hooked."""

import re
import subprocess
from pathlib import Path

import pytest

from fakes import cuda as cuda_standin
from support.harness import conda_env

SCRIPTS = Path(__file__).with_name("scripts")
MASK = {"CUDA_VISIBLE_DEVICES": "4,6"}

# Only the library with the stubs is loaded, so only what that links is installed with it.
FRAMEWORKS = {
    "jaxlib": (
        "jaxlib=0.10.2=cuda129* libabseil=20260107.1 libgcc libstdcxx",
        "libmosaic_gpu_runtime.so",
    ),
    "tensorflow": (
        """tensorflow-base=2.14.0=cuda118* libabseil=20230125.3 libprotobuf=3.21.12 snappy=1.1.10
        giflib libjpeg-turbo libgcc libstdcxx""",
        "libtensorflow_framework.so.2",
    ),
}


def library_of(framework):
    specs, name = FRAMEWORKS[framework]
    with_cuda = {"CONDA_OVERRIDE_CUDA": "12.9"}
    prefix = conda_env(f"{framework}-stubs", *specs.split(), options=["--no-deps"], env=with_cuda)
    return next(prefix.glob(f"lib/python*/site-packages/*/{name}"))


@pytest.mark.large
@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize(
    ("framework", "interface", "unbound"),
    [
        ("jaxlib", "driver", "error 201"),
        ("tensorflow", "driver", "error 201"),
        ("tensorflow", "runtime", "4"),
    ],
)
def test_a_framework_keeps_its_stubs_and_its_worker_is_bound(
    framework, interface, unbound, scope, tmp_path
):
    library = library_of(framework)
    (tmp_path / "libcudart.so.11.0").symlink_to(cuda_standin.LIBCUDART[12])
    argv = ["/usr/bin/python3", SCRIPTS / "forwarder.py", library, scope, interface]
    env = {**MASK, "LD_LIBRARY_PATH": tmp_path}
    plain = cuda_standin.run_on_cuda(argv, env).values
    assert (plain["select"], plain["count"], plain["worker"]) == ("0", "2", unbound)
    assert (plain["dlsym(cuInit)"], plain["getenv"]) == (library.resolve().name, "libc.so.6")

    result = cuda_standin.run_on_cuda(argv, env, shim=True)
    assert (result.status, result.findings) == (0, [])
    assert result.values == {**plain, "worker": "6"}


@pytest.fixture(scope="module")
def driver_for_ffmpeg(tmp_path_factory):
    """A folder whose libcuda.so.1 needs the stand-in, and adds the names that FFmpeg insists on."""
    avutil = next(Path("/usr/lib").glob("*/libavutil.so.57"), None)
    if not avutil:
        pytest.skip("libavutil57 is not installed")
    wanted = set(re.findall(r"cu[A-Z]\w+", avutil.read_bytes().decode("latin-1")))
    present = subprocess.check_output(["nm", "--dynamic", cuda_standin.LIBCUDA], text=True).split()
    source = "".join(f"int {name}(void) {{ return 801; }}\n" for name in wanted - set(present))
    folder = tmp_path_factory.mktemp("driver")
    # Linked directly, the stand-in would be needed by its soname, which is this library's name.
    behind = folder / "behind.so"
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", behind], check=True)
    link = ["cc", "-shared", "-fPIC", "-Wl,--no-as-needed", behind, "-o", folder / "libcuda.so.1"]
    subprocess.run([*link, "-xc", "-"], input=source, text=True, check=True)
    behind.unlink()
    behind.symlink_to(cuda_standin.LIBCUDA)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mask", "settings", "without", "findings"),
    [
        ("4,6", {}, "6", []),
        ("4,6", {"VISSHIM_RENUMBER": "always"}, "6", []),
        ("5-6", {}, "", ["mask-spelling"]),
    ],
)
def test_ffmpeg_opens_the_device_through_its_table_of_pointers(
    mask, settings, without, findings, driver_for_ffmpeg
):
    argv = ["/usr/bin/python3", SCRIPTS / "ffmpeg_device.py"]
    env = {"CUDA_VISIBLE_DEVICES": mask, "LD_LIBRARY_PATH": driver_for_ffmpeg, **settings}
    assert cuda_standin.run_on_cuda(argv, env).values["contexts"] == without
    result = cuda_standin.run_on_cuda(argv, env, shim=True)
    assert (result.values, result.findings) == ({"opened": "True", "contexts": "6"}, findings)
