"""Selecting a device, and carrying it to other threads."""

import pytest

from e2e.api import either_way, evaluate, on_hip, on_standin
from fakes import cuda as cuda_standin
from fakes.standins import STANDINS

TOPS, ASCEND = STANDINS["enflame"], STANDINS["ascend"]


def test_a_worker_lands_on_the_wrong_gpu_until_it_binds(hip):
    code = """
        state = make("state_new", platform(), 1)
        land = lambda: lands_on(HIP, "hipMalloc")
        [land(), on_new_thread(land), on_new_thread(lambda: call("state_bind", state), land)]
    """
    assert on_hip(hip, code, {"HIP_VISIBLE_DEVICES": "4,6"}) == [6, 4, 6]


@either_way
@pytest.mark.parametrize("vendor", STANDINS)
def test_every_vendor_is_detected_masked_and_bound(vendor, shim):
    standin = STANDINS[vendor]
    code = f"""
        opened = platform()
        states = [make("state_new", opened, index) for index in (-1, 1)]
        make("devices_new", opened).value
        vendor = text("platform_vendor", opened)
        api.visshim_platform_close(opened)

        def work():
            for state in states * 2:
                assert call("state_bind", state) == 0
                yield lands_on(RUNTIME, {standin.function("alloc")!r})
        [vendor, on_new_thread(lambda: list(work()))]
    """
    assert on_standin(standin, code, {standin.variable: " 4;6"}, shim) == [vendor, [4, 6, 4, 6]]


@either_way
def test_bind_undoes_the_programs_own_selection(shim):
    code = """
        state = make("state_new", platform(), 1)
        CDLL(RUNTIME).topsSetDevice(0)
        [call("state_bind", state), lands_on(RUNTIME, "topsMalloc")]
    """
    assert on_standin(TOPS, code, {TOPS.variable: "4,6"}, shim) == [0, 6]


@pytest.mark.parametrize(("shim", "ordinal"), [(False, 6), (True, 1)])
def test_a_state_gives_the_number_that_the_runtime_takes(shim, ordinal):
    code = """
        state = make("state_new", platform(), 1)
        [call("state_index", state), call("state_ordinal", state), lands_on(RUNTIME, "topsMalloc")]
    """
    env = {TOPS.variable: "4,6"}
    assert on_standin(TOPS, code, env, shim, fault="ignore-mask") == [1, ordinal, 6]


@either_way
@pytest.mark.parametrize(
    ("mask", "index", "expected"),
    [
        ("4,6", 2, ["EINVAL", ["bad-ordinal"]]),
        ("4,6", 4, ["EINVAL", ["bad-ordinal"]]),
        ("none", 0, ["ENODEV", []]),
        ("none", -1, ["ENODEV", []]),
    ],
)
def test_an_index_out_of_range_is_never_reinterpreted(shim, mask, index, expected):
    code = f'opened = platform(); [make("state_new", opened, {index}), codes(opened)]'
    assert on_standin(TOPS, code, {TOPS.variable: mask}, shim) == expected


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, 0),
        ({"ASCEND_DEVICE_ID": "3"}, 3),
        ({"VISSHIM_DEVICE": "5"}, 5),
        ({"VISSHIM_DEVICE": "rank", "LOCAL_RANK": "10"}, 2),
    ],
)
def test_the_default_device_follows_the_settings(env, expected):
    assert on_standin(ASCEND, 'call("device_default", platform())', env) == expected


@either_way
def test_ascends_references_are_all_given_back(shim):
    code = """
        def references():
            counts = [c_int(), c_int()]
            for physical, count in enumerate(counts):
                CDLL(RUNTIME).standin_references(byref(count), physical)
            return [count.value for count in counts]

        first, second, twin = [make("state_new", platform(), index) for index in (0, 1, 1)]
        on_new_thread(*[lambda: call("state_bind", second)] * 100)
        history = [references()]
        for state in [first, second] * 10:
            call("state_bind", state)
        for state in (first, second, twin):
            api.visshim_state_free(state)
            history.append(references())
        [history[0], *history[2:]]
    """
    assert on_standin(ASCEND, code, shim=shim) == [[1, 3], [0, 1], [0, 0]]


@either_way
def test_a_state_at_the_cuda_driver_moves_cudart_and_holds_one_context(shim):
    code = f"""
        driver, cudart = CDLL({str(cuda_standin.LIBCUDA)!r}), {str(cuda_standin.LIBCUDART[13])!r}
        opened = platform()
        seen = [driver.standin_cuda_initialised(), call("device_count", opened)]
        seen.append(driver.standin_cuda_created_contexts())
        state = make("state_new", opened, 1)
        api.visshim_state_free(state)
        seen.append(driver.standin_cuda_live_contexts())
        state = make("state_new", opened, 1)
        use = lambda: CDLL(cudart).cudaMalloc(byref(c_void_p()), c_size_t(16))
        bind = lambda: call("state_bind", state)
        worker = on_new_thread(bind, use, driver.standin_cuda_last_used)
        [*seen, worker, driver.standin_cuda_created_contexts()]
    """
    env = cuda_standin.environment() | {"CUDA_VISIBLE_DEVICES": "4,6"}
    assert evaluate(code, env, shim) == [0, 2, 0, 0, 6, 1 << 6]
