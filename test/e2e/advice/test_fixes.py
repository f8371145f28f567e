"""One pasted fix gives the devices that were meant, and leaves no finding."""

import re
from random import Random

import pytest

from e2e.advice.asking import ask_all, prelude
from e2e.advice.faults import CUDA, HIP, NPU, ROCR, VARIABLES, Case, draw, plain
from support.harness import HIP_JOB, VISSHIM, run
from support.level_zero import ZE_JOB, LevelZero


def ask(pairs):
    return ask_all(
        [
            (prelude(case.env, fixes), f"--assume {case.vendor}:{case.count}")
            for case, fixes in pairs
        ]
    )


def apply_fixes(cases):
    """Pastes the fix of each finding alone. Returns each case with the fixes that mended it."""
    tries = []
    for case, report in zip(cases, ask([(case, []) for case in cases]), strict=True):
        assert report["findings"], case
        fixes = {finding["code"]: finding["fix"] for finding in report["findings"]}
        # The device order is a variable apart, so it is the one mistake with a fix of its own.
        apart = [fixes.pop("order-invalid")] if "order-invalid" in fixes else []
        others = {one["fix"] for one in report["findings"] if one["code"] in fixes}
        for fix in others or apart:
            if case.meant is None:
                assert not re.search(r"^(export|unset) |=\d", fix), (case, fix)
            else:
                assert fix.startswith(("export ", "unset ")), (case, fix)
                tries.append((case, [fix, *apart]))
    for (case, fixes), report in zip(tries, ask(tries), strict=True):
        devices = [device["physical"] for device in report["devices"]]
        assert (report["findings"], devices) == ([], case.meant), (case, fixes)
    return tries


def drawn(vendor, count, seed):
    random = Random(f"{vendor} {seed}")
    return [draw(random, vendor, number) for number in range(count)]


def test_every_vendor_has_its_faults_drawn():
    listing = run([VISSHIM, "doctor", "--vendor", "?"]).stderr
    assert set(re.findall(r"(\w+),", listing)) - set(VARIABLES) <= {"vendor", "cpu"}
    assert all(vendor in listing for vendor in VARIABLES)


@pytest.mark.parametrize("count", [12, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("vendor", VARIABLES)
def test_each_fix_leads_to_the_devices_that_were_meant(vendor, count):
    assert apply_fixes(drawn(vendor, count, seed=count))


@pytest.mark.parametrize(
    "case",
    [
        Case("amd", 4, [2, 3], {ROCR: "2,3", CUDA: "2,3\\n"}),
        Case("amd", 4, [2, 3], {ROCR: "2,3\\n", HIP: "2,3"}),
        Case("amd", 4, [2, 3], {ROCR: "2,3\\n", HIP: "2,3\\n"}),
        Case("ascend", 4, [0, 1, 3], {VARIABLES["ascend"]: "3,1,0\\n"}),
        Case("ascend", 4, [1, 3], {VARIABLES["ascend"]: "0-3", NPU: "3,1\\n"}),
    ],
)
def test_no_fix_loses_the_device_that_a_typo_has_cut_off(case):
    assert apply_fixes([case])


def after(case, fixes, job):
    return ["sh", "-c", f'{prelude(case.env, fixes)}exec "$@"', "sh", *job]


def test_real_hip_obeys_the_fixed_environment_without_the_shim(hip):
    for case, fixes in apply_fixes(drawn("amd", 10, seed=hip.version)):
        result = hip.run(after(case, fixes, [HIP_JOB, "devices"]), gpus=case.count)
        assert result.values["devices"] == plain(case.meant), (case, fixes)


@pytest.mark.slow
def test_real_level_zero_obeys_the_fixed_environment_without_the_shim():
    for case, fixes in apply_fixes(drawn("intel", 8, seed=0)):
        result = LevelZero(case.count).run(after(case, fixes, [ZE_JOB]))
        assert result.values["devices"] == plain(case.meant), (case, fixes)
