"""Which vendor's machine this is, and whose job, where the user does not say."""

import json

import pytest

from e2e.api import machine
from fakes import cuda
from support.harness import BUILD, VISSHIM, run

WORKSTATION = "/dev/nvidiactl /dev/kfd"


def on_machine(argv, nodes, env=None, radeons=0, **switches):
    variables = {"LD_PRELOAD": BUILD / "test/e2e/api/libgraphics.so", "TEST_AMDGPU": radeons}
    return run(
        [VISSHIM, *argv], machine(cuda.environment(**switches) | variables, nodes) | (env or {})
    )


def vendor_of(nodes, env=None, **options):
    return json.loads(on_machine(["platform", "--json"], nodes, env, **options).stdout)["vendor"]


def test_an_nvidia_card_beside_built_in_graphics_needs_no_vendor():
    command = ["run", "--visible", "0", "--", "printenv", "CUDA_VISIBLE_DEVICES"]
    result = on_machine(command, WORKSTATION, radeons=1)
    assert (result.status, result.stdout, result.stderr) == (0, "0\n", "")


def test_beside_several_amd_gpus_the_user_must_still_choose():
    result = on_machine(["run", "--visible", "0", "--", "true"], WORKSTATION, radeons=4)
    assert result.status == 125
    assert "--vendor" in result.stderr


@pytest.mark.parametrize(
    ("nodes", "env", "vendor"),
    [
        (WORKSTATION, {}, "nvidia"),
        (WORKSTATION, {"CUDA_VISIBLE_DEVICES": "0"}, "nvidia"),
        (WORKSTATION, {"HIP_VISIBLE_DEVICES": "0"}, "amd"),
        ("/dev/kfd", {}, "amd"),
    ],
)
def test_built_in_graphics_count_when_alone_or_asked_for(nodes, env, vendor):
    assert vendor_of(nodes, env, radeons=1) == vendor


def test_wsl_is_nvidias_only_with_its_driver_library():
    assert vendor_of("/dev/dxg") == "nvidia"
    assert vendor_of("/dev/dxg", {"LD_LIBRARY_PATH": None}) == "cpu"


def test_a_mig_slice_is_listed_by_its_own_uuid():
    env = {"CUDA_VISIBLE_DEVICES": "1,2"}
    listing = on_machine(["list"], "/dev/nvidiactl", env, sliced=2).stdout
    assert "MIG-a2a2a2a2-a2a2-a2a2-a2a2-a2a2a2a2a2a2" in listing
    assert cuda.uuid(1) in listing
    assert cuda.uuid(2) not in listing


@pytest.mark.parametrize(
    ("job", "status"), [({}, 0), ({"FLUX_JOB_ID": "f1"}, 123), ({"FLUX_ENCLOSING_ID": "f1"}, 123)]
)
def test_a_flux_batch_script_keeps_to_the_schedulers_devices(job, status):
    env = job | {"CUDA_VISIBLE_DEVICES": "4,5"}
    result = on_machine(["run", "--visible", "0", "--", "true"], "/dev/nvidiactl", env)
    assert result.status == status
