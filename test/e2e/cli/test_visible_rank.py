"""--visible rank, --visible closest, --ranks-per-gpu and list --brief."""

import json
import socket
import subprocess

import pytest

from e2e.launchers.jobs import ALIASES, job_for, on_enflame, seen, visshim_run
from e2e.launchers.private import after_mounting
from e2e.launchers.topology import LUMI, mount_script, two_cpus
from fakes import cuda
from fakes.standins import STANDINS
from support.harness import VISSHIM, assert_stopped, environment, run
from support.level_zero import ZE_JOB, LevelZero
from support.masks import pairs

TOPS = "TOPS_VISIBLE_DEVICES"
BRIEF = [VISSHIM, "list", "--brief"]


def on_tops(options, variables, steps="count set:0 first=alloc"):
    command = [*visshim_run(*options.split()), *STANDINS["enflame"].command(steps)]
    return run(command, on_enflame() | pairs(variables))


def on_node(near, script, variables=""):
    """Runs `script` with NVIDIA's stand-ins, where GPU n is near the CPUs `near[n]`."""
    script = f"PATH={VISSHIM.parent}:$PATH\n{script}"
    env = cuda.environment(devices=len(near)) | {"VISSHIM_VENDOR": "nvidia"} | pairs(variables)
    return run([*after_mounting(mount_script(near)), "sh", "-ec", script], env)


@pytest.mark.parametrize("vendor", ALIASES)
@pytest.mark.parametrize("how", ["rank", "closest"])
def test_a_program_that_selects_0_gets_its_rank_s_device(vendor, how):
    job = job_for(vendor)
    variables = {ALIASES[vendor][0]: "4,5,6,7", "LOCAL_RANK": "2"}
    if how == "rank":
        assert seen(job.run(job.command(), variables)) == (4, 4)
    result = job.run([*visshim_run("--visible", how), *job.command()], variables)
    assert (seen(result), result.stderr) == ((1, 6), "")


@pytest.mark.parametrize("how", ["rank", "closest"])
@pytest.mark.parametrize(
    ("mask", "expected"), [(None, "2"), ("0,1,3", "3"), ("0.0,0.1,2.0,2.1", "2.0")]
)
def test_on_intel_a_tile_counts_as_a_device(how, mask, expected):
    variables = {"VISSHIM_VENDOR": "intel", "ZE_AFFINITY_MASK": mask, "PALS_LOCAL_RANKID": "2"}
    command = [*visshim_run("--visible", how), "sh", "-c", f"echo own=$ZE_AFFINITY_MASK; {ZE_JOB}"]
    result = LevelZero(tiled=True).run(command, variables)
    assert (result.status, result.values["own"], result.stderr) == (0, expected, "")


@pytest.mark.parametrize(
    ("options", "variables", "device", "findings"),
    [
        ("", "LOCAL_RANK=5", 5, []),
        ("", f"LOCAL_RANK=0 {TOPS}=6,4", 6, []),
        ("", f"LOCAL_RANK=1 {TOPS}=4-6", 5, ["mask-spelling"]),
        ("", f"LOCAL_RANK=3 {TOPS}=6,4", 4, ["shared-device"]),
        ("--ranks-per-gpu 2", f"LOCAL_RANK=1 {TOPS}=6,4", 6, []),
        ("--ranks-per-gpu 2", f"LOCAL_RANK=3 {TOPS}=6,4", 4, []),
        ("--ranks-per-gpu 2", f"LOCAL_RANK=4 {TOPS}=6,4", 6, ["shared-device"]),
        ("", f"SLURM_LOCALID=3 {TOPS}=6 SLURM_GPUS_ON_NODE=4", 6, []),
        ("", f"SLURM_LOCALID=3 {TOPS}=6 SLURM_GPUS_ON_NODE=1", 6, ["shared-device"]),
        ("", f"SLURM_LOCALID=2 {TOPS}=4,5 SLURMD_TRES_BIND=gres/gpu:per_task:2", 4, []),
        ("--device rank", f"LOCAL_RANK=1 {TOPS}=6,4", 4, []),
        ("--expect 1", "LOCAL_RANK=1", 1, []),
    ],
)
@pytest.mark.parametrize("how", ["rank", "closest"])
def test_which_device_a_rank_gets(how, options, variables, device, findings):
    result = on_tops(f"--visible {how} {options}", variables)
    assert (result.values["count"], result.values["first"]) == ("1", str(device))
    assert result.findings == findings


@pytest.mark.parametrize(
    ("for_the_launcher", "for_the_rank", "findings"),
    [("6", "", ["shared-device"]), ("4,6", f"{TOPS}=6", []), (None, f"{TOPS}=6", [])],
)
def test_one_device_is_shared_if_the_launcher_had_it_too(for_the_launcher, for_the_rank, findings):
    launcher = f"LOCAL_RANK=1 {for_the_rank} {VISSHIM} run --visible rank -- printenv {TOPS}; exit"
    result = run(["sh", "-c", launcher], on_enflame() | {TOPS: for_the_launcher})
    assert (result.stdout, result.findings) == ("6\n", findings)


def test_the_fix_for_too_many_ranks_allows_them_all():
    variables = f"{TOPS}=6,4 LOCAL_WORLD_SIZE=5 LOCAL_RANK="
    assert "--ranks-per-gpu 3" in on_tops("--visible rank", variables + "2").stderr
    assert on_tops("--visible rank --ranks-per-gpu 3", variables + "4").stderr == ""


def test_ranks_may_share_their_default_device():
    result = on_tops("--device rank --ranks-per-gpu 3", f"LOCAL_RANK=5 {TOPS}=6,4", "count alloc")
    assert (result.values, result.stderr) == ({"count": "2", "alloc": "4"}, "")


@pytest.mark.parametrize("outer", [None, "--visible 4-7", "--visible 4-7 --relative"])
@pytest.mark.parametrize(("later", "status"), [("", 0), ("5", 0), ("0", 0), ("7", 123)])
def test_the_rank_s_device_is_its_allocation(outer, later, status):
    change = f"setenv:{TOPS}={later}" if later else f"unsetenv:{TOPS}"
    command = [
        *(visshim_run(*outer.split()) if outer else []),
        *visshim_run("--visible", "rank") * 2,
        *STANDINS["enflame"].command(f"{change} count alloc"),
    ]
    result = run(command, on_enflame() | {TOPS: "4,5,6,7", "LOCAL_RANK": "1"})
    assert result.status == status
    assert result.values == ({} if status else {"count": "1", "alloc": "5"})


def test_env_prints_the_rank_s_device_with_no_runtime():
    variables = {"CUDA_VISIBLE_DEVICES": f"{cuda.uuid(2)},{cuda.uuid(5)}", "LOCAL_RANK": "1"}
    command = [VISSHIM, "env", "--vendor=nvidia", "--visible=rank", "--format=json"]
    assert json.loads(run(command, variables).stdout)["CUDA_VISIBLE_DEVICES"] == cuda.uuid(5)


@pytest.mark.parametrize(
    ("options", "variables", "status", "advice"),
    [
        ("--visible rank", "", 125, "put the launcher first"),
        ("--visible closest", "LOCAL_RANK=two", 125, 'LOCAL_RANK="two"'),
        ("--visible rank", "SLURM_LOCALID=0 ENVIRONMENT=BATCH SLURM_NTASKS=4", 125, "batch script"),
        ("--visible rank", f"LOCAL_RANK=0 {TOPS}=-1", 122, "no device"),
        ("--visible rank --mode strict", f"LOCAL_RANK=0 {TOPS}=1,1", 123, "mask-duplicate"),
        ("--visible rank --ranks-per-gpu 0", "LOCAL_RANK=0", 125, "above 0"),
        ("--visible closets", "LOCAL_RANK=0", 125, "did you mean closest?"),
        ("--ranks-per-gpu 2", "LOCAL_RANK=0", 125, "needs --visible rank"),
    ],
)
def test_what_stops_a_rank(options, variables, status, advice):
    result = on_tops(options, variables)
    assert_stopped(result, status, advice)


def slurm_binds(*cpus):
    masks = ",".join(hex(1 << cpu) for cpu in cpus)
    return f"SLURM_CPU_BIND_TYPE=mask_cpu: SLURM_CPU_BIND_LIST={masks}"


@pytest.mark.parametrize(
    ("rank", "options", "variables", "expected"),
    [
        ("SLURM_LOCALID", "", slurm_binds(*range(1, 64, 8)), "4 5 2 3 6 7 0 1"),
        ("SLURM_LOCALID", "", slurm_binds(1, 17, 33, 49, 2, 18, 34, 50), "4 2 6 0 5 3 7 1"),
        ("SLURM_LOCALID", "--ranks-per-gpu 2", slurm_binds(49, 50, 1, 2), "0 0 4 4"),
        ("SLURM_LOCALID", "", slurm_binds(1, 49) + " CUDA_VISIBLE_DEVICES=1,5,7", "5 1"),
        # The list is that of the step that started mpirun's daemon.
        ("MPI_LOCALRANKID", "", slurm_binds(49), "4 5 2 3 6 7 0 1"),
        ("MPI_LOCALRANKID", "", "MPI_LOCALNRANKS=4", "4 2 6 0"),
        ("MPI_LOCALRANKID", "--ranks-per-gpu 2", "MPI_LOCALNRANKS=3", "4 4 6"),
    ],
)
def test_on_a_lumi_node(rank, options, variables, expected):
    script = f"""
        for rank in $(seq 0 {len(expected.split()) - 1}); do
            {rank}=$rank visshim run --visible closest {options} -- printenv CUDA_VISIBLE_DEVICES
        done
    """
    assert on_node(LUMI, script, variables).stdout.split() == expected.split()


def test_a_rank_that_is_bound_far_from_its_device_is_offered_its_launcher_s_option():
    first, second = two_cpus()

    def rank_0(cpus, near):
        script = f"taskset -c {cpus} visshim run --visible closest -- true"
        return on_node(near, script, "OMPI_COMM_WORLD_LOCAL_RANK=0")

    far = rank_0(second, [second, first])
    assert (far.status, far.findings) == (0, ["far-device"])
    assert "mpirun --map-by" in far.stderr
    assert rank_0(first, [second, first]).stderr == ""
    assert rank_0(f"{first},{second}", [second, first]).stderr == ""
    assert rank_0(second, [None, None]).stderr == ""


def test_brief_says_in_one_line_where_each_device_is():
    first, second = two_cpus()
    script = f"""
        LOCAL_RANK=1 taskset -c {first} visshim run --device rank -- visshim list --brief
        CUDA_VISIBLE_DEVICES=0 taskset -c {first},{second} visshim list --brief
        CUDA_VISIBLE_DEVICES=-1 taskset -c {first} visshim list --brief
    """
    host, both = socket.gethostname(), f"{first}{'-' if second == first + 1 else ','}{second}"
    assert on_node([first, second, None], script).stdout.splitlines() == [
        f"{host} rank 001: cpus {first}; physical 0 (0000:10:00.0, near); "
        "physical 1 (0000:11:00.0, far, default); physical 2 (0000:12:00.0, distance unknown)",
        f"{host} rank -: cpus {both}; physical 0 (0000:10:00.0, partly near)",
        f"{host} rank -: cpus {first}; no device",
    ]


def test_brief_writes_once_however_many_devices_there_are():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs:
        env = environment(cuda.environment(devices=16) | {"VISSHIM_VENDOR": "nvidia"})
        subprocess.run(BRIEF, env=env, stdout=theirs, check=True)
        message = ours.recv(1 << 16).decode()
    assert (message.count("; physical "), message[-1]) == (16, "\n")
