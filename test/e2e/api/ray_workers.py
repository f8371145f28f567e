"""Starts Ray on a node with AMD GPUs, and asks workers which devices they see."""

import json

import ray

from visshim import current_platform


@ray.remote(max_calls=1)
def look(platform):
    return platform.get_visible_gpus(), platform.device_count()


def ask(variables):
    task = look.options(num_cpus=0, num_gpus=1, runtime_env={"env_vars": variables})
    return ray.get(task.remote(current_platform))


variables = current_platform.get_custom_env_vars()
current_platform.update_env_vars_for_visible_devices(variables, [5, 6])
mask_alone = {current_platform.device_control_env_var: "5,6"}

ray.init(address="local", num_cpus=0, include_dashboard=False, object_store_memory=80 << 20)
workers = {"mask alone": ask(mask_alone), "with the platform's flags": ask(variables)}
print(f"workers={json.dumps(workers)}")
