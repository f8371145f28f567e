"""Real, unmodified client programs on the stand-ins, each without and with the shim."""

import re

import pytest

from e2e.clients import SCRIPTS
from support import cuda_clients
from support.masks import pairs

pytestmark = pytest.mark.slow


def both(client, arguments, mask, fault, policy=None):
    env = {"CUDA_VISIBLE_DEVICES": mask, "PYTHONDONTWRITEBYTECODE": "1"}
    env["VISSHIM_DEVICE"] = policy
    if fault:
        env["VISSHIM_VENDOR"] = "iluvatar"  # Only another vendor's copy of CUDA is renumbered.
    results = [client.run(arguments, env, shim, fault=fault) for shim in (None, True)]
    assert [result.status for result in results] == [0, 0]
    return results


@pytest.mark.parametrize(
    "client, arguments",
    [(cuda_clients.lstopo, "--only osdev -v"), (cuda_clients.llama, "--list-devices")],
    ids=["lstopo", "llama.cpp"],
)
@pytest.mark.parametrize(
    "mask, fault, without, within, findings",
    [
        ("4,6", None, "46", "46", []),
        ("4-6", None, "4", "456", ["mask-spelling"]),
        ("4,4,6", None, "", "46", ["mask-duplicate"]),
        ("4,6", "ignore-mask", "01234567", "46", ["mask-ignored"]),
    ],
)
def test_a_listing_shows_what_was_meant(client, arguments, mask, fault, without, within, findings):
    plain, shimmed = both(client(), arguments.split(), mask, fault)
    assert re.findall(r"Stand-in (\d)", plain.stdout) == list(without)
    assert re.findall(r"Stand-in (\d)", shimmed.stdout) == list(within)
    assert shimmed.findings == findings


@pytest.mark.parametrize(
    "script, policy, fault, without, within",
    [
        # numba pushes a context, for select_device() as for `with cuda.gpus[1]`.
        (
            "numba_threads.py",
            None,
            None,
            "count=2 main=6 worker=4 contexts=4,6 own=4",
            "count=2 main=6 worker=4 contexts=4,6 own=4",
        ),
        (
            "numba_threads.py",
            "follow",
            "ignore-mask",
            "count=8 main=1 worker=0 contexts=0,1 own=0",
            "count=2 main=6 worker=6 contexts=6 own=4",
        ),
        (
            "bindings_threads.py",
            None,
            None,
            "count=2 nvml=8 main=6 worker=CUDA_ERROR_INVALID_CONTEXT own=4",
            "count=2 nvml=8 main=6 worker=6 own=4",
        ),
        (
            "bindings_threads.py",
            None,
            "ignore-mask",
            "count=8 nvml=8 main=1 worker=CUDA_ERROR_INVALID_CONTEXT own=0",
            "count=2 nvml=8 main=6 worker=6 own=4",
        ),
    ],
    ids=["numba", "numba, follow", "cuda-bindings", "cuda-bindings, mask ignored"],
)
def test_a_driver_client_keeps_its_mask_and_its_device(script, policy, fault, without, within):
    python = cuda_clients.cuda_python()
    plain, shimmed = both(python, [SCRIPTS / script], "4,6", fault, policy)
    assert (plain.values, shimmed.values) == (pairs(without), pairs(within))
    assert shimmed.findings == ["mask-ignored"] * bool(fault)
