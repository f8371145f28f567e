"""Under races every allocation still lands on the right device, and ThreadSanitizer is silent."""

import pytest

from e2e.loader.loader_platform import Platform, build_programs, meson, rows
from e2e.loader.loader_stress import STRESSES
from support.harness import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def thread_sanitizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thread-sanitizer")
    alone = ["-Dcli=disabled", "-Dapi=false", "-Dpython=disabled", "-Dman=disabled"]
    meson(ROOT, folder / "shim", "-Db_sanitize=thread", *alone)
    sanitize = ["-Dc_args=-fsanitize=thread", "-Dc_link_args=-fsanitize=thread"]
    return Platform(
        programs=build_programs(folder, *sanitize),
        shim=folder / "shim/src/shim/libvisshim.so",
        # A forked child inherits threads that have ended, and that only its parent can join.
        env={"TSAN_OPTIONS": "halt_on_error=1:atexit_sleep_ms=0:report_thread_leaks=0"},
    )


@pytest.mark.parametrize("stress", rows(STRESSES))
def test_every_allocation_lands_right(stress, tmp_path):
    Platform().check(stress, tmp_path)


# The toy starts up in pthread_once. ThreadSanitizer's survives no fork and no cancellation.
@pytest.mark.parametrize("stress", rows(row for row in STRESSES if "start-up" not in row.name))
def test_thread_sanitizer_finds_no_race(thread_sanitizer, stress, tmp_path):
    thread_sanitizer.check(stress, tmp_path)


@pytest.mark.parametrize("stress", rows(row for row in STRESSES if row.real))
def test_every_allocation_lands_right_on_real_hip(hip, stress, tmp_path):
    Platform().check(stress, tmp_path, hip)
