"""Real HIP, renumbered by the shim, must answer as it does when it applies the mask itself."""

import sys
from pathlib import Path

import pytest

from support.harness import BUILD

PROGRAM = BUILD / "test/e2e/shim/ordinals/hip-ordinals"
MASK = {"HIP_VISIBLE_DEVICES": "6,1,4"}
ALWAYS = {**MASK, "VISSHIM_RENUMBER": "always"}
# HIP 5.2 accepts these calls without looking at the ordinal.
UNCHECKED_BY_RUNTIME = {"5.2": {"hipMemPoolSetAccess", "hipMemPoolGetAccess"}}


def probe(hip, functions, env, shim=False):
    result = hip.run([PROGRAM, *functions], env, shim)
    assert result.status == 0
    assert list(result.values) == functions
    return result


@pytest.fixture(scope="module")
def functions(hip):
    names = hip.run([PROGRAM]).stdout.split()
    assert len(names) >= 39
    return names


@pytest.fixture(scope="module")
def masked_by_runtime(hip, functions):
    return probe(hip, functions, MASK).values


@pytest.fixture(scope="module")
def expected(masked_by_runtime):
    """The one difference: for the address of a hidden device, the shim's error is 101, not 1."""
    found = masked_by_runtime["hipDeviceGetByPCIBusId"].replace("1/", "101/")
    return {**masked_by_runtime, "hipDeviceGetByPCIBusId": found}


def test_each_probe_tells_a_masked_runtime_from_an_unmasked_one(hip, functions, masked_by_runtime):
    unmasked = probe(hip, functions, {}).values
    alike = {name for name in functions if unmasked[name] == masked_by_runtime[name]}
    assert alike == UNCHECKED_BY_RUNTIME.get(hip.version, set())


def test_every_function_answers_as_under_the_runtimes_own_mask(hip, functions, expected):
    result = probe(hip, functions, ALWAYS, shim=True)
    assert result.values == expected
    assert set(result.findings) == {"bad-ordinal"}


def test_a_runtime_that_obeys_its_mask_is_not_renumbered_again(hip, functions, masked_by_runtime):
    assert probe(hip, functions, MASK, shim=True).values == masked_by_runtime


def test_the_runtimes_call_to_itself_is_not_translated_twice(hip):
    # Translated again, ordinals 6 and 4 would be out of range for the inner call.
    result = probe(hip, ["hipDeviceGetP2PAttribute"], ALWAYS, shim=True)
    assert result.values["hipDeviceGetP2PAttribute"].split()[1:3] == ["0/1", "0/1"]


@pytest.fixture
def deaf_runtime(hip, tmp_path):
    """HIP as a fork might ship it: the same code, which reads its mask under another name."""
    code = Path(hip.library).read_bytes()
    assert b"HIP_VISIBLE_DEVICES" in code
    renamed = code.replace(b"HIP_VISIBLE_DEVICES", b"OUR_VISIBLE_DEVICES")
    (tmp_path / "libamdhip64.so.5").write_bytes(renamed)
    return {**MASK, "LD_LIBRARY_PATH": tmp_path}


def test_a_runtime_that_ignores_its_mask_is_renumbered(hip, functions, expected, deaf_runtime):
    alone = probe(hip, ["hipSetDevice"], deaf_runtime)
    assert alone.values["hipSetDevice"].split() == ["0/0", "0/1", "0/2", "0/3"]

    result = probe(hip, functions, deaf_runtime, shim=True)
    assert result.values == expected
    assert 'HIP_VISIBLE_DEVICES="6,1,4"' in result.finding("mask-ignored")


FIRST_CALL = """
import sys
from ctypes import CDLL, byref, c_int, c_void_p, create_string_buffer
hip, number, address = CDLL(sys.argv[1]), byref(c_int()), create_string_buffer(32)
print(f"first={eval(sys.argv[2])}")
hip.hipDeviceGetPCIBusId(address, 32, 2)
print(f"address={address.value.decode()}")
"""


@pytest.mark.parametrize(
    "call",
    [
        "hip.hipRuntimeGetVersion(number)",
        "hip.hiprtcVersion(number, number)",
        "hip.hiprtcCreateProgram(byref(c_void_p()), b'int one;', b'one', 0, None, None)",
        "hip['__hipPushCallConfiguration'](1, 1, 1, 1, None, None)",
    ],
)
def test_renumbering_holds_whichever_call_wakes_the_runtime(hip, call):
    if "hiprtc" in call and hip.version == "7.2":
        pytest.skip("from HIP 7 on, hiprtc is not in the runtime's library")
    result = hip.run([sys.executable, "-c", FIRST_CALL, hip.library, call], ALWAYS, shim=True)
    assert result.values == {"first": "0", "address": "0000:14:00.0"}
    assert result.findings == []
