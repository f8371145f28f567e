"""Real Ray, on loopback, hands out AMD's GPUs as it does under a mask that was set by hand."""

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.ray_machine import ray_machine, ray_python
from support.harness import VISSHIM
from support.masks import HIP, pairs

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "visible, by_hand, expected",
    [("4,6", "4,6", "gpus=2 4=4/4+4/4 6=6/6+6/6"), ("none", "", "gpus=0")],
)
def test_actors_get_the_same_gpus_after_visible(tmp_path, visible, by_hand, expected):
    # Ray's daemons and actors write their errors to files of their own.
    log = tmp_path / "findings"
    log.touch()
    job = f"{ray_python()} {SCRIPTS}/ray_job.py"
    with ray_machine(tmp_path) as (machine, variables):
        variables |= {"PYTHONPATH": SCRIPTS, "VISSHIM_LOG_FILE": log}
        variables["RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO"] = "0"  # Ray warns without it.
        plain = machine.shell(job, variables | {HIP: by_hand}, timeout=300)
        launch = f"{VISSHIM} run --vendor amd --visible {visible} --"
        shimmed = machine.shell(f"{launch} {job}", variables, timeout=300)
    assert plain.values == shimmed.values == pairs(expected)
    # Standard error may hold gRPC's remarks on Ray's shutdown.
    assert (shimmed.findings, log.read_text()) == ([], "")
