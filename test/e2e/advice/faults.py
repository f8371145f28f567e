"""Draws faulty environments. Each starts from the devices that someone meant, and adds mistakes."""

import socket
from dataclasses import dataclass, field

from fakes.standins import STANDINS

HIP, CUDA, ROCR, NPU = (f"{name}_VISIBLE_DEVICES" for name in ("HIP", "CUDA", "ROCR", "NPU"))
VARIABLES = {name: standin.variable for name, standin in STANDINS.items()} | {
    "amd": HIP,
    "nvidia": CUDA,
    "intel": "ZE_AFFINITY_MASK",
}
ORDER_IS_FIXED = ("ascend", "intel")
RIVAL_ALIASES = {"amd": (HIP, CUDA), "cambricon": ("CN_VISIBLE_DEVICES", "MLU_VISIBLE_DEVICES")}
# What launchers set beside the variable in VARIABLES.
SECOND_ALIASES = {
    "amd": CUDA,
    "ascend": NPU,
    "cambricon": "CN_VISIBLE_DEVICES",
    "iluvatar": "ILUVATAR_VISIBLE_DEVICES",
    "kunlunxin": "XPU_VISIBLE_DEVICES",
    "metax": CUDA,
    "thead": "HGGC_VISIBLE_DEVICES",
}


@dataclass
class Case:
    vendor: str
    count: int
    meant: list | None
    """None where nobody can know."""
    env: dict = field(default_factory=dict)

    @property
    def variable(self):
        return VARIABLES[self.vendor]


def plain(devices):
    return ",".join(map(str, devices))


def allocation(variable, devices):
    return f"1;host={socket.gethostname()};job=;{variable}={plain(devices)}"


SPELLINGS = [
    lambda devices: f"{list(devices)}",
    lambda devices: f'"{plain(devices)}"',
    lambda devices: plain([*devices, devices[0]]),
    lambda devices: plain(f"cuda:{device}" for device in devices),
    lambda devices: " ".join(f"GPU{device}" for device in devices),
    lambda devices: f"device={plain(devices)}",
    lambda devices: f"{plain(devices)} # mine",
    lambda devices: "," + ",,".join(map(str, devices)),
    lambda devices: f"{{{plain(devices)}}}",
    lambda devices: f"{plain(devices)}\\n",
]


def mistyped(random, case, spell):
    case.env[case.variable] = random.choice(SPELLINGS)(case.meant)


def unknowable(random, case, spell):
    words = ["${GPU_ID}", "$1", "%GPU%", "{{ gpu }}", "auto", "2 GPUs", str(case.count + 3)]
    case.env[case.variable], case.meant = random.choice(words), None


def host_numbers(random, case, spell):
    host = sorted([*random.sample(range(1, 15), case.count - 1), 15])
    case.env[case.variable], case.meant = spell(host), list(range(case.count))


def one_too_many(random, case, spell):
    case.meant = case.meant[: case.count - 2] or case.meant[:1]
    if case.count == 2:
        return mistyped(random, case, spell)
    case.env[case.variable] = spell([*case.meant, case.count + 1])


def misnamed(random, case, spell):
    case.env[case.variable[:-1]] = plain(random.sample(case.meant, len(case.meant)))
    if case.vendor not in ORDER_IS_FIXED:
        case.env[case.variable[:-1]] = plain(case.meant)


def counted_from_zero(random, case, spell):
    given = list(range(case.count // 2, case.count))
    places = sorted(random.sample(range(len(given)), random.randint(1, len(given))))
    case.env["VISSHIM_ALLOCATION"] = allocation(case.variable, given)
    case.env[case.variable], case.meant = spell(places), [given[place] for place in places]


def out_of_order(random, case, spell):
    case.meant = sorted(random.sample(range(case.count), 2))
    case.env[case.variable] = spell(case.meant[::-1])


def narrowed_in_vain(random, case, spell):
    winner, loser = RIVAL_ALIASES[case.vendor]
    wide = random.sample(range(case.count), 2)
    case.env[winner], case.env[loser], case.meant = spell(wide), spell(wide[1:]), wide[1:]


def narrowed_by_launcher(random, case, spell):
    case.env[case.variable] = spell(list(range(case.count)))
    case.env[SECOND_ALIASES[case.vendor]] = spell(case.meant)
    if case.vendor == "ascend":
        case.env[NPU] = spell(random.sample(case.meant, len(case.meant)))


def copied_by_launcher(random, case, spell):
    """The second alias has the same devices as the first, mistakes included."""
    faults = [mistyped, host_numbers, one_too_many, counted_from_zero]
    random.choice(faults + [out_of_order] * (case.vendor == "ascend"))(random, case, spell)
    case.env[SECOND_ALIASES[case.vendor]] = case.env[case.variable]


def doubled(random, case, spell):
    case.meant = sorted(random.sample(range(case.count // 2, case.count), case.count // 2))
    case.env[ROCR] = random.choice([plain, spell])(case.meant)
    case.env[random.choice([HIP, CUDA])] = random.choice([plain, spell, spell])(case.meant)


def mistyped_below(random, case, spell):
    case.env[ROCR] = random.choice(SPELLINGS)(case.meant)
    case.env[HIP], case.meant = "0", case.meant[:1]


def bad_order(random, case, spell):
    case.env[CUDA] = spell(case.meant)
    case.env["CUDA_DEVICE_ORDER"] = random.choice(["pci_bus_id", "", "PCI_BUS_ID ", "PCI_BUS", "1"])


FOR_ALL = [mistyped, mistyped, unknowable, host_numbers, one_too_many, misnamed, counted_from_zero]
FOR_SOME = {
    "amd": [narrowed_in_vain, doubled, mistyped_below],
    "ascend": [out_of_order, narrowed_by_launcher],
    "cambricon": [narrowed_in_vain],
    "iluvatar": [narrowed_by_launcher],
    "intel": [out_of_order],
    "nvidia": [bad_order],
}


def draw(random, vendor, number):
    """The kinds of fault take turns, and half of them are mistyped too."""
    count = random.choice([2, 4, 8])
    meant = random.sample(range(count), random.randint(1, count - 1))
    case = Case(vendor, count, sorted(meant) if vendor in ORDER_IS_FIXED else meant)
    faults = FOR_ALL + FOR_SOME.get(vendor, []) + [copied_by_launcher] * (vendor in SECOND_ALIASES)
    faults[number % len(faults)](random, case, random.choice([plain, random.choice(SPELLINGS)]))
    return case
