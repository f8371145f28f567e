import pynvml
from cuda.bindings import driver
from witness import on_new_thread, physical_of, report


def place():
    error, memory = driver.cuMemAlloc(64)
    return error.name if error else physical_of(memory)


def select(logical):
    _, context = driver.cuDevicePrimaryCtxRetain(driver.cuDeviceGet(logical)[1])
    driver.cuCtxSetCurrent(context)
    return place()


driver.cuInit(0)
pynvml.nvmlInit()
report(count=driver.cuDeviceGetCount()[1], nvml=pynvml.nvmlDeviceGetCount())
report(main=select(1), worker=on_new_thread(place), own=on_new_thread(lambda: select(0)))
