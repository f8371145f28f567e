"""Every way to reach a runtime, as a table.

Each program runs under the mask 4,6, once without the shim and once with it. It prints the
physical device that an allocation landed on, or the runtime's error negated. So a worker that
should be on device 1 says 4 where the shim is absent or missed the call, and 6 where it did not.
"""

from dataclasses import dataclass, field

MASK = {"HIP_VISIBLE_DEVICES": "4,6"}
DEVICE_1 = {"VISSHIM_DEVICE": "1"}
TRANSLATED = {"VISSHIM_RENUMBER": "always"}
# No runtime understands this until the shim has repaired it.
MISSPELLED = {"HIP_VISIBLE_DEVICES": "[4, 6]"}


@dataclass(frozen=True)
class Scenario:
    name: str
    command: str
    """A program of this folder and its arguments; `{}` stands for the folder."""
    without: str = "worker=4"
    shimmed: str = "worker=6"
    both: str = ""
    """What both runs print besides."""
    findings: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    toy: str = "libamdhip64.so"
    preloads: tuple[str, ...] = ("shim",)
    real: tuple[str, ...] = ()
    """The releases of real HIP that it also runs on."""
    needs: tuple[str, ...] = ()
    """`x86_64`, a flag of the processor, or `own-dlopen` where a sanitizer's would not do."""


REAL = ("5.2", "6.3")
OWN_DLOPEN = ("own-dlopen",)


def repaired(name, command, **settings):
    """A scenario in which only a repaired mask gives a device."""
    env = {**MISSPELLED, **settings.pop("env", {})}
    return Scenario(name, command, "worker=-100", env=env, findings=("mask-spelling",), **settings)


def unchanged(name, command, output, **settings):
    return Scenario(name, command, "", "", output, **settings)


def echoed(name, command, arguments, **settings):
    """The first call of a process, which repairs a mask, reports that and binds the thread."""
    env = {"HIP_VISIBLE_DEVICES": "4,6,", **DEVICE_1}
    without, shimmed = (f"'echo={arguments} on {physical}'" for physical in (4, 6))
    findings = ("mask-spelling",)
    return Scenario(
        name, f"arguments {command}", without, shimmed, env=env, findings=findings, **settings
    )


LINKED = [
    Scenario("lazy binding", "linked-lazy calls", real=REAL),
    Scenario("bind-now", "linked-bind-now calls", real=REAL),
    Scenario("LD_BIND_NOW", "linked-lazy calls", env={"LD_BIND_NOW": "1"}),
    Scenario("no PLT", "linked-no-plt calls", real=REAL),
    Scenario("pointers in data", "linked-data data", both="equal=1", real=REAL),
    Scenario("a position-dependent program", "linked-no-pie data", both="equal=1", real=REAL),
    Scenario("a program built with -pg", "linked-profiled calls"),
    Scenario("through a library", "linked-indirectly calls"),
    Scenario("RTLD_DEFAULT", "linked-lazy default"),
    Scenario("RTLD_NEXT", "linked-lazy next", needs=OWN_DLOPEN),
    Scenario("a handle to a linked runtime", "linked-lazy handle"),
]

LOADED = [
    Scenario("dlsym", "host dlsym", real=REAL),
    Scenario("dlvsym", "host dlvsym", real=REAL),
    Scenario("dlopen in a program built with -pg", "host-profiled dlsym"),
    Scenario("hipGetProcAddress", "host look-up", real=("6.3",)),
    Scenario("hipGetProcAddress with a private table", "host look-up", toy="libtoy-symbolic.so"),
    Scenario("a local plugin", "host local {}/libplugin.so calls", real=REAL),
    Scenario("a global plugin", "host global {}/libplugin.so calls"),
    Scenario("a plugin loaded after the runtime", "host later {}/libplugin.so calls"),
    Scenario("pointers in a plugin's data", "host local {}/libplugin-data.so data", both="equal=1"),
    Scenario("RTLD_DEFAULT in a local plugin", "host local {}/libplugin.so default"),
    Scenario("a deep-bound plugin", "host deep {}/libplugin.so calls", needs=OWN_DLOPEN),
    Scenario(
        "a deep-bound plugin loaded after the runtime",
        "host later-deep {}/libplugin.so calls",
        real=REAL,
        needs=OWN_DLOPEN,
    ),
    Scenario("dlsym in a deep-bound plugin", "host deep {}/libplugin.so handle", needs=OWN_DLOPEN),
    Scenario(
        "a plugin that exports wrappers of its own",
        "host local {}/libplugin-wrapping.so calls",
        both="traced=1",
        needs=OWN_DLOPEN,
    ),
    Scenario("a plugin found by $ORIGIN", "host local libplugin.so calls", needs=OWN_DLOPEN),
    Scenario(
        "two versions at once",
        "host two-versions {}/libtoy-second.so",
        "first=4 second=4",
        "first=6 second=6",
        "apart=1",
    ),
    Scenario(
        "two versions, translated",
        "host two-versions {}/libtoy-second.so",
        "first=4 second=4",
        "first=6 second=6",
        "apart=1",
        env=TRANSLATED,
    ),
]

BUILDS = [
    Scenario(
        f"a {build} runtime, {how}",
        command,
        toy=f"libtoy-{build}.so",
        needs=("x86_64",) if build == "lld" else (),
    )
    for build in ("sysv-hash", "gold", "lld", "bind-now", "one-segment", "high-address")
    for how, command in (("linked", "linked-bind-now calls"), ("loaded", "host dlsym"))
] + [
    Scenario("no start files, linked", "linked-bind-now calls", toy="libtoy-no-start-files.so"),
    Scenario(
        "no start files, loaded with a plugin",
        "host local {}/libplugin-data.so data",
        both="equal=1",
        toy="libtoy-no-start-files.so",
    ),
]

IN_CONSTRUCTOR = {"IN_CONSTRUCTOR": "calls"}

MOMENTS = [
    Scenario("an earlier constructor", "linked-indirectly", env=IN_CONSTRUCTOR, real=REAL),
    repaired("an earlier constructor, with a repair", "linked-indirectly", env=IN_CONSTRUCTOR),
    Scenario("a plugin's constructor", "host local {}/libplugin.so", env=IN_CONSTRUCTOR),
    # Real HIP deadlocks by itself if a plugin's constructor waits for a thread.
    Scenario(
        "a plugin's constructor, on its own thread",
        "host local {}/libplugin.so",
        "main=4",
        "main=6",
        env={"IN_CONSTRUCTOR": "main-alone", **DEVICE_1},
        real=REAL,
    ),
    repaired(
        "a first call on a thread that a plugin's constructor waits for",
        "host global {}/libplugin.so",
        env={"IN_CONSTRUCTOR": "worker-first", **DEVICE_1},
    ),
    Scenario(
        "a thread that is loading the runtime as the program starts",
        "early-thread",
        findings=("thread-moved",),
        needs=("x86_64", *OWN_DLOPEN),
    ),
    Scenario("an exit handler", "linked-lazy at-exit"),
    Scenario("a destructor", "linked-indirectly", env={"IN_DESTRUCTOR": "calls"}),
    Scenario(
        "dlclose unused, and reload",
        "host reload",
        "main=4 worker=4",
        "main=6 worker=6",
        env=DEVICE_1,
        real=("5.2",),  # 6.3 aborts by itself when it is loaded again.
    ),
    Scenario(
        "dlclose after use, and reload",
        "host reload used",
        "first=4 main=4 worker=4",
        "first=6 main=6 worker=6",
        "unloaded=1",
        env=DEVICE_1,
    ),
    unchanged(
        "dlclose after use, and reload, translated",
        "host reload used",
        "first=4 main=4 worker=4 unloaded=1",
        env=TRANSLATED,
    ),
    Scenario("fork, then select", "linked-lazy fork-then-select", both="status=0", real=REAL),
    Scenario(
        "select, then fork", "linked-lazy select-then-fork", both="status=0", findings=("forked",)
    ),
    Scenario(
        "fork while a thread is in the loader",
        "host fork-in-loader libamdhip64.so",
        "main=4",
        "main=6",
        "status=0",
        env=DEVICE_1,
    ),
    unchanged(
        "fork while a thread is in the loader, no runtime", "host fork-in-loader", "status=0"
    ),
    repaired("the smallest stack", "linked-bind-now small-stack", env=DEVICE_1),
]

MASK_READERS = [
    repaired(
        f"a runtime that reads its mask by {reader} in its {moment}, {how}",
        command,
        env={"FAKE_STARTS_IN": moment, "FAKE_READS_BY": reader},
    )
    for reader in ("getenv", "secure_getenv", "environ")
    for moment, how, command in (
        ("constructor", "linked", "linked-lazy calls"),
        ("constructor", "loaded", "host dlsym"),
        ("version", "linked", "linked-lazy version-first"),
    )
] + [
    Scenario(
        f"a runtime that reads its mask in its {moment}, translated",
        "linked-lazy version-first",
        env={"FAKE_STARTS_IN": moment, **TRANSLATED},
    )
    for moment in ("constructor", "version")
]

LATE_MASKS = [
    Scenario(
        f"a mask set after a version call, read by {reader}",
        "linked-lazy version-first 6,4",
        "worker=6",
        "worker=4",
        env={"FAKE_READS_BY": reader},
    )
    for reader in ("getenv", "environ")
]

NINE = "1.5 2.5 3.5 4.5 5.5 6.5 7.5 8.5 9.5"

ARGUMENTS = [
    echoed("integer arguments", "integers", "1 2 3 4 5 6 7 8 -9000000000"),
    echoed("double arguments", "doubles", NINE),
    echoed("variadic arguments", "variadic", "1 2.5 three 4.5 5.5"),
    echoed("structs passed and returned", "structs", "1 2.5 3", both="returned=8"),
    echoed("128-bit vectors", "vectors128", "1 2 3 4"),
    echoed("256-bit vectors", "vectors256", "1 2 3 4", needs=("x86_64", "avx")),
    echoed("512-bit vectors", "vectors512", "1 2 3 4", needs=("x86_64", "avx512f")),
    echoed("the default symbol version", "new", "new"),
    echoed("an old symbol version", "old", "old"),
    echoed("an old symbol version by dlvsym", "version hip_1.0", "old"),
    unchanged("a symbol version that does not exist", "arguments version hip_9.9", "echo="),
]

NEIGHBOURS = [
    Scenario(
        f"{other} {order} the shim{manner}",
        command,
        both=output,
        env=env,
        preloads=preloads,
        needs=OWN_DLOPEN,
    )
    for other, command, output in (
        ("libtracer.so", "linked-lazy calls", "traced=1"),
        ("libdlsym_hook.so", "host dlsym", "lookups=1"),
    )
    for order, preloads in (("before", (other, "shim")), ("after", ("shim", other)))
    for manner, env in (("", {}), (", translated", TRANSLATED))
]

# As when an image preloads one installation, and `visshim run` adds another.
TWO_SHIMS = [
    Scenario(
        f"two copies of the shim, {how}{manner}", command, env=env, preloads=("shim", "shim-copy")
    )
    for how, command in (("linked", "linked-lazy calls"), ("loaded", "host dlsym"))
    for manner, env in (("", {}), (", translated", TRANSLATED))
]

LEFT_ALONE = [
    unchanged(
        "dladdr of functions that are hooked",
        "host dladdr",
        "runtime=libamdhi:hipGetDeviceCount+0 libc=libc.so.:clearenv+0 inside=libc.so.:getenv+1 "
        "entry=1",
        real=REAL,
    ),
    unchanged(
        "probes for absent symbols", "host probes", "weak=0 before=0 after=0 absent=0 variable=42"
    ),
    unchanged(
        "variables with a runtime's names", "host impostor {}/libimpostor.so", "count=8 set=3"
    ),
    unchanged(
        "a runtime that is never called", "host load-only", "errno=0 dlerror=0", env=MISSPELLED
    ),
    unchanged(
        "a runtime's call to itself",
        "linked-lazy self-call",
        "error=0 name=0000:16:00.0",
        env=TRANSLATED,
    ),
    unchanged(
        "a runtime's calls to itself, by tail call and by dlsym",
        "linked-lazy inner-calls",
        "tail_call=0000:16:00.0 lookup=0000:16:00.0",
        env=TRANSLATED,
    ),
    unchanged(
        "a bind-now runtime's call to itself",
        "host global {}/libplugin.so self-call",
        "error=0 name=0000:16:00.0",
        env=TRANSLATED,
        toy="libtoy-bind-now.so",
    ),
    repaired(
        "errno and dlerror",
        "linked-bind-now errors",
        both="errno_kept=1 dlerror_kept=1",
        env={**DEVICE_1, "VISSHIM_LOG_FILE": "absent/log"},
    ),
]

HABITS = [
    unchanged(
        "exit while a thread holds the loader's list", "host-habits exit-in-loader", "done=1"
    ),
    unchanged("the same with a runtime", "host-habits exit-in-loader libamdhip64.so", "done=1"),
    Scenario(
        "a finding while a thread holds the loader's list",
        "host-habits call-in-loader",
        findings=("late-mask",),
    ),
    *(
        unchanged(
            f"setenv on another thread, {when} the start",
            f"host-habits setenv-race {when}",
            "main=4",
        )
        for when in ("before", "after")
    ),
    *(
        unchanged(
            f"a late mask by {how}",
            f"host-habits late-change {how}",
            "main=4",
            findings=("late-mask",),
        )
        for how in ("putenv", "unsetenv", "clearenv", "environ")
    ),
    unchanged("longjmp out of set-device", "host-habits jump", "main=6", env=TRANSLATED),
    Scenario(
        "a library that forwards to the runtime",
        "host-habits forwarder {}/libforwarder.so",
        both="backend=rocm sees_change=1",
    ),
    unchanged(
        "the same with no device",
        "host-habits forwarder {}/libforwarder.so",
        "backend=cpu sees_change=1",
        env={"HIP_VISIBLE_DEVICES": "-1"},
    ),
    Scenario(
        "a constructor opens and closes a library first", "host-with-prober dlsym", needs=OWN_DLOPEN
    ),
    Scenario(
        "a runtime with an _init of its own, beside a library that has the usual one",
        "host dlsym",
        toy="libtoy-own-init.so",
        needs=OWN_DLOPEN,
    ),
]

# What docs/limits.md admits. A row that fails because the shim got better moves to a table above.
MISSES = [
    unchanged(
        "miss: dlmopen",
        "host dlmopen",
        "main=4",
        env=DEVICE_1,
        findings=("not-hooked",),
        needs=OWN_DLOPEN,
    ),
    unchanged("miss: a runtime inside the program", "linked-statically calls", "worker=4"),
    unchanged(
        "miss: no start files, and a later load",
        "host dlsym-then-load {}/libimpostor.so",
        "worker=4",
        toy="libtoy-no-start-files.so",
    ),
    unchanged(
        "miss: no start files, loaded alone",
        "host dlsym",
        "worker=4",
        toy="libtoy-no-start-files.so",
        findings=("not-hooked",),
    ),
    unchanged(
        "miss: an indirect function",
        "arguments indirect",
        "'echo=resolved on 4'",
        env=DEVICE_1,
        needs=("x86_64",),  # glibc 2.17 has none on aarch64.
    ),
]

SCENARIOS = [
    *LINKED,
    *LOADED,
    *BUILDS,
    *MOMENTS,
    *MASK_READERS,
    *LATE_MASKS,
    *ARGUMENTS,
    *NEIGHBOURS,
    *TWO_SHIMS,
    *LEFT_ALONE,
    *HABITS,
    *MISSES,
]
