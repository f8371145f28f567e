"""child.py LIBRARY CODE: runs CODE, and prints the value of its last line as JSON.

The helpers reach the C API by ctypes alone, so that its tests do not rest on the Python package.
They give an error as the name of its errno.
"""

import _thread
import ctypes
import errno
import json
import os  # noqa: F401
import sys
from _ast import Expression, PyCF_ONLY_AST
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t, c_void_p

api = CDLL(sys.argv[1])


def call(name, *arguments):
    arguments = [each.encode() if isinstance(each, str) else each for each in arguments]
    status = getattr(api, f"visshim_{name}")(*arguments)
    return errno.errorcode[-status] if status < 0 else status


def make(name, *arguments):
    handle = c_void_p()
    status = call(name, byref(handle), *arguments)
    assert bool(handle) == isinstance(status, int)
    return handle if handle else status


def texts(count, name, *arguments):
    results = [c_char_p() for _ in range(count)]
    status = call(name, *arguments, *map(byref, results))
    return status or [None if each.value is None else each.value.decode() for each in results]


def text(name, *arguments):
    result = texts(1, name, *arguments)
    return result if isinstance(result, str) else result[0]


def rows(count, name, *arguments):
    found = []
    while (row := texts(count, name, *arguments, len(found))) != "ENOENT":
        assert isinstance(row, list), row
        found.append(row)
    return found


def platform(vendor=None):
    return make("platform_open", vendor)


def codes(opened):
    return sorted(code for code, _, _ in rows(3, "finding", opened))


def variables(how, *arguments):
    made = make(f"variables_for_{how}", *arguments)
    return made if isinstance(made, str) else dict(rows(2, "variables_get", made))


def child_variables(opened, *logical):
    return variables("devices", opened, (c_int * len(logical))(*logical), len(logical))


def overview(opened):
    """The physical index of each device by the mask and by its PCI bus, and the findings."""
    count, devices = call("device_count", opened), make("devices_new", opened)
    if isinstance(count, str):
        assert devices == make("state_new", opened, 0) == count
        return [count, api.visshim_vendor_error(), codes(opened)]
    addresses = [text("devices_pci_address", devices, logical) for logical in range(count)]
    return [
        [call("device_to_physical", opened, logical) for logical in range(count)],
        [each if each == "ENODATA" else int(each.split(":")[1], 16) - 0x10 for each in addresses],
        codes(opened),
    ]


def on_new_thread(*functions):
    """Calls each in turn on one new thread, and gives the last one's result."""
    results, finished = [], _thread.allocate_lock()

    def work():
        try:
            results.extend(function() for function in functions)
        finally:
            finished.release()

    finished.acquire()
    _thread.start_new_thread(work, ())
    finished.acquire()
    assert len(results) == len(functions)
    return results[-1]


def lands_on(library, function):
    """The physical device on which the allocating `function` puts memory, or its error."""
    memory = c_void_p()
    if error := getattr(CDLL(library), function)(byref(memory), c_size_t(16), 0):
        return f"error {error}"
    for holder, witness in ((None, "sim_gpu_holding"), (library, "standin_cuda_physical_of")):
        if hasattr(CDLL(holder), witness):
            return getattr(CDLL(holder), witness)(memory)
    return ctypes.cast(memory, ctypes.POINTER(c_int))[0]


def runtimes_loaded():
    with open("/proc/self/maps") as maps:
        mapped = maps.read()
    return [name for name in ("libamdhip64", "libcuda", "libtopsrt") if name in mapped]


tree = compile(sys.argv[2], "<code>", "exec", PyCF_ONLY_AST)
last = Expression(tree.body.pop().value)
exec(compile(tree, "<code>", "exec"))
print(json.dumps(eval(compile(last, "<code>", "eval"))))
