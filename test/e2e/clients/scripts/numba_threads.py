from numba import cuda
from witness import contexts, on_new_thread, physical_of, report


def place():
    array = cuda.device_array(1)
    return physical_of(array.device_ctypes_pointer.value)


def own_choice():
    cuda.select_device(0)
    return place()


report(count=len(cuda.gpus))
cuda.select_device(1)
report(main=place(), worker=on_new_thread(place), contexts=contexts())
report(own=on_new_thread(own_choice))
