"""Finds and loads libvisshim-api."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

_SONAME = "libvisshim-api.so.0"
_PACKAGE = Path(os.path.abspath(__file__)).parent


def _directories() -> list[Path]:
    """Where this package's own copy of the library may be: a wheel, a build tree, a prefix."""
    directories = [_PACKAGE, _PACKAGE / "lib", _PACKAGE.parent.parent / "api"]
    record = _PACKAGE / "installed-in.txt"
    if record.exists():
        package, library = record.read_text(encoding="utf-8").splitlines()
        # By the relative path first, since the whole prefix may have been moved.
        directories.append(Path(os.path.normpath(_PACKAGE / os.path.relpath(library, package))))
        directories.append(Path(library))
    return directories


def load() -> ctypes.CDLL:
    paths = (directory / _SONAME for directory in _directories())
    try:
        return ctypes.CDLL(next((str(path) for path in paths if path.exists()), _SONAME))
    except OSError as error:
        raise ImportError(
            f"visshim cannot load its C library ({error}); install it, "
            f"or add the directory of {_SONAME} to LD_LIBRARY_PATH"
        ) from error
