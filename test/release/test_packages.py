"""Each way to install in docs/install.md, outside the checkout, and the main job from it."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from e2e.launchers.private import private_machine, require, unshare_command
from e2e.launchers.recipes import write_program
from support.harness import CACHE, HIP_JOB, ROOT, Hip, environment, run

pytestmark = pytest.mark.slow

ARCH = os.uname().machine
PATH = environment()["PATH"]
SYSROOT = CACHE / f"release-sysroot-{ARCH}/{ARCH}-conda-linux-gnu/sysroot"
VERSION = re.search(r"^  version: '(.*)'", (ROOT / "meson.build").read_text(), re.M)[1]
MASK = {"HIP_VISIBLE_DEVICES": "4,6", "VISSHIM_VENDOR": "amd"}
JOB = [HIP_JOB, "set:1", "main=alloc", "worker"]
C_PROGRAM = "#include <stdio.h>\n#include <visshim.h>\nint main(void) { puts(visshim_version()); }"
PYTHON_PROGRAM = """
from visshim import current_platform
print(f"vendor={current_platform.vendor}")
print(f"count={current_platform.device_count()}")
print("library=" + next(word for word in open("/proc/self/maps").read().split() if "-api" in word))
"""


def do(*argv, **options):
    subprocess.run(argv, check=True, stdin=subprocess.DEVNULL, **options)


def readme_line(start):
    """The first command that begins so, in the README or else in docs/install.md."""
    text = (ROOT / "README.md").read_text() + (ROOT / "docs/install.md").read_text()
    return re.search(rf"^(?:sudo )?({re.escape(start)}.*)", text, re.MULTILINE)[1]


@dataclass(frozen=True)
class Installation:
    prefix: Path
    shim: Path
    python: Path = Path(sys.executable)
    env: dict = field(default_factory=dict)
    """What docs/install.md tells a user to set, besides PATH."""
    enter: tuple = ()
    """The words that run a command on the machine that has it."""

    def command(self, *argv):
        path = f"PATH={self.prefix}/bin:{PATH}"
        return [*self.enter, "env", path, *(f"{k}={v}" for k, v in self.env.items()), *argv]


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    require("dpkg-deb")
    if not (shutil.which("micromamba") or SYSROOT.exists()):
        pytest.skip("micromamba is needed to install glibc 2.17")
    folder = tmp_path_factory.mktemp("packages")
    do(ROOT / "tools/package", "my dist", cwd=folder)
    return folder / "my dist"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree as it stands."""
    require("git")
    folder = tmp_path_factory.mktemp("source")
    for name in ("meson.build", "meson_options.txt", "pyproject.toml", "LICENSE", "README.md"):
        shutil.copy(ROOT / name, folder)
    for name in ("docs", "include", "src"):
        shutil.copytree(ROOT / name, folder / name)
    for words in ("init", "add .", "commit --message=all"):
        do("git", "-c", "user.name=test", "-c", "user.email=", *words.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def tarball(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    do("tar", "-xf", dist / f"visshim-{VERSION}-linux-{ARCH}.tar.gz", "-C", folder)
    prefix = (folder / "visshim").rename(folder / "moved")
    env = {
        "PYTHONPATH": prefix / "lib/python3/dist-packages",
        "PKG_CONFIG_PATH": prefix / "lib/pkgconfig",
    }
    return Installation(prefix, prefix / "lib/libvisshim.so", env=env)


@contextlib.contextmanager
def scratch_machine(folder):
    """Whatever is installed there goes to memory, and ends with the machine."""
    if os.geteuid() != 0:
        pytest.skip("only root can install, even into a private copy of /usr")
    overlays = """for top in usr etc var; do
        mkdir /run/$top /run/$top-work
        mount -t overlay -o lowerdir=/$top,upperdir=/run/$top,workdir=/run/$top-work none /$top
    done"""
    with private_machine(folder) as machine:
        if (trial := machine.run(["sh", "-ec", overlays])).status != 0:
            pytest.skip(f"overlays are not allowed here: {trial.stderr.strip()}")
        yield machine


@contextlib.contextmanager
def machine_with_deb(dist, folder):
    with scratch_machine(folder) as machine:
        # This keeps dpkg from waiting for an index of every manual page.
        machine.shell("rm -f /var/lib/man-db/auto-update")
        # The kernel's AppArmor is not private, so the package must find it disabled.
        machine.shell("ln -sf /bin/false /usr/bin/aa-enabled")
        assert machine.run(["dpkg", "--install", *dist.glob("*.deb")]).status == 0
        yield machine


@pytest.fixture(scope="module")
def deb(dist, tmp_path_factory):
    with machine_with_deb(dist, tmp_path_factory.mktemp("deb")) as machine:
        yield Installation(Path("/usr"), Path("/usr/lib/libvisshim.so"), enter=machine.enter())


def pip(python, *words):
    do(python, "-m", "pip", "--isolated", "--disable-pip-version-check", *words)


def in_virtual_environment(prefix, *words):
    python = prefix / "bin/python"
    # Debian's pip and meson-python show through.
    do(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", prefix)
    pip(python, "install", "--no-index", *words)
    return Installation(prefix, prefix / "bin/libvisshim.so", python)


@pytest.fixture(scope="module")
def wheel(dist, tmp_path_factory):
    file = dist / f"visshim-{VERSION}-py3-none-manylinux2014_{ARCH}.whl"
    return in_virtual_environment(tmp_path_factory.mktemp("wheel"), file)


@pytest.fixture(scope="module")
def wheel_in_target(dist, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("target")
    pip(sys.executable, "install", "--no-index", "--target", prefix, *dist.glob("*.whl"))
    return Installation(prefix, prefix / "bin/libvisshim.so", env={"PYTHONPATH": prefix})


@pytest.fixture(scope="module")
def git_url(source, tmp_path_factory):
    pytest.importorskip("mesonpy")
    prefix = tmp_path_factory.mktemp("git")
    return in_virtual_environment(prefix, "--no-build-isolation", f"git+{source.as_uri()}")


@pytest.fixture(scope="module")
def meson(source, tmp_path_factory):
    with scratch_machine(tmp_path_factory.mktemp("meson")) as machine:
        install = readme_line("meson install")
        script = f'meson setup build "$SOURCE" -Doptimization=0\n{install}'
        machine.shell(script, {"SOURCE": source}, timeout=600)
        libdir = machine.shell("pkg-config --variable libdir visshim").stdout.strip()
        yield Installation(Path("/usr/local"), Path(libdir, "libvisshim.so"), enter=machine.enter())


@pytest.fixture
def installed(request):
    return request.getfixturevalue(request.param)


def from_each(*ways):
    return pytest.mark.parametrize("installed", ways, indirect=True)


WHOLE_PREFIXES = ["tarball", "deb", "meson"]
EVERY_WAY = [*WHOLE_PREFIXES, "wheel", "wheel_in_target", "git_url"]


def on_hip(hip, installed, *argv, preload=None):
    """Only `argv` gets the simulator, and not the programs that lead to it."""
    variables = MASK | hip.environment()
    if preload:
        variables["LD_PRELOAD"] = f"{preload}:{variables['LD_PRELOAD']}"
    result = run(installed.command(*(f"{k}={v}" for k, v in variables.items()), *argv), cwd="/")
    assert (result.status, result.stderr) == (0, "")
    return result


@from_each(*EVERY_WAY)
def test_a_worker_lands_on_the_device_that_main_selected(installed, hip):
    kept = {"set": "ok", "main": "6", "worker": "6"}
    assert on_hip(hip, installed, *JOB).values == kept | {"worker": "4"}
    assert on_hip(hip, installed, *JOB, preload=installed.shim).values == kept
    assert on_hip(hip, installed, "visshim", "run", "--", *JOB).values == kept


@from_each("deb", "meson")
def test_the_readme_s_preload_line_works_as_it_stands(installed, hip, tmp_path):
    """The line replaces LD_PRELOAD, so it is `app` that adds the simulated GPUs."""
    simulator = hip.environment()
    preload = f"LD_PRELOAD=$LD_PRELOAD:{simulator.pop('LD_PRELOAD')}"
    write_program(tmp_path / "app", f"#!/bin/sh\n{preload} exec {' '.join(map(str, JOB))}\n")
    script = f"cd {tmp_path}; PATH=$PATH:.\n{readme_line('LD_PRELOAD=libvisshim.so ')}"
    result = run(installed.command("sh", "-c", script), MASK | simulator)
    assert (result.values.get("worker"), result.stderr) == ("6", "")


@from_each(*EVERY_WAY)
def test_the_command_preloads_its_own_shim(installed):
    result = run(installed.command("visshim", "run", "printenv", "LD_PRELOAD"))
    assert result.stdout == f"{installed.shim}\n"


@from_each(*EVERY_WAY)
def test_python_asks_the_runtime_through_its_own_library(installed, hip):
    values = on_hip(hip, installed, installed.python, "-c", PYTHON_PROGRAM).values
    assert values.pop("library").startswith(f"{installed.prefix}/")
    assert values == {"vendor": "amd", "count": "2"}


@from_each(*WHOLE_PREFIXES)
def test_a_c_program_builds_with_pkg_config(installed, tmp_path):
    flags = (
        "$(pkg-config --cflags --libs visshim) -Wl,-rpath,$(pkg-config --variable libdir visshim)"
    )
    command = installed.command("sh", "-c", f'cc -xc - {flags} -o "$0" && "$0"', tmp_path / "a")
    assert run(command, stdin=C_PROGRAM).stdout == f"{VERSION}\n"


@from_each(*WHOLE_PREFIXES)
def test_the_manual_and_the_completion_are_there(installed):
    files = "man/man1/visshim.1* man/man7/libvisshim.7* bash-completion/completions/visshim.bash"
    script = f'cd "$0"/share && ls {files}'
    assert run(installed.command("sh", "-c", script, installed.prefix)).status == 0


def test_removing_the_deb_leaves_nothing(dist, tmp_path):
    listing = "find /run/usr -path '*visshim*'"
    with machine_with_deb(dist, tmp_path) as machine:
        machine.shell("ldconfig -p | grep libvisshim-api.so.0; python3 -c 'import visshim'")
        assert "__pycache__" in machine.shell(listing).stdout
        machine.shell("dpkg --verify visshim; dpkg --remove visshim")
        assert machine.shell(listing).stdout == ""


def test_the_apparmor_profile_is_put_in_force_only_where_apparmor_can_read_it(dist, tmp_path):
    profile = "/etc/apparmor.d/visshim"
    with machine_with_deb(dist, tmp_path) as machine:
        if machine.run(["test", "-e", "/etc/apparmor.d/abi/4.0"]).status == 0:
            pytest.skip("this machine has AppArmor 4")
        machine.shell(f"test ! -e {profile}")
        machine.shell("mkdir -p /etc/apparmor.d/abi; touch /etc/apparmor.d/abi/4.0")
        machine.shell('dpkg --install "$DEB"', {"DEB": next(dist.glob("*.deb"))})
        assert "profile visshim /usr/bin/visshim " in machine.shell(f"cat {profile}").stdout
        machine.shell(f"dpkg --remove visshim; test ! -L {profile}")


@from_each("tarball", "wheel")
def test_it_runs_in_an_image_of_glibc_2_17_and_nothing_else(installed, tmp_path):
    shutil.copytree(installed.prefix, tmp_path / "opt", symlinks=True)
    (tmp_path / "lib64").mkdir()
    (tmp_path / "lib").symlink_to("lib64")
    for pattern in ("ld-linux-*", "libc.so.6", "libdl.so.2", "libpthread.so.0"):
        shutil.copy(next(SYSROOT.glob(f"lib64/{pattern}")), tmp_path / "lib64")
    (api,) = tmp_path.rglob("libvisshim-api.so.0")

    # The inner command runs under the shim and the API, and uses libelf and jansson.
    inner = ["/opt/bin/visshim", "inspect", "--json", "/opt/bin/visshim"]
    chroot = [*unshare_command(), f"--root={tmp_path}"]
    chroot.remove("--mount-proc")
    loader = next(tmp_path.glob("lib64/ld-linux-*")).name
    variables = {"LD_BIND_NOW": 1}
    result = run([*chroot, "/opt/bin/visshim", "run", "--", *inner], variables)
    assert (result.status, result.stderr) == (0, "")
    assert "/opt/bin/visshim" in result.stdout
    result = run([*chroot, f"/lib64/{loader}", "--list", f"/{api.relative_to(tmp_path)}"])
    assert (result.status, result.stderr) == (0, "")


def test_it_runs_in_an_image_of_musl_and_nothing_else(tarball, tmp_path):
    loader = Path("/lib/ld-musl-x86_64.so.1")
    if ARCH != "x86_64" or not loader.exists():
        pytest.skip("musl for x86-64 is not installed")
    shutil.copytree(tarball.prefix, tmp_path / "opt", symlinks=True)
    (tmp_path / "lib").mkdir()
    shutil.copy(loader, tmp_path / "lib")
    (tmp_path / "proc").mkdir()

    command = "/opt/bin/visshim-musl"
    launch = [*unshare_command(), f"--root={tmp_path}", command, "run", "--", command]
    result = run([*launch, "doctor", "--json", "--assume=amd:8"], {"HIP_VISIBLE_DEVICES": "4-5"})
    report = json.loads(result.stdout)
    assert (report["shim"]["preloaded"], result.stderr) == (True, "")
    assert [device["physical"] for device in report["devices"]] == [4, 5]
    assert run([*launch, "run", "--expect=1", "--", command]).status == 122


@from_each(*WHOLE_PREFIXES)
def test_the_cdi_spec_names_files_that_are_there(installed):
    spec = run(installed.command("cat", installed.prefix / "share/visshim/visshim.json")).stdout
    (device,) = json.loads(spec)["devices"]
    for mount in device["containerEdits"]["mounts"]:
        path = mount["hostPath"].replace("/opt/visshim", str(installed.prefix))
        assert path.startswith(f"{installed.prefix}/")
        assert run(installed.command("test", "-f", path)).status == 0


def test_all_three_hold_the_same_shim_and_the_licences(dist, tmp_path):
    do("dpkg-deb", "--extract", *dist.glob("*.deb"), tmp_path / "deb")
    with tarfile.open(*dist.glob("*.tar.gz")) as archive:
        assert {(member.uid, member.gid) for member in archive} == {(0, 0)}
        do("tar", "-xf", archive.name, "--one-top-level=tarball", "-C", tmp_path)
    with zipfile.ZipFile(*dist.glob("*.whl")) as archive:
        archive.extractall(tmp_path / "wheel")

    shims = [path.read_bytes() for path in tmp_path.rglob("libvisshim.so")]
    assert shims == [shims[0]] * 3
    notices = [
        path.read_text() for path in [*tmp_path.rglob("copyright"), *tmp_path.rglob("LICENSE")]
    ]
    assert notices == [notices[0]] * 3
    for words in ("The visshim authors", "GNU LESSER GENERAL", "Petri Lehtinen", "Mark Adler"):
        assert words in notices[0]


def test_without_micromamba_it_says_so_and_builds_nothing(tmp_path):
    require("dpkg-deb")
    env = {"PATH": "/usr/bin:/bin", "XDG_CACHE_HOME": tmp_path / "cache"}
    if shutil.which("micromamba", path=env["PATH"]):
        pytest.skip("micromamba is in /usr/bin")
    result = run([ROOT / "tools/package", tmp_path / "dist"], env)
    assert result.status == 2
    assert "micromamba is needed" in result.stderr
    assert list(tmp_path.glob("dist/*")) == []


def test_a_compiler_and_meson_alone_install_the_shim_and_the_api(source, tmp_path):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("cc", "as", "ld", "ar", "nm", "readelf", "rm", "meson", "ninja"):
        (tools / name).symlink_to(shutil.which(name, path=PATH))
    build, prefix, env = tmp_path / "build", tmp_path / "prefix", {"PATH": str(tools)}
    options = ["-Doptimization=0", f"--prefix={prefix}", "--libdir=lib64"]
    do("meson", "setup", build, source, *options, env=env)
    do("meson", "install", "-C", build, env=env)

    assert (prefix / "lib64/libvisshim-api.so.0").exists()
    assert not (prefix / "bin").exists()
    preload = {"LD_PRELOAD": prefix / "lib64/libvisshim.so"}
    assert Hip.from_debian().run(JOB, MASK).values["worker"] == "4"
    assert Hip.from_debian().run(JOB, MASK | preload).values["worker"] == "6"
