"""Starts Ray, and on each of its GPUs an actor that works there and starts a process that does."""

import subprocess
import sys

import ray
import runtime
from ray._private.accelerators import AMDGPUAcceleratorManager


@ray.remote(num_cpus=0, num_gpus=1)
class Actor:
    def report(self):
        # Ray repeats this look-up after it has narrowed the mask, as when an actor starts a task.
        (entry,) = AMDGPUAcceleratorManager.get_current_process_visible_accelerator_ids()
        command = [sys.executable, "-c", "import runtime; print(runtime.work_on(0), end='')"]
        return f"{entry}={runtime.work_on(0)}+{subprocess.check_output(command, text=True)}"


ray.init(
    address="local",
    num_cpus=0,
    include_dashboard=False,
    object_store_memory=80 << 20,
    logging_level="error",
)
gpus = int(ray.cluster_resources().get("GPU", 0))
actors = [Actor.remote() for _ in range(gpus)]
print(f"gpus={gpus}", *ray.get([actor.report.remote() for actor in actors]), sep="\n")
