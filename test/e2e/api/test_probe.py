"""The command's child asks the bare runtime, whether or not the shim is in the command too."""

import json

import pytest

from e2e.api import machine
from fakes.standins import STANDINS
from support.harness import VISSHIM, run

TOPS = STANDINS["enflame"]


def doctor(shim, env, **switches):
    variables = machine(TOPS.environment(**switches) | env)
    result = run([VISSHIM, "doctor", "--json", "--timeout", "1"], variables, shim)
    assert result.stderr == ""
    report = json.loads(result.stdout)
    physical = [device["physical"] for device in report["devices"]]
    return physical, [finding["code"] for finding in report["findings"]]


@pytest.mark.parametrize("shim", [False, True], ids=["alone", "preloaded"])
@pytest.mark.parametrize(
    ("env", "switches", "expected"),
    [
        ({TOPS.variable: "6, 4"}, {}, ([6, 4], ["mask-spelling"])),
        ({TOPS.variable: "6,4"}, {"fault": "ignore-mask"}, ([6, 4], ["mask-ignored"])),
        ({TOPS.variable: "1,0", "VISSHIM_RENUMBER": "always"}, {}, ([1, 0], [])),
        ({}, {"fault": "crash"}, ([], ["runtime-crashed"])),
    ],
)
def test_the_probe_answers_alike_under_the_preload(shim, env, switches, expected):
    assert doctor(shim, env, **switches) == expected


def test_a_runtime_that_hangs_is_given_up_on():
    assert doctor(False, {}, fault="hang") == ([], ["runtime-hung"])
