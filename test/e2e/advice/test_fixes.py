"""A pasted fix cures its finding, brings no other, and gives the devices that were meant."""

import re
from collections import Counter
from random import Random

import pytest

from e2e.advice.asking import ask_all, prelude
from e2e.advice.faults import CUDA, HIP, ROCR, VARIABLES, Case, draw, plain
from support.harness import HIP_JOB, VISSHIM, run
from support.level_zero import ZE_JOB, LevelZero


def ask(pairs):
    return ask_all(
        [
            (prelude(case.env, fixes), f"--assume {case.vendor}:{case.count}")
            for case, fixes in pairs
        ]
    )


def codes(report):
    """Counted, since two variables may have the same fault."""
    return Counter(finding["code"] for finding in report["findings"])


def cure(cases):
    """Tries every fix of every finding, round after round. Returns each case with its cure."""
    pairs, cured = [(case, []) for case in cases], []
    reports = ask(pairs)
    for (case, _), report in zip(pairs, reports, strict=True):
        assert codes(report), case
    while pairs:
        tries = []
        for (case, fixes), report in zip(pairs, reports, strict=True):
            if not report["findings"]:
                assert [device["physical"] for device in report["devices"]] == case.meant, (
                    case,
                    fixes,
                )
                cured.append((case, fixes))
            for finding in report["findings"]:
                fix = finding["fix"]
                if case.meant is None:
                    assert not re.search(r"^(export|unset) |=\d", fix), (case, finding)
                else:
                    assert fix.startswith(("export ", "unset ")), (case, finding)
                    tries.append((case, [*fixes, fix], codes(report) - Counter([finding["code"]])))
        pairs = [(case, fixes) for case, fixes, _ in tries]
        reports = ask(pairs)
        for (case, fixes, others), report in zip(tries, reports, strict=True):
            assert codes(report) <= others, (case, fixes, report["findings"])
    return cured


def drawn(vendor, count, seed):
    random = Random(f"{vendor} {seed}")
    return [draw(random, vendor, number) for number in range(count)]


def test_every_vendor_has_its_faults_drawn():
    listing = run([VISSHIM, "doctor", "--vendor", "?"]).stderr
    assert set(re.findall(r"(\w+),", listing)) - set(VARIABLES) <= {"vendor", "cpu"}
    assert all(vendor in listing for vendor in VARIABLES)


@pytest.mark.parametrize("count", [10, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("vendor", VARIABLES)
def test_each_fix_leads_to_the_devices_that_were_meant(vendor, count):
    assert cure(drawn(vendor, count, seed=count))


@pytest.mark.parametrize(
    "case",
    [
        Case("amd", 4, [2, 3], {ROCR: "2,3", CUDA: "2,3\\n"}),
        Case("amd", 4, [2, 3], {ROCR: "2,3\\n", HIP: "2,3"}),
        Case("amd", 4, [2, 3], {ROCR: "2,3\\n", HIP: "2,3\\n"}),
        Case("ascend", 4, [0, 1, 3], {VARIABLES["ascend"]: "3,1,0\\n"}),
    ],
)
def test_no_fix_loses_the_device_that_a_slip_has_cut_off(case):
    assert cure([case])


def after(case, fixes, job):
    return ["sh", "-c", f'{prelude(case.env, fixes)}exec "$@"', "sh", *job]


def test_real_hip_obeys_the_cured_environment_without_the_shim(hip):
    for case, fixes in cure(drawn("amd", 10, seed=hip.version)):
        result = hip.run(after(case, fixes, [HIP_JOB, "devices"]), gpus=case.count)
        assert result.values["devices"] == plain(case.meant), (case, fixes)


@pytest.mark.slow
def test_real_level_zero_obeys_the_cured_environment_without_the_shim():
    for case, fixes in cure(drawn("intel", 8, seed=0)):
        result = LevelZero(case.count).run(after(case, fixes, [ZE_JOB]))
        assert result.values["devices"] == plain(case.meant), (case, fixes)
