"""A machine whose GPUs have real nodes, in namespaces that end with the command.

The command runs as an ordinary user with no capability. Each node is /dev/zero, bound over a file,
and every mount is shared, so that one which leaked out of an inner namespace would show.
"""

import functools
import shlex
import subprocess
from dataclasses import dataclass

import pytest

from fakes import cuda
from support.harness import BUILD, HIP_JOB, Hip, environment, run
from support.level_zero import ZE_JOB, LevelZero

GPUS = 4
USER = 1234
_OUTER = ["unshare", "--map-root-user", "--mount"]
_AS_USER = ["unshare", f"--map-user={USER}", f"--map-group={USER}"]
CUDA_JOB = BUILD / "test/job/cuda/cuda-job-static"

_DEV = """
set -e
mount -t tmpfs none /sys/bus
mkdir /sys/bus/dev
cd /sys/bus/dev
mount -t tmpfs -o mode=755 none .
cd "$PWD"
node() { : >$1; mount --bind /dev/${2:-zero} $1; }
for name in null zero urandom; do node $name $name; done
mkdir shm
ln -s /proc/self/fd fd
"""


def _address(gpu):
    return f"0000:{0x10 + gpu:02x}:00.0"


def _drm(driver, render_node):
    """The nodes of the GPUs, and those of another vendor's, which is number 9."""
    lines = [f"mkdir -p dri/by-path /sys/bus/pci/drivers/{driver}", "node dri/renderD137"]
    for gpu in range(GPUS):
        address, render, card = _address(gpu), render_node(gpu), f"card{gpu + 1}"
        drm = f"/sys/bus/pci/devices/{address}/drm"
        lines += [
            f"node dri/{render}; : >dri/{card}; mkdir -p {drm}/{render} {drm}/{card}",
            f"ln -s ../{render} dri/by-path/pci-{address}-render",
            f"ln -s ../{card} dri/by-path/pci-{address}-card",
        ]
    return "\n".join([*lines, f"ln -s /sys/bus/pci/devices/* /sys/bus/pci/drivers/{driver}"])


def _nvidia_nodes():
    lines = ["node nvidiactl", "mount -t tmpfs none /proc/driver"]
    for gpu in range(GPUS):
        folder, minor = f"/proc/driver/nvidia/gpus/{_address(gpu)}", GPUS - 1 - gpu
        text = rf"Model: \t\t Stand-in\nDevice Minor: \t {minor}\n"
        lines += [f"node nvidia{minor}; mkdir -p {folder}; printf '{text}' >{folder}/information"]
    return "\n".join(lines)


@functools.cache
def _why_not():
    """What forbids the namespaces of these tests, or nothing."""
    mounts = "mount -t tmpfs none /sys/bus && mount -t tmpfs none /proc/driver"
    inner = shlex.join([*_AS_USER, *_OUTER, "true"])
    trial = subprocess.run([*_OUTER, "sh", "-c", f"{mounts} && {inner}"], capture_output=True)
    return trial.returncode and (trial.stderr.decode().strip() or "no reason given")


@dataclass(frozen=True)
class PrivateDev:
    nodes: str
    variables: dict
    job: str
    """A command that prints `devices=`, with the machine's own numbers."""

    def bare(self, command=None):
        """`command` after `env -i`, with only what the simulator needs."""
        words = [f"{name}={value}" for name, value in environment(self.variables).items()]
        return f"env -i {shlex.join(words)} {command or self.job}"

    def run(self, script, env=None, before="", as_root=False):
        """Runs `script` in a shell. `before` runs first, in /dev and with the right to mount."""
        if _why_not():
            pytest.skip(f"user namespaces are not allowed: {_why_not()}")
        words = [
            f"{name}={value}" for name, value in environment(self.variables | (env or {})).items()
        ]
        enter = "mount --rbind . /dev; mount --make-rshared /; cd /dev"
        setup = "\n".join([_DEV, self.nodes, enter, before, 'cd /; exec "$@"'])
        user = [] if as_root else _AS_USER
        return run([*_OUTER, "sh", "-c", setup, "sh", *user, "env", *words, "sh", "-c", script])


def amd(hip=None):
    variables = (hip or Hip.from_debian()).environment(GPUS) | {"SIM_REAL_NODES": "1"}
    nodes = "node kfd\n" + _drm("amdgpu", lambda gpu: f"renderD{128 + gpu}")
    return PrivateDev(nodes, variables, f"{HIP_JOB} devices")


def intel(tiled=False):
    variables = LevelZero(GPUS, tiled, real_nodes=True).environment()
    return PrivateDev(_drm("i915", lambda gpu: f"renderD{131 - gpu}"), variables, str(ZE_JOB))


def nvidia():
    variables = cuda.environment(devices=GPUS, nodes="/dev/nvidia")
    return PrivateDev(_nvidia_nodes(), variables, f"{CUDA_JOB} devices")
