"""A process that uses no runtime notices nothing."""

import fnmatch
import os
import re
import shutil
import subprocess

import pytest

from e2e.cli.watching import NOBODY
from e2e.launchers.private import require
from e2e.loader.loader_platform import HERE, PROGRAMS, exported_symbols, needed_libraries
from e2e.loader.loader_scenarios import MASK, MISSPELLED
from support.harness import ROOT, SANITIZED, SHIM, open_folder, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer changes the process by itself")

OBSERVER = PROGRAMS / "observer"


def differences(argv, env):
    """The lines that the shim takes from the output of `argv`, and those that it adds."""
    plain, shimmed = run(argv, env), run(argv, env, shim=True)
    assert (plain.status, plain.stderr) == (shimmed.status, shimmed.stderr) == (0, "")
    assert "Threads:\t1" in plain.stdout
    before, after = set(plain.stdout.splitlines()), set(shimmed.stdout.splitlines())
    return before - after, after - before


def assert_only_the_mask_is_repaired(argv):
    removed, added = differences(argv, MISSPELLED)
    assert removed == {"HIP_VISIBLE_DEVICES=[4, 6]"}
    assert {line for line in added if not line.startswith("VISSHIM_")} == {
        "HIP_VISIBLE_DEVICES=4,6"
    }


def test_the_shim_exports_three_symbols():
    assert exported_symbols(SHIM) == {
        "__asan_default_options",
        "__gmon_start__",
        "visshim_preload_finding",
    }


def test_the_linker_script_names_only_objects_that_exist():
    script = (ROOT / "src/shim/layout.ld").read_text()
    patterns = re.findall(r"(\*\S+)\.o\(", script)
    names = [str(path.relative_to(ROOT)).replace("/", "_") for path in ROOT.glob("src/**/*.c")]
    assert patterns
    assert [pattern for pattern in patterns if not fnmatch.filter(names, pattern)] == []


def test_the_shim_links_libc_alone():
    assert needed_libraries(SHIM) == ["libc.so.6"]


def test_the_shim_asks_for_no_executable_stack_and_no_writable_code():
    listing = subprocess.check_output(
        ["readelf", "--wide", "--segments", "--dynamic", SHIM], text=True
    )
    assert re.search(r"GNU_STACK.* RW ", listing)
    assert not re.search(r" RWE |TEXTREL", listing)


@pytest.mark.parametrize(
    "env",
    [
        {},
        MASK,
        {"CUDA_VISIBLE_DEVICES": ""},
        {**MASK, "VISSHIM_LOG": "debug"},
        {**MASK, "VISSHIM_MODE": "nonsense", "VISSHIM_DEVICE": "-3"},
        {"HIP_VISIBLE_DEVICES": "4,two,6", "VISSHIM_MODE": "strict"},
        {"HIP_VISIBLE_DEVICES": "1," * 50_000},
        {**MISSPELLED, "VISSHIM_MODE": "strict"},
        {**MISSPELLED, "VISSHIM_MODE": "warn"},
        {**MISSPELLED, "VISSHIM_MODE": "off"},
    ],
    ids=lambda env: str(env)[:80],
)
def test_nothing_changes(env):
    assert differences([OBSERVER], env) == (set(), set())


def test_a_repair_changes_the_mask_and_variables_of_the_shim_alone():
    assert_only_the_mask_is_repaired([OBSERVER])


@pytest.mark.parametrize("place", range(3), ids=["first", "middle", "last"])
@pytest.mark.parametrize(
    ("typed", "meant"), [("4, 6", "4,6"), ("0-3", "0,1,2,3"), ("all", "(null)")]
)
def test_a_repair_leaves_argv_environ_and_the_auxiliary_vector_in_a_row(place, typed, meant):
    for preload, mask in (("", typed), (SHIM, meant)):
        variables = ["ONE=1", f"LD_PRELOAD={preload}"]
        variables.insert(place, f"HIP_VISIBLE_DEVICES={typed}")
        values = run(["env", "-i", *variables, PROGRAMS / "host-habits", "layout"]).values
        assert values.pop("mask") == values.pop("mask_behind_argv") == mask
        assert values == dict.fromkeys(["last_is_in_the_room", "page_size", "argv"], "1")


def test_the_shim_is_marked_for_a_hardened_process():
    notes = subprocess.check_output(["readelf", "--notes", SHIM], text=True)
    assert {"x86_64": "SHSTK", "aarch64": "BTI"}[os.uname().machine] in notes


def test_no_log_file_appears(tmp_path):
    env = {**MISSPELLED, "VISSHIM_LOG_FILE": tmp_path / "log"}
    assert run([OBSERVER], env, shim=True).status == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    "address", ["0", "0x3000000000", "0xffffffffff700000"], ids=["low", "prelinked", "high"]
)
@pytest.mark.parametrize("layout", ["-z,now", "-z,rodynamic", "--hash-style=sysv,-z,rodynamic"])
def test_a_library_may_be_linked_at_any_address(address, layout, tmp_path):
    """gVisor's vDSO has a high address, and a dynamic section that cannot be relocated."""
    require("ld.lld")
    library = tmp_path / "library.so"
    link = ["-shared", "-fuse-ld=lld", f"-Wl,--image-base={address},{layout}"]
    subprocess.run(
        ["cc", "-fPIC", ROOT / "test/fakes/toy/impostor.c", *link, "-o", library], check=True
    )
    for shim in (False, True):
        result = run([PROGRAMS / "host", "impostor", library], shim=shim)
        assert (result.status, result.values) == (0, {"count": "8", "set": "3"})


@pytest.mark.slow
def test_a_library_may_be_larger_than_its_load_address(tmp_path):
    """valgrind loads libraries at about 70 MB, and PyTorch's are larger than that."""
    require("valgrind")
    source = tmp_path / "large.s"
    source.write_text(".section .rodata\n.fill 200 << 20, 1, 0x7f\n")
    library = tmp_path / "large.so"
    subprocess.run(["cc", "-shared", "-Wl,-z,noexecstack", source, "-o", library], check=True)
    for shim in (False, True):
        result = run(["valgrind", "-q", "--tool=none", "true"], shim=shim, preload=[library])
        assert (result.status, result.stderr) == (0, "")
    library.unlink()


@pytest.mark.slow
def test_a_musl_program_notices_nothing(tmp_path):
    require("musl-gcc")
    program = tmp_path / "observer"
    subprocess.run(
        ["musl-gcc", "-D_GNU_SOURCE", HERE / "programs/observer.c", "-o", program], check=True
    )
    assert differences([program], MASK) == (set(), set())
    assert_only_the_mask_is_repaired([program])


@pytest.fixture
def folder():
    """A folder that another user can read, on a file system that honours setuid."""
    if os.geteuid() != 0:
        pytest.skip("only root can make a program setuid to another user")
    with open_folder() as path:
        if os.statvfs(path).f_flag & os.ST_NOSUID:
            pytest.skip(f"{path} is mounted nosuid")
        yield path


@pytest.mark.parametrize(
    ("mode", "secure", "mask", "worker"),
    [(0o755, "0", "4,6", "6"), (0o4755, "1", "4,6,", "4"), (0o2755, "1", "4,6,", "4")],
    ids=["plain", "setuid", "setgid"],
)
def test_the_shim_does_nothing_in_a_setuid_process(folder, mode, secure, mask, worker):
    shim = shutil.copy(SHIM, folder)
    toy = shutil.copy(PROGRAMS / "libamdhip64.so", folder)
    log = folder / "logs"
    log.mkdir()
    log.chmod(0o777)
    env = {"HIP_VISIBLE_DEVICES": "4,6,", "VISSHIM_LOG_FILE": log / "log"}

    # Such a process ignores LD_PRELOAD. Linking the shim loads it as /etc/ld.so.preload would.
    def run_linked(name, sources, *arguments):
        program = folder / name
        link = ["-Wl,--no-as-needed", shim, toy, f"-Wl,-rpath,{folder}", "-pthread", "-ldl"]
        paths = [HERE / "programs" / source for source in sources]
        subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-I", HERE, *paths, *link, "-o", program], check=True
        )
        os.chown(program, NOBODY, NOBODY)
        program.chmod(mode)
        return run([program, *arguments], env).values

    observed = run_linked("observer", ["observer.c"])
    assert (observed["secure"], observed["HIP_VISIBLE_DEVICES"]) == (secure, mask)
    assert run_linked("host", ["host.c", "scenario.c"], "dlsym") == {"worker": worker}
    assert (log / "log").exists() == (secure == "0")
