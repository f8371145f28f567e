"""Writes a case from a seed. It favours what real jobs do: a list is mostly an earlier one,
a part of one, or one counted from 0, since unrelated lists would nearly always leave no device.
"""

import collections
import itertools
import random

from e2e.differential.case import (
    ASCEND,
    CUDA,
    HIP,
    NO_DEVICE,
    NPU,
    ROCR,
    SPELLINGS,
    VARIABLES,
    VENDORS,
    Case,
    Mask,
    Step,
    Unspecified,
)
from e2e.differential.oracle import predict
from e2e.differential.script import as_run

#: How many cases were written again because they have no answer, for each reason.
passed_over = collections.Counter()

_FOREIGN = {"amd": (NPU, ASCEND), "nvidia": (HIP, ROCR, NPU), "ascend": (CUDA, ROCR)}


class _Writer:
    def __init__(self, runtime, seed):
        self.random = random.Random(f"{runtime} {seed}")
        self.runtime = runtime
        self.vendor = VENDORS[runtime]
        self.installed = self.pick({8: 5, 4: 3, 2: 1})
        self.lists = []
        self.names = []
        self.member = None
        self.paused = []
        self.slips = self.pick({0: 3, 0.3: 2})
        self.theme = self.pick({"threads": 4, "masks": 3, "allocations": 3})
        self.is_about_threads = self.theme == "threads"
        if self.theme == "allocations":
            self.slips /= 3

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, weights):
        return self.random.choices(list(weights), weights.values())[0]

    def some_of(self, entries, least=1):
        most = min(len(entries), 4)
        chosen = self.random.sample(entries, self.random.randint(min(least, most), most))
        return tuple(chosen if self.chance(0.15) else sorted(chosen))

    def entries(self):
        counted = 6 if self.theme == "allocations" else 2
        kinds = {"new": 2, "same": 2, "part": 4, "counted": counted}
        kind = self.pick(kinds) if self.lists else "new"
        if kind == "new":
            past = self.chance(self.slips) * 2
            entries = self.some_of(range(self.installed + past), 1 + 2 * self.is_about_threads)
        else:
            entries = self.random.choice(self.lists)
        if kind == "counted":
            entries = tuple(range(len(entries) + self.chance(0.2) * 2))
        if kind == "part" or (kind == "counted" and self.chance(0.4)):
            entries = self.some_of(entries)
        self.lists.append(entries)
        return entries

    def knows_uuids(self, names):
        """HIP reads them in its upper layer only from release 6.2."""
        return (self.vendor, *names) in (("nvidia", CUDA), ("amd", ROCR))

    def mask(self, names):
        if self.chance(0.06):
            return Mask((), self.random.choice(NO_DEVICE))
        if self.chance(self.slips / 6):
            return Mask(None)
        if self.knows_uuids(names) and self.chance(0.06):
            return Mask(self.entries(), "uuid")
        spelling = self.random.choice(list(SPELLINGS)) if self.chance(self.slips) else "plain"
        return Mask(self.entries(), spelling)

    def name(self):
        if self.chance(0.04):
            return self.random.choice(_FOREIGN[self.vendor])
        if self.vendor == "ascend":
            return self.pick({ASCEND: 4, NPU: 1})
        return self.random.choice(VARIABLES[self.vendor])

    def assignments(self):
        """One variable, or one value in several, as Slurm and FlagGems write them."""
        names = [self.name()]
        if self.vendor == "amd" and self.chance(0.35):
            names = self.pick(
                {(ROCR, CUDA): 4, (ROCR, HIP): 1, (HIP, CUDA): 1, VARIABLES["amd"]: 1}
            )
        self.names += names
        mask = self.mask(names)
        return [Step("setenv", name, mask) for name in names]

    def changes(self):
        if self.chance(0.65):
            return self.assignments()
        is_set = self.names and self.chance(0.8)
        return [Step("unsetenv", self.random.choice(self.names) if is_set else self.name())]

    def several(self, write, counts):
        return tuple(step for _ in range(self.pick(counts)) for step in write())

    def launcher(self):
        verb = self.pick({"sh": 1, "sh-exec": 2, "env": 2, "run": 3})
        if verb == "run":
            return [self.run()]
        return [Step(verb, body=self.several(self.changes, {0: 1, 1: 6, 2: 2}))]

    def run(self):
        if self.chance(0.4):
            return Step("run")
        if self.chance(0.05):
            return Step("run", mask=Mask((), "none"))
        entries = tuple(entry for entry in self.entries() if entry < self.installed) or (0,)
        self.names.append({"amd": HIP, "nvidia": CUDA, "ascend": ASCEND}[self.vendor])
        entries = tuple(sorted(entries)) if self.vendor == "ascend" else entries
        return Step("run", mask=Mask(entries, self.pick({"plain": 5, "ranges": 1})))

    def ordinal(self):
        count = len(self.lists[-1]) if self.lists else self.installed
        return count if self.chance(0.02) else min(self.pick({0: 2, 1: 5, 2: 2, 3: 1}), count - 1)

    def call(self, depth=0, on="main"):
        """Something that a thread does. `on` is main, pool or pthread."""
        verb = self.pick(
            {
                "alloc": 8,
                "get": 3,
                "count": 1,
                "set": 4,
                "select": 1.5,
                "guard": (5, 4, 1, 0)[depth] * (self.vendor != "ascend"),
                "init-device": 0.5 * (self.vendor == "nvidia"),
                "pthread": (8, 6, 1, 0)[depth] / (1 if on == "main" else 6),
                "pool": (8, 6, 1, 0)[depth] * (on == "main"),
                "resume": 4 * (on == "main" and bool(self.paused)),
                "pause": 5 * (on == "pool"),
            }
        )
        if verb == "guard":
            argument = self.ordinal() if self.chance(0.85) else None
            return [Step(verb, argument, body=self.calls(depth + 1, on))]
        if verb == "pthread":
            return [Step(verb, body=self.calls(depth + 1, verb))]
        if verb == "pool":
            self.member = self.random.randrange(3)
            return [Step(verb, self.member, body=self.calls(depth + 1, verb))]
        if verb == "pause":
            self.paused.append(self.member)
            return [Step(verb), *self.call(depth, on)]
        if verb == "resume":
            return [Step(verb, self.paused.pop(self.random.randrange(len(self.paused))))]
        return [Step(verb, self.ordinal() if verb in ("set", "select", "init-device") else None)]

    def calls(self, depth, on):
        return self.several(lambda: self.call(depth, on), {1: 5, 2: 3, 3: 1})

    def child(self, verb, depth):
        return Step(verb, body=self.program(depth + 1))

    def program(self, depth=0):
        quiet = self.is_about_threads
        steps = list(self.several(self.changes, {0: 12 if quiet else 3, 1: 2, 2: 1}))
        if depth < 2 and self.chance(0.08):
            steps.append(self.child(self.pick({"fork": 2, "spawn": 1}), depth))
        lengths = {3: 2, 5: 3, 8: 2, 12: 1} if quiet else {0: 2, 1: 3, 2: 2}
        steps += self.several(self.call, lengths)
        while self.paused:
            steps.append(Step("resume", self.paused.pop()))
        if self.chance(0.05):
            steps += self.changes()
        if depth < 2 and self.chance(0.12):
            steps.append(self.child(self.pick({"fork": 1, "spawn": 1, "exec": 1}), depth))
        return (*steps, Step("devices"))

    def settings(self):
        settings = {}
        if self.chance(0.12):
            settings["LOCAL_RANK"] = self.ordinal()
            if self.chance(0.3):
                settings["VISSHIM_DEVICE"] = "rank"
        elif self.chance(0.04):
            settings["VISSHIM_DEVICE"] = self.ordinal()
        if self.theme == "allocations" and self.chance(0.1):
            settings["VISSHIM_MASKS"] = "physical"
        if self.theme == "allocations" and self.chance(0.1):
            settings["VISSHIM_REFUSAL"] = "fail"
        return tuple(settings.items())

    def case(self):
        quiet = self.is_about_threads
        start = self.several(self.assignments, {0: 1, 1: 6, 2: 0 if quiet else 2})
        launchers = (self.run(),) if self.theme == "allocations" else ()
        launchers += self.several(self.launcher, {0: 40 if quiet else 3, 1: 4, 2: 3, 3: 1})
        settings = self.settings()
        program = self.program()
        preloaded = self.chance(0.6)
        return Case(self.runtime, self.installed, start, launchers, program, settings, preloaded)


def generate(runtime, seed):
    """The seed's first case that has an answer."""
    for attempt in itertools.count():
        case = as_run(_Writer(runtime, f"{seed} {attempt}").case())
        try:
            if predict(case).is_natural:
                predict(case, shim=False)
        except Unspecified as reason:
            passed_over[str(reason)] += 1
        else:
            return case
