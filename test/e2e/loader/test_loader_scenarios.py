"""However a program reaches the runtime, the shim is there."""

import pytest

from e2e.loader.loader_platform import Platform, rows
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


def test_a_library_calls_gmon_start_before_its_constructors():
    assert Platform().run("canary", MASK).values == {"main": "3"}
