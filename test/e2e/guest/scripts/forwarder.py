"""Uses CUDA through the stubs that a framework's library exports.

forwarder.py LIBRARY local|global driver|runtime
"""

import ctypes
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

path, scope, interface = sys.argv[1:]
stubs = ctypes.CDLL(path, ctypes.RTLD_GLOBAL if scope == "global" else ctypes.RTLD_LOCAL)
count, context, memory = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p()


def select_device_1():
    if interface == "runtime":
        return stubs.cudaGetDeviceCount(ctypes.byref(count)) or stubs.cudaSetDevice(1)
    return (
        stubs.cuInit(0)
        or stubs.cuDeviceGetCount(ctypes.byref(count))
        or stubs.cuDevicePrimaryCtxRetain(ctypes.byref(context), 1)
        or stubs.cuCtxSetCurrent(context)
    )


def allocate():
    function = stubs.cudaMalloc if interface == "runtime" else stubs.cuMemAlloc_v2
    if error := function(ctypes.byref(memory), ctypes.c_size_t(1)):
        return f"error {error}"
    return ctypes.CDLL("libcuda.so.1").standin_cuda_physical_of(memory)


def bindings():
    """The files that its own CUDA names, and what it takes from libc, lead to."""
    maps = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    spans = [(*(int(end, 16) for end in row[0].split("-")), Path(row[-1]).name) for row in maps]
    base = min(start for start, _, name in spans if name == Path(path).resolve().name)
    relocations = subprocess.check_output(["readelf", "--relocs", "--wide", path], text=True)
    names = r"cu(?:da)?[A-Z]\w*|_*environ|getenv|pthread_create"
    slots = re.findall(rf"(?m)^(\w+) +\w+ +R_\w+ +\w+ +({names})\b", relocations)
    targets = {name: ctypes.c_void_p.from_address(base + int(at, 16)).value for at, name in slots}
    targets["dlsym(cuInit)"] = ctypes.cast(stubs.cuInit, ctypes.c_void_p).value
    return {
        name: next(file for start, end, file in spans if start <= address < end)
        for name, address in targets.items()
    }


print(f"select={select_device_1()}")
print(f"count={count.value}")
with ThreadPoolExecutor(1) as pool:
    print(f"worker={pool.submit(allocate).result()}")
for name, file in bindings().items():
    print(f"{name}={file}")
