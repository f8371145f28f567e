"""A file's name must be unique under test/. What a scenario may use depends on its marker:

none    tools/check runs it: the packages of tools/lib/packages-check.txt, and no network
slow    CI runs it: also the other lists there, and conda-forge through conda_env()
large   only `pytest -m large` runs it

What is downloaded stays in ~/.cache/visshim. HIP 7.2 comes from Debian experimental, and its tests
skip if it has gone from there. test/job/hip_job.c lists the steps that `hip.job()` takes.
"""

import pytest

from support.harness import Hip


@pytest.fixture(scope="session", params=["5.2", pytest.param("6.3", marks=pytest.mark.slow)])
def hip(request):
    """Real HIP on simulated GPUs. The two releases read masks differently."""
    return Hip.from_debian() if request.param == "5.2" else Hip.from_conda()
