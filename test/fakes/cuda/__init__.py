"""Stand-ins for NVIDIA's driver, cudart 12 and 13, and NVML (standin/gpus.h, standin/witness.h)."""

from support.harness import BUILD, run

DIRECTORY = BUILD / "test/fakes/cuda"
LIBCUDA = DIRECTORY / "libcuda.so.1"
LIBCUDART = {major: DIRECTORY / f"libcudart.so.{major}" for major in (12, 13)}


def environment(gpus=8, ignore_mask=False, error=None):
    """The variables that give a process the stand-ins. `error` is what cuInit returns."""
    variables = {"LD_LIBRARY_PATH": str(DIRECTORY), "STANDIN_CUDA_COUNT": str(gpus)}
    if ignore_mask:
        variables["STANDIN_CUDA_IGNORE_MASK"] = "1"
    if error is not None:
        variables["STANDIN_CUDA_ERROR"] = str(error)
    return variables


def run_on_cuda(argv, env=None, shim=False, gpus=8, ignore_mask=False, error=None, **options):
    """As `harness.run`. A search path in `env` goes before the stand-ins'."""
    variables = {**environment(gpus, ignore_mask, error), **(env or {})}
    if "LD_LIBRARY_PATH" in (env or {}):
        variables["LD_LIBRARY_PATH"] = f"{env['LD_LIBRARY_PATH']}:{DIRECTORY}"
    return run(argv, variables, shim, **options)


def name(physical):
    return f"NVIDIA Stand-in {physical}"


def pci_address(physical):
    return f"0000:{0x10 + physical:02X}:00.0"


def uuid(physical):
    return "GPU-" + "-".join(f"{0x10 + physical:02x}" * size for size in (4, 2, 2, 2, 6))
