"""Masks on every interface of every vendor that has a stand-in."""

import pytest

from fakes.standins import BARE, INTERFACES, STANDINS

every_vendor = pytest.mark.parametrize("runtime", STANDINS.values(), ids=STANDINS)
every_interface = pytest.mark.parametrize("runtime", INTERFACES.values(), ids=INTERFACES)

SURVEY = "count set:0 first=alloc set:1 second=alloc get"


def surveyed(count, first, second):
    values = {"count": count, "set": "ok", "first": first, "second": second, "get": 1}
    return {key: str(value) for key, value in values.items()}


def having(verb):
    runtimes = {name: runtime for name, runtime in INTERFACES.items() if verb in runtime.calls}
    return pytest.mark.parametrize("runtime", runtimes.values(), ids=runtimes)


@every_interface
def test_a_mask_that_the_runtime_obeys_is_left_to_it_in_silence(runtime):
    for shim in (False, True):
        result = runtime.job(SURVEY, {runtime.variable: "4,6"}, shim)
        assert (result.values, result.stderr) == (surveyed(2, 4, 6), "")


@every_vendor
@pytest.mark.parametrize(
    ("typed", "code", "meant"),
    [
        ("4-6", "mask-spelling", surveyed(3, 4, 5)),
        ("[4, 6]", "mask-spelling", surveyed(2, 4, 6)),
        ("all", "mask-spelling", surveyed(8, 0, 1)),
        ("4,4,6", "mask-duplicate", surveyed(2, 4, 6)),
    ],
    ids=["range", "brackets", "all", "repeat"],
)
def test_a_mask_that_the_runtime_misreads_is_repaired(runtime, typed, code, meant):
    env = {runtime.variable: typed}
    assert runtime.job(SURVEY, env).values != meant
    result = runtime.job(SURVEY, env, shim=True)
    assert (result.values, result.findings) == (meant, [code])
    assert f'{runtime.variable}="{typed}"' in result.finding(code)


@every_vendor
def test_a_framework_that_parses_the_variable_itself_finds_it_repaired(runtime):
    result = runtime.job(
        f"{runtime.variable}=getenv:{runtime.variable}", {runtime.variable: "4-6"}, shim=True
    )
    assert (result.values, result.stderr) == ({runtime.variable: "4,5,6"}, "")


@every_interface
def test_a_mask_set_in_the_program_reaches_whichever_library_reads_it_repaired(runtime):
    steps = f"setenv:{runtime.variable}=4-6 {SURVEY}"
    assert runtime.job(steps).values != surveyed(3, 4, 5)
    result = runtime.job(steps, shim=True)
    assert (result.values, result.findings) == (surveyed(3, 4, 5), ["mask-spelling"])


@every_interface
def test_a_mask_that_the_runtime_ignores_holds_and_is_applied_once(runtime):
    # Applied twice, device 0 would be physical 2, and device 1 would not exist.
    env = {runtime.variable: "1,2"}
    assert runtime.job(SURVEY, env, fault="ignore-mask").values == surveyed(8, 0, 1)
    result = runtime.job(SURVEY, env, shim=True, fault="ignore-mask")
    assert (result.values, result.findings) == (surveyed(2, 1, 2), ["mask-ignored"])
    assert f'{runtime.variable}="1,2"' in result.finding("mask-ignored")


@every_interface
def test_renumbering_always_keeps_an_order_that_the_runtime_would_lose(runtime):
    env = {runtime.variable: "6,4", "VISSHIM_RENUMBER": "always"}
    assert runtime.job(SURVEY, env, fault="ignore-order").values != surveyed(2, 6, 4)
    result = runtime.job(SURVEY, env, shim=True, fault="ignore-order")
    assert (result.values, result.stderr) == (surveyed(2, 6, 4), "")


@having("name")
def test_properties_are_those_of_the_logical_device(runtime):
    for shim, physical in ((False, 1), (True, 6)):
        result = runtime.job("name:1", {runtime.variable: "4,6"}, shim, fault="ignore-mask")
        assert result.values["name"].endswith(f"stand-in {physical}")


@having("address")
def test_a_pci_address_is_that_of_the_logical_device(runtime):
    for shim, address in ((False, "0000:11:00.0"), (True, "0000:16:00.0")):
        result = runtime.job("address:1", {runtime.variable: "4,6"}, shim, fault="ignore-mask")
        assert result.values["address"] == address


@having("find")
def test_a_pci_address_finds_a_logical_device_and_no_hidden_one(runtime):
    steps = "shown=find:0000:16:00.0 hidden=find:0000:15:00.0"
    env = {runtime.variable: "4,6"}
    assert runtime.job(steps, env, fault="ignore-mask").values == {"shown": "6", "hidden": "5"}
    result = runtime.job(steps, env, shim=True, fault="ignore-mask")
    assert result.values == {"shown": "1", "hidden": f"error {runtime.invalid_device}"}


@having("owner")
def test_an_ordinal_inside_a_structure_is_logical(runtime):
    steps, env = "set:1 hold owner", {runtime.variable: "4,6"}
    result = runtime.job(steps, env, shim=True, fault="ignore-mask")
    assert result.values == {"set": "ok", "hold": "ok", "owner": "1"}


def test_kunlunxins_list_of_devices_is_no_longer_than_the_count():
    xpu, steps = STANDINS["kunlunxin"], "last=listed:1 past=listed:6"
    for shim, past in ((False, "6"), (True, "0")):
        result = xpu.job(steps, {xpu.variable: "4,6"}, shim, fault="ignore-mask")
        assert result.values == {"last": "1", "past": past}


def test_kunlunxin_attributes_are_those_of_the_logical_device():
    xpu = STANDINS["kunlunxin"]
    for shim, physical in ((False, "1"), (True, "6")):
        result = xpu.job("physical:1", {xpu.variable: "4,6"}, shim, fault="ignore-mask")
        assert result.values == {"physical": physical}


@every_interface
def test_an_empty_mask_leaves_no_device_even_where_the_runtime_ignores_it(runtime):
    steps, env = "count set:0 alloc", {runtime.variable: ""}
    assert runtime.job(steps, env, fault="ignore-mask").values["alloc"] == "0"
    values = runtime.job(steps, env, shim=True, fault="ignore-mask").values
    assert values["count"] in ("0", f"error {runtime.no_device}")
    errors = {f"error {runtime.no_device}", f"error {runtime.invalid_device}"}
    assert {values["set"], values["alloc"]} <= errors


@every_vendor
def test_a_device_that_does_not_exist_ends_the_list_and_is_named(runtime):
    env = {runtime.variable: "4,9"}
    assert runtime.job("count", env).values == {"count": "1"}
    result = runtime.job("count", env, shim=True)
    assert (result.values, result.findings) == ({"count": "1"}, ["mask-out-of-range"])
    assert "device 9" in result.finding("mask-out-of-range")


@every_vendor
def test_no_device_under_a_mask_that_lists_one_is_reported(runtime):
    result = runtime.job("count", {runtime.variable: "0"}, shim=True, devices=0)
    assert result.values == {"count": f"error {runtime.no_device}"}
    assert result.findings == ["no-device"]


@every_interface
def test_a_broken_runtime_keeps_its_error(runtime):
    result = runtime.job("count set:0", {runtime.variable: "4,6"}, shim=True, fault="broken")
    assert set(result.values.values()) == {f"error {runtime.broken}"}
    assert result.findings == ["runtime-error"]
    assert f"error {runtime.broken}" in result.finding("runtime-error")


def refused(runtime):
    return {runtime.variable: "4,two,6", "VISSHIM_MODE": "strict", "VISSHIM_REFUSAL": "fail"}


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
    steps = "count main=alloc set:1 pthread [ worker=alloc ]"
    for shim, count, main, worker in ((False, "8", "0", "0"), (True, "2", "4", "6")):
        result = BARE.job(steps, {BARE.variable: "4,6"}, shim, fault="ignore-mask")
        assert result.values == {"count": count, "main": main, "set": "ok", "worker": worker}
    result = BARE.job("set:1 pthread [ worker=alloc ]", {BARE.variable: "4,6"}, shim=True)
    assert result.values["worker"] == "6"


@pytest.mark.parametrize(
    ("vendor", "alias"),
    [
        ("kunlunxin", "XPU_VISIBLE_DEVICES"),
        ("metax", "CUDA_VISIBLE_DEVICES"),
        ("thead", "HGGC_VISIBLE_DEVICES"),
    ],
)
def test_an_alias_that_the_runtime_does_not_read_holds(vendor, alias):
    runtime = STANDINS[vendor]
    assert runtime.job(SURVEY, {alias: "4,6"}).values == surveyed(8, 0, 1)
    result = runtime.job(SURVEY, {alias: "4,6"}, shim=True)
    assert (result.values, result.stderr) == (surveyed(2, 4, 6), "")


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
    for shim, findings in ((False, []), (True, ["alias-conflict"])):
        result = STANDINS[vendor].job(SURVEY, {winner: "4,6", loser: "2,3"}, shim)
        assert (result.values, result.findings) == (surveyed(2, 4, 6), findings)


def test_a_metax_socket_is_passed_on_though_it_shows_more_devices_than_entries():
    for shim in (False, True):
        result = STANDINS["metax"].job(SURVEY, {"MACA_VISIBLE_DEVICES": "S1,S3"}, shim)
        assert (result.values, result.stderr) == (surveyed(4, 2, 3), "")
