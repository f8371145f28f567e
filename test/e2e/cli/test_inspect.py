"""`visshim inspect`: which runtime a file uses, and whether the shim can hook it."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from e2e.cli.doctoring import Report
from fakes.standins import INTERFACES
from support import cuda_clients
from support.harness import HIP_JOB, VISSHIM, assert_stopped, run

MAIN = "int main(void) { return 0; }"
RUNTIME = "int topsGetDeviceCount(void) { return 0; } int topsSetDevice(void) { return 0; }"
LIBRARY = ["-shared", "-fPIC"]
LINK = ["-Wl,--no-as-needed", "-L."]
BESIDE = "-Wl,-rpath,$ORIGIN"


def inspect(path, env=None):
    return Report(run([VISSHIM, "inspect", "--json", path], env))


def uses(report):
    return [(use["relation"], use["api"], use["vendor"]) for use in report["runtimes"]]


@pytest.fixture
def build(tmp_path):
    def build(name, source, *options):
        argv = ["cc", "-xc", "-", "-xnone", "-o", name, *options]
        subprocess.run(argv, input=source, text=True, cwd=tmp_path, check=True)
        return tmp_path / name

    return build


def test_real_hip_is_recognised_under_any_name(hip, tmp_path):
    report = inspect(shutil.copy(hip.library, tmp_path / "renamed"))
    assert uses(report)[0] == ("is", "HIP", "amd")
    assert (report["kind"], report["static_cudart"], report["hookable"]) == ("library", False, True)


def test_a_library_that_only_forwards_is_a_user_of_the_runtime(build):
    forwards = '#include <dlfcn.h>\nvoid *find(void *library) { return dlsym(library, "f"); }'
    library = build("libframework.so", f"{RUNTIME}\n{forwards}", *LIBRARY)
    assert uses(inspect(library)) == [("names", "TOPS runtime", "enflame")]


def test_the_text_names_the_runtime_and_its_variable(hip):
    result = hip.run([VISSHIM, "inspect", HIP_JOB.name], {"PATH": f"/bin:{HIP_JOB.parent}"})
    assert result.status == 0
    assert all(word in result.stdout for word in ("libamdhip64.so.5", "HIP_VISIBLE_DEVICES"))


@pytest.mark.parametrize("name", INTERFACES)
def test_each_vendors_library_is_told_from_those_that_share_its_interface(name):
    use = inspect(INTERFACES[name].library)["runtimes"][0]
    assert (use["relation"], use["vendor"]) == ("is", INTERFACES[name].vendor)


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_needs_are_followed_as_the_loader_does_and_nothing_runs(build, tmp_path, tags):
    (tmp_path / "tops").mkdir()
    runtime = build("tops/libtopsrt.so.1", RUNTIME, *LIBRARY, "-Wl,-soname,libtopsrt.so.1")
    trap = '#include <stdio.h>\n__attribute__((constructor)) void f(void) { fopen("ran", "w"); }'
    build("libmiddle.so", trap, *LIBRARY, *LINK, runtime)
    program = build("app", MAIN, *LINK, "-lmiddle", f"{BESIDE}:${{ORIGIN}}/tops,{tags}")

    report = Report(run([VISSHIM, "inspect", "--json", "app"], cwd=tmp_path))
    assert uses(report) == [("needs", "TOPS runtime", "enflame")]
    assert not (tmp_path / "ran").exists()
    # RUNPATH, unlike RPATH, does not serve the needs of a need.
    loads = run([program], cwd=tmp_path).status == 0
    assert loads == (tags == "--disable-new-dtags")
    assert report["runtimes"][0]["path"] == (str(runtime) if loads else None)
    assert report["missing_libraries"] == ([] if loads else [runtime.name])
    assert inspect(program, {"LD_LIBRARY_PATH": runtime.parent})["missing_libraries"] == []


def test_a_program_that_holds_a_runtimes_name_may_load_it(build):
    source = 'void *dlopen(const char *, int); int main(void) { dlopen("libcuda.so.1", 2); }'
    report = inspect(build("app", source))
    assert (uses(report), report["static_cudart"]) == ([("names", "CUDA driver", "nvidia")], False)


def test_visshim_itself_is_not_taken_for_cudart():
    assert not inspect(VISSHIM)["static_cudart"]


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (MAIN, ["-static"], "is static"),
        (MAIN, ["-static-pie"], "is static"),
        (MAIN + RUNTIME, ["-rdynamic"], "part of the program"),
        (RUNTIME, [*LIBRARY, "-nostartfiles"], "no load callback"),
        (RUNTIME + "void begin(void) {}", [*LIBRARY, "-Wl,-init=begin"], "no load callback"),
        (MAIN, ["-Wl,-dynamic-linker,/lib/ld-musl.so.1,-e,main", "-nostdlib"], "musl"),
    ],
)
def test_what_keeps_the_shim_out_is_a_finding(build, source, options, words):
    report = inspect(build("file", source, *options))
    assert (report.codes, report["hookable"]) == (["not-hooked"], False)
    assert words in report.finding("not-hooked")["message"]


@pytest.mark.parametrize("options", [[], LIBRARY])
def test_a_runtime_without_a_load_callback_is_hooked_through_what_links_it(build, options):
    build("libtops.so", RUNTIME, *LIBRARY, "-nostartfiles")
    report = inspect(build("user", MAIN, *options, *LINK, "-ltops", BESIDE))
    assert (uses(report), report["hookable"]) == ([("needs", "TOPS runtime", "enflame")], True)


def test_another_architecture_is_a_finding(build):
    path = build("app", MAIN)
    content = path.read_bytes()
    path.write_bytes(content[:18] + (243).to_bytes(2, sys.byteorder) + content[20:])
    report = inspect(path)
    assert (report["architecture"], report.codes) == ("riscv", ["not-hooked"])


def test_a_path_of_any_bytes_stays_text_in_json_and_in_the_fix(build, tmp_path):
    path = os.fsencode(tmp_path) + "/é '$(x)\n".encode() + b"\xff\xed\xa0\x80"
    os.rename(build("runtime", RUNTIME, *LIBRARY, "-nostartfiles"), path)
    report = inspect(path)
    assert report["file"] == f"{tmp_path}/é '$(x)\n" + "\ufffd" * 4

    script = report.finding("not-hooked")["fix"] + '; printf %s "${LD_PRELOAD#*:}"'
    assert os.fsencode(run(["bash", "-c", script]).stdout) == path


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (0, "empty"),
        (3, "not an ELF file"),
        (20, "cut short"),
        (60, "cut short"),
        (100, "cut short"),
        (5000, "cut short"),
        (-1, "cut short"),
        (b"#!/bin/sh\n", "a script"),
        pytest.param(b"MZ" + bytes(200), "not an ELF file", id="Windows"),
        pytest.param(b"\x7fELF" + bytes(200), "damaged", id="zeroed"),
    ],
)
def test_a_truncated_or_foreign_file_is_an_error(tmp_path, content, words):
    path = tmp_path / "file"
    path.write_bytes(content if isinstance(content, bytes) else HIP_JOB.read_bytes()[:content])
    result = run([VISSHIM, "inspect", path])
    assert_stopped(result, 2, words)


@pytest.mark.parametrize(
    ("name", "words"),
    [("absent", "No such file"), (".", "directory"), ("fifo", "regular"), ("a.o", "neither")],
)
def test_what_is_no_program_or_library_is_an_error(build, tmp_path, name, words):
    os.mkfifo(tmp_path / "fifo")
    build("a.o", MAIN, "-c")
    result = run([VISSHIM, "inspect", name], cwd=tmp_path)
    assert_stopped(result, 2, words)


def test_a_damaged_file_never_crashes_it(build):
    path = build("runtime", RUNTIME, *LIBRARY, "-s", "-Wl,-z,noseparate-code,-z,norelro")
    whole, chance, statuses = path.read_bytes(), random.Random(1), set()
    for _ in range(60):
        content = bytearray(whole)
        for at in chance.sample(range(len(whole)), 30):
            content[at] = chance.choice([0, 1, 0x7F, 0xFF])
        path.write_bytes(content)
        statuses.add(run([VISSHIM, "inspect", path]).status)
    assert {0, 2} <= statuses <= {0, 1, 2}


@pytest.mark.slow
@pytest.mark.parametrize("version", ["12.9", "13.2"])
def test_real_cudart_is_found_shared_and_static_even_when_stripped(build, version):
    libraries = cuda_clients.toolkit(version)
    report = inspect(libraries / f"libcudart.so.{version[:2]}")
    assert (uses(report)[0], report["static_cudart"]) == (("is", "CUDA runtime", "nvidia"), False)

    source = "int cudaSetDevice(int); int use(void) { return cudaSetDevice(0); }"
    static = build("libkernels.so", source, *LIBRARY, "-s", libraries / "libcudart_static.a")
    for path in (static, build("app", MAIN, *LINK, "-lkernels", BESIDE)):
        report = inspect(path)
        assert uses(report)[0] == ("embeds", "CUDA runtime", "nvidia")
        assert (report["static_cudart"], report["hookable"]) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "pattern", "relation"),
    [
        ("pytorch", "lib/libtorch_python.so", "needs"),
        ("llama", "bin/llama-cli", "needs"),
        ("lstopo", "bin/lstopo-no-graphics", "needs"),
        ("cuda_python", "lib/python3.11/*/cuda/bindings/_bindings/cyruntime.*.so", "embeds"),
    ],
)
def test_real_clients_are_traced_to_cudart(client, pattern, relation):
    (path,) = getattr(cuda_clients, client)().program.parent.parent.glob(pattern)
    report = inspect(path)
    assert (relation, "CUDA runtime", "nvidia") in uses(report)
    assert report["hookable"]
