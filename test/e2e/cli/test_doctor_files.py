"""doctor --env-file on scripts, units, images and manifests. test/unit/envfile has the details."""

import json
import re

import pytest

from e2e.cli.doctoring import DOCTOR, Report, doctor, physical
from support.harness import VISSHIM, assert_stopped, run

POD = """\
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  template:
    spec:
      containers:
      - name: main
        resources: {limits: {amd.com/gpu: %d}}
        env:
        - {name: HIP_VISIBLE_DEVICES, value: "%s"}
"""

# Each sets the mask 4-6. What stands between « and » is what the fix replaces.
SAMPLES = {
    "job.sbatch": "#!/bin/bash\n#SBATCH -N 1\nmodule load rocm\n«export @=4-6»\nsrun ./app\n",
    "run.sh": "cd /work\nSEED=1 «@=4-6» \\\n  python3 train.py\n",
    ".env": "# devices\nMODEL=small\n«@=4-6»\n",
    "app.service": "[Unit]\nDescription=App\n\n[Service]\n«Environment=@=4-6»\nExecStart=/app\n",
    "Dockerfile": 'FROM rocm/dev\nRUN make \\\n  all\n«ENV @ 4-6»\nCMD ["/app"]\n',
    "compose.yaml": "services:\n  app:\n    environment:\n      «- @=4-6»\n",
    "compose.map.yaml": "services:\n  app:\n    environment:\n      «@: 4-6»\n",
    "job.yaml": (POD % (8, "4-6")).replace("- {name", "«- {name").rstrip() + "»\n",
    "launch.json": '{\n// debug\n"configurations": [{\n"env": {«"@": "4-6"»,},\n}],\n}\n',
}


def spelt_out(text):
    return text.replace("@", "HIP_VISIBLE_DEVICES")


def check(text, *options):
    return run(
        [VISSHIM, "doctor", "--assume", "amd:8", "--env-file", "-", *options], stdin=spelt_out(text)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_finding_gives_its_line_and_a_fix_that_corrects_the_file(tmp_path, name):
    before, faulty, after = re.split("[«»]", spelt_out(SAMPLES[name]))
    (tmp_path / name).write_text(before + faulty + after)
    report = doctor("--assume", "amd:8", name, cwd=tmp_path)
    (finding,) = report["findings"]
    assert (finding["code"], report.devices) == ("mask-spelling", [4, 5, 6])
    assert (finding["file"], finding["line"]) == (name, before.count("\n") + 1)
    assert report.keys() - {"commands"} == doctor("--assume", "amd:8").keys()

    fixed = Report(check(before + finding["fix"] + after, "--json"))
    assert (fixed.devices, fixed.codes, fixed.stderr) == ([4, 5, 6], [], "")


def test_each_service_gets_a_verdict_and_a_shared_fault_is_reported_once():
    text = """\
x-wide: &wide {@: "0,9"}
services:
  one: {environment: *wide}
  two: {environment: *wide}
  three: {environment: [@=2]}
  four: {environment: [@=$GPU]}
"""
    report = Report(check(text, "--json"))
    one, two, three, four = report["environments"]
    assert [(each["name"], each["line"]) for each in (one, four)] == [
        ("service one", 3),
        ("service four", 6),
    ]
    assert one["findings"] == two["findings"] == report["findings"]
    assert [(each["code"], each["line"]) for each in report["findings"]] == [
        ("mask-out-of-range", 1)
    ]
    assert (physical(three["devices"]), three["findings"], four["devices"]) == ([2], [], None)

    shown = check(text).stdout
    assert "service three" in shown and shown.count("standard input:1:") == 1


@pytest.mark.parametrize("options", [[], ["--assume", "amd:8"]])
def test_a_pod_with_one_device_has_no_use_for_the_host_s_number(options):
    def report(mask):
        return doctor(*options, "--env-file", "-", stdin=POD % (1, mask))

    assert report("3").finding("mask-out-of-range")["line"] == 11
    assert (report("0").codes, report("0").devices) == ([], [0])


def test_a_container_runtime_s_variable_is_right_in_a_service_and_narrows_it():
    service = "services: {a: {runtime: amd, environment: {AMD_VISIBLE_DEVICES: '2,3', %s}}}"
    assert Report(check(service % "", "--json")).codes == []
    assert "mask-out-of-range" in Report(check(service % "@: '2,3'", "--json")).codes


@pytest.mark.parametrize(
    ("text", "is_certain"),
    [
        ("services: {a: {runtime: amd, environment: {AMD_VISIBLE_DEVICES: none}}}", False),
        ("services: {a: {runtime: amd, environment: {AMD_VISIBLE_DEVICES: all}}}", True),
        (POD.replace("HIP_", "AMD_") % (1, "all"), False),
        (POD % (1, "0"), True),
    ],
)
def test_a_container_runtime_s_variable_can_leave_the_devices_open(text, is_certain):
    assert ("No findings" in check(text).stdout) == is_certain


@pytest.mark.parametrize(("mask", "is_shown"), [("'1'", True), ("$GPU", False)])
def test_a_note_speaks_of_the_devices_shown_only_if_some_are(mask, is_shown):
    report = check("services: {a: {environment: {@: %s}}}".replace("%s", mask), "--json")
    assert ("The devices shown" in report.stdout) == is_shown


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("export @=3\ndocker run --gpus device=$@ -e @ image", ": -e HIP_VISIBLE_DEVICES=0"),
        ("#SBATCH --gres=gpu:2\nCUDA_VISIBLE_DEVICES=1 ./app &", "visshim run --gpus 1 --"),
        ("#SBATCH --gres=gpu:2\nCUDA_VISIBLE_DEVICES=0,1 ./app", "from line 2"),
        ("[Service]\nExecStartPre=/bin/sh -c 'export @=1'\nExecStart=/app", 'DEVICES=1"'),
    ],
)
def test_a_fix_keeps_each_program_on_the_device_that_was_meant(text, fix):
    (finding,) = json.loads(check(text, "--json").stdout)["findings"]
    assert finding["fix"].endswith(fix)


@pytest.mark.parametrize(
    ("line", "status"),
    [("@=$1 ./app", 0), ("python -c \"import os; os.environ['@'] = '9'\"", 2)],
)
def test_no_findings_is_never_said_of_a_mask_that_was_not_checked(line, status):
    assert "no findings" in check("@=0 ./app\n").stdout.lower()
    result = check(f"@=0 ./app\n{line}\n")
    assert (result.status, "no findings" in result.stdout.lower()) == (status, False)
    assert "line 2" in (result.stdout + result.stderr).lower()


@pytest.mark.parametrize("form", ["sh", "env-file", "json", "slurm"])
def test_what_visshim_env_prints_is_read_with_its_allocation(form):
    saved = run([VISSHIM, "env", "--vendor", "amd", "--visible", "4,6", "--format", form]).stdout
    report = Report(check(saved, "--json"))
    assert (report.devices, report.codes, report.stderr) == ([4, 6], [], "")
    (allocation,) = (layer for layer in report["layers"] if layer["layer"] == "allocation")
    assert "4,6" in allocation["text"]


def test_the_real_runtime_is_asked_for_each_command(hip):
    script = spelt_out("@=4,6 ./app\n@=1 ./app\n@=4,6 ./other\n")
    report = Report(hip.run([*DOCTOR, "--env-file", "-"], stdin=script))
    assert [physical(each["devices"]) for each in report["environments"]] == [[4, 6], [1], [4, 6]]


@pytest.mark.parametrize(
    ("name", "text", "causes"),
    [
        ("t.py", 'os.environ["@"] = "0"', ["Python", "visshim doctor PID"]),
        ("train", "#!/usr/bin/env python3", ["Python", "visshim doctor PID"]),
        ("Makefile", "export @ = 1", ["Makefile,", "`visshim doctor`"]),
        ("deep.yaml", "a: " + "[" * 100, ["line 1", "64 levels"]),
        ("words.env", "just some words\n", []),
        ("elf.env", "\x7fELF\2\1\1\0\0\0junk", []),
    ],
)
def test_a_file_that_doctor_cannot_follow_is_an_error_with_its_cause(tmp_path, name, text, causes):
    (tmp_path / name).write_text(spelt_out(text))
    assert_stopped(run([*DOCTOR, "--assume", "amd:8", name], cwd=tmp_path), 2, *causes)


def test_a_script_that_begins_like_a_list_needs_its_format():
    text = "A=1\npython t.py\nexport @=3\n"
    unaided = check(text)
    assert unaided.status == 2 and "--format sh" in unaided.stderr
    assert Report(check(text, "--json", "--format", "sh")).codes == ["mask-unused"]
    assert check(text, "--format", "toml").status == 2


def test_a_script_with_windows_line_ends_gets_no_list_of_devices():
    report = Report(check("@=3 \\\r\npython t.py\r\n", "--json"))
    assert (report.codes, report["devices"]) == (["file-syntax"], None)


def test_another_file_leaves_the_devices_open_until_every_mask_is_set_again():
    script = (
        ". ./site.sh\n./a\nexport @=1\n./b\nunset ROCR_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES\n./c"
    )
    a, b, c = Report(check(script, "--json"))["environments"]
    assert (a["devices"], b["devices"], physical(c["devices"])) == (None, None, [1])
    assert [each["line"] for each in b["unknown"]] == [1]
    assert "Not fully checked" in check(script).stdout


def test_a_json_string_keeps_its_escapes():
    text = '{"configurations": [{"name": "\\ud55c\\ud83d\\ude00"}, {"name": "\ud55c\U0001f600"}]}'
    escaped, plain = Report(check(text, "--json"))["environments"]
    assert escaped["name"] == plain["name"]
