"""OpenMP, Java and Go programs on real HIP. Each language has its own way with threads."""

import subprocess
from pathlib import Path

import pytest

from e2e.launchers.private import require
from support.harness import BUILD, environment
from support.masks import HIP

SOURCES = Path(__file__).parent / "programs"
BUILT = BUILD / "test/e2e/clients"


@pytest.fixture
def openmp():
    return [BUILT / "openmp"]


@pytest.fixture(scope="session")
def java(tmp_path_factory):
    require("javac", "java")
    classes = tmp_path_factory.mktemp("java")
    subprocess.run(
        ["javac", "-d", classes, SOURCES / "Threads.java"], env=environment(), check=True
    )
    return ["java", "-XX:-UsePerfData", "-cp", classes, "Threads", BUILT / "libgpu.so"]


@pytest.fixture(scope="session")
def go(tmp_path_factory):
    require("go")
    home = tmp_path_factory.mktemp("go")
    flags = f"-L{BUILT} -lgpu -Wl,-rpath,{BUILT}"
    env = environment({"HOME": home, "GOPROXY": "off", "CGO_LDFLAGS": flags})
    subprocess.run(["go", "build", "-o", home, SOURCES / "threads.go"], env=env, check=True)
    return [home / "threads"]


@pytest.fixture
def both(request, hip):
    """Runs a case on GPUs 4 and 6: first without the shim, then with it."""

    def run(language, case):
        argv = [*request.getfixturevalue(language), case]
        results = [hip.run(argv, {HIP: "4,6"}, shim) for shim in (False, True)]
        assert [result.status for result in results] == [0, 0]
        return results

    return run


def slow(*row):
    return pytest.param(*row, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "language, case, gpus",
    [
        ("openmp", "no-selection", "444"),
        ("openmp", "thread-for-each-gpu", "46"),
        ("openmp", "probe-then-work-on-0", "444"),
        slow("java", "no-selection", "44"),
        slow("java", "thread-for-each-gpu", "464"),
        slow("java", "worker-selects", "64"),
        slow("go", "no-selection", "44"),
        slow("go", "thread-for-each-gpu", "464"),
        slow("go", "worker-selects", "64"),
    ],
)
def test_a_healthy_program_keeps_its_devices_and_prints_nothing(both, language, case, gpus):
    for result in both(language, case):
        assert (result.stdout.split(), result.stderr) == (list(gpus), "")


@pytest.mark.parametrize(
    "language, case, without, within, findings",
    [
        ("openmp", "main-selects", "644", "666", []),
        slow("go", "main-selects", "64", "66", []),
        # To the shim, these selections are a worker's.
        slow("java", "main-selects", "644", "666", ["thread-moved"]),
        slow("go", "goroutine-migrates", "644", "666", ["thread-moved"]),
    ],
)
def test_a_thread_that_selects_nothing_follows_the_one_selection(
    both, language, case, without, within, findings
):
    plain, shimmed = both(language, case)
    assert (plain.stdout.split(), shimmed.stdout.split()) == (list(without), list(within))
    assert shimmed.findings == findings
