"""Runs scenario programs in a clean environment, with or without the shim."""

import contextlib
import fcntl
import functools
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.masks import HIP

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VISSHIM_BUILD") or ROOT / "build").resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "visshim"
SHIM = BUILD / "src/shim/libvisshim.so"
VISSHIM = BUILD / "src/cli/visshim"
SIMULATOR = BUILD / "test/fakes/sim/libsimgpu.so"
HIP_JOB = BUILD / "test/job/hip-job"

CODES = re.findall(r'X\(\w+, "([^"]+)"', (ROOT / "src/core/findings/finding.h").read_text())
_FINDING = re.compile(rf"^visshim(?:\[.*?\]|:)? ({'|'.join(CODES)}): .*$", re.MULTILINE)
_VALUE_LINE = re.compile(r"^([^\s=]+)=(.*)$", re.MULTILINE)
_SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|:\d+:\d+: runtime error: ")
_ASAN_OPTIONS = [
    "detect_leaks=0",  # The vendors' runtimes and Python leak by design.
    "handle_segv=0",  # Some stand-ins crash on purpose, and must die of the signal.
    "use_sigaltstack=0",  # The LLVM inside HIP replaces it, and ASan then aborts at thread exit.
    "verify_asan_link_order=0",
]


def _is_sanitized():
    options = BUILD / "meson-info/intro-buildoptions.json"
    return options.exists() and any(
        option["name"] == "b_sanitize" and "address" in option["value"]
        for option in json.loads(options.read_text())
    )


SANITIZED = _is_sanitized()


@functools.cache
def _sanitizer_runtime():
    return subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def findings(self):
        """The codes of the findings on stderr, in order."""
        return _FINDING.findall(self.stderr)

    def finding(self, code):
        """The first line that reports `code`."""
        lines = [match[0] for match in _FINDING.finditer(self.stderr) if match[1] == code]
        assert lines, f"no {code} finding in {self.stderr!r}"
        return lines[0]

    @property
    def values(self):
        """The key=value lines on stdout."""
        return dict(_VALUE_LINE.findall(self.stdout))


def environment(env=None, shim=False, preload=()):
    """A child's whole environment. A value of None in `env` leaves that variable unset."""
    variables = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}
    libraries = [SHIM] if shim else []
    if SANITIZED:
        variables["ASAN_OPTIONS"] = ":".join(_ASAN_OPTIONS)
        variables["UBSAN_OPTIONS"] = "halt_on_error=1:print_stacktrace=1"
    variables.update(env or {})
    libraries += preload
    if variables.get("LD_PRELOAD"):
        libraries.append(variables["LD_PRELOAD"])
    if SANITIZED and libraries:
        libraries.insert(0, _sanitizer_runtime())
    if libraries:
        variables["LD_PRELOAD"] = ":".join(map(str, libraries))
    return {
        name: os.fsdecode(value) if isinstance(value, bytes) else str(value)
        for name, value in variables.items()
        if value is not None
    }


def run(argv, env=None, shim=False, preload=(), timeout=60, stdin="", cwd=None):
    """Runs `argv` to its end. A time-out or a sanitizer's report fails the test."""
    assert not shim or SHIM.exists(), f"{SHIM} is not built"
    argv = [word if isinstance(word, bytes) else str(word) for word in argv]
    with subprocess.Popen(
        argv,
        env=environment(env, shim, preload),
        cwd=cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        try:
            streams = child.communicate(os.fsencode(stdin or ""), timeout)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise
    result = Result(child.returncode, *map(os.fsdecode, streams))
    # pytest shows this when the test fails.
    print(f"$ {argv} env={env} shim={shim}: {result}"[:4000].encode(errors="replace").decode())
    assert not _SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


def assert_stopped(result, status, *causes):
    """The command failed with `status`, printed no result, and named each of `causes`."""
    assert (result.status, result.stdout) == (status, ""), result
    for cause in causes:
        assert cause in result.stderr, result


@contextlib.contextmanager
def open_folder():
    """A temporary folder that other users can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@contextlib.contextmanager
def cache_lock(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def conda_env(name, *specs, options=(), env=None):
    """The prefix of a conda-forge environment, which is installed once for each list of specs.

    `options` go to `micromamba create`, and `env` is added to its environment.
    """
    prefix = CACHE / name
    stamp = prefix / "visshim-specs"
    wanted = " ".join([*specs, *options])
    with cache_lock(name):
        if stamp.exists() and stamp.read_text() == wanted:
            return prefix
        if not shutil.which("micromamba"):
            pytest.skip(f"micromamba is needed to install {wanted}")
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        subprocess.run(
            [*command, "--override-channels", "--channel", "conda-forge", *options, *specs],
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            check=True,
        )
        stamp.write_text(wanted)
    return prefix


@dataclass(frozen=True)
class Hip:
    """One release of AMD's HIP runtime, on simulated GPUs (test/fakes/sim/sim.h)."""

    version: str
    library: str
    search_path: Path | None = None
    variable = HIP

    @classmethod
    def from_debian(cls):
        listing = subprocess.check_output(["ldd", HIP_JOB], text=True)
        return cls("5.2", re.search(r"libamdhip64\S* => (\S+)", listing)[1])

    @classmethod
    def from_conda(cls):
        """HIP 6.3, also under the name of the release that the test programs were linked to."""
        libraries = conda_env("hip-6.3", "hip-runtime-amd=6.3.3") / "lib"
        runtime = libraries / "libamdhip64.so.6"
        # The whole of conda's lib directory would also replace the libraries of bash and Python.
        links = libraries.parent / "hip-only"
        with cache_lock("hip-6.3"):
            if not (links / runtime.name).exists():
                links.mkdir(exist_ok=True)
                listing = subprocess.check_output(["ldd", runtime], text=True)
                needed = re.findall(rf"(\S+) => ({re.escape(str(libraries))}\S+)", listing)
                names = ["libamdhip64.so", "libamdhip64.so.5", runtime.name]
                for name, target in needed + [(name, runtime) for name in names]:
                    (links / name).unlink(missing_ok=True)
                    (links / name).symlink_to(target)
        return cls("6.3", str(links / runtime.name), links)

    def environment(self, gpus=8):
        """The variables that give a process this runtime and the GPUs, LD_PRELOAD among them."""
        variables = {"LD_PRELOAD": str(SIMULATOR), "SIM_GPUS": str(gpus), "HSA_ENABLE_SDMA": "0"}
        if self.search_path:
            variables["LD_LIBRARY_PATH"] = str(self.search_path)
        return variables

    def run(self, argv, env=None, shim=False, gpus=8, **options):
        """As `run`. Search paths and preloads in `env` go before the simulator's."""
        variables = {**self.environment(gpus), **(env or {})}
        for name in ("LD_PRELOAD", "LD_LIBRARY_PATH"):
            parts = [(env or {}).get(name), self.environment(gpus).get(name)]
            variables[name] = ":".join(str(part) for part in parts if part) or None
        return run(argv, variables, shim, **options)

    def job(self, steps, env=None, shim=False, **options):
        """Runs hip-job (test/job/hip_job.c), which must exit 0. `steps` is split as by a shell."""
        result = self.run([HIP_JOB, *shlex.split(steps)], env, shim, **options)
        assert result.status == 0, result
        return result
