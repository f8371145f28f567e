"""Intel's unmodified Level Zero runtime, on simulated GPUs (test/fakes/i915/internal.h)."""

from dataclasses import dataclass

from support.harness import BUILD, SANITIZED, run

SIMULATOR = BUILD / "test/fakes/i915/libsimi915.so"
ZE_JOB = BUILD / "test/job/ze-job"
# What detection looks for.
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


@dataclass(frozen=True)
class LevelZero:
    gpus: int = 4
    tiled: bool = False
    real_nodes: bool = False

    def environment(self):
        """The variables that give a process the GPUs, LD_PRELOAD among them."""
        return (
            {"LD_PRELOAD": str(SIMULATOR), "SIM_GPUS": str(self.gpus)}
            | (_TWO_TILES if self.tiled else {})
            | (_NO_DEEP_BINDING if SANITIZED else {})
            | ({"SIM_REAL_NODES": "1"} if self.real_nodes else {})
        )

    def run(self, argv, env=None, shim=False, **options):
        """As `run`."""
        return run(argv, self.environment() | (env or {}), shim, **options)

    def job(self, env=None, shim=False, arguments=(), **options):
        """Runs ze-job (test/job/ze_job.c), which must exit 0."""
        result = self.run([ZE_JOB, *arguments], env, shim, **options)
        assert result.status == 0, result
        return result
