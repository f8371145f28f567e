"""The platform class. Its values come from the C registry."""

from __future__ import annotations

import errno
import functools
import importlib
import operator
import os
import sys
from collections.abc import Iterable, MutableMapping
from types import ModuleType
from typing import Any, ClassVar

from . import _api
from ._api import Finding, Purpose, VisshimError

_ATTRIBUTES = (
    "device_name",
    "device_type",
    "dispatch_key",
    "ray_device_key",
    "device_control_env_var",
    "ray_experimental_noset",
    "communication_backend",
)

# The latest set_device() of any thread, by device type. It is state of the process, as the device
# is, so it must not travel with a pickled platform.
_selected: dict[str | None, Any] = {}


def _import_if_present(name: str) -> ModuleType | None:
    """Imports `name`, or gives None if it is not installed. A broken module still raises."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        return None


def _entry(rank: int | str) -> str:
    """One entry of a mask. It rejects None, since the mask "None" would hide every device."""
    return rank if isinstance(rank, str) else str(operator.index(rank))


@functools.cache
def _runtime(vendor: str) -> _api.Runtime:
    return _api.Runtime(vendor)


class Platform:
    """What a framework must know about an accelerator. A value that nobody knows is None.

    For a new accelerator, subclass it and set the attributes. Any attribute that is not found
    here is looked up on `torch.<device_type>`, and is None where torch lacks it.
    """

    #: The name in visshim's registry; None for an accelerator that visshim does not know.
    vendor: ClassVar[str | None] = None

    device_name: str | None = None
    device_type: str | None = None
    dispatch_key: str | None = None
    ray_device_key: str | None = None
    device_control_env_var: str | None = None
    ray_experimental_noset: str | None = None
    communication_backend: str | None = None

    def __getattr__(self, name: str) -> Any:
        # pickle, copy and inspect look up names like __setstate__, and would try to call None.
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._torch_module(), name, None)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    @classmethod
    def _torch_module(cls) -> Any:
        torch = _import_if_present("torch") if cls.device_type else None
        if torch is None or cls.device_type is None:
            return None
        if not hasattr(torch, cls.device_type):
            # A backend outside torch's tree adds its module to torch when it is imported.
            _import_if_present(f"torch_{cls.device_type}")
        return getattr(torch, cls.device_type, None)

    @classmethod
    def _is_cpu(cls) -> bool:
        return cls.device_type == "cpu"

    @classmethod
    def _runtime(cls) -> _api.Runtime:
        if cls.vendor is None:
            raise NotImplementedError(
                f"{cls.__name__} is not in visshim's registry, and torch.{cls.device_type} "
                "does not answer for it; install that backend, or override this method"
            )
        return _runtime(cls.vendor)

    @classmethod
    def _mask_vendor(cls) -> str | None:
        """The vendor whose rules apply to the mask, unless a subclass has changed its variable."""
        if cls.vendor is None or cls.device_control_env_var is None:
            return None
        own = _api.attribute(cls.vendor, "device_control_env_var")
        return cls.vendor if own == cls.device_control_env_var else None

    @classmethod
    def _variables(cls, purpose: Purpose) -> dict[str, str]:
        return _api.variables_for_purpose(cls.vendor, purpose) if cls.vendor else {}

    @classmethod
    def is_cuda(cls) -> bool:
        """Whether it is NVIDIA's. Other vendors may have the `device_type` "cuda" too."""
        return cls.vendor == "nvidia"

    @classmethod
    def is_rocm(cls) -> bool:
        return cls.vendor == "amd"

    @classmethod
    def is_npu(cls) -> bool:
        return cls.device_type == "npu"

    @classmethod
    def device_count(cls) -> int:
        """The number of visible devices, from torch, or else from the runtime, which may raise."""
        count = getattr(cls._torch_module(), "device_count", None)
        if count:
            return int(count())
        return 0 if cls._is_cpu() else cls._runtime().count()

    @classmethod
    def set_device(cls, device: Any) -> None:
        """Selects a logical device on this thread, and makes it the default for bind()."""
        cls._select(cls._torch_module(), device)
        _selected[cls.device_type] = device

    @classmethod
    def _select(cls, module: Any, device: Any) -> None:
        if hasattr(module, "set_device"):
            module.set_device(device)
        elif not cls._is_cpu():
            cls._runtime().select(device)

    @classmethod
    def bind(cls, device: int | None = None) -> None:
        """Binds this thread to a logical device; made to be a thread pool's initializer.

        The default is the device of the latest set_device(). If there was none, a preloaded shim
        chooses. Without the shim, it is the device that VISSHIM_DEVICE gives, or else 0.
        """
        if device is None:
            device = _selected.get(cls.device_type)
        if cls._is_cpu() or (device is None and _api.preload_active()):
            return
        if device is None:
            device = cls._runtime().default_device() if cls.vendor else 0
        # Some backends remember each thread's device, so go through torch if it is imported.
        in_use = "torch" in sys.modules or cls.vendor is None
        cls._select(cls._torch_module() if in_use else None, device)

    @classmethod
    def findings(cls) -> list[Finding]:
        """What is wrong with the mask or the runtime. It initialises the runtime."""
        if cls.vendor is None or cls._is_cpu():
            return []
        try:
            return cls._runtime().findings()
        except VisshimError as error:
            if error.errno != errno.ENOENT:
                raise
            return [Finding("no-runtime", str(error), f"visshim doctor --vendor {cls.vendor}")]

    @classmethod
    def clear_cublas_workspaces(cls) -> None:
        """Frees torch's cuBLAS workspaces, where it has any."""
        torch = sys.modules.get("torch")
        if torch and cls.device_type == "cuda":
            torch._C._cuda_clearCublasWorkspaces()

    @classmethod
    def set_allocator_settings(cls, env: str) -> None:
        """Configures torch's CUDA allocator, in the syntax of PYTORCH_CUDA_ALLOC_CONF."""
        if cls.device_type == "cuda":
            torch = importlib.import_module("torch")
            # A torch that has this newer function prints a warning if the older one is called.
            configure = getattr(torch._C, "_accelerator_setAllocatorSettings", None)
            (configure or torch.cuda.memory._set_allocator_settings)(env)

    @classmethod
    def get_custom_env_vars(cls) -> dict[str, str]:
        """The variables to give a training worker."""
        return cls._variables(Purpose.CUSTOM)

    @classmethod
    def update_env_vars_for_visible_devices(
        cls, env_vars: MutableMapping[str, str], gpu_ranks: Iterable[int | str]
    ) -> None:
        """Adds the mask `gpu_ranks` to `env_vars`, and the flags that stop Ray from changing it."""
        if cls.device_control_env_var is None:
            return
        text = gpu_ranks if isinstance(gpu_ranks, str) else ",".join(map(_entry, gpu_ranks))
        vendor = cls._mask_vendor()
        if vendor:
            masks = _api.variables_for_mask(vendor, text)
        else:
            entries = _api.parse_mask(text)
            masks = {cls.device_control_env_var: None if entries is None else ",".join(entries)}
        for name, value in masks.items():
            if value is None:
                env_vars.pop(name, None)
            else:
                env_vars[name] = value
        if vendor:
            env_vars.update(cls._variables(Purpose.RAY))
        if cls.ray_experimental_noset:
            env_vars[cls.ray_experimental_noset] = "1"

    @classmethod
    def get_visible_gpus(cls) -> list[str]:
        """The entries of the mask, such as ["4", "6"]. With no mask, the index of every device."""
        if cls.device_control_env_var is None:
            return []
        vendor = cls._mask_vendor()
        if vendor:
            entries = _api.current_mask(vendor)
        else:
            entries = _api.parse_mask(os.environ.get(cls.device_control_env_var, "all"))
        return list(map(str, range(cls.device_count()))) if entries is None else entries

    @classmethod
    def get_vllm_worker_class(cls) -> type | None:
        """The worker class of the vLLM that is installed; None where none is known."""
        path = _api.attribute(cls.vendor, "vllm_v1_worker") if cls.vendor else None
        if path is None:
            return None
        module, _, name = path.rpartition(".")
        try:
            worker: type = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError) as error:
            raise RuntimeError(f"vLLM's {path} is missing ({error}); install or mend it") from error
        return worker

    @classmethod
    def get_vllm_run_time_env_vars(cls, gpu_rank: int | str) -> dict[str, str]:
        """The variables to give a vLLM worker that is to see `gpu_rank`: `2` or `"2,3"`."""
        variables = cls._variables(Purpose.VLLM)
        cls.update_env_vars_for_visible_devices(variables, [gpu_rank])
        return variables


@functools.cache
def _make_class(vendor: str) -> type[Platform]:
    values = {name: _api.attribute(vendor, name) for name in _ATTRIBUTES}
    return type(f"{vendor.capitalize()}Platform", (Platform,), {"vendor": vendor, **values})


def platform_class(vendor: str) -> type[Platform]:
    """The subclass of Platform for a name from vendors(), in any case, or "cpu" or "unknown"."""
    name = vendor.strip().lower()
    if _api.attribute(name, "device_name") is None:
        raise ValueError(f"no vendor is called {vendor!r}; use one of {', '.join(_api.vendors())}")
    return _make_class(name)


def __getattr__(name: str) -> type[Platform]:
    """Lets pickle find a vendor's class by its name, in a process that has not made it yet."""
    vendor = name.removesuffix("Platform").lower()
    if name == f"{vendor.capitalize()}Platform" and _api.attribute(vendor, "device_name"):
        return _make_class(vendor)
    raise AttributeError(name)
