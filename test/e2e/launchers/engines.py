"""Real container engines, on a private machine with no network, and an image for them to run.

The machine has visshim in /opt/visshim, and its `docker` is podman.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from e2e.launchers.private import Machine, private_machine, require
from e2e.launchers.recipes import install, recipe, write_program
from fakes import cuda
from fakes.standins import STANDINS
from support.harness import ROOT, SANITIZED, VISSHIM, environment

PREFIX = "/opt/visshim"
BASE_IMAGE = "localhost/base"
#: The image preloads a library of its own, as those with another allocator do.
OWN_PRELOAD = "libm.so.6"
IMAGE_VARIABLES = cuda.environment() | {"PATH": "/usr/bin", "LD_PRELOAD": OWN_PRELOAD}

_JOB = STANDINS["iluvatar"].command("devices", cuda.LIBCUDART[13])
_TOOLS = ["sh", "grep", "id", "printenv", "sleep", "touch", "true"]
_APP = f"""#!/usr/bin/sh
# ./app [MASK]: writes a mask of its own, and lists its physical devices.
exec {shlex.quote(str(_JOB[0]))} ${{1:+setenv:CUDA_VISIBLE_DEVICES=$1}} {shlex.join(_JOB[1:])}
"""
_ENTRYPOINT = '#!/usr/bin/sh\necho "entrypoint=$$"\nexec "$@"\n'

# Nothing here needs systemd or a raised limit, which a machine for CI may not allow.
_CONTAINERS_CONF = """
[containers]
netns = "none"
log_driver = "k8s-file"
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
pull_policy = "never"
[network]
network_config_dir = "/run/networks"
"""
_STORAGE_CONF = '[storage]\ndriver = "vfs"\ngraphroot = "/run/images"\nrunroot = "/run/state"\n'


def _copy_into(root, path):
    target = root / str(path).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def make_root(root):
    """A shell, ./app and the CUDA stand-ins, from this machine's files and at the same paths."""
    programs = [Path("/usr/bin", name) for name in _TOOLS]
    libraries = [path for path in cuda.DIRECTORY.glob("*.so*") if path.is_file()]
    files = [*programs, _JOB[0], *libraries]
    listing = subprocess.check_output(
        ["ldd", *files, VISSHIM], env=environment(IMAGE_VARIABLES), text=True
    )
    for path in {*files, *re.findall(r"(/\S+) \(0x", listing)}:
        _copy_into(root, path)
    for name in ("dev", "etc", "opt", "proc", "root", "sys", "tmp", "var/tmp"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "bin").symlink_to("usr/bin")
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    write_program(root / "app", _APP)
    write_program(root / "entrypoint.sh", _ENTRYPOINT)
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)


def _unpack(prefix):
    """What the recipes need of the tarball."""
    install(prefix)
    data = prefix / "share/visshim"
    data.mkdir(parents=True)
    shutil.copy(ROOT / "src/cdi/ld.so.preload", data)
    spec = (ROOT / "src/cdi/visshim.json.in").read_text()
    for name, folder in {"BINDIR": "bin", "LIBDIR": "lib", "DATADIR": "share"}.items():
        spec = spec.replace(f"@{name}@", f"{PREFIX}/{folder}")
    (data / "visshim.json").write_text(spec)
    subprocess.run(["chmod", "-R", "a+rX", prefix], check=True)


@dataclass(frozen=True)
class Host:
    machine: Machine
    variables: dict

    def run(self, script, env=None):
        return self.machine.run(["sh", "-ec", script], self.variables | (env or {}), timeout=300)

    def do(self, script, env=None):
        """Runs `script`, which must succeed."""
        result = self.run(script, env)
        assert result.status == 0, result
        return result


def written(name, image=BASE_IMAGE):
    return recipe(name, PREFIX).replace("IMAGE", image)


@contextlib.contextmanager
def host(directory):
    if SANITIZED:
        pytest.skip("the image has no sanitizer")
    _unpack(directory / "visshim")
    make_root(directory / "root")
    with private_machine(directory) as machine:
        machine.shell(f"mount -t tmpfs none /opt; cp -a visshim {PREFIX}")
        path = f"{directory}/bin:{PREFIX}/bin:{environment()['PATH']}"
        yield Host(machine, {"PATH": path, "HOME": directory, "TMPDIR": "/run"})


@contextlib.contextmanager
def host_with_podman(directory):
    require("podman", "runc", "catatonit")
    if os.geteuid() != 0:
        pytest.skip("podman needs root here, to give a container a second user")
    (directory / "containers.conf").write_text(_CONTAINERS_CONF)
    (directory / "storage.conf").write_text(_STORAGE_CONF)
    write_program(directory / "bin/docker", '#!/bin/sh\nexec podman "$@"\n')
    changes = [f"ENV={name}={value}" for name, value in IMAGE_VARIABLES.items()]
    changes += ['ENTRYPOINT=["/entrypoint.sh"]', 'CMD=["./app"]']
    with host(directory) as plain:
        plain.variables.update(
            CONTAINERS_CONF=directory / "containers.conf",
            CONTAINERS_STORAGE_CONF=directory / "storage.conf",
            BUILDAH_FORMAT="docker",
        )
        # podman keeps a cache in /var/lib, wherever its storage is. runc needs the real cgroups.
        plain.do("mount -t tmpfs none /var/lib; umount /sys/fs/cgroup")
        options = " ".join(f"--change '{change}'" for change in changes)
        plain.do(f"tar -C root -c . | podman import --quiet {options} - {BASE_IMAGE}")
        if (trial := plain.run(f"podman run --rm {BASE_IMAGE} true")).status != 0:
            pytest.skip(f"this machine cannot run containers: {trial.stderr.strip()}")
        yield plain
        # The cgroups would outlast the machine.
        plain.run("podman pod rm --all --force --time 0; podman rm --all --force --time 0")
