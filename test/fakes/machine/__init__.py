"""The switches of the machine behind every fake runtime: the stand-ins, CUDA's and the toy.

Each is a keyword in Python, and a variable in the fake:

    devices     FAKE_DEVICES     how many are installed; 8 by default, at most 64
    fault       FAKE_FAULT       ignore-mask, ignore-order; broken, hang or crash, when the runtime
                                 starts; negative-count (success, with -1); first-count-fails;
                                 on CUDA, set-device-asks and get-device-asks (for the context) and
                                 needs-retain (before a context tells its device)
    error       FAKE_ERROR       the runtime is broken, with this code
    unreadable  FAKE_UNREADABLE  the physical device whose name, address and UUID give an error
    sliced      FAKE_SLICED      the physical device that CUDA shows as one MIG slice; with "2.1",
                                 another slice of device 2
    fastest     FAKE_FASTEST     the physical device that comes first, unless the order is by bus
    reads_by    FAKE_READS_BY    environ or secure_getenv: the toy reads its mask so, not by getenv
    starts_in   FAKE_STARTS_IN   constructor or version: the toy reads its mask that early
    nodes       FAKE_NODES       /dev/nvidia: a device needs its node, the last device's being 0

Physical device N sits on PCI bus 0x10 + N, and every byte of its UUID is 0x10 + N.
"""

SWITCHES = (
    "devices",
    "fault",
    "error",
    "unreadable",
    "sliced",
    "fastest",
    "reads_by",
    "starts_in",
    "nodes",
)


def variables(**switches):
    """The variables for `switches`. None leaves a switch alone."""
    assert set(switches) <= set(SWITCHES), f"no such switch among {list(switches)}"
    return {f"FAKE_{name.upper()}": str(to) for name, to in switches.items() if to is not None}
