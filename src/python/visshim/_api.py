"""The functions of visshim.h, with Python's types and exceptions."""

from __future__ import annotations

import contextlib
import ctypes
import enum
import errno
import itertools
import operator
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_SONAME = "libvisshim-api.so.0"
_PACKAGE = Path(os.path.abspath(__file__)).parent
_INT_MAX = 2**31 - 1


def _directories() -> list[Path]:
    """Where this package's own copy of the library may be: a wheel, a build tree, a prefix."""
    directories = [_PACKAGE, _PACKAGE / "lib", _PACKAGE.parent.parent / "api"]
    record = _PACKAGE / "installed-in.txt"
    if record.exists():
        package, library = record.read_text(encoding="utf-8").splitlines()
        # Try the path relative to this package first, since the prefix may have been moved.
        directories.append(Path(os.path.normpath(_PACKAGE / os.path.relpath(library, package))))
        directories.append(Path(library))
    return directories


def _load() -> ctypes.CDLL:
    paths = (directory / _SONAME for directory in _directories())
    try:
        return ctypes.CDLL(next((str(path) for path in paths if path.exists()), _SONAME))
    except OSError as error:
        raise ImportError(
            f"visshim cannot load its C library ({error}); install it, "
            f"or add the directory of {_SONAME} to LD_LIBRARY_PATH"
        ) from error


_c = _load()
_c.visshim_version.restype = ctypes.c_char_p


class Finding(NamedTuple):
    """A diagnosis. `code` is stable, such as "mask-spelling"."""

    code: str
    message: str
    fix: str


class VisshimError(RuntimeError):
    """A runtime is missing or broken, a mask is refused, or there is no such device."""

    def __init__(self, message: str, errno: int = 0, vendor_error: int = 0) -> None:
        super().__init__(message)
        self.errno = errno
        self.vendor_error = vendor_error


class Purpose(enum.IntEnum):
    CUSTOM = 0
    RAY = 1
    VLLM = 2


def _encode(text: str | None) -> bytes | None:
    if text is not None and "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character")
    return None if text is None else os.fsencode(text)


def _check(status: int) -> int:
    if status == -errno.ENOMEM:
        raise MemoryError
    if status < 0:
        raise VisshimError(os.strerror(-status), -status)
    return status


def _texts(count: int, function: str, *arguments: object) -> list[str | None] | None:
    """Calls a C function whose last `count` arguments return strings. None for ENOENT, ENODATA."""
    results = [ctypes.c_char_p() for _ in range(count)]
    status = getattr(_c, function)(*arguments, *map(ctypes.byref, results))
    if status in (-errno.ENOENT, -errno.ENODATA):
        return None
    _check(status)
    return [None if result.value is None else os.fsdecode(result.value) for result in results]


def _text(function: str, *arguments: object) -> str | None:
    texts = _texts(1, function, *arguments)
    return texts[0] if texts else None


def _rows(count: int, function: str, *arguments: object) -> Iterator[list[str | None]]:
    """Yields _texts() for the index 0, 1, ... until it gives None. The index is passed last."""
    for index in itertools.count():
        row = _texts(count, function, *arguments, index)
        if row is None:
            return
        yield row


@contextlib.contextmanager
def _new_handle(kind: str, how: str, *arguments: object) -> Iterator[ctypes.c_void_p]:
    """Makes a handle with visshim_KIND_HOW(), such as visshim_mask_parse(), and then frees it."""
    handle = ctypes.c_void_p()
    _check(getattr(_c, f"visshim_{kind}_{how}")(ctypes.byref(handle), *arguments))
    try:
        yield handle
    finally:
        getattr(_c, f"visshim_{kind}_free")(handle)


def version() -> str:
    return os.fsdecode(_c.visshim_version())


def preload_active() -> bool:
    """Whether libvisshim.so is loaded into this process."""
    return bool(_c.visshim_preload_active())


def vendors() -> list[str]:
    """The name of every vendor that visshim knows."""
    return [str(name) for (name,) in _rows(1, "visshim_vendor_name")]


def detect_vendor() -> str:
    return str(_text("visshim_vendor_detect"))


def attribute(vendor: str, name: str) -> str | None:
    return _text("visshim_vendor_attribute", _encode(vendor), _encode(name))


def _entries(mask: ctypes.c_void_p) -> list[str] | None:
    count = _c.visshim_mask_count(mask)
    if count == -errno.ENODATA:
        return None
    return str(_text("visshim_mask_text", mask)).split(",") if count else []


def current_mask(vendor: str) -> list[str] | None:
    """The entries of the vendor's mask; None if it sets no limit."""
    with _new_handle("mask", "current", _encode(vendor)) as mask:
        return _entries(mask)


@contextlib.contextmanager
def _as_value_error(text: str) -> Iterator[None]:
    try:
        yield
    except VisshimError as error:
        raise ValueError(
            f"{text[:80]!r} is no list of devices for this platform: give up to 1024 indices or "
            "UUIDs, in ascending order where the vendor demands it"
        ) from error


def parse_mask(text: str) -> list[str] | None:
    with _as_value_error(text), _new_handle("mask", "parse", None, _encode(text)) as mask:
        return _entries(mask)


def _variables(how: str, vendor: str, argument: object) -> dict[str, str | None]:
    with _new_handle("variables", how, _encode(vendor), argument) as variables:
        return {str(name): value for name, value in _rows(2, "visshim_variables_get", variables)}


def variables_for_mask(vendor: str, text: str) -> dict[str, str | None]:
    with _as_value_error(text):
        return _variables("for_mask", vendor, _encode(text))


def variables_for_purpose(vendor: str, purpose: Purpose) -> dict[str, str]:
    variables = _variables("for_purpose", vendor, int(purpose))
    return {name: value or "" for name, value in variables.items()}


class Runtime:
    """A vendor's runtime. Its handles are never freed, as that could free the device's memory."""

    def __init__(self, vendor: str) -> None:
        self._handle = ctypes.c_void_p()
        self._states: dict[int, ctypes.c_void_p] = {}
        status = _c.visshim_platform_open(ctypes.byref(self._handle), _encode(vendor))
        if status == -errno.ENOENT:
            raise VisshimError(
                f"no {vendor} runtime is installed; add its directory to LD_LIBRARY_PATH",
                errno.ENOENT,
            )
        _check(status)

    def _check(self, status: int, action: str) -> int:
        if status >= 0 or status == -errno.ENOMEM:
            return _check(status)
        has_code = status in (-errno.EIO, -errno.EPERM)
        vendor_error = _c.visshim_vendor_error() if has_code else 0
        lines = [f"cannot {action}: {os.strerror(-status)}"]
        lines += [f"  {code}: {message}; fix: {fix}" for code, message, fix in self.findings()]
        raise VisshimError("\n".join(lines), -status, vendor_error)

    def findings(self) -> list[Finding]:
        rows = _rows(3, "visshim_finding", self._handle)
        return [Finding(*(text or "" for text in row)) for row in rows]

    def count(self) -> int:
        return self._check(_c.visshim_device_count(self._handle), "count the devices")

    def default_device(self) -> int:
        return self._check(_c.visshim_device_default(self._handle), "choose a device")

    def select(self, device: int) -> None:
        index = operator.index(device)
        # ctypes would truncate a larger number to 32 bits, which may be a valid index.
        if not 0 <= index <= _INT_MAX:
            raise VisshimError(f"cannot select device {index}: no such index", errno.EINVAL)
        state = self._states.get(index)
        if state:
            status = _c.visshim_state_bind(state)
        else:
            state = ctypes.c_void_p()
            status = _c.visshim_state_new(ctypes.byref(state), self._handle, index)
        self._check(status, f"select device {index}")
        self._states[index] = state
