"""Real Open MPI and MPICH start four ranks of a real HIP program."""

import pytest

from e2e.launchers.private import private_machine, require
from e2e.launchers.recipes import HELPERS, furnish, recipe, reports, without_visshim, write_program
from e2e.launchers.topology import mount_script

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


@pytest.mark.parametrize("launch", ["visshim run -- mpirun -n 2", "mpirun -n 2 visshim run --"])
def test_the_defaults_end_no_helper_of_a_healthy_job(mpi, launch):
    result = mpi(f"{launch} sh -ec '{HELPERS}'")
    assert sorted(result.stdout.splitlines()) == ["count=4"] * 2 + ["count=error 100"] * 4
    assert result.findings == []


def test_run_may_come_before_the_launcher(mpi):
    result = mpi("visshim run --device rank -- mpirun -n 4 ./app")
    assert (reports(result.stdout), result.findings) == (on_devices(4, 5, 6, 7), [])


def alone_on(*physicals):
    return [f"devices={physical} set=ok main={physical}" for physical in physicals]


@pytest.mark.parametrize(
    ("launch", "physicals", "findings"),
    [
        ("mpirun -n 4 visshim run --visible rank", [4, 5, 6, 7], []),
        ("mpirun -n 5 visshim run --visible rank", [4, 4, 5, 6, 7], ["shared-device"]),
        ("HIP_VISIBLE_DEVICES=6 mpirun -n 2 visshim run --visible rank", [6, 6], ["shared-device"]),
        ("mpirun -n 4 visshim run --visible rank --ranks-per-gpu 2", [4, 4, 5, 5], []),
    ],
)
def test_ranks_that_select_0_each_get_their_own_gpu(mpi, launch, physicals, findings):
    result = mpi(f"{launch} -- ./app devices set:0 main=alloc")
    assert (reports(result.stdout), result.findings) == (alone_on(*physicals), findings)


def test_ranks_that_are_bound_in_cpu_order_get_near_gpus(mpi):
    where = "mpirun -n 2 -map-by hwthread -bind-to hwthread"
    script = "echo $OMPI_COMM_WORLD_LOCAL_RANK$MPI_LOCALRANKID $(taskset -cp $$ | cut -d: -f2)"
    first, second = mpi(f"{where} sh -c '{script}' | sort | cut -d' ' -f2").stdout.split()
    if [int(first), int(second)] != sorted({int(first), int(second)}):
        pytest.skip("the launcher's first two CPUs are not in the kernel's order")
    launch = f"{where} visshim run --visible closest"
    near = [None] * 4 + [second, second, first, first]
    result = mpi(f"{mount_script(near)}\n{launch} -- visshim list --brief | sort")
    assert result.stdout.splitlines() == [
        f"node rank 000: cpus {first}; physical 6 (0000:16:00.0, near)",
        f"node rank 001: cpus {second}; physical 4 (0000:14:00.0, near)",
    ]
    assert result.findings == []
