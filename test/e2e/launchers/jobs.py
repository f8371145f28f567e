"""One small job for every vendor's runtime, and a view of what `visshim run` hands a command."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from fakes import cuda as cuda_standin
from fakes.standins import STANDINS
from support.cuda_job import SHARED
from support.harness import HIP_JOB, VISSHIM, Hip, run

#: What --visible writes, the usual variable first.
ALIASES = {
    "amd": ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
    "ascend": ["ASCEND_RT_VISIBLE_DEVICES", "NPU_VISIBLE_DEVICES"],
    "cambricon": ["MLU_VISIBLE_DEVICES"],
    "enflame": ["TOPS_VISIBLE_DEVICES"],
    "hygon": ["HIP_VISIBLE_DEVICES"],
    "iluvatar": ["CUDA_VISIBLE_DEVICES", "ILUVATAR_VISIBLE_DEVICES"],
    "kunlunxin": ["CUDA_VISIBLE_DEVICES", "XPU_VISIBLE_DEVICES"],
    "metax": ["MACA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
    "mthreads": ["MUSA_VISIBLE_DEVICES"],
    "nvidia": ["CUDA_VISIBLE_DEVICES"],
    "sunrise": ["TANG_VISIBLE_DEVICES"],
    "thead": ["CUDA_VISIBLE_DEVICES", "HGGC_VISIBLE_DEVICES"],
    "tsingmicro": ["TXDA_VISIBLE_DEVICES"],
}

PRINT_ENVIRONMENT = ["env", "-0"]

#: For tests of detection. All others name the vendor, so that a real accelerator cannot matter.
needs_bare_machine = pytest.mark.skipif(
    any(Path("/dev", node).exists() for node in ("nvidiactl", "kfd", "davinci_manager")),
    reason="this machine's own accelerator would be detected",
)


def on_enflame(**switches):
    """The variables for the stand-in of a vendor with one variable and no peculiarities."""
    return STANDINS["enflame"].environment(**switches) | {"VISSHIM_VENDOR": "enflame"}


def visshim_run(*options):
    """The words to put before a command."""
    return [VISSHIM, "run", *options, "--"]


def variables_of(result):
    """The output of PRINT_ENVIRONMENT."""
    assert result.status == 0, result
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)


def masks_of(variables):
    return {
        name: value
        for name, value in variables.items()
        if name.endswith("_VISIBLE_DEVICES") and not name.startswith(("VISSHIM_", "RAY_"))
    }


@dataclass(frozen=True)
class Job:
    vendor: str
    start: Callable
    """Runs a command on this vendor's runtime, as `harness.run` does."""
    with_steps: Callable
    """Gives the command for a list of steps."""
    refusal: str = "error 101"

    def run(self, argv, env=None, shim=False):
        return self.start(argv, {"VISSHIM_VENDOR": self.vendor} | (env or {}), shim)

    def command(self, changes=None):
        """Makes `changes` to its environment (None removes), and then looks at its devices."""
        steps = [
            f"unsetenv:{name}" if value is None else f"setenv:{name}={value}"
            for name, value in (changes or {}).items()
        ]
        return self.with_steps([*steps, "count", "select=set:0", "first=alloc"])


def seen(result):
    """How many devices a Job had, and the physical index of the first."""
    assert result.status == 0, result
    return int(result.values["count"]), int(result.values["first"])


def job_on_hip(hip):
    return Job("amd", hip.run, lambda steps: [HIP_JOB, *steps])


@functools.cache
def job_for(vendor):
    """AMD's runtime is real HIP on simulated GPUs. Every other is a stand-in."""
    if vendor == "amd":
        return job_on_hip(Hip.from_debian())
    if vendor == "nvidia":
        return Job(vendor, cuda_standin.run_on_cuda, lambda steps: [SHARED, *steps])
    standin = STANDINS[vendor]

    def start(argv, env, shim):
        return run(argv, standin.environment() | env, shim)

    return Job(vendor, start, standin.command, f"error {standin.invalid_device}")
