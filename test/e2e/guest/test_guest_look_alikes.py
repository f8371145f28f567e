"""Real libraries that resemble a runtime are left alone, and the driver behind them is hooked."""

import re
import subprocess
from pathlib import Path

import pytest

from fakes import cuda as cuda_standin

SCRIPTS = Path(__file__).with_name("scripts")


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
