"""A private machine on which real Ray finds AMD's GPUs, and its workers find real HIP."""

import contextlib
import shutil

from e2e.launchers.private import private_machine, ray_environment
from support.harness import BUILD, Hip, conda_env

# Ray counts AMD's GPUs only if the kernel has their driver.
_AMD_DRIVER = """
mount -t tmpfs none /sys/module
mkdir /sys/module/amdgpu
echo live >/sys/module/amdgpu/initstate
"""


def ray_python():
    return conda_env("ray", "ray-core=2.54", "python=3.12") / "bin/python"


@contextlib.contextmanager
def ray_machine(directory):
    """Gives the machine, and the variables for a script that starts Ray there."""
    hip = Hip.from_debian()
    (directory / "lib").mkdir()
    shutil.copy(BUILD / "test/e2e/launchers/librocm_smi64.so", directory / "lib")
    variables = hip.environment() | ray_environment(directory)
    variables |= {"ROCM_PATH": directory, "RUNTIME": hip.library, "PYTHONDONTWRITEBYTECODE": "1"}
    with private_machine(directory) as machine:
        machine.shell(_AMD_DRIVER)
        yield machine, variables
