"""One small job for every vendor's runtime, and a view of what `visshim run` hands a command."""

import functools
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from fakes import cuda as cuda_standin
from fakes.standins import STANDINS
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
class HipJob:
    """Real HIP on simulated GPUs."""

    hip: Hip
    vendor = "amd"
    refusal = "error 101"

    def run(self, argv, env=None, shim=False):
        return self.hip.run(argv, _named(self, env), shim)

    def command(self, changes=None):
        """Makes `changes` to its environment (None removes), and then looks at its devices."""
        return [HIP_JOB, *_as_steps(changes), "count", "select=set:0", "first=alloc"]

    def first_device(self, result):
        return int(result.values["first"])


@dataclass(frozen=True)
class StandinJob:
    vendor: str

    @property
    def standin(self):
        return STANDINS[self.vendor]

    @property
    def refusal(self):
        return f"error {self.standin.invalid_device}"

    def run(self, argv, env=None, shim=False):
        return run(argv, self.standin.environment() | _named(self, env), shim)

    def command(self, changes=None):
        return self.standin.command(
            f"{shlex.join(_as_steps(changes))} count select=set:0 first=alloc"
        )

    def first_device(self, result):
        return int(result.values["first"])


class CudaJob:
    """NVIDIA's stand-ins, whose interface is that of Iluvatar's."""

    vendor = "nvidia"
    refusal = "error 101"

    def run(self, argv, env=None, shim=False):
        return cuda_standin.run_on_cuda(argv, _named(self, env), shim)

    def command(self, changes=None):
        steps = f"{shlex.join(_as_steps(changes))} count select=set:0 first=address:0"
        return STANDINS["iluvatar"].command(steps, cuda_standin.LIBCUDART[13])

    def first_device(self, result):
        return [cuda_standin.pci_address(index) for index in range(8)].index(result.values["first"])


def _named(job, env):
    return {"VISSHIM_VENDOR": job.vendor} | (env or {})


def _as_steps(changes):
    return [
        f"unsetenv:{name}" if value is None else f"setenv:{name}={value}"
        for name, value in (changes or {}).items()
    ]


@functools.cache
def job_for(vendor):
    if vendor == "amd":
        return HipJob(Hip.from_debian())
    return CudaJob() if vendor == "nvidia" else StandinJob(vendor)
