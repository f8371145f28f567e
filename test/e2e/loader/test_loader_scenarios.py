"""However a program reaches the runtime, the shim is there."""

import pytest

from e2e.loader.loader_platform import HERE, Platform, rows
from e2e.loader.loader_scenarios import MASK, SCENARIOS


@pytest.mark.parametrize("scenario", rows(SCENARIOS))
def test_the_scenario_holds_on_the_toy(scenario, tmp_path):
    Platform().check(scenario, tmp_path)


@pytest.mark.parametrize(
    ("hip", "scenario"),
    [
        pytest.param(
            release,
            scenario,
            id=f"{release}-{scenario.name}",
            marks=[pytest.mark.slow] if release != "5.2" else [],
        )
        for scenario in SCENARIOS
        for release in scenario.real
    ],
    indirect=["hip"],
    scope="session",
)
def test_the_scenario_holds_on_real_hip(hip, scenario, tmp_path):
    Platform().check(scenario, tmp_path, hip)


@pytest.mark.parametrize(("shim", "physical"), [(False, "4"), (True, "6")])
def test_a_python_thread_that_calls_through_ctypes_is_bound(hip, shim, physical):
    argv = ["/usr/bin/python3", "-I", HERE / "programs/through_ctypes.py", hip.library]
    result = hip.run(argv, MASK, shim)
    assert (result.status, result.values, result.stderr) == (0, {"worker": physical}, "")


def test_a_library_calls_gmon_start_before_its_constructors():
    assert Platform().run("canary", MASK).values == {"main": "3"}
