"""Masks on every interface of every vendor that has a stand-in."""

import pytest

from e2e.shim.scenario import STRICT, answers, compare
from fakes import machine
from fakes.standins import BARE, INTERFACES, STANDINS

every_vendor = pytest.mark.parametrize("runtime", STANDINS.values(), ids=STANDINS)
every_interface = pytest.mark.parametrize("runtime", INTERFACES.values(), ids=INTERFACES)

# The count, the physical index of devices 0 and 1, and the current device.
SURVEY = "?=count set:0 ?=alloc set:1 ?=alloc ?=get"
UNMASKED, MASKED = "8 | 0 | 1 | 1", "2 | 4 | 6 | 1"
IGNORES_MASK = machine.variables(fault="ignore-mask")


def having(verb):
    runtimes = {name: runtime for name, runtime in INTERFACES.items() if verb in runtime.calls}
    return pytest.mark.parametrize("runtime", runtimes.values(), ids=runtimes)


@every_interface
def test_a_mask_that_the_runtime_obeys_is_left_to_it_in_silence(runtime):
    compare(runtime, SURVEY, {runtime.variable: "4,6"}, MASKED)


@every_vendor
@pytest.mark.parametrize(
    ("typed", "code", "meant"),
    [
        ("4-6", "mask-spelling", "3 | 4 | 5 | 1"),
        ("[4, 6]", "mask-spelling", MASKED),
        ("all", "mask-spelling", UNMASKED),
        ("4,4,6", "mask-duplicate", MASKED),
    ],
    ids=["range", "brackets", "all", "repeat"],
)
def test_a_mask_that_the_runtime_misreads_is_repaired(runtime, typed, code, meant):
    env = {runtime.variable: typed}
    assert answers(runtime.job(SURVEY, env)) != meant
    result = runtime.job(SURVEY, env, shim=True)
    assert (answers(result), result.findings) == (meant, [code])


@every_vendor
def test_a_framework_that_parses_the_variable_itself_finds_it_repaired(runtime):
    compare(runtime, f"?=getenv:{runtime.variable}", {runtime.variable: "4-6"}, "4-6", "4,5,6")


@every_interface
def test_a_mask_set_in_the_program_reaches_whichever_library_reads_it_repaired(runtime):
    steps = f"setenv:{runtime.variable}=4-6 {SURVEY}"
    assert answers(runtime.job(steps)) != "3 | 4 | 5 | 1"
    result = runtime.job(steps, shim=True)
    assert (answers(result), result.findings) == ("3 | 4 | 5 | 1", ["mask-spelling"])


@every_interface
def test_a_mask_that_the_runtime_ignores_holds_and_is_applied_once(runtime):
    # Applied twice, device 0 would be physical 2, and device 1 would not exist.
    env = {runtime.variable: "1,2"} | IGNORES_MASK
    compare(runtime, SURVEY, env, UNMASKED, "2 | 1 | 2 | 1", "mask-ignored")


@every_interface
def test_renumbering_always_keeps_an_order_that_the_runtime_would_lose(runtime):
    env = {runtime.variable: "6,4", "VISSHIM_RENUMBER": "always"}
    assert answers(runtime.job(SURVEY, env, fault="ignore-order")) != "2 | 6 | 4 | 1"
    result = runtime.job(SURVEY, env, shim=True, fault="ignore-order")
    assert (answers(result), result.stderr) == ("2 | 6 | 4 | 1", "")


# The steps, and the answers without the shim and with it, for each runtime that has the verb.
NUMBERED = {
    "address": ("?=address:1", "0000:11:00.0", "0000:16:00.0"),
    "find": ("?=find:0000:16:00.0 ?=find:0000:15:00.0", "6 | 5", "1 | error {invalid}"),
    "owner": ("set:1 hold ?=owner", "1", "1"),
    "listed": ("?=listed:1 ?=listed:6", "1 | 6", "1 | 0"),
    "physical": ("?=physical:1", "1", "6"),
}


@pytest.mark.parametrize(
    ("verb", "name"),
    [(verb, name) for verb in NUMBERED for name in INTERFACES if verb in INTERFACES[name].calls],
)
def test_every_device_number_is_logical_where_the_runtime_ignores_the_mask(verb, name):
    runtime = INTERFACES[name]
    steps, plain, shimmed = (text.format(invalid=runtime.invalid_device) for text in NUMBERED[verb])
    env = {runtime.variable: "4,6"} | IGNORES_MASK
    compare(runtime, steps, env, plain, shimmed, "mask-ignored")


@having("name")
def test_properties_are_those_of_the_logical_device(runtime):
    for shim, physical in ((False, 1), (True, 6)):
        result = runtime.job("name:1", {runtime.variable: "4,6"}, shim, fault="ignore-mask")
        assert result.values["name"].endswith(f"stand-in {physical}")


@every_interface
def test_an_empty_mask_leaves_no_device_even_where_the_runtime_ignores_it(runtime):
    steps, env = "count set:0 alloc", {runtime.variable: ""}
    assert runtime.job(steps, env, fault="ignore-mask").values["alloc"] == "0"
    values = runtime.job(steps, env, shim=True, fault="ignore-mask").values
    assert values["count"] in ("0", f"error {runtime.no_device}")
    errors = {f"error {runtime.no_device}", f"error {runtime.invalid_device}"}
    assert {values["set"], values["alloc"]} <= errors


@every_vendor
def test_a_device_that_does_not_exist_ends_the_list(runtime):
    compare(runtime, "?=count", {runtime.variable: "4,9"}, "1", findings="mask-out-of-range")


@every_vendor
def test_no_device_under_a_mask_that_lists_one_is_reported(runtime):
    env = {runtime.variable: "0"} | machine.variables(devices=0)
    compare(runtime, "?=count", env, f"error {runtime.no_device}", findings="no-device")


@every_interface
def test_a_broken_runtime_keeps_its_error(runtime):
    env, error = {runtime.variable: "4,6", "FAKE_FAULT": "broken"}, f"error {runtime.broken}"
    compare(runtime, "?=count ?=set:0", env, f"{error} | {error}", findings="runtime-error")


def refused(runtime):
    return {runtime.variable: "4,two,6"} | STRICT


@every_interface
def test_a_refusal_is_the_vendors_invalid_device_error(runtime):
    steps = "set:0 alloc pthread [ worker=alloc ]"
    env = refused(runtime) | {"VISSHIM_LOG": "quiet"}
    assert runtime.job(steps, env).values["alloc"] == "4"
    result = runtime.job(steps, env, shim=True)
    assert set(result.values.values()) == {f"error {runtime.invalid_device}"}
    assert result.findings == ["mask-invalid"]


@having("last-error")
def test_a_refusal_is_the_last_error_too(runtime):
    env = refused(runtime)
    result = runtime.job("alloc last-error", env, shim=True)
    assert result.values["last-error"] == f"error {runtime.invalid_device}"


@having("error-name")
def test_a_function_that_returns_text_is_not_refused(runtime):
    steps = f"alloc error-name:{runtime.invalid_device}"
    env = refused(runtime)
    result = runtime.job(steps, env, shim=True)
    assert result.values["error-name"] == runtime.job(steps, env).values["error-name"]


def test_a_runtime_with_nothing_but_count_and_set_device_is_held_too():
    steps, env = "?=count ?=alloc set:1 ?=worker", {BARE.variable: "4,6"}
    compare(BARE, steps, env | IGNORES_MASK, "8 | 0 | 0", "2 | 4 | 6", "mask-ignored")
    compare(BARE, "set:1 ?=worker", env, "4", "6")


@pytest.mark.parametrize(
    ("vendor", "alias"),
    [
        ("kunlunxin", "XPU_VISIBLE_DEVICES"),
        ("metax", "CUDA_VISIBLE_DEVICES"),
        ("thead", "HGGC_VISIBLE_DEVICES"),
    ],
)
def test_an_alias_that_the_runtime_does_not_read_holds(vendor, alias):
    compare(STANDINS[vendor], SURVEY, {alias: "4,6"}, UNMASKED, MASKED)


@pytest.mark.parametrize(
    ("vendor", "winner", "loser"),
    [
        ("ascend", "ASCEND_RT_VISIBLE_DEVICES", "NPU_VISIBLE_DEVICES"),
        ("cambricon", "CN_VISIBLE_DEVICES", "MLU_VISIBLE_DEVICES"),
        ("iluvatar", "CUDA_VISIBLE_DEVICES", "ILUVATAR_VISIBLE_DEVICES"),
        ("kunlunxin", "CUDA_VISIBLE_DEVICES", "XPU_VISIBLE_DEVICES"),
        ("metax", "MACA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"),
        ("thead", "CUDA_VISIBLE_DEVICES", "HGGC_VISIBLE_DEVICES"),
    ],
)
def test_aliases_that_disagree_keep_the_runtimes_precedence(vendor, winner, loser):
    env = {winner: "4,6", loser: "2,3"}
    compare(STANDINS[vendor], SURVEY, env, MASKED, findings="alias-conflict")


def test_a_metax_socket_is_passed_on_though_it_shows_more_devices_than_entries():
    compare(STANDINS["metax"], SURVEY, {"MACA_VISIBLE_DEVICES": "S1,S3"}, "4 | 2 | 3 | 1")
