"""For scripts that call a runtime themselves: the library that $RUNTIME names, HIP or cudart."""

import ctypes
import os

_FIRST_BUS = 0x10
ON_AMD = "hip" in os.path.basename(os.environ["RUNTIME"])


def _call(name, *arguments):
    library = ctypes.CDLL(os.environ["RUNTIME"])
    return library[("hip" if ON_AMD else "cuda") + name](*arguments)


def count():
    answer = ctypes.c_int()
    return 0 if _call("GetDeviceCount", ctypes.byref(answer)) else answer.value


def _physical(logical):
    address = ctypes.create_string_buffer(32)
    assert _call("DeviceGetPCIBusId", address, len(address), logical) == 0
    return int(address.value.split(b":")[1], 16) - _FIRST_BUS


def current():
    """The GPU that this thread is on. Asking takes no memory there."""
    logical = ctypes.c_int()
    assert _call("GetDevice", ctypes.byref(logical)) == 0
    return _physical(logical.value)


def allocate():
    """The GPU on which this thread's memory lands."""
    memory = ctypes.c_void_p()
    assert _call("Malloc", ctypes.byref(memory), ctypes.c_size_t(4096)) == 0
    if ON_AMD:
        return ctypes.CDLL(None).sim_gpu_holding(memory)
    return ctypes.CDLL("libcuda.so.1").standin_cuda_physical_of(memory)


def work_on(logical):
    """Selects a device. Gives the GPU that the memory landed on and the visible ones: `6/4,6`."""
    if error := _call("SetDevice", logical):
        return f"error-{error}"
    return f"{allocate()}/" + ",".join(str(_physical(each)) for each in range(count()))
