"""The Python package with real PyTorch, on the CUDA stand-ins, and real Ray, on real HIP."""

import json

import pytest

from e2e.api import HERE, PACKAGE_PATH, evaluate
from e2e.launchers.ray_machine import ray_machine, ray_python
from support import cuda_clients


def with_torch(code, mask, shim=False):
    torch = cuda_clients.pytorch()
    env = torch.environment() | {"CUDA_VISIBLE_DEVICES": mask}
    return evaluate(code, env, shim, "/dev/nvidiactl", python=[torch.program])


@pytest.mark.slow
def test_torch_answers_for_what_the_platform_lacks():
    code = """
        from visshim import current_platform as p
        seen = [p.is_cuda(), p.get_visible_gpus(), "torch" in sys.modules, p.device_count()]
        import torch
        p.set_device(torch.device("cuda:1"))
        torch.empty(4, device="cuda")
        p.set_allocator_settings("max_split_size_mb:128")
        p.clear_cublas_workspaces()
        limit = torch.cuda.memory._snapshot()["allocator_settings"]["max_split_size"] >> 20
        [*seen, p.current_device(), p.synchronize(), p.Event is torch.cuda.Event, p.absent, limit]
    """
    assert with_torch(code, "4,6") == [True, ["4", "6"], False, 2, 1, None, True, None, 128]


@pytest.mark.slow
@pytest.mark.parametrize(("shim", "mask", "unbound"), [(False, "4,6", 4), (True, "4;6", 6)])
def test_a_pools_tensors_land_on_the_selected_gpu(shim, mask, unbound):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        from visshim import bind, current_platform
        import torch

        def make_tensor():
            tensor = torch.empty(4, device="cuda")
            return CDLL("libcuda.so.1").standin_cuda_physical_of(c_void_p(tensor.data_ptr()))

        def worker(**options):
            with ThreadPoolExecutor(**options) as pool:
                return pool.submit(make_tensor).result()

        current_platform.set_device(1)
        [worker(), worker(initializer=bind), worker(initializer=bind, initargs=(0,))]
    """
    assert with_torch(code, mask, shim) == [unbound, 6, 4]


@pytest.mark.slow
def test_rays_workers_keep_the_devices_that_the_platform_gives_them(tmp_path):
    with ray_machine(tmp_path) as (machine, env):
        env["PYTHONPATH"] = PACKAGE_PATH
        result = machine.run([ray_python(), HERE / "ray_workers.py"], env, timeout=300)
    assert result.status == 0, result.stderr
    assert json.loads(result.values["workers"]) == {
        "mask alone": [["5"], 1],
        "with the platform's flags": [["5", "6"], 2],
    }
