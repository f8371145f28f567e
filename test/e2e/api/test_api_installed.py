"""The library, its header and the Python package, as a user gets them from `meson install`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from e2e.api import HERE, LIBRARY, PACKAGE_PATH, either_way, machine
from e2e.launchers.recipes import recipe
from support.harness import BUILD, ROOT, SANITIZED, environment, run

SANITIZERS = ["-fsanitize=address,undefined"] if SANITIZED else []


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    command = ["meson", "install", "--quiet", "--no-rebuild", "-C", BUILD, "--destdir", directory]
    subprocess.run(command, check=True)
    return directory


@pytest.fixture(scope="module")
def flags(root):
    (description,) = root.rglob("visshim.pc")
    env = {"PKG_CONFIG_PATH": description.parent, "PKG_CONFIG_SYSROOT_DIR": root}
    result = run(["pkg-config", "--cflags", "--libs", "visshim"], env)
    assert result.status == 0
    return shlex.split(result.stdout)


@pytest.fixture(scope="module")
def frames(root, flags):
    source, program = ROOT / "docs/examples/frames.c", root / "frames"
    (library,) = root.rglob(LIBRARY.name)
    options = ["-D__HIP_PLATFORM_AMD__", "-lamdhip64", "-pthread", f"-Wl,-rpath,{library.parent}"]
    assert run(["cc", *SANITIZERS, source, *flags, *options, "-o", program]).status == 0
    return program


@either_way
def test_the_example_keeps_each_stream_on_its_own_gpu(hip, frames, shim):
    # HIP gives a worker a signal stack from malloc, which ASan would try to unmap as its own.
    asan = environment().get("ASAN_OPTIONS", "") + ":use_sigaltstack=0"
    result = hip.run([frames], {"HIP_VISIBLE_DEVICES": "4,6", "ASAN_OPTIONS": asan}, shim)
    assert (result.status, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == sorted(
        f"frame {frame} of stream {stream} ran on 0000:{bus}:00.0"
        for frame in range(8)
        for stream, bus in enumerate([14, 16])
    )


@pytest.mark.parametrize(("mask", "status"), [("4,6", 0), ("4", 1)])
def test_the_manual_s_lines_bind_a_thread_if_there_is_a_second_gpu(
    hip, flags, tmp_path, mask, status
):
    includes, body = recipe("c-api", tmp_path).split("\n\n", 1)
    source = f"{includes}\nint main(void) {{ {body} return error != 0; }}\n"
    command = ["cc", *SANITIZERS, "-xc", "-", *flags, f"-Wl,-rpath,{LIBRARY.parent}"]
    assert run(command, stdin=source, cwd=tmp_path).status == 0
    assert hip.run([tmp_path / "a.out"], {"HIP_VISIBLE_DEVICES": mask}).status == status


def test_the_example_explains_why_it_cannot_run(hip, frames):
    result = hip.run([frames], {"HIP_VISIBLE_DEVICES": "4,9"})
    assert (result.status, result.stdout) == (1, "")
    assert "mask-out-of-range" in result.stderr


@pytest.mark.parametrize("language", [["cc", "-std=c99"], ["c++", "-std=c++98", "-xc++"]])
def test_the_header_is_plain_c99_and_links_from_cplusplus(flags, language, tmp_path):
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", *SANITIZERS]
    command = [*language, *strict, HERE / "contract.c", *flags, "-o", tmp_path / "program"]
    assert run(command).status == 0


def test_the_library_exports_the_headers_functions_in_one_version():
    header = (ROOT / "include/visshim.h").read_text()
    declared = re.findall(r"^\w[\w ]*[ *](visshim_\w+)\(", header, re.MULTILINE)
    exported = run(["nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY]).stdout.split()
    assert sorted(exported) == sorted(["VISSHIM_0.1", *(f"{f}@@VISSHIM_0.1" for f in declared)])


def test_the_library_needs_libc_alone():
    dynamic = run(["readelf", "--dynamic", LIBRARY]).stdout
    needed = set(re.findall(r"Shared library: \[([a-z]+)", dynamic)) - {"ld", "libasan", "libubsan"}
    assert needed == {"libc"}
    assert f"soname: [{LIBRARY.name}]" in dynamic


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_the_library_builds_against_glibc_2_17(tmp_path):
    machine_name, build = os.uname().machine, tmp_path / "build"
    options = ["--cross-file", tmp_path / "toolchain.ini", "-Dcli=disabled", "-Dpython=disabled"]
    subprocess.run([ROOT / "tools/build-release-shim", machine_name, tmp_path], check=True)
    subprocess.run(["meson", "setup", build, ROOT, *options, "-Dman=disabled"], check=True)
    subprocess.run(["meson", "compile", "-C", build, "visshim-api"], check=True)

    needs = run(["readelf", "--version-info", build / "src/api" / LIBRARY.name]).stdout
    assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs))) <= 17


def import_from(directory):
    code = """if True:
        import json, visshim
        maps = open("/proc/self/maps").read().split()
        print(json.dumps([visshim.__version__, next(m for m in maps if "visshim-api" in m)]))
    """
    return run([sys.executable, "-S", "-c", code], machine({"PYTHONPATH": directory}))


def test_the_installed_package_finds_its_own_library_in_a_moved_prefix(root):
    (marker,) = root.rglob("visshim/py.typed")
    version, library = json.loads(import_from(marker.parent.parent).stdout)
    assert (
        version == json.loads((BUILD / "meson-info/intro-projectinfo.json").read_text())["version"]
    )
    assert library.startswith(f"{root}/")


def test_the_package_finds_a_library_beside_it(tmp_path):
    package = shutil.copytree(PACKAGE_PATH / "visshim", tmp_path / "visshim")
    shutil.copy(LIBRARY, package)
    assert json.loads(import_from(tmp_path).stdout)[1] == str(package / LIBRARY.name)

    (package / LIBRARY.name).write_text("cut short")
    assert "ImportError: visshim cannot load its C library" in import_from(tmp_path).stderr
