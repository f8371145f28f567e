import pytest

from support.harness import Hip


@pytest.fixture(scope="session", params=["5.2", pytest.param("6.3", marks=pytest.mark.slow)])
def hip(request):
    """Real HIP on simulated GPUs. The two releases read masks differently."""
    return Hip.from_debian() if request.param == "5.2" else Hip.from_conda()
