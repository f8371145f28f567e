"""Real torchrun and accelerate, on loopback. Their ranks call real HIP, or the stand-in cudart."""

import shutil

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.private import private_machine
from e2e.launchers.recipes import furnish, recipe, without_visshim, write_program
from fakes.cuda import LIBCUDART
from support import cuda_clients
from support.harness import Hip
from support.masks import CUDA, pairs

pytestmark = pytest.mark.slow

SETTINGS = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OMP_NUM_THREADS": "1",  # torchrun warns without it.
    "PYTHONDONTWRITEBYTECODE": "1",
}


@pytest.fixture(params=["nvidia", "amd"])
def launch(request, tmp_path):
    """Runs a script, which may print only `findings`. Gives what each rank printed."""
    torch = cuda_clients.pytorch()
    accelerate, packages = cuda_clients.accelerate()
    if request.param == "amd":
        hip = Hip.from_debian()
        variables = torch.environment() | hip.environment() | {"RUNTIME": hip.library}
        # The launcher's PyTorch is built for CUDA. This keeps it from calling that runtime.
        variables["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    else:
        variables = torch.environment() | {"RUNTIME": LIBCUDART[12]}
    variables |= furnish(tmp_path) | SETTINGS
    variables |= {
        "HOME": tmp_path,
        "PYTHONPATH": f"{SCRIPTS}:{packages}",
        "VISSHIM_VENDOR": request.param,
    }
    for script in ("train.py", "helped.py"):
        shutil.copy(SCRIPTS / script, tmp_path)
    for program in (torch.program.with_name("torchrun"), accelerate):
        text = f'#!/bin/sh\nexec {torch.program} {program} "$@"\n'
        write_program(tmp_path / "bin" / program.name, text)

    with private_machine(tmp_path) as machine:

        def ranks(script, mask=None, findings=()):
            result = machine.shell(script, variables | {CUDA: mask}, timeout=300)
            assert (result.findings, result.stderr.count("\n")) == ([*findings], len(findings))
            return result.values

        yield ranks


def test_the_torchrun_recipe_starts_each_rank_on_its_own_gpu(launch, tmp_path):
    script = recipe("torchrun", tmp_path)
    plain = launch(without_visshim(script), "4,5,6,7")
    assert plain == pairs("0=4>4/4,5,6,7 1=4>5/4,5,6,7 2=4>6/4,5,6,7 3=4>7/4,5,6,7")
    assert launch(script) == pairs("0=4>4/4,5,6,7 1=5>5/4,5,6,7 2=6>6/4,5,6,7 3=7>7/4,5,6,7")


# accelerate warns about each of these that it is not told.
ACCELERATE = "accelerate launch --num_machines 1 --mixed_precision no --dynamo_backend no"


@pytest.mark.parametrize(
    "launch, options, ranks",
    [
        ("amd", "--num_processes 1 --gpu_ids 6", "0=6>6/6"),
        ("nvidia", "--num_processes 2 --gpu_ids 5,7 --multi_gpu", "0=5>5/5,7 1=5>7/5,7"),
    ],
    indirect=["launch"],
)
def test_accelerate_gets_the_gpus_that_it_names(launch, options, ranks):
    script = f"{ACCELERATE} {options} train.py"
    assert launch(script, "4,5,6,7") == pairs(ranks)
    assert launch(f"visshim run --visible 4-7 -- {script}") == pairs(ranks)


@pytest.mark.parametrize(
    "launch, launcher",
    [
        ("amd", "torchrun --standalone --nproc-per-node 2"),
        ("nvidia", "torchrun --standalone --nproc-per-node 2"),
        ("nvidia", f"{ACCELERATE} --num_processes 2 --multi_gpu"),
    ],
    indirect=["launch"],
)
def test_the_defaults_end_no_helper_and_give_a_rank_that_counts_from_0_its_gpu(launch, launcher):
    ranks = launch(
        f"visshim run --visible 4,6 -- {launcher} helped.py", None, ["mask-relative"] * 2
    )
    assert ranks == pairs("0=0,0,2>4/4 1=0,0,2>6/6")
