"""The cost targets that are repeatable, and the benchmark's own judgement."""

import shutil
import subprocess
import sys

import pytest

from benchmark import rows, table
from support.harness import BUILD, ROOT, SANITIZED, run

needs_callgrind = pytest.mark.skipif(
    SANITIZED or not shutil.which("valgrind"), reason="needs valgrind, no ASan"
)


def bench(*arguments):
    """As tools/bench, but without building: other tests are using the build."""
    env = {"PYTHONPATH": f"{ROOT}/test:{ROOT}/tools", "VISSHIM_BUILD": BUILD}
    return run([sys.executable, "-m", "benchmark", *arguments], env, timeout=600)


@pytest.mark.slow
@needs_callgrind
def test_the_targets_for_instructions_and_memory_hold():
    result = bench("--instructions")
    assert result.status == 0, result.stdout + result.stderr
    assert "Private memory" in result.stdout


@pytest.mark.slow
@needs_callgrind
def test_a_costly_preload_misses_its_targets():
    costly = subprocess.check_output(["cc", "-print-file-name=libstdc++.so.6"], text=True).strip()
    result = bench("--instructions", "--shim", costly, "start", "memory")
    assert result.status == 1
    assert "Start-up, clean mask" in result.stderr
    assert "Private memory" in result.stderr


@pytest.mark.slow
@needs_callgrind
def test_a_preload_that_binds_no_thread_is_not_measured():
    result = bench("--instructions", "--shim", BUILD / "tools/benchmark/libempty.so", "bind")
    assert result.status == 2
    assert "its worker on the main thread's device" in result.stderr


def test_an_unknown_row_is_refused_with_the_choices():
    result = bench("startup")
    assert result.status == 2
    assert ", ".join(rows.GROUPS) in result.stderr


@pytest.mark.parametrize(
    ("meter", "results", "verdict", "fails"),
    [
        ("instructions", [10], "held", False),
        ("instructions", [11], "MISSED", True),
        ("memory", [8, 12, 12], "MISSED", True),
        ("time", [9] * 40 + [9000], "held", False),
        ("time", [9, 11] * 20, "unclear", False),
        ("time", [11] * 41, "MISSED", False),
    ],
)
def test_a_verdict_allows_for_noise_and_time_never_fails(meter, results, verdict, fails):
    line = table.Line(rows.Row("row", None, None, {meter: 10}), meter, {}, results)
    assert (line.verdict, line.fails) == (verdict, fails)
