"""Scenarios for cuda-job (job/cuda/steps.c): a script, and its output without and with the shim."""

from dataclasses import dataclass, field

import pytest

from fakes.cuda import run_on_cuda
from support.harness import BUILD

SHARED = BUILD / "test/job/cuda/cuda-job"
STATIC = BUILD / "test/job/cuda/cuda-job-static"
LINKED = BUILD / "test/job/cuda/cuda-job-linked"

#: For a Scenario: another vendor's copy of CUDA that ignores its mask. NVIDIA's is not renumbered.
DEAF_COPY = {"fault": "ignore-mask", "env": {"VISSHIM_VENDOR": "iluvatar"}}


@dataclass
class Scenario:
    """`plain` and `shimmed` are the values of the steps written `?=STEP`, joined by " | ".

    An empty value is "-". Without `shimmed`, the shim must change nothing.
    `findings` is None where they depend on whether the shim can see into cudart.
    """

    name: str
    steps: str
    plain: str
    shimmed: str | None = None
    findings: str | None = ""
    mask: str | None = "4,6"
    env: dict = field(default_factory=dict)
    fault: str | None = None
    error: int | None = None

    def run(self, job, first_steps, shim):
        result = run_on_cuda(
            [job, *first_steps.split(), *self.steps.split()],
            {"CUDA_VISIBLE_DEVICES": self.mask, **self.env},
            shim,
            fault=self.fault,
            error=self.error,
        )
        assert result.status == 0
        lines = result.stdout.splitlines()
        return " | ".join(line[2:] or "-" for line in lines if line.startswith("?=")), result

    def check(self, job, first_steps=""):
        assert self.run(job, first_steps, shim=False)[0] == self.plain
        answers, result = self.run(job, first_steps, shim=True)
        assert answers == (self.shimmed or self.plain)
        if self.findings is not None:
            assert sorted(result.findings) == sorted(self.findings.split())


def scenarios(*rows):
    return pytest.mark.parametrize("scenario", rows, ids=[row.name for row in rows])
