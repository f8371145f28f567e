"""A job's steps and its answers without the shim and with it, as one row of a table.

The answers are the values of the steps that are written `?=STEP`, joined by " | ". An empty value
is "-". So under the mask 4,6 the steps `set:1 ?=alloc ?=worker` answer "6 | 4" without the shim.
test/job/hip_job.c lists the steps.
"""

from dataclasses import dataclass, field

import pytest

from fakes import machine

ALWAYS = {"VISSHIM_RENUMBER": "always"}
ON_DEVICE_1 = {"VISSHIM_DEVICE": "1"}
STRICT = {"VISSHIM_MODE": "strict", "VISSHIM_REFUSAL": "fail"}


def answers(result):
    lines = result.stdout.splitlines()
    return " | ".join(line[2:] or "-" for line in lines if line.startswith("?="))


def _other_errors(result):
    lines = result.stdout.splitlines()
    return {line for line in lines if "=error " in line and not line.startswith("?=")}


def compare(runtime, steps, env, plain, shimmed=None, findings=""):
    """Runs `steps` without the shim and with it, and returns the second run.

    `runtime` is a Hip, a Cuda or a Standin. Without `shimmed`, the shim must change nothing.
    `findings` has the codes, with blanks between them, or is None if they do not matter.
    """
    without, result = (runtime.job(steps, env, shim) for shim in (False, True))
    assert (answers(without), answers(result)) == (plain, shimmed or plain)
    assert _other_errors(result) <= _other_errors(without)
    if findings is not None:
        assert result.findings == findings.split()
        # Nothing else is printed, unless the runtime prints by itself.
        assert without.stderr or len(result.stderr.splitlines()) == len(result.findings)
    return result


@dataclass
class Scenario:
    """The arguments of `compare`. `fault` is that of fakes.machine."""

    name: str
    steps: str
    plain: str
    shimmed: str | None = None
    findings: str | None = ""
    mask: str | None = "4,6"
    env: dict = field(default_factory=dict)
    fault: str | None = None

    def check(self, runtime, env=None):
        """`env` has the variables that every row of the table shares."""
        own = {runtime.variable: self.mask} | self.env | machine.variables(fault=self.fault)
        compare(runtime, self.steps, own | (env or {}), self.plain, self.shimmed, self.findings)


def scenarios(*rows):
    return pytest.mark.parametrize("scenario", rows, ids=[row.name for row in rows])
