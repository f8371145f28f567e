"""Which devices a process may get, and which findings its variables deserve.

The oracle sees the variables as the user set them, and knows nothing of what visshim writes. So a
repair that leaks into a later step shows as a difference.
"""

from dataclasses import dataclass, field, replace

from e2e.differential.case import ASCEND, CUDA, HIP, NPU, ROCR, VARIABLES, Case, Mask

REFUSED = "refused"

# A job that lists devices and gets none is not healthy, and which fault comes first is not judged.
_BLAME_FOR_NO_DEVICE = {
    "no-device",
    "mask-out-of-range",
    "double-mask",
    "alias-conflict",
    "mask-widened",
    "outside-allocation",
}


@dataclass
class Verdict:
    meant: tuple[int, ...] = ()
    """The physical devices, in order, that the variables ask for."""
    choices: list = field(default_factory=list)
    """What the shim may give: lists of devices, and REFUSED."""
    causes: set = field(default_factory=set)
    """The findings that can announce a change of devices."""
    warnings: set = field(default_factory=set)
    """Findings that are true, but excuse no change."""
    is_doubtful: bool = False
    """Whether what the runtime gives without the shim is a choice too."""
    silent: list = field(default_factory=list)
    """The choices that the user asked for, which need no finding."""

    @property
    def is_healthy(self):
        return not (self.causes or self.is_doubtful or self.silent)


def _up_to(entries, bound):
    """A list ends at its first entry that does not exist."""
    past = [index for index, entry in enumerate(entries) if entry >= bound]
    return entries[: past[0]] if past else entries


@dataclass(frozen=True)
class Allocation:
    devices: tuple[int, ...]
    warnings: frozenset
    """What its mask deserves, if it is put back."""
    is_certain: bool
    """Not if its mask had UUIDs or a fault, which `run` cannot resolve without a runtime."""


@dataclass(frozen=True)
class Variables:
    """The environment of one process."""

    case: Case
    typed: dict = field(default_factory=dict)
    by_run: str | None = None
    """The variable whose value is that of --visible."""
    visible: tuple[int, ...] | None = None
    """The latest --visible."""
    allocation: Allocation | None = None
    was_unmasked: bool = False
    """Whether the mask has been removed under the allocation."""
    flawed: tuple = ()
    """Every (name, mask) so far that was worth a repair."""
    twin: "Variables | None" = None
    """If a step wrote the very list that --visible had: what follows if that step never was."""

    def _repeats_run(self, step):
        if not step.mask or self.visible is None:
            return False
        if step.argument == self.by_run:
            return step.mask.entries == self.visible
        counted = tuple(range(len(self.visible)))
        return (self.by_run, step.argument, step.mask.entries) == (ROCR, HIP, counted)

    def changed(self, step):
        twin = self if self._repeats_run(step) else self.twin and self.twin.changed(step)
        typed = {name: mask for name, mask in self.typed.items() if name != step.argument}
        flawed = self.flawed
        if step.mask:
            typed[step.argument] = step.mask
            flawed += ((step.argument, step.mask),) * bool(step.mask.flaw)
        by_run = None if step.argument == self.by_run else self.by_run
        after = replace(self, typed=typed, by_run=by_run, flawed=flawed, twin=twin)
        is_unmasked = after.allocation and not after._masks()
        return replace(after, was_unmasked=True) if is_unmasked else after

    def without_visshim(self):
        """What the user would have set: --visible yields to a variable that is set after it."""
        yields = self.case.vendor == "amd" and self.by_run == CUDA
        if yields and (self._list(ROCR) or self._list(HIP)):
            return {name: mask for name, mask in self.typed.items() if name != CUDA}
        return self.typed

    def _list(self, name):
        """The variable's mask, unless it is unset or `all`."""
        mask = self.typed.get(name)
        return mask if mask and mask.entries is not None else None

    def _masks(self):
        own = VARIABLES[self.case.vendor]
        names = [name for name in self.without_visshim() if name in own]
        return {name: self.typed[name] for name in names if self._list(name)}

    def _select(self, verdict, mask, among):
        """What `mask` leaves of the devices `among`."""
        if not mask:
            return among
        if mask.is_uuid:
            valid = [entry if entry in among else len(among) + 99 for entry in mask.entries]
            chosen = _up_to(tuple(valid), 99)
        else:
            chosen = tuple(among[entry] for entry in _up_to(mask.entries, len(among)))
        # A list that counts from 0 and runs past the last device only means all of them.
        is_count = mask.entries == tuple(range(len(mask.entries))) and not mask.is_uuid
        if len(chosen) < len(mask.entries) and not is_count:
            verdict.warnings.add("mask-out-of-range")
        return chosen

    def _judge_upper(self, verdict, upper, lower, below):
        """HIP counts within what ROCr leaves, so one list in both is applied twice."""
        are_lists = upper and lower and upper.entries and lower.entries
        if not are_lists or upper.is_uuid != lower.is_uuid:
            return self._select(verdict, upper, below)

        if upper.entries == lower.entries:
            twice = self._select(Verdict(), upper, below)
            if upper.is_uuid:
                verdict.silent.append(below)  # Newer releases take this as it is.
            elif twice == below:
                verdict.warnings |= {"double-mask"} if verdict.warnings else set()
            else:
                verdict.causes.add("double-mask")
                verdict.choices += [twice] * (set(twice) == set(below))
            return below

        # If indices would leave no device, a layer that is a part of the other may be meant.
        if upper.entries[0] >= len(lower.entries) and not upper.is_uuid:
            if set(upper.entries) <= set(lower.entries):
                verdict.causes.add("double-mask")
                verdict.choices.append(self._select(verdict, upper, self._installed()))
            elif set(lower.entries) <= set(upper.entries):
                verdict.causes.add("double-mask")
                verdict.choices.append(below)
        return self._select(verdict, upper, below)

    def _judge_amd(self, verdict, masks):
        lower, upper, alias = (masks.get(name) for name in (ROCR, HIP, CUDA))
        below = self._select(verdict, lower, self._installed())
        if upper == Mask((), "") and alias and self.case.runtime == "hip-5.2":
            upper = None
        if upper and alias:
            winner, loser = Verdict(), Verdict()
            shown = self._judge_upper(winner, upper, lower, below)
            hidden = set(shown) - set(self._judge_upper(loser, alias, lower, below))
            verdict.warnings |= loser.causes
            if alias.entries and (hidden or winner.warnings):
                verdict.warnings.add("alias-conflict")
        upper = upper or alias
        # HIP 5.2 knows no UUIDs in the upper layer.
        verdict.is_doubtful = bool(upper and upper.is_uuid)
        return self._judge_upper(verdict, upper, lower, below)

    def _ascending(self, verdict, mask):
        chosen = self._select(verdict, mask, self._installed())
        if mask and list(mask.entries) != sorted(mask.entries):
            verdict.warnings.add("mask-order")
        return chosen if list(chosen) == sorted(chosen) else ()

    def _judge_ascend(self, verdict, masks):
        """The runtime does not read NPU_, which launchers set to narrow what it does read."""
        own, alias = masks.get(ASCEND), masks.get(NPU)
        if not alias or (own and own.entries == alias.entries):
            return self._ascending(verdict, own)
        if own and not set(alias.entries) <= set(own.entries):
            verdict.warnings.add("alias-conflict")
            return self._ascending(verdict, own)
        verdict.causes.add("alias-obeyed")
        if own:
            verdict.warnings.add("alias-conflict")
            verdict.choices.append(self._ascending(verdict, own))
        return self._ascending(verdict, alias)

    def _installed(self):
        return tuple(range(self.case.installed))

    def _judge_text(self, verdict):
        own = VARIABLES[self.case.vendor]
        for name, mask in self.typed.items():
            if name not in own:
                verdict.warnings.add("wrong-variable")
            elif mask.flaw:
                (verdict.warnings if mask.flaw == "mask-invalid" else verdict.causes).add(mask.flaw)
        for name, mask in self.flawed:
            # Nobody can tell a repair from a script that later writes the very same.
            now = self._list(name)
            if name in own and (now.entries if now else None) == mask.entries:
                verdict.warnings.add(mask.flaw)

    def unbounded(self):
        """The verdict if there were no allocation."""
        verdict, masks = Verdict(), self._masks()
        self._judge_text(verdict)
        if self.case.vendor == "amd":
            verdict.meant = self._judge_amd(verdict, masks)
        elif self.case.vendor == "ascend":
            verdict.meant = self._judge_ascend(verdict, masks)
        else:
            verdict.meant = self._select(verdict, masks.get(CUDA), self._installed())
        verdict.choices.append(verdict.meant)
        verdict.silent += [()] * any(not mask.entries for mask in masks.values())
        if verdict.is_doubtful or (not verdict.meant and any(m.entries for m in masks.values())):
            verdict.warnings |= _BLAME_FOR_NO_DEVICE
        return verdict

    def _has_uuids(self):
        return any(mask.is_uuid for mask in self._masks().values())

    def verdict(self):
        verdict = self._bounded()
        if self.twin:
            other = self.twin.verdict()
            verdict.silent += [*other.silent, other.meant] * (other.choices != verdict.choices)
            verdict.choices += other.choices
            verdict.causes |= other.causes
            verdict.warnings |= other.warnings
        return verdict

    def _bounded(self):
        verdict, allocation = self.unbounded(), self.allocation
        if not allocation:
            return verdict
        masks = self._masks()
        if masks.keys() <= {ROCR, NPU} and self.visible is not None:
            # --visible sets several variables, and the script has left one of them.
            verdict.silent += [self.visible] * (NPU in masks or self.visible != verdict.meant)
            verdict.choices += [()] * (self.visible == ())
        if "double-mask" in verdict.causes and verdict.meant == self.visible:
            verdict.silent.append(self.visible)  # The script has written what --visible did.
        if not masks or (self.was_unmasked and verdict.meant == allocation.devices):
            verdict.warnings |= {"outside-allocation", *allocation.warnings}
            verdict.causes |= {"outside-allocation"} if verdict.causes else set()
        if not masks:
            verdict.choices = [allocation.devices]
            if self.case.vendor in ("amd", "ascend") and self.visible is not None:
                verdict.choices.append(self.visible)
                verdict.silent.append(self.visible)
            if "no-device" in allocation.warnings:
                verdict.choices.append(())  # As the mask did before it was removed.
            if set(verdict.choices) != {verdict.meant}:
                verdict.causes.add("outside-allocation")
            return verdict
        inside = [each for each in verdict.choices if set(each) <= set(allocation.devices)]
        if inside != verdict.choices:
            verdict.causes.add("outside-allocation")
            inside.append(REFUSED)
            # Only the upper layer is gone, which is a mask removed as much as a mask changed.
            inside += [allocation.devices] * (masks.keys() == {ROCR} or self.was_unmasked)
            if self.was_unmasked:
                verdict.warnings |= {"alias-conflict", *allocation.warnings}
        inside += [REFUSED] * ("no-device" in verdict.warnings)
        if not allocation.is_certain or self._has_uuids():
            verdict.warnings.add("allocation-unchecked")
            inside += verdict.choices
        verdict.choices = inside
        return verdict

    def reaches_outside(self, earlier):
        if earlier._has_uuids() and not self._masks():
            return True  # Nothing tells whether those were all the devices.
        return not set(self.unbounded().meant) <= set(earlier.unbounded().meant)

    def after_run(self, visible):
        """The variables that `visshim run` hands on."""
        after = replace(self, twin=None if visible else self.twin and self.twin.after_run(None))
        if visible:
            own = VARIABLES[self.case.vendor]
            name = {"ascend": ASCEND}.get(self.case.vendor, CUDA)
            name = ROCR if ROCR in own and self._list(ROCR) else name
            typed = {other: mask for other, mask in self.typed.items() if other not in own}
            typed[name] = Mask(visible.entries, "plain" if visible.entries else "NoDevFiles")
            after = replace(after, typed=typed, by_run=name, visible=visible.entries)
        if after.allocation or not after._masks():
            return after
        verdict = after.unbounded()
        has_fault = verdict.warnings & {"mask-out-of-range", "mask-order"}
        is_certain = len(verdict.choices) == 1 and not (has_fault or after._has_uuids())
        return replace(
            after, allocation=Allocation(verdict.meant, frozenset(verdict.warnings), is_certain)
        )
