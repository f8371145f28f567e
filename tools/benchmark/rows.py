"""What is measured, and the targets."""

import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from benchmark.meters import PRELOADS, PROGRAMS, WHOLE, Job
from support import cuda_clients
from support.harness import SIMULATOR, VISSHIM

CALLS, LOADS, IDLE = PROGRAMS / "calls", PROGRAMS / "loads", PROGRAMS / "idle"
TIMER_RELOCATIONS = 50_000  # As in meson.build.
GROWTH_LIMIT = 1.1


@dataclass(frozen=True)
class Row:
    """`cost(read, preload)` fills the columns, and `result(read)` is held against the target.

    `read(job, preload, span)` gives one reading. `targets` has a limit, or None, for each meter
    that suits the row.
    """

    label: str
    cost: Callable
    result: Callable
    targets: dict
    form: str = "added"  # Or "percent" or "ratio".
    preloads: tuple = tuple(PRELOADS)
    is_gated: bool = True  # False for a miss that docs/performance.md owns up to.


def both(instructions=None, time=None):
    return {"instructions": instructions, "time": time}


def span(job, name=WHOLE):
    return lambda read, preload: read(job, preload, name)


def added(label, cost, targets, over="empty", **options):
    return Row(label, cost, lambda read: cost(read, "shim") - cost(read, over), targets, **options)


def within_a_percent(label, cost, **options):
    def result(read):
        return 100 * (cost(read, "shim") / cost(read, "empty") - 1)

    return Row(label, cost, result, both(1, 1), "percent", **options)


def calls():
    job = Job("calls", [CALLS, "loops", "HOW", 1])
    watched = {"targets": both(12, 1), "is_gated": False}
    return [
        added("Plain call", span(job, "plain"), both(12, 1)),
        added("Get-device", span(job, "get-device"), both(12, 1)),
        added("Call with an ordinal", span(job, "ordinal"), both(12, 1)),
        added("Set-device (watched)", span(job, "set-device"), **watched),
        added("Count (watched)", span(job, "count"), **watched),
    ]


def translated():
    plain = Job("untranslated", [CALLS, "loops", "HOW", 1])
    job = Job("translated", [CALLS, "loops", "HOW", 6], {"VISSHIM_RENUMBER": "always"})

    def cost(name):
        return lambda read, preload: read(job if preload == "shim" else plain, preload, name)

    options = {"targets": both(time=10), "preloads": ("none", "empty", "shim")}
    return [
        added("Translated argument", cost("ordinal"), **options),
        added("Translated get-device", cost("get-device"), **options),
    ]


def _threads(count):
    return Job(f"threads-{count}", [CALLS, "threads", "HOW", count])


def bind():
    return [added("Binding a thread", span(_threads(100), "bind"), both(time=250))]


def _process(name, argv, env=None):
    return Job(name, argv, env or {}, has_spans=False, rounds=101)


def start():
    jobs = {
        "Start-up, clean mask": _process("start-clean", [IDLE]),
        "Start-up, mask to repair": _process(
            "start-repair", [IDLE], {"HIP_VISIBLE_DEVICES": "4, 6"}
        ),
        "Start-up, 6 more libraries": _process("start-linked", [PROGRAMS / "idle-linked"]),
    }
    return [
        added(label, span(job), both(45_000), is_gated=job.name == "start-clean")
        for label, job in jobs.items()
    ]


def _symbol_relocations(library):
    """How many relocations name a symbol, in all that opening `library` loads."""
    needed = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", library], text=True))
    files = [library, *(path for path in needed if "/libc.so" not in path)]
    listing = subprocess.check_output(["readelf", "--relocs", "--wide", *files], text=True)
    return len(re.findall(r"^\w{16} +(?!0{8})\w{16} R_", listing, re.MULTILINE))


def hook():
    def timer(name):
        return span(
            Job(f"hook-{name}", [LOADS, "timer", PROGRAMS / f"libtimer-{name}.so"]), "timer"
        )

    toy = timer("toy")

    def each_relocation(name):
        many = timer(name)
        return lambda *reading: (many(*reading) - toy(*reading)) / TIMER_RELOCATIONS

    hip = PROGRAMS / "libtimer-hip.so"
    relocations = _symbol_relocations(hip)
    alone = {"preloads": ("shim",)}
    return [
        added("Hooking the toy runtime", toy, both(time=250_000), **alone),
        added(
            f"Hooking HIP, {relocations:,} relocations",
            timer("hip"),
            both(time=250_000 + 25 * relocations),
            **alone,
        ),
        added("A relocation to libc", each_relocation("unrelated"), both(time=25), **alone),
        added("A relocation to the runtime", each_relocation("related"), both(time=25), **alone),
    ]


def _empty_libraries(count):
    """Copies, since the loader opens a file only once."""
    directory = PROGRAMS / "copies"
    directory.mkdir(exist_ok=True)
    return [shutil.copy(PRELOADS["empty"], directory / f"{n:03}.so") for n in range(count)]


def _dlopen(name, files):
    return span(Job(name, [LOADS, "dlopen", *files], rounds=201), "dlopen")


def loader():
    smallest = _dlopen("dlopen", _empty_libraries(1))
    return [
        within_a_percent("Unrelated dlsym", span(Job("dlsym", [LOADS, "dlsym"]), "dlsym")),
        within_a_percent("dlopen of libstdc++", _dlopen("dlopen-c++", ["libstdc++.so.6"])),
        # One percent is 94 instructions here, since callgrind does not see the kernel's work.
        within_a_percent("dlopen of an empty library", smallest, is_gated=False),
    ]


def memory():
    job = Job("memory", [shutil.which("cat"), "/proc/self/smaps_rollup"], has_spans=False)
    return [added("Private memory", span(job), {"memory": 32})]


def _growth(noun, total, base, few):
    """What the shim adds for each item past `base`, with ten times `few` items and with `few`."""
    totals = {count: total(count) for count in (base, few, 10 * few)}

    def each(read, count):
        extra = {n: totals[n](read, "shim") - totals[n](read, "empty") for n in (base, count)}
        return (extra[count] - extra[base]) / (count - base)

    return [
        Row(
            f"Each of {count} {noun}",
            None,
            lambda read, count=count: each(read, count),
            both(),
            preloads=(),
        )
        for count in (few, 10 * few)
    ] + [
        Row(
            f"Growth with {noun}",
            None,
            lambda read: each(read, 10 * few) / each(read, few),
            {"instructions": GROWTH_LIMIT},
            "ratio",
            preloads=(),
        )
    ]


def scale():
    copies = _empty_libraries(200)
    # Any __gmon_start__ spares the loader a search of every library, which would hide our growth.
    callback = [PROGRAMS / "libcallback.so"]

    def threads(count):
        each = span(_threads(count), "bind")
        return lambda *reading: count * each(*reading) if count else 0

    def opened(count):
        argv = [LOADS, "dlopen", *copies[:count]]
        return span(Job(f"opened-{count}", argv, libraries=callback), "dlopen")

    def linked(count):
        libraries = callback + copies[:count]
        return span(Job(f"linked-{count}", [IDLE], has_spans=False, libraries=libraries))

    def devices(count):
        mask = ",".join(str(63 - n) for n in range(count))
        env = {"TOY_DEVICES": "64", "HIP_VISIBLE_DEVICES": mask, "VISSHIM_RENUMBER": "always"}
        argv = [CALLS, "start", "HOW", count]
        return span(Job(f"devices-{count}", argv, env, has_spans=False))

    def variables(count):
        argv = [CALLS, "start", "HOW", 2]
        return span(Job(f"variables-{count}", argv, has_spans=False, variables=count))

    return [
        *_growth("threads", threads, 0, 40),
        *_growth("libraries, opened", opened, 1, 20),
        *_growth("libraries, at start-up", linked, 1, 20),
        *_growth("devices", devices, 1, 6),
        *_growth("variables", variables, 0, 104),
    ]


def run():
    jobs = {
        "none": _process("env", [shutil.which("env"), "true"]),
        "shim": _process("run", [VISSHIM, "run", "--", "true"]),
    }

    def cost(read, preload):
        return read(jobs[preload], "none", WHOLE)

    label = "visshim run -- true"
    return [added(label, cost, {"time": 2_000_000}, over="none", preloads=tuple(jobs))]


def api():
    job = Job("state-bind", [PROGRAMS / "state-bind"], libraries=[SIMULATOR], rounds=15)
    bound, selected = span(job, "state-bind"), span(job, "set-device")

    def ratio(label, preload):
        def result(read):
            return bound(read, preload) / selected(read, preload)

        return Row(label, bound, result, both(1.2, 1.2), "ratio", (preload,))

    return [
        ratio("visshim_state_bind", "none"),
        ratio("visshim_state_bind, preloaded", "shim"),
    ]


def torch():
    client = cuda_clients.pytorch()
    masks = {"HIP_VISIBLE_DEVICES": None, "CUDA_VISIBLE_DEVICES": "4,6"}
    env = client.environment() | masks | {"PYTHONHASHSEED": "0"}
    job = Job(
        "torch", [client.program, "-c", "import torch"], env, has_spans=False, rounds=11, tries=1
    )
    return [within_a_percent("import torch", span(job))]


USUAL = [calls, translated, bind, start, hook, loader, memory, scale, run, api]
GROUPS = {group.__name__: group for group in [*USUAL, torch]}
