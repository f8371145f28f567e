"""`visshim env`: the variables of `visshim run`, in four formats."""

import json

import pytest

from e2e.launchers.jobs import PRINT_ENVIRONMENT, masks_of, on_enflame, variables_of, visshim_run
from fakes.standins import STANDINS
from support.harness import SHIM, VISSHIM, assert_stopped, run

FORMATS = ["sh", "env-file", "json", "slurm"]
ENFLAME = ["--vendor", "enflame"]


def visshim_env(*options, env=None):
    return run([VISSHIM, "env", *options], env)


def read_sh(text, env):
    # Without its quotes `eval` would fold blanks, as with any program's output.
    script = 'eval "$1" && exec "$2" "$3"'
    return variables_of(run(["sh", "-c", script, "sh", text, *PRINT_ENVIRONMENT], env))


def read_env_file(text, _):
    return dict(line.split("=", 1) for line in text.split("\n") if line)


def read_json(text, env):
    return {name: value for name, value in (env | json.loads(text)).items() if value is not None}


def read_slurm(text, env):
    variables = dict(env)
    for line in filter(None, text.split("\n")):
        verb, rest = line.split(" ", 1)
        if verb == "unset":
            variables.pop(rest, None)
        else:
            assert verb == "export"
            variables.update([rest.split("=", 1)])
    return variables


READERS = {"sh": read_sh, "env-file": read_env_file, "json": read_json, "slurm": read_slurm}


def ours(variables):
    prefixes = ("VISSHIM_", "RAY_", "LD_PRELOAD")
    return masks_of(variables) | {n: v for n, v in variables.items() if n.startswith(prefixes)}


def applied(form, *options, env=None):
    """Our variables, once the reader of that format has applied the output."""
    result = visshim_env("--format", form, *options, env=env)
    assert result.status == 0, result
    return ours(READERS[form](result.stdout, env or {}))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("options", "env"),
    [
        ("", {}),
        ("--vendor ascend --visible 0-3 --device rank --mode strict --ray", {}),
        ("--vendor amd", {"ROCR_VISIBLE_DEVICES": "2,3", "CUDA_VISIBLE_DEVICES": "2,3"}),
        ("--vendor amd --visible all", {"HIP_VISIBLE_DEVICES": "4"}),
        ("", {"TOPS_VISIBLE_DEVICES": "4,6", "VISSHIM_LOG": "info", "SLURM_JOB_ID": "7"}),
    ],
)
def test_every_format_gives_the_variables_that_run_sets(form, options, env):
    launched = run([*visshim_run(*options.split()), *PRINT_ENVIRONMENT], env)
    assert applied(form, *options.split(), env=env) == ours(variables_of(launched))


def test_the_default_is_for_sh_and_survives_an_eval_without_quotes():
    script = 'eval $("$0" env --vendor enflame --visible 4,6); echo "$TOPS_VISIBLE_DEVICES"'
    assert run(["sh", "-c", script, VISSHIM]).stdout == "4,6\n"


def test_evaluated_variables_hold_a_program_to_the_allocation():
    tops = STANDINS["enflame"]
    script = 'eval "$("$0" env --visible 4,6)"; TOPS_VISIBLE_DEVICES=5 exec "$@"'
    result = run(["sh", "-c", script, VISSHIM, *tops.command("set:0")], on_enflame())
    assert (result.status, result.findings) == (123, ["outside-allocation"])


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "value", ["it's", '"a"  b', "$(touch marker)`touch marker`", "a\\n;b #c", "x=y", "é%p"]
)
def test_a_value_stays_text(form, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = visshim_env("--format", form, env={"VISSHIM_LOG_FILE": value})
    assert READERS[form](result.stdout, {})["VISSHIM_LOG_FILE"] == value
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("value", ["a\nexport EXTRA=1", "a\r", "a" * 70_000], ids=len)
def test_a_value_that_a_format_cannot_hold_is_an_error_and_never_a_second_line(form, value):
    result = visshim_env("--format", form, env={"VISSHIM_LOG_FILE": value})
    if form in ("sh", "json"):
        assert READERS[form](result.stdout, {})["VISSHIM_LOG_FILE"] == value
    else:
        assert_stopped(result, 125, "VISSHIM_LOG_FILE=")
        assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("form", FORMATS)
def test_a_name_that_a_shell_would_misread_is_left_out(form):
    result = visshim_env("--format", form, env={"VISSHIM_A;echo B": "1"})
    assert result.status == 0
    assert "VISSHIM_A" not in result.stdout


def test_json_is_valid_whatever_the_bytes_and_null_removes():
    options = ["--format", "json", *ENFLAME, "--visible", "all"]
    variables = json.loads(visshim_env(*options, env={"VISSHIM_LOG_FILE": b"a\xff"}).stdout)
    assert variables["VISSHIM_LOG_FILE"] == "a\ufffd"
    assert variables["TOPS_VISIBLE_DEVICES"] is None
    assert variables["LD_PRELOAD"] == str(SHIM)


@pytest.mark.parametrize("upper", [{}, {"CUDA_VISIBLE_DEVICES": "2,3"}])
def test_ray_gets_the_hip_variable_that_it_demands_beside_rocr(upper):
    env = {"ROCR_VISIBLE_DEVICES": "2,3"} | upper
    assert masks_of(applied("json", "--vendor", "amd", "--ray", env=env)) == {
        "ROCR_VISIBLE_DEVICES": "2,3",
        "HIP_VISIBLE_DEVICES": "0,1",
        "CUDA_VISIBLE_DEVICES": "0,1",
    }


@pytest.mark.parametrize(("name", "hint"), [("acme", "platform --all"), ("ascnd", "=ascend")])
def test_an_unknown_vendor_gets_the_cuda_variable_and_a_finding(name, hint):
    result = visshim_env("--format", "json", "--vendor", name, "--visible", "4,6")
    assert masks_of(json.loads(result.stdout)) == {"CUDA_VISIBLE_DEVICES": "4,6"}
    assert (result.status, result.findings) == (0, ["unknown-vendor"])
    assert hint in result.stderr


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [("--visible 4,two", 123, '"two"'), ("--expect 3", 122, "expected 3 devices")],
)
def test_a_failure_prints_no_variable(options, status, text):
    result = visshim_env(*options.split(), env=on_enflame())
    assert_stopped(result, status, text)
