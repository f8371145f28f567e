"""A made-up /proc, /sys and /dev, in the formats that the kernel's drivers print.

amdkfd       kfd_topology.c and kfd_process.c in drivers/gpu/drm/amd/amdkfd
i915, xe     i915_drm_client.c and xe_drm_client.c; the values are of xe's documented example
NVIDIA       `information` as driver 580 prints it for an L4, and the MIG user guide's capabilities
Slurm        the paths in cgroup_v2.html and in the cgroup/v1 plugin
"""

import pytest

from e2e.launchers.private import unshare_command
from support.harness import SANITIZED, VISSHIM, run

MIB = 1024 * 1024
TOPOLOGY = "sys/devices/virtual/kfd/kfd/topology/nodes"


class Link(str):
    """The target of a symbolic link. Any other text is the contents of a file."""


def gpu_id(gpu):
    return 45412 + gpu


def amd(buses=(0x10, 0x11, 0x12), partitions=1):
    """Node 0 is the processor. A partition's number is in the low bits of location_id."""
    files = {
        "dev/kfd": "",
        "sys/class/kfd/kfd": Link("../../devices/virtual/kfd/kfd"),
        "sys/devices/virtual/kfd/kfd/proc/.keep": "",
        f"{TOPOLOGY}/0/gpu_id": "0\n",
        f"{TOPOLOGY}/0/properties": "cpu_cores_count 64\nlocation_id 0\ndrm_render_minor 0\n",
    }
    locations = [bus << 8 | part for bus in buses for part in range(partitions)]
    for gpu, location in enumerate(locations):
        card = f"sys/bus/pci/devices/0000:{location >> 8:02x}:00.0"
        files |= {
            f"dev/dri/renderD{128 + gpu}": "",
            f"{TOPOLOGY}/{gpu + 1}/gpu_id": f"{gpu_id(gpu)}\n",
            f"{TOPOLOGY}/{gpu + 1}/properties": "cpu_cores_count 0\nsimd_count 416\n"
            f"vendor_id 4098\ndevice_id 29711\nlocation_id {location}\ndomain 0\n"
            f"drm_render_minor {128 + gpu}\nunique_id {0xF000000000000000 + gpu}\n",
            f"{card}/product_name": "AMD Instinct MI210\n",
            f"{card}/mem_info_vram_used": f"{11 * MIB}\n",
            f"{card}/mem_info_vram_total": f"{65520 * MIB}\n",
        }
    return files


def kfd_process(pid, vram, queues=()):
    """`vram` has the bytes on each GPU, and `queues` the GPU of each queue."""
    folder = f"sys/devices/virtual/kfd/kfd/proc/{pid}"
    files = {f"{folder}/vram_{gpu_id(gpu)}": f"{size}\n" for gpu, size in enumerate(vram)}
    return files | {f"{folder}/queues/{n}/gpuid": str(gpu_id(gpu)) for n, gpu in enumerate(queues)}


def nvidia(models=("NVIDIA L4",) * 3, sliced=None):
    """The first GPU by PCI address has the last device node, so the two cannot be mixed up."""
    files = {"dev/nvidiactl": ""}
    for gpu, model in enumerate(models):
        address, minor = f"0000:{0x10 + gpu:02x}:00.0", len(models) - 1 - gpu
        files[f"dev/nvidia{minor}"] = ""
        files[f"proc/driver/nvidia/gpus/{address}/information"] = (
            f"Model: \t\t {model}\nIRQ:   \t\t 11\n"
            f"GPU UUID: \t GPU-e80c8f3{gpu}-55f5-55d2-18b7-64563f748393\nBus Type: \t PCI\n"
            f"Bus Location: \t {address}\nDevice Minor: \t {minor}\nGPU Excluded:\t No\n"
        )
        if gpu == sliced:
            files[f"proc/driver/nvidia/capabilities/gpu{minor}/mig/gi1/ci0/access"] = ""
    return files


def fdinfo(kernel, bus, work):
    """The fdinfo file of a DRM client that has memory, and whose engines ran for `work` units."""
    memory = "drm-total-{0}:\t23992 KiB\ndrm-shared-{0}:\t0\ndrm-resident-{0}:\t23992 KiB\n"
    engines = (
        "drm-engine-render:\t0 ns\ndrm-engine-copy:\t0 ns\ndrm-engine-video:\t0 ns\n"
        f"drm-engine-capacity-video:\t2\ndrm-engine-compute:\t{work} ns\n"
        "drm-engine-capacity-compute:\t4\n"
    )
    cycles = (
        "drm-cycles-rcs:\t0\ndrm-total-cycles-rcs:\t7655183225\n"
        f"drm-cycles-ccs:\t{work}\ndrm-total-cycles-ccs:\t7655183225\ndrm-engine-capacity-ccs:\t4\n"
    )
    counters = {
        "i915 6.1": engines,
        "i915 6.12": memory.format("local0") + engines,
        "xe 6.8": memory.format("vram0"),
        "xe 6.12": memory.format("vram0") + cycles,
    }
    return (
        f"pos:\t0\nflags:\t0100002\nmnt_id:\t26\nino:\t685\ndrm-driver:\t{kernel.split()[0]}\n"
        f"drm-client-id:\t3\ndrm-pdev:\t0000:{bus:02x}:00.0\n{counters[kernel]}"
    )


def process(pid, nodes=(), environ="", cgroup="/user.slice", parent=1, uid=0, **entries):
    """`nodes` are below /dev, on descriptors from 3. `entries` are more files of /proc/PID."""
    status = f"Name:\tapp\nState:\tS (sleeping)\nTgid:\t{pid}\nPPid:\t{parent}\nUid:\t{uid}\n"
    entries |= {"status": status, "environ": environ, "cgroup": f"0::{cgroup}\n"}
    entries |= {f"fd/{3 + n}": Link(f"/dev/{node}") for n, node in enumerate(["null", *nodes], -1)}
    return {f"proc/{pid}/{name}": text for name, text in entries.items()}


def intel_process(pid, kernel, work, library="libze_intel_gpu.so.1"):
    """It has the node of each GPU open, from bus 0x20 on, and has done `work` on each."""
    nodes = [f"dri/renderD{128 + gpu}" for gpu in range(len(work))]
    infos = {f"fdinfo/{3 + gpu}": fdinfo(kernel, 0x20 + gpu, each) for gpu, each in enumerate(work)}
    return process(pid, nodes, maps=f"0-1 r-xp 0 0:0 1 /usr/lib/{library}\n", **infos)


def visshim_on(folder, files, words, env=None):
    """Runs visshim on a machine that has `files` alone. With no proc/1 it keeps the real /proc."""
    for name, text in ({"dev/null": "", "sys/kernel": "", "proc/driver/rtc": ""} | files).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(text) if isinstance(text, Link) else path.write_text(text)
    proc = "proc" if (folder / "proc/1").exists() else "proc/driver"
    if SANITIZED and proc == "proc":
        pytest.skip("the sanitizer needs /proc")
    mounts = f"for each in sys dev {proc}; do mount -n --rbind $each /$each || exit; done"
    script = f'mount --bind /dev/null dev/null && {mounts} && exec "$@"'
    return run([*unshare_command(), "sh", "-c", script, "sh", VISSHIM, *words], env, cwd=folder)
