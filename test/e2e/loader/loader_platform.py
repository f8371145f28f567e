"""Where the programs of this folder run: on this machine, another glibc or another processor."""

import itertools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from e2e.loader.loader_scenarios import MASK
from support.harness import BUILD, ROOT, SANITIZED, SHIM, run
from support.masks import pairs

HERE = Path(__file__).resolve().parent
PROGRAMS = BUILD / "test/e2e/loader"
PROCESSOR = frozenset([os.uname().machine, *Path("/proc/cpuinfo").read_text().split()])


def rows(table):
    return [pytest.param(row, id=row.name) for row in table]


@dataclass(frozen=True)
class Platform:
    programs: Path = PROGRAMS
    shim: Path = SHIM
    features: frozenset[str] = PROCESSOR | (set() if SANITIZED else {"own-dlopen"})
    libc: Path | None = None
    """The folder of a glibc, whose loader then starts each program."""
    emulator: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)

    def run(self, command, env, preloads=(), search=None, hip=None, **options):
        """Runs one of the programs. Its runtime is `hip`, or else the toy in `search`."""
        program, *arguments = (word.format(self.programs) for word in command.split())
        argv = [self.programs / program, *arguments]
        libraries = [self.shim if name == "shim" else self.programs / name for name in preloads]
        variables = {
            "LD_LIBRARY_PATH": Path(hip.library).parent if hip else search or self.programs,
            "LD_PRELOAD": ":".join(map(str, libraries)) or None,
        }
        if self.libc:
            argv.insert(0, next(self.libc.glob("ld-linux-*")))
            variables["LD_LIBRARY_PATH"] = f"{variables['LD_LIBRARY_PATH']}:{self.libc}"
        if self.emulator:
            # In the environment, these would apply to the emulator itself.
            settings = [("-E", f"{name}={value}") for name, value in variables.items() if value]
            argv = [*self.emulator, *itertools.chain(*settings), *argv]
            variables = {}
        options.setdefault("timeout", 30)
        return (hip.run if hip else run)(argv, {**self.env, **env, **variables}, **options)

    def check(self, scenario, folder, hip=None):
        """Runs `scenario` in the empty `folder`, without the shim and with it."""
        if missing := set(scenario.needs) - self.features:
            pytest.skip(f"needs {', '.join(missing)}")
        if re.search("gold|lld", scenario.toy) and not (self.programs / scenario.toy).exists():
            pytest.skip(f"no linker for {scenario.toy}")
        (folder / "libamdhip64.so").symlink_to(self.programs / scenario.toy)

        others = [name for name in scenario.preloads if not name.startswith("shim")]
        everything = [
            shutil.copy(self.shim, folder) if name == "shim-copy" else name
            for name in scenario.preloads
        ]
        for preloads, output, findings in (
            (others, scenario.without, ()),
            (everything, scenario.shimmed, scenario.findings),
        ):
            env = {**MASK, **scenario.env}
            result = self.run(scenario.command, env, preloads, folder, hip, cwd=folder)
            expected = pairs(f"{output} {scenario.both}")
            assert result.status == 0
            assert result.values == expected
            assert tuple(result.findings) == findings
            assert len(result.stderr.splitlines()) == len(findings)


def meson(source, build, *options):
    subprocess.run(["meson", "setup", build, source, *options], check=True)
    subprocess.run(["meson", "compile", "-C", build], check=True)


def build_programs(folder, *options):
    """Builds this folder alone below `folder`, with meson's `options`. Returns where to."""
    (folder / "test").symlink_to(ROOT / "test")
    (folder / "meson.build").write_text(
        "project('loader', 'c', default_options: ['c_std=gnu11', 'buildtype=debugoptimized'])\n"
        "cc = meson.get_compiler('c')\n"
        "add_project_arguments('-D_GNU_SOURCE', language: 'c')\n"
        "subdir('test/e2e/loader')\n"
    )
    meson(folder, folder / "build", *options)
    return folder / "build/test/e2e/loader"


def needed_libraries(path):
    listing = subprocess.check_output(["readelf", "--dynamic", path], text=True)
    return re.findall(r"\(NEEDED\).*\[(.*)\]", listing)


def exported_symbols(path):
    listing = subprocess.check_output(["readelf", "--wide", "--dyn-syms", path], text=True)
    return set(re.findall(r"(?:GLOBAL|WEAK) +\w+ +(?:\d+|ABS) +(\S+)", listing))
