"""Which logical device each thread of a process is on, and which findings its calls deserve.

A set-device is a selection if its thread has never been told its device, or if PyTorch's
set_device makes it. Any other, such as a guard's, moves that thread alone.
"""

from dataclasses import dataclass

from e2e.differential.case import Unspecified


@dataclass
class Thread:
    is_main: bool = False
    device: int | None = None
    """None until it sets a device, asks for it or uses it."""
    was_told: bool = False
    remembered: int | None = None
    """On CUDA, the device that a guard did not go back to, because it had no context."""


class Threads:
    """The threads of one process that has `count` devices. Without `shim`, nothing binds them."""

    def __init__(self, case, count, first_caller, shim):
        self.case, self.count, self.first_caller, self.shim = case, count, first_caller, shim
        self.default = None if case.vendor == "ascend" else 0
        self.rank = case.setting("LOCAL_RANK", 0)
        self.findings = set()
        self.by_main, self.by_workers = set(), set()
        self.ever_set = set()
        self.opened = set()

        self.named = case.setting("VISSHIM_DEVICE") if shim else None
        if self.named == "rank":
            self.named = self.rank % count if count else None
            if 1 < count <= self.rank:
                self.findings.add("shared-device")

    def _follow(self, thread, uses):
        """The device that a thread is bound to at its first question or use, if any."""
        if self.named is not None:
            return self.named
        if not self.shim or thread.is_main or thread is self.first_caller:
            return None
        if len(self.by_main) == 1:
            return min(self.by_main)
        if uses and not self.by_main and len(self.by_workers) == 1:
            if self.by_workers != {self.default}:
                self.findings.add("thread-moved")
            return min(self.by_workers)
        return None

    def _is_left_behind(self, thread):
        others = self.by_main if thread is self.first_caller else self.ever_set
        return self.shim and not thread.is_main and bool(others - {self.default})

    def _settle(self, thread, uses):
        """Gives a thread its first device."""
        if thread.device is not None:
            return
        bound = self._follow(thread, uses)
        if bound is None:
            thread.device = self.default
            if uses and self._is_left_behind(thread):
                self.findings.add("unbound-thread")
        elif bound < self.count:
            thread.device = bound
        else:
            self.findings.add("bad-ordinal")

    def ask(self, thread):
        """The thread's device, or None if the question fails."""
        self._settle(thread, uses=False)
        thread.was_told |= thread.device is not None
        return thread.device

    def use(self, thread):
        """The device that the thread's memory lands on, or None if the call fails."""
        self._settle(thread, uses=True)
        if thread.device is not None:
            self.open(thread.device)
        return thread.device

    def set(self, thread, logical, by_pytorch=False):
        thread.device, thread.remembered = logical, None
        self.ever_set.add(logical)
        if by_pytorch or not thread.was_told:
            (self.by_main if thread.is_main else self.by_workers).add(logical)
        if self.case.vendor != "amd":
            self.open(logical)
        self._look_for_strays()

    def open(self, logical):
        self.opened.add(logical)
        self._look_for_strays()

    def _look_for_strays(self):
        if self.named is not None:
            is_stray = self.named < self.count and bool(self.opened - {self.named})
        else:
            has_own = self.rank > 0 and self.rank in self.by_main | self.by_workers
            is_stray = self.shim and has_own and 0 in self.opened
            if is_stray and self.findings & {"unbound-thread", "stray-context"} == {
                "unbound-thread"
            }:
                raise Unspecified("whether the device of an unbound thread is also a stray context")
        if is_stray:
            self.findings.add("stray-context")
