"""Judges cases, and shrinks one that fails."""

import collections
from dataclasses import replace

from e2e.differential.case import CHANGES, PROCESSES, Mask, Step, Unspecified
from e2e.differential.generator import generate
from e2e.differential.oracle import compare, predict
from e2e.differential.running import run, run_plain
from e2e.differential.script import as_run

tally = collections.Counter()


def harm_in(case, product):
    """The Harm that `product` does to `case`, or None."""
    case = as_run(case)
    try:
        expected = predict(case)
        natural = expected.is_natural and predict(case, shim=False)
    except Unspecified:
        return None
    if natural:
        tally["also run without the shim"] += 1
        harm = compare(case, natural, run_plain(case, expected.would_crash))
        if harm:
            return replace(harm, kind=f"the oracle is wrong about the runtime ({harm.kind})")
    return compare(case, expected, run(case, product, expected.would_crash))


def _simpler_masks(mask):
    if mask.entries and mask.spelling != "plain":
        yield Mask(mask.entries)
    if mask.entries and len(mask.entries) > 1:
        for index in range(len(mask.entries)):
            yield replace(mask, entries=mask.entries[:index] + mask.entries[index + 1 :])


def _simpler_steps(steps):
    """Each list that is one move simpler, the boldest moves first."""
    for index, step in enumerate(steps):
        if step.verb != "devices":
            yield steps[:index] + steps[index + 1 :]
    for index, step in enumerate(steps):
        variants = [(replace(step, body=body),) for body in _simpler_steps(step.body)]
        if step.verb in ("pthread", "pool", "guard"):
            variants.insert(0, step.body)
        if step.verb == "select":
            variants.append((replace(step, verb="set"),))
        if step.verb in ("pool", "sh", "sh-exec"):
            variants.append((Step("pthread" if step.verb == "pool" else "env", body=step.body),))
        if step.mask:
            variants += [(replace(step, mask=mask),) for mask in _simpler_masks(step.mask)]
        if step.mask and step.verb == "run":
            variants.append((Step("run"),))
        for variant in variants:
            yield steps[:index] + variant + steps[index + 1 :]


def _masks_in(steps):
    for step in steps:
        yield from [step.mask] if step.mask else []
        yield from _masks_in(step.body)


def _with_mask(steps, old, new):
    return tuple(
        replace(s, mask=new if s.mask == old else s.mask, body=_with_mask(s.body, old, new))
        for s in steps
    )


def _simpler_cases(case):
    parts = {"program": case.program, "launchers": case.launchers, "start": case.start}
    for index, step in enumerate(case.program):
        if step.verb in PROCESSES:
            yield replace(case, program=case.program[:index] + step.body)
    for part, steps in parts.items():
        for simpler in _simpler_steps(steps):
            yield replace(case, **{part: simpler})
    # Equal lists must shrink together, or they are equal no more.
    for old in dict.fromkeys(_masks_in(case.start + case.launchers + case.program)):
        for new in _simpler_masks(old):
            yield replace(case, **{part: _with_mask(s, old, new) for part, s in parts.items()})
    if case.launchers and case.launchers[0].body:
        first, *rest = case.launchers
        yield replace(case, start=case.start + first.body, launchers=tuple(rest))
    if not case.launchers and case.program and case.program[0].verb in CHANGES:
        yield replace(case, start=case.start + case.program[:1], program=case.program[1:])
    for index in range(len(case.settings)):
        yield replace(case, settings=case.settings[:index] + case.settings[index + 1 :])
    if not case.preloaded:
        yield replace(case, preloaded=True)


def shrink(case, harm, product):
    """A case with the same kind of harm, which no single move makes simpler, and its harm."""
    tried = {case}
    while True:
        for simpler in _simpler_cases(case):
            found = simpler not in tried and harm_in(simpler, product)
            tried.add(simpler)
            if found and found.kind == harm.kind:
                case, harm = simpler, found
                break
        else:
            return case, harm


def failures(runtime, seeds, product):
    """Each seed whose case `product` harms, with the case and the harm."""
    for seed in seeds:
        case = generate(runtime, seed)
        if harm := harm_in(case, product):
            yield seed, case, harm
