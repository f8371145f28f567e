"""`visshim list`: the devices that a program would see, as a table and as JSON."""

import json

import pytest

from e2e.cli.doctoring import machine, physical, variables
from fakes import cuda as cuda_standin
from support.harness import VISSHIM, run

LIST = [VISSHIM, "list"]


@pytest.mark.parametrize("shim", [False, True])
def test_the_table_goes_to_stdout_and_findings_to_stderr(hip, shim):
    result = hip.run(LIST, variables("HIP=6;4"), shim)
    assert result.status == 0
    assert result.stdout == (
        "LOGICAL  PHYSICAL  NAME           PCI ADDRESS   UUID\n"
        "0        6         Simulated GPU  0000:16:00.0  GPU-1616161616161616\n"
        "1        4         Simulated GPU  0000:14:00.0  GPU-1414141414141414\n"
    )
    assert result.stderr.count("mask-spelling") == 1


def test_a_pipe_gets_one_line_for_each_device_however_wide():
    result = cuda_standin.run_on_cuda([*LIST, "--vendor", "NVIDIA"], devices=3)
    uuids = [line.split()[-1] for line in result.stdout.splitlines()]
    assert uuids == ["UUID", *map(cuda_standin.uuid, range(3))]


def test_what_the_runtime_cannot_tell_is_left_out_or_null():
    env = machine("kunlunxin", "CUDA=5")
    assert run(LIST, env).stdout == "LOGICAL  PHYSICAL\n0        5\n"
    assert json.loads(run([*LIST, "--json"], env).stdout) == {
        "vendor": "kunlunxin",
        "devices": [{"logical": 0, "physical": 5, "name": None, "pci_address": None, "uuid": None}],
        "findings": [],
    }


def test_a_mask_that_the_runtime_ignores_still_narrows_the_list():
    result = run([*LIST, "--json"], machine("enflame", "TOPS=6,4", fault="ignore-mask"))
    devices = json.loads(result.stdout)["devices"]
    assert physical(devices) == [6, 4]
    assert [device["name"][-1] for device in devices] == ["6", "4"]


@pytest.mark.parametrize(("gpus", "text"), [(0, ""), (8, "HIP="), (8, "HIP=9")])
def test_no_device_is_an_empty_list(hip, gpus, text):
    table = hip.run(LIST, variables(text), gpus=gpus)
    listed = hip.run([*LIST, "--json"], variables(text), gpus=gpus)
    assert (table.status, table.stdout) == (0, "")
    assert (listed.status, json.loads(listed.stdout)["devices"]) == (0, [])


@pytest.mark.parametrize(
    ("switches", "text", "code"),
    [
        ({"fault": "broken"}, "", "runtime-error"),
        ({"fault": "crash"}, "", "runtime-crashed"),
        ({"fault": "hang"}, "", "runtime-hung"),
        ({"unreadable": 6}, "TOPS=4,6", "runtime-error"),
        ({"fault": "broken"}, "VISSHIM_MODE=off", "runtime-error"),
        ({}, "LD_LIBRARY_PATH=", "no-runtime"),
        ({}, "TOPS=0-3 & VISSHIM_MODE=strict", "mask-spelling"),
    ],
)
def test_a_failure_is_an_error_and_never_a_shorter_list(switches, text, code):
    timeout = "0.2" if code == "runtime-hung" else "30"
    argv = [*LIST, "--json", "--timeout", timeout]
    result = run(argv, machine("enflame", text, **switches))
    assert (result.status, result.stdout) == (2, "")
    assert f"visshim: {code}: " in result.stderr
