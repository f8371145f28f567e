"""actors.py [MASK...]: starts Ray with an actor for each GPU, which calls $HIP_LIBRARY itself.

Each actor selects its last device, and reports its devices and where its threads' memory lands.
Then new actors do the same for each MASK, which they first write, as Ray Train's workers do.
"""

import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import ray

FIRST_BUS = 0x10


@ray.remote(num_cpus=0, num_gpus=1)
class Actor:
    def report(self, mask):
        assert len(ray.get_gpu_ids()) == 1
        if mask:
            for name in {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"} & os.environ.keys():
                os.environ[name] = mask
        self.hip = ctypes.CDLL(os.environ["HIP_LIBRARY"])
        count = ctypes.c_int()
        self.hip.hipGetDeviceCount(ctypes.byref(count))
        if not count.value:
            return "devices=none"
        if error := self.hip.hipSetDevice(count.value - 1):
            return f"devices=error {error}"
        devices = ",".join(str(self.physical(logical)) for logical in range(count.value))
        with ThreadPoolExecutor() as pool:
            worker = pool.submit(self.allocate).result()
        return f"devices={devices} main={self.allocate()} worker={worker}"

    def physical(self, logical):
        address = ctypes.create_string_buffer(32)
        assert self.hip.hipDeviceGetPCIBusId(address, len(address), logical) == 0
        return int(address.value.split(b":")[1], 16) - FIRST_BUS

    def allocate(self):
        memory = ctypes.c_void_p()
        assert self.hip.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(4096)) == 0
        return ctypes.CDLL(None).sim_gpu_holding(memory)


ray.init(address="local", num_cpus=0, include_dashboard=False, object_store_memory=80 << 20)
for mask in [None, *sys.argv[1:]]:
    actors = [Actor.remote() for _ in range(int(ray.cluster_resources()["GPU"]))]
    print(*ray.get([actor.report.remote(mask) for actor in actors]), sep="\n")
    for actor in actors:
        ray.kill(actor)
