"""One interface to every vendor's accelerators, under the visibility mask.

    from visshim import current_platform

    current_platform.device_type        # "cuda", "npu", ... or "cpu"
    current_platform.device_count()

Importing this neither imports torch nor initialises a runtime. The platform is the one that
VISSHIM_VENDOR names, else the one whose device nodes exist, else the CPU. A failure of the C API
raises VisshimError, with the findings in its text.

torch reads the mask itself, so only the preloaded shim can repair the mask for torch. bind() does
not know about a direct call of torch.cuda.set_device; pass it the device, as a thread pool's
`initargs=(1,)` does. Under ROCR_VISIBLE_DEVICES=4,6, `gpu_ranks` and get_visible_gpus() count
within those two devices, as Ray's GPU ids do: 1 means physical 6.

For a new accelerator, set the attributes, and the methods work from those. To change a known
vendor, subclass platform_class("amd").

    class AcmePlatform(Platform):
        device_name = "ACME"
        device_type = "acme"    # torch.acme; torch_acme is imported if torch lacks it
        device_control_env_var = "ACME_VISIBLE_DEVICES"

It replaces the Platform class of Alibaba's ROLL, with these differences:

- VLLM_ALLOW_INSECURE_SERIALIZATION is only passed on, since it lets vLLM unpickle what it receives.
- Detection starts no runtime. A mask that hides every device keeps the vendor's platform.
- CudaPlatform, RocmPlatform and NpuPlatform are platform_class("nvidia"), "amd" and "ascend". Other
  CUDA-compatible vendors have their own platform, with None for what is not known.
- On AMD, ray_experimental_noset is the flag for HIP_VISIBLE_DEVICES, which Ray reads there. Ray's
  flag is set for vLLM on the unknown platform too.
- A mask is written as `visshim env --visible LIST --ray` writes it, so that no inherited alias can
  conflict. An empty list is written as NoDevFiles, since Ray counts -1 as a device. A bad list
  raises ValueError.
- get_visible_gpus() gives the parsed mask: every device with no mask, and [] with no device.
- A method that a platform lacks does nothing, or gives None or {}. An attribute that torch lacks is
  None, with no warning. On the CPU, the mask's variable and Ray's flag are None.
- The custom variables are those of both ROLL's own package and its mcore_adapter, except for
  VLLM_USE_V1. Only vLLM's V1 engine is known.
- apply_ulysses_patch, device_memory_used and get_common_envs are not provided.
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
    """Calls `current_platform.bind`. As a plain function, a process pool can pickle it too."""
    current_platform.bind(device)


def findings() -> list[Finding]:
    """`current_platform.findings`."""
    return current_platform.findings()
