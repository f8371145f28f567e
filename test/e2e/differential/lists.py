"""Which devices the lists in a runtime's variables give, if no allocation limits them."""

from dataclasses import dataclass, field

from e2e.differential.case import ASCEND, CUDA, HIP, NPU, ROCR, Mask, Unspecified

#: The findings under which a process gets other devices than the runtime would give it.
_CURES = {
    "mask-spelling",
    "mask-duplicate",
    "double-mask",
    "alias-obeyed",
    "outside-allocation",
    "mask-relative",
}


@dataclass
class Reading:
    devices: tuple[int, ...] = ()
    """Physical, in logical order."""
    findings: set = field(default_factory=set)
    is_refused: bool = False
    hides_all: bool = False
    """Whether a mask asks for no device."""
    is_changed_silently: bool = False
    lists: dict = field(default_factory=dict)
    """The entries of each variable that it was read from."""

    @property
    def is_natural(self):
        return not (self.is_changed_silently or self.findings & _CURES)


def counted(count):
    return tuple(range(count))


def select(reading, mask, among):
    """What `mask` leaves of the devices `among`. It ends at its first entry that does not exist."""
    if not mask:
        return among
    chosen = []
    for entry in mask.entries:
        if entry not in (among if mask.is_uuid else counted(len(among))):
            # 0,1,2,3 on two devices only means all of them.
            if mask.is_uuid or not len(chosen) == len(among) == entry:
                reading.findings.add("mask-out-of-range")
            break
        chosen.append(entry if mask.is_uuid else among[entry])
    return tuple(chosen)


def _two_layers(reading, lower, upper, machine):
    """HIP counts within what ROCr leaves, so one list in both would be applied twice."""
    if lower and not lower.entries:
        return ()
    if lower and upper and upper.entries and not lower.is_uuid:
        if upper.entries == lower.entries:
            once = select(reading, lower, machine)
            if lower.entries != counted(len(lower.entries)):
                reading.findings.add("double-mask")
            return once
        if upper.entries[0] >= len(lower.entries):
            # The upper list would select nothing, so a launcher has narrowed one of the two.
            below, above = set(lower.entries), set(upper.entries)
            if above == below or (above < below and min(below) >= len(below)) or below < above:
                if max(below) >= len(machine):
                    raise Unspecified("a double mask names a device that does not exist")
                reading.findings.add("double-mask")
                return select(reading, upper if above <= below else lower, machine)
    # A fault in the lower list costs nothing if the upper one does not reach it.
    left = select(Reading(), lower, machine)
    is_short = not upper or any(entry >= len(left) for entry in upper.entries)
    devices = select(reading, upper, left)
    if lower and len(devices) == len(lower.entries):
        reading.findings.discard("mask-out-of-range")  # The upper list has shown all there is.
    if is_short:
        select(reading, lower, machine)
    return devices


def read_amd(reading, masks, machine, runtime, inherited):
    lower, winner, loser = (masks.get(name) for name in (ROCR, HIP, CUDA))
    if winner == Mask((), "") and runtime == "hip-5.2":
        winner = None if loser else winner
    devices = _two_layers(reading, lower, winner or loser, machine)
    if HIP in masks and loser and masks[HIP] != loser and "mask-out-of-range" in reading.findings:
        raise Unspecified("two aliases differ, and one names a device that does not exist")
    if winner and loser:
        other = Reading()
        overruled = _two_layers(other, lower, loser, machine)
        is_unclear = (lower and overruled) or set(winner.entries) <= set(loser.entries)
        if other.findings and is_unclear and set(devices) - set(overruled):
            raise Unspecified("an alias that is overruled has a mistake of its own")
        is_meant = loser.entries or loser != inherited.get(CUDA)
        counts_winner = loser.entries == counted(len(winner.entries))
        if is_meant and not counts_winner and set(devices) - set(overruled):
            reading.findings.add("alias-conflict")
    return devices


def read_ascend(reading, masks, machine, written):
    """The runtime does not read NPU_, which launchers set to narrow what it does read."""
    mask, alias = masks.get(ASCEND), masks.get(NPU)
    if alias and (not mask or set(alias.entries) < set(mask.entries)):
        if alias == written.get(NPU):
            reading.is_changed_silently = True
        else:
            reading.findings.add("alias-obeyed")
        mask = alias
    elif alias and set(mask.entries) - set(alias.entries):
        if max(mask.entries) >= len(machine):
            raise Unspecified("two aliases differ, and one names a device that does not exist")
        if alias != written.get(NPU) and alias.entries != counted(len(mask.entries)):
            reading.findings.add("alias-conflict")
    if mask and list(mask.entries) != sorted(mask.entries):
        reading.findings.add("mask-order")
    return select(reading, mask, machine)
