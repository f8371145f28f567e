"""Real PyTorch on the CUDA stand-ins. The cases are the functions of scripts/torch_cases.py."""

import functools
import json
import re

import pytest

from e2e.clients import SCRIPTS
from support import cuda_clients
from support.harness import Result
from support.masks import CUDA

pytestmark = pytest.mark.slow

# The GPU of each tensor under the mask 4,6. A loader's process that makes none gives -1.
HEALTHY = {
    "no_selection": "4 4",
    "guard": "6 4 4",
    "worker_starts_inside_a_guard": "6 4",
    "worker_starts_inside_an_accelerator_guard": "6 4",
    "worker_starts_inside_a_stream": "6 4",
    "worker_starts_inside_an_accelerator_stream": "4 4 6 4",
    "worker_starts_after_an_accelerator_stream_is_set": "6 4",
    "workers_start_while_main_copies": "4",
    "pool_outlives_a_guard": "4 4",
    "another_live_worker_has_selected": "6 4 6",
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
    "set_device_after_a_question": ("0 6 4", "0 6 6"),
    "set_device_then_a_worker_inside_a_guard": ("4 4", "4 6"),
    "set_device_index": ("6 4", "6 6"),
    "set_device_index_after_a_tensor_there": ("6 6 4", "6 6 6"),
    "set_device_then_guards": ("6 4 6 4 4 4", "6 4 6 4 6 6"),
    "set_device_then_own_choices": ("6 4 6", "6 4 6"),
}


def run_cases(cases, env, shim, version="2.10"):
    result = cuda_clients.pytorch(version).run(
        ["-B", SCRIPTS / "torch_cases.py", *cases], env, shim
    )
    assert result.status == 0
    return {case: Result(**fields) for case, fields in json.loads(result.stdout).items()}, result


def in_each_version(cases):
    """PyTorch 2.5 makes other calls for the same program, and has no torch.accelerator."""
    old = [case for case in cases if not re.search("accelerator|set_device_index|loader", case)]
    return [("2.10", case) for case in cases] + [("2.5", case) for case in old]


@functools.cache
def by_default(version, shim):
    wanted = [case for each, case in in_each_version(HEALTHY | AFTER_SET_DEVICE) if each == version]
    cases, importer = run_cases(wanted, {CUDA: "4,6"}, shim, version)
    assert importer.stderr == ""
    return cases


@pytest.mark.parametrize(("version", "case"), in_each_version(HEALTHY))
def test_a_healthy_program_keeps_its_devices_and_prints_nothing(version, case):
    assert by_default(version, shim=False)[case] == Result(0, HEALTHY[case], "")
    assert by_default(version, shim=True)[case] == Result(0, HEALTHY[case], "")


@pytest.mark.parametrize(("version", "case"), in_each_version(AFTER_SET_DEVICE))
def test_a_worker_lands_on_the_device_of_set_device(version, case):
    without, within = AFTER_SET_DEVICE[case]
    assert by_default(version, shim=False)[case] == Result(0, without, "")
    assert by_default(version, shim=True)[case] == Result(0, within, "")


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
    names = ["set_device", "set_device_then_guards", "set_device_then_own_choices"]
    cases, _ = run_cases(names, {CUDA: "4,6"} | setting, shim=True)
    for case in names:
        within = AFTER_SET_DEVICE[case][1]
        strays = setting["VISSHIM_DEVICE"] == "1" and "4" in within.split()
        assert (cases[case].status, cases[case].stdout) == (0, within)
        assert cases[case].findings == (["stray-context"] if strays else [])


@pytest.mark.parametrize("mask, without, within", [("0-3", 1, 4), ("4,4,6", 0, 2)])
def test_pytorch_counts_as_the_runtime_does_under_a_repaired_mask(mask, without, within):
    plain, shimmed = (
        run_cases(["count"], {CUDA: mask}, shim)[0]["count"] for shim in (False, True)
    )
    assert plain.stdout.split()[0] == str(without)
    assert shimmed.stdout == f"{within} False {within}"
