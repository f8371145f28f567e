"""HIP and OpenCL 7.2 from Debian experimental, unpacked into the cache with the glibc they need."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.harness import CACHE, Hip, cache_lock

PACKAGE = "libamdhip64-7"
TREE = CACHE / "hip-7.2"


def _debian_mirror():
    """The one that this machine's apt uses."""
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(listing, text=True).split()
    if not mirrors:
        pytest.skip("apt has no package list from Debian, so its mirror is not known")
    return mirrors[0]


def _download(state):
    """Leaves the packages and all they need in state/archives. The system's apt is untouched."""
    for folder in ("lists", "archives"):
        (state / folder / "partial").mkdir(parents=True)
    (state / "status").touch()
    source = f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {_debian_mirror()}"
    (state / "sources.list").write_text(f"{source} unstable main\n{source} experimental main\n")
    settings = {
        "Dir::Etc::sourcelist": state / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::State::lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
    }
    apt = ["apt-get", *(f"--option={name}={value}" for name, value in settings.items())]
    fetch = "install --download-only --yes --no-install-recommends --target-release experimental"
    for verb in (["update"], [*fetch.split(), PACKAGE, "rocm-opencl-icd"]):
        result = subprocess.run([*apt, *verb], capture_output=True, text=True)
        if result.returncode:
            pytest.skip(f"{PACKAGE} cannot be had from Debian experimental: {result.stderr[-200:]}")
    if not any(state.glob(f"archives/{PACKAGE}_7.2.*")):
        pytest.skip(f"{PACKAGE} in Debian experimental is no longer 7.2")


def _install():
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        state = Path(folder)
        _download(state)
        for package in state.glob("archives/*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, state / "tree"], check=True)
        # A library with a search path of its own would not inherit the program's.
        for library in state.glob("tree/usr/lib/*/libLLVM.so.*"):
            subprocess.run(["patchelf", "--remove-rpath", library], check=True)
        (state / "tree").rename(TREE)


@dataclass(frozen=True)
class Hip7(Hip):
    """Runs copies of programs that ask for the tree's loader and libraries.

    Only a word of the command line is replaced. Any other program that is linked to HIP finds 7.2
    too, and fails to load it, so no test passes on 5.2 by mistake.
    """

    @classmethod
    def from_experimental(cls):
        for tool in ("apt-get", "patchelf"):
            if not shutil.which(tool):
                pytest.skip(f"{tool} is needed for HIP 7.2")
        links = TREE / "hip-only"
        with cache_lock(TREE.name):
            if not TREE.exists():
                _install()
            (runtime,) = TREE.glob("usr/lib/*/libamdhip64.so.7")
            links.mkdir(exist_ok=True)
            for name in ("libamdhip64.so", "libamdhip64.so.5"):
                if not (links / name).exists():
                    (links / name).symlink_to(runtime)
        return cls("7.2", str(runtime), links)

    def _relinked(self, word):
        is_program = os.path.isabs(word) and os.path.isfile(word) and os.access(word, os.X_OK)
        if not is_program or ".so" in Path(word).suffixes:
            return word
        program = Path(word)
        copy = TREE / "programs" / hashlib.sha256(bytes(program)).hexdigest()[:16] / program.name
        libraries = Path(self.library).parent
        with cache_lock(TREE.name):
            if not copy.exists() or copy.stat().st_mtime_ns != program.stat().st_mtime_ns:
                (loader,) = libraries.glob("ld-linux*")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(program, copy)
                # One change at a time: patchelf 0.14 mixes the two strings up.
                for change in (
                    ["--set-interpreter", loader],
                    ["--force-rpath", "--set-rpath", libraries],
                ):
                    subprocess.run(["patchelf", *change, copy], check=True)
                shutil.copystat(program, copy)
        return copy

    def run(self, argv, *arguments, **options):
        return super().run([self._relinked(word) for word in argv], *arguments, **options)
