"""The repository keeps its shape: a tidy top level, and dependencies that run one way.

Dependencies are read from the symbols of the built objects. Includes would miss a function that
one file declares and another defines.
"""

import graphlib
import itertools
import json
import re
import subprocess
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT

TOP_LEVEL = {
    *("src", "include", "test", "tools", "docs"),
    *("meson.build", "meson_options.txt", "pyproject.toml", "README.md", "LICENSE"),
}

#: What each folder of src/ may use, besides itself and whatever those may use.
BELOW = {
    "cli": ["api"],
    "api": ["probe"],
    "probe": ["core/bind"],
    "shim/startup": ["shim/dispatch"],
    "shim/dispatch": ["shim/runtime"],
    "shim/runtime": ["shim/report"],
    "shim/report": ["core/bind"],
    "core/bind": ["core/plan"],
    "core/plan": ["core/findings"],
    "core/findings": ["core/record"],
    "core/record": ["core/mask"],
    "core/mask": ["registry"],
    "registry": ["elf"],
    "elf": ["util"],
    "util": [],
}


def strays(paths):
    """The top-level names among `paths` that do not belong there."""
    names = {path.split("/")[0] for path in paths}
    return sorted(name for name in names - TOP_LEVEL if not name.startswith("."))


def read_uses(objects):
    """{(user, definer): symbols} for `objects`, which maps each object file to its source."""
    listing = subprocess.check_output(["nm", "--extern-only", "-AP", *objects], text=True)
    definers, references = {}, []
    for line in listing.splitlines():
        file, _, entry = line.partition(": ")
        symbol, kind = entry.split()[:2]
        if kind in "Uwv":
            references.append((objects[file], symbol))
        else:
            definers.setdefault(symbol, set()).add(objects[file])
    uses = {}
    for user, symbol in references:
        for definer in definers.get(symbol, ()):
            if are_linked(user, definer):
                uses.setdefault((user, definer), set()).add(symbol)
    return uses


def are_linked(*sources):
    """The shim is never linked with the command or the API, so their names may be the same."""
    tops = {source.split("/")[0] for source in sources}
    return not ("shim" in tops and tops & {"cli", "api", "probe"})


def folder_of(source):
    folders = [folder for folder in BELOW if source.startswith(f"{folder}/")]
    assert folders, f"src/{source} is in no folder of BELOW"
    return folders[0]


def reaches(folder, other):
    return folder == other or any(reaches(below, other) for below in BELOW[folder])


def describe(uses, user, definer):
    return f"{user} uses {definer}: {' '.join(sorted(uses[user, definer]))}"


def upward_uses(uses):
    return [describe(uses, *pair) for pair in sorted(uses) if not reaches(*map(folder_of, pair))]


def circles(uses):
    """Circles that share no edge.

    C code hands out the assembly stubs, and they call it back. So what they use in their own folder
    does not count.
    """
    graph = {}
    for user, definer in sorted(uses):
        is_callback = user.endswith(".S") and folder_of(user) == folder_of(definer)
        if not is_callback:
            graph.setdefault(user, {})[definer] = describe(uses, user, definer)
    found = []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return found
        except graphlib.CycleError as error:
            circle = itertools.pairwise(reversed(error.args[1]))
            found.append([graph[user].pop(definer) for user, definer in circle])


@pytest.fixture(scope="module")
def product_uses():
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["directory"], entry["file"]).resolve()
        if entry["output"].startswith("src/") and source.is_relative_to(ROOT / "src"):
            objects[str(BUILD / entry["output"])] = str(source.relative_to(ROOT / "src"))
    uses = read_uses(objects)
    assert {("shim", "core"), ("core", "util")} <= {
        (user.split("/")[0], definer.split("/")[0]) for user, definer in uses
    }
    return uses


def test_a_folder_uses_only_those_below_it(product_uses):
    wrong = upward_uses(product_uses)
    assert not wrong, "\n".join(wrong)


def test_a_file_includes_only_from_its_own_library_and_those_below():
    """Types and inline functions leave no symbol. Folders of one library may share them."""
    allowed = {
        (folder.split("/")[0], other.split("/")[0])
        for folder, other in itertools.product(BELOW, repeat=2)
        if reaches(folder, other)
    }
    includes = [
        (path.relative_to(ROOT / "src"), other)
        for path in (ROOT / "src").rglob("*.[chS]")
        for other in re.findall(r'^#\s*include "(\w+)/', path.read_text(), re.MULTILINE)
    ]
    assert len(includes) > 100
    assert [(path, top) for path, top in includes if (path.parts[0], top) not in allowed] == []


def test_no_objects_use_each_other_in_a_circle(product_uses):
    wrong = circles(product_uses)
    assert not wrong, "\n\n".join(map("\n".join, wrong))


@pytest.mark.parametrize(
    ("calls", "upward", "circle_lengths"),
    [
        ({"shim/runtime/a.c": "b", "shim/report/b.c": "c", "core/mask/c.c": "puts"}, 0, []),
        ({"shim/report/a.c": "b", "shim/runtime/b.c": "puts"}, 1, []),
        ({"core/plan/a.c": "b", "core/bind/b.c": "puts"}, 1, []),
        ({"util/a.c": "b", "shim/report/b.c": "a"}, 1, [2]),
        ({"core/mask/a.c": "b", "core/mask/b.c": "c", "core/mask/c.c": "a"}, 0, [3]),
        ({"shim/dispatch/a.S": "b", "shim/dispatch/b.c": "a"}, 0, []),
        ({"shim/dispatch/a.S": "b", "shim/runtime/b.c": "a"}, 1, [2]),
    ],
)
def test_a_wrong_use_is_seen_in_real_objects(tmp_path, calls, upward, circle_lengths):
    objects = {}
    for source, callee in calls.items():
        name = Path(source).stem
        code = f"void {callee}(void); void {name}(void) {{ {callee}(); }}"
        command = ["cc", "-fno-builtin", "-xc", "-c", "-", "-o", tmp_path / name]
        subprocess.run(command, input=code, text=True, check=True)
        objects[str(tmp_path / name)] = source
    uses = read_uses(objects)
    assert len(upward_uses(uses)) == upward
    assert [len(circle) for circle in circles(uses)] == circle_lengths


def test_the_top_level_holds_only_what_belongs_there():
    if not (ROOT / ".git").exists():
        pytest.skip("only git can tell the project's files from those of a build")
    listing = subprocess.check_output(["git", "-C", ROOT, "ls-files", "-z"], text=True)
    assert "meson.build" in listing
    assert strays(listing.split("\0")[:-1]) == []


def test_a_stray_file_or_folder_is_seen():
    paths = ["(1)", ".ci/run", "src/(2)", "notes/today.md", "README.md"]
    assert strays(paths) == ["(1)", "notes"]
