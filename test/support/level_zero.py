"""Intel's real Level Zero and OpenCL drivers, on simulated GPUs (test/fakes/i915/internal.h)."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.debian_tree import DebianTree
from support.harness import BUILD, SANITIZED, cache_lock, run

SIMULATOR = BUILD / "test/fakes/i915/libsimi915.so"
ZE_JOB = BUILD / "test/job/ze-job"
CL_JOB = BUILD / "test/job/cl-job"
# The files by which visshim detects an Intel GPU.
INTEL_NODES = "/dev/dri /sys/bus/pci/drivers/i915"

# A Data Center GPU Max. The simulator tells of no tiles, so the runtime's debug keys make them.
_TWO_TILES = {
    "SIM_PCI_ID": "0x0bd5",
    "NEOReadDebugKeys": "1",
    "CreateMultipleSubDevices": "2",
    "EnableLocalMemory": "0",
}
# AddressSanitizer ends a process that calls dlopen with RTLD_DEEPBIND, as the runtime does.
_NO_DEEP_BINDING = {"NEOReadDebugKeys": "1", "DisableDeepBind": "1"}

DRIVER = "libze_intel_gpu.so.1"


def _hide_all_but_tables(tree):
    """A folder with a copy of the driver, whose other `ze` functions have lost their names."""
    copy = tree.root / "tables-only" / DRIVER
    with cache_lock(tree.root.name):
        if not copy.exists():
            image = bytearray((tree.libraries / DRIVER).read_bytes())
            listing = subprocess.check_output(
                ["readelf", "-SW", tree.libraries / DRIVER], text=True
            )
            fields = re.search(r"\.dynstr +\w+ +\w+ (\w+) (\w+)", listing).groups()
            start, size = (int(field, 16) for field in fields)
            names = slice(start, start + size)
            image[names] = re.sub(rb"\0ze(?!\w*ProcAddrTable\0)", b"\0no", image[names])
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(image)
    return copy.parent


@dataclass(frozen=True)
class LevelZero:
    gpus: int = 4
    tiled: bool = False
    real_nodes: bool = False
    tree: DebianTree | None = None
    """Where the drivers are, if they are not the system's."""
    driver_folder: Path | None = None

    @classmethod
    def newest(cls, tables_only=False, **settings):
        """Debian unstable's drivers. With `tables_only`, Level Zero's exports as 26.31 does."""
        packages = ("intel-opencl-icd", "libze-intel-gpu1", "libze1")
        tree = DebianTree.install("intel-newest", "unstable", *packages)
        folder = _hide_all_but_tables(tree) if tables_only else None
        return cls(tree=tree, driver_folder=folder, **settings)

    def environment(self):
        """The variables that give a process the GPUs, LD_PRELOAD among them."""
        return (
            {"LD_PRELOAD": str(SIMULATOR), "SIM_GPUS": str(self.gpus)}
            | (_TWO_TILES if self.tiled else {})
            | (_NO_DEEP_BINDING if SANITIZED else {})
            | ({"SIM_REAL_NODES": "1"} if self.real_nodes else {})
            | self._drivers()
        )

    def _drivers(self):
        if not self.tree:
            return {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/intel.icd"}
        level_zero = (self.driver_folder or self.tree.libraries) / DRIVER
        opencl = self.tree.libraries / "intel-opencl/libigdrcl.so"
        return {"OCL_ICD_VENDORS": str(opencl), "ZE_ENABLE_ALT_DRIVERS": str(level_zero)}

    def run(self, argv, env=None, shim=False, **options):
        """As `run`."""
        argv = self.tree.command(argv) if self.tree else argv
        return run(argv, self.environment() | (env or {}), shim, **options)

    def job(self, env=None, shim=False, arguments=(), **options):
        """Runs ze-job (test/job/ze_job.c), which must exit 0."""
        result = self.run([ZE_JOB, *arguments], env, shim, **options)
        assert result.status == 0, result
        return result
