"""Runs a few lines of Python in a child, against the C API or the Python package.

The value of the last line comes back, through JSON.
"""

import json
import sys
import textwrap
from pathlib import Path

import pytest

from support.harness import BUILD, run

HERE = Path(__file__).parent
PROGRAMS = BUILD / "test/e2e/api"
LIBRARY = BUILD / "src/api/libvisshim-api.so.0"
PACKAGE_PATH = BUILD / "src/python"

either_way = pytest.mark.parametrize("shim", [False, True], ids=["alone", "preloaded"])


def machine(env=None, nodes=""):
    """`env`, on a machine whose only device nodes are `nodes`, whatever this one has."""
    preload = [PROGRAMS / "libnodes.so", (env or {}).get("LD_PRELOAD")]
    preload = ":".join(str(library) for library in preload if library)
    return {**(env or {}), "LD_PRELOAD": preload, "TEST_NODES": nodes}


def evaluate(code, env=None, shim=False, nodes="", python=(sys.executable, "-S")):
    """`code` sees the names of child.py, and may import the package from the build tree."""
    variables = {"PYTHONPATH": PACKAGE_PATH, "PYTHONDONTWRITEBYTECODE": 1} | machine(env, nodes)
    result = run(
        [*python, HERE / "child.py", LIBRARY, textwrap.dedent(code)], variables, shim, timeout=300
    )
    assert result.status == 0, result.stderr
    assert shim or result.stderr == ""
    return json.loads(result.stdout)


def on_hip(hip, code, env=None, shim=False, gpus=8):
    code = f"HIP = {hip.library!r}\n{textwrap.dedent(code)}"
    return evaluate(code, hip.environment(gpus) | (env or {}), shim, "/dev/kfd")


def on_standin(standin, code, env=None, shim=False, **switches):
    code = f"RUNTIME = {str(standin.library)!r}\n{textwrap.dedent(code)}"
    return evaluate(code, standin.environment(**switches) | (env or {}), shim)
