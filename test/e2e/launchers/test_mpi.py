"""Real Open MPI and MPICH start four ranks of a real HIP program."""

import pytest

from e2e.launchers.private import private_machine, require
from e2e.launchers.recipes import furnish, recipe, reports, without_visshim, write_program

pytestmark = pytest.mark.slow

OPEN_MPI = "mpirun.openmpi --mca oob_tcp_if_include lo --allow-run-as-root --oversubscribe"
MPICH = "mpiexec.mpich -launcher fork"
# As inside a batch script, where every rank inherits Slurm's local id of 0.
IN_A_JOB = {"HIP_VISIBLE_DEVICES": "4,5,6,7", "SLURM_LOCALID": "0"}


@pytest.fixture(params=[OPEN_MPI, MPICH], ids=["openmpi", "mpich"])
def mpi(request, hip, tmp_path):
    """Runs a script in which `mpirun` is the one under test."""
    require(request.param.split()[0])
    variables = furnish(tmp_path) | hip.environment() | IN_A_JOB
    write_program(tmp_path / "bin/mpirun", f'#!/bin/sh\nexec {request.param} "$@"\n')
    with private_machine(tmp_path) as machine:
        yield lambda script: machine.shell(script, variables)


def on_devices(*physicals):
    return [f"devices=4,5,6,7 main={physical} worker={physical}" for physical in physicals]


def test_each_rank_s_threads_land_on_its_own_gpu_and_all_peers_stay_visible(mpi, tmp_path):
    script = recipe("mpirun", tmp_path)
    assert reports(mpi(without_visshim(script)).stdout) == on_devices(4, 4, 4, 4)
    result = mpi(script)
    assert (reports(result.stdout), result.findings) == (on_devices(4, 5, 6, 7), [])


def test_run_may_come_before_the_launcher(mpi):
    result = mpi("visshim run --device rank -- mpirun -n 4 ./app")
    assert (reports(result.stdout), result.findings) == (on_devices(4, 5, 6, 7), [])
