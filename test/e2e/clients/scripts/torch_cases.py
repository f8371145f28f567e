"""torch_cases.py CASE...: prints, as JSON, what each case found and wrote to standard error.

Importing PyTorch takes seconds and leaves CUDA alone, so each case runs in a fork of one import.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import torch
from witness import contexts, initialised, on_new_thread, physical_of

tensors = []


def place(device="cuda", size=4 << 20):
    # Large and kept, so that each comes from the runtime and not from PyTorch's cache.
    tensors.append(torch.empty(size, device=device))
    return physical_of(tensors[-1].data_ptr())


def worker():
    return on_new_thread(place)


def guarded(logical):
    with torch.cuda.device(logical):
        return place()


def work_on(logical):
    torch.cuda.set_device(logical)
    return place()


def no_selection():
    return place(), worker()


def guard():
    return guarded(1), worker(), place()


def worker_starts_inside_a_guard():
    with torch.cuda.device(1):
        return place(), worker()


def worker_starts_inside_an_accelerator_guard():
    with torch.accelerator.device_index(1):
        return place(), worker()


def worker_starts_inside_a_stream():
    with torch.cuda.stream(torch.cuda.Stream(1)):
        return place(), worker()


def worker_starts_inside_an_accelerator_stream():
    with torch.cuda.device(1), torch.Stream("cuda:0"):
        inside = place(), worker()
    with torch.Stream("cuda:1"):
        return *inside, place(), worker()


def worker_starts_after_an_accelerator_stream_is_set():
    torch.accelerator.set_stream(torch.Stream("cuda:1"))
    return place(), worker()


def workers_start_while_main_copies():
    """The GPUs of 100 workers, which start whenever the main thread happens to let them."""
    source = torch.zeros(4)
    with ThreadPoolExecutor(1) as pool:
        landings = pool.submit(lambda: {on_new_thread(lambda: place(size=1)) for _ in range(100)})
        while not landings.done():
            source.to("cuda:1")
    return landings.result()


def pool_outlives_a_guard():
    with ThreadPoolExecutor(1) as pool:
        with torch.cuda.device(1):
            inside = pool.submit(place).result()
        return inside, pool.submit(place).result()


def another_live_worker_has_selected():
    with ThreadPoolExecutor(1) as pool:
        torch.cuda.init()
        return pool.submit(work_on, 1).result(), worker(), on_new_thread(lambda: place("cuda:1"))


def guard_after_work_on_0():
    return place(), guarded(1), worker(), place()


def guard_in_a_worker():
    return on_new_thread(lambda: guarded(1)), worker(), place()


def nested_guards():
    with torch.cuda.device(1):
        inside = guarded(0), place()
    return *inside, worker()


def stream_on_1():
    with torch.cuda.stream(torch.cuda.Stream(1)):
        inside = place()
    return inside, worker()


def copy_to_1_and_free_it():
    physical = physical_of(torch.zeros(4).to("cuda:1").data_ptr())
    torch.cuda.empty_cache()
    return physical, worker()


def pool_that_serves_both_gpus():
    with ThreadPoolExecutor(1) as pool:
        return *pool.map(place, ["cuda:1", "cuda", "cuda:1", "cuda:0", "cuda"]), worker()


def tensor_on_1():
    return place("cuda:1"), worker(), place()


def tensor_on_1_after_work_on_0():
    return place(), place("cuda:1"), worker()


def tensor_on_1_from_a_worker():
    return on_new_thread(lambda: place("cuda:1")), worker(), place()


def thread_for_each_gpu():
    count = torch.cuda.device_count()
    together = threading.Barrier(count)

    def work(logical):
        torch.cuda.set_device(logical)
        together.wait()
        return place()

    with ThreadPoolExecutor(count) as pool:
        return *pool.map(work, range(count)), worker(), place()


def thread_for_each_gpu_last_first():
    return on_new_thread(lambda: work_on(1)), on_new_thread(lambda: work_on(0)), worker()


def worker_names_0_after_another_selects_1():
    return on_new_thread(lambda: work_on(1)), on_new_thread(lambda: place("cuda:0")), place()


def probe_then_work_on_0():
    for logical in range(torch.cuda.device_count()):
        torch.cuda.get_device_properties(logical)
        torch.cuda.mem_get_info(logical)
        torch.cuda.synchronize(logical)
    return place(), worker()


def select_each_then_work_on_0():
    return *map(work_on, range(torch.cuda.device_count())), work_on(0), worker()


class Replica(torch.nn.Module):
    def forward(self, batch):
        self.seen[batch.device.index] = physical_of(batch.data_ptr()), place()
        return batch


def data_parallel():
    module = Replica()
    module.seen = {}
    model = torch.nn.DataParallel(module)
    for _ in range(2):
        output = model(torch.zeros(4, 8))
    return *module.seen[0], *module.seen[1], physical_of(output.data_ptr()), worker()


class Samples(torch.utils.data.Dataset):
    """A sample is the GPU on which the loader's process allocates, or -1 if it must not."""

    def __init__(self, uses_cuda):
        self.uses_cuda = uses_cuda

    def __len__(self):
        return 1

    def __getitem__(self, index):
        return place() if self.uses_cuda else -1


def load(method, uses_cuda):
    loader = torch.utils.data.DataLoader(
        Samples(uses_cuda), num_workers=1, multiprocessing_context=method, pin_memory=True
    )
    (batch,) = loader
    return int(batch)


def loader_forked_before_cuda():
    return load("fork", uses_cuda=False), place(), worker()


def loader_forked_after_set_device():
    return work_on(1), load("fork", uses_cuda=False), place()


def loader_spawned_after_set_device():
    return work_on(1), load("spawn", uses_cuda=True), place()


def set_device():
    return work_on(1), worker(), on_new_thread(torch.cuda.current_device), contexts()


def set_device_after_a_tensor_there():
    return place("cuda:1"), work_on(1), worker()


def set_device_after_a_question():
    return torch.cuda.current_device(), work_on(1), worker()


def set_device_then_a_worker_inside_a_guard():
    torch.cuda.set_device(1)
    with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream(1)), torch.cuda.device(0):
        return place(), worker()


def set_device_index():
    torch.accelerator.set_device_index(1)
    return place(), worker()


def set_device_index_after_a_tensor_there():
    return place("cuda:1"), *set_device_index()


def set_device_then_guards():
    main = work_on(1), guarded(0), place()
    return *main, *on_new_thread(lambda: (guarded(0), place())), worker()


def set_device_then_own_choices():
    return work_on(1), on_new_thread(lambda: work_on(0)), on_new_thread(lambda: work_on(1))


def count():
    # Until CUDA is initialised, PyTorch counts by reading the mask itself and asking NVML.
    return torch.cuda.device_count(), initialised(), torch._C._cuda_getDeviceCount()


def in_a_fork(case):
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:

        def run():
            os.dup2(stderr.fileno(), 2)
            print(*case(), end="", file=stdout, flush=True)

        child = multiprocessing.get_context("fork").Process(target=run)
        child.start()
        child.join()
        stdout.seek(0)
        stderr.seek(0)
        return {"status": child.exitcode, "stdout": stdout.read(), "stderr": stderr.read()}


if __name__ == "__main__":
    assert not initialised()
    print(json.dumps({name: in_a_fork(globals()[name]) for name in sys.argv[1:]}))
