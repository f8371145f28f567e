"""Includes run one way: between the folders of src/, and between its modules."""

import graphlib
import re

from support.harness import ROOT

SOURCE = ROOT / "src"
#: What each folder may include, besides itself and whatever that one may.
BELOW = {
    "cli": ["api"],
    "api": ["probe"],
    "probe": ["core", "elf"],
    "shim": ["core", "elf"],
    "core": ["registry"],
    "registry": ["util"],
    "elf": ["util"],
    "util": [],
}


def includes():
    """The modules that each includes. A module is a source file with its header."""
    graph = {}
    for path in SOURCE.rglob("*.[chS]"):
        module = path.relative_to(SOURCE).with_suffix("").as_posix()
        named = re.findall(r'^#\s*include "(.+/.+)\.h"', path.read_text(), re.MULTILINE)
        graph.setdefault(module, set()).update(set(named) - {module})
    assert "core/mask/mask" in graph["core/mask/layers"]
    return graph


def reaches(folder, other):
    return folder == other or any(reaches(below, other) for below in BELOW[folder])


def test_a_folder_includes_only_those_below_it():
    pairs = [(module, other) for module, others in includes().items() for other in others]
    assert [pair for pair in pairs if not reaches(*(name.split("/")[0] for name in pair))] == []


def test_no_modules_include_each_other_in_a_circle():
    graphlib.TopologicalSorter(includes()).prepare()
