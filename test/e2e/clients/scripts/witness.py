"""For the client scripts: what the stand-in driver really did (fakes/cuda/witness.h)."""

import ctypes
import functools
from concurrent.futures import ThreadPoolExecutor


@functools.cache
def _driver():
    return ctypes.CDLL("libcuda.so.1")


def physical_of(address):
    return _driver().standin_cuda_physical_of(ctypes.c_void_p(int(address)))


def initialised():
    return bool(_driver().standin_cuda_initialised())


def contexts():
    """The GPUs that have ever had a context."""
    created = _driver().standin_cuda_created_contexts()
    return ",".join(str(physical) for physical in range(8) if created >> physical & 1)


def on_new_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def report(**values):
    for key, value in values.items():
        print(f"{key}={value}")
