"""The two command lines of a case: with visshim, and as the user would write it without."""

import shlex
from dataclasses import dataclass, replace

from e2e.differential.case import CHANGES, PROCESSES, THREADS, TURNS, key_of
from e2e.differential.masks import Environment


def _calls_runtime(step):
    if step.verb in THREADS:
        return any(map(_calls_runtime, step.body))
    return step.verb not in (*CHANGES, *PROCESSES, *TURNS)


def _arrange(steps, has_started=False, is_forked_late=False, may_pause=False):
    arranged = []
    for step in steps:
        if is_forked_late and step.verb in (*THREADS, "guard", "fork", "exec"):
            continue  # Vendors do not support even the plain calls there.
        if step.verb == "pause" and not may_pause:
            continue
        if step.body:
            is_late = step.verb == "fork" and has_started
            pauses = step.verb == "pool" or (step.verb == "guard" and may_pause)
            step = replace(step, body=_arrange(step.body, is_late, is_late, pauses))
        arranged.append(step)
        has_started |= _calls_runtime(step)
        if step.verb == "exec":
            break
    return tuple(arranged)


def as_run(case):
    """`case` with only the steps that a real program could reach or would take."""
    has_run = any(step.verb == "run" for step in case.launchers)
    return replace(case, program=_arrange(case.program), preloaded=case.preloaded or not has_run)


@dataclass(frozen=True)
class Script:
    variables: dict
    launchers: list
    """The words before the job. `visshim` stands for that command."""
    steps: list


def _launcher(step, vendor):
    if step.verb == "run":
        options = [] if vendor == "amd" else ["--vendor", vendor]
        options += ["--visible", step.mask.text(vendor)] if step.mask else []
        return ["visshim", "run", *options, "--"]
    changes = [(change.argument, change.mask and change.mask.text(vendor)) for change in step.body]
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


def _program(case, would_crash, keys):
    def process(steps, path):
        return [f"{key_of(path)}=pid"] * keys + block(steps, path)

    def block(steps, path):
        return [word for index, step in enumerate(steps) for word in spell(step, (*path, index))]

    def spell(step, path):
        word = step.verb if step.argument is None else f"{step.verb}:{step.argument}"
        label = f"{key_of(path)}=" * keys
        if step.verb in (*CHANGES, *TURNS):
            return [f"{word}={step.mask.text(case.vendor)}" if step.mask else word]
        if step.verb in PROCESSES:
            return [word, "[", *process(step.body, path), "]"]
        if step.verb in (*THREADS, "guard"):
            return [word, "[", *block(step.body, path), "]"]
        if step.verb == "select":
            return [f"selecting:{step.argument}", "[", f"{label}set:{step.argument}", "]"]
        return [label + word + ":counted" * (key_of(path) in would_crash)]

    return process(case.program, ())


def script(case, shim, would_crash=(), keys=True):
    """Without `keys`, the steps are fit for people, and not for the oracle."""
    environment, launchers = Environment(case).changed(*case.start), []
    for step in case.launchers:
        if shim:
            launchers += _launcher(step, case.vendor)
        elif step.mask:
            environment = environment.with_visible(step.mask.entries)
        else:
            # With no shim in them, launchers can do nothing but hand the job its variables.
            environment = environment.changed(*step.body)
    variables = {name: mask.text(case.vendor) for name, mask in environment.masks.items()}
    variables |= {name: str(value) for name, value in case.settings}
    return Script(variables, launchers, _program(case, would_crash, keys))
