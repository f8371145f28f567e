"""Real torchrun, on loopback, under the HIP_VISIBLE_DEVICES that `visshim run --visible` writes."""

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.private import private_machine
from support import cuda_clients
from support.harness import VISSHIM, Hip, conda_env


def usual():
    torch = cuda_clients.pytorch()
    # This PyTorch is built for CUDA. The setting keeps the launcher from calling that runtime.
    return torch.program, torch.environment() | {"PYTORCH_NVML_BASED_CUDA_CHECK": "1"}


def newest():
    return conda_env("torchrun", "pytorch=2.14.1=cpu*", "python=3.13", "numpy") / "bin/python", {}


VIRTUAL = "--virtual-local-rank"
RANK = """
import os, runtime
os.write(1, f"{runtime.work_on(int(os.environ['LOCAL_RANK']))} ".encode())
"""


@pytest.mark.parametrize(
    ("release", "options", "mode", "ranks"),
    [
        pytest.param(usual, "1,2 --relative", VIRTUAL, "1/1 2/2", marks=pytest.mark.slow),
        *(
            pytest.param(newest, *row, marks=pytest.mark.large)
            for row in [
                ("4,6", "", "4/4,6 6/4,6"),
                ("4,6", VIRTUAL, "4/4 6/6"),
                ("1,2 --relative", VIRTUAL, "1/1 2/2"),
            ]
        ),
    ],
)
def test_each_rank_gets_its_gpu(release, options, mode, ranks, tmp_path):
    python, variables = release()
    hip = Hip.from_debian()
    variables |= hip.environment() | {
        "OMP_NUM_THREADS": "1",  # torchrun warns without it.
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": SCRIPTS,
        "RUNTIME": hip.library,
    }
    (tmp_path / "rank.py").write_text(RANK)
    torchrun = f"{python} -m torch.distributed.run --nproc-per-node 2 {mode} {tmp_path}/rank.py"
    with private_machine(tmp_path) as machine:
        script = f"{VISSHIM} run --vendor amd --visible {options} -- {torchrun}"
        result = machine.shell(script, variables, timeout=300)
    assert sorted(result.stdout.split()) == ranks.split()
    # Without --relative, a rank is told that its number was counted within the allocation.
    assert len(result.findings) == (2 if (options, mode) == ("4,6", VIRTUAL) else 0)
