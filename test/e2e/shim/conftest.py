import pytest

from support.harness import Hip
from support.hip7 import Hip7

RELEASES = {"5.2": Hip.from_debian, "6.3": Hip.from_conda, "7.2": Hip7.from_experimental}


@pytest.fixture(
    scope="session",
    params=["5.2", *(pytest.param(later, marks=pytest.mark.slow) for later in ("6.3", "7.2"))],
)
def hip(request):
    """The shim's own scenarios also run on the current release, under the current glibc."""
    return RELEASES[request.param]()
