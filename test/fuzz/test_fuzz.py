"""Builds the libFuzzer targets with clang, ASan and UBSan, and runs them.

    /usr/bin/python3 -m pytest -m slow test/fuzz                                # seeded, as in CI
    VISSHIM_FUZZ_SECONDS=150 /usr/bin/python3 -m pytest -m slow test/fuzz -s    # a long run

The top of each target describes its input. One that fails is saved in build-fuzz/; replay it with
build-fuzz/test/fuzz/fuzz-TARGET FILE. With the fix, add it to regressions/TARGET/.

Inputs are at most 8 KiB, so the limits on size are not reached. `object` builds only well-formed
tables, since the shim reads what the loader has accepted. libelf is not instrumented.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
FUZZ_BUILD = Path(f"{BUILD}-fuzz")
PROGRAMS = FUZZ_BUILD / "test/fuzz"
SECONDS = os.environ.get("VISSHIM_FUZZ_SECONDS")

# Executions in a short run, the longest input, and the dictionaries.
TARGETS = {
    "mask": (20_000, 256, ["mask"]),
    "settings": (5_000, 256, ["environment"]),
    "records": (5_000, 512, ["mask", "environment"]),
    "published": (20_000, 1024, []),
    "process": (5_000, 512, ["mask", "environment"]),
    "envfile": (20_000, 1024, ["envfile"]),
    "binary": (50_000, 8192, ["binary"]),
    "object": (20_000, 512, []),
}


@pytest.fixture(scope="module", autouse=True)
def fuzzers():
    if not shutil.which("clang"):
        pytest.skip("libFuzzer needs clang")
    if not (FUZZ_BUILD / "build.ninja").exists():
        setup = ["meson", "setup", "-Dtests=true", "-Dwerror=true", "-Doptimization=1"]
        compilers = {"CC": "clang", "CXX": "clang++"}
        subprocess.run([*setup, FUZZ_BUILD, ROOT], env=os.environ | compilers, check=True)
    subprocess.run(["ninja", "--quiet", "-C", FUZZ_BUILD, "fuzzers"], check=True)


def run_fuzzer(target, *arguments):
    """Returns libFuzzer's log."""
    options = ["-timeout=20", f"-artifact_prefix={FUZZ_BUILD}/{target}-"]
    result = subprocess.run(
        [PROGRAMS / f"fuzz-{target}", *options, *arguments],
        env={"PATH": os.defpath, "UBSAN_OPTIONS": "print_stacktrace=1"},
        stderr=subprocess.PIPE,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr[-6000:]
    return result.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_the_properties_hold_for_mutated_input(target, tmp_path):
    runs, longest, dictionaries = TARGETS[target]
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    if target == "binary":
        seeds = [PROGRAMS / "specimen", PROGRAMS / "libspecimen.so"]
    else:
        seeds = (HERE / "seeds" / target).iterdir()
    for seed in [*seeds, *HERE.glob(f"regressions/{target}/*")]:
        shutil.copy(seed, corpus)

    options = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={runs}"]
    if dictionaries:
        words = [(HERE / f"words/{name}.dict").read_text() for name in dictionaries]
        (tmp_path / "words").write_text("".join(words))
        options.append(f"-dict={tmp_path}/words")
    log = run_fuzzer(target, *options, f"-max_len={longest}", "-len_control=0", corpus)
    summary = re.search(r"^#\d+\tDONE .*", log, re.MULTILINE)
    assert summary, log
    print(target, summary[0])


@pytest.mark.parametrize(
    "name", sorted(f"{path.parent.name}/{path.name}" for path in HERE.glob("regressions/*/*"))
)
def test_an_input_that_once_failed_passes(name):
    path = HERE / "regressions" / name
    assert f"Executed {path}" in run_fuzzer(path.parent.name, path)
