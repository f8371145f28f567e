"""What only doctor can tell: the state of the runtime, the layers, and the order of devices."""

import os
import re

import pytest

from e2e.api import either_way
from e2e.cli.doctoring import DOCTOR, Report, doctor, machine, physical, variables
from e2e.launchers.private import after_mounting
from fakes import cuda as cuda_standin
from fakes.standins import STANDINS
from support.harness import ROOT, VISSHIM, run


def test_the_screen_in_the_docs_is_what_doctor_prints(hip):
    page = (ROOT / "docs/man/visshim-doctor.1.scd").read_text()
    example = re.search(r"```\n\$ (.*?)\n(.*?)```", page, re.S)
    env = dict(word.split("=") for word in example[1].split() if "=" in word)
    result = hip.run([VISSHIM, "doctor"], env)
    library = re.compile(r"/\S*libamdhip64\S*")
    assert library.sub("", result.stdout) == library.sub("", example[2])
    assert (result.status, result.stderr) == (1, "")


def test_a_healthy_machine_has_its_devices_described_and_no_finding(hip):
    report = Report(hip.run(DOCTOR, variables("HIP=6")))
    assert (report["vendor"], report["detected_by"]) == ("amd", "/dev/kfd exists")
    assert report["devices"] == [
        {
            "logical": 0,
            "physical": 6,
            "name": "Simulated GPU",
            "pci_address": "0000:16:00.0",
            "uuid": "GPU-1616161616161616",
        }
    ]
    assert (report["runtime"]["device_count"], report["without_shim"]) == (8, None)
    assert report.codes == []


def test_each_layer_is_shown_from_the_outside_in(hip):
    env = variables("AMD=0,2,3 & SLURM_STEP_GPUS=2,3 & ROCR=1,2 & HIP=1 & SIM_REFUSED=1")
    report = Report(hip.run([VISSHIM, "run", "--", *DOCTOR], env, gpus=4))
    layers = {layer["layer"]: layer["text"] for layer in report["layers"]}
    assert list(layers) == ["container", "nodes", "scheduler", "allocation", "lower mask", "mask"]
    assert layers["nodes"] == "3 of 4 /dev/dri/renderD* can be opened; not renderD129"
    assert (report.devices, report["devices"][0]["pci_address"]) == ([2], "0000:13:00.0")
    assert report.codes == []


@pytest.mark.parametrize(
    ("switches", "state", "code", "words"),
    [
        ({"devices": 0}, "no-device", "no-device", "even with no mask"),
        ({"fault": "broken"}, "broken", "runtime-error", "999"),
        ({"unreadable": 2}, "broken", "runtime-error", "device 2 cannot be read"),
        ({"fault": "crash"}, "crashed", "runtime-crashed", "while counting its devices"),
        ({"fault": "hang"}, "hung", "runtime-hung", "0.2 s"),
    ],
)
def test_each_way_for_a_runtime_to_fail_has_its_own_finding(switches, state, code, words):
    timeout = ["--timeout", "0.2"] if state == "hung" else []
    report = doctor(*timeout, env=machine("enflame", **switches))
    assert (report["runtime"]["state"], report.codes, report.devices) == (state, [code], [])
    assert words in report.finding(code)["message"]


@pytest.mark.parametrize(
    ("text", "fault", "devices", "codes"),
    [
        ("TOPS=6, 4", None, [6, 4], ["mask-spelling"]),
        ("TOPS=6,4", "ignore-mask", [6, 4], ["mask-ignored"]),
        ("TOPS=1,0 & VISSHIM_RENUMBER=always", None, [1, 0], []),
        ("", "crash", [], ["runtime-crashed"]),
    ],
)
@either_way
def test_the_bare_runtime_is_asked_even_if_doctor_has_the_shim(shim, text, fault, devices, codes):
    report = doctor(env=machine("enflame", text, fault=fault), shim=shim)
    assert (report.devices, report.codes, report.stderr) == (devices, codes, "")


def test_a_missing_runtime_has_its_own_finding_and_the_mask_is_still_checked():
    report = doctor("--vendor", "Enflame", env=variables("TOPS=0-3"))
    assert report["runtime"]["state"] == "missing"
    assert report.codes == ["mask-spelling", "no-runtime"]


def test_real_hip_over_a_hung_driver_is_a_finding(hip):
    report = Report(hip.run([*DOCTOR, "--timeout", "0.3"], {"SIM_DRIVER": "hung"}))
    assert report.codes == ["runtime-hung"]


def test_a_mask_that_aborts_the_runtime_is_shown_to_do_so_only_without_the_shim(hip):
    report = Report(hip.run(DOCTOR, variables("ROCR=1,,2")))
    assert (report.devices, report.codes) == ([1], ["mask-invalid"])
    assert report["without_shim"]["devices"] == []
    assert ("crashed" in str(report["without_shim"]["error"])) == (hip.version == "5.2")


def test_a_bad_device_that_the_mask_hides_is_reported_beside_the_good_ones():
    report = doctor(env=machine("enflame", "TOPS=4,6", unreadable=2))
    assert report.devices == [4, 6]
    assert report.finding("runtime-error")["message"].startswith("with no mask, ")


def after_pasting(fix, env, *arguments):
    return Report(run(["sh", "-c", f'{fix}\nexec "$@"', "sh", *DOCTOR, *arguments], env))


def test_a_runtime_that_ignores_the_order_is_caught_and_the_fix_restores_it():
    env = machine("enflame", "TOPS=6,4", fault="ignore-order")
    report = doctor(env=env)
    assert (report.devices, report.codes) == ([4, 6], ["order-ignored"])

    fixed = after_pasting(report.finding("order-ignored")["fix"], env)
    assert (fixed.devices, fixed.codes) == ([6, 4], [])
    assert physical(fixed["without_shim"]["devices"]) == [4, 6]


def test_unlike_cards_get_a_warning_until_they_are_numbered_by_address():
    env = cuda_standin.environment(devices=4, fastest=2) | {"VISSHIM_VENDOR": "nvidia"}
    finding = doctor(env=env).finding("device-order")
    assert "device 0 (0000:12:00.0) is device 2 in nvidia-smi" in finding["message"]
    assert after_pasting(finding["fix"], env).codes == []


def test_a_uuid_is_resolved_to_its_index_and_the_wide_table_folds_at_80_columns():
    uuid = cuda_standin.uuid(5)
    result = cuda_standin.run_on_cuda(
        [VISSHIM, "doctor", "--vendor", "nvidia"], {"CUDA_VISIBLE_DEVICES": uuid}
    )
    table = result.stdout.partition("Devices with the shim\n")[2]
    assert re.search(rf"  0 +5 +NVIDIA Stand-in 5 +0000:15:00.0\n +{uuid}\n", table)
    assert max(map(len, table.splitlines())) <= 80


@pytest.mark.parametrize("vendor", STANDINS)
def test_every_vendor_answers_alike_with_its_runtime_and_with_assume(vendor):
    mask = {STANDINS[vendor].variable: "4;6"}
    for report in (
        doctor(env=machine(vendor) | mask),
        doctor("--assume", f"{vendor}:8", env=mask),
    ):
        assert (report["vendor"], report.devices) == (vendor, [4, 6])
        assert report.codes == ["mask-spelling"]


def test_assume_loads_no_runtime():
    report = doctor("--assume", "enflame:2", env=machine("enflame", fault="crash"))
    assert (report.devices, report.codes, report["runtime"]["assumed"]) == ([0, 1], [], True)


@pytest.mark.parametrize(
    "value",
    [b"\xff\xfe", b"4,\xc3", b"\xed\xa0\x80", b'x"\\\n\x1b[2J\x7f', b"%s%n", b"9" * 70000],
    ids=lambda value: repr(value[:9]),
)
def test_any_bytes_give_valid_json_and_printable_text(value):
    names = ["HIP_VISIBLE_DEVICES", "AMD_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "VISSHIM_DEVICE"]
    env = dict.fromkeys(names, value)
    assert "mask-invalid" in doctor("--assume", "amd:8", env=env).codes
    assert re.fullmatch(r"[ -~\n]+", run([VISSHIM, "doctor", "--assume", "amd:8"], env).stdout)


def in_private_dev(script, argv=DOCTOR):
    """Runs `argv` without privileges, where /dev holds only what `script` makes."""
    mounts = after_mounting(f"mount -t tmpfs none /dev; cd /dev; {script}")
    return run([*mounts, "setpriv", "--bounding-set=-all", "--inh-caps=-all", *argv])


@pytest.mark.parametrize(
    ("closed", "effect"), [("davinci1", "its device is missing"), ("davinci_manager", "no device")]
)
def test_a_node_that_the_user_may_not_open_is_a_finding(closed, effect):
    report = Report(in_private_dev(f"touch davinci_manager davinci0 davinci1; chmod 0 {closed}"))
    message = report.finding("node-denied")["message"]
    assert report["vendor"] == "ascend"
    assert message.startswith(f"/dev/{closed} cannot be opened (Permission denied)")
    assert effect in message


def test_a_machine_with_no_accelerator_is_a_finding_and_an_empty_list():
    roots = [root for root in ("/usr/local/cuda", "/opt/rocm") if os.path.isdir(root)]
    hide = "touch empty; mount --bind empty /etc/ld.so.cache" + "".join(
        f"; mount -t tmpfs none {root}" for root in roots
    )
    report = Report(in_private_dev(hide))
    assert (report["vendor"], report.devices, report.codes) == (None, [], ["no-runtime"])
    assert "Vendor        none (" in in_private_dev(hide, [VISSHIM, "doctor"]).stdout

    listed = in_private_dev(hide, [VISSHIM, "list"])
    assert (listed.status, listed.stdout) == (0, "")
