"""Logs for a cluster: JSON lines, the file's name, and folders that others can write to."""

import json
import os
import pwd
import socket
import time
from datetime import datetime

import pytest

from e2e.launchers.private import require
from e2e.launchers.recipes import install, recipe
from fakes.standins import STANDINS
from support.harness import VISSHIM, run

TOPS = STANDINS["enflame"]
FAULT = TOPS.environment() | {"TOPS_VISIBLE_DEVICES": '"4, 6"'}
JSON = {"VISSHIM_LOG_FORMAT": "json"}
USER = pwd.getpwuid(os.getuid()).pw_name
STRANGER = 12345


def log_to(path, env=None, **options):
    variables = FAULT | {"VISSHIM_LOG_FILE": path} | (env or {})
    return run(TOPS.command("count"), variables, shim=True, **options)


def test_a_json_line_says_who_and_what_the_text_line_says():
    text = run(TOPS.command("count"), FAULT, shim=True).stderr
    result = run(TOPS.command("count pid"), FAULT | JSON | {"PBS_JOBID": "7.head"}, shim=True)
    line = json.loads(result.stderr)
    assert abs(datetime.fromisoformat(line.pop("time")).timestamp() - time.time()) < 600
    assert text.endswith(f"mask-spelling: {line.pop('message')}; {line.pop('fix')}\n")
    assert line == {
        "host": socket.gethostname(),
        "pid": int(result.values["pid"].split()[-1]),
        "user": USER,
        "job": "7.head",
        "program": "standin-job",
        "vendor": "enflame",
        "code": "mask-spelling",
    }


def test_info_lines_and_those_of_run_are_json_whatever_the_job_is_called():
    env = FAULT | JSON | {"VISSHIM_LOG": "info", "SLURM_JOB_ID": b'"\\\n\xff'}
    result = run([VISSHIM, "run", "--vendor=enflame", "--", *TOPS.command("count")], env)
    lines = [json.loads(line) for line in result.stderr.splitlines()]
    assert {(line["code"], line["fix"] is None) for line in lines} == {
        ("mask-spelling", False),
        ("info", True),
    }


@pytest.mark.parametrize(("job", "name"), [("4711", "4711"), (None, "none"), ("../x", "_._x")])
def test_the_job_and_the_user_name_a_file_in_the_folder(tmp_path, job, name):
    assert log_to(tmp_path / "%j-%u", {"SLURM_JOB_ID": job}).stderr == ""
    assert [path.name for path in tmp_path.iterdir()] == [f"{name}-{USER}"]


def test_a_line_that_is_cut_short_goes_to_stderr_and_spoils_no_other(tmp_path):
    log = tmp_path / "log"
    variables = FAULT | JSON | {"VISSHIM_LOG_FILE": log}
    cut = run(["prlimit", "--fsize=40", *TOPS.command("count")], variables, shim=True)
    assert (cut.status, json.loads(cut.stderr)["code"]) == (0, "mask-spelling")
    assert log_to(log, JSON).stderr == log_to(log, JSON).stderr == ""
    fragment, *lines = log.read_text().splitlines()
    assert len(fragment) == 40
    assert [json.loads(line)["code"] for line in lines] == ["mask-spelling"] * 2


@pytest.mark.slow
def test_ranks_share_a_file_and_the_recipe_counts_their_findings(tmp_path):
    require("jq")
    settings, count = recipe("survey-settings", tmp_path), recipe("survey-count", tmp_path)
    install(tmp_path)
    (tmp_path / "log").mkdir()
    script = f'{settings}\nfor rank in $(seq 40); do "$@" >/dev/null & done; wait\n{count}'
    result = run(["sh", "-c", script, "sh", *TOPS.command("count")], FAULT, shim=True)
    assert (result.stdout.split(), result.stderr) == (["40", "mask-spelling", USER], "")
    assert len(list((tmp_path / "log").iterdir())) == 1


def test_one_s_own_links_and_the_system_s_are_followed(tmp_path):
    tmp_path.chmod(0o1777)
    (tmp_path / "real").mkdir()
    (tmp_path / "folder").symlink_to(tmp_path / "real")
    (tmp_path / "log").symlink_to("folder/../folder/file")
    assert log_to("log", cwd=tmp_path).stderr == ""
    assert "mask-spelling" in (tmp_path / "real/file").read_text()
    assert "mask-spelling" in log_to("/dev/stdout").stdout
    (tmp_path / "loop").symlink_to("loop")
    assert log_to(tmp_path / "loop").findings == ["mask-spelling"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a link to another user")
@pytest.mark.parametrize("path", ["file", "folder/kept", "dangling", "own", "hard"])
def test_another_user_s_link_is_not_written_through(tmp_path, path):
    shared, private = tmp_path / "shared", tmp_path / "private"
    private.mkdir()
    (private / "kept").touch()
    shared.mkdir()
    shared.chmod(0o777)  # Without the sticky bit, the kernel protects nothing.
    for name, target in [("file", "kept"), ("folder", ""), ("dangling", "new")]:
        (shared / name).symlink_to(private / target)
        os.lchown(shared / name, STRANGER, STRANGER)
    (shared / "own").symlink_to("file")
    if path == "hard":
        os.link(private / "kept", shared / "hard")

    assert log_to(shared / path).findings == ["mask-spelling"]
    assert [(file.name, file.read_text()) for file in private.iterdir()] == [("kept", "")]
