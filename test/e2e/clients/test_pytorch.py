"""Real PyTorch on the CUDA stand-ins. The cases are the functions of scripts/torch_cases.py."""

import functools
import json

import pytest

from e2e.clients import SCRIPTS, masks
from support import cuda_clients
from support.harness import Result

pytestmark = pytest.mark.slow

# The GPU of each tensor under the mask 4,6. A loader's process that makes none gives -1.
HEALTHY = {
    "no_selection": "4 4",
    "guard": "6 4 4",
    "guard_after_work_on_0": "4 6 4 4",
    "guard_in_a_worker": "6 4 4",
    "nested_guards": "4 6 4",
    "stream_on_1": "6 4",
    "copy_to_1_and_free_it": "6 4",
    "pool_that_serves_both_gpus": "6 4 6 4 4 4",
    "tensor_on_1": "6 4 4",
    "tensor_on_1_after_work_on_0": "4 6 4",
    "tensor_on_1_from_a_worker": "6 4 4",
    "thread_for_each_gpu": "4 6 4 4",
    "thread_for_each_gpu_last_first": "6 4 4",
    "worker_names_0_after_another_selects_1": "6 4 4",
    "probe_then_work_on_0": "4 4",
    "select_each_then_work_on_0": "4 6 4 4",
    "data_parallel": "4 4 6 6 4 4",
    "loader_forked_before_cuda": "-1 4 4",
    "loader_forked_after_set_device": "6 -1 6",
    "loader_spawned_after_set_device": "6 4 6",
}
# Without the shim, and with it.
AFTER_SET_DEVICE = {
    "set_device": ("6 4 0 4,6", "6 6 1 6"),
    "set_device_after_a_tensor_there": ("6 6 4", "6 6 6"),
    "set_device_then_guards": ("6 4 6 4 4 4", "6 4 6 4 6 6"),
    "set_device_then_own_choices": ("6 4 6", "6 4 6"),
}


def run_cases(cases, env, shim):
    result = cuda_clients.pytorch().run(["-B", SCRIPTS / "torch_cases.py", *cases], env, shim)
    assert result.status == 0
    return {case: Result(**fields) for case, fields in json.loads(result.stdout).items()}, result


@functools.cache
def by_default(shim):
    cases, importer = run_cases([*HEALTHY, *AFTER_SET_DEVICE], masks("CUDA=4,6"), shim)
    assert importer.stderr == ""
    return cases


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_program_keeps_its_devices_and_prints_nothing(case):
    assert by_default(shim=False)[case] == Result(0, HEALTHY[case], "")
    assert by_default(shim=True)[case] == Result(0, HEALTHY[case], "")


@pytest.mark.parametrize("case", AFTER_SET_DEVICE)
def test_a_worker_lands_on_the_device_of_set_device(case):
    without, within = AFTER_SET_DEVICE[case]
    assert by_default(shim=False)[case] == Result(0, without, "")
    assert by_default(shim=True)[case] == Result(0, within, "")


@pytest.mark.parametrize(
    "setting",
    [
        {"VISSHIM_DEVICE": "1"},
        {"VISSHIM_DEVICE": "follow"},
        {"VISSHIM_DEVICE": "1", "VISSHIM_RENUMBER": "always"},
    ],
    ids=["index", "follow", "renumbered"],
)
def test_guards_and_own_choices_work_under_every_setting(setting):
    cases, _ = run_cases(AFTER_SET_DEVICE, masks("CUDA=4,6") | setting, shim=True)
    for case, (_, within) in AFTER_SET_DEVICE.items():
        strays = setting["VISSHIM_DEVICE"] == "1" and "4" in within.split()
        assert (cases[case].status, cases[case].stdout) == (0, within)
        assert cases[case].findings == (["stray-context"] if strays else [])


@pytest.mark.parametrize("mask, without, within", [("0-3", 1, 4), ("4,4,6", 0, 2)])
def test_pytorch_counts_as_the_runtime_does_under_a_repaired_mask(mask, without, within):
    plain, shimmed = (
        run_cases(["count"], masks(f"CUDA={mask}"), shim)[0]["count"] for shim in (False, True)
    )
    assert plain.stdout.split()[0] == str(without)
    assert shimmed.stdout == f"{within} False {within}"
