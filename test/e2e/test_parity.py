"""The shim, doctor, list, run, the C API and Python give the same devices and findings."""

import json
import os
import shutil
import socket
from dataclasses import dataclass

import pytest

from e2e.api import evaluate, machine
from e2e.cli.doctoring import DOCTOR, Report, doctor, physical, variables
from e2e.launchers.jobs import ALIASES, masks_of, visshim_run
from fakes import cuda
from fakes.standins import STANDINS, THUNKED
from support.harness import HIP_JOB, VISSHIM, Result, run
from support.level_zero import INTEL_NODES, ZE_JOB, LevelZero

ALL = list(range(8))
REFUSED, BROKEN = "refused", "broken"
TOPS = STANDINS["enflame"]


def allocation(masks):
    return f"VISSHIM_ALLOCATION=1;host={socket.gethostname()};job=;{masks}"


HELD = allocation("HIP_VISIBLE_DEVICES=4,5,6,7")
RELATIVE = "VISSHIM_MASKS=relative"

# The environment, the physical devices, and the findings.
ON_HIP = [
    ("", ALL, ""),
    ("HIP=6,4", [6, 4], ""),
    ("HIP=", [], ""),
    ("HIP=[4, 6]\r", [4, 6], "mask-spelling"),
    ("HIP=all", ALL, "mask-spelling"),
    ("ROCR=4,4,6", [4, 6], "mask-duplicate"),
    ("HIP=1 & CUDA=2,3", [1], "alias-conflict"),
    ("ROCR=2,3 & CUDA=2,3", [2, 3], "double-mask"),
    ("ROCR=3,1,2 & HIP=2,0", [2, 3], ""),
    ("HIP=6,4 & VISSHIM_RENUMBER=always", [6, 4], ""),
    ("HIP=0-3 & VISSHIM_MODE=strict", REFUSED, "mask-spelling"),
    (f"HIP=3,4 & {HELD}", REFUSED, "outside-allocation"),
    (f"HIP=1,0 & {HELD}", [5, 4], "mask-relative"),
    (HELD, [4, 5, 6, 7], "outside-allocation"),
    (f"HIP=2,0 & {HELD} & {RELATIVE}", [6, 4], ""),
    (f"ROCR=1,2 & HIP=1 & {HELD} & {RELATIVE}", [6], ""),
    (f"HIP=4 & {HELD} & {RELATIVE} & VISSHIM_REFUSAL=fail", REFUSED, "outside-allocation"),
]
ZE = "ZE_AFFINITY_MASK"
ON_LEVEL_ZERO = [
    (f"{ZE}=", [0, 1, 2, 3], ""),
    (f"{ZE}=none", [], "mask-spelling"),
    (f"{ZE}=1,,2", [1, 2], "mask-invalid"),
    (f"{ZE}=3,1 & VISSHIM_RENUMBER=always", [1, 3], "order-ignored"),
    (f"{ZE}=9,1", [1], "mask-out-of-range"),
    (f"{ZE}=2,3 & ONEAPI_DEVICE_SELECTOR=level_zero:2,3", [2, 3], "double-mask"),
    (f"{ZE}=1,3 & VISSHIM_DEVICE=rank & LOCAL_RANK=1", [3], ""),
    (f"{ZE}=0 & {allocation(f'{ZE}=1,2')}", REFUSED, "outside-allocation"),
    (f"{ZE}=0 & {allocation(f'{ZE}=2,3')}", [2], "mask-relative"),
    (f"{ZE}=1 & {allocation(f'{ZE}=2,3')} & {RELATIVE}", [3], ""),
]
# The vendor, the environment, the runtime's fault, the physical devices, and the findings.
ON_STANDINS = [
    ("enflame", "TOPS=4,two,6", None, [4], "mask-invalid"),
    ("enflame", "TOPS=4,9,6", None, [4], "mask-out-of-range"),
    ("enflame", "TOPS=9", None, [], "mask-out-of-range"),
    ("enflame", "TOPS=4,9 & VISSHIM_MODE=strict", None, REFUSED, "mask-out-of-range"),
    ("enflame", "ENFLAME=4,6", None, ALL, "wrong-variable"),
    ("enflame", "TOPS=4 & VISSHIM_MODE=strcit", None, [4], "bad-setting"),
    ("enflame", "TOPS=4,6 & VISSHIM_DEVICE=rank & LOCAL_RANK=3", None, [4, 6], "shared-device"),
    ("enflame", f"TOPS=7,4 & {allocation('TOPS_VISIBLE_DEVICES=4,7')}", None, [7, 4], ""),
    ("enflame", "TOPS=6,4", "ignore-mask", [6, 4], "mask-ignored"),
    ("enflame", "TOPS=4,6", "broken", BROKEN, "runtime-error"),
    ("enflame", "", "negative-count", BROKEN, "runtime-error"),
    ("ascend", "NPU=4,6", None, [4, 6], "alias-obeyed"),
    ("ascend", "ASCEND_RT_VISIBLE_DEVICES=6,4", None, [], "mask-order"),
    ("ascend", "ASCEND_RT_VISIBLE_DEVICES=all", None, list(range(8)), "mask-spelling"),
    ("nvidia", "CUDA=4,6 & CUDA_DEVICE_ORDER=pci_bus_id", None, [4, 6], "order-invalid"),
    ("cambricon", "MLU=4,6 & CN=5", None, [5], "alias-conflict"),
    ("nvidia", "CUDA=6, 4", None, [6, 4], "mask-spelling"),
    ("nvidia", "CUDA=1.0", None, [1], "mask-invalid"),
    (
        "enflame",
        f"TOPS=7,4,9 & {allocation('TOPS_VISIBLE_DEVICES=4,7')}",
        None,
        [7, 4],
        "mask-out-of-range",
    ),
    (
        "enflame",
        f"TOPS=4,6 & {allocation('TOPS_VISIBLE_DEVICES=4')}",
        None,
        REFUSED,
        "outside-allocation",
    ),
    ("nvidia", f"CUDA=1 & {allocation('CUDA_VISIBLE_DEVICES=4,7')} & {RELATIVE}", None, [7], ""),
    (
        "enflame",
        f"TOPS=1 & {allocation('TOPS_VISIBLE_DEVICES=4,7')} & {RELATIVE}",
        "ignore-mask",
        [7],
        "mask-ignored",
    ),
    ("thunked", "CUDA=4,6", None, [4, 6], ""),
]

# Python asks first, since it must not need the runtime to have been started.
BY_THE_API = """
    import visshim
    chosen = visshim.platform_class(VENDOR)
    try:
        listed, count = chosen.get_visible_gpus(), chosen.device_count()
    except visshim.VisshimError as error:
        listed, count = None, errno.errorcode[error.errno]
    told = sorted({finding.code for finding in chosen.findings()})
    [text("platform_vendor", platform()), overview(platform()), listed, count, told]
"""


@dataclass
class Setting:
    """A runtime that nothing names: each part must detect it."""

    vendor: str
    env: dict
    job: list
    nodes: str = ""

    def run(self, argv, shim=False):
        return run(argv, machine(self.env, self.nodes), shim)

    def by_the_api(self, shim, code=BY_THE_API):
        return evaluate(f"\n    VENDOR = {self.vendor!r}{code}", self.env, shim, self.nodes)


def on_standin(name, text, fault=None):
    if name == "nvidia":
        job = STANDINS["iluvatar"].command("devices", cuda.LIBCUDART[13])
        return Setting(name, cuda.environment(fault=fault) | variables(text), job)
    standin = THUNKED if name == "thunked" else STANDINS[name]
    env = standin.environment(fault=fault) | variables(text)
    return Setting(standin.vendor, env, standin.command("devices"))


def devices_of(job):
    return [int(entry) for entry in job.values.get("devices", "").split(",") if entry.isdigit()]


def check_every_part(setting, outcome, codes):
    works = isinstance(outcome, list)
    devices, codes = outcome if works else [], codes.split()

    job = setting.run(setting.job, shim=True)
    assert (devices_of(job), sorted(set(job.findings))) == (devices, codes)

    report = Report(setting.run(DOCTOR))
    assert (report["vendor"], report.devices, report.codes) == (setting.vendor, devices, codes)
    if outcome != BROKEN:
        # doctor runs without the shim, so it says what the shim would do.
        for finding in report["findings"]:
            assert finding["message"].replace("Once preloaded, ", "") in job.stderr

    listed = setting.run([VISSHIM, "list", "--json"])
    assert (listed.status, sorted(set(listed.findings))) == (0 if works else 2, codes)
    assert not works or physical(json.loads(listed.stdout)["devices"]) == devices

    launched = setting.run([*visshim_run("--expect", len(devices)), "true"])
    assert launched.status == (0 if works else {REFUSED: 123, BROKEN: 121}[outcome])

    count = len(devices) if works else {REFUSED: "EPERM", BROKEN: "EIO"}[outcome]
    for shim in (False, True):
        vendor, overview, entries, counted, told = setting.by_the_api(shim)
        assert (vendor, counted, told, overview[2]) == (setting.vendor, count, codes, codes)
        assert overview[:2] == [devices, devices] if works else overview[0] == count
        # The entries are those of the mask, whether or not the devices exist.
        if works and not {"mask-out-of-range", "mask-order"} & set(codes):
            lower = setting.env.get("ROCR_VISIBLE_DEVICES")
            assert len(entries) == count if lower else entries == [str(each) for each in devices]
    return report


@pytest.mark.parametrize(("text", "outcome", "codes"), ON_HIP)
def test_every_part_agrees_on_real_hip(hip, text, outcome, codes):
    setting = Setting("amd", hip.environment() | variables(text), [HIP_JOB, "devices"], "/dev/kfd")
    report = check_every_part(setting, outcome, codes)

    without_shim = report["without_shim"] or report
    assert physical(without_shim["devices"]) == devices_of(setting.run(setting.job))
    assumed = doctor("--assume", "AMD:8", env=variables(text))
    assert (assumed.devices, assumed.codes) == (report.devices, report.codes)


@pytest.mark.parametrize(
    ("text", "outcome", "codes"),
    ON_LEVEL_ZERO[:3] + [pytest.param(*row, marks=pytest.mark.slow) for row in ON_LEVEL_ZERO[3:]],
)
def test_every_part_agrees_on_real_level_zero(text, outcome, codes):
    env = LevelZero().environment() | variables(text)
    report = check_every_part(Setting("intel", env, [ZE_JOB], INTEL_NODES), outcome, codes)
    assumed = doctor("--assume", "intel:4", env=variables(text))
    assert (assumed.devices, assumed.codes) == (report.devices, report.codes)


@pytest.mark.parametrize(("name", "text", "fault", "outcome", "codes"), ON_STANDINS)
def test_every_part_agrees_on_the_standins(name, text, fault, outcome, codes):
    setting = on_standin(name, text, fault)
    report = check_every_part(setting, outcome, codes)
    if not fault:
        assumed = doctor("--assume", f"{setting.vendor}:8", env=variables(text))
        assert (assumed.devices, assumed["findings"]) == (report.devices, report["findings"])


@pytest.mark.parametrize(
    ("text", "devices", "codes"),
    [
        ("ROCR=GPU-1515151515151515", [5], ""),
        ("HIP=4, 6 & VISSHIM_MODE=warn", [4], "mask-spelling"),
        ("HIP=4, 6 & VISSHIM_MODE=off", [4], ""),
        ("HIP=4,6 & VISSHIM_DEVICE=4", [4, 6], "bad-ordinal"),
    ],
)
def test_doctor_foretells_what_the_text_alone_does_not_tell(hip, text, devices, codes):
    job = hip.job("devices alloc", variables(text), shim=True)
    report = Report(hip.run(DOCTOR, variables(text)))
    assert (devices_of(job), job.findings) == (report.devices, report.codes)
    assert (report.devices, report.codes) == (devices, codes.split())


@pytest.mark.parametrize("text", ["HIP=all", "ROCR=2,3 & CUDA=2,3"])
def test_the_report_is_the_same_with_the_shim_preloaded_into_doctor_or_its_parent(hip, text):
    plain = Report(hip.run(DOCTOR, variables(text)))
    for finding in plain["findings"]:
        finding["message"] = finding["message"].replace("Once preloaded, ", "")
    for argv in (DOCTOR, ["env", *DOCTOR]):
        shimmed = Report(hip.run(argv, variables(text), shim=True))
        assert shimmed == plain | {"shim": {"preloaded": True, "mode": "enforce"}}
        assert shimmed.stderr == ""


@pytest.mark.parametrize(("mask", "code"), [("0,1", "mask-widened"), ("4,4,5", "mask-duplicate")])
def test_strict_refuses_a_list_given_to_run_as_it_does_one_that_the_program_sets(mask, code):
    setting = on_standin("enflame", "TOPS=4,5 & VISSHIM_MODE=strict")
    job = setting.run(TOPS.command(f"setenv:{TOPS.variable}={mask} count"), shim=True)
    assert (job.status, job.findings) == (123, [code])
    launched = setting.run([*visshim_run("--visible", mask), "true"])
    assert (launched.status, launched.findings) == (123, [code])


def test_every_part_knows_which_device_a_uuid_names():
    held = allocation("CUDA_VISIBLE_DEVICES=4,5")
    setting = on_standin("nvidia", f"CUDA={cuda.uuid(0)} & {held}")
    check_every_part(setting, REFUSED, "outside-allocation")


@pytest.mark.parametrize("shim", [False, True])
def test_a_count_that_failed_is_tried_again(shim):
    setting = on_standin("enflame", "TOPS=4,6", "first-count-fails")
    job = setting.run(TOPS.command("first=count second=count"), shim)
    code = """
    opened = platform()
    [call("device_count", opened), call("device_count", opened), codes(opened)]
    """
    first, *rest = setting.by_the_api(shim, code)
    assert (first == "EIO") == job.values["first"].startswith("error")
    assert (job.values["second"], rest) == ("2", [2, ["runtime-error"]])


@pytest.mark.parametrize("shim", [False, True])
def test_cudas_driver_reads_the_mask_again_after_it_found_no_device(shim):
    code = """
    opened = platform()
    first = call("device_count", opened)
    os.environ["CUDA_VISIBLE_DEVICES"] = "6"
    [first, *overview(opened)[:2]]
    """
    assert on_standin("nvidia", "CUDA=").by_the_api(shim, code) == [0, [6], [6]]


@pytest.mark.parametrize("shim", [False, True])
def test_a_mask_set_in_main_holds_on_a_loaded_runtime_that_ignores_it(shim):
    code = f"""
    CDLL({str(TOPS.library)!r})
    os.environ[{TOPS.variable!r}] = "6,4"
    overview(platform())
    """
    overview = on_standin("enflame", "", "ignore-mask").by_the_api(shim, code)
    assert overview == [[6, 4], [6, 4], ["mask-ignored"]]


def test_python_gives_a_worker_the_variables_that_env_prints():
    code = f"""
        import visshim
        given = {{vendor: {{}} for vendor in {list(ALIASES)}}}
        for vendor, env in given.items():
            visshim.platform_class(vendor).update_env_vars_for_visible_devices(env, [4, 6])
        given
    """
    flags = {}
    for vendor, given in evaluate(code).items():
        options = ["--format=json", f"--vendor={vendor}", "--visible=4,6", "--ray"]
        printed = json.loads(run([VISSHIM, "env", *options]).stdout)
        flags[vendor] = {name: to for name, to in printed.items() if name.startswith("RAY_")}
        assert given == masks_of(printed) | flags[vendor]
        assert masks_of(given) == dict.fromkeys(ALIASES[vendor], "4,6")
    for vendor, names in [("amd", "HIP ROCR"), ("metax", "CUDA"), ("enflame", "TOPS")]:
        expected = [f"RAY_EXPERIMENTAL_NOSET_{name}_VISIBLE_DEVICES" for name in names.split()]
        assert flags[vendor] == dict.fromkeys(expected, "1")


@pytest.mark.parametrize(("nodes", "platform"), [("/dev/nvidiactl", "nvidia"), ("", "cpu")])
def test_a_runtime_is_a_platform_only_with_its_device_nodes(nodes, platform):
    # A toolkit is installed on many a CPU node, and importing the package may not start it to ask.
    env = machine(cuda.environment(), nodes)
    assert json.loads(run([VISSHIM, "list", "--json"], env).stdout)["vendor"] == "nvidia"
    assert json.loads(run([VISSHIM, "platform", "--json"], env).stdout)["vendor"] == platform
    assert evaluate('text("vendor_detect")', cuda.environment(), nodes=nodes) == platform


def test_run_writes_its_findings_to_the_log_file_as_the_shim_does(tmp_path):
    setting = on_standin("enflame", f"TOPS=4,5 & VISSHIM_LOG_FILE={tmp_path}/%%.log")
    assert setting.run([*visshim_run("--visible", "0"), "true"]).stderr == ""
    assert Result(0, "", (tmp_path / "%.log").read_text()).findings == ["mask-widened"]


@pytest.mark.parametrize("mode", [0o4750, 0o2750])
@pytest.mark.parametrize("raises_privileges", [False, True])
def test_inspect_and_run_object_to_the_same_setuid_files(tmp_path, mode, raises_privileges):
    program = shutil.copy("/usr/bin/true", tmp_path)
    if raises_privileges:
        if os.geteuid() or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
            pytest.skip("no file of another user can be made here")
        os.chown(program, 1, 1)
    os.chmod(program, mode)
    expected = ["not-hooked"] * raises_privileges
    assert Report(run([VISSHIM, "inspect", "--json", program])).codes == expected
    assert run([*visshim_run(), program]).findings == expected
