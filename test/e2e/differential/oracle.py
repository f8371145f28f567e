"""The one answer for a case: every line that it prints, each process's findings, and its status."""

import copy
import re
from dataclasses import dataclass, field, replace

from e2e.differential.case import CHANGES, PROCESSES, Unspecified, key_of
from e2e.differential.lists import Reading
from e2e.differential.masks import Environment
from e2e.differential.threads import Thread, Threads

REFUSED = 123
LAUNCHERS = "launchers"

_REPORT = re.compile(r"(s[\d_]*|guard)=(.*)")
_FINDING = re.compile(r"visshim(?:\[.*?:(\d+)\]|:)? ([a-z-]+): .*")
_FAREWELL = re.compile(r"visshim(\S* info| run): .*")
_ERROR = "error"
_NO_DEVICE_FINDINGS = {"bad-ordinal", "devices-hidden"}
_MASK_GIVES_NO_DEVICE = {"mask-invalid", "mask-order", "mask-out-of-range", "no-device"}


@dataclass
class Answer:
    status: int = 0
    lines: list = field(default_factory=list)
    """Each (key, value), in order. Any error is `error`, since the vendors' codes differ."""
    findings: dict = field(default_factory=dict)
    """The codes of each process that has any, by the key of its pid."""
    stray_lines: list = field(default_factory=list)
    """Anything else, such as a line that a process has printed twice."""


@dataclass
class Prediction(Answer):
    is_natural: bool = True
    """Whether every process gets the devices that the runtime gives without the shim."""
    would_crash: set = field(default_factory=set)
    """The keys of allocations with no device, which HIP 5.2 survives only after a count."""


def parse(status, text):
    """The answer of a run whose standard output and error were one file."""
    answer, owners, printed = Answer(status), {}, set()
    for line in text.split("\n")[:-1]:
        if report := _REPORT.fullmatch(line):
            key, value = report.groups()
            if value.startswith("pid "):
                owners[value.removeprefix("pid ")] = key
                printed.clear()
            else:
                answer.lines.append((key, _ERROR if value.startswith(_ERROR) else value))
        elif status == REFUSED and _FAREWELL.fullmatch(line):
            continue
        elif (finding := _FINDING.fullmatch(line)) and line not in printed:
            answer.findings.setdefault(owners.get(finding[1], LAUNCHERS), set()).add(finding[2])
            printed.update([line] if finding[1] in owners else [])
        else:
            answer.stray_lines.append(line)
    return answer


class _Refusal(Exception):
    """Ends a process, and with it those that wait for it."""


@dataclass
class _Process:
    key: str
    environment: Environment
    main: Thread = field(default_factory=lambda: Thread(is_main=True))
    reading: Reading | None = None
    """None until its first call to the runtime."""
    threads: Threads | None = None
    is_forked_late: bool = False
    reported: set = field(default_factory=set)
    pool: dict = field(default_factory=dict)
    paused: dict = field(default_factory=dict)
    """The rest of each paused block, by the number of its thread in the pool."""


class _Walker:
    """Walks a case as the job would. A block is a generator, which yields at a `pause`."""

    def __init__(self, case, shim):
        self.case, self.shim = case, shim
        self.prediction = Prediction()

    def say(self, key, value):
        self.prediction.lines.append((key, _ERROR if value is None else str(value)))

    def report(self, key, codes):
        if self.shim and codes:
            self.prediction.findings.setdefault(key, set()).update(codes)

    def report_once(self, process, *codes):
        self.report(process.key, set(codes) - process.reported)
        process.reported.update(codes)

    def start(self, process, thread):
        """The first call fixes the devices."""
        reading = process.reading = process.environment.read()
        process.threads = Threads(self.case, len(reading.devices), thread, self.shim)
        self.prediction.is_natural &= reading.is_natural
        self.report_once(process, *reading.findings)
        if reading.is_refused and self.case.setting("VISSHIM_REFUSAL") != "fail":
            raise _Refusal

    def can_set(self, process, logical):
        """A static cudart refuses a bad ordinal itself, where the shim cannot see it."""
        exists = logical < len(process.reading.devices)
        if not exists and self.case.runtime != "cuda-static":
            self.report_once(process, "bad-ordinal")
        return exists

    def guard(self, process, thread, step, path):
        """PyTorch's. On CUDA, it does not go back to a device that has no context."""
        threads, remembered = process.threads, thread.remembered
        before = threads.ask(thread) if remembered is None else remembered
        if before is None:
            return self.say("guard", None)
        logical = before if step.argument is None else step.argument
        if remembered is not None or logical != before:
            if not self.can_set(process, logical):
                return self.say("guard", None)
            threads.set(thread, logical)
        self.report_once(process, *threads.findings)
        yield from self.block(process, thread, step.body, path)
        if self.case.vendor == "nvidia" and before not in threads.opened:
            thread.remembered = before
            return None
        thread.remembered = None
        if threads.ask(thread) != before:
            threads.set(thread, before)

    def result(self, process, thread, step):
        """What a call prints, or None if it fails."""
        devices, threads = process.reading.devices, process.threads
        if step.verb == "count":
            return len(devices)
        if step.verb == "devices":
            return ",".join(map(str, devices))
        if step.verb == "get":
            return threads.ask(thread)
        if step.verb == "alloc":
            logical = threads.use(thread)
            return None if logical is None else devices[logical]
        if not self.can_set(process, step.argument):
            if step.verb == "select":
                raise Unspecified("PyTorch would throw, which the job cannot imitate")
            return None
        if step.verb == "init-device":
            threads.open(step.argument)
        else:
            threads.set(thread, step.argument, by_pytorch=step.verb == "select")
        return "ok"

    def call_with_no_device(self, process, step, key):
        is_explained = process.reading.is_refused or process.reported & _NO_DEVICE_FINDINGS
        # One cause has one finding, and here the cause is the mask.
        if not process.reading.hides_all:
            is_explained = is_explained or process.reported & _MASK_GIVES_NO_DEVICE
        if step.verb == "alloc" and self.case.runtime == "hip-5.2":
            self.prediction.would_crash.add(key)
        elif not (is_explained or self.case.runtime == "cuda-static"):
            if step.verb in ("set", "select", "init-device"):
                self.report_once(process, "bad-ordinal")
            elif step.verb == "alloc" and process.reading.hides_all:
                self.report_once(process, "devices-hidden")
        self.say("guard" if step.verb == "guard" else key, None)

    def call(self, process, thread, step, path):
        if not process.reading:
            self.start(process, thread)
        if process.is_forked_late and process.reading.devices:
            self.report_once(process, "forked")
        if process.environment.differs_from(process.reading):
            if process.environment.is_restored:
                raise Unspecified("a late change to a mask that visshim has put back")
            # The count that ends each process shows it, unless a static cudart answers that itself.
            if self.case.runtime != "cuda-static":
                self.report_once(process, "late-mask")
            elif step.verb != "devices":
                raise Unspecified("which calls of a static cudart show a late mask")
        elif "late-mask" in process.reported:
            raise Unspecified("which calls show a late mask that is then changed back")
        if not process.reading.devices:
            self.call_with_no_device(process, step, key_of(path))
        elif process.is_forked_late and self.case.vendor == "nvidia" and step.verb != "count":
            if step.verb == "get" and process.threads.named is not None:
                raise Unspecified("CUDA fails in a forked child, but the shim knows the answer")
            if step.argument is not None:
                self.can_set(process, step.argument)
            self.say(key_of(path), None)
        elif step.verb == "guard":
            yield from self.guard(process, thread, step, path)
        else:
            self.say(key_of(path), self.result(process, thread, step))

    def resume(self, process, number):
        if number in process.paused and not next(process.paused[number], False):
            del process.paused[number]

    def block(self, process, thread, steps, path):
        for index, step in enumerate(steps):
            here = (*path, index)
            if step.verb in CHANGES:
                process.environment = process.environment.changed(step)
            elif step.verb in PROCESSES:
                self.child(process, step, here)
            elif step.verb == "pthread":
                yield from self.block(process, Thread(), step.body, here)
            elif step.verb == "pool":
                while step.argument in process.paused:
                    self.resume(process, step.argument)
                member = process.pool.setdefault(step.argument, Thread())
                process.paused[step.argument] = self.block(process, member, step.body, here)
                self.resume(process, step.argument)
            elif step.verb == "resume":
                self.resume(process, step.argument)
            elif step.verb == "pause":
                yield True
            else:
                yield from self.call(process, thread, step, here)
                self.report_once(process, *process.threads.findings)

    def child(self, parent, step, path):
        if step.verb == "fork":
            # The case is shared, and all else about the threads is copied.
            main, threads = copy.deepcopy((parent.main, parent.threads), {id(self.case): self.case})
            process = replace(
                parent,
                key=key_of(path),
                main=main,
                threads=threads,
                is_forked_late=bool(parent.reading),
                reported=set(parent.reported),
                pool={},
                paused={},
            )
        else:
            process = _Process(key_of(path), parent.environment.at_start())
        try:
            self.run(process, step.body, path)
        except _Refusal:
            if "late-mask" in parent.reported:
                raise Unspecified("a job ends before the count that shows a late mask") from None
            raise

    def run(self, process, steps, path):
        for _ in self.block(process, process.main, steps, path):
            raise AssertionError("only a thread of the pool can pause")

    def launch(self):
        """The environment that the launchers hand to the job."""
        environment = Environment(self.case).changed(*self.case.start)
        for launcher in self.case.launchers:
            if launcher.verb != "run":
                environment = environment.through_shell(launcher.body)
            else:
                environment, reading = environment.after_run(launcher.mask)
                self.prediction.is_natural &= reading.is_natural
                self.report(LAUNCHERS, reading.findings)
                if reading.is_refused:
                    raise _Refusal
        return environment


def predict(case, shim=True):
    """Without `shim`, the answer holds only if it `is_natural`."""
    walker = _Walker(case, shim)
    try:
        walker.run(_Process(key_of(()), walker.launch().at_start()), case.program, ())
    except _Refusal:
        walker.prediction.status = REFUSED
        walker.prediction.is_natural = False
    return walker.prediction


@dataclass(frozen=True)
class Harm:
    kind: str
    """Which rule is broken, in words that stay the same while a case shrinks."""
    detail: str

    def __str__(self):
        return f"{self.kind}: {self.detail}"


def _verb_at(steps, key):
    if key == "guard":
        return key
    for index in key[1:].split("_"):
        step = steps[int(index)]
        steps = step.body
    return step.verb


def compare(case, expected, seen):
    """The gravest way in which `seen` differs from `expected`, or None."""
    if seen.status != expected.status:
        return Harm(f"status {seen.status} for {expected.status}", f"expected {expected.findings}")
    if seen.stray_lines:
        return Harm("stray output", seen.stray_lines[0])
    if seen.lines != expected.lines:
        wrong = [pair for pair in expected.lines if pair not in seen.lines]
        verbs = {_verb_at(case.program, key) for key, _ in wrong}
        kind = "other devices" if verbs & {"devices", "count"} else "a thread is elsewhere"
        return Harm(kind, "expected " + " ".join(value for _, value in expected.lines))
    for key in expected.findings | seen.findings:
        due, printed = expected.findings.get(key, set()), seen.findings.get(key, set())
        if due != printed:
            faults = [f"no {code}" for code in sorted(due - printed)]
            faults += [f"a false {code}" for code in sorted(printed - due)]
            return Harm(", ".join(faults), f"expected {sorted(due)} from {key}")
    return None
