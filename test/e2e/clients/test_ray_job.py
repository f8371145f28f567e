"""Real Ray, on loopback, hands out AMD's GPUs as it does under a mask that was set by hand."""

import shutil

import pytest

from e2e.clients import SCRIPTS, answers, masks, ray_python
from e2e.launchers.private import private_machine, ray_environment
from e2e.launchers.test_ray import AMD_DRIVER
from support.harness import BUILD, VISSHIM, Hip

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "visible, by_hand, expected",
    [("4,6", "HIP=4,6", "gpus=2 4=4/4+4/4 6=6/6+6/6"), ("none", "HIP=", "gpus=0")],
)
def test_actors_get_the_same_gpus_after_visible(tmp_path, visible, by_hand, expected):
    hip = Hip.from_debian()
    # Ray's daemons and actors write their errors to files of their own.
    log = tmp_path / "findings"
    log.touch()
    variables = hip.environment() | ray_environment(tmp_path)
    variables |= {
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": SCRIPTS,
        "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # Ray warns without it.
        "ROCM_PATH": tmp_path,
        "RUNTIME": hip.library,
        "VISSHIM_LOG_FILE": log,
    }
    (tmp_path / "lib").mkdir()
    shutil.copy(BUILD / "test/e2e/launchers/librocm_smi64.so", tmp_path / "lib")
    job = f"{ray_python()} {SCRIPTS}/ray_job.py"
    with private_machine(tmp_path) as machine:
        machine.shell(AMD_DRIVER)
        plain = machine.shell(job, variables | masks(by_hand), timeout=300)
        launch = f"{VISSHIM} run --vendor amd --visible {visible} --"
        shimmed = machine.shell(f"{launch} {job}", variables, timeout=300)
    assert plain.values == shimmed.values == answers(expected)
    # Standard error may hold gRPC's remarks on Ray's shutdown.
    assert (shimmed.findings, log.read_text()) == ([], "")
