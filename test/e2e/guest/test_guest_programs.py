"""Debian's programs cannot tell the shim from an empty preload. tools/check-programs tries all."""

import os
import random
import subprocess

import pytest

from e2e.guest import catalogue
from e2e.guest.catalogue import Command
from e2e.guest.comparison import compare
from e2e.guest.sandbox import EMPTY, IN_NEED_OF_REPAIR, run_sandboxed
from e2e.launchers.private import require
from support.harness import SHIM

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

SAMPLE_SIZE = 40
SEED = 1


@pytest.fixture(scope="module")
def sample_files(tmp_path_factory):
    return catalogue.write_sample_files(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="module")
def chosen():
    require("dpkg-query")
    return catalogue.choose()


def test_a_thousand_different_programs_are_chosen(chosen):
    assert len({command.file for command in chosen} - {None}) == 1000


@pytest.mark.parametrize("command", catalogue.workloads(), ids=lambda command: command.name)
def test_a_workload_runs_the_same(command, sample_files):
    require(command.name)
    result = compare(command, SHIM, sample_files)
    assert (result.status == 0, result.differences) == (command.succeeds, [])
    assert result.varying in ([], ["calls"])


def test_a_sample_of_the_other_programs_runs_the_same(chosen):
    others = [command for command in chosen if not command.is_workload]
    sample = random.Random(SEED).sample(others, SAMPLE_SIZE)
    differences = {command.name: compare(command, SHIM, None).differences for command in sample}
    assert {name: found for name, found in differences.items() if found} == {}


def test_the_masks_to_repair_are_repaired():
    argv = ["printenv", "HIP_VISIBLE_DEVICES"]
    assert run_sandboxed(argv, IN_NEED_OF_REPAIR, EMPTY).stdout == "[4, 6]\n"
    assert run_sandboxed(argv, IN_NEED_OF_REPAIR, SHIM).stdout == "4,6\n"


@pytest.mark.parametrize(
    ("misdeed", "difference"),
    [
        ("getppid()", "adds the calls {'getppid': 1}"),
        ("mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0)", "adds the calls {'mmap': 1}"),
        ('write(2, "x", 1)', "stderr with the shim"),
        ('mkdir("made", 0700)', "files with the shim"),
        ('if (getenv("NPU_VISIBLE_DEVICES")) abort()', "status with a repair"),
    ],
)
def test_a_preload_that_misbehaves_is_found_out(misdeed, difference, tmp_path):
    headers = [f"-include{name}.h" for name in ("stdlib", "unistd", "sys/mman", "sys/stat")]
    source = f"__attribute__((constructor)) static void start(void) {{ {misdeed}; }}"
    command = ["cc", "-shared", "-fPIC", *headers, "-xc", "-", "-o", tmp_path / "rude.so"]
    subprocess.run(command, input=source, text=True, check=True)
    result = compare(Command(("true",)), tmp_path / "rude.so", None)
    assert difference in result.differences[0]


def test_a_program_that_varies_by_itself_is_counted_apart():
    result = compare(Command(("date", "+%N")), EMPTY, None)
    assert (result.differences, result.varying) == ([], ["stdout"])


def test_the_sandbox_has_no_privilege_network_or_neighbour():
    script = """
        id -u
        grep -E 'CapEff|NoNewPrivs' /proc/self/status | cut -f 2
        tail -n +3 /proc/net/dev | cut -d : -f 1
        findmnt --noheadings --output TARGET --list --options ro | grep -xE '/|/usr|/etc' | sort
        find /run /dev /tmp -type s -o -type b
        cat /proc/1/comm
    """
    user, *rest = run_sandboxed(["sh", "-c", script], {}, EMPTY).stdout.split()
    assert int(user) == (os.geteuid() or 65534)
    assert rest == ["0000000000000000", "1", "lo", "/", "/etc", "/usr", "bwrap"]
