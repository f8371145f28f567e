"""`visshim run --isolate`, and what doctor says of nodes, on machines whose nodes are real."""

import re
import shlex
import signal

import pytest

from e2e.cli.doctoring import Report, machine, variables
from e2e.cli.private_dev import USER, amd, intel, nvidia
from fakes import cuda
from support.harness import BUILD, VISSHIM, assert_stopped, run

ISOLATE = f"{VISSHIM} run --isolate"
DOCTOR = f"{VISSHIM} doctor --json"
HSA_CLIENT = BUILD / "test/e2e/clients/hsa-client"
slow = pytest.mark.slow


def inside(flags, *commands):
    return f"{ISOLATE} {flags} -- sh -c {shlex.quote('; '.join(commands))}"


def devices(result):
    """What each job saw, in turn."""
    return re.findall(r"^devices=(.*)$", result.stdout, re.MULTILINE)


def masks(result):
    return {
        name.partition("_")[0]: value
        for name, value in result.values.items()
        if re.fullmatch(r"[A-Z]+_VISIBLE_DEVICES|ZE_AFFINITY_MASK|GPU_DEVICE_ORDINAL", name)
    }


def test_hip_and_hsa_see_only_the_jobs_devices_with_no_environment(hip):
    box = amd(hip)
    bare = [box.bare(), box.bare(f"{HSA_CLIENT} hsa")]
    control = f"{VISSHIM} run --visible 3,1 -- {bare[0]}"
    result = box.run(f"{control}; " + inside("--visible 3,1", box.job, *bare, "env"))
    assert devices(result) == ["0,1,2,3", "3,1", "1,3"]
    assert result.values["hsa"] == "3"  # The processor is an agent too.
    assert (masks(result), result.stderr) == ({"HIP": "1,0"}, "")
    assert result.values["VISSHIM_ALLOCATION"].endswith("/job/HIP_VISIBLE_DEVICES:1,0")
    assert result.values["VISSHIM_WRITTEN"] == "1/HIP_VISIBLE_DEVICES:launched:1,0::amd"


def test_level_zero_sees_only_the_jobs_devices_with_no_environment():
    box = intel()
    result = box.run(f"{box.bare()}; " + inside("--visible 1,3", box.job, box.bare(), "env"))
    assert devices(result) == ["0,1,2,3", "1,3", "1,3"]
    assert (masks(result), result.stderr) == ({"ZE": "0,1"}, "")


@pytest.mark.parametrize(
    ("text", "renumbered", "seen", "bare"),
    [
        ("CUDA=3,0", "1,0", "3,0", "0,3"),
        (f"CUDA={cuda.uuid(2)}", "0", "2", "2"),
        ("CUDA=0,1 & FAKE_FASTEST=2", "0,1", "2,0", "0,2"),
        ("CUDA=-1", "-1", "error 100", "error 100"),
    ],
)
def test_the_stand_in_for_cuda_sees_only_the_jobs_devices(text, renumbered, seen, bare):
    box = nvidia()
    result = box.run(inside("", box.job, box.bare(), "env"), variables(text))
    assert (devices(result), masks(result)) == ([seen, bare], {"CUDA": renumbered})


@slow
@pytest.mark.parametrize(
    ("text", "renumbered", "seen"),
    [
        ("HIP=3,1", {"HIP": "1,0"}, "3,1"),
        ("ROCR=3,1", {"ROCR": "1,0"}, "3,1"),
        ("ROCR=1,2,3 & HIP=2,0", {"ROCR": "1,0", "HIP": "0,1"}, "3,1"),
        (
            "ROCR=2,3 & CUDA=2,3 & GPU_DEVICE_ORDINAL=2,3",
            {"ROCR": "0,1", "CUDA": "0,1", "GPU": "0,1"},
            "2,3",
        ),
        ("HIP=[2, 3]", {"HIP": "0,1"}, "2,3"),
        ("HIP=2,3 & VISSHIM_RENUMBER=always", {"HIP": "0,1"}, "2,3"),
        ("HIP=0,2 & SIM_REFUSED=1", {"HIP": "0,1"}, "0,3"),
    ],
)
def test_amds_variables_stay_the_same_ones_and_count_from_zero(text, renumbered, seen):
    box = amd()
    result = box.run(inside("", box.job, "env"), variables(text))
    assert (devices(result), masks(result)) == ([seen], renumbered)


@slow
def test_a_tile_keeps_its_card():
    box = intel(tiled=True)
    env = {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE", "ZE_AFFINITY_MASK": "2.1"}
    result = box.run(inside("", box.job, box.bare(), "env"), env)
    assert (devices(result), masks(result)) == (["2", "2"], {"ZE": "0.1"})


@slow
def test_a_launcher_inside_narrows_in_the_new_numbers():
    box = amd()
    result = box.run(inside("--visible 3,1", f"CUDA_VISIBLE_DEVICES=0 {box.job}", box.job))
    assert (devices(result), result.stderr) == (["1", "3,1"], "")


def test_an_outer_allocation_shrinks_and_isolation_nests():
    box = nvidia()
    nested = inside("--visible 0", box.bare(), "env")
    result = box.run(f"{VISSHIM} run --visible 1-3 -- " + inside("--visible 3,2", nested))
    assert (devices(result), result.stderr) == (["2"], "")
    assert result.values["VISSHIM_ALLOCATION"].endswith("/job/CUDA_VISIBLE_DEVICES:0")


def test_a_fault_of_the_old_mask_is_still_reported():
    box = nvidia()
    result = box.run(inside("", box.job), variables("CUDA=2,7"))
    assert (devices(result), result.findings) == (["2"], ["mask-out-of-range"])


def test_cards_and_links_go_with_their_devices_and_other_vendors_nodes_stay():
    result = amd().run("umask 77; " + inside("--visible 2", "find /dev/dri -printf '%P %m\n'"))
    assert sorted(line.split()[0] for line in result.stdout.splitlines()[1:]) == [
        "by-path",
        "by-path/pci-0000:12:00.0-card",
        "by-path/pci-0000:12:00.0-render",
        "card3",
        "renderD130",
        "renderD137",
    ]
    assert "by-path 755" in result.stdout


@pytest.mark.parametrize("as_root", [False, True])
@pytest.mark.parametrize("make", [nvidia, pytest.param(amd, marks=slow)])
def test_no_mount_leaves_the_namespace(make, as_root):
    box = make()
    # The outer shell is read from within, while the namespace lives.
    count = "grep -c . /proc/$outer/mountinfo"
    script = f"export outer=$$; {count}; " + inside(
        "--visible 1", count, count.replace("$outer", "self")
    )
    result = box.run(f"{script}; {box.job}", as_root=as_root)
    before, meanwhile, within = map(int, result.stdout.splitlines()[:3])
    assert before == meanwhile < within
    assert devices(result) == ["0,1,2,3"]


def test_the_pid_the_user_the_descriptors_and_the_status_are_the_commands_own():
    facts = [
        "echo $$",
        "id -u",
        "id -g",
        "ls /proc/self/fd",
        "grep -E 'CapEff|SigBlk|SigIgn' /proc/self/status",
    ]
    result = nvidia().run(
        "; ".join([*facts, "echo", "exec " + inside("--visible 1", *facts, "exit 7")])
    )
    outside, within = result.stdout.strip().split("\n\n")
    assert (result.status, within) == (7, outside)
    assert f"\n{USER}\n{USER}\n" in within
    assert re.search(r"CapEff:\s0+$", within)


def test_a_signal_ends_the_command_itself():
    assert nvidia().run("exec " + inside("--visible 1", "kill $$")).status == -signal.SIGTERM


NO_NAMESPACES = "echo 1 >/proc/sys/user/max_user_namespaces"


def sysctl(name, value):
    """Denies namespaces, in a /proc/sys that shows only this one cause."""
    folders = "mount -t tmpfs none /proc/sys; mkdir /proc/sys/user /proc/sys/kernel"
    return f"{NO_NAMESPACES}; {folders}; echo {value} >/proc/sys/{name}"


def test_a_job_that_has_every_device_needs_no_namespace():
    box = nvidia()
    result = box.run(inside("--visible 3,2,1,0", box.job), before=NO_NAMESPACES)
    assert (result.status, devices(result)) == (0, ["3,2,1,0"])


OTHER_NODES = "for n in 0 1 2 3; do node /sys/bus/n$n; done"
SWAPPED_CARDS = "cd /proc/driver/nvidia/gpus; mv *11* x; mv *12* 0000:11:00.0; mv x 0000:12:00.0"


@pytest.mark.parametrize(
    ("flags", "text", "before", "words"),
    [
        ("", "", NO_NAMESPACES, "may not make a mount namespace"),
        ("", "", sysctl("user/max_user_namespaces", 0), "user.max_user_namespaces is 0"),
        ("", "", sysctl("kernel/unprivileged_userns_clone", 0), "unprivileged_userns_clone is 0"),
        ("", "", sysctl("kernel/apparmor_restrict_unprivileged_userns", 1), "AppArmor"),
        ("", "FAKE_NODES=/sys/bus/n", OTHER_NODES, "still shows"),
        ("", "", SWAPPED_CARDS, "still shows 0000:12:00.0"),
        ("", "", "rm -r /proc/driver/nvidia", "names no node for device 0"),
        ("", "FAKE_SLICED=1", "", "MIG"),
        ("", "CUDA_MPS_PIPE_DIRECTORY=/tmp", "", "MPS"),
        ("--device rank", "", "", "isolate the whole job"),
        ("", "VISSHIM_DEVICE=rank & LOCAL_RANK=0", "", "isolate the whole job"),
    ],
)
def test_nothing_runs_unless_exactly_the_jobs_devices_remain(flags, text, before, words):
    result = nvidia().run(inside(f"--visible 1 {flags}", "echo ran"), variables(text), before)
    assert_stopped(result, 125, words)


def test_after_the_launcher_each_rank_is_isolated_on_its_own_device():
    box = nvidia()
    rank = inside("--visible rank", box.bare())
    result = box.run(f"for rank in 0 1; do LOCAL_RANK=$rank {rank}; done", variables("CUDA=3,1"))
    assert (devices(result), result.stderr) == (["3", "1"], "")


def test_a_broken_runtime_has_its_own_status():
    result = nvidia().run(inside("--visible 1", "echo ran"), {"FAKE_FAULT": "crash"})
    assert_stopped(result, 121, "runtime-crashed")


def test_a_vendor_whose_nodes_are_not_known_is_refused():
    result = run([*ISOLATE.split(), "--visible", "1", "echo", "ran"], machine("ascend"))
    assert_stopped(result, 125, "it works for nvidia, amd, intel")


def nodes_line(report):
    return next(layer["text"] for layer in report["layers"] if layer["layer"] == "nodes")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (
            nvidia,
            "1 of 4 /dev/nvidia[0-9]* can be opened; /dev/null replaces nvidia0 nvidia1 nvidia3",
        ),
        pytest.param(amd, "this process lacks renderD128 renderD130 renderD131", marks=slow),
        pytest.param(intel, "this process lacks renderD131 renderD129 renderD128", marks=slow),
    ],
)
def test_doctor_names_the_hidden_nodes_and_finds_no_fault(make, words):
    report = Report(make().run(f"{ISOLATE} --visible 1 -- {DOCTOR}"))
    assert nodes_line(report).endswith(f"{words}; the runtime numbers the rest from 0")
    assert (report.devices, report.codes) == ([0], [])


def deny(node):
    return f": >/sys/bus/denied; chmod 0 /sys/bus/denied; mount --bind /sys/bus/denied {node}"


@pytest.mark.parametrize(
    ("make", "before", "count", "words"),
    [
        (amd, deny("dri/renderD129"), 0, "no device at all"),
        (amd, "mount --bind null dri/renderD129", 0, "/dev/null"),
        pytest.param(intel, deny("dri/renderD129"), 3, "its device is missing", marks=slow),
        (nvidia, deny("nvidia1"), 3, "its device is missing"),
    ],
    ids=["amd-denied", "amd-replaced", "intel-denied", "nvidia-denied"],
)
def test_doctor_says_what_the_runtime_does_about_a_bad_node(make, before, count, words):
    report = Report(make().run(DOCTOR, before=before))
    assert len(report.devices) == count
    assert words in report.finding("node-denied")["message"]


@slow
def test_another_vendors_node_that_is_denied_is_no_fault():
    report = Report(amd().run(DOCTOR, before=deny("dri/renderD137")))
    assert (report.devices, report.codes) == ([0, 1, 2, 3], [])


# Allows writing to the files in its first argument alone, and starts the rest.
LANDLOCK = """
import ctypes, os, struct, sys
libc, write, no_new_privileges = ctypes.CDLL(None), 1 << 1, 38
create, add_rule, restrict = 444, 445, 446
rules = libc.syscall(create, struct.pack("Q", write), 8, 0)
for path in sys.argv[1].split():
    libc.syscall(add_rule, rules, 1, struct.pack("=Qi", write, os.open(path, os.O_PATH)), 0)
libc.prctl(no_new_privileges, 1, 0, 0, 0)
if libc.syscall(restrict, rules, 0):
    sys.exit(77)
os.execv(sys.argv[2], sys.argv[2:])
"""


@slow
def test_doctor_sees_a_node_that_only_a_sandbox_denies():
    own_file = ": >/sys/bus/file; mount --bind /sys/bus/file nvidia1"
    sandbox = f"/usr/bin/python3 -ISc {shlex.quote(LANDLOCK)} '/dev/null /dev/zero'"
    result = nvidia().run(f"{sandbox} {DOCTOR}", before=own_file)
    if result.status == 77:
        pytest.skip("this kernel has no Landlock")
    finding = Report(result).finding("node-denied")
    assert finding["message"].startswith("/dev/nvidia1 cannot be opened")
    assert "sandbox" in finding["fix"]
