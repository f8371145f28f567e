"""The modes and the log, on AMD's own runtime."""

import os
import re

import pytest

from support.harness import run
from support.masks import HIP, INVALID

STRICT = {"VISSHIM_MODE": "strict", "VISSHIM_REFUSAL": "fail"}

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


def test_strict_lets_a_healthy_program_run_and_binds_its_threads(hip):
    result = hip.job("set:1 worker", {HIP: "4,6", **STRICT}, shim=True)
    assert (result.values["worker"], result.stderr) == ("6", "")


def test_strict_refuses_a_widened_mask(hip):
    result = hip.job(f"setenv:{HIP}=0 alloc", {HIP: "4,6", **STRICT}, shim=True)
    assert (result.values, result.findings) == ({"alloc": INVALID}, ["mask-widened"])


@pytest.mark.parametrize("call", ["count", "get", "set:0", "alloc", "sync", "context:0"])
def test_a_refused_call_gives_invalid_device_and_leaves_it_as_the_last_error(hip, call):
    steps = f"first={call} peek-error last-error cleared=last-error pthread [ worker={call} ]"
    result = hip.job(steps, {HIP: "0-3", **STRICT}, shim=True)
    assert result.values == {
        "first": INVALID,
        "peek-error": "101",
        "last-error": "101",
        "cleared": "0",
        "worker": INVALID,
    }
    assert result.findings == ["mask-spelling"]


def test_calls_that_need_no_device_work_after_a_refusal(hip):
    result = hip.job("count error-name", {HIP: "0-3", **STRICT}, shim=True)
    assert result.values == {"count": INVALID, "error-name": "hipErrorInvalidDevice"}


def test_a_refusal_outlasts_a_corrected_mask(hip):
    result = hip.job(f"count setenv:{HIP}=0 alloc", {HIP: "0-3", **STRICT}, shim=True)
    assert result.values == {"count": INVALID, "alloc": INVALID}


@pytest.mark.parametrize("mode", ["strict", "warn", "off"])
def test_only_enforce_writes_to_the_environment(mode):
    env = {HIP: "0-3", "VISSHIM_MODE": mode}
    without, shimmed = (run(["env", "-u", "LD_PRELOAD"], env, shim) for shim in (False, True))
    assert shimmed == without


@pytest.mark.parametrize(("mode", "findings"), [("warn", ["unbound-thread"]), ("off", [])])
def test_warn_and_off_bind_no_thread(hip, mode, findings):
    result = hip.job("set:1 worker", {HIP: "4,6", "VISSHIM_MODE": mode}, shim=True)
    assert (result.values["worker"], result.findings) == ("4", findings)


def test_warn_neither_refuses_nor_moves_a_thread_for_an_index_out_of_range(hip):
    env = {HIP: "4,6", "VISSHIM_MODE": "warn", "VISSHIM_DEVICE": "5"}
    result = hip.job("alloc", env, shim=True)
    assert (result.values, result.findings) == ({"alloc": "4"}, ["bad-ordinal"])


def test_letter_case_and_blanks_in_a_setting_do_not_matter(hip):
    env = {HIP: "4;6", "VISSHIM_MODE": " Enforce", "VISSHIM_LOG": "QUIET\r", "VISSHIM_DEVICE": "1 "}
    result = hip.job("alloc", env, shim=True)
    assert (result.values, result.stderr) == ({"alloc": "6"}, "")


@pytest.mark.parametrize("name", ["MODE", "DEVICE", "RENUMBER", "LOG"])
def test_a_bad_setting_is_reported_and_the_default_applies(hip, name):
    result = hip.job("set:1 worker", {HIP: "4,6", f"VISSHIM_{name}": "may\x1bbe"}, shim=True)
    assert (result.values["worker"], result.findings) == ("6", ["bad-setting"])
    assert re.search(rf'VISSHIM_{name}="may\\\w+be"', result.finding("bad-setting"))


def test_findings_wait_for_a_call_that_starts_the_runtime(hip):
    result = hip.job(f"error-name getenv:{HIP}", {HIP: "0-1", "VISSHIM_DEVICE": "x"}, shim=True)
    assert (result.values["getenv"], result.stderr) == ("0,1", "")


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


def test_a_finding_is_not_lost_with_a_log_file_that_cannot_be_opened(hip, tmp_path):
    env = {HIP: "0-1", "VISSHIM_LOG_FILE": tmp_path / "missing/log"}
    result = hip.job("devices", env, shim=True)
    assert result.values == {"devices": "0,1"}
    assert "mask-spelling" in result.findings
