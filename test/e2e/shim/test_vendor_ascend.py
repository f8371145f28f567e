"""Ascend's own rules: no default device, counted references, and masks that ascend."""

import pytest

from fakes.standins import INTERFACES

NAMES = ["ascend", "ascend-old", "ascend-rt"]
MASK = {"ASCEND_RT_VISIBLE_DEVICES": "4,6"}
NO_CONTEXT = "error 107002"
WORKERS = "pthread [ worker=alloc ] " * 3


@pytest.fixture(params=NAMES)
def ascend(request):
    return INTERFACES[request.param]


@pytest.fixture(params=["auto", "always"])
def env(request):
    return MASK | {"VISSHIM_RENUMBER": request.param}


def test_with_no_device_selected_a_thread_still_has_none(ascend, env):
    steps = "count get alloc pthread [ worker=alloc ] references:4"
    result = ascend.job(steps, env, shim=True)
    assert result.values == ascend.job(steps, env).values
    assert (result.values["worker"], result.values["references"]) == (NO_CONTEXT, "0")


def test_ascend_device_id_is_the_logical_device_of_a_thread_that_selects_none(ascend, env):
    steps, env = "main=alloc pthread [ worker=alloc ]", env | {"ASCEND_DEVICE_ID": "1"}
    for shim, landing in ((False, NO_CONTEXT), (True, "6")):
        result = ascend.job(steps, env, shim)
        assert (result.values, result.stderr) == ({"main": landing, "worker": landing}, "")


def test_a_selection_outranks_ascend_device_id(ascend):
    result = ascend.job(
        "set:0 pthread [ worker=alloc ]", MASK | {"ASCEND_DEVICE_ID": "1"}, shim=True
    )
    assert result.values["worker"] == "4"


@pytest.mark.parametrize("reset", ["reset", "force-reset"])
def test_no_hidden_reference_outlives_the_programs_reset(ascend, env, reset):
    result = ascend.job(f"set:1 {WORKERS} done={reset}:1 references:6", env, shim=True)
    assert result.values == {"set": "ok", "worker": "6", "done": "ok", "references": "0"}


def test_the_device_lives_until_the_last_of_the_programs_own_references_is_dropped(ascend, env):
    steps = f"set:1 set:1 {WORKERS} reset:1 between=alloc reset:1 references:6"
    values = ascend.job(steps, env, shim=True).values
    assert (values["between"], values["reset"], values["references"]) == ("6", "ok", "0")


def test_a_reset_on_another_thread_counts_too(ascend, env):
    values = ascend.job("set:1 pthread [ alloc reset:1 ] references:6", env, shim=True).values
    assert values == {"set": "ok", "alloc": "6", "reset": "ok", "references": "0"}


def test_a_reset_through_the_other_layer_counts_too(env):
    steps = f"set:1 {WORKERS} reset=call:rtDeviceReset(1) references:6"
    values = INTERFACES["ascend"].job(steps, env, shim=True).values
    assert (values["reset"], values["references"]) == ("ok", "0")


def test_a_reset_drops_only_that_devices_references(ascend, env):
    steps = "set:1 pthread [ alloc set:0 reset:0 ] other=references:4 main=alloc"
    values = ascend.job(steps, env, shim=True).values
    assert (values["other"], values["main"]) == ("0", "6")


def test_a_call_after_the_reset_does_not_bring_the_device_back(ascend, env):
    steps = f"set:1 {WORKERS} reset:1 main=alloc pthread [ late=alloc ] references:6"
    for shim in (False, True):
        values = ascend.job(steps, env, shim).values
        assert (values["main"], values["late"]) == (NO_CONTEXT, NO_CONTEXT)
        assert values["references"] == "0"


@pytest.mark.parametrize("preset", ["ASCEND_DEVICE_ID", "VISSHIM_DEVICE"])
def test_a_variable_does_not_bind_the_thread_that_selected_and_reset_again(ascend, preset):
    steps = f"set:1 {WORKERS} reset:1 main=alloc references:6"
    for shim in (False, True):
        values = ascend.job(steps, MASK | {preset: "1"}, shim).values
        assert (values["main"], values["references"]) == (NO_CONTEXT, "0")


def test_a_device_that_was_reset_is_no_longer_selected(ascend, env):
    result = ascend.job("set:1 reset:1 set:0 pthread [ worker=alloc ]", env, shim=True)
    assert (result.values["worker"], result.stderr) == ("4", "")


def test_a_device_that_is_selected_again_binds_workers_again(ascend, env):
    steps = f"set:1 {WORKERS} reset:1 set:1 pthread [ again=alloc ] reset:1 references:6"
    values = ascend.job(steps, env, shim=True).values
    assert (values["again"], values["references"]) == ("6", "0")


def test_a_worker_that_outlives_a_reset_is_bound_to_the_device_that_is_selected_again(ascend, env):
    steps = "set:1 pthread [ alloc pthread [ reset:1 set:1 ] again=alloc ] reset:1 references:6"
    values = ascend.job(steps, env, shim=True).values
    assert (values["again"], values["references"]) == ("6", "0")


def test_a_device_that_only_visshim_selected_is_freed_by_one_reset(ascend, env):
    steps = f"alloc {WORKERS} reset:1 references:6"
    values = ascend.job(steps, env | {"ASCEND_DEVICE_ID": "1"}, shim=True).values
    assert values == {"alloc": "6", "worker": "6", "reset": "ok", "references": "0"}


def test_one_reset_too_many_fails_as_it_would_without_the_shim(ascend, env):
    steps = f"set:1 {WORKERS} reset:1 extra=reset:1"
    extra = ascend.job(steps, env).values["extra"]
    assert extra.startswith("error")
    assert ascend.job(steps, env, shim=True).values["extra"] == extra


@pytest.mark.parametrize(
    "steps",
    [
        "set:1 pthread [ context:0 worker=alloc ]",
        "context:0 set:1 pthread [ set-context worker=alloc ]",
    ],
    ids=["created", "handed over"],
)
def test_a_threads_own_context_is_not_displaced(ascend, env, steps):
    result = ascend.job(steps, env, shim=True)
    assert (result.values["worker"], result.stderr) == ("4", "")


def test_a_context_that_main_created_selects_its_device(ascend, env):
    steps = "context:1 pthread [ worker=alloc ]"
    for shim, landing in ((False, NO_CONTEXT), (True, "6")):
        assert ascend.job(steps, env, shim).values["worker"] == landing


def test_a_worker_that_only_runs_a_model_is_bound():
    steps = "set:1 pthread [ worker=call:aclmdlExecute(1,0,@) ]"
    for shim, landing in ((False, NO_CONTEXT), (True, "6")):
        assert INTERFACES["ascend-old"].job(steps, MASK, shim).values["worker"] == landing


def test_asking_for_its_device_takes_no_reference_and_still_binds_the_lower_layer(env):
    steps = "set:1 pthread [ get references:6 worker=call:rtMalloc(@,16) ]"
    values = INTERFACES["ascend"].job(steps, env, shim=True).values
    assert values == {"set": "ok", "get": "1", "references": "1", "worker": "6"}


@pytest.mark.parametrize("name", ["ascend", "ascend-old"])
def test_the_programs_initialisation_is_the_first(name):
    result = INTERFACES[name].job("count init second=init set:1 pthread [ alloc ]", MASK, shim=True)
    assert (result.values["init"], result.values["second"]) == ("ok", "error 100002")
    assert (result.values["alloc"], result.stderr) == ("6", "")


def test_a_descending_mask_keeps_the_runtimes_error_and_gets_the_sorted_list(ascend):
    for shim, findings in ((False, []), (True, ["mask-order"])):
        result = ascend.job("count", {ascend.variable: "6,4"}, shim)
        assert (result.values, result.findings) == ({"count": "error 207004"}, findings)
    assert f"export {ascend.variable}=4,6" in result.finding("mask-order")


@pytest.mark.parametrize(("typed", "count"), [("0-3", "4"), ("1, 2", "2")])
def test_a_mask_that_the_runtime_would_silently_cut_to_one_device_is_read_whole(typed, count):
    acl = INTERFACES["ascend"]
    for shim, expected in ((False, "1"), (True, count)):
        assert acl.job("count", {acl.variable: typed}, shim).values == {"count": expected}


@pytest.fixture
def default_device(tmp_path):
    """The step with which torch_npu starts from CANN 8.3 on."""
    (tmp_path / "acl.json").write_text('{"defaultDevice":{"default_device":"0"}}')
    return f"init=call:aclInit({tmp_path}/acl.json)"


@pytest.mark.parametrize(
    ("steps", "setting", "without", "landing"),
    [
        ("set:1 pthread [ alloc ]", {}, "4", "6"),
        ("set:1 pthread [ get alloc ]", {}, "4", "6"),
        ("get alloc", {"VISSHIM_DEVICE": "rank", "LOCAL_RANK": "1"}, "4", "6"),
        ("get pthread [ get alloc ]", {"VISSHIM_DEVICE": "1"}, "4", "6"),
        ("pthread [ get alloc ]", {}, "4", "4"),
        ("set:1 pthread [ set:0 alloc ]", {}, "4", "4"),
        ("get alloc", {"ASCEND_DEVICE_ID": "1"}, "4", "4"),
    ],
)
def test_a_default_device_is_no_selection(env, default_device, steps, setting, without, landing):
    for shim, physical in ((False, without), (True, landing)):
        result = INTERFACES["ascend"].job(f"{default_device} {steps}", env | setting, shim)
        assert (result.values["alloc"], result.stderr) == (physical, "")
        assert "get" not in steps or result.values["get"] == {"4": "0", "6": "1"}[physical]


def test_a_bound_worker_does_not_open_the_default_device(env, default_device):
    steps = f"{default_device} set:1 pthread [ get alloc ] references:4"
    for shim, references in ((False, "1"), (True, "0")):
        assert INTERFACES["ascend"].job(steps, env, shim).values["references"] == references


def test_ascend_device_id_does_not_answer_get_device(ascend, env):
    """Before CANN 8.3, torch_npu selects its own device only if that call fails."""
    result = ascend.job("get set:1 alloc", env | {"ASCEND_DEVICE_ID": "0"}, shim=True)
    assert result.values == {"get": NO_CONTEXT, "set": "ok", "alloc": "6"}


@pytest.mark.parametrize(("mask", "devices"), [("4,6", "4,6"), ("1,2", "1,2"), ("1-3", "1,2,3")])
def test_the_chips_library_does_not_apply_a_hidden_mask_again(mask, devices):
    env = {"VISSHIM_RENUMBER": "always"}
    steps = f"setenv:ASCEND_RT_VISIBLE_DEVICES={mask} devices"
    assert INTERFACES["ascend"].job(steps, env, shim=True).values["devices"] == devices


def test_opening_a_device_without_its_daemon_selects_it(env):
    steps = f"""call:aclrtSetDeviceWithoutTsdVXX(1) {WORKERS}
        call:aclrtResetDeviceWithoutTsdVXX(1) references:6"""
    values = INTERFACES["ascend"].job(steps, env, shim=True).values
    assert (values["worker"], values["references"]) == ("6", "0")
