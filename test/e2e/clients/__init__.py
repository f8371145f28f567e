"""Healthy software, which must get the same devices with the shim, and hear nothing from it."""

from pathlib import Path

from support.harness import conda_env

SCRIPTS = Path(__file__).parent / "scripts"


def masks(text):
    """The variables that `HIP=4,6 CUDA=4,6` is short for."""
    pairs = (word.split("=") for word in text.split())
    return {f"{prefix}_VISIBLE_DEVICES": value for prefix, value in pairs}


def answers(text):
    return dict(word.split("=") for word in text.split())


def ray_python():
    return conda_env("ray", "ray-core=2.54", "python=3.12") / "bin/python"
