"""Starts Ray on a node with one GPU to hand out, and asks workers which devices they see."""

import json

import ray
from visshim import current_platform


@ray.remote
def look(platform):
    return platform.get_visible_gpus(), platform.device_count()


def ask(variables):
    options = {"num_cpus": 0, "num_gpus": 0.5, "runtime_env": {"env_vars": variables}}
    return ray.get(look.options(**options).remote(current_platform))


variables = current_platform.get_custom_env_vars()
current_platform.update_env_vars_for_visible_devices(variables, [5, 6])
without_flags = {name: value for name, value in variables.items() if "NOSET" not in name}

ray.init(
    address="local",
    num_cpus=0,
    num_gpus=1,
    include_dashboard=False,
    object_store_memory=80 << 20,
)
workers = {"mask alone": ask(without_flags), "with the platform's flags": ask(variables)}
print(f"workers={json.dumps(workers)}")
