import pytest

from e2e.guest.sandbox import obstacle


@pytest.fixture(scope="session")
def sandbox():
    if reason := obstacle():
        pytest.skip(reason)
