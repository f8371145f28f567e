"""The two command lines of a case: with visshim, and as the user would write it without."""

import shlex
from dataclasses import dataclass, replace

from e2e.differential.case import CHANGES, PROCESSES, THREADS, Step
from e2e.differential.masks import Variables


def as_run(case):
    """`case` with only the steps that a real program could reach or would take."""

    def arrange(steps, guarded, is_pytorch, is_forked_late, has_started):
        """On CUDA, a thread that has left a guard has a device that only PyTorch knows."""
        arranged = []
        for step in steps:
            if is_forked_late and step.verb in (*THREADS, "guard"):
                continue  # Vendors do not support even the plain calls there.
            if step.verb in PROCESSES:
                is_late = step.verb == "fork" and has_started
                body = arrange(step.body, {}, False, is_late, is_late)
                if is_late and is_pytorch:
                    continue
                step = replace(step, body=body)
            elif step.verb in THREADS:
                state = guarded.setdefault(step.argument, {}) if step.verb == "pool" else {}
                step = replace(step, body=arrange(step.body, state, state.get("own"), False, True))
            elif step.verb == "guard":
                is_pytorch = guarded["own"] = case.vendor == "nvidia"
                step = replace(step, body=arrange(step.body, {}, False, False, True))
            elif step.verb in ("alloc", "get") and is_pytorch:
                step = Step("guard", body=(step,))
            arranged.append(step)
            has_started |= calls_runtime(step)
            if step.verb == "exec":
                arranged[-1:-1] = [Step("devices")] * has_started
                break
        return tuple(arranged)

    has_run = any(step.verb == "run" for step in case.launchers)
    program = arrange(case.program, {}, False, False, False)
    return replace(case, program=program, preloaded=case.preloaded or not has_run)


def calls_runtime(step):
    if step.verb in THREADS:
        return any(map(calls_runtime, step.body))
    return step.verb not in (*CHANGES, *PROCESSES)


def key_of(path):
    """The key under which the step at `path` reports, or its process gives its pid."""
    return "s" + "_".join(map(str, path))


@dataclass(frozen=True)
class Script:
    variables: dict
    launchers: list
    """The words before the job. `visshim` stands for that command."""
    steps: list


class _Speller:
    def __init__(self, case, shim, keys):
        self.case, self.shim, self.keys = case, shim, keys
        self.variables = Variables(case)
        self.was_in_doubt = False

    def texts(self):
        masks = self.variables.typed if self.shim else self.variables.without_visshim()
        return {name: mask.text(self.case.vendor) for name, mask in masks.items()}

    def change(self, step):
        """What `step` comes to, as pairs of a name and its text or None."""
        before, self.variables = self.texts(), self.variables.changed(step)
        after = self.texts()
        names = [name for name in before | after if before.get(name) != after.get(name)]
        return [(name, after.get(name)) for name in dict.fromkeys([step.argument, *names])]

    def changes(self, steps):
        return [pair for step in steps for pair in self.change(step)]

    def launcher(self, step):
        if step.verb == "run":
            self.variables = self.variables.after_run(step.mask)
            vendor = [] if self.case.vendor == "amd" else ["--vendor", self.case.vendor]
            visible = ["--visible", step.mask.text(self.case.vendor)] if step.mask else []
            return ["visshim", "run", *vendor, *visible, "--"]
        changes = self.changes(step.body)
        if step.verb == "env":
            final = dict(changes)
            removals = [f"-u{name}" for name, text in final.items() if text is None]
            assignments = [f"{name}={text}" for name, text in final.items() if text is not None]
            return ["env", *removals, *assignments]
        lines = [
            f"unset {name}" if text is None else f"export {name}={shlex.quote(text)}"
            for name, text in changes
        ]
        start = 'exec "$@"' if step.verb == "sh-exec" else '"$@"; exit'
        return ["sh", "-c", "; ".join([*lines, start]), "sh"]

    def process(self, steps, path):
        outer = self.variables
        words = [f"{key_of(path)}=pid"] * self.keys + self.block(steps, path)
        self.variables = outer
        return words

    def block(self, steps, path):
        words = []
        for index, step in enumerate(steps):
            here = (*path, index)
            word = step.verb if step.argument is None else f"{step.verb}:{step.argument}"
            if step.verb in CHANGES:
                words += [
                    f"unsetenv:{name}" if text is None else f"setenv:{name}={text}"
                    for name, text in self.changes([step])
                ]
            elif step.verb in PROCESSES:
                words += [word, "[", *self.process(step.body, here), "]"]
            elif step.verb in (*THREADS, "guard"):
                words += [word, "[", *self.block(step.body, here), "]"]
            else:
                if step.verb == "alloc" and self.case.vendor == "amd" and self.may_have_no_device():
                    word += ":counted"
                words.append(f"{key_of(here)}={word}" if self.keys else word)
        return words

    def may_have_no_device(self):
        verdict = self.variables.verdict()
        self.was_in_doubt |= not (verdict.is_healthy and verdict.meant)
        return self.was_in_doubt


def script(case, shim, keys=True):
    """Without `keys`, the steps are fit for people, and not for the oracle."""
    speller = _Speller(case, shim, keys)
    speller.changes(case.start)
    variables = speller.texts()
    launchers = [word for step in case.launchers for word in speller.launcher(step)]
    if not shim:
        # With no shim in them, launchers can do nothing but hand the job its variables.
        variables, launchers = speller.texts(), []
    elif case.named_device is not None:
        variables["VISSHIM_DEVICE"] = str(case.named_device)
    return Script(variables, launchers, speller.process(case.program, ()))
