"""Debian's newest packages, unpacked into the cache together with the glibc that they need."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.harness import CACHE, VISSHIM, cache_lock


def _debian_mirror():
    """The Debian mirror that this machine's apt uses."""
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(listing, text=True).split()
    if not mirrors:
        pytest.skip("apt has no package list from Debian, so its mirror is not known")
    return mirrors[0]


def _download(state, release, packages):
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
    fetch = f"install --download-only --yes --no-install-recommends --target-release {release}"
    for verb in (["update"], [*fetch.split(), *packages]):
        result = subprocess.run([*apt, *verb], capture_output=True, text=True)
        if result.returncode:
            pytest.skip(f"{packages} cannot be had from Debian {release}: {result.stderr[-200:]}")


def _install(root, release, packages):
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        state = Path(folder)
        _download(state, release, packages)
        for package in state.glob("archives/*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, state / "tree"], check=True)
        # A library with a search path of its own would not inherit the program's.
        for library in state.glob("tree/usr/lib/*/libLLVM.so.*"):
            subprocess.run(["patchelf", "--remove-rpath", library], check=True)
        (state / "tree").rename(root)


@dataclass(frozen=True)
class DebianTree:
    root: Path

    @classmethod
    def install(cls, name, release, *packages):
        """Downloads once. Delete the folder `name` in the cache to get newer versions."""
        for tool in ("apt-get", "patchelf"):
            if not shutil.which(tool):
                pytest.skip(f"{tool} is needed for {name}")
        with cache_lock(name):
            if not (CACHE / name).exists():
                _install(CACHE / name, release, packages)
        return cls(CACHE / name)

    @property
    def libraries(self):
        (libc,) = self.root.glob("usr/lib/*/libc.so.6")
        return libc.parent

    def command(self, argv):
        """Replaces each program in `argv` by a copy that uses the tree's loader and libraries."""
        # A copy of the command would not find the shim beside it.
        return [word if word == VISSHIM else self._relinked(word) for word in argv]

    def _relinked(self, word):
        is_program = os.path.isabs(word) and os.path.isfile(word) and os.access(word, os.X_OK)
        if not is_program or ".so" in Path(word).suffixes:
            return word
        program = Path(word)
        digest = hashlib.sha256(bytes(program)).hexdigest()[:16]
        copy = self.root / "programs" / digest / program.name
        with cache_lock(self.root.name):
            if not copy.exists() or copy.stat().st_mtime_ns != program.stat().st_mtime_ns:
                (loader,) = self.libraries.glob("ld-linux*")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(program, copy)
                # One change at a time: patchelf 0.14 mixes the two strings up.
                for change in (
                    ["--set-interpreter", loader],
                    ["--force-rpath", "--set-rpath", self.libraries],
                ):
                    subprocess.run(["patchelf", *change, copy], check=True)
                shutil.copystat(program, copy)
        return copy
