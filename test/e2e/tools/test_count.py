"""The last line of tools/check and CI: no suite that went wrong may pass for a green one."""

import json
import sys

import pytest

from support.harness import ROOT, run

TAP = "TAP version 13\n"


def meson(result, output):
    return json.dumps({"name": "core", "result": result, "stdout": output})


def junit(*cases):
    return (
        "<testsuite>" + "".join(f"<testcase>{case}</testcase>" for case in cases) + "</testsuite>"
    )


@pytest.mark.parametrize(
    ("runner", "report", "status", "count"),
    [
        ("pytest", junit("", "", "<skipped/>"), 0, "2 0 1"),
        ("pytest", junit("", "<failure/>", "<error/>"), 1, "1 2 0"),
        ("pytest", junit(""), 2, "1 1 0"),
        ("pytest", junit(), 5, "0 1 0"),
        ("pytest", None, 139, "0 1 0"),
        ("meson", meson("OK", TAP + "ok - a\nok - b # SKIP why\n"), 0, "1 0 1"),
        ("meson", meson("FAIL", TAP + "ok - a\nnot ok - b\n"), 1, "1 1 0"),
        ("meson", meson("FAIL", TAP + "ok - a leak\n"), 1, "1 1 0"),
        ("meson", meson("OK", TAP + "1..0\n"), 0, "0 1 0"),
        ("meson", meson("OK", "") + "\n" + meson("TIMEOUT", ""), 1, "1 1 0"),
        ("meson", "", 0, "0 1 0"),
    ],
)
def test_a_runner_that_crashed_or_ran_nothing_has_failed(tmp_path, runner, report, status, count):
    path = tmp_path / "report"
    if report is not None:
        path.write_text(report)
    result = run([sys.executable, ROOT / "tools/lib/count_report.py", runner, path, status])
    assert result.stdout == count + "\n"


@pytest.mark.parametrize(
    ("script", "total", "status"),
    [
        ("echo 2 0 1 >>$VISSHIM_COUNT; echo 3 0 0 >>$VISSHIM_COUNT", "5 passed, 0 failed, 1", 0),
        ("(start_count; echo 2 0 0 >>$VISSHIM_COUNT)", "2 passed, 0 failed, 0", 0),
        ("attempt false || true; echo 2 0 0 >>$VISSHIM_COUNT", "2 passed, 1 failed, 0", 1),
        ("echo 2 0 0 >>$VISSHIM_COUNT; exit 3", "2 passed, 1 failed, 0", 1),
    ],
)
def test_one_total_covers_every_suite_and_an_early_exit(script, total, status):
    prelude = "source tools/lib/common.sh; source tools/lib/suites.sh; start_count; "
    result = run(["bash", "-euc", prelude + script], cwd=ROOT)
    assert (result.stdout, result.status) == (f"{total} skipped\n", status)
