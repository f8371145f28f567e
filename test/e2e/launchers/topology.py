"""The files in which the kernel says which CPUs are near each simulated GPU."""

import os

import pytest

#: The CPUs of each GPU's NUMA node on LUMI, with the second thread of each core.
LUMI = [
    cpus
    for cpus in ("48-63,112-127", "16-31,80-95", "0-15,64-79", "32-47,96-111")
    for _ in range(2)
]


def two_cpus():
    """Two CPUs that this process may be bound to."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("two CPUs are needed")
    return cpus


def mount_script(near):
    """Shell lines that replace /sys/bus. `near` has each GPU's CPUs, or None for no NUMA node."""
    lines = ["mount -t tmpfs none /sys/bus"]
    for gpu, cpus in enumerate(near):
        folder = f"/sys/bus/pci/devices/0000:{0x10 + gpu:02x}:00.0"
        node = -1 if cpus is None else near.index(cpus)
        lines += [
            f"mkdir -p {folder}; echo {node} >{folder}/numa_node",
            f"echo {'0-8191' if cpus is None else cpus} >{folder}/local_cpulist",
        ]
    return "\n".join(lines)
