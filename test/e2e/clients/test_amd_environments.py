"""PyTorch and Ray read AMD's variables themselves, and must count what the runtime shows."""

import functools
import json

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.ray_machine import ray_python
from support import cuda_clients
from support.harness import HIP_JOB, VISSHIM, Hip, run
from support.masks import CUDA, HIP, ROCR

pytestmark = pytest.mark.slow

RUN = f"{VISSHIM} run --vendor amd"

BOTH = ["pytorch", "ray"]
# Ray refuses ROCR_VISIBLE_DEVICES without HIP_VISIBLE_DEVICES, whoever set it.
LAUNCHES = [
    (f"{RUN} --visible 4,6 --", "4,6", BOTH),
    (f"{RUN} --visible none --", "error 100", BOTH),
    (f"{RUN} --visible 4-7 -- {RUN} --visible 5,6 --", "5,6", BOTH),
    (f"{RUN} --visible 4-7 -- env {HIP}=6", "6", BOTH),
    (f"{RUN} --visible 4-7 -- env {CUDA}=5", "5", BOTH),
    (f"{RUN} --visible 4-7 -- env {CUDA}=-1", "error 100", ["pytorch"]),
    (f"{RUN} --visible 0-3 -- env {ROCR}=1", "1", ["pytorch"]),
    (f"{HIP}=4,6 {RUN} --", "4,6", BOTH),
    (f"{CUDA}=4,6 {RUN} --", "4,6", BOTH),
    (f"{HIP}=4,5,6,7 {RUN} --visible 4,6 --", "4,6", BOTH),
    (f"{CUDA}=4,5,6,7 {RUN} --visible 4,6 --", "4,6", BOTH),
    (f"{ROCR}=4,6 {RUN} --", "4,6", ["pytorch"]),
    (f"{ROCR}=4,5,6,7 {RUN} --visible 4,6 --", "4,6", ["pytorch"]),
    (f"{ROCR}=4,5,6,7 {HIP}=0,1,2,3 {RUN} --visible 4,6 --", "4,6", BOTH),
]


def masks_after(launch):
    lines = run(["sh", "-c", f"{launch} printenv"]).values
    return {name: lines[name] for name in (HIP, CUDA, ROCR) if name in lines}


@functools.cache
def verdicts(judge):
    launches = [launch for launch, *_ in LAUNCHES]
    arguments = ["-B", SCRIPTS / "amd_judges.py", judge]
    stdin = json.dumps([masks_after(launch) for launch in launches])
    if judge == "ray":
        result = run([ray_python(), *arguments], stdin=stdin, timeout=300)
    else:
        result = cuda_clients.pytorch().run(arguments, stdin=stdin)
    return dict(zip(launches, json.loads(result.stdout), strict=True))


@pytest.mark.parametrize(
    "launch, devices, judges",
    LAUNCHES,
    ids=[launch.replace(RUN, "run").replace("_VISIBLE_DEVICES", "") for launch, *_ in LAUNCHES],
)
def test_frameworks_accept_what_run_leaves_them(launch, devices, judges):
    result = Hip.from_debian().run(["sh", "-c", f"{launch} {HIP_JOB} devices"])
    assert (result.values["devices"], result.stderr) == (devices, "")
    count = 0 if devices.startswith("error") else len(devices.split(","))
    assert {judge: verdicts(judge)[launch] for judge in judges} == dict.fromkeys(judges, count)


@pytest.mark.parametrize("inherited", ["", f"{CUDA}=4,5,6,7"])
@pytest.mark.parametrize("options", ["", "--ray"])
def test_the_list_is_in_the_one_variable_that_current_ray_reads(inherited, options):
    assert masks_after(f"{inherited} {RUN} --visible 4,6 {options} --")[HIP] == "4,6"
    assert masks_after(f"{CUDA}=4,6 {RUN} --ray --")[HIP] == "4,6"
