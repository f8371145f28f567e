"""The ways in which DeepSpeed, vLLM and verl rewrite masks (scripts/imitations.py)."""

import sys

import pytest

from e2e.cli.doctoring import variables
from e2e.clients import SCRIPTS
from fakes.cuda import LIBCUDART, run_on_cuda
from support.harness import VISSHIM, Hip
from support.masks import CUDA

SHARED = "4/4,6 6/4,6"
ONE_EACH = "4/4 6/6"

# Each works without the shim.
ON_EVERY_VENDOR = [
    ("deepspeed", SHARED),
    ("deepspeed 6", "6/6"),
    ("vllm", SHARED),
    ("vllm_engines", ONE_EACH),
    ("ray vllm_actor", SHARED),
    ("ray verl_actor", ONE_EACH),
]


def check(run, roles, ranks, launch, env, shim=False):
    argv = [*launch, sys.executable, "-SB", SCRIPTS / "imitations.py", *roles.split()]
    result = run(argv, env, shim)
    assert (result.stdout.split(), result.stderr, result.status) == (ranks.split(), "", 0)


def check_under_a_mask(run, roles, ranks, env):
    check(run, roles, ranks, [], env)
    check(run, roles, ranks, [], env, shim=True)
    check(run, roles, ranks, [VISSHIM, "run", "--"], env)


def on_amd(hip):
    return {"RUNTIME": hip.library, "VISSHIM_VENDOR": "amd"}


@pytest.mark.parametrize("roles, ranks", ON_EVERY_VENDOR)
def test_ranks_keep_their_devices_on_nvidia(roles, ranks):
    env = {"RUNTIME": LIBCUDART[13], "VISSHIM_VENDOR": "nvidia"}
    check_under_a_mask(run_on_cuda, roles, ranks, env | {CUDA: "4,6"})


@pytest.mark.slow
@pytest.mark.parametrize(
    "mask, roles, ranks",
    [
        *[("CUDA=4,6", *row) for row in ON_EVERY_VENDOR],
        ("HIP=4,6", "deepspeed", SHARED),
        ("HIP=4,6", "vllm", SHARED),
        ("HIP=4,6", "ray vllm_actor", SHARED),
        ("HIP=4,6", "ray verl_actor", ONE_EACH),
        ("ROCR=4,6", "deepspeed", SHARED),
        ("ROCR=4,6", "deepspeed 1", "6/6"),
        ("ROCR=4,6", "vllm", SHARED),
        ("ROCR=4,6", "verl 1", "6/4,6"),
        ("ROCR=4,6 & HIP=0,1", "ray vllm_actor", SHARED),
    ],
)
def test_ranks_keep_their_devices_on_amd(mask, roles, ranks):
    hip = Hip.from_conda()
    check_under_a_mask(hip.run, roles, ranks, on_amd(hip) | variables(mask))


@pytest.mark.parametrize("roles, ranks", ON_EVERY_VENDOR)
def test_visible_on_amd_serves_as_a_mask_that_was_set_by_hand(hip, roles, ranks):
    check(hip.run, roles, ranks, [VISSHIM, "run", "--visible", "4,6", "--"], on_amd(hip))
