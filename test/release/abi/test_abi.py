"""libvisshim-api against its last release, which api.abi and exports.txt describe."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT, run

HERE = Path(__file__).parent
LIBRARY = BUILD / "src/api/libvisshim-api.so.0"
HEADER, MAP = "include/visshim.h", "src/api/visshim.map"


def exports_faults(library):
    """A released symbol stays, in its version, and a released version gains none."""
    released = set((HERE / "exports.txt").read_text().split())
    listing = run(["nm", "--dynamic", "--defined-only", "--just-symbols", library]).stdout
    versions = {symbol.partition("@@")[2] for symbol in released}
    present = set(listing.split())
    added = {symbol for symbol in present - released if symbol.partition("@@")[2] in versions}
    unversioned = {name for name in present if "@" not in name and not name.startswith("VISSHIM_")}
    return sorted([*(f"-{s}" for s in released - present), *(f"+{s}" for s in added | unversioned)])


def abi_faults(library, folder):
    """abidiff's report of what changed or went, or nothing."""
    if not shutil.which("abidiff"):
        pytest.skip("abidiff is not installed")
    subprocess.run([HERE / "record", library, folder], check=True)
    result = run(["abidiff", "--no-added-syms", HERE / "api.abi", folder / "api.abi"])
    return result.stdout + result.stderr if result.status else ""


def edited_library(folder, edits):
    """The library, built after each (file, old, new) of `edits`."""
    for part in ("include", "src/api"):
        shutil.copytree(ROOT / part, folder / part)
    for name, old, new in edits:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
    flags = ["-shared", "-fPIC", "-g", "-D_GNU_SOURCE", '-DVISSHIM_VERSION="0"']
    flags += [f"-I{path}" for path in (folder / "include", folder / "src", ROOT / "src")]
    flags += [f"-Wl,--version-script={folder / MAP}", f"-Wl,-soname,{LIBRARY.name}"]
    archives = [BUILD / "src/probe/libvisshim-probe.a", BUILD / "src/libvisshim-core.a"]
    library = folder / LIBRARY.name
    sources = sorted(folder.glob("src/api/*.c"))
    subprocess.run(["gcc", *flags, *sources, *archives, "-o", library], check=True)
    return library


def test_the_exports_of_the_last_release_stand():
    assert exports_faults(LIBRARY) == []


@pytest.mark.slow
def test_the_types_of_the_last_release_stand(tmp_path):
    assert abi_faults(LIBRARY, tmp_path) == ""


NEW_FUNCTION = (
    "src/api/vendors.c",
    '#include "api/api.h"',
    '#include "api/api.h"\nvoid visshim_x(void) {}',
)
COUNT = "int visshim_mask_count("

# The edits, a word of abidiff's report, and the export list's.
CHANGES = {
    "a function goes": (
        [(MAP, "visshim_version;", "")],
        "visshim_version",
        ["-visshim_version@@VISSHIM_0.1"],
    ),
    "a result widens": (
        [(name, COUNT, f"long {COUNT}") for name in (HEADER, "src/api/mask_handle.c")],
        "visshim_mask_count",
        [],
    ),
    "a constant changes": (
        [(HEADER, "VISSHIM_PURPOSE_VLLM ", "VISSHIM_PURPOSE_VLLM = 7 ")],
        "VISSHIM_PURPOSE_VLLM",
        [],
    ),
    "a function joins a released version": (
        [NEW_FUNCTION, (MAP, "visshim_version;", "visshim_version; visshim_x;")],
        None,
        ["+visshim_x@@VISSHIM_0.1"],
    ),
    "a function comes in a new version, and a handle grows": (
        [
            NEW_FUNCTION,
            (MAP, "VISSHIM_0.1 {", "VISSHIM_99 { global: visshim_x; };\nVISSHIM_0.1 {"),
            ("src/api/state.c", "struct visshim_state {", "struct visshim_state { long more;"),
        ],
        None,
        [],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("edits", "word", "exports"), CHANGES.values(), ids=CHANGES)
def test_the_guards_refuse_a_break_and_allow_growth(edits, word, exports, tmp_path):
    library = edited_library(tmp_path, edits)
    assert exports_faults(library) == exports
    report = abi_faults(library, tmp_path)
    assert word in report if word else report == ""


def test_a_library_without_debug_information_is_not_taken_for_unchanged(tmp_path):
    subprocess.run(["strip", "--strip-debug", LIBRARY, "-o", tmp_path / "bare.so"], check=True)
    result = run([HERE / "record", tmp_path / "bare.so", tmp_path])
    assert result.status == 1
    assert "no debug information" in result.stderr
