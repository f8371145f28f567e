"""The verdict on a case's two outputs. The first promise allows a difference only like this:

- The devices are those that the variables mean, or those that the runtime gives. A finding excuses
  nothing else, and one that fits the cause must announce each change.
- A finding must be true of the case, so a healthy one prints nothing.
- Memory lands on the device that its thread selected, or where threads.py lets the thread be.

The run without the shim is held to the same model with binding off, which tests the oracle itself.
"""

import copy
import re
from dataclasses import dataclass, field, replace

from e2e.differential.case import CHANGES, CUDA, HIP, PROCESSES, THREADS, VARIABLES
from e2e.differential.masks import REFUSED, Variables, Verdict
from e2e.differential.script import key_of
from e2e.differential.threads import Threads

_REPORT = re.compile(r"(s[\d_]*|guard)=(.*)")
_FINDING = re.compile(r"visshim(?:\[.*?:(\d+)\]|:)? (?!run:)([a-z-]+): .*")
_INVALID_DEVICE = ("error 101", "error 107001")
_RUN_REFUSES = 123


class Harm(Exception):
    """`kind` says which rule is broken, in words that stay the same while a case shrinks."""

    def __init__(self, kind, detail=""):
        super().__init__(f"{kind}: {detail}" if detail else kind)
        self.kind = kind


class Output:
    """What one run wrote to its standard output and error, which were one file."""

    def __init__(self, status, text):
        self.status, self.text = status, text
        self.values, self.findings, self.other_lines = {}, {}, []
        owners = {}
        for line in text.split("\n")[:-1]:
            if report := _REPORT.fullmatch(line):
                self.values[report[1]] = report[2]
                if report[2].startswith("pid "):
                    owners[report[2].removeprefix("pid ")] = report[1]
            elif finding := _FINDING.fullmatch(line):
                self.findings.setdefault(owners.get(finding[1], "launchers"), []).append(finding[2])
            else:
                self.other_lines.append(line)


@dataclass
class _Process:
    key: str
    variables: Variables
    started_with: Variables
    threads: Threads
    announced: set
    """The findings of this process and of those that led to it."""
    verdict: Verdict | None = None
    devices: tuple = ()
    is_forked_late: bool = False
    warnings: set = field(default_factory=set)
    pool: dict = field(default_factory=dict)


def _devices_in(text):
    return () if not text or text.startswith("error") else tuple(map(int, text.split(",")))


def _own_listing(steps, path):
    keys = [key_of((*path, index)) for index, step in enumerate(steps) if step.verb == "devices"]
    return keys[0] if keys else None


class _Judge:
    """Walks a case beside one output."""

    def __init__(self, case, output, plain=None):
        self.case, self.output, self.plain = case, output, plain
        self.listing = None

    def require(self, holds, kind, detail=""):
        if not holds:
            raise Harm(
                kind if self.plain else f"the oracle is wrong about the runtime ({kind})", detail
            )

    def check_findings(self, key, true_ones):
        for code in self.output.findings.get(key, ()):
            self.require(code in true_ones, f"a false {code}")

    def check_devices(self, process):
        """The first call fixes the devices, which the process lists at its end."""
        verdict = process.verdict = process.variables.verdict()
        listed = self.output.values.get(self.listing)
        got = process.devices = _devices_in(listed)
        if not self.plain:
            is_right = not verdict.is_healthy or got == verdict.meant
            return self.require(is_right, "other devices", f"{got}, not {verdict.meant}")

        natural = _devices_in(self.plain.values.get(self.listing))
        choices = verdict.choices + [natural] * verdict.is_doubtful
        is_refused = REFUSED in choices and listed in _INVALID_DEVICE
        self.require(is_refused or got in choices, "other devices", f"{got}, not one of {choices}")
        if got != natural and got not in verdict.silent:
            self.require(
                process.announced & verdict.causes, "a silent change", f"{natural} to {got}"
            )
        process.warnings |= verdict.causes | verdict.warnings
        if process.variables.reaches_outside(process.started_with):
            process.warnings.add("mask-widened")
        typed, alias = process.variables.typed, process.variables.typed.get(CUDA)
        is_own = alias and alias != process.started_with.typed.get(CUDA)
        if HIP in typed and is_own and not alias.entries:
            process.warnings.add("alias-conflict")  # It hid the devices itself, in vain.

    def check_place(self, process, thread, step, value):
        """Holds the answer of `get` or `alloc` to where the thread may be."""
        uses = step.verb == "alloc"
        places = process.threads.places(thread, asks=not uses)
        seen = None if value.startswith("error") else int(value)
        if uses and seen is not None:
            self.require(seen in process.devices, "memory on a hidden device", str(seen))
            seen = process.devices.index(seen)
        if any(place is not None and place >= len(process.devices) for place in places):
            process.warnings.add("bad-ordinal")
            return self.require(seen is None or not uses, "a thread is not where it was told to be")
        self.require(seen in places, "a thread is elsewhere", f"on {seen}, not one of {[*places]}")
        process.threads.observe(thread, seen, uses)

    def guard(self, process, thread, step, path):
        count = len(process.devices)
        places = process.threads.places(thread, asks=True)
        if not step.argument and not thread.selected:
            # This is work on the default device, or PyTorch selects it again.
            process.threads.default_in_use |= 0 in places
        if step.argument is None:
            return self.block(process, thread, step.body, path)
        if step.argument >= count or min(places) >= count:
            return process.warnings.add("bad-ordinal")
        process.threads.touch(step.argument)
        thread.visiting.append(step.argument)
        self.block(process, thread, step.body, path)
        thread.visiting.pop()
        thread.has_visited = True

    def call(self, process, thread, step, path):
        if not process.verdict:
            self.check_devices(process)
        process.threads.call(thread)
        value = self.output.values.get(key_of(path), "error")
        count = len(process.devices)
        if process.is_forked_late:
            process.warnings.add("forked")
        if not count or (process.is_forked_late and self.case.vendor == "nvidia"):
            process.warnings.add("bad-ordinal")
            if step.verb in ("alloc", "set"):
                self.require(value.startswith("error"), "a device out of nowhere")
        elif step.verb == "guard":
            self.guard(process, thread, step, path)
        elif step.verb in ("get", "alloc"):
            self.check_place(process, thread, step, value)
        elif step.verb == "count":
            self.require(value == str(count), "the count is not that of the devices")
        elif step.verb == "devices":
            self.require(_devices_in(value) == process.devices, "the devices have changed")
        elif step.argument >= count:
            process.warnings.add("bad-ordinal")
            self.require(value in _INVALID_DEVICE, "a bad ordinal is accepted")
        else:
            self.require(value == "ok", "a selection fails", value)
            process.threads.touch(step.argument)
            if step.verb == "set":
                process.threads.select(thread, step.argument)

    def block(self, process, thread, steps, path):
        for index, step in enumerate(steps):
            here = (*path, index)
            if step.verb in CHANGES:
                process.variables = process.variables.changed(step)
                if process.verdict and step.argument in VARIABLES[self.case.vendor]:
                    process.warnings.add("late-mask")
            elif step.verb in THREADS:
                other = process.pool.get(step.argument) or process.threads.start()
                if step.verb == "pool":
                    process.pool[step.argument] = other
                self.block(process, other, step.body, here)
            elif step.verb in PROCESSES:
                self.child(process, step, here)
            else:
                self.call(process, thread, step, here)

    def child(self, parent, step, path):
        if step.verb != "fork":
            process = self.new_process(parent.variables, parent.announced, path)
        else:
            process = replace(
                parent,
                key=key_of(path),
                threads=copy.deepcopy(parent.threads),
                announced=set(parent.announced),
                warnings=set(parent.warnings),
                pool={},
                is_forked_late=bool(parent.verdict),
            )
            process.threads.required = set()
        self.run(process, step.body, path)

    def new_process(self, variables, announced, path):
        default = None if self.case.vendor == "ascend" else 0
        threads = Threads(default, self.case.named_device, binds=bool(self.plain))
        return _Process(key_of(path), variables, variables, threads, set(announced))

    def run(self, process, steps, path):
        outer, self.listing = self.listing, _own_listing(steps, path)
        own = set(self.output.findings.get(process.key, ()))
        process.announced |= own
        self.block(process, process.threads.main, steps, path)
        self.listing = outer
        threads = process.threads
        self.check_findings(process.key, process.warnings | threads.warnings | threads.required)
        self.require(threads.required <= process.announced, "a thread is moved in silence")

    def launch(self):
        """The variables that the job gets, or None if `run` was right to refuse them."""
        variables, true_ones = Variables(self.case), set()
        for step in self.case.start:
            variables = variables.changed(step)
        may_refuse = must_refuse = False
        for launcher in self.case.launchers:
            for step in launcher.body:
                variables = variables.changed(step)
            if launcher.verb == "run":
                before, variables = variables, variables.after_run(launcher.mask)
                verdict = variables.verdict()
                true_ones |= verdict.causes | verdict.warnings
                true_ones |= {"mask-widened"} if variables.reaches_outside(before) else set()
                may_refuse |= REFUSED in verdict.choices
                must_refuse |= verdict.choices == [REFUSED] and bool(launcher.mask)
        if not self.plain:
            return variables
        self.check_findings("launchers", true_ones)
        if self.output.status == _RUN_REFUSES and may_refuse:
            announced = self.output.findings.get("launchers", ())
            return self.require("outside-allocation" in announced, "a silent refusal")
        self.require(not must_refuse, "--visible leaves the allocation")
        return variables

    def judge(self):
        variables = self.launch()
        if variables:
            self.require(self.output.status == 0, f"the job ends with {self.output.status}")
            self.require(not self.output.other_lines, "stray output")
            announced = self.output.findings.get("launchers", ())
            self.run(self.new_process(variables, announced, ()), self.case.program, ())


def judge(case, plain, shimmed):
    """Raises Harm unless the two outputs differ only as the promise allows."""
    _Judge(case, plain).judge()
    _Judge(case, shimmed, plain).judge()
