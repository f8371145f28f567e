"""Writes a case from a seed. It favours what real jobs do: a list is mostly an earlier one,
a part of one, or one counted from 0, since unrelated lists would nearly always leave no device.
"""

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
)

_FOREIGN = {"amd": (NPU, ASCEND), "nvidia": (HIP, ROCR, NPU), "ascend": (CUDA, ROCR)}


class _Writer:
    def __init__(self, runtime, seed):
        self.random = random.Random(f"{runtime} {seed}")
        self.runtime = runtime
        self.vendor = VENDORS[runtime]
        self.installed = self.pick({8: 5, 4: 3, 2: 1})
        self.lists = []
        self.names = []
        self.slips = self.pick({0: 3, 0.3: 2})
        self.is_about_threads = self.chance(0.4)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, weights):
        return self.random.choices(list(weights), weights.values())[0]

    def some_of(self, entries, least=1):
        most = min(len(entries), 4)
        chosen = self.random.sample(entries, self.random.randint(min(least, most), most))
        return tuple(chosen if self.chance(0.15) else sorted(chosen))

    def entries(self):
        kind = self.pick({"new": 2, "same": 2, "part": 4, "counted": 2}) if self.lists else "new"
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

    def mask(self, name):
        if self.chance(0.06):
            return Mask((), self.random.choice(NO_DEVICE))
        if self.chance(self.slips / 6):
            return Mask(None)
        if name in (ROCR, CUDA) and self.vendor != "ascend" and self.chance(0.04):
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
        mask = self.mask(names[0])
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
        if verb != "run":
            return [Step(verb, body=self.several(self.changes, {0: 1, 1: 6, 2: 2}))]
        if self.chance(0.4):
            return [Step("run")]
        if self.chance(0.05):
            return [Step("run", mask=Mask((), "none"))]
        entries = tuple(entry for entry in self.entries() if entry < self.installed) or (0,)
        self.names.append(ASCEND if self.vendor == "ascend" else CUDA)
        entries = tuple(sorted(entries)) if self.vendor == "ascend" else entries
        return [Step("run", mask=Mask(entries, self.pick({"plain": 5, "ranges": 1})))]

    def ordinal(self):
        count = len(self.lists[-1]) if self.lists else self.installed
        return count if self.chance(0.02) else min(self.pick({0: 2, 1: 5, 2: 2, 3: 1}), count - 1)

    def call(self, depth=0):
        """Something that a thread does."""
        verb = self.pick(
            {
                "alloc": 8,
                "get": 3,
                "count": 1,
                "set": 4,
                "guard": 4 * (self.vendor != "ascend" and depth < 3),
                "init-device": 0.5 * (self.vendor == "nvidia"),
                "pthread": (10, 1, 0)[min(depth, 2)],
                "pool": 5 * (depth == 0),
            }
        )
        if verb == "guard":
            inside = self.pick({"alloc": 12, "nothing": 2, "pthread": 1, "guard": 1})
            body = {
                "alloc": (Step("alloc"),),
                "nothing": (),
                "pthread": (Step("pthread", body=(Step("alloc"),)),),
                "guard": (Step("guard", self.ordinal(), body=(Step("alloc"),)),),
            }[inside]
            return [Step(verb, self.ordinal(), body=body)]
        if verb in ("pthread", "pool"):
            body = self.several(lambda: self.call(depth + 1), {1: 5, 2: 3, 3: 1})
            return [Step(verb, self.random.randrange(3) if verb == "pool" else None, body=body)]
        return [Step(verb, self.ordinal() if verb in ("set", "init-device") else None)]

    def child(self, verb, depth):
        return Step(verb, body=self.program(depth + 1))

    def program(self, depth=0):
        quiet = self.is_about_threads
        steps = list(self.several(self.changes, {0: 12 if quiet else 3, 1: 2, 2: 1}))
        if depth < 2 and self.chance(0.08):
            steps.append(self.child(self.pick({"fork": 2, "spawn": 1}), depth))
        lengths = {3: 2, 5: 3, 8: 2, 12: 1} if quiet else {0: 2, 1: 3, 2: 2}
        steps += self.several(self.call, lengths)
        if self.chance(0.05):
            steps += self.changes()
        if depth < 2 and self.chance(0.12):
            steps.append(self.child(self.pick({"fork": 1, "spawn": 1, "exec": 1}), depth))
        return (*steps, Step("devices"))

    def case(self):
        quiet = self.is_about_threads
        start = self.several(self.assignments, {0: 1, 1: 6, 2: 0 if quiet else 2})
        launchers = self.several(self.launcher, {0: 16 if quiet else 3, 1: 4, 2: 3, 3: 1})
        named_device = self.ordinal() if self.chance(0.04) else None
        program = self.program()
        preloaded = self.chance(0.6)
        return Case(
            self.runtime, self.installed, start, launchers, program, named_device, preloaded
        )


def generate(runtime, seed):
    return _Writer(runtime, seed).case()
