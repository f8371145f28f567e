"""What `run --gpus` and `ps --devices` learn from each driver. NVML is the project's stand-in."""

import json
import os

import pytest

from e2e.cli import kernel_files as kernel
from e2e.cli import private_dev
from e2e.cli.kernel_files import MIB, kfd_process, process
from fakes import cuda
from fakes.standins import INTERFACES
from support.cuda_job import STATIC
from support.harness import HIP_JOB, VISSHIM, run
from support.level_zero import ZE_JOB

SURVEY = ["ps", "--devices", "--json"]


@pytest.fixture
def locks(tmp_path):
    return {"VISSHIM_LOCK_DIR": tmp_path}


def column(result, key):
    return [device[key] for device in json.loads(result.stdout)["devices"]]


def on_nvidia(words, env, **switches):
    env = {"VISSHIM_VENDOR": "nvidia"} | env
    return cuda.run_on_cuda([VISSHIM, *words], env, devices=3, **switches)


def test_a_device_on_which_nvml_shows_a_process_is_busy(locks):
    env = locks | {"FAKE_NVML_PROCESSES": f"0:{os.getpid()},0:{os.getpid()},2:{2**22}"}
    # A runtime that was started would hang.
    survey = on_nvidia(SURVEY, env, fault="hang")
    assert column(survey, "state") == ["busy", "free", "busy"]
    assert column(survey, "name") == [cuda.name(physical) for physical in range(3)]
    assert column(survey, "memory_used") == [0, MIB, 2 * MIB]
    assert column(survey, "memory_total") == [80 * 1024 * MIB] * 3
    if os.readlink("/proc/self/ns/pid") == "pid:[4026531836]":
        assert "pytest" in column(survey, "holders")[0][1]["command"]

    result = on_nvidia(["run", "--gpus=1", "printenv", "CUDA_VISIBLE_DEVICES"], env, fault="hang")
    assert (result.stdout, result.stderr) == ("1\n", "")
    assert on_nvidia(["run", "--gpus=2", "true"], env, fault="hang").status == 122


@pytest.mark.parametrize(
    ("mask", "device"), [(None, "1"), ("0", "2"), (f"{cuda.uuid(0)},{cuda.uuid(2)}", "2")]
)
def test_it_takes_the_right_card_where_cuda_puts_the_fastest_first(locks, mask, device):
    env = locks | {"FAKE_NVML_PROCESSES": "0:1", "CUDA_VISIBLE_DEVICES": mask}
    result = on_nvidia(["run", "--gpus=1", STATIC, "devices"], env, fastest=2)
    assert (result.values, result.stderr) == ({"devices": device}, "")


@pytest.mark.parametrize("fault", ["absent", "old", "no-driver", "not-supported"])
def test_where_nvml_cannot_say_no_device_is_called_free(tmp_path, locks, fault):
    library = tmp_path / "libnvidia-ml.so.1"
    if fault == "old":
        library.symlink_to(cuda.DIRECTORY / "libold-nvidia-ml.so")
    elif fault == "absent":
        # It cannot be loaded, and it hides any real one.
        library.write_text("")
    env = locks | cuda.environment(devices=3) | {"FAKE_NVML_FAULT": fault}
    env["LD_LIBRARY_PATH"] = f"{tmp_path}:{cuda.DIRECTORY}"
    survey = kernel.visshim_on(tmp_path, kernel.nvidia(), SURVEY, env)
    assert column(survey, "state") == ["unknown"] * 3
    assert "only holds are known" in json.loads(survey.stdout)["notes"][0]
    result = kernel.visshim_on(tmp_path, kernel.nvidia(), ["run", "--gpus=3", "true"], env)
    assert result.status == 0 and "only holds are known" in result.stderr


def test_a_machine_with_mig_is_refused(locks):
    result = on_nvidia(["run", "--gpus=1", "true"], locks, sliced=1)
    assert result.status == 125 and "MIG" in result.stderr


def test_on_amd_a_device_is_busy_where_amdkfd_shows_work(tmp_path, locks):
    files = kernel.amd() | kfd_process(101, [512 * MIB, 2 * MIB, 2 * MIB])
    files |= kfd_process(102, [0, 0, 0], queues=[2])
    words = ["run", "--gpus=1", "printenv", "HIP_VISIBLE_DEVICES"]
    result = kernel.visshim_on(tmp_path, files, words, locks)
    assert (result.stdout, result.stderr) == ("1\n", "")

    files |= process(1) | process(101, uid=4711, cmdline="python\0train.py\0")
    survey = kernel.visshim_on(tmp_path, files, SURVEY, locks)
    assert column(survey, "state") == ["busy", "free", "busy"]
    assert json.loads(survey.stdout)["devices"][0] == {
        "vendor": "amd",
        "physical": 0,
        "pci_address": "0000:10:00.0",
        "name": "AMD Instinct MI210",
        "state": "busy",
        "memory_used": 11 * MIB,
        "memory_total": 65520 * MIB,
        "holders": [{"pid": 101, "user": "4711", "command": "python train.py", "since": None}],
    }


@pytest.mark.parametrize(
    ("version", "states"),
    [("i915 6.1", ["free", "busy", "free"]), ("xe 6.8", ["unknown"] * 3)],
)
def test_on_intel_a_device_is_free_only_if_every_process_is_known(tmp_path, locks, version, states):
    addresses = ["0000:20:00.0", "0000:21:00.0", "0000:00:02.0"]
    files = process(1) | kernel.intel_process(101, version, [0, 5])
    for gpu, address in enumerate(addresses):
        node = f"renderD{128 + gpu}"
        files |= {f"sys/bus/pci/drivers/i915/{address}/drm/{node}": "", f"dev/dri/{node}": ""}
    survey = kernel.visshim_on(tmp_path, files, [*SURVEY, "--vendor=intel"], locks)
    assert (column(survey, "pci_address"), column(survey, "state")) == (addresses, states)


def test_an_intel_card_with_tiles_is_given_whole(tmp_path, locks):
    files = {"sys/bus/pci/devices/0000:20:00.0/tile1": "", "dev/dri/renderD128": ""}
    files["sys/bus/pci/drivers/xe/0000:20:00.0/drm/renderD128"] = ""
    words = ["run", "--vendor=intel", "--gpus=1", "printenv", "ZE_FLAT_DEVICE_HIERARCHY"]
    assert kernel.visshim_on(tmp_path, files, words, locks).stdout == "COMPOSITE\n"
    result = kernel.visshim_on(tmp_path, files, words, locks | {"ZE_AFFINITY_MASK": "1"})
    assert result.status == 125 and "tiles" in result.stderr


def test_on_intel_a_script_that_sets_0_runs_on_its_own_device(locks):
    script = f"{VISSHIM} run --vendor intel --visible 1,2 --gpus 2 env ZE_AFFINITY_MASK=0 {ZE_JOB}"
    assert private_dev.intel().run(script, locks).values["devices"] == "1"


@pytest.mark.slow
def test_a_job_under_isolate_keeps_its_hold_and_may_hand_its_devices_on(locks):
    inner = f"{VISSHIM} run --gpus 1 --visible 1 {HIP_JOB} devices"
    script = f"{VISSHIM} run --isolate --visible 2,3 --gpus 2 {inner}"
    assert private_dev.amd().run(script, locks).values == {"devices": "3"}


def test_another_vendor_s_devices_are_known_by_their_nodes(tmp_path, locks):
    files = {f"dev/davinci{name}": "" for name in ("_manager", "2", "10")}
    script = f"cat $VISSHIM_LOCK_DIR/visshim-*; {VISSHIM} run --gpus=2 true"
    words = ["run", "--visible=1", "--gpus=1", "sh", "-c", script]
    result = kernel.visshim_on(tmp_path, files, words, locks)
    assert json.loads(result.stdout.splitlines()[1])["held"] == ["ascend/davinci10"]
    assert result.status == 122


def test_a_vendor_with_no_nodes_of_its_own_is_listed_by_its_runtime(locks):
    ascend = INTERFACES["ascend"]
    words = [VISSHIM, "run", "--vendor=ascend", "--visible=1,2", "--gpus=2", "env"]
    job = ["ASCEND_RT_VISIBLE_DEVICES=0", *ascend.command("set:0 alloc")]
    assert run([*words, *job], ascend.environment() | locks).values["alloc"] == "1"
