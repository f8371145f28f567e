"""Real, unmodified client programs on the stand-ins, each without and with the shim."""

import re
from pathlib import Path

import pytest

from support import cuda_clients

pytestmark = pytest.mark.clients

SCRIPTS = Path(__file__).parent / "scripts"


def both(client, arguments, mask, env=None, **machine):
    env = {"CUDA_VISIBLE_DEVICES": mask, "PYTHONDONTWRITEBYTECODE": "1", **(env or {})}
    results = [client.run(arguments, env, shim, **machine) for shim in (False, True)]
    assert [result.status for result in results] == [0, 0]
    return results


def answers(text):
    return dict(word.split("=") for word in text.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "client, arguments",
    [(cuda_clients.lstopo, "--only osdev -v"), (cuda_clients.llama, "--list-devices")],
    ids=["lstopo", "llama.cpp"],
)
@pytest.mark.parametrize(
    "mask, ignore_mask, without, within, findings",
    [
        ("4,6", False, "46", "46", []),
        ("4-6", False, "4", "456", ["mask-spelling"]),
        ("4,4,6", False, "", "46", ["mask-duplicate"]),
        ("4,6", True, "01234567", "46", ["mask-ignored"]),
    ],
)
def test_a_listing_shows_what_was_meant(
    client, arguments, mask, ignore_mask, without, within, findings
):
    plain, shimmed = both(
        client(), arguments.split(), mask, fault="ignore-mask" if ignore_mask else None
    )
    assert re.findall(r"Stand-in (\d)", plain.stdout) == list(without)
    assert re.findall(r"Stand-in (\d)", shimmed.stdout) == list(within)
    assert shimmed.findings == findings


@pytest.mark.slow
@pytest.mark.parametrize(
    "script, ignore_mask, without, within",
    [
        (
            "numba_threads.py",
            False,
            "count=2 main=6 worker=4 contexts=4,6 own=4",
            "count=2 main=6 worker=6 contexts=6 own=4",
        ),
        (
            "numba_threads.py",
            True,
            "count=8 main=1 worker=0 contexts=0,1 own=0",
            "count=2 main=6 worker=6 contexts=6 own=4",
        ),
        (
            "bindings_threads.py",
            False,
            "count=2 nvml=8 main=6 worker=CUDA_ERROR_INVALID_CONTEXT own=4",
            "count=2 nvml=8 main=6 worker=6 own=4",
        ),
        (
            "bindings_threads.py",
            True,
            "count=8 nvml=8 main=1 worker=CUDA_ERROR_INVALID_CONTEXT own=0",
            "count=2 nvml=8 main=6 worker=6 own=4",
        ),
    ],
    ids=["numba", "numba, mask ignored", "cuda-bindings", "cuda-bindings, mask ignored"],
)
def test_a_driver_client_keeps_its_mask_and_its_device(script, ignore_mask, without, within):
    python = cuda_clients.cuda_python()
    plain, shimmed = both(
        python, [SCRIPTS / script], "4,6", fault="ignore-mask" if ignore_mask else None
    )
    assert (plain.values, shimmed.values) == (answers(without), answers(within))
    assert shimmed.findings == ["mask-ignored"] * ignore_mask


@pytest.mark.parametrize("mask, without, within", [("0-3", 1, 4), ('"4,6"', 0, 2), ("4,4,6", 0, 2)])
def test_pytorch_counts_as_the_runtime_does_under_a_repaired_mask(mask, without, within):
    plain, shimmed = both(cuda_clients.pytorch(), [SCRIPTS / "torch_counts.py"], mask)
    assert plain.values["counted"] == str(without)
    assert shimmed.values == answers(f"counted={within} initialised=False runtime={within}")


@pytest.mark.parametrize(
    "setting, after_guards, findings",
    [
        # A guard reaches the shim as a selection, which puts a second device in play.
        ({}, "4", ["unbound-thread"]),
        ({"VISSHIM_DEVICE": "1"}, "6", []),
        ({"VISSHIM_DEVICE": "follow"}, "6", []),
        ({"VISSHIM_DEVICE": "1", "VISSHIM_RENUMBER": "always"}, "6", []),
    ],
    ids=["auto", "index", "follow", "renumbered"],
)
def test_a_pytorch_worker_follows_set_device_and_guards_still_work(setting, after_guards, findings):
    plain, shimmed = both(cuda_clients.pytorch(), [SCRIPTS / "torch_threads.py"], "4,6", setting)
    unchanged = "main=6 main_guard=4,6 own_0=4 own_1=6"
    assert plain.values == answers(
        f"{unchanged} worker=4 contexts=4,6 current=0 worker_guard=4,4 worker_after_guards=4"
    )
    assert shimmed.values == answers(
        f"{unchanged} worker=6 contexts=6 current=1 worker_guard=4,6"
        f" worker_after_guards={after_guards}"
    )
    assert shimmed.findings == findings
