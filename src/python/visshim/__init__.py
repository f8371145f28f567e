"""One interface to every vendor's accelerators, under the visibility mask.

    from visshim import current_platform

    current_platform.device_type        # "cuda", "npu", ... or "cpu"
    current_platform.device_count()

Importing this neither imports torch nor initialises a runtime.
"""

from __future__ import annotations

from . import _api
from ._api import Finding, VisshimError, preload_active, vendors
from ._platform import Platform, platform_class

__all__ = [
    "Finding",
    "Platform",
    "VisshimError",
    "bind",
    "current_platform",
    "findings",
    "platform_class",
    "preload_active",
    "vendors",
]
__version__: str = _api.version()

current_platform: Platform = platform_class(_api.detect_vendor())()


def bind(device: int | None = None) -> None:
    """`current_platform.bind`, under a name that a process pool can pickle too."""
    current_platform.bind(device)


def findings() -> list[Finding]:
    """`current_platform.findings`."""
    return current_platform.findings()
