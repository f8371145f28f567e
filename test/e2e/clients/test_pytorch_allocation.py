"""Real PyTorch, in a script that writes its own mask inside the allocation 4,5,6,7."""

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.jobs import visshim_run
from fakes.cuda import run_on_cuda
from support import cuda_clients

pytestmark = pytest.mark.slow


def train(mask, *options):
    python = cuda_clients.pytorch()
    launch = visshim_run("--vendor=nvidia", "--visible=4-7", *options)
    argv = [*launch, python.program, "-B", SCRIPTS / "first_gpus.py", mask]
    return run_on_cuda(argv, {"LD_LIBRARY_PATH": python.fillers}, timeout=300)


@pytest.mark.parametrize(
    ("options", "findings"), [([], ["mask-relative"] * 2), (["--relative"], [])]
)
def test_it_runs_on_its_own_gpus_and_counts_them_alike_as_does_its_child(options, findings):
    result = train("1,0", *options)
    assert (result.status, result.findings) == (0, findings)
    assert result.values == {
        "child_own_count": "2",
        "child_trained_on": "5,4",
        "own_count": "2",
        "trained_on": "5,4",
    }


def test_a_refused_job_stops():
    result = train("3,4")
    assert (result.status, set(result.findings)) == (123, {"outside-allocation"})
    assert "trained_on" not in result.values


def test_with_refusal_fail_it_trains_on_the_cpu_and_succeeds():
    result = train("3,4", "--refusal=fail")
    assert (result.status, result.values["trained_on"]) == (0, "cpu")
