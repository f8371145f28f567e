"""Selects device 1 through ctypes, then prints the physical device of a new thread."""

import ctypes
import sys
import threading

hip = ctypes.CDLL(sys.argv[1])


def work():
    logical = ctypes.c_int()
    address = ctypes.create_string_buffer(32)
    assert hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(64)) == 0
    assert hip.hipGetDevice(ctypes.byref(logical)) == 0
    assert hip.hipDeviceGetPCIBusId(address, len(address), logical) == 0
    print(f"worker={int(address.value.split(b':')[1], 16) - 0x10}")


assert hip.hipSetDevice(1) == 0
worker = threading.Thread(target=work)
worker.start()
worker.join()
