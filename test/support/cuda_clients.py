"""NVIDIA's libraries, and CUDA programs set up to run on the stand-ins, from conda-forge."""

import functools
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fakes import cuda as cuda_standin
from support.harness import conda_env

# Without a GPU the solver would otherwise refuse CUDA builds.
_WITH_CUDA = {"CONDA_OVERRIDE_CUDA": "13.2"}

# These two are installed without NVIDIA's libraries, which are three quarters of the download.
_PYTORCH = """
    pytorch=2.10.0=cuda129* libtorch python=3.13 numpy typing_extensions _openmp_mutex bzip2 fmt
    libabseil libblas libcblas libexpat libffi libgcc liblapack liblzma libmpdec libprotobuf
    libsqlite libstdcxx libuuid libuv libzlib llvm-openmp mkl ncurses openssl readline sleef zstd
"""
_PYTORCH_LEFT_OUT = """
    libcublas.so.12 libcublasLt.so.12 libcudnn.so.9 libcudss.so.0 libcufft.so.11 libcufile.so.0
    libcupti.so.12 libcurand.so.10 libcusparse.so.12 libnccl.so.2
"""
_PYTORCH_2_5 = """
    pytorch=2.5.1=cuda126_generic_py311_*_213 libtorch=2.5.1=cuda126_generic_*_213 python=3.11
    libpython=3.11 numpy=*=py311* typing_extensions _openmp_mutex=*=*gnu bzip2
    libabseil=20240722 libblas=*=*openblas libcblas=*=*openblas liblapack=*=*openblas libexpat
    libffi libgcc libgfortran5 libgomp liblzma libopenblas=*=pthreads* libprotobuf=5.28.3
    libstdcxx libuuid libuv libzlib openssl sleef=3.9
"""
_PYTORCH_2_5_LEFT_OUT = "libcusparseLt.so.0 libnvToolsExt.so.1"
_ACCELERATE = """
    accelerate=1.13 python=3.13 huggingface_hub=1.32 anyio certifi filelock fsspec h11 httpcore
    httpx idna packaging psutil pyyaml safetensors tqdm yaml
"""
_LLAMA = """
    llama.cpp=7700=cuda130* _openmp_mutex c-ares icu keyutils krb5 libcurl libedit libev libgcc
    libgomp libnghttp2 libpsl libssh2 libstdcxx libzlib ncurses openssl zstd
"""


@dataclass(frozen=True)
class Client:
    program: Path
    fillers: Path | None = None

    def environment(self, **machine):
        """The variables that the program needs. `machine` is as for `cuda_standin.environment`."""
        variables = cuda_standin.environment(**machine)
        if self.fillers:
            variables["LD_LIBRARY_PATH"] += f":{self.fillers}"
        return variables

    def run(self, arguments, env=None, shim=False, **options):
        variables = {"LD_LIBRARY_PATH": self.fillers} if self.fillers else {}
        return cuda_standin.run_on_cuda(
            [self.program, *arguments], {**variables, **(env or {})}, shim, timeout=300, **options
        )


def _compile_filler(directory, imports):
    functions = sorted({function for function, _ in imports if not re.match("_?Py", function)})
    versions = sorted({version for _, version in imports} - {""}) or ["NONE"]
    source, script = directory / "filler.c", directory / "filler.map"
    source.write_text("".join(f"int {each}(void) {{ return 801; }}\n" for each in functions))
    script.write_text("".join(f"{version} {{}};\n" for version in versions))
    command = ["cc", "-shared", "-fPIC", f"-Wl,--version-script={script}", "-o", "filler.so"]
    subprocess.run([*command, source], cwd=directory, check=True)


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="visshim-fillers-")


def _fill_gaps(libraries, sonames):
    """A directory that offers `sonames`, and every function that `libraries` would then lack.

    Each of those answers "not supported". An installed toolkit is hidden, not used.
    """
    directory = Path(tempfile.mkdtemp(dir=_scratch().name))
    for soname in sonames.split():
        (directory / soname).symlink_to("filler.so")
    _compile_filler(directory, [])
    listing = subprocess.run(
        ["ldd", "-r", *libraries],
        env={"LD_LIBRARY_PATH": f"{directory}:{cuda_standin.DIRECTORY}"},
        capture_output=True,
        text=True,
    ).stdout
    assert "=> not found" not in listing, re.findall(r"\S+ => not found", listing)
    _compile_filler(directory, re.findall(r"undefined symbol: (\w+)(?:, version (\S+))?", listing))
    return directory


@functools.cache
def pytorch(version="2.10"):
    """A Python with PyTorch. Counts, guards, threads and `torch.empty` work; kernels do not."""
    name, specs, left_out = {
        "2.10": ("pytorch", _PYTORCH, _PYTORCH_LEFT_OUT),
        "2.5": ("pytorch-2.5", _PYTORCH_2_5, _PYTORCH_LEFT_OUT + _PYTORCH_2_5_LEFT_OUT),
    }[version]
    prefix = conda_env(name, *specs.split(), options=["--no-deps"], env=_WITH_CUDA)
    libraries = [prefix / "lib" / f"libtorch_{part}.so" for part in ("cuda", "python")]
    return Client(prefix / "bin/python", _fill_gaps(libraries, left_out))


def accelerate():
    """The `accelerate` script and its packages, for the Python of `pytorch()`."""
    prefix = conda_env("accelerate", *_ACCELERATE.split(), options=["--no-deps"])
    return prefix / "bin/accelerate", prefix / "lib/python3.13/site-packages"


@functools.cache
def llama():
    prefix = conda_env("llama-cuda", *_LLAMA.split(), options=["--no-deps"], env=_WITH_CUDA)
    fillers = _fill_gaps([prefix / "lib/libggml-cuda.so"], "libcublas.so.13")
    return Client(prefix / "bin/llama-cli", fillers)


@functools.cache
def cuda_python():
    """A Python with numba, cuda-bindings and NVML's bindings."""
    specs = ["python=3.11", "numba", "cuda-bindings=13.2", "nvidia-ml-py"]
    return Client(conda_env("numba", *specs, env=_WITH_CUDA) / "bin/python")


@functools.cache
def lstopo():
    prefix = conda_env("hwloc-cuda", "libhwloc=2.13.0=cuda129*", env=_WITH_CUDA)
    return Client(prefix / "bin/lstopo-no-graphics")


def toolkit(version):
    """The directory of the real cudart, shared and static, and of stubs/libcuda.so."""
    specs = [f"cuda-version={version}", "cuda-cudart", "cuda-cudart-static", "cuda-driver-dev"]
    return conda_env(f"cudart-{version}", *specs) / "lib"
