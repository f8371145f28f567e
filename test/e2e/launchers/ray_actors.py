"""actors.py [MASK...]: starts Ray with an actor for each GPU, which calls HIP itself.

Each actor selects its last device, and reports its devices and where its threads' memory lands.
Then new actors do the same for each MASK, which they first write, as Ray Train's workers do.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import ray
import runtime


@ray.remote(num_cpus=0, num_gpus=1)
class Actor:
    def report(self, mask):
        assert len(ray.get_gpu_ids()) == 1
        if mask:
            for name in {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"} & os.environ.keys():
                os.environ[name] = mask
        count = runtime.count()
        if not count:
            return "devices=none"
        main, devices = runtime.work_on(count - 1).split("/")
        with ThreadPoolExecutor() as pool:
            worker = pool.submit(runtime.allocate).result()
        return f"devices={devices} main={main} worker={worker}"


ray.init(address="local", num_cpus=0, include_dashboard=False, object_store_memory=80 << 20)
for mask in [None, *sys.argv[1:]]:
    actors = [Actor.remote() for _ in range(int(ray.cluster_resources()["GPU"]))]
    print(*ray.get([actor.report.remote(mask) for actor in actors]), sep="\n")
    for actor in actors:
        ray.kill(actor)
