"""The ceilings on what the shim costs, and the benchmark's own judgement."""

import shutil
import subprocess
import sys

import pytest

from benchmark import rows, table
from benchmark.row import Limits, Row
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
def test_every_count_is_within_its_ceiling():
    result = bench("--instructions")
    assert result.status == 0, result.stdout + result.stderr
    assert "Private memory" in result.stdout


@pytest.mark.slow
@needs_callgrind
def test_a_costly_preload_is_over_the_ceilings():
    costly = subprocess.check_output(["cc", "-print-file-name=libstdc++.so.6"], text=True).strip()
    result = bench("--instructions", "--shim", costly, "start", "memory")
    assert result.status == 1
    for row in ("Empty process (instructions)", "Empty process (faults)", "Private memory"):
        assert row in result.stderr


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
    ("meter", "ceiling", "results", "shown", "fails"),
    [
        ("instructions", 20, [10], "held", False),
        ("instructions", 10, [16.1 - 6.1], "held", False),
        ("instructions", 20, [11], "MISSED", False),
        ("instructions", 20, [21], "MISSED, OVER THE CEILING", True),
        ("faults", 5, [6], "held, OVER THE CEILING", True),
        ("memory", 10, [8, 12, 12], "MISSED, OVER THE CEILING", True),
        ("time", None, [9] * 40 + [9000], "held", False),
        ("time", None, [9, 11] * 20, "unclear", False),
        ("time", None, [11] * 41, "MISSED", False),
    ],
)
def test_a_missed_target_is_shown_and_the_ceiling_decides(meter, ceiling, results, shown, fails):
    row = Row("row", None, None, {meter: Limits(target=10, ceiling=ceiling)})
    line = table.Line(row, meter, {}, results)
    assert (line.cells()[-1], line.fails) == (shown, fails)


@pytest.mark.parametrize("meter", ["instructions", "faults", "memory"])
def test_a_counted_row_cannot_go_without_a_ceiling(meter):
    with pytest.raises(ValueError, match="needs a ceiling"):
        Row("row", None, None, {meter: Limits(target=10)})
