"""The shim does no harm to generated jobs."""

import pytest

from e2e.differential.running import Product, describe
from e2e.differential.search import failures, shrink
from support.harness import SANITIZED


def batch(runtime, first, count, marks=()):
    seeds = range(first, first + (count // 8 if SANITIZED else count))
    return pytest.param(runtime, seeds, marks=marks, id=f"{len(seeds)} on {runtime}")


@pytest.mark.parametrize(
    ("runtime", "seeds"),
    [
        batch("hip-5.2", 0, 200),
        batch("cuda", 0, 150),
        batch("cuda-static", 0, 150),
        batch("ascend", 0, 150),
        batch("hip-5.2", 200, 500, pytest.mark.slow),
        batch("hip-6.3", 0, 60, pytest.mark.slow),
        batch("cuda", 150, 900, pytest.mark.slow),
        batch("cuda-static", 150, 900, pytest.mark.slow),
        batch("ascend", 150, 900, pytest.mark.slow),
    ],
)
def test_a_job_differs_only_as_the_first_promise_allows(runtime, seeds):
    product = Product()
    for seed, case, harm in failures(runtime, seeds, product):
        report = describe(*shrink(case, harm, product), product)
        pytest.fail(f"# --runtime {runtime} --seed {seed} --cases 1\n{report}", pytrace=False)
