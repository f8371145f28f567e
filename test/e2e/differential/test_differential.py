"""The shim does no harm to generated jobs."""

import pytest

from e2e.differential.case import (
    ASCEND,
    CUDA,
    HIP,
    NPU,
    ROCR,
    Case,
    Mask,
    Step,
    export,
    steps_of,
    visshim_run,
)
from e2e.differential.oracle import predict
from e2e.differential.running import Product, describe
from e2e.differential.search import failures, harm_in, shrink
from support.harness import SANITIZED


def batch(runtime, first, count, marks=()):
    seeds = range(first, first + (count // 8 if SANITIZED else count))
    return pytest.param(runtime, seeds, marks=marks, id=f"{len(seeds)} on {runtime}")


@pytest.mark.parametrize(
    ("runtime", "seeds"),
    [
        batch("hip-5.2", 0, 150),
        batch("cuda", 0, 150),
        batch("cuda-static", 0, 150),
        batch("ascend", 0, 150),
        batch("hip-5.2", 150, 500, pytest.mark.slow),
        batch("hip-6.3", 0, 60, pytest.mark.slow),
        batch("cuda", 150, 900, pytest.mark.slow),
        batch("cuda-static", 150, 900, pytest.mark.slow),
        batch("ascend", 150, 900, pytest.mark.slow),
    ],
)
def test_a_generated_job_gives_the_oracle_s_answer(runtime, seeds):
    product = Product()
    for seed, case, harm in failures(runtime, seeds, product):
        report = describe(*shrink(case, harm, product), product)
        pytest.fail(f"# --runtime {runtime} --seed {seed} --cases 1\n{report}", pytrace=False)


LIST = Step("devices")
UNMASK = Step("env", body=(Step("unsetenv", ASCEND), Step("unsetenv", NPU)))
RUN = visshim_run()
HIDE_ALL = Step("run", mask=Mask((), "none"))

#: Jobs that long runs have flagged, with their devices and findings.
# fmt: off
RARE = {
    "a worker that has set its own device was not moved": (
        Case("cuda", 4, program=steps_of(
            "pthread [ set:1 ] pthread [ get set:2 guard:1 [ alloc ] ] devices")),
        "0,1,2,3", set()),
    "a UUID that no device has widens nothing": (
        Case("cuda", 4, (export(CUDA, 0, spelling="uuid"),), (),
             (export(CUDA, 0, 4, spelling="uuid"), LIST)),
        "0", {"mask-out-of-range"}),
    "a number that no device has does not leave an allocation of UUIDs": (
        Case("cuda", 4, (export(CUDA, 3, spelling="uuid"),), (RUN,), (export(CUDA, 3, 5), LIST)),
        "3", {"mask-out-of-range"}),
    "an inner run records a mask that the outer one had no reason to": (
        Case("hip-5.2", 4, (export(NPU, 1),), (RUN, Step("env", body=(export(HIP, 0),)), RUN),
             (Step("unsetenv", HIP), LIST)),
        "0", {"outside-allocation"}),
    "a list is new once the lower mask that it counted in is gone": (
        Case("hip-5.2", 8, (export(ROCR, 0, 2), export(HIP, 0, 1)),
             (RUN, Step("env", body=(Step("unsetenv", ROCR),))), (LIST,)),
        "0,2", {"mask-relative"}),
    "an alias that says all is reported beside a counted mask": (
        Case("hip-5.2", 8, (), (visshim_run(7), Step("env", body=(export(HIP, 0),))),
             (Step("setenv", CUDA, Mask(None)), LIST)),
        "7", {"mask-relative", "mask-spelling"}),
    "a restored mask is as narrow as a launcher's variable had made it": (
        Case("ascend", 8, (export(ASCEND, 2, 3), export(NPU, 3)), (RUN, UNMASK), (LIST,)),
        "3", {"outside-allocation"}),
    "a list is new once the mask that overruled it is gone": (
        Case("ascend", 2, (export(ASCEND, 1), export(NPU, 0)),
             (RUN, Step("env", body=(Step("unsetenv", ASCEND),))), (LIST,)),
        "1", {"alias-obeyed", "mask-relative"}),
    "a launcher's variable does not replace a restored mask": (
        Case("ascend", 4, (), (visshim_run(3), UNMASK), (export(NPU, 2, 0), LIST)),
        "3", {"outside-allocation"}),
    "--visible none leaves a quoted lower mask": (
        Case("hip-5.2", 4, (export(ROCR, 4, spelling="quotes"),), (HIDE_ALL,), (LIST,)),
        "error", {"mask-spelling"}),
    "--visible none leaves a lower mask with blanks": (
        Case("hip-5.2", 4, (export(ROCR, 1, spelling="blanks"),), (HIDE_ALL,), (LIST,)),
        "error", {"mask-spelling"}),
    "a launcher's variable in another order takes no device away": (
        Case("ascend", 8, (export(ASCEND, 0, 3, 5), export(NPU, 3, 0, 5)), (), (LIST,)),
        "0,3,5", set()),
}
# fmt: on


@pytest.mark.parametrize(("case", "devices", "findings"), RARE.values(), ids=RARE)
def test_a_rare_job_gives_the_oracle_s_answer(case, devices, findings):
    expected = predict(case)
    assert (expected.lines[-1][1], expected.findings.get("s", set())) == (devices, findings)
    harm = harm_in(case, Product())
    assert not harm, describe(case, harm, Product())
