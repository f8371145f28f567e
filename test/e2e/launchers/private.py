"""A private machine for daemons: namespaces with only a loopback network, which end with the test.

with private_machine(tmp_path) as machine:
    result = machine.run(["sinfo"], env)
"""

import contextlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.harness import environment, run

HOST = "node"
_AS_ROOT = [] if os.geteuid() == 0 else ["--map-root-user"]
_UNSHARE = ["unshare", *_AS_ROOT, "--net", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]

# With 127.0.0.1 alone, getaddrinfo() takes the machine for one without IPv4. A new /dev hides any
# real accelerator. The shell stays as pid 1, to reap orphans, until its standard input closes.
_INIT = f"""
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname {HOST}
echo "127.0.0.1 localhost {HOST}" >hosts
printf '%s: files\\n' hosts passwd group >nsswitch.conf
mount --bind hosts /etc/hosts
mount --bind nsswitch.conf /etc/nsswitch.conf
for directory in /run /sys/fs/cgroup; do mount -t tmpfs none $directory; done
mkdir /run/dev
mount -t tmpfs none /run/dev
mkdir /run/dev/shm /run/dev/pts
for node in null zero random urandom; do
    touch /run/dev/$node
    mount --bind /dev/$node /run/dev/$node
done
mount -t devpts -o newinstance,ptmxmode=666 none /run/dev/pts
ln -s pts/ptmx /proc/self/fd /run/dev
mount --rbind /run/dev /dev
echo up
cat
"""


def require(*programs):
    missing = [name for name in programs if not shutil.which(name, path=environment()["PATH"])]
    if missing:
        pytest.skip(f"not installed: {', '.join(missing)}")


def unshare_command():
    """The words that make a command pid 1 of new namespaces. Skips where that is not allowed."""
    require("unshare")
    trial = run([*_UNSHARE, "mount", "-t", "tmpfs", "none", "/run"])
    if trial.status != 0:
        pytest.skip(f"namespaces are not allowed here: {trial.stderr.strip()}")
    return [*_UNSHARE, "--kill-child"]


def after_mounting(script):
    """The words that run `script` and then a command, in a mount namespace of their own."""
    private = ["unshare", "--map-root-user", "--mount"]
    if run([*private, "mount", "-t", "tmpfs", "none", "/sys/bus"]).status != 0:
        pytest.skip("user namespaces are not allowed")
    return [*private, "sh", "-ec", f'{script}\nexec "$@"', "sh"]


def only_child(pid):
    return int(subprocess.check_output(["pgrep", "--parent", str(pid)]))


@dataclass(frozen=True)
class Machine:
    init: int
    directory: Path

    def enter(self):
        """The words to put before a command, which then runs in `directory`."""
        user = ["--user", "--preserve-credentials"] if _AS_ROOT else []
        spaces = ["--net", "--uts", "--ipc", "--pid", "--mount"]
        return ["nsenter", f"--target={self.init}", *user, *spaces, "env", "-C", self.directory]

    def run(self, argv, env=None, **options):
        return run([*self.enter(), *argv], env, **options)

    def shell(self, script, env=None, **options):
        """Runs `script`, which must succeed."""
        result = self.run(["bash", "-e", "-c", script], env, **options)
        assert result.status == 0, result
        return result


@contextlib.contextmanager
def private_machine(directory):
    require("nsenter", "ip", "pgrep")
    with subprocess.Popen(
        [*unshare_command(), "sh", "-c", _INIT],
        cwd=directory,
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        assert holder.stdout.readline() == b"up\n"
        yield Machine(only_child(holder.pid), directory)


def ray_environment(directory):
    """The variables with which ray.init() addresses nothing but loopback."""
    # Without this file Ray asks the clouds' metadata services, even with its statistics off.
    (directory / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "HOME": directory,
        "RAY_TMPDIR": "/run",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1/",
        # On any system, this makes loopback the node's address.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
