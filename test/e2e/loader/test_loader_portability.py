"""The release shim, on the oldest and the newest glibc and on aarch64."""

import configparser
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from e2e.launchers.private import require
from e2e.loader.loader_platform import (
    PROCESSOR,
    Platform,
    build_programs,
    exported_symbols,
    needed_libraries,
    rows,
)
from e2e.loader.loader_scenarios import ARGUMENTS, SCENARIOS
from e2e.loader.loader_stress import STRESSES
from support.harness import ROOT, conda_env

pytestmark = pytest.mark.slow

NEWEST_GLIBC = "2.39"
RELOADS = [stress for stress in STRESSES if "reload" in stress.name]


def release(arch, factory):
    """The release shim and the programs on glibc 2.17, without an emulator."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    require(f"{arch}-linux-gnu-gcc")
    folder = factory.mktemp(f"release-{arch}")
    subprocess.run([ROOT / "tools/build-release-shim", arch, folder], check=True)
    toolchain = configparser.ConfigParser()
    toolchain.read(folder / "toolchain.ini")
    return Platform(
        programs=build_programs(folder, "--cross-file", folder / "toolchain.ini"),
        shim=folder / "libvisshim.so",
        features=PROCESSOR | {"own-dlopen"},
        libc=Path(toolchain["constants"]["root"].strip("'")) / "lib64",
    )


def emulated(platform, *emulator):
    require(emulator[0])
    return replace(platform, emulator=emulator, features=frozenset({"own-dlopen"}))


@pytest.fixture(scope="module")
def x86_64(tmp_path_factory):
    return release("x86_64", tmp_path_factory)


@pytest.fixture(scope="module")
def aarch64(tmp_path_factory):
    return emulated(release("aarch64", tmp_path_factory), "qemu-aarch64")


def libc_folder(glibc):
    if glibc == "debian":
        return Path("/usr/aarch64-linux-gnu/lib")
    specification = f"sysroot_linux-64={glibc}"
    prefix = conda_env("newest-glibc", specification, env={"CONDA_OVERRIDE_GLIBC": glibc})
    return prefix / "x86_64-conda-linux-gnu/sysroot/lib64"


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_the_release_shim_needs_glibc_2_17_alone(arch, request):
    shim = request.getfixturevalue(arch).shim
    listing = subprocess.check_output(["readelf", "--version-info", shim], text=True)
    versions = re.findall(r"Name: GLIBC_(\S+)", listing)
    assert max([int(part) for part in version.split(".")] for version in versions) <= [2, 17]
    notes = subprocess.check_output(["readelf", "--notes", shim], text=True)
    assert {"x86_64": "SHSTK", "aarch64": "BTI"}[arch] in notes
    assert needed_libraries(shim) == ["libc.so.6"]
    assert exported_symbols(shim) == exported_symbols(Platform().shim)


@pytest.mark.parametrize(
    ("arch", "glibc", "scenario"),
    [
        pytest.param(arch, glibc, scenario, id=f"{arch}-{glibc}-{scenario.name}")
        for arch, glibc, table in [
            ("x86_64", "2.17", SCENARIOS + RELOADS),
            ("x86_64", NEWEST_GLIBC, SCENARIOS + RELOADS),
            ("aarch64", "2.17", SCENARIOS),
            ("aarch64", "debian", SCENARIOS),
        ]
        for scenario in table
        if arch == "x86_64" or "x86_64" not in scenario.needs
    ],
)
def test_the_scenario_holds_with_the_release_shim(arch, glibc, scenario, tmp_path, request):
    platform = request.getfixturevalue(arch)
    if glibc != "2.17":
        platform = replace(platform, libc=libc_folder(glibc))
    elif scenario.findings == ("not-hooked",):
        # An old glibc does not tell whether other threads are left at exit.
        scenario = replace(scenario, findings=())
    platform.check(scenario, tmp_path)


@pytest.mark.parametrize("scenario", rows(row for row in ARGUMENTS if not row.needs))
def test_arguments_survive_on_a_processor_without_xsave(x86_64, scenario, tmp_path):
    emulated(x86_64, "qemu-x86_64", "-cpu", "Nehalem").check(scenario, tmp_path)
