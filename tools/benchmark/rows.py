"""What is measured, with the targets and ceilings.

The ceilings are for the default build on Debian 12 and x86-64. Lower one when its row improves.
"""

import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmark.meters import PRELOADS, PROGRAMS, Job
from benchmark.row import (
    Cost,
    Limits,
    Read,
    Row,
    added,
    columns,
    counted,
    percent,
    ratio,
    span,
    timed,
)
from support import cuda_clients
from support.harness import SIMULATOR, VISSHIM

CALLS, LOADS, IDLE = PROGRAMS / "calls", PROGRAMS / "loads", PROGRAMS / "idle"
TIMER_RELOCATIONS = 50_000  # As in meson.build.
SETENV_ROUNDS = 100_000
FLAT = 16  # KiB. Memory moves by whole pages, and one byte a round would be 98.
GROWTH_LIMIT = 1.1


def calls() -> list[Row]:
    job = Job("calls", [CALLS, "loops", "HOW", 1])
    rows = [
        ("A call on a bound thread", "plain", counted(6, target=6) | timed(1)),
        ("Get-device", "get-device", counted(6, target=6)),
        ("Count", "count", counted(6, target=6)),
        ("A call with an ordinal", "ordinal", counted(9, target=9)),
        ("Selecting a device again", "alternate", counted(14, target=14) | timed()),
        ("The same where only one of two is open", "guard", counted(40)),
        ("A runtime's getenv of no mask", "getenv", counted(100, target=100)),
    ]
    return [added(label, span(job, name), limits) for label, name, limits in rows]


def translated() -> list[Row]:
    plain = Job("untranslated", [CALLS, "loops", "HOW", 1])
    job = Job("translated", [CALLS, "loops", "HOW", 6], {"VISSHIM_RENUMBER": "always"})

    def cost(read: Read, preload: str) -> float:
        return read(job if preload == "shim" else plain, preload, "ordinal")

    return [added("A translated call", cost, counted(120) | timed(), ("none", "empty", "shim"))]


def bind() -> list[Row]:
    def each_of(count: int, limits: dict[str, Limits]) -> Row:
        job = Job(f"threads-{count}", [CALLS, "threads", "HOW", count], threads=count)
        return added(f"Binding each of {count:,} threads", span(job, "bind"), limits)

    # The first 16 threads are also added to the process's record.
    return [
        each_of(100, counted(1_100, target=600) | timed()),
        each_of(4096, counted(1_100, target=600)),
    ]


def _process(name: str, *argv: object, mask: str = "4,6") -> Cost:
    return span(Job(name, argv, {"HIP_VISIBLE_DEVICES": mask}, has_spans=False, rounds=101))


def start() -> list[Row]:
    clean = _process("start-clean", IDLE)
    repair = _process("start-repair", IDLE, mask="4, 6")
    linked = _process("start-linked", PROGRAMS / "idle-linked")
    return [
        added("Empty process", clean, counted(40_000) | {"faults": Limits(target=3, ceiling=5)}),
        ratio("Empty process", clean, timed(1.04)),
        added("Empty process, mask to repair", repair, counted(47_000)),
        added("Empty process, 6 more libraries", linked, counted(47_000)),
    ]


def _symbol_relocations(library: Path) -> int:
    """How many relocations name a symbol, in all that opening `library` loads."""
    needed = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", library], text=True))
    files = [library, *(path for path in needed if "/libc.so" not in path)]
    listing = subprocess.check_output(["readelf", "--relocs", "--wide", *files], text=True)
    return len(re.findall(r"^\w{16} +(?!0{8})\w{16} R_", listing, re.MULTILINE))


def hook() -> list[Row]:
    def timer(name: str) -> Cost:
        argv = [LOADS, "timer", PROGRAMS / f"libtimer-{name}.so"]
        return span(Job(f"hook-{name}", argv), "timer")

    toy = timer("toy")

    def each_relocation(name: str) -> Cost:
        many = timer(name)
        return lambda read, preload: (many(read, preload) - toy(read, preload)) / TIMER_RELOCATIONS

    count = _symbol_relocations(PROGRAMS / "libtimer-hip.so")
    rows = [
        ("Hooking the toy runtime", toy, 125_000),
        (f"Hooking HIP, {count:,} relocations", timer("hip"), 1_080_000),
        ("A relocation to libc", each_relocation("unrelated"), 85),
        ("A relocation to the runtime", each_relocation("related"), 130),
    ]
    return [added(label, cost, counted(ceiling), ["shim"]) for label, cost, ceiling in rows]


def _empty_libraries(count: int) -> list[Path]:
    """Copies, since the loader opens a file only once."""
    directory = PROGRAMS / "copies"
    directory.mkdir(exist_ok=True)
    return [Path(shutil.copy(PRELOADS["empty"], directory / f"{n:03}.so")) for n in range(count)]


def loader() -> list[Row]:
    def opening(name: str, *files: object) -> Cost:
        return span(Job(name, [LOADS, "dlopen", *files], rounds=201), "dlopen")

    rows = [
        ("Unrelated dlsym", span(Job("dlsym", [LOADS, "dlsym"]), "dlsym"), 0.5),
        ("dlopen of libstdc++", opening("dlopen-c++", "libstdc++.so.6"), 0.5),
        # One percent is 94 instructions here, since callgrind does not see the kernel's work.
        ("dlopen of an empty library", opening("dlopen", *_empty_libraries(1)), 40),
    ]
    return [percent(label, cost, counted(ceiling, target=1)) for label, cost, ceiling in rows]


def memory() -> list[Row]:
    def growth(when: str, what: str) -> Row:
        argv = [PROGRAMS / "setenv", when, what, SETENV_ROUNDS]
        job = Job("setenv", argv, {"VISSHIM_LOG": "quiet"}, has_spans=False, rounds=1)
        label = f"Growth, setting {'the mask' if what == 'mask' else 'a variable'} {when} the start"
        return added(label, span(job, "growth"), {"memory": Limits(FLAT, FLAT)})

    cat = Job("memory", [shutil.which("cat"), "/proc/self/smaps_rollup"], has_spans=False)
    return [
        added("Private memory", span(cat), {"memory": Limits(target=32, ceiling=16)}),
        growth("before", "mask"),
        growth("after", "mask"),
    ]


def _scaling(
    noun: str, total: Callable[[int], Cost], base: int, few: int, ceiling: int
) -> list[Row]:
    """What the shim adds for each item past `base`, with `few` items and ten times as many."""
    totals = {count: total(count) for count in (base, few, 10 * few)}

    def each(count: int) -> Callable[[Read], float]:
        def extra(read: Read, n: int) -> float:
            return totals[n](read, "shim") - totals[n](read, "empty")

        return lambda read: (extra(read, count) - extra(read, base)) / (count - base)

    def growth(read: Read) -> float:
        return each(10 * few)(read) / each(few)(read)

    limits = counted(GROWTH_LIMIT, target=GROWTH_LIMIT)
    return [
        Row(f"Each of {few} {noun}", lambda _: {}, each(few), counted(ceiling)),
        Row(f"Growth with ten times the {noun}", lambda _: {}, growth, limits, "ratio"),
    ]


def scale() -> list[Row]:
    copies = _empty_libraries(200)
    # Any __gmon_start__ spares the loader a search of every library, which would hide our growth.
    callback = [PROGRAMS / "libcallback.so"]

    def opened(count: int) -> Cost:
        argv = [LOADS, "dlopen", *copies[:count]]
        return span(Job(f"opened-{count}", argv, libraries=callback), "dlopen")

    def linked(count: int) -> Cost:
        libraries = callback + copies[:count]
        return span(Job(f"linked-{count}", [IDLE], has_spans=False, libraries=libraries))

    def devices(count: int, record: str = "off") -> Cost:
        mask = ",".join(str(63 - n) for n in range(count))
        env = {"FAKE_DEVICES": "64", "HIP_VISIBLE_DEVICES": mask, "VISSHIM_RENUMBER": "always"}
        env["VISSHIM_RECORD"] = record
        argv = [CALLS, "start", "HOW", count]
        whole = span(Job(f"devices-{count}-{record}", argv, env, has_spans=False))
        # No baseline: the toy reads this mask only without the shim, and that would hide our cost.
        return lambda read, preload: whole(read, preload) if preload == "shim" else 0

    def variables(count: int) -> Cost:
        argv = [CALLS, "start", "HOW", 2]
        return span(Job(f"variables-{count}", argv, has_spans=False, variables=count))

    return [
        # Each library is searched for every runtime's signature, so a new vendor adds a little.
        *_scaling("libraries, opened", opened, 1, 20, ceiling=950),
        *_scaling("libraries, at start-up", linked, 1, 20, ceiling=1_600),
        _scaling("devices, with no record", devices, 1, 6, ceiling=1_100)[0],
        # The default. A third of it is the toy runtime, which formats each PCI address.
        *_scaling("devices", lambda count: devices(count, "on"), 1, 6, ceiling=2_600),
        *_scaling("variables", variables, 0, 104, ceiling=1_500),
    ]


def run() -> list[Row]:
    env = _process("env", shutil.which("env"), "true")
    launcher = _process("run", VISSHIM, "run", "--", "true")

    def costs(read: Read) -> dict[str, float]:
        return {"none": env(read, "none"), "shim": launcher(read, "none")}

    def result(read: Read) -> float:
        return launcher(read, "none") - env(read, "none")

    return [Row("visshim run -- true", costs, result, timed(2_000_000))]


def ps() -> list[Row]:
    job = Job("crowd", [PROGRAMS / "crowd", 2000, VISSHIM], rounds=7)

    cost = span(job, "first")
    label = "visshim ps among 2,000 new processes"
    return [Row(label, columns(cost, ["shim"]), lambda read: cost(read, "shim"), timed(1e8))]


def api() -> list[Row]:
    job = Job("state-bind", [PROGRAMS / "state-bind"], libraries=[SIMULATOR], rounds=15)
    bound, selected = span(job, "state-bind"), span(job, "set-device")

    def row(label: str, preload: str) -> Row:
        def result(read: Read) -> float:
            return bound(read, preload) / selected(read, preload)

        limits = counted(1.1, target=1.2)
        return Row(label, columns(bound, [preload]), result, limits, "ratio")

    return [row("visshim_state_bind", "none"), row("visshim_state_bind, preloaded", "shim")]


def torch() -> list[Row]:
    client = cuda_clients.pytorch()
    masks = {"HIP_VISIBLE_DEVICES": None, "CUDA_VISIBLE_DEVICES": "4,6"}
    env = client.environment() | masks | {"PYTHONHASHSEED": "0"}
    job = Job(
        "torch", [client.program, "-c", "import torch"], env, has_spans=False, rounds=11, tries=1
    )
    return [percent("import torch", span(job), counted(1, target=1) | timed(1))]


USUAL = [calls, translated, bind, start, hook, loader, memory, scale, run, ps, api]
GROUPS = {group.__name__: group for group in [*USUAL, torch]}
