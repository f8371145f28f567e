"""Whose library it is, where several vendors offer CUDA's or HIP's functions."""

import re
import shutil

import pytest

from fakes.cuda import LIBCUDA, LIBCUDART
from fakes.standins import INTERFACES, STANDINS, without_hardware

# It has CUDA's functions, and no mark of a vendor but its path.
CUDART = STANDINS["iluvatar"]


def vendor_of(runtime, env=None, steps="", library=None):
    """The vendor that the shim names when it explains a variable that none of them reads."""
    env = {"TANG_VISIBLE_DEVICES": "4"} | (env or {})
    result = runtime.job(f"{steps} count", env, shim=True, library=library)
    return re.search(r"[Tt]he (\w+) runtime reads", result.finding("wrong-variable"))[1]


@pytest.mark.parametrize(
    ("directory", "vendor"),
    [
        ("usr/local/corex/lib64", "iluvatar"),
        ("usr/local/corex-4.3.0/lib64", "iluvatar"),
        ("usr/local/xcudart/lib", "kunlunxin"),
        ("usr/local/PPU_SDK/CUDA_SDK/lib64", "thead"),
        ("opt/dtk-25.04/cuda/lib64", "hygon"),
        ("opt/maca/lib", "metax"),
        ("usr/local/cuda/lib64", "nvidia"),
        ("home/corex/venv/lib", "nvidia"),
        ("opt/dtkwidget/lib", "nvidia"),
        ("opt/macaroni/lib", "nvidia"),
    ],
)
def test_the_path_tells_the_vendor(tmp_path, directory, vendor):
    assert vendor_of(CUDART, library=CUDART.install(tmp_path / directory)) == vendor


@pytest.mark.parametrize(
    ("directory", "alias"),
    [
        ("usr/local/corex/lib64", "ILUVATAR_VISIBLE_DEVICES"),
        ("usr/local/xcudart/lib", "XPU_VISIBLE_DEVICES"),
        ("usr/local/PPU_SDK/CUDA_SDK/lib64", "HGGC_VISIBLE_DEVICES"),
    ],
)
def test_a_vendors_own_cudart_over_its_own_libcuda_follows_its_alias(tmp_path, directory, alias):
    home = tmp_path / directory
    home.mkdir(parents=True)
    shutil.copy(LIBCUDA, home)
    cudart = shutil.copy(LIBCUDART[12], home)
    steps = f"setenv:{alias}=4,6 count set:1 pthread [ get ] load:{home / LIBCUDA.name}"
    for shim, count, current in ((False, "8", "0"), (True, "2", "1")):
        result = CUDART.job(
            f"{steps} driver=call:cuDeviceGetCount(&)", {"LD_LIBRARY_PATH": home}, shim, cudart
        )
        assert result.values == {"count": count, "set": "ok", "get": current, "driver": count}


def test_the_path_is_the_real_one_behind_a_link(tmp_path):
    (tmp_path / "libcudart.so").symlink_to(CUDART.library)
    assert vendor_of(CUDART, library=tmp_path / "libcudart.so") == "iluvatar"


@pytest.mark.parametrize(
    "name", ["hygon", "hygon-cuda", "kunlunxin-cuda", "metax-cuda", "thead-cuda"]
)
def test_a_soname_or_a_needed_library_tells_the_vendor_wherever_it_is_installed(tmp_path, name):
    runtime = INTERFACES[name]
    assert vendor_of(runtime, library=runtime.install(tmp_path)) == runtime.vendor


@without_hardware
def test_another_loaded_library_tells_the_vendor(tmp_path):
    steps = f"load:{CUDART.install(tmp_path)}"
    assert vendor_of(CUDART, steps=steps, library=STANDINS["thead"].library) == "thead"


@without_hardware
@pytest.mark.parametrize(
    ("variable", "vendor"),
    [("COREX_ROOT", "iluvatar"), ("PPU_SDK", "thead"), ("MACA_PATH", "metax")],
)
def test_a_toolkits_variable_tells_the_vendor(tmp_path, variable, vendor):
    env = {variable: "/toolkit", "CUDA_HOME": "/toolkit"}
    assert vendor_of(CUDART, env, library=CUDART.install(tmp_path)) == vendor


def test_the_path_outweighs_a_toolkits_variable():
    assert vendor_of(CUDART, {"PPU_SDK": "/toolkit"}) == "iluvatar"


@pytest.mark.parametrize(
    ("name", "typed", "vendor"),
    [
        ("iluvatar", "nvidia", "nvidia"),
        ("iluvatar", " Kunlunxin ", "kunlunxin"),
        ("hygon", "amd", "amd"),
        # These do not offer the interface, or nobody else does.
        ("iluvatar", "ascend", "iluvatar"),
        ("enflame", "nvidia", "enflame"),
    ],
)
def test_visshim_vendor_overrules_among_those_that_offer_the_interface(name, typed, vendor):
    assert vendor_of(INTERFACES[name], {"VISSHIM_VENDOR": typed}) == vendor


def test_the_vendor_decides_which_variables_count():
    hip, env = STANDINS["hygon"], {"CUDA_VISIBLE_DEVICES": "4,6"}
    assert hip.job("count", env, shim=True).values == {"count": "8"}
    assert hip.job("count", env | {"VISSHIM_VENDOR": "amd"}, shim=True).values == {"count": "2"}


@pytest.mark.parametrize(
    ("name", "fault", "bare_count"),
    [("iluvatar", None, "2"), ("iluvatar", "ignore-mask", "8"), ("hygon", None, "8")],
)
def test_an_unknown_vendor_gets_cudas_variable_and_the_mask_holds(name, fault, bare_count):
    runtime, steps = INTERFACES[name], "count set:1 pthread [ worker=alloc ]"
    env = {"VISSHIM_VENDOR": "spacemit", "CUDA_VISIBLE_DEVICES": "4,6"}
    assert runtime.job(steps, env, fault=fault).values["count"] == bare_count
    result = runtime.job(steps, env, shim=True, fault=fault)
    assert result.values == {"count": "2", "set": "ok", "worker": "6"}
    assert "spacemit" in result.finding("unknown-vendor")
    assert ("mask-ignored" in result.findings) == (bare_count == "8")
