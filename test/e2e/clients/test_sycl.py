"""A SYCL program on Intel's real SYCL runtime, Level Zero loader and drivers."""

import subprocess
import sys
from pathlib import Path

import pytest

from e2e.advice.test_vendors import EMPTY, INVALID, SELECTORS
from e2e.cli.doctoring import variables
from e2e.launchers.jobs import visshim_run
from support.harness import conda_env
from support.level_zero import LevelZero

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).parent / "programs/sycl_devices.cpp"
MASK, SELECTOR = "ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR"
DIES = None

HOST = """
import ctypes, os, sys
os.environ.update(word.split("=", 1) for word in sys.argv[2:])
ctypes.CDLL(sys.argv[1]).print_devices()
"""

# Compares a digest of SYCL's pages, before and after the first runtime is loaded.
WATCHER = """
import ctypes, hashlib, sys
def digest():
    pages = hashlib.sha256()
    for line in open("/proc/self/maps"):
        if "/libsycl.so" in line or "/libur_" in line:
            start, end = (int(part, 16) for part in line.split()[0].split("-"))
            pages.update(ctypes.string_at(start, end - start))
    return pages.hexdigest()
ctypes.CDLL(sys.argv[1])
before = digest()
ctypes.CDLL("libze_loader.so.1")
print(f"same={digest() == before}")
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The library to load, and the variables that it needs."""
    prefix = conda_env("sycl", "intel-sycl-rt=2025.3", "level-zero=1.33")
    library = tmp_path_factory.mktemp("sycl") / "libdevices.so"
    flags = ["-std=c++17", "-w", "-shared", "-fPIC", f"-I{prefix}/include", f"-L{prefix}/lib"]
    subprocess.run(["g++", *flags, SOURCE, "-lsycl", "-o", library], check=True)
    return library, {"LD_LIBRARY_PATH": prefix / "lib"}


@pytest.fixture(scope="module")
def sycl(program):
    library, paths = program

    def devices(text, shim, set_later=()):
        argv = [sys.executable, "-S", "-c", HOST, library, *set_later]
        result = LevelZero().run(argv, paths | variables(text), shim)
        found = result.values.get("level_zero"), int(result.values.get("opencl", -1))
        return (found if result.status == 0 else DIES), " ".join(result.findings)

    return devices


@pytest.mark.parametrize(
    ("text", "without", "devices", "codes"),
    [
        (f"{MASK}=1,3", ("1,3", 2), ("1,3", 2), ""),
        (f"{MASK}=", ("0,1,2,3", 4), ("0,1,2,3", 4), ""),
        (f"{MASK}=none", DIES, ("", 0), "mask-spelling"),
        (f"{MASK}=1,,2", DIES, ("1,2", 2), "mask-invalid"),
        (f"{MASK}=3,1", ("1,3", 2), ("1,3", 2), "order-ignored"),
        (f"{MASK}=2,3 & {SELECTOR}=level_zero:2,3", ("", 0), ("", 0), "double-mask"),
        (f"{MASK}=2,3 & {SELECTOR}=level_zero:0,1", ("2,3", 0), ("2,3", 0), ""),
        (f"{MASK}=1,,2 & {SELECTOR}=opencl:gpu", DIES, ("", 2), "mask-invalid"),
        (f"{MASK}=1,3 & VISSHIM_DEVICE=rank & LOCAL_RANK=1", ("1,3", 2), ("3", 1), ""),
    ],
)
def test_both_backends_get_the_mask(sycl, text, without, devices, codes):
    assert sycl(text, shim=False) == (without, "")
    assert sycl(text, shim=True) == (devices, codes)


def test_a_mask_set_before_the_import_is_repaired(sycl):
    assert sycl("", False, [f"{MASK}=[1, 2]"]) == (DIES, "")
    assert sycl("", True, [f"{MASK}=[1, 2]"]) == (("1,2", 2), "mask-spelling")


def test_nothing_is_written_into_the_sycl_runtime(program):
    """Its licence forbids that."""
    library, paths = program
    result = LevelZero().run([sys.executable, "-S", "-c", WATCHER, library], paths, shim=True)
    assert result.values == {"same": "True"}


@pytest.mark.parametrize(
    ("options", "devices", "status"),
    [("--visible 2,3 --relative", "2", 0), ("--visible 1,2", None, 123)],
)
def test_the_allocation_holds_on_the_newest_drivers(program, options, devices, status):
    library, paths = program
    argv = [sys.executable, "-S", "-c", HOST, library, f"{MASK}=0"]
    runtime = LevelZero.newest(tables_only=True)
    assert runtime.run(argv, paths).values == {"level_zero": "0", "opencl": "1"}
    result = runtime.run([*visshim_run(*options.split()), *argv], paths)
    assert (result.values.get("level_zero"), result.status) == (devices, status)


@pytest.mark.parametrize(("value", "codes"), SELECTORS.items())
def test_a_selector_gets_a_finding_where_sycl_stops_or_has_no_gpu(program, value, codes):
    library, paths = program
    argv = [sys.executable, "-S", "-c", HOST, library]
    result = LevelZero(2).run(argv, paths | {SELECTOR: value})
    has_gpu = result.status == 0 and result.values != {"level_zero": "", "opencl": "0"}
    assert codes == (() if has_gpu else INVALID if result.status else EMPTY)
