"""The modes and the log, on AMD's own runtime."""

import os
import re

import pytest

from e2e.shim.scenario import STRICT, Scenario, answers, scenarios
from support.masks import HIP, INVALID

WARN = {"VISSHIM_MODE": "warn"}
FAULTS = pytest.mark.parametrize(
    ("env", "code"),
    [
        ({HIP: "4, 6"}, "mask-spelling"),
        ({HIP: "4,4"}, "mask-duplicate"),
        ({HIP: "4,two"}, "mask-invalid"),
        ({HIP: "4,9"}, "mask-out-of-range"),
        ({HIP: "1", "CUDA_VISIBLE_DEVICES": "2"}, "alias-conflict"),
        ({HIP: "1,2", "ROCR_VISIBLE_DEVICES": "1,2"}, "double-mask"),
        ({"AMD_VISIBLE_DEVICES": "4"}, "wrong-variable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)


@FAULTS
def test_strict_refuses_a_fault_even_when_quiet(hip, env, code):
    result = hip.job("count alloc", {**env, **STRICT, "VISSHIM_LOG": "quiet"}, shim=True)
    assert (result.values, result.findings) == ({"count": INVALID, "alloc": INVALID}, [code])


@FAULTS
def test_warn_reports_a_fault_and_off_does_not_and_both_leave_it(hip, env, code):
    steps = f"devices alloc getenv:{HIP}"
    without = hip.job(steps, env).values
    for mode, findings in [("warn", [code]), ("off", [])]:
        result = hip.job(steps, {**env, "VISSHIM_MODE": mode}, shim=True)
        assert (result.values, result.findings) == (without, findings)


# fmt: off
@scenarios(
    Scenario("strict binds the threads of a healthy program", "set:1 ?=worker", "4", "6",
             env=STRICT),
    Scenario("strict refuses a widened mask", f"setenv:{HIP}=0 ?=alloc", "0", INVALID,
             "mask-widened", env=STRICT),
    Scenario("a call that needs no device works after a refusal", "?=count ?=error-name",
             "2 | hipErrorInvalidDevice", f"{INVALID} | hipErrorInvalidDevice", "mask-spelling",
             mask="4,6,", env=STRICT),
    Scenario("a refusal outlasts a corrected mask", f"?=count setenv:{HIP}=4 ?=alloc", "2 | 4",
             f"{INVALID} | {INVALID}", "mask-spelling", mask="4,6,", env=STRICT),
    Scenario("warn binds no thread", "set:1 ?=worker", "4", findings="unbound-thread", env=WARN),
    Scenario("nor does off", "set:1 ?=worker", "4", env={"VISSHIM_MODE": "off"}),
    Scenario("warn fails no call for an index out of range", "?=alloc", "4",
             findings="bad-ordinal", env=WARN | {"VISSHIM_DEVICE": "5"}),
    Scenario("with binding off, the mask is still repaired", "set:1 set:2 ?=alloc ?=worker",
             "4 | 4", "6 | 4", "mask-spelling", mask="4,5-6",
             env={"VISSHIM_DEVICE": "off"}),
    Scenario("letter case and blanks do not matter", "?=alloc", "4", "6", mask="4,6,",
             env={"VISSHIM_MODE": " Enforce", "VISSHIM_LOG": "QUIET\r", "VISSHIM_DEVICE": "1 "}),
    Scenario("findings wait for a call that starts the runtime", f"error-name ?=getenv:{HIP}",
             "0-1", "0,1", mask="0-1", env={"VISSHIM_DEVICE": "x"}),
)
def test_each_setting_has_its_effect(hip, scenario):
    scenario.check(hip)
# fmt: on


@pytest.mark.parametrize("call", ["count", "get", "set:0", "alloc", "sync", "context:0"])
def test_a_refused_call_gives_invalid_device_and_leaves_it_as_the_last_error(hip, call):
    steps = f"?={call} ?=peek-error ?=last-error ?=last-error pthread [ ?={call} ]"
    result = hip.job(steps, {HIP: "0-3", **STRICT}, shim=True)
    assert answers(result) == f"{INVALID} | 101 | 101 | 0 | {INVALID}"
    assert result.findings == ["mask-spelling"]


@pytest.mark.parametrize("name", ["MODE", "DEVICE", "RENUMBER", "LOG"])
def test_a_bad_setting_is_reported_and_the_default_applies(hip, name):
    result = hip.job("set:1 worker", {HIP: "4,6", f"VISSHIM_{name}": "may\x1bbe"}, shim=True)
    assert (result.values["worker"], result.findings) == ("6", ["bad-setting"])
    assert re.search(rf'VISSHIM_{name}="may\\\w+be"', result.finding("bad-setting"))


def test_info_shows_the_runtime_its_devices_and_each_thread_bound(hip):
    result = hip.job("set:1 worker again=worker", {HIP: "4,6", "VISSHIM_LOG": "info"}, shim=True)
    lines = result.stderr.splitlines()
    assert result.findings == []
    assert any("libamdhip64" in line for line in lines)
    assert any(re.search(r"\b0\b.*\b4\b.*\b1\b.*\b6\b", line) for line in lines)
    assert len([line for line in lines if "thread" in line]) == 2


def test_debug_says_more_than_info_and_nothing_on_stdout(hip):
    info, debug = (
        hip.job("set:1 worker", {HIP: "4,6", "VISSHIM_LOG": level}, shim=True)
        for level in ("info", "debug")
    )
    assert info.stdout == debug.stdout == "set=ok\nworker=6\n"
    assert len(debug.stderr.splitlines()) > len(info.stderr.splitlines())


def test_a_log_file_takes_the_place_of_stderr_and_is_appended_to(hip, tmp_path):
    log = tmp_path / "visshim.log"
    log.write_text("earlier\n")
    result = hip.job("spawn [ count ] count", {HIP: "0-1", "VISSHIM_LOG_FILE": log}, shim=True)
    earlier, child, parent = log.read_text().splitlines()
    assert (result.stderr, earlier) == ("", "earlier")
    assert "mask-spelling" in child and "mask-spelling" in parent


def test_a_log_file_is_named_for_the_host_and_pid_that_its_lines_give(hip, tmp_path):
    env = {HIP: "0-1", "VISSHIM_LOG_FILE": tmp_path / "%h:%p"}
    hip.job("fork [ count ] count", env, shim=True)
    logs = list(tmp_path.iterdir())
    assert len(logs) == 2
    for log in logs:
        assert re.fullmatch(rf"{re.escape(os.uname().nodename)}:\d+", log.name)
        assert log.read_text().startswith(f"visshim[{log.name}] mask-spelling: ")


def test_a_healthy_program_creates_no_log_file(hip, tmp_path):
    hip.job("set:1 worker", {HIP: "4,6", "VISSHIM_LOG_FILE": tmp_path / "log"}, shim=True)
    assert list(tmp_path.iterdir()) == []
