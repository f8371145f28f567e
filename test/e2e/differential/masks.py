"""How the masks change on their way to a process, and how the allocation limits them."""

from dataclasses import dataclass, field, replace

from e2e.differential.case import ASCEND, CUDA, HIP, NPU, ROCR, VARIABLES, Case, Mask, Unspecified
from e2e.differential.lists import Reading, counted, read_amd, read_ascend, select

#: The findings that leave no doubt about the devices that are meant.
_HARMLESS = {"mask-spelling", "mask-duplicate", "double-mask", "alias-obeyed"}
#: A list with one of these has no certain meaning that another check could go on from.
_UNREADABLE = {"mask-invalid", "mask-order"}
_ANY_MACHINE = 64


def _clean(mask):
    """As visshim writes it."""
    if not mask.entries:
        return Mask((), "NoDevFiles")
    return mask if mask.is_uuid else Mask(mask.entries)


@dataclass(frozen=True)
class Environment:
    """The variables of one process, and what visshim remembers of them."""

    case: Case
    masks: dict = field(default_factory=dict)
    repairs: dict = field(default_factory=dict)
    """For each variable that was repaired: its finding, and the mask that it got."""
    written: dict = field(default_factory=dict)
    """The masks that `run` wrote, or that were put back from the allocation."""
    is_restored: bool = False
    is_touched: bool = False
    """Whether visshim has changed a variable, other than by --visible."""
    allocation: "Environment | None" = None
    """The variables that the first `run` recorded."""
    counted_in: tuple[int, ...] | None = None
    """The devices of the innermost `run`, within which a mask is counted."""
    left_by_run: dict = field(default_factory=dict)
    """The masks that the innermost `run` handed on. They are physical, and are never counted."""
    seen_by_run: dict = field(default_factory=dict)
    """Every vendor's masks at the first `run`. One that is removed may be put back."""
    inherited: "Environment | None" = None
    """The variables that this process started with."""

    def changed(self, *steps):
        masks = self.masks | {step.argument: step.mask for step in steps}
        gone = self.seen_by_run.keys() - self.masks.keys() - set(VARIABLES[self.case.vendor])
        restored = {name: self.seen_by_run[name] for name in gone}
        restored |= self.written if self.is_restored else {}
        if any((step.argument, step.mask) in restored.items() for step in steps):
            raise Unspecified("a script writes the very list that visshim wrote")
        return replace(self, masks={name: mask for name, mask in masks.items() if mask})

    def through_shell(self, steps):
        """A shell or `env` gets back an `all` that its parent has removed, and changes nothing."""
        removed = [name for name, (_, mask) in self.repairs.items() if not mask]
        masks = dict.fromkeys(removed, Mask(None)) | self.masks
        repairs = {name: repair for name, repair in self.repairs.items() if name not in removed}
        return replace(self, masks=masks, repairs=repairs).changed(*steps)

    def differs_from(self, reading):
        """A second alias with the same list says nothing new."""
        now, then = (
            {(name == ROCR, tuple(entries), is_uuid) for name, (entries, is_uuid) in lists.items()}
            for lists in (self._entries(), reading.lists)
        )
        return now != then

    def _entries(self):
        return {name: (mask.entries, mask.is_uuid) for name, mask in self._lists().items()}

    def _lists(self):
        """The runtime's own variables, but for those that say `all`."""
        own = VARIABLES[self.case.vendor]
        return {n: m for n, m in self.masks.items() if n in own and m.entries is not None}

    def _has_uuids(self):
        return any(mask.is_uuid for mask in self._lists().values())

    def _repaired(self):
        masks, written, repairs = dict(self.masks), dict(self.written), {}
        for name, (code, mask) in self.repairs.items():
            if masks.get(name) == mask:
                repairs[name] = code, mask
        for name, mask in self.masks.items():
            if mask.flaw in ("mask-spelling", "mask-duplicate"):
                masks[name] = None if mask.entries is None else Mask(mask.entries)
                repairs[name] = mask.flaw, masks[name]
                if mask.entries and (name != ROCR or written.get(name) != masks[name]):
                    written.pop(name, None)
        masks = {name: mask for name, mask in masks.items() if mask}
        is_touched = self.is_touched or bool(repairs)
        return replace(self, masks=masks, repairs=repairs, written=written, is_touched=is_touched)

    def _yields(self, ours, name, theirs):
        """Whether a mask that visshim wrote gives way to the one that somebody set in `name`."""
        if name != ROCR:
            # DeepSpeed gives each rank the list 0,1,... for the devices that it has counted.
            has_rank = self.case.setting("LOCAL_RANK") is not None
            is_count = theirs.entries == counted(len(ours.entries)) and not theirs.is_uuid
            if has_rank and is_count and set(theirs.entries) - set(ours.entries):
                return False
            return name != NPU and theirs.entries != ours.entries
        # A longer ROCR_ that keeps our devices at their own numbers only lists more of the machine.
        keeps_ours = all(theirs.entries[entry : entry + 1] == (entry,) for entry in ours.entries)
        lists_more = keeps_ours and len(theirs.entries) > len(ours.entries) and not theirs.is_uuid
        return bool(ours.entries) and (ROCR in self.written or not lists_more)

    def _given_way(self):
        masks = dict(self.masks)
        ours = {name: mask for name, mask in self.written.items() if masks.get(name) == mask}
        theirs = {name: mask for name, mask in self._lists().items() if name not in ours}
        repeats_ours = any(mask in ours.values() for mask in theirs.values())
        if repeats_ours and (self.is_restored or len(theirs) > 1):
            raise Unspecified("a script writes the very list that visshim wrote")
        if ROCR in self.written and ROCR not in masks and HIP in ours:
            if ours[HIP] in theirs.values():
                raise Unspecified("a script writes the very list that visshim wrote")
            masks[HIP] = ours[HIP] = self.written[ROCR]
        for name in [name for name in ours if name != ROCR or self.is_restored]:
            if any(self._yields(ours[name], *other) for other in theirs.items()):
                del masks[name], ours[name]
        settled = replace(
            self, masks=masks, written=ours, is_restored=self.is_restored and bool(ours)
        )
        return replace(settled, is_touched=True) if masks != self.masks else settled

    def _writing(self, written, removed=()):
        gone = {*written, *removed}
        masks = {name: mask for name, mask in self.masks.items() if name not in gone}
        repairs = {name: repair for name, repair in self.repairs.items() if name not in gone}
        return replace(
            self, masks=masks | written, written=written, repairs=repairs, is_restored=False
        )

    def _showing(self, devices, names):
        """With `devices` in those variables. Over ROCR_, the others count from 0."""
        written = dict.fromkeys(names, _clean(Mask(devices)))
        if ROCR in names:
            written = dict.fromkeys(names, Mask(counted(len(devices)))) | {ROCR: Mask(devices)}
        return self._writing(written, removed=[CUDA] * (self.case.vendor == "amd"))

    def with_visible(self, devices):
        """With the variables that `run --visible` writes."""
        if self.case.vendor != "amd":
            return self._showing(devices, VARIABLES[self.case.vendor])
        return self._showing(devices, (ROCR, HIP) if devices and ROCR in self._lists() else (HIP,))

    def _settled(self):
        settled = self._repaired()._given_way()
        if self.allocation and not settled._lists():
            if settled.repairs and len(self.allocation._lists()) > 1:
                raise Unspecified("one of the allocation's variables says all, and another is gone")
            lists = self.allocation._lists()
            if lists.keys() == {ASCEND, NPU}:  # A launcher's variable is not put back.
                lists = {ASCEND: Mask(self.allocation._named())}
            restored = settled._writing({name: _clean(mask) for name, mask in lists.items()})
            return replace(restored, repairs=settled.repairs, is_restored=True, is_touched=True)
        return settled

    def at_start(self):
        """What a program finds when it starts. Shells and `env` find their variables untouched."""
        settled = self._settled()
        if self.case.vendor == "nvidia" and self.masks.keys() & {HIP, ROCR}:
            settled = self._repaired()  # The runtime is not known yet, and may be AMD's.
        settled = replace(settled._repaired(), inherited=None)
        return replace(settled, inherited=settled)

    def _unbounded(self, installed=None):
        """What the variables give if there is no allocation."""
        reading, masks = Reading(), self._lists()
        machine = counted(installed or self.case.installed)
        if self.case.vendor == "amd":
            inherited = (self.inherited or self).masks
            reading.devices = read_amd(reading, masks, machine, self.case.runtime, inherited)
        elif self.case.vendor == "ascend":
            reading.devices = read_ascend(reading, masks, machine, self.written)
        else:
            reading.devices = select(reading, masks.get(CUDA), machine)
        reading.hides_all = not reading.devices and any(not m.entries for m in masks.values())
        return reading

    def _named(self):
        """The devices that the variables name, whether they exist or not."""
        return self._unbounded(_ANY_MACHINE).devices

    def _counted_within(self):
        """The devices named, as positions among those of the innermost `run`, if they can be."""
        base, named = self.counted_in, self._named()
        if self.case.setting("VISSHIM_MASKS") == "physical" or self._has_uuids():
            return None
        if self._lists() == self.left_by_run:
            return None
        if any(base[entry] != entry for entry in self.allocation._named() if entry < len(base)):
            return None  # That number could be read both ways.
        lower = self._lists().get(ROCR, Mask(())).entries
        return tuple(base[entry] for entry in named) if max(named + lower) < len(base) else None

    def _bounded(self):
        reading = self._unbounded()
        if self.is_restored and "alias-obeyed" not in reading.findings:
            reading.findings.add("outside-allocation")
        if not self.allocation:
            return reading
        allowed, named = set(self.allocation._named()), set(self._named())
        is_mixed = named and allowed and self._has_uuids() != self.allocation._has_uuids()
        if is_mixed and max(named if self._has_uuids() else allowed) >= self.case.installed:
            raise Unspecified("a UUID that no device has is compared with numbers")
        has_new_lower = self.masks.get(ROCR) not in (None, self.allocation.masks.get(ROCR))
        if has_new_lower and not named and not reading.hides_all:
            raise Unspecified("a new ROCR_ leaves nothing for the list above it")
        if named <= allowed:
            return reading
        if max(allowed, default=-1) > min(named - allowed) >= self.case.installed:
            raise Unspecified("both the allocation and the mask name devices that do not exist")
        if "mask-out-of-range" in self._unbounded(_ANY_MACHINE).findings:
            raise Unspecified("a mask outside the allocation has a second mistake")
        if devices := self._counted_within():
            reading.findings.discard("mask-out-of-range")
            reading.findings.add("mask-relative")
            reading.devices = select(reading, Mask(devices), counted(self.case.installed))
        elif not allowed or not set(reading.devices) <= allowed:
            reading.devices, reading.is_refused = (), True
            reading.findings.add("outside-allocation")
            reading.findings.discard("mask-out-of-range")
        return reading

    def _text_findings(self):
        own = VARIABLES[self.case.vendor]
        repaired = {code for name, (code, _) in self.repairs.items() if name in own}
        return repaired | {mask.flaw for mask in self._lists().values() if mask.flaw}

    def _is_wider_than(self, earlier, devices):
        before = earlier._unbounded()
        is_outside = bool(earlier._named()) and not set(devices) <= set(earlier._named())
        if is_outside and (before.findings | earlier._text_findings()) & _UNREADABLE:
            raise Unspecified("a mask is compared with one that cannot be read")
        if is_outside and earlier._has_uuids() and "mask-out-of-range" in before.findings:
            raise Unspecified("a mask is compared with a UUID that no device has")
        if self._lists() and earlier._lists() and self._has_uuids() != earlier._has_uuids():
            return False  # Only an allocation is worth the child process that could compare them.
        return self.allocation is None and is_outside

    def read(self):
        """What a process gets at its first call."""
        settled = self._settled()
        reading = settled._bounded()
        reading.findings |= settled._text_findings()
        if settled.is_restored and reading.hides_all and self.case.vendor == "ascend":
            raise Unspecified("an allocation of no device takes the place of a removed mask")
        if settled.is_restored and not self.is_restored:
            reading.findings.discard("double-mask")  # Only the runtime sees what was put back.
        reading.lists = self._entries()
        if self._is_wider_than(self.inherited, reading.devices):
            reading.findings.add("mask-widened")
        if reading.findings & _UNREADABLE and len(reading.findings - _HARMLESS) > 1:
            raise Unspecified("a list that cannot be read has a second mistake")
        if reading.findings >= {"alias-conflict", "mask-relative"}:
            raise Unspecified("which of two aliases is at fault where one is counted")
        if reading.findings & {"outside-allocation", "mask-widened"}:
            reading.findings.discard("alias-conflict")
        if "mask-order" in reading.findings:
            reading.devices = ()
        for name, mask in settled.masks.items():
            is_foreign = name not in (NPU, *VARIABLES[self.case.vendor]) and not settled._lists()
            if is_foreign and mask.entries and len(mask.entries) < len(reading.devices):
                reading.findings.add("wrong-variable")
        # HIP 5.2 takes an empty mask for all devices.
        reading.is_changed_silently |= settled.is_touched or (
            self.case.runtime == "hip-5.2" and Mask((), "") in settled._lists().values()
        )
        return reading

    def after_run(self, visible):
        """What `visshim run` hands on, and what it makes of the mask."""
        before = self._settled()
        after = before
        if visible:
            after = replace(before.with_visible(visible.entries), left_by_run={})
        bounded = after._bounded()
        if (bounded.findings | after._text_findings()) & {*_UNREADABLE, "alias-conflict"}:
            raise Unspecified("run records a mask whose meaning is in doubt")
        names_missing = any(device >= self.case.installed for device in after._named())
        if self.allocation and names_missing and not bounded.is_refused:
            raise Unspecified("a nested run is given a device that does not exist")
        reading = Reading(is_refused=bounded.is_refused)
        reading.findings = bounded.findings & {"mask-relative"}
        if bounded.is_refused:
            reading.findings.add("outside-allocation")
        # A scheduler writes ROCR_ afresh, but may pass on an alias from another step.
        lower = before._lists().get(ROCR)
        bound = replace(before, masks={ROCR: lower}) if lower and before._named() else before
        if visible and after._is_wider_than(bound, bounded.devices):
            reading.findings.add("mask-widened")
        if "mask-relative" in reading.findings:
            after = after._showing(after._counted_within(), after._lists())
        after = replace(after, seen_by_run=self.seen_by_run or after.masks)
        if not after._lists():
            return after, reading
        allocation = self.allocation or after
        counted_in = after._named() or allocation._named()
        after = replace(after, allocation=allocation, counted_in=counted_in)
        return replace(after, left_by_run=after._lists()), reading
