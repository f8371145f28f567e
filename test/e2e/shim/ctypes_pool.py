"""Starts a pool, then loads HIP, selects device 1, and prints where each thread's memory lands."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor


def allocate():
    memory = ctypes.c_void_p()
    assert hip.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(4096)) == 0
    return ctypes.CDLL(None).sim_gpu_holding(memory)


with ThreadPoolExecutor(1) as pool:
    pool.submit(int).result()
    hip = ctypes.CDLL(sys.argv[1])
    assert hip.hipSetDevice(1) == 0
    print(f"main={allocate()}")
    print(f"pool={pool.submit(allocate).result()}")
