"""Races, as a table in the manner of loader_scenarios. `on_6=N`: N allocations landed there."""

import random

from e2e.loader.loader_scenarios import DEVICE_1, REAL, TRANSLATED, Scenario

# Every runtime takes this mask, and the shim has a finding to write about it.
UNTIDY = {"HIP_VISIBLE_DEVICES": "4,6,"}
SIXTY_FOUR = random.Random(64).sample(range(64), 64)


def landing(name, command, allocations, **settings):
    """Every allocation is on physical 4 without the shim, and on 6 with it."""
    return Scenario(
        name, f"stress {command}", f"on_4={allocations}", f"on_6={allocations}", **settings
    )


def first_call(name, command, allocations, env=(), **settings):
    settings.setdefault("findings", ("mask-spelling",))
    return landing(name, command, allocations, env={**UNTIDY, **DEVICE_1, **dict(env)}, **settings)


def sixty_four(name, env, order_without, findings=()):
    mask = {"FAKE_DEVICES": "64", "HIP_VISIBLE_DEVICES": ",".join(map(str, SIXTY_FOUR))}
    without, shimmed = (
        " ".join(f"on_{physical}={logical + 1}" for logical, physical in enumerate(order))
        for order in (order_without, SIXTY_FOUR)
    )
    command = "stress 64 own-devices"
    return Scenario(name, command, without, shimmed, env={**mask, **env}, findings=findings)


RELOAD = "500 reload {}/libimpostor.so {}/libtoy-second.so"
# Each child reports for itself, and what it says depends on the moment of the fork.
FORKING = {"env": {"VISSHIM_LOG_FILE": "log"}, "findings": ()}

STRESSES = [
    first_call("1,000 threads race the first call", "1000 first-call", 1000, real=REAL),
    first_call(
        "200 threads race the first call, translated", "200 first-call", 200, TRANSLATED, real=REAL
    ),
    landing("200 threads start after a selection", "200 after-selection", 200, real=REAL),
    Scenario(
        "a pool follows 500 switches",
        "stress 500 follow",
        "on_4=2000",
        "on_4=1000 on_6=1000",
        env={"VISSHIM_DEVICE": "follow"},
    ),
    sixty_four("64 devices", {}, SIXTY_FOUR),
    sixty_four("64 devices, translated", TRANSLATED, SIXTY_FOUR),
    first_call("4 threads reload two runtimes", RELOAD, 2000),
    first_call("4 threads reload two runtimes, translated", RELOAD, 2000, TRANSLATED),
    first_call("fork among starting threads", "100 forks", 100, **FORKING),
    first_call("fork in the middle of start-up", "1 fork-in-start-up", 2, **FORKING),
    first_call("a signal in each hidden call", "200 signals", 200, both="interrupted=1"),
    first_call("a pending cancellation", "200 pending-cancellation", 200, both="cancelled=200"),
    first_call("a cancellation in start-up", "200 cancellation-in-runtime", 200),
    landing("a cancellation in each hidden call", "200 cancellation-in-runtime selected", 200),
    # The handler's call looks like one that the runtime makes to itself.
    Scenario(
        "miss: a signal handler that allocates",
        "stress 200 reentry",
        "on_4=200",
        "on_4=200 on_6=200",
    ),
]
