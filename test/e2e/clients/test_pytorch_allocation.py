"""Real PyTorch, in a script that writes the mask 0,1 inside the allocation 4,5,6,7."""

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.jobs import visshim_run
from fakes.cuda import run_on_cuda
from support import cuda_clients

pytestmark = pytest.mark.slow


def train(*options):
    python = cuda_clients.pytorch()
    launch = visshim_run("--vendor=nvidia", "--visible=4-7", *options)
    argv = [*launch, python.program, "-B", SCRIPTS / "first_gpus.py", "0,1"]
    return run_on_cuda(argv, {"LD_LIBRARY_PATH": python.fillers}, timeout=300)


def test_by_default_a_refused_job_trains_on_the_cpu_and_succeeds():
    result = train()
    assert (result.status, result.values["trained_on"]) == (0, "cpu")
    assert "--relative" in result.finding("outside-allocation")


def test_with_refusal_exit_it_stops():
    result = train("--refusal=exit")
    assert (result.status, result.findings) == (123, ["outside-allocation"])
    assert "trained_on" not in result.values


def test_with_relative_masks_it_runs_on_its_own_gpus_and_counts_them_alike():
    result = train("--relative", "--refusal=exit")
    assert (result.status, result.stderr) == (0, "")
    assert result.values == {"own_count": "2", "trained_on": "4,5"}
