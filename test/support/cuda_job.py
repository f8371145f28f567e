"""cuda-job (job/cuda/steps.c) on NVIDIA's stand-ins."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from fakes.cuda import run_on_cuda
from support.harness import BUILD
from support.masks import CUDA

SHARED = BUILD / "test/job/cuda/cuda-job"
STATIC = BUILD / "test/job/cuda/cuda-job-static"
LINKED = BUILD / "test/job/cuda/cuda-job-linked"

#: For a Scenario: another vendor's copy of CUDA that ignores its mask. NVIDIA's is not renumbered.
DEAF_COPY = {"fault": "ignore-mask", "env": {"VISSHIM_VENDOR": "iluvatar"}}


@dataclass(frozen=True)
class Cuda:
    program: Path = SHARED
    first_steps: str = ""
    variable = CUDA

    def job(self, steps, env=None, shim=False):
        """Runs the program, which must exit 0."""
        result = run_on_cuda([self.program, *shlex.split(f"{self.first_steps} {steps}")], env, shim)
        assert result.status == 0, result
        return result
