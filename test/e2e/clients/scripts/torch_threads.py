import torch
from witness import contexts, on_new_thread, physical_of, report

tensors = []


def place():
    # Large and kept, so that each comes from the runtime and not from PyTorch's cache.
    tensors.append(torch.empty(4 << 20, device="cuda"))
    return physical_of(tensors[-1].data_ptr())


def guarded():
    with torch.cuda.device(0):
        inside = place()
    return f"{inside},{place()}"


def own_choice(logical):
    torch.cuda.set_device(logical)
    return place()


torch.cuda.set_device(1)
report(main=place(), worker=on_new_thread(place), contexts=contexts())
report(current=on_new_thread(torch.cuda.current_device))
report(worker_guard=on_new_thread(guarded), main_guard=guarded())
report(own_0=on_new_thread(lambda: own_choice(0)), own_1=on_new_thread(lambda: own_choice(1)))
report(worker_after_guards=on_new_thread(place))
