"""count_report.py meson|pytest REPORT STATUS: prints "PASSED FAILED SKIPPED" for one runner.

A runner that left no report, ran nothing, or exited badly with no failed test counts as a failure.
"""

from __future__ import annotations

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def distrust(name: str, outcomes: list[str], exited_well: bool) -> list[str]:
    if not outcomes:
        print(f"FAILED: {name} ran no test", file=sys.stderr)
    elif not exited_well and "failed" not in outcomes:
        print(f"FAILED: {name} exited with an error", file=sys.stderr)
    else:
        return outcomes
    return [*outcomes, "failed"]


def tap_outcome(line: str) -> str:
    if line.startswith("not ok"):
        return "failed"
    if "# SKIP" in line:
        print(f"SKIPPED {line.removeprefix('ok - ')}", file=sys.stderr)
        return "skipped"
    return "passed"


def meson_outcomes(report: str) -> list[str]:
    """One for each Criterion test, and one for each other program."""
    outcomes = []
    for program in map(json.loads, report.splitlines()):
        name, result, output = program["name"], program["result"], program["stdout"]
        if re.search(r"^TAP version", output, re.MULTILINE):
            lines = re.findall(r"^(?:not )?ok .*", output, re.MULTILINE)
            outcomes += distrust(name, [tap_outcome(line) for line in lines], result == "OK")
        elif result == "SKIP":
            print(f"SKIPPED {name}: {output.strip()}", file=sys.stderr)
            outcomes.append("skipped")
        else:
            outcomes.append("passed" if result == "OK" else "failed")
    return outcomes


def pytest_outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def pytest_outcomes(report: str) -> list[str]:
    cases = ElementTree.fromstring(report).iter("testcase")
    return [pytest_outcome(case) for case in cases]


def main(runner: str, report: str, status: str) -> None:
    read = {"meson": meson_outcomes, "pytest": pytest_outcomes}[runner]
    outcomes = read(Path(report).read_text()) if Path(report).exists() else []
    count = Counter(distrust(runner, outcomes, status == "0"))
    print(count["passed"], count["failed"], count["skipped"])


if __name__ == "__main__":
    main(*sys.argv[1:])
