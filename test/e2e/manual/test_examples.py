"""The examples of the README and of docs/troubleshooting.md, run as they are written.

test/e2e/launchers also runs the README's cluster and container under real Slurm and podman.
"""

import re
import tarfile

import pytest

from e2e.cli.doctoring import variables
from e2e.cli.shared_server import shared_server
from e2e.cli.watching import hip_job
from e2e.launchers.recipes import furnish, recipe, write_program
from fakes import cuda
from support.harness import BUILD, HIP_JOB, ROOT, SANITIZED, Hip, run

HIP = Hip.from_debian()
NVIDIA = cuda.environment() | {"VISSHIM_VENDOR": "nvidia"}


@pytest.fixture
def shell(tmp_path):
    """Runs a script on 8 simulated GPUs, where ./app does the `steps` of hip-job."""
    path = furnish(tmp_path)

    def run_script(script, env=None, steps="devices"):
        write_program(tmp_path / "app", f"#!/bin/sh\nexec {HIP_JOB} {steps}\n")
        return HIP.run(["sh", "-c", script], path | (env or {}), cwd=tmp_path)

    return run_script


def example(name):
    return recipe(name, "/opt/visshim")


def session(name):
    """The last command of a block with prompts, and the output that follows it."""
    return example(name).rpartition("$ ")[2].split("\n", 1)


def assert_shows(printed, shown):
    """In `shown`, a line of three dots stands for any lines."""
    pattern = "(?:.*\n)*".join(map(re.escape, shown.split("...\n")))
    assert re.match(pattern, printed), printed


def assert_explained(name, code, result):
    """The command gave the finding `code`, and the section of example `name` lists it."""
    sections = (ROOT / "docs/troubleshooting.md").read_text().split("\n## ")
    (section,) = [text for text in sections if f"<!-- tested: {name} -->" in text]
    assert f"`{code}`" in section
    assert re.search(rf" {code}(:|$)", result.stdout + result.stderr, re.MULTILINE)


def test_the_unpacked_tarball_preloads_its_own_shim(tmp_path):
    """test/release tries the real tarball."""
    furnish(tmp_path / "tree")
    with tarfile.open(tmp_path / "visshim-1.0-linux.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add(tmp_path / "tree", "visshim")
    script = example("unpack") + "visshim run printenv LD_PRELOAD"
    result = run(["bash", "-ec", script], {"HOME": tmp_path}, preload=["libm.so.6"], cwd=tmp_path)
    assert result.stdout.endswith(f"{tmp_path}/visshim/lib/libvisshim.so\n")


@pytest.mark.skipif(SANITIZED, reason="the example preloads no sanitizer runtime")
def test_the_simulator_lets_a_reader_try_the_command(tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    result = run(["bash", "-ec", example("simulator")], cwd=tmp_path)
    assert (result.stdout, result.stderr) == (session("numbers")[1], "")


def test_a_job_on_a_shared_server_gets_the_free_gpus_and_ps_shows_the_others():
    with shared_server() as server:
        write_program(server.folder / "app", "#!/bin/sh\nexec hip-job count\n")
        held = server.hold("--gpus 6", user=1).held
        script = example("readme-server")
        assert server.run("sh", "-c", script).values == {"count": "2"}
        own = server.run("sh", "-c", script.replace("./app", "hip-job devices")).values["devices"]
        assert sorted([*held, *map(int, own.split(","))]) == [*range(8)]
        assert server.take("--gpus 3").status == 122
        assert server.run("sh", "-c", example("status-122")).stdout.count(" held ") == 6


def test_each_rank_of_the_cluster_example_gets_one_gpu_of_the_job(shell):
    command = re.sub(r"^srun (--\S+ )*", "", example("readme-cluster"))
    job = variables("ROCR=2,3 & CUDA=2,3")
    ranks = [shell(command, job | {"LOCAL_RANK": rank}).values["devices"] for rank in (0, 1)]
    assert sorted(ranks) == ["2", "3"]


@pytest.mark.parametrize(("gpus", "status", "values"), [(2, 0, {"devices": "0,1"}), (1, 122, {})])
def test_the_container_s_command_starts_only_with_its_gpus(shell, gpus, status, values):
    command = example("readme-container").partition("/opt/visshim/bin/")[2]
    result = shell(command, {"SIM_GPUS": gpus})
    assert (result.status, result.values) == (status, values)


@pytest.mark.parametrize("name", ["readme-doctor", "numbers", "file"])
def test_a_command_prints_what_the_page_shows(shell, tmp_path, name):
    for file, text in re.findall(r"\$ cat (\S+)\n([^$]*)", example(name)):
        (tmp_path / file).write_text(text)
    command, shown = session(name)
    assert_shows(shell(command).stdout, shown)


@pytest.mark.parametrize(
    ("name", "env", "steps", "code"),
    [
        ("invalid-ordinal", variables("CUDA=4,6"), "set:4", "bad-ordinal"),
        ("invalid-ordinal", variables("CUDA=0-3"), "set:1", "mask-spelling"),
        ("invalid-ordinal", NVIDIA | {"CUDA_DEVICE_ORDER": "PCI"}, "pid", "order-invalid"),
        ("no-gpus", variables("CUDA=5 & SIM_GPUS=1"), "", "mask-out-of-range"),
        ("no-gpus", NVIDIA | variables("CUDA=1,1"), "", "mask-duplicate"),
        ("no-gpus", variables("ROCR=2,3 & CUDA=2,3"), "", "double-mask"),
        ("no-gpus", variables("SIM_DRIVER=absent & VISSHIM_VENDOR=amd"), "", "no-device"),
        ("status-123", {}, "", "outside-allocation"),
    ],
)
def test_the_commands_for_a_symptom_name_its_cause(shell, name, env, steps, code):
    assert_explained(name, code, shell(example(name), env, steps))


def test_list_says_when_nvidia_smi_has_other_numbers(shell):
    result = shell(session("numbers")[0], NVIDIA | {"FAKE_FASTEST": "7"})
    assert_explained("numbers", "device-order", result)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("CUDA_VISIBLE_DEVICES=3\n./app\n", "not-exported"),
        ("export CUDA_VISIBLE_DEVICES=3\nsudo ./app\n", "mask-lost"),
        ("export CUDA_VISIBLE_DEVICE=3\n./app\n", "wrong-variable"),
    ],
)
def test_doctor_finds_in_a_script_why_a_job_is_on_gpu_0(shell, tmp_path, script, code):
    (tmp_path / "job.sh").write_text(f"#!/bin/sh\n{script}")
    assert_explained("gpu-0", code, shell(example("gpu-0").splitlines()[1]))


@pytest.mark.parametrize(
    ("env", "steps", "code"),
    [
        ("", "count setenv:CUDA_VISIBLE_DEVICES=3 count alloc", "late-mask"),
        ("CUDA=4", "setenv:CUDA_VISIBLE_DEVICES=0 count alloc", "mask-widened"),
        ("", "get set:1 worker", "unbound-thread"),
        ("LOCAL_RANK=1", "set:1 alloc guard:0 [ alloc ]", "stray-context"),
    ],
)
def test_doctor_finds_in_a_process_why_it_is_on_gpu_0(shell, env, steps, code):
    with hip_job(HIP, steps, variables(env)) as job:
        result = shell(example("gpu-0").splitlines()[0].replace("4242", str(job.pid)))
    assert_explained("gpu-0", code, result)


def test_ps_shows_the_machine_s_number_of_a_job_s_device_0(shell):
    command, shown = session("ps")
    with hip_job(HIP, "alloc", variables("CUDA=4,6")) as job:
        heading, *rows = map(str.split, shell(command).stdout.splitlines())
    (row,) = [row for row in rows if row[:1] == [str(job.pid)]]
    shown_heading, shown_row = map(str.split, shown.splitlines())
    # The first four columns name the process.
    assert (heading, row[4:]) == (shown_heading, shown_row[4:])


@pytest.mark.parametrize(("mask", "values"), [("3", {"devices": "3"}), ("-1", {})])
def test_expect_keeps_a_job_from_starting_on_the_cpu(shell, mask, values):
    result = shell(example("on-cpu"), {"HIP_VISIBLE_DEVICES": mask})
    assert (result.values, "expected 1 device" in result.stderr) == (values, not values)


def test_relative_cures_the_refusal_that_the_page_shows(shell):
    script = example("status-123").replace("visshim doctor", "./app")
    assert shell(script).status == 123
    assert shell(script.replace("run", "run --relative")).values == {"devices": "1"}
