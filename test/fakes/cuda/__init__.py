"""Stand-ins for NVIDIA's driver, cudart 12 and 13, and NVML, with the switches of fakes.machine."""

from fakes import machine
from support.harness import BUILD, run

DIRECTORY = BUILD / "test/fakes/cuda"
LIBCUDA = DIRECTORY / "libcuda.so.1"
LIBCUDART = {major: DIRECTORY / f"libcudart.so.{major}" for major in (12, 13)}


def environment(**switches):
    """The variables that give a process the stand-ins."""
    return {"LD_LIBRARY_PATH": str(DIRECTORY)} | machine.variables(**switches)


def run_on_cuda(argv, env=None, shim=False, **options):
    """As `harness.run`, and takes switches too. A search path in `env` goes before ours."""
    switches = {name: options.pop(name, None) for name in machine.SWITCHES}
    variables = {**environment(**switches), **(env or {})}
    if "LD_LIBRARY_PATH" in (env or {}):
        variables["LD_LIBRARY_PATH"] = f"{env['LD_LIBRARY_PATH']}:{DIRECTORY}"
    return run(argv, variables, shim, **options)


def name(physical):
    return f"NVIDIA Stand-in {physical}"


def pci_address(physical):
    return f"0000:{0x10 + physical:02X}:00.0"


def uuid(physical):
    return "GPU-" + "-".join(f"{0x10 + physical:02x}" * size for size in (4, 2, 2, 2, 6))
