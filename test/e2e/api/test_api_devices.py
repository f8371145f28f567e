"""Counting, numbering and describing devices. Each answer must hold with and without the shim."""

import json

import pytest

from e2e.api import PROGRAMS, either_way, evaluate, machine, on_hip, on_standin
from fakes import cuda as cuda_standin
from fakes.standins import STANDINS
from support.harness import VISSHIM, run

TOPS = STANDINS["enflame"]
OVERVIEW = "overview(platform())"


@either_way
def test_a_refused_mask_is_an_error_and_not_a_machine_without_devices(hip, shim):
    env = {"HIP_VISIBLE_DEVICES": "4, 6", "VISSHIM_MODE": "strict"}
    assert on_hip(hip, OVERVIEW, env, shim) == ["EPERM", 101, ["mask-spelling"]]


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
@pytest.mark.parametrize(
    ("switches", "mask", "expected"),
    [
        ({"fault": "ignore-mask"}, "6,4", [[6, 4], [6, 4], ["mask-ignored"]]),
        ({"fault": "broken"}, "4,6", ["EIO", TOPS.broken, ["runtime-error"]]),
        ({"devices": 0}, None, [[], [], []]),
    ],
)
def test_a_faulty_runtime_is_told_from_one_without_devices(shim, switches, mask, expected):
    assert on_standin(TOPS, OVERVIEW, {TOPS.variable: mask}, shim, **switches) == expected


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


def after_the_program_counted(then):
    return f"""
        CDLL(RUNTIME).topsGetDeviceCount(byref(c_int()))
        {then}
        overview(platform())
    """


@either_way
def test_a_runtime_that_the_program_started_is_not_renumbered_again(shim):
    env = {TOPS.variable: "1,0", "VISSHIM_RENUMBER": "always"}
    assert on_standin(TOPS, after_the_program_counted("pass"), env, shim) == [[1, 0], [1, 0], []]


@either_way
@pytest.mark.parametrize(
    ("first", "later", "kept"),
    [("4,5,6,7", "0,1", [4, 5, 6, 7]), ("4", "4,6", [4]), (None, "3", list(range(8)))],
)
def test_a_mask_set_after_the_program_started_the_runtime_is_late(shim, first, later, kept):
    code = after_the_program_counted(f"os.environ[{TOPS.variable!r}] = {later!r}")
    expected = [["ENODATA"] * len(kept), kept, ["late-mask"]]
    assert on_standin(TOPS, code, {TOPS.variable: first}, shim) == expected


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
def test_a_mask_wider_than_the_first_is_obeyed_and_reported(shim):
    code = f'os.environ["TOPS_VISIBLE_DEVICES"] = "0,1"; {OVERVIEW}'
    assert on_standin(TOPS, code, {TOPS.variable: "4,6"}, shim) == [
        [0, 1],
        [0, 1],
        ["mask-widened"],
    ]


@either_way
def test_a_child_forked_after_the_start_is_told_so(shim):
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
    code = f"os.environ[{TOPS.variable!r}] = {mask!r}; {OVERVIEW}"
    assert on_standin(TOPS, code, env, shim) == expected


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
    assert in_company("load", PROGRAMS / "libplugin.so") == {
        "mask": "0",
        "inner": "2",
        "count": "2",
    }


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
