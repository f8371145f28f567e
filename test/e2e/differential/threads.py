"""Which logical device a thread may be on, by the table of threads under `auto`.

A thread that selects nothing is left where the runtime puts it, or bound to the one device that was
selected. Where a program's calls could be a selection or only a visit, both readings are allowed.
"""

import itertools
from dataclasses import dataclass, field


@dataclass
class Thread:
    is_main: bool = False
    selected: list = field(default_factory=list)
    visiting: list = field(default_factory=list)
    """The devices of the guards that it is in."""
    places: dict | None = None
    """Once it has a device: where it may be, and whether that needs `thread-moved`."""
    has_asked: bool = False
    has_visited: bool = False
    began: tuple = ()
    """Where it was when it first asked for its device or used it, if it had selected none."""

    def has_gone_back(self, default):
        """Whether its selections could pass for a guard's."""
        if self.has_visited and set(self.selected) & set(self.began):
            return True  # On CUDA, a guard may go back only long after it has ended.
        paths = [[start, *self.selected] for start in self.began or [default]]
        moves = [[logical for logical, _ in itertools.groupby(path)] for path in paths]
        return any(len(set(path)) < len(path) for path in moves)


class Threads:
    """The threads of one process. `default` is 0, or None where a thread starts with no device."""

    def __init__(self, default, named=None, binds=True):
        self.default = default
        self.named = named if binds else None
        self.binds = binds
        self.main = Thread(is_main=True)
        self.all = [self.main]
        self.first_caller = None
        self.default_in_use = False
        self.warnings = set()
        self.required = set()

    def start(self):
        self.all.append(Thread())
        return self.all[-1]

    def call(self, thread):
        self.first_caller = self.first_caller or thread

    def select(self, thread, logical):
        thread.selected.append(logical)
        thread.places = {logical: False}
        self.touch(logical)

    def touch(self, logical):
        if self.named is not None and logical != self.named:
            self.warnings.add("stray-context")

    def _infer(self, thread, asks):
        stays = {self.default: False}
        if self.named is not None:
            return {self.named: False}
        if not self.binds or thread.is_main:
            return stays

        by_main = {*self.main.selected, *self.main.visiting}
        selected = {logical for other in self.all for logical in other.selected}
        visited = {logical for other in self.all for logical in other.visiting}
        in_use = selected | visited | ({self.default} if self.default_in_use else set())
        if len(in_use) > 1 and not asks:
            self.warnings.add("unbound-thread")
        is_unclear = visited or any(other.has_gone_back(self.default) for other in self.all)
        is_unclear = is_unclear or any(t.has_visited and len(t.selected) > 1 for t in self.all)
        if len(selected) > 1 and not is_unclear:
            return stays

        offered = by_main if thread is self.first_caller else selected | visited
        if self.main.selected and not self.main.has_asked:
            offered = {self.main.selected[-1]}  # It was in no guard, so this is its choice.
        moves = {each: each not in by_main and each != self.default for each in offered}
        # A worker that asked and then selected may be inside a guard.
        knows = asks or thread.has_asked
        may_be_visit = knows and not by_main and any(t.has_asked and t.selected for t in self.all)
        is_clear = len(in_use) == len(moves) == 1 and not (visited or may_be_visit)
        return moves if is_clear else moves | stays

    def places(self, thread, asks):
        """Where `thread` may be at a call that asks for its device, or uses it."""
        if thread.visiting:
            return {thread.visiting[-1]: False}
        if thread.places is None or set(thread.places) == {None}:
            thread.places = self._infer(thread, asks)
            thread.began = tuple(thread.places)
        thread.has_asked |= asks
        return thread.places

    def observe(self, thread, logical, uses):
        """Notes where `thread` was seen, which must be one of its places."""
        is_workers = any(logical in other.selected for other in self.all[1:] if other is not thread)
        is_back = self.main.has_gone_back(self.default) or self.default in self.main.visiting
        if uses and is_workers and self.main.has_asked and is_back:
            self.warnings.add("thread-moved")  # The main thread may only have visited it.
        if thread.visiting:
            if thread.places.get(logical):
                self.warnings.add("thread-moved")
            self.touch(logical)
            return
        was_moved = thread.places[logical]
        thread.places = {logical: was_moved}
        if was_moved and uses:
            self.required.add("thread-moved")
        if uses and logical == self.default == 0 and not thread.selected:
            self.default_in_use |= thread.is_main or thread is self.first_caller or thread.has_asked
