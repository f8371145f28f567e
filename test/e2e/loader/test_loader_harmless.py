"""Other people's tools, test suites and preloads behave the same under the shim."""

import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from e2e.guest.sandbox import IN_NEED_OF_REPAIR
from e2e.launchers.private import require
from e2e.loader.loader_platform import HERE, PROGRAMS
from e2e.loader.loader_scenarios import MASK
from support.harness import SANITIZED, SHIM, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(SANITIZED, reason="a sanitizer's own preload is not harmless"),
]

WITH_TOY = {"LD_LIBRARY_PATH": PROGRAMS}
HOST_SOURCES = ["-D_GNU_SOURCE", "-I", HERE, HERE / "programs/host.c", HERE / "programs/scenario.c"]


def assert_worker_is_bound(argv, env, **options):
    for shim, physical in ((False, "4"), (True, "6")):
        result = run(argv, {**MASK, **WITH_TOY, **env}, shim, **options)
        assert (result.status, result.values.get("worker"), result.stderr) == (0, physical, "")


@pytest.mark.parametrize(
    "build",
    [
        "gcc -fsanitize=address",
        "gcc -fsanitize=address -static-libasan",
        "gcc -fsanitize=leak",
        "gcc -fsanitize=thread",
        "gcc -fsanitize=undefined",
        "gcc --coverage",
        "gcc -pg",
        "clang -fsanitize=address",
        "clang -fsanitize=memory",
        "clang -fsanitize=thread",
    ],
)
def test_an_instrumented_program_runs_as_before(build, tmp_path):
    compiler = build.split()
    require(compiler[0])
    subprocess.run([*compiler, *HOST_SOURCES, "-o", "host"], cwd=tmp_path, check=True)
    argv = [tmp_path / "host", "impostor", PROGRAMS / "libimpostor.so"]
    plain = run(argv, cwd=tmp_path)
    assert (plain.status, plain.values) == (0, {"count": "8", "set": "3"})
    assert run(argv, IN_NEED_OF_REPAIR, shim=True, cwd=tmp_path) == plain

    # MemorySanitizer would need an instrumented runtime.
    if "memory" not in build:
        assert_worker_is_bound([tmp_path / "host", "dlsym"], {}, cwd=tmp_path)


def test_a_profile_is_still_written(tmp_path):
    require("gprof")
    assert_worker_is_bound([PROGRAMS / "linked-profiled", "calls"], {}, cwd=tmp_path)
    profile = run(
        ["gprof", "--brief", "--flat-profile", PROGRAMS / "linked-profiled"], cwd=tmp_path
    )
    assert re.search(r" 1 .* call_allocate\n", profile.stdout)


def test_a_gcc_asan_program_with_default_options_of_its_own_needs_one_more(tmp_path):
    """Its __asan_default_options replaces the shim's, so ASan insists on being loaded first."""
    source = 'const char *__asan_default_options(void) { return ""; } int main(void) { return 0; }'
    program = tmp_path / "program"
    command = ["gcc", "-fsanitize=address", "-x", "c", "-", "-o", program]
    subprocess.run(command, input=source, text=True, check=True)
    assert run([program]).status == 0
    assert "does not come first" in run([program], shim=True).stderr
    assert run([program], {"ASAN_OPTIONS": "verify_asan_link_order=0"}, shim=True).status == 0


def test_a_worker_is_bound_under_valgrind():
    require("valgrind")
    assert_worker_is_bound(["valgrind", "-q", "--error-exitcode=9", PROGRAMS / "host", "dlsym"], {})


def test_gdb_unwinds_from_a_hidden_call_to_the_program():
    require("gdb")
    steps = ["set breakpoint pending on", "break hipSetDevice", "run", "backtrace"]
    argv = ["gdb", "-nx", "-batch", *(f"--eval-command={step}" for step in steps), "--args"]
    argv += [PROGRAMS / "linked-lazy", "main-alone"]
    result = run(argv, {**MASK, **WITH_TOY, "VISSHIM_DEVICE": "1"}, shim=True)
    assert re.search(r"(?ms)^#0 +hipSetDevice .* landing .* main_alone ", result.stdout)


def library(name):
    found = sorted(Path("/usr/lib").glob(f"*-linux-gnu/{name}"))
    if not found:
        pytest.skip(f"{name} is not installed")
    return found[0]


@pytest.mark.parametrize(
    "order", ["{shim}:$LD_PRELOAD", "$LD_PRELOAD:{shim}"], ids=["first", "last"]
)
@pytest.mark.parametrize(
    ("neighbour", "start", "proof", "effect"),
    [
        ("libjemalloc.so.2", "env", "MALLOC_CONF=stats_print:true /bin/true 2>&1", "jemalloc stat"),
        ("faketime/libfaketime.so.1", "env", "FAKETIME='1999-01-01 00:00:00' date +%Y", "1999"),
        ("libfakeroot/libfakeroot-sysv.so", "fakeroot", "touch f; chown 123 f; ls -n f", " 123 "),
    ],
    ids=["jemalloc", "libfaketime", "fakeroot"],
)
def test_the_shim_and_another_preload_both_work(neighbour, start, proof, effect, order, tmp_path):
    path = library(neighbour)

    def beside(command, env):
        preload = f'export LD_PRELOAD="{order.format(shim=SHIM)}"; exec sh -ec "$0"'
        env = {**env, "LD_PRELOAD": path if start == "env" else None}
        result = run([start, "sh", "-c", preload, command], env, cwd=tmp_path)
        assert result.status == 0
        return result

    assert effect in beside(proof, IN_NEED_OF_REPAIR).stdout
    for command in ("host dlsym", "linked-lazy calls", "linked-lazy fork-then-select"):
        result = beside(
            f"HIP_VISIBLE_DEVICES='[4, 6]' {shlex.quote(str(PROGRAMS))}/{command}", WITH_TOY
        )
        assert (result.values["worker"], result.findings) == ("6", ["mask-spelling"])


def cpython_cases(module, folder, shim):
    """Whether each case of one of CPython's test modules passed, in a network of its own."""
    isolated = ["unshare", "--map-root-user", "--net"]
    isolated += ["sh", "-ec", 'ip link set lo up; exec "$@"', "sh"]
    if run([*isolated, "/usr/bin/python3", "-Ic", f"import test.{module}"]).status != 0:
        pytest.skip("needs CPython's test suite, ip and a private network namespace")
    report = folder / f"shim-{shim}.xml"
    argv = [*isolated, "/usr/bin/python3", "-m", "test", "--junit-xml", report, module]
    run(argv, IN_NEED_OF_REPAIR, shim, timeout=600, cwd=folder)
    return {
        case.get("name"): case.find("error") is None and case.find("failure") is None
        for case in ElementTree.parse(report).iter("testcase")
        if case.find("skipped") is None
    }


@pytest.mark.parametrize("module", ["test_threading", "test_ctypes", "test_subprocess"])
def test_cpython_passes_its_own_tests(module, tmp_path):
    cases = cpython_cases(module, tmp_path, shim=True)
    failed = [name for name, passed in cases.items() if not passed]
    print(f"{module}: {len(cases)} cases ran, {len(failed)} failed: {failed}")
    assert len(cases) - len(failed) > 100
    if failed:
        passes_without = cpython_cases(module, tmp_path, shim=False)
        assert [name for name in failed if passes_without[name]] == []
