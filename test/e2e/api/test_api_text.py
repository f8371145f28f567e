"""The parts of the C API that need no runtime: detection, vendors, masks and variables."""

import pytest

from e2e.api import evaluate, on_hip, on_standin
from fakes.standins import STANDINS
from support.level_zero import INTEL_NODES
from support.masks import CUDA, HIP, ROCR

TOPS = STANDINS["enflame"]


@pytest.mark.parametrize(
    ("nodes", "env", "vendor"),
    [
        ("", {}, "cpu"),
        ("", {CUDA: "0"}, "cpu"),
        ("/dev/nvidiactl", {}, "nvidia"),
        ("/dev/kfd", {CUDA: "0"}, "amd"),
        ("/dev/kfd /dev/mkfd", {}, "hygon"),
        ("/dev/kfd /dev/nvidiactl", {HIP: "0"}, "amd"),
        ("/dev/kfd /dev/nvidiactl", {}, "nvidia"),
        ("/dev/kfd /dev/davinci_manager", {"ASCEND_RT_VISIBLE_DEVICES": "0"}, "ascend"),
        ("/dev/kfd", {"VISSHIM_VENDOR": " Sunrise "}, "sunrise"),
        ("", {"VISSHIM_VENDOR": "acme"}, "unknown"),
        (INTEL_NODES, {}, "intel"),
        ("/sys/bus/pci/drivers/i915", {}, "cpu"),
        # Intel's built-in graphics give way to another vendor's card, unless only they have a mask.
        (f"{INTEL_NODES} /dev/nvidiactl", {}, "nvidia"),
        (f"{INTEL_NODES} /dev/kfd", {}, "amd"),
        (f"{INTEL_NODES} /dev/nvidiactl", {CUDA: "0", "ZE_AFFINITY_MASK": "0"}, "nvidia"),
        (f"{INTEL_NODES} /dev/nvidiactl", {"ZE_AFFINITY_MASK": "0"}, "intel"),
    ],
)
def test_an_accelerator_is_known_by_its_nodes_or_the_setting(nodes, env, vendor):
    code = '[text("vendor_detect"), runtimes_loaded()]'
    assert evaluate(code, env, nodes=nodes) == [vendor, []]


def test_a_vendor_with_devices_beats_a_runtime_without(hip):
    code = 'CDLL(RUNTIME); [text("platform_vendor", platform()), text("vendor_detect")]'
    code = f"RUNTIME = {str(TOPS.library)!r}; {code}"
    assert evaluate(code, nodes="") == ["enflame", "cpu"]
    assert on_hip(hip, code) == ["amd", "amd"]


def test_a_loaded_runtime_is_known_under_any_name(tmp_path):
    renamed = TOPS.install(tmp_path).rename(tmp_path / "libwheel-1a2b.so")
    code = f"CDLL({str(renamed)!r}); overview(platform())"
    assert evaluate(code, {TOPS.variable: "3"}) == [[3], [3], []]


def test_a_32_bit_library_earlier_in_the_path_is_passed_over(tmp_path):
    (tmp_path / TOPS.soname).write_bytes(b"\x7fELF\x01".ljust(64, b"\0"))
    env = {"LD_LIBRARY_PATH": f"{tmp_path}::{TOPS.library.parent}"}
    assert evaluate('call("device_count", platform())', env) == 8


def test_each_vendors_variables_are_listed():
    code = '{name: sum(rows(1, "vendor_variable", name), []) for name, in rows(1, "vendor_name")}'
    listed = evaluate(code)
    assert listed.keys() == STANDINS.keys() | {"amd", "intel", "nvidia"}
    assert listed["amd"] == [HIP, CUDA]
    assert all(standin.variable in listed[vendor] for vendor, standin in STANDINS.items())


def test_a_mask_is_parsed_and_mapped_both_ways():
    # The text, the count, the physical index of logical 1, and the logical index of physical 4.
    rows = {
        "[6, 4]": ["6,4", 2, 4, 1],
        "0-2,2": ["0,1,2", 3, 1, "ENOENT"],
        "ALL": ["all", "ENODATA", 1, 4],
        "": ["-1", 0, "EINVAL", "ENOENT"],
        "GPU-ab,GPU-cd": ["GPU-ab,GPU-cd", 2, "ENODATA", "ENOENT"],
        "4,two": "EINVAL",
        "S0": "EINVAL",
        "0-2000": "E2BIG",
    }
    code = f"""
        def read(typed):
            mask = make("mask_parse", None, typed)
            if isinstance(mask, str):
                return mask
            mapped = call("mask_to_physical", mask, 1), call("mask_to_logical", mask, 4)
            return [text("mask_text", mask), call("mask_count", mask), *mapped]

        assert text("mask_text", make("mask_parse", "metax", "S0")) == "S0"
        {{typed: read(typed) for typed in {list(rows)}}}
    """
    assert evaluate(code) == rows


def test_a_mask_for_a_child_goes_to_every_alias():
    code = """
        cases = [("amd", "2-3"), ("enflame", "all"), ("ascend", "1,0"), ("amd", "$(reboot)")]
        [variables("mask", *case) for case in cases]
    """
    assert evaluate(code) == [
        {HIP: "2,3", CUDA: "2,3"},
        {"TOPS_VISIBLE_DEVICES": None},
        "EINVAL",
        "EINVAL",
    ]


@pytest.mark.parametrize(
    "env",
    [
        {HIP: "4, 5, 6"},
        {ROCR: "4,5,6", CUDA: "4,5,6"},
        {ROCR: "6,5,4", HIP: "2,1,0"},
    ],
)
def test_a_child_without_visshim_sees_the_devices_that_it_was_given(hip, env):
    given = on_hip(hip, "child_variables(platform(), 2, 0)", env)
    assert on_hip(hip, "overview(platform())[1]", env | given | {"VISSHIM_MODE": "off"}) == [6, 4]


def test_a_child_can_be_given_any_of_all_devices_or_none():
    code = "[child_variables(platform(), 7), child_variables(platform())]"
    assert on_standin(TOPS, code) == [{TOPS.variable: "7"}, {TOPS.variable: "NoDevFiles"}]
