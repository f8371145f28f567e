"""Counting, numbering and describing devices. Each answer must hold with and without the shim."""

import json

import pytest

from e2e.api import PROGRAMS, either_way, evaluate, machine, on_hip, on_standin
from e2e.cli.doctoring import variables
from fakes import cuda as cuda_standin
from fakes.standins import STANDINS
from support.harness import VISSHIM, run

TOPS = STANDINS["enflame"]
OVERVIEW = "overview(platform())"


def test_real_hip_describes_a_device_by_a_uuid_that_a_mask_can_name(hip):
    code = """
        opened = platform()
        devices = make("devices_new", opened)
        [text("devices_uuid", devices, 0), call("device_to_logical", opened, 6), *overview(opened)]
    """
    uuid = "GPU-" + "16" * 8
    assert on_hip(hip, code, {"HIP_VISIBLE_DEVICES": "6"}) == [uuid, 0, [6], [6], []]
    by_name = on_hip(hip, code, {"ROCR_VISIBLE_DEVICES": uuid})
    assert by_name == [uuid, "ENODATA", ["ENODATA"], [6], []]


@either_way
def test_the_cuda_driver_describes_its_devices(shim):
    code = """
        opened = platform()
        devices = make("devices_new", opened)
        fields = [text(f"devices_{field}", devices, 1) for field in ("name", "pci_address", "uuid")]
        [*fields, call("device_to_logical", opened, 6), call("device_to_logical", opened, 5)]
    """
    env = cuda_standin.environment() | {"CUDA_VISIBLE_DEVICES": "[4, 6]"}
    described = [cuda_standin.name(6), cuda_standin.pci_address(6), cuda_standin.uuid(6)]
    assert evaluate(code, env, shim) == [*described, 1, "ENOENT"]


@either_way
def test_a_device_that_cannot_be_read_fails_the_list(shim):
    code = """
        opened = platform()
        listed = make("devices_new", opened)
        [call("device_count", opened), listed, api.visshim_vendor_error() != 0, codes(opened)]
    """
    assert on_standin(TOPS, code, shim=shim, unreadable=2) == [8, "EIO", True, ["runtime-error"]]


def test_what_a_runtime_has_no_function_for_is_unknown():
    code = 'text("devices_name", make("devices_new", platform()), 0)'
    assert on_standin(STANDINS["kunlunxin"], code) == "ENODATA"


def test_a_missing_runtime_is_told_from_one_that_cannot_be_loaded(tmp_path):
    assert evaluate('[platform("sunrise"), platform("cpu")]') == ["ENOENT", "ENOENT"]
    (tmp_path / TOPS.soname).write_text("cut short")
    broken = evaluate('overview(platform("Enflame"))', {"LD_LIBRARY_PATH": tmp_path})
    assert broken == ["ELIBBAD", 0, ["runtime-error"]]


@either_way
def test_an_unknown_vendor_is_masked_by_cudas_variable(shim):
    env = cuda_standin.environment(fault="ignore-mask") | {"CUDA_VISIBLE_DEVICES": "6,4"}
    expected = [[6, 4], [6, 4], ["mask-ignored", "unknown-vendor"]]
    assert evaluate('overview(platform("acme"))', env, shim) == expected


COUNTS = "CDLL(RUNTIME).topsGetDeviceCount(byref(c_int()))"


def sets(mask):
    return f"os.environ[{TOPS.variable!r}] = {mask!r}"


@either_way
@pytest.mark.parametrize(
    ("text", "before", "expected"),
    [
        ("TOPS=4,6 & FAKE_FAULT=broken", [], ["EIO", TOPS.broken, ["runtime-error"]]),
        ("FAKE_DEVICES=0", [], [[], [], []]),
        ("TOPS=4,6", [sets("0,1")], [[0, 1], [0, 1], ["mask-widened"]]),
        # The program has started the runtime, which must not be renumbered again.
        ("TOPS=1,0 & VISSHIM_RENUMBER=always", [COUNTS], [[1, 0], [1, 0], []]),
        ("TOPS=4,5,6,7", [COUNTS, sets("0,1")], [["ENODATA"] * 4, [4, 5, 6, 7], ["late-mask"]]),
        ("TOPS=4", [COUNTS, sets("4,6")], [["ENODATA"], [4], ["late-mask"]]),
        ("", [COUNTS, sets("3")], [["ENODATA"] * 8, list(range(8)), ["late-mask"]]),
    ],
)
def test_the_devices_are_those_of_the_runtime_whatever_came_before(shim, text, before, expected):
    assert on_standin(TOPS, "; ".join([*before, OVERVIEW]), variables(text), shim) == expected


@either_way
def test_the_mask_may_change_until_the_first_count_and_no_longer(shim):
    code = """
        opened = platform()
        loaded = runtimes_loaded()
        os.environ["TOPS_VISIBLE_DEVICES"] = "5, 3"
        call("device_count", opened)
        os.environ["TOPS_VISIBLE_DEVICES"] = "1"
        [loaded, *overview(platform())]
    """
    expected = [[], [5, 3], [5, 3], ["late-mask", "mask-spelling"]]
    assert on_standin(TOPS, code, shim=shim) == expected


@either_way
def test_a_child_forked_after_the_start_gets_a_finding(shim):
    code = """
        opened = platform()
        before = codes(opened)
        if not (child := os.fork()):
            os._exit(codes(opened) != ["forked"])
        [before, os.waitpid(child, 0)[1], codes(opened)]
    """
    assert on_standin(TOPS, code, shim=shim) == [[], 0, []]


@either_way
@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        ("5", [[5], [5], []]),
        ("all", [[4, 5], [4, 5], ["mask-spelling", "outside-allocation"]]),
        ("1", [[5], [5], ["mask-relative"]]),
        ("2,3", ["EPERM", TOPS.invalid_device, ["outside-allocation"]]),
    ],
)
def test_the_allocation_holds(shim, mask, expected):
    printed = run([VISSHIM, "env", "--vendor=enflame", "--visible=4,5", "--format=json"]).stdout
    env = json.loads(printed) | {"LD_PRELOAD": None}
    assert on_standin(TOPS, f"{sets(mask)}; {OVERVIEW}", env, shim) == expected


@either_way
def test_it_tells_whether_the_shim_is_there(shim):
    assert evaluate('call("preload_active")', shim=shim) == int(shim)


@pytest.mark.parametrize(("meddle", "threads", "left"), [(None, 32, "unset"), (1, 1, "1")])
def test_the_environment_survives_the_runtimes_start(meddle, threads, left):
    env = {"TOPS_VISIBLE_DEVICES": "4, 6", "MEDDLE": meddle, "MALLOC_PERTURB_": 85}
    assert run([PROGRAMS / "api-race", threads], machine(env)).values == {
        "agreed": str(threads),
        "misread": "0",
        "TOPS_VISIBLE_DEVICES": "4, 6",
        "BYSTANDER": "here",
        "MEDDLED_199": left,
    }


def in_company(*arguments, **env):
    env = {"LD_LIBRARY_PATH": PROGRAMS, TOPS.variable: "4, 6"} | env
    result = run([PROGRAMS / "api-company", *arguments], machine(env))
    assert result.status == 0
    return result.values


def test_a_thread_counts_while_a_plugins_constructor_uses_the_api():
    values = in_company("load", PROGRAMS / "libplugin.so")
    assert values == {"mask": "0", "inner": "2", "count": "2"}


@pytest.mark.slow
def test_a_child_forked_while_other_threads_use_the_api_can_use_it():
    assert in_company("fork") == {"failed": "0"}


def test_a_child_spawned_while_the_runtime_starts_inherits_the_real_environment():
    values = in_company("spawn")
    assert (values[TOPS.variable], values["count"]) == ("4, 6", "2")


def test_bad_arguments_get_the_headers_errors():
    result = run([PROGRAMS / "api-contract"], TOPS.environment())
    assert (result.status, result.stderr) == (0, "")
    assert int(result.values["checks"]) > 0
