"""Healthy software, which must get the same devices with the shim, and hear nothing from it."""

from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
