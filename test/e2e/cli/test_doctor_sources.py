"""doctor --env-file and --pid."""

import os
import subprocess

import pytest

from e2e.cli.doctoring import DOCTOR, Report, doctor, physical, variables
from e2e.cli.watching import hip_job, waiting
from fakes.standins import STANDINS
from support.harness import VISSHIM, assert_stopped, run

CLEAN = "# job\nPATH=/bin\n\nHIP_VISIBLE_DEVICES=4,6\nCITY=Zürich 😀\n"
FUNCTION = "BASH_FUNC_pin%%=() {  local n;\n export HIP_VISIBLE_DEVICES=0\n}\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "job.env").write_bytes(os.fsencode(content))
        return run([*DOCTOR, "--assume", "amd:8", "--env-file", "job.env"], cwd=tmp_path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN + "\0\0\0",
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-be"),
        CLEAN.encode("latin-1", "ignore"),
        "\ufeffHIP_VISIBLE_DEVICES=4,6",
        "A=1\0HIP_VISIBLE_DEVICES=4,6\0B=two\nHIP_VISIBLE_DEVICES=0\0",
        "HIP_VISIBLE_DEVICES=4,6\n" + FUNCTION,
        'MOTTO="never closed\nHIP_VISIBLE_DEVICES=4,6\n',
        "HIP_VISIBLE_DEVICES=4,6\nHIP_VISIBLE_DEVICES=4,6\n",
        "\tHIP_VISIBLE_DEVICES = 4,6 \n",
        "HIP_VISIBLE_DEVICES=4,6  # not 0,1\n#HIP_VISIBLE_DEVICES=0,1\n",
        'HIP_VISIBLE_DEVICES="4,6" # two\n',
        "HIP_VISIBLE_DEVICES='4,6'\r\n",
        "HIP_VISIBLE_DEVICES=4,6; export HIP_VISIBLE_DEVICES\n",
        "#!/bin/sh\nexport PATH=$PATH:/opt HIP_VISIBLE_DEVICES=4,6 # two\n",
        "export A='two\nHIP_VISIBLE_DEVICES=0' \\\n  HIP_VISIBLE_DEVICES='4',\"6\";\n",
        'declare -x OLDPWD\ndeclare -x HIP_VISIBLE_DEVICES="4,6"\ndeclare -x Q="\\""\n',
        "export HIP_VISIBLE_DEVICES=$'\\064,6'\n",
        "unset ROCR_VISIBLE_DEVICES && export HIP_VISIBLE_DEVICES=4,6",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(read, content):
    report = Report(read(content))
    assert (report.devices, report.codes, report.stderr) == ([4, 6], [], "")


@pytest.mark.parametrize("saver", ["env", "env -0", "export -p"])
@pytest.mark.parametrize("mask", ["4;6", "4, 6", "", "4,it's"])
def test_what_a_shell_saves_gives_what_the_shell_has(saver, mask):
    env = {"HIP_VISIBLE_DEVICES": mask}
    saved = run(["bash", "-c", f"pin() {{ echo; echo; }}; export -f pin; {saver}"], env).stdout
    report = doctor("--assume", "amd:8", "--env-file", "-", stdin=saved)
    assert (report, report.stderr) == (doctor("--assume", "amd:8", env=env), "")


@pytest.mark.parametrize("ours", ["VISSHIM_ALLOCATION", "VISSHIM_WRITTEN"])
@pytest.mark.parametrize("place", range(3))
def test_the_output_of_env_without_shlvl_may_hold_our_own_variables(ours, place):
    mask = {"HIP_VISIBLE_DEVICES": "4-5", "VISSHIM_VENDOR": "amd"}
    saved = run([VISSHIM, "run", "--visible", "4,5", "--", "env"], mask).stdout.splitlines()
    (entry,) = (line for line in saved if line.startswith(f"{ours}="))
    lines = ["EDITOR=vi -n", "HIP_VISIBLE_DEVICES=4,5"]
    lines.insert(place, entry)
    report = doctor("--assume", "amd:8", "-", stdin="\n".join(lines))
    env = dict(line.split("=", 1) for line in lines)
    assert "HIP_VISIBLE_DEVICES" in entry
    assert (report.devices, report.stderr) == ([4, 5], "")
    assert report.codes == doctor("--assume", "amd:8", env=env).codes


@pytest.mark.parametrize("value", ['"4,6"', "4,6 # two"])
def test_what_docker_would_keep_gets_a_note(read, value):
    (note,) = Report(read(f'A="1"\nHIP_VISIBLE_DEVICES={value}\n'))["notes"]
    assert "Line 2" in note and "Docker" in note


def test_a_line_that_does_not_matter_is_named_but_not_shown(read):
    report = Report(read("export A='1\n2'\r\nmy secret\r\nHIP_VISIBLE_DEVICES=4,6\r\n"))
    assert report.devices == [4, 6]
    assert report.stderr == "visshim doctor: job.env: skipped line 3: it is not NAME=value\n"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("HIP_VISIBLE_DEVICES: 4,6", "not NAME=value"),
        ("export A='1\nHIP_VISIBLE_DEVICES=4", "never closed"),
    ],
)
def test_an_unclear_line_about_a_mask_is_an_error_with_its_number(read, line, reason):
    result = read("?\n" * 20 + f"B=1\n{line}\n")
    assert (result.status, result.stdout) == (2, "")
    assert reason in result.stderr.partition("cannot read line 22")[2]
    assert "12 more such lines" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "HIP_VISIBLE_DEVICES",
        "export HIP_VISIBLE_DEVICES=$SLURM_LOCALID",
        'export HIP_VISIBLE_DEVICES="`touch ran`"',
        "HIP_VISIBLE_DEVICES=$(touch ran) touch ran",
    ],
)
def test_a_value_that_the_file_does_not_tell_is_unknown_and_the_rest_is_checked(
    read, tmp_path, line
):
    report = Report(read(f"export VISSHIM_MODE=strickt\n{line}\n"))
    (unknown,) = report["unknown"]
    assert (unknown["variable"], unknown["line"]) == ("HIP_VISIBLE_DEVICES", 2)
    assert (report["devices"], report.finding("bad-setting")["line"]) == (None, 1)
    assert not (tmp_path / "ran").exists()


def test_an_empty_file_is_said_to_be_so(read):
    assert Report(read(""))["notes"] == ["The file sets no variable."]


def test_a_file_of_the_largest_size_is_read(read):
    lines = "".join(f"V{number:0125}=\n" for number in range(2**17 - 1))
    assert Report(read(lines + "HIP_VISIBLE_DEVICES=4,6".ljust(128))).devices == [4, 6]


@pytest.mark.parametrize(
    ("name", "words"),
    [("huge", "16 MiB"), ("/dev/zero", "16 MiB"), ("absent", "No such file"), (".", "directory")],
)
def test_a_file_that_cannot_be_read_is_an_error(tmp_path, name, words):
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(2**24 + 1)
    result = run([*DOCTOR, "--env-file", name], cwd=tmp_path)
    assert_stopped(result, 2, words)


def test_the_runtime_gets_the_files_masks_and_nothing_else_of_it(hip):
    saved = "HIP_VISIBLE_DEVICES=4-5\nSIM_GPUS=1\nLD_PRELOAD=/opt/libvisshim.so\n"
    report = Report(hip.run([*DOCTOR, "--env-file", "-"], variables("ROCR=0"), stdin=saved))
    assert (report.devices, report["shim"]["preloaded"]) == ([4, 5], True)


def test_an_allocation_saved_in_a_container_holds_for_that_containers_host(read):
    saved = "VISSHIM_ALLOCATION=1;host=pod-7;job=;HIP_VISIBLE_DEVICES=4,5\nHIP_VISIBLE_DEVICES=7\n"
    assert Report(read(saved + "HOSTNAME=pod-7\n")).codes == ["outside-allocation"]
    assert "another host" in Report(read(saved))["layers"][0]["text"]


@pytest.mark.parametrize("shim", [False, True])
def test_a_process_shows_its_starting_mask_its_runtime_and_its_shim(hip, shim):
    with hip_job(hip, "count", variables("HIP=4, 6"), shim) as job:
        pid = job.pid
        report = Report(hip.run([*DOCTOR, "--pid", pid]))
        text = hip.run([VISSHIM, "doctor", pid]).stdout

    runtime = {"api": "HIP", "vendor": "amd", "path": os.path.realpath(hip.library)}
    assert report["process"] == {"pid": pid, "runtimes": [runtime]}
    assert (report.devices, report.codes) == ([4, 6], ["mask-spelling"])
    assert physical(report["without_shim"]["devices"]) == [4]
    assert report["shim"]["preloaded"] == shim
    assert f"process {pid} (hip-job)" in text
    assert (report["record"] is not None, bool(report["notes"])) == (shim, not shim)


def test_a_runtime_that_only_the_process_names_is_reported_but_never_loaded():
    tops = STANDINS["enflame"]
    with waiting(tops.command("pid wait"), tops.environment(), shim=False) as job:
        unaided = doctor("--pid", job.pid)
        aided = doctor("--pid", job.pid, env=tops.environment())
    assert (unaided["vendor"], unaided.codes) == ("enflame", ["no-runtime"])
    assert "LD_LIBRARY_PATH" in unaided["notes"][-1]
    assert (len(aided.devices), aided["notes"]) == (8, unaided["notes"][:-1])


def test_a_preload_that_did_not_load_is_a_finding():
    env = {"LD_PRELOAD": "/no/libvisshim.so"}
    with waiting(["sh", "-c", "echo pid= $$; read _"], env, shim=False) as job:
        report = doctor("--assume", "amd:1", "--pid", job.pid)
    assert (report.codes, report["process"]["runtimes"]) == (["not-hooked"], [])


def test_a_process_that_has_ended_is_an_error():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        zombie = run([*DOCTOR, "--pid", child.pid])
    for result in (zombie, run([*DOCTOR, "--pid", 2**31 - 1])):
        assert_stopped(result, 2, "no program is running as process")
